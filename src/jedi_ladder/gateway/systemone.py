"""`POST /v1/systemone`: typed decisions, in the System One wire format."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from pydantic import ValidationError

from jedi_ladder.api import AsyncJedi
from jedi_ladder.decide import Decider, DecisionRequest
from jedi_ladder.errors import InputError
from jedi_ladder.gateway.bodies import described
from jedi_ladder.gateway.exchange import CLIENT_LEFT
from jedi_ladder.gateway.guards import read_json_body
from jedi_ladder.gateway.wire import Failure, json_response
from jedi_ladder.ladder.policy import check_threshold
from jedi_ladder.ladder.rule import Rule

_MOST_FAULTS = 20


def systemone_routes(jedi: AsyncJedi) -> APIRouter:
    # A profile's dial is no threshold on a probability, so under one the file's threshold holds.
    given = type(jedi.rule) is Rule and jedi.rule.threshold != jedi.config.threshold
    decider = Decider(jedi.config, jedi.rule.threshold if given else None)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with aclosing(decider):
            yield

    routes = APIRouter(lifespan=lifespan)

    @routes.post("/v1/systemone", openapi_extra=described(DecisionRequest))
    async def systemone(request: Request) -> Response:
        """Answer `noul`, `choice` and `score` questions about a state, with the receipt as `jedi`."""
        try:
            asked = DecisionRequest.model_validate(await read_json_body(request))
        except ValidationError as error:
            return json_response({"detail": _faults(error)}, 422)
        try:
            decider.route(asked.model)
        except InputError as error:
            return Failure(404, str(error), "model_not_found", "model").response()
        deciding = asyncio.ensure_future(decider.decide(_with_header(asked, request)))
        # The body has been read, so the next message can only say that the client has gone.
        leaving = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([deciding, leaving], return_when=asyncio.FIRST_COMPLETED)
            return json_response(deciding.result()) if deciding.done() else Response(status_code=CLIENT_LEFT)
        finally:
            deciding.cancel()
            leaving.cancel()

    return routes


def _faults(error: ValidationError) -> list[dict[str, Any]]:
    """As FastAPI lists them, but without the input, which may be large."""
    faults = error.errors(include_url=False, include_context=False, include_input=False)
    return [{**fault, "loc": ["body", *fault["loc"]]} for fault in faults[:_MOST_FAULTS]]


def _with_header(asked: DecisionRequest, request: Request) -> DecisionRequest:
    if unmet := {"x-jedi-deadline", "x-jedi-max-cost"} & set(request.headers):
        raise InputError(f"decisions cannot keep to {min(unmet)}; leave it out")
    value: object = request.headers.get("x-jedi-threshold")
    if value is None or asked.jedi.threshold is not None:
        return asked
    with suppress(ValueError):
        value = float(str(value))
    options = asked.jedi.model_copy(update={"threshold": check_threshold(value)})
    return asked.model_copy(update={"jedi": options})
