"""`jedi decide`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jedi_ladder.cli.options import PATH, config_option, echo_json, reporting_bad_rows, say, threshold_option
from jedi_ladder.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterable

    from jedi_ladder.decide import Decider
    from jedi_ladder.decide.calibrate import LabelledRequest
    from jedi_ladder.store.rows import BadRow, Report


@click.command()
@click.argument("file", type=PATH)
@config_option
@threshold_option
@click.option(
    "--calibrate", "out", type=PATH, help="Fit temperatures on the rows' labels, and write them here."
)
def decide(file: Path, config: Path | None, threshold: float | None, out: Path | None) -> None:
    """Answer the typed questions in FILE, or standard input for `-`.

    Each JSON line is a request to /v1/systemone, with `state` and `questions`. One reply comes out for each.
    """
    import asyncio
    from contextlib import aclosing

    from jedi_ladder.decide import Decider
    from jedi_ladder.decide.calibrate import LabelledRequest
    from jedi_ladder.ladder.config import load_config
    from jedi_ladder.ladder.policy import check_threshold
    from jedi_ladder.store.files import FORMAT_KEY, refuse_overwrite
    from jedi_ladder.store.rows import json_rows, parse_rows
    from jedi_ladder.store.schema import validated

    settings = load_config(config)
    if out:
        refuse_overwrite(out, file, config or Path("jedi.toml"))
        # The file that the settings name may be missing or stale, which is why it is being written.
        settings = settings.model_copy(update={"decisions": None})
    decider = Decider(settings, None if threshold is None else check_threshold(threshold))

    def parse(fields: dict[str, Any]) -> LabelledRequest:
        request = validated(LabelledRequest, {key: fields[key] for key in fields if key != FORMAT_KEY})
        decider.route(request.model)
        return request

    async def run() -> None:
        rows = parse_rows(json_rows(file), parse)
        async with aclosing(decider):
            with reporting_bad_rows() as report:
                await (_calibrate(decider, rows, out) if out else _answer(decider, rows, file, report))

    asyncio.run(run())


async def _answer(
    decider: "Decider", rows: "Iterable[LabelledRequest | BadRow]", file: Path, report: "Report"
) -> None:
    from jedi_ladder.ladder.trace import LadderError
    from jedi_ladder.store.rows import BadRow

    for number, row in enumerate(rows, 1):
        if not isinstance(row, BadRow):
            try:
                echo_json(await decider.decide(row))
                continue
            except LadderError as error:
                if not error.blames_request:
                    raise
                row = BadRow(f"{file}, request {number}", str(error))
        report(row)
        echo_json({"answers": None, "error": str(row)})


async def _calibrate(decider: "Decider", rows: "Iterable[LabelledRequest | BadRow]", out: Path) -> None:
    from tqdm import tqdm

    from jedi_ladder.decide.calibrate import fit_temperatures
    from jedi_ladder.decide.temperatures import save_temperatures
    from jedi_ladder.store.rows import BadRow

    requests = []
    # Every row is checked before any rung is paid.
    for row in rows:
        if isinstance(row, BadRow):
            raise InputError(str(row))
        requests.append(row)
    temperatures = await fit_temperatures(decider, tqdm(requests, "read", disable=None))
    save_temperatures(out, temperatures)
    echo_json(temperatures)
    say(f'To use them, put `decisions = "{out.resolve().as_posix()}"` above the rungs in jedi.toml.')
