"""The routes of `jedi serve`."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.exceptions import HTTPException

from jedi_ladder.api import AsyncJedi, Route
from jedi_ladder.errors import InputError, JediError
from jedi_ladder.gateway.asked import Dialect, read_request
from jedi_ladder.gateway.bodies import ChatBody, ResponsesBody, described
from jedi_ladder.gateway.chat import Chat
from jedi_ladder.gateway.exchange import Exchange
from jedi_ladder.gateway.guards import Gate, api_keys, read_json_body
from jedi_ladder.gateway.responses import Responses
from jedi_ladder.gateway.systemone import systemone_routes
from jedi_ladder.gateway.watch import Watch
from jedi_ladder.gateway.wire import Failure, failure_of, json_response
from jedi_ladder.ladder.policy import assess
from jedi_ladder.ladder.trace import score_receipt
from jedi_ladder.store.schema import validated
from jedi_ladder.verify.pairs import Pair


class _UnknownModel(InputError):
    pass


def create_app(jedi: AsyncJedi) -> FastAPI:
    settings, watch = jedi.config.server, Watch(jedi.config)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with jedi, watch:
            await jedi.load()
            yield

    async def as_openai_error(_: Request, error: Exception) -> Response:
        failure = failure_of(error)
        if isinstance(error, _UnknownModel):
            failure = Failure(404, str(error), "model_not_found", "model")
        watch.refused(failure.status)
        return failure.response()

    app = FastAPI(title="Jedi", lifespan=lifespan, docs_url=None, redoc_url=None)
    for kind in (JediError, HTTPException, Exception):
        app.add_exception_handler(kind, as_openai_error)
    _add_ladder_routes(app, jedi, watch)
    app.include_router(systemone_routes(jedi))
    app.include_router(watch.routes)

    keyless = [_health_routes(jedi), watch.pages]
    for router in keyless:
        app.include_router(router)
    open_routes = [route for router in keyless for route in router.routes]
    app.add_middleware(Gate, settings, api_keys(settings), open_routes, watch.refused)
    return app


def _add_ladder_routes(app: FastAPI, jedi: AsyncJedi, watch: Watch) -> None:
    settings = jedi.config.server

    def route(model: str) -> Route:
        try:
            return jedi.route(model)
        except InputError as error:
            raise _UnknownModel(str(error)) from None

    async def exchange(request: Request, dialect: Callable[[Any], Dialect]) -> Response:
        asked = read_request(dialect(await read_json_body(request)), request.headers, settings.max_messages)
        return Exchange(asked, route(asked.dialect.body.model), watch, settings.keep_alive)

    @app.post("/v1/chat/completions", openapi_extra=described(ChatBody))
    async def chat(request: Request) -> Response:
        """Climb a ladder. The reply is OpenAI's, with the receipt as `jedi`."""
        return await exchange(request, Chat)

    @app.post("/v1/responses", openapi_extra=described(ResponsesBody))
    async def responses(request: Request) -> Response:
        """The same climb, for the Responses API. Nothing is stored."""
        return await exchange(request, Responses)

    @app.post("/v1/verify", openapi_extra=described(Pair))
    async def verify(request: Request) -> Response:
        """Score an answer from anywhere."""
        pair = validated(Pair, await read_json_body(request), "the request")
        score = await assess(jedi.verifier, *pair.opened())
        return json_response(score_receipt(score) | {"verifier": jedi.verifier.name})

    @app.get("/v1/models")
    async def list_models() -> Response:
        """Every ladder, rung and alias. OpenAI's clients read `data`, and System One's read `models`."""
        models = [{"name": name, "description": "", "release_date": "1970-01-01"} for name in jedi.routes]
        return json_response({"object": "list", "data": list(map(_model, jedi.routes)), "models": models})

    @app.get("/v1/models/{name:path}")
    async def one_model(name: str) -> Response:
        route(name)
        return json_response(_model(name))


def _model(name: str) -> dict[str, object]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "jedi"}


def _health_routes(jedi: AsyncJedi) -> APIRouter:
    routes = APIRouter()

    @routes.get("/health")
    async def health() -> Response:
        """It needs no key, and calls no rung."""
        return json_response({"status": "ok", "verifier": jedi.verifier.name})

    return routes
