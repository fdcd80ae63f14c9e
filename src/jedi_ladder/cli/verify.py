"""`jedi verify`."""

from contextlib import aclosing
from pathlib import Path
from typing import Any

import click

from jedi_ladder.cli.options import PATH, configured, echo_json, reporting_bad_rows, verifier_options


@click.command()
@click.argument("file", type=PATH)
@verifier_options
def verify(file: Path, **settings: Any) -> None:
    """Score the answers in FILE, or standard input for `-`.

    Each JSON line has `task` and `answer`, and may have `model`, `kind` and `finish_reason`.
    One line comes out for each, in order, with `p_correct` and `reasons`.
    """
    import asyncio

    from jedi_ladder.ladder.policy import assess
    from jedi_ladder.ladder.trace import score_receipt
    from jedi_ladder.store.rows import BadRow, json_rows, parse_rows
    from jedi_ladder.store.schema import validated
    from jedi_ladder.verify.load import LazyVerifier
    from jedi_ladder.verify.pairs import Pair

    config = configured(**settings)
    verifier = LazyVerifier(config)

    async def run() -> None:
        with reporting_bad_rows() as report:
            async with aclosing(verifier):
                for row in parse_rows(json_rows(file), lambda fields: validated(Pair, fields).opened()):
                    if isinstance(row, BadRow):
                        report(row)
                        echo_json({"p_correct": None, "reasons": [], "error": str(row)})
                    else:
                        echo_json(score_receipt(await assess(await verifier.load(), *row)))

    asyncio.run(run())
