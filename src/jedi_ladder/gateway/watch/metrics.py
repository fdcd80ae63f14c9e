"""Prometheus metrics. Every label's values come from the configuration or a fixed list, never a client."""

import os
from collections.abc import Callable, Sequence
from functools import cache

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector

from jedi_ladder.ladder.trace import Attempt
from jedi_ladder.log.tables import AuditRow, RequestRow

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320)
_TENTHS = tuple(tenth / 10 for tenth in range(1, 10))


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        counter, histogram = self._counter, self._histogram
        self._requests = counter("requests", "Requests that reached a ladder", "ladder endpoint status")
        self._answers = counter("answers", "Answers returned", "ladder rung stop_reason")
        self._attempts = counter("attempts", "Turns that rungs took", "ladder rung outcome")
        self._tokens = counter("tokens", "Tokens that rungs read and wrote", "ladder rung direction")
        self._cost = counter("cost_dollars", "Spend on priced requests and audits", "ladder purpose")
        self._top_cost = counter("always_top_dollars", "Estimated spend with the top rung alone", "ladder")
        self._audits = counter("audits", "Answers compared with the top rung's", "ladder outcome")
        self._seconds = histogram("request_seconds", "Time for a whole request", "ladder", _SECONDS)
        self._rung_seconds = histogram("rung_seconds", "Time for a rung's answer", "ladder rung", _SECONDS)
        self._confidence = histogram("confidence", "P(correct) of each answer", "ladder rung", _TENTHS)
        self.refused = counter("refused", "Requests turned away before a ladder", "status")
        self.feedback = counter("feedback", "Labels received", "grade")
        self.log_rows = counter("log_rows", "Rows of the request log", "fate")
        # An alert on a rise needs the series to exist before it.
        for fate in ("queued", "written", "dropped"):
            self.log_rows(fate)

    def served(self, row: RequestRow, attempts: Sequence[Attempt]) -> None:
        self._requests(row.ladder, row.endpoint, row.status).inc()
        self._seconds(row.ladder).observe(row.seconds)
        if row.rung:
            self._answers(row.ladder, row.rung, row.stop_reason).inc()
        if row.cost is not None and row.top_cost is not None:
            self._cost(row.ladder, "requests").inc(row.cost)
            self._top_cost(row.ladder).inc(row.top_cost)
        for attempt in attempts:
            self._attempt(row.ladder, attempt)

    def audited(self, ladder: str, row: AuditRow) -> None:
        self._audits(ladder, row.outcome).inc()
        self._cost(ladder, "audits").inc(row.cost or 0)

    def page(self) -> bytes:
        """Workers that share a folder report their sum, whichever of them is asked."""
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)

    def _attempt(self, ladder: str, attempt: Attempt) -> None:
        fault = "skipped" if attempt.skipped else "limit" if attempt.limit else "error"
        self._attempts(ladder, attempt.rung, fault if attempt.error else attempt.verdict).inc()
        if attempt.answer:
            self._rung_seconds(ladder, attempt.rung).observe(attempt.seconds)
            self._tokens(ladder, attempt.rung, "input").inc(attempt.answer.usage.input_tokens)
            self._tokens(ladder, attempt.rung, "output").inc(attempt.answer.usage.output_tokens)
        if attempt.score:
            self._confidence(ladder, attempt.rung).observe(attempt.score.p_correct)

    # Finding a series by its labels takes longer than adding to it, hence the caches.
    def _counter(self, name: str, meaning: str, labels: str) -> Callable[..., Counter]:
        return cache(Counter(name, meaning, labels.split(), "jedi", registry=self._registry).labels)

    def _histogram(
        self, name: str, meaning: str, labels: str, buckets: Sequence[float]
    ) -> Callable[..., Histogram]:
        return cache(
            Histogram(name, meaning, labels.split(), "jedi", registry=self._registry, buckets=buckets).labels
        )
