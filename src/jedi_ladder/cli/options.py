"""Options and output that several commands share."""

import gc
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from jedi_ladder.errors import InputError

if TYPE_CHECKING:
    from jedi_ladder.ladder.config import Config
    from jedi_ladder.store.rows import BadRow, Report

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)
_BAD_ROWS_SHOWN = 50


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


config_option = click.option("--config", type=PATH, help="The ladder's file.  [default: ./jedi.toml, if any]")
trust_option = click.option("--trust-verifier-code", is_flag=True, help="Run the checkpoint's own common.py.")
threshold_option = click.option(
    "--threshold", type=float, help="Accept at this P(correct) or above, from 0 to 1."
)
verifier_options = together(
    config_option,
    click.option("--verifier", help="evidence, lm, full, judge:RUNG, a folder or a Hub id."),
    click.option("--run-code", is_flag=True, help="Run the prompt's examples in the sandbox."),
    trust_option,
)


def configured(
    config: Path | None,
    verifier: str | None,
    trust_verifier_code: bool,
    run_code: bool,
    threshold: float | None = None,
) -> "Config":
    """The configuration, with the command line's choices laid over it."""
    from jedi_ladder.ladder.config import load_config
    from jedi_ladder.ladder.policy import check_threshold

    chosen: dict[str, Any] = {}
    if run_code:
        chosen["run_code"] = True
    if threshold is not None:
        chosen["threshold"] = check_threshold(threshold)
    if verifier or trust_verifier_code:
        # The file's trust was given to the file's verifier, not to another one.
        chosen["trust_verifier_code"] = trust_verifier_code
    if verifier:
        chosen["verifier"] = verifier
    return load_config(config).model_copy(update=chosen)


@contextmanager
def starting_up() -> Iterator[None]:
    """Importing makes much that lasts and little garbage, so the collector is kept from walking it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def echo_json(fields: object, err: bool = False) -> None:
    click.echo(json.dumps(fields), err=err)


def say(message: str) -> None:
    """Write to standard error without tearing a progress bar."""
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)


@contextmanager
def reporting_bad_rows() -> Iterator["Report"]:
    """Report each bad row once. The work goes on with the good ones, and then the command fails."""
    seen: set[str] = set()

    def report(row: "BadRow") -> None:
        if row.place not in seen and len(seen) < _BAD_ROWS_SHOWN:
            say(str(row))
        seen.add(row.place)

    yield report
    if seen:
        raise InputError(
            f"{len(seen)} of the rows could not be used, and the rest were; fix those named above"
        )
