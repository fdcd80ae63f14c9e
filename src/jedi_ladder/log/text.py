"""The `text` column: what users and models wrote. It is filled only where the configuration asks."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import orjson

from jedi_ladder.ladder.task import Task
from jedi_ladder.ladder.trace import Attempt


def request_text(task: Task, attempts: Sequence[Attempt]) -> str:
    asked = {"messages": task.messages, "kind": task.kind, "params": task.params}
    reasons = [attempt.receipt()["reasons"] for attempt in attempts]
    return orjson.dumps({**asked, "answers": _answers(attempts), "reasons": reasons}).decode()


def audit_text(attempts: Sequence[Attempt]) -> str:
    return orjson.dumps({"answers": _answers(attempts)}).decode()


def feedback_text(gold: str) -> str:
    return orjson.dumps({"gold": gold}).decode()


def opened(text: str | None) -> dict[str, Any]:
    return dict(orjson.loads(text or "{}"))


def _answers(attempts: Sequence[Attempt]) -> list[dict[str, Any]]:
    """In the form of an answers file's rows."""
    return [
        {
            "rung": attempt.rung,
            "model": answer.model,
            "text": answer.shown,
            "finish_reason": answer.finish,
            "usage": asdict(answer.usage),
            "seconds": round(attempt.seconds, 4),
            "cost": attempt.cost,
        }
        for attempt in attempts
        if (answer := attempt.answer)
    ]
