"""The one object through which the gateway reports what it served."""

import asyncio
import logging
from contextlib import AsyncExitStack
from typing import Self

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from jedi_ladder.gateway.watch.audit import Auditor
from jedi_ladder.gateway.watch.dashboard import data_routes, page_routes
from jedi_ladder.gateway.watch.events import Events
from jedi_ladder.gateway.watch.feedback import feedback_routes
from jedi_ladder.gateway.watch.metrics import Metrics
from jedi_ladder.gateway.watch.served import Served, fault_of
from jedi_ladder.ladder.config import Config
from jedi_ladder.log.tables import AuditRow, FeedbackRow, LogRow
from jedi_ladder.log.writer import Writer

_SPOKEN = ("id", "ladder", "endpoint", "status", "rung", "stop_reason", "confidence", "cost")

logger = logging.getLogger(__name__)


class Watch:
    """Mount `routes` behind the keys. `pages` holds no data, and needs none."""

    def __init__(self, config: Config) -> None:
        self._config = log = config.log
        self._metrics = metrics = Metrics()
        self._events = Events()
        self._writer = Writer(log, lambda fate, n: metrics.log_rows(fate).inc(n)) if log.enabled else None
        self._auditor = Auditor(log, self._audited)
        self._open = AsyncExitStack()
        self.pages = page_routes()
        self.routes = APIRouter()
        self.routes.get("/metrics")(self._scrape)
        self.routes.include_router(feedback_routes(log, self._labelled))
        self.routes.include_router(data_routes(log))

    async def __aenter__(self) -> Self:
        self._open.enter_context(self._events.installed())
        if self._writer:
            self._writer.start()
            self._open.push_async_callback(asyncio.to_thread, self._writer.close)
        self._open.push_async_callback(self._auditor.aclose)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._open.aclose()

    def record(self, served: Served) -> None:
        try:
            row = served.row(self._config.text)
            self._keep(row)
            self._auditor.consider(served)
            if self._config.level == "info":
                fields = {name: getattr(row, name) for name in _SPOKEN}
                faults = {a.rung: fault_of(a) for a in served.attempts if a.error}
                self._events.say("info", "request", **fields, seconds=round(row.seconds, 4), faults=faults)
            self._metrics.served(row, served.attempts)
        except Exception:
            # The client's answer is paid for, and no fault in the bookkeeping may take it away.
            logger.exception("request %s could not be recorded", served.id)

    def refused(self, status: int) -> None:
        self._metrics.refused(status).inc()
        if self._config.level == "info":
            self._events.say("info", "refused", status=status)

    def _keep(self, row: LogRow) -> bool:
        return self._writer is not None and self._writer.add(row)

    def _audited(self, ladder: str, row: AuditRow) -> None:
        self._metrics.audited(ladder, row)
        self._keep(row)

    def _labelled(self, row: FeedbackRow) -> bool:
        kept = self._keep(row)
        self._metrics.feedback(row.grade).inc(kept)
        return kept

    async def _scrape(self) -> Response:
        return Response(self._metrics.page(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
