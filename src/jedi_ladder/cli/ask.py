"""`jedi ask`."""

import re
import sys
from typing import TYPE_CHECKING, Any

import click

from jedi_ladder.cli.ladders import ladder_options, open_ladder
from jedi_ladder.cli.options import echo_json, starting_up

if TYPE_CHECKING:
    from jedi_ladder.ladder.trace import Attempt, Trace

_TERMINAL_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@click.command()
@click.argument("question", nargs=-1)
@click.option("--model", default="jedi", help="A named ladder, a rung or an alias.")
@click.option("--code", is_flag=True, help="Mark the task as code. Nothing is run.")
@click.option("--json", "as_json", is_flag=True, help="Print the answer and its receipt as one JSON object.")
@ladder_options
def ask(question: tuple[str, ...], model: str, code: bool, as_json: bool, **settings: Any) -> None:
    """Answer QUESTION, or standard input.

    The answer goes to standard output, and one JSON line for each rung to standard error.
    """
    with starting_up():
        import asyncio

        from jedi_ladder.ladder.task import Task

        jedi = open_ladder(**settings)
    route = jedi.route(model)
    piped = question == ("-",) or not (question or sys.stdin.isatty())
    text = (
        sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape").rstrip()
        if piped
        else " ".join(question)
    )
    task = Task.of(text, "code" if code else None)
    # A failed rung's line waits for a later answer, so that a ladder that fails whole gives one line.
    held: list[dict[str, Any]] = []

    def flush() -> None:
        while held:
            echo_json(held.pop(0), err=True)

    def observe(attempt: "Attempt") -> None:
        held.append(_verdict_line(attempt))
        if attempt.escalate_to and not attempt.error:
            flush()

    async def run() -> "Trace":
        async with jedi:
            return await route.jedi.run(task, rung=route.rung, observe=observe)

    trace = asyncio.run(run())
    if trace.stop_reason in ("fallback", "earlier_answer"):
        held[-1]["fallback_to"] = trace.rung
    elif trace.answer.finish != "stop":
        held[-1]["finish_reason"] = trace.answer.finish
    flush()
    if as_json:
        echo_json({"answer": trace.text, "finish_reason": trace.answer.finish, **trace.receipt()})
    else:
        click.echo(_TERMINAL_CONTROL.sub("", trace.text) if sys.stdout.isatty() else trace.text, color=True)


def _verdict_line(attempt: "Attempt") -> dict[str, Any]:
    line = {
        "agent": attempt.rung,
        "verdict": attempt.verdict,
        "confidence": attempt.confidence,
        "escalate_to": attempt.escalate_to,
    }
    return line | {"error": str(attempt.error)} if attempt.error else line
