"""What the commands that replay recorded answers share: their options, their inputs and their reports."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jedi_ladder.cli.options import PATH, configured, say, together, verifier_options
from jedi_ladder.errors import ConfigError, InputError

if TYPE_CHECKING:
    from jedi_ladder.evaluate.report import Report
    from jedi_ladder.evaluate.scoring import Scorer
    from jedi_ladder.ladder.config import Config
    from jedi_ladder.records.samples import Sample
    from jedi_ladder.store import rows

_SAMPLE = Path(__file__).parents[1] / "sample"

record_options = together(
    click.option("--tasks", type=PATH, help="JSON Lines, CSV or Parquet."),
    click.option("--answers", type=PATH, help="The rungs' answers, as `jedi grade` wrote them."),
    click.option("--sample", is_flag=True, help="Try it on the bundled tasks, answers and ladder."),
    verifier_options,
    click.option("--ladder", metavar="NAME", help="One of the file's [ladders].  [default: its rungs]"),
    click.option("--cache", type=PATH, help="Where scores are kept.  [default: OUT/scores.sqlite]"),
    click.option("--json", "as_json", is_flag=True, help="Print the report as JSON."),
)


@dataclass(frozen=True)
class Run:
    config: "Config"
    ladder: str | None
    tasks: Path | None
    answers: Path | None
    out: Path
    cache: Path
    as_json: bool

    @classmethod
    def of(
        cls,
        tasks: Path | None,
        answers: Path | None,
        sample: bool,
        out: Path,
        ladder: str | None,
        cache: Path | None,
        as_json: bool,
        **settings: Any,
    ) -> "Run":
        from jedi_ladder.ladder.config import LADDER_MODEL

        if sample:
            if tasks or answers:
                raise click.UsageError("Give either --sample or your own --tasks and --answers.")
            tasks, answers = _SAMPLE / "tasks.jsonl", _SAMPLE / "graded.jsonl"
            settings["config"] = settings["config"] or _SAMPLE / "jedi.toml"
        if out.is_file():
            raise InputError(f"{out} is a file; give a folder as --out")
        config = configured(**settings)
        if sample and "verifier" not in config.model_fields_set:
            # A first try should not wait for a language model.
            config = config.model_copy(update={"verifier": "evidence"})
        if ladder not in (None, LADDER_MODEL, *config.ladders):
            raise ConfigError(
                f"no ladder is named {ladder!r}; choose from {', '.join([LADDER_MODEL, *config.ladders])}"
            )
        if ladder in config.ladders:
            flags = (
                config.model_dump(include={"verifier", "trust_verifier_code"}) if settings["verifier"] else {}
            )
            config = config.ladder(ladder).model_copy(update=flags)
        return cls(config, ladder, tasks, answers, out, cache or out / "scores.sqlite", as_json)

    def with_settings(self, **settings: Any) -> "Run":
        return replace(self, config=self.config.model_copy(update=settings))

    def samples(
        self, report: "rows.Report", tuned_on: frozenset[str] = frozenset()
    ) -> tuple[list["Sample"], tuple[str, ...]]:
        """The answers to measure on, and what must be said of tasks that were seen in fitting."""
        from jedi_ladder.evaluate.unseen import fair_rows, marked, verifier_prompts
        from jedi_ladder.records.samples import read_samples
        from jedi_ladder.records.tasks import read_tasks

        if not (self.tasks and self.answers):
            raise click.UsageError("Give --tasks and --answers, or try --sample.")
        samples = read_samples(read_tasks(self.tasks, report), self.answers, report)
        samples = marked(samples, verifier_prompts(self.config.verifier) | tuned_on)
        kept, caveats = fair_rows(samples, "verifier or the profile" if tuned_on else "verifier")
        return [samples[row] for row in kept], caveats

    @contextmanager
    def scorer(self) -> Iterator["Scorer"]:
        from jedi_ladder.evaluate.scoring import open_scorer

        with open_scorer(self.config, self.cache) as scorer:
            yield scorer

    def made_from(self, with_ladder: bool = False, asked: Path | None = None) -> dict[str, Any]:
        from jedi_ladder.profile.stored import profile_file
        from jedi_ladder.store.files import file_hash
        from jedi_ladder.verify.load import verifier_fingerprint

        files = {"tasks": self.tasks, "answers": self.answers, "asked": asked}
        fields = {
            role: f"{path.name} {file_hash(path)}" for role, path in files.items() if path and path.is_file()
        }
        name = self.config.verifier
        fields["verifier"] = (
            f"{Path(name).name} {verifier_fingerprint(name)}{', run_code' * self.config.run_code}"
        )
        if with_ladder and self.config.profile:
            fields["profile"] = file_hash(profile_file(Path(self.config.profile)))
        for rung in self.config.rungs if with_ladder else ():
            prices = f", ${rung.input_price:g} in and ${rung.output_price:g} out" if rung.prices else ""
            fields[f"rung {rung.name}"] = rung.model_id + prices
        return fields

    def publish(self, report: "Report", made_from: Mapping[str, Any], caveats: tuple[str, ...] = ()) -> None:
        from jedi_ladder.evaluate.output import as_text, write_report

        report = replace(report, findings=[*report.findings, *caveats])
        path = write_report(replace(report, made_from=made_from), self.out)
        click.echo(path.read_text(encoding="utf-8").rstrip() if self.as_json else as_text(report))
        say(f"\nWrote {path.with_suffix('.html')}, with JSON and CSV beside it.")
