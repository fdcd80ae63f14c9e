"""JSON, server-sent events and errors, in OpenAI's shape."""

import logging
import math
from dataclasses import dataclass, field
from typing import Any

import orjson
from fastapi import Response
from starlette.exceptions import HTTPException

from jedi_ladder.errors import InputError, JediError, RungError, VerifierError
from jedi_ladder.ladder.trace import LadderError, total_cost

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
# The client set these limits, so reaching one is no fault of the server's.
_LIMIT_STATUS = {"deadline": 408, "cost_cap": 400}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    code: str | None = None
    param: str | None = None
    receipt: dict[str, Any] | None = None
    headers: dict[str, str] = field(default_factory=dict)

    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "invalid_request_error" if self.status < 500 else "server_error")
        error = {"message": self.message, "type": kind, "param": self.param, "code": self.code}
        return {"error": error, "jedi": self.receipt} if self.receipt else {"error": error}

    def response(self) -> Response:
        # Without this header the official client would climb, and pay for, a failed ladder three times.
        return json_response(self.body(), self.status, {"x-should-retry": "false", **self.headers})


def failure_of(error: BaseException) -> Failure:
    if isinstance(error, HTTPException):
        return Failure(error.status_code, error.detail, headers=dict(error.headers or {}))
    if isinstance(error, LadderError):
        return _ladder_failure(error)
    if isinstance(error, RungError | VerifierError):
        return Failure(502, str(error))
    if isinstance(error, JediError):
        return Failure(400 if isinstance(error, InputError) else 500, str(error))
    logger.error("a request failed", exc_info=error)
    return Failure(500, "Jedi failed on this request; its log has the cause")


def _ladder_failure(error: LadderError) -> Failure:
    attempts, message = error.attempts, str(error)
    receipt = {"cost": total_cost(a.cost for a in attempts), "attempts": [a.receipt() for a in attempts]}
    if limit := attempts[-1].limit:
        return Failure(_LIMIT_STATUS[limit], message, limit, receipt=receipt)
    faults = [a.error for a in attempts if isinstance(a.error, RungError)]
    if error.blames_request:
        # An app may act on the code, as by trimming its prompt on context_length_exceeded.
        last = [fault for fault in faults if fault.blames_request][-1]
        return Failure(400, message, last.code, last.param, receipt)
    outages = [fault for fault in faults if not fault.blames_request]
    waits = [fault.retry_after for fault in outages if fault.retry_after and 0 < fault.retry_after < 1e6]
    headers = {"retry-after": str(math.ceil(min(waits)))} if waits and len(waits) == len(outages) else {}
    if outages and all(fault.status == 429 for fault in outages):
        return Failure(429, message, "rate_limit_exceeded", None, receipt, headers)
    return Failure(502, message, "all_rungs_failed", None, receipt, headers)


def json_response(fields: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(orjson.dumps(fields), status, headers, "application/json")


def error_response(status: int, message: str, code: str | None = None) -> Response:
    return Failure(status, message, code).response()


def event(fields: object) -> bytes:
    return b"data: %b\n\n" % orjson.dumps(fields)
