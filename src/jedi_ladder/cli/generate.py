"""`jedi generate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jedi_ladder.cli.data import hold_out_option, tasks_option
from jedi_ladder.cli.options import COUNT, PATH, config_option, reporting_bad_rows, say, together
from jedi_ladder.errors import ConfigError, JediError

if TYPE_CHECKING:
    from jedi_ladder.store.rows import Report
    from jedi_ladder.train.generate import Progress
    from jedi_ladder.train.plan import Call

_DEFAULT_CAP = 10.0

spending_options = together(
    click.option("--max-tokens", type=COUNT, default=2048),
    click.option("--concurrency", type=click.IntRange(1, 1000), default=8, help="Calls under way at once."),
    click.option(
        "--max-cost",
        type=click.FloatRange(min=0),
        help=f"Dollars, over all runs.  [default: {_DEFAULT_CAP:g}]",
    ),
)
estimate_option = click.option("--estimate", is_flag=True, help="Show the cost, and call nothing.")
generate_options = together(
    click.option("--rung", "rungs", multiple=True, help="Ask this rung. Repeatable.  [default: all]"),
    click.option("--samples", type=COUNT, default=1, help="Answers from each rung to each task."),
    click.option(
        "--extra-samples", type=click.IntRange(min=0), default=2, help="The same, in the second pass."
    ),
    click.option("--temperature", type=click.FloatRange(0, 2), default=0.6),
    spending_options,
)


@click.command()
@tasks_option
@click.option("--out", type=PATH, required=True, help="The answer file. It is added to, never overwritten.")
@config_option
@generate_options
@click.option("--second-pass", type=PATH, metavar="GRADED", help="Sample again where these grades disagree.")
@hold_out_option
@estimate_option
def generate(**options: Any) -> None:
    """Have the rungs answer tasks. Run it again to resume."""
    with reporting_bad_rows() as report:
        run_generate(report=report, **options)


def run_generate(
    *,
    tasks: Path,
    out: Path,
    report: "Report",
    config: Path | None,
    rungs: Sequence[str],
    samples: int,
    extra_samples: int,
    temperature: float,
    max_tokens: int,
    concurrency: int,
    max_cost: float | None,
    hold_out: Sequence[str],
    second_pass: Path | None = None,
    estimate: bool = False,
) -> None:
    from jedi_ladder.ladder.config import load_config
    from jedi_ladder.records.tasks import read_tasks
    from jedi_ladder.store.files import refuse_overwrite
    from jedi_ladder.train.plan import Sampling, disputed_tasks, plan_calls

    refuse_overwrite(out, tasks)
    ladder = load_config(config)
    chosen = [ladder.rung(name) for name in dict.fromkeys(rungs)] or ladder.rungs
    records = read_tasks(tasks, report)
    wanted = disputed_tasks(records, second_pass, hold_out, report) if second_pass else records.values()
    each = extra_samples if second_pass else samples
    calls = plan_calls(wanted, chosen, each, bool(second_pass), Sampling(temperature, max_tokens))
    if shortfall := make_calls(calls, tasks, out, concurrency, max_cost, estimate):
        raise JediError(shortfall)


def make_calls(
    calls: Sequence["Call"], tasks: Path, out: Path, concurrency: int, max_cost: float | None, estimate: bool
) -> str | None:
    """Show what the calls that `out` lacks will cost, and make them. Return why any answers are missing."""
    from jedi_ladder.store.files import record_origin
    from jedi_ladder.train.generate import generate

    chosen = {call.rung.name: call.rung for call in calls}.values()
    unpriced = ", ".join(rung.name for rung in chosen if not rung.prices and not rung.in_process)
    if unpriced and max_cost is not None:
        raise ConfigError(
            f"--max-cost cannot cover {unpriced}; set input_price and output_price in the config"
        )
    cap = _DEFAULT_CAP if max_cost is None else max_cost

    def approve(left: Sequence["Call"], spent: float) -> bool:
        likely, worst = sum(call.likely_cost for call in left), sum(call.worst_cost for call in left)
        say(
            f"{len(left):,} of {len(calls):,} answers to get: about ${likely:.4f}, at most ${worst:.4f}. "
            f"${spent:.4f} of the ${cap:g} cap is spent."
            + (f" Not counted, for want of prices: {unpriced}." if unpriced else "")
        )
        if not estimate:
            record_origin(out, {"tasks": tasks}, models={rung.name: rung.model_id for rung in chosen})
        return not estimate

    progress = generate(calls, out, concurrency, cap, approve)
    return None if estimate else _conclude(progress, out, len(calls))


def _conclude(progress: "Progress", out: Path, planned: int) -> str | None:
    say(f"{out} holds {planned - progress.missing:,} of {planned:,} answers. Spent: ${progress.spent:.4f}")
    for cause, count in progress.failures.most_common(5):
        say(f"  {count:,} failed at {cause}")
    if progress.interrupted:
        raise click.Abort
    if progress.capped:
        return "the next call could pass the spending cap; raise --max-cost and run again to go on"
    # A task that one model cannot take, such as a long one, should not hold up later stages.
    if progress.missing > progress.rejected or progress.missing == planned > 0:
        return f"{progress.missing:,} answers are missing; fix the faults above and run again"
    return None
