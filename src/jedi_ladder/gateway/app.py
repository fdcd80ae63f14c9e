"""The routes of `jedi serve`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from jedi_ladder.api import AsyncJedi
from jedi_ladder.errors import InputError, JediError
from jedi_ladder.gateway.guards import read_json_body
from jedi_ladder.gateway.wire import (
    completion,
    error_response,
    event_stream,
    json_response,
    read_chat_request,
)
from jedi_ladder.ladder.config import LADDER_MODEL
from jedi_ladder.ladder.policy import assess
from jedi_ladder.ladder.trace import LadderError
from jedi_ladder.store.schema import validated
from jedi_ladder.verify.pairs import Pair


def create_app(jedi: AsyncJedi) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with jedi:
            await jedi.load()
            yield

    app = FastAPI(title="Jedi", lifespan=lifespan, openapi_url=None)
    app.add_exception_handler(JediError, _as_openai_error)
    app.add_exception_handler(HTTPException, _as_openai_error)
    names = [LADDER_MODEL, *(rung.name for rung in jedi.config.rungs)]
    models = {name: {"id": name, "object": "model", "created": 0, "owned_by": "jedi"} for name in names}

    def unknown(name: str) -> Response:
        return error_response(
            404, f"no model is named {name!r}; use one of {', '.join(names)}", "model_not_found"
        )

    @app.post("/v1/chat/completions")
    async def chat(request: Request) -> Response:
        asked = read_chat_request(await read_json_body(request), request.headers.get("x-jedi-threshold"))
        if asked.model not in models:
            return unknown(asked.model)
        pinned = None if asked.model == LADDER_MODEL else asked.model
        reply = completion(await jedi.run(asked.task, asked.threshold, pinned))
        return event_stream(reply, asked.include_usage) if asked.stream else json_response(reply)

    @app.post("/v1/verify")
    async def verify(request: Request) -> Response:
        pair = validated(Pair, await read_json_body(request), "the request")
        score = await assess(jedi.verifier, *pair.opened())
        return json_response(
            {"p_correct": score.p_correct, "reasons": score.reasons, "verifier": jedi.verifier.name}
        )

    @app.get("/v1/models")
    async def list_models() -> Response:
        return json_response({"object": "list", "data": list(models.values())})

    @app.get("/v1/models/{name:path}")
    async def one_model(name: str) -> Response:
        return json_response(models[name]) if name in models else unknown(name)

    @app.get("/health")
    async def health() -> Response:
        return json_response({"status": "ok", "verifier": jedi.verifier.name, "rungs": names[1:]})

    return app


async def _as_openai_error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail)
    if isinstance(error, LadderError):
        status = 400 if error.blames_request else 502
        receipt = {"attempts": [attempt.receipt() for attempt in error.attempts]}
        return error_response(status, str(error), "all_rungs_failed", jedi=receipt)
    return error_response(400 if isinstance(error, InputError) else 500, str(error))
