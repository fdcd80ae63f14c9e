"""Asks the top rung about a random share of the answers that were accepted below it.

The draw ignores the answer and its score, and every draw gets a row, so the rate has no hidden selection.
"""

import asyncio
import logging
import random
import time
from collections.abc import Callable, Sequence
from functools import partial

from jedi_ladder.gateway.watch.served import Served
from jedi_ladder.ladder.log_config import LogConfig
from jedi_ladder.ladder.task import Answer
from jedi_ladder.ladder.trace import Attempt, LadderError, total_cost
from jedi_ladder.log.tables import AuditOutcome, AuditRow
from jedi_ladder.log.text import audit_text
from jedi_ladder.verify.agreement import agree

MAX_IN_FLIGHT = 64
CLOSE_SECONDS = 3.0

_Result = tuple[AuditOutcome, Sequence[Attempt]]
"""The outcome, and the attempts that were paid for to reach it."""

logger = logging.getLogger(__name__)


class Auditor:
    def __init__(self, config: LogConfig, report: Callable[[str, AuditRow], None]) -> None:
        self._share, self._text, self._report = config.audit_share, config.text, report
        self._running: set[asyncio.Task[_Result]] = set()

    def consider(self, served: Served) -> None:
        trace = served.trace
        # Any other answer is the top rung's, the client's own choice, or marked as doubtful.
        if not trace or trace.stop_reason not in ("accepted", "earlier_answer"):
            return
        if random.random() >= self._share:
            return
        if len(self._running) >= MAX_IN_FLIGHT:
            self._finish(served, "skipped")
            return
        audit = asyncio.create_task(_audit(served, trace.answer))
        self._running.add(audit)
        audit.add_done_callback(partial(self._ended, served))

    async def aclose(self) -> None:
        if self._running:
            _, late = await asyncio.wait(self._running, timeout=CLOSE_SECONDS)
            for audit in late:
                audit.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    def _ended(self, served: Served, audit: asyncio.Task[_Result]) -> None:
        self._running.discard(audit)
        if audit.cancelled():
            self._finish(served, "skipped")
        elif error := audit.exception():
            logger.error("the audit of %s broke", served.id, exc_info=error)
            self._finish(served, "failed")
        else:
            self._finish(served, *audit.result())

    def _finish(self, served: Served, outcome: AuditOutcome, paid: Sequence[Attempt] = ()) -> None:
        text = audit_text(paid) if self._text and paid else None
        cost = total_cost(attempt.cost for attempt in paid)
        self._report(served.ladder, AuditRow(served.id, time.time(), outcome, cost, text))


async def _audit(served: Served, returned: Answer) -> _Result:
    paid: Sequence[Attempt] = ()
    top = served.top_attempt()
    if not top:
        try:
            paid = (await served.jedi.run(served.task, rung=served.jedi.config.rungs[-1].name)).attempts
        except LadderError as error:
            return "failed", error.attempts
        top = paid[-1]
    if not top.answer or top.answer.refused or top.answer.finish in ("length", "content_filter"):
        return "incomparable", paid
    # Comparing mathematics can take a while.
    same = await asyncio.to_thread(agree, served.task, returned, top.answer)
    return "incomparable" if same is None else "agreed" if same else "disagreed", paid
