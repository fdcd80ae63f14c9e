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
    """Try each verifier, profile and rung, and name remedies.

    Each rung is asked one short question.
    """
    import asyncio

    config = configured(**settings)
    ladders = [config, *map(config.ladder, config.ladders)]
    verifiers = {ladder.verifier: ladder for ladder in ladders if not ladder.profile}
    rungs = {rung.name: rung for ladder in ladders for rung in ladder.rungs}
    checks = {f"verifier {name}": _try_verifier(ladder) for name, ladder in verifiers.items()}
    checks |= {f"profile {ladder.profile}": _try_verifier(ladder) for ladder in ladders if ladder.profile}
    checks |= {f"rung {name}": _try_rung(rung) for name, rung in rungs.items()}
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
    from jedi_ladder.api import with_profile
    from jedi_ladder.ladder.task import Answer, Task
    from jedi_ladder.verify.load import LazyVerifier

    verifier = LazyVerifier(with_profile(config)[0])
    try:
        await verifier.score(Task.of(_QUESTION), Answer("4"))
    finally:
        if close := getattr(verifier, "aclose", None):
            await close()
    return "it loads and scores"


async def _try_rung(rung: "RungConfig") -> str:
    from jedi_ladder.api import AsyncJedi
    from jedi_ladder.ladder.config import Config
    from jedi_ladder.ladder.trace import LadderError

    async with AsyncJedi(Config(rungs=[rung])) as jedi:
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
