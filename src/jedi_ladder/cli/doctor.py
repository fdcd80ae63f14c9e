"""`jedi doctor`."""

from typing import TYPE_CHECKING, Any

import click

from jedi_ladder.cli.options import configured, verifier_options
from jedi_ladder.errors import ConfigError, JediError

if TYPE_CHECKING:
    from jedi_ladder.ladder.config import Config, RungConfig

_QUESTION = "What is 2 + 2? Reply with the number alone."


@click.command()
@verifier_options
def doctor(**settings: Any) -> None:
    """Try the verifier and each rung, and name remedies.

    Each rung is asked one short question.
    """
    import asyncio

    config = configured(**settings)
    checks = {f"verifier {config.verifier}": _try_verifier(config)}
    checks |= {f"rung {rung.name}": _try_rung(config, rung) for rung in config.rungs}
    faults = 0
    for subject, check in checks.items():
        try:
            click.echo(f"ok    {subject}: {asyncio.run(check)}")
        except JediError as error:
            faults += 1
            click.echo(f"FAIL  {subject}: {error}")
    if faults:
        raise ConfigError(f"{faults} of {len(checks)} checks failed; each line above names its remedy")


async def _try_verifier(config: "Config") -> str:
    from jedi_ladder.ladder.task import Answer, Task
    from jedi_ladder.verify.load import load_verifier

    verifier = load_verifier(config.verifier, config.trust_verifier_code)
    await verifier.score(Task.of(_QUESTION), Answer("4"))
    return "it loads and scores"


async def _try_rung(config: "Config", rung: "RungConfig") -> str:
    from jedi_ladder.api import AsyncJedi
    from jedi_ladder.ladder.trace import LadderError

    async with AsyncJedi(config.model_copy(update={"rungs": [rung]})) as jedi:
        try:
            attempt = (await jedi.ask(_QUESTION)).attempts[0]
        except LadderError as error:
            raise error.attempts[0].error or error from None
    notes = [f"it answered in {attempt.seconds:.1f} s"]
    if not rung.prices and not rung.in_process:
        notes.append("cost will be null until you set input_price and output_price")
    if attempt.answer and attempt.answer.usage.estimated:
        notes.append("it reports no usage, so tokens are estimated")
    return "; ".join(notes)
