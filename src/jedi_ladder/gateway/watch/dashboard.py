"""The dashboard: a static page that holds no data, and the figures that it fetches with a key."""

import time
from pathlib import Path

import anyio
from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, RedirectResponse
from pydantic import BaseModel, Field

from jedi_ladder.gateway.wire import error_response, json_response
from jedi_ladder.ladder.log_config import LogConfig
from jedi_ladder.log.database import Database, LogError
from jedi_ladder.log.summary import Figures, Period, summarise
from jedi_ladder.store.schema import validated

_FOLDER = Path(__file__).with_name("page")
_FILES = {
    "/dashboard": ("index.html", "text/html"),
    "/dashboard/style.css": ("style.css", "text/css"),
    "/dashboard/main.js": ("main.js", "text/javascript"),
    "/dashboard/views.js": ("views.js", "text/javascript"),
}
_PAGE_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class _Query(BaseModel):
    hours: float = Field(default=24, ge=0.01, le=24 * 366)
    ladder: str | None = Field(default=None, pattern=r"^[^\x00]*$")


def page_routes() -> APIRouter:
    async def page(request: Request) -> Response:
        name, kind = _FILES[request.scope["route"].path]
        return FileResponse(_FOLDER / name, headers=_PAGE_HEADERS, media_type=kind)

    routes = APIRouter(include_in_schema=False)
    for path in _FILES:
        routes.get(path)(page)
    routes.get("/dashboard/")(lambda: RedirectResponse("../dashboard"))
    return routes


def data_routes(config: LogConfig) -> APIRouter:
    routes, address = APIRouter(), config.address
    # One reader at a time, so that open dashboards can take neither the server's threads nor its processor.
    reader = anyio.CapacityLimiter(1)

    def read(query: _Query) -> Figures:
        now = time.time()
        with Database(address) as database:
            return summarise(database, Period(now - query.hours * 3600, now, query.ladder or None))

    @routes.get("/dashboard/data")
    async def data(request: Request) -> Response:
        query = validated(_Query, dict(request.query_params), "the query")
        if not config.enabled:
            return error_response(404, "the log is off, so it has no figures; set enabled = true in [log]")
        try:
            figures = await anyio.to_thread.run_sync(read, query, abandon_on_cancel=True, limiter=reader)
        except LogError as error:
            return error_response(503, str(error))
        return json_response(
            figures | {"audit_share": config.audit_share}, 200, {"cache-control": "no-store"}
        )

    return routes
