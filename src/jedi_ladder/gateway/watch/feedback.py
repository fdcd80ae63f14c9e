"""`POST /v1/feedback`: a client says whether an answer was right."""

import time
from collections.abc import Callable

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from jedi_ladder.errors import InputError
from jedi_ladder.gateway.bodies import described
from jedi_ladder.gateway.guards import read_json_body
from jedi_ladder.gateway.wire import error_response, json_response
from jedi_ladder.ladder.log_config import LogConfig
from jedi_ladder.log.tables import FeedbackRow
from jedi_ladder.log.text import feedback_text
from jedi_ladder.store.schema import validated

MAX_GOLD_CHARACTERS = 10_000


class _Feedback(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    id: str = Field(pattern=r"^[!-~]{1,128}$")
    correct: bool
    gold: str | None = Field(default=None, max_length=MAX_GOLD_CHARACTERS)


def feedback_routes(config: LogConfig, keep: Callable[[FeedbackRow], bool]) -> APIRouter:
    routes = APIRouter()

    @routes.post("/v1/feedback", status_code=202, openapi_extra=described(_Feedback))
    async def feedback(request: Request) -> Response:
        """Label an answer. The id is not looked up: its row may be waiting at another replica."""
        said = validated(_Feedback, await read_json_body(request), "the request")
        if not config.enabled:
            return error_response(404, "the log is off, so it takes no feedback; set enabled = true in [log]")
        if said.gold and not config.text:
            raise InputError("this log keeps no text; leave out gold, or set text = true in [log]")
        text = feedback_text(said.gold) if said.gold else None
        row = FeedbackRow(said.id, time.time(), "correct" if said.correct else "wrong", text)
        if not keep(row):
            return error_response(503, "the log's backlog is full; send this again when its database is back")
        return json_response({"object": "feedback", "id": said.id, "correct": said.correct}, 202)

    return routes
