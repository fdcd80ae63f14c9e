"""What every way of training a language-model verifier shares: its examples, and the record of the run."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from jedi_ladder.errors import InputError
from jedi_ladder.records.fitted import write_fitted_on
from jedi_ladder.store.files import file_hash, read_json, write_json
from jedi_ladder.store.rows import good_rows, json_rows, refuse
from jedi_ladder.store.schema import validated
from jedi_ladder.train.augment import augmented
from jedi_ladder.train.card import write_card
from jedi_ladder.train.examples import Example, part_path, read_examples, require_both_labels, scorable
from jedi_ladder.train.recipe import Recipe
from jedi_ladder.verify.checkpoint import RECORD


class _StoredScore(BaseModel):
    p_correct: float | None = Field(ge=0, le=1)


def training_examples(data: Path, recipe: Recipe) -> list[Example]:
    pool = read_examples(part_path(data, "train"))
    if recipe.soft_targets:
        pool = _softened(pool, recipe.soft_targets, recipe)
    examples = list(augmented(scorable(pool), recipe.max_examples))
    require_both_labels([example for example in examples if example.real], "train")
    return examples


def _softened(examples: list[Example], path: Path, recipe: Recipe) -> list[Example]:
    """A KL term toward a stored score has the gradient of a target moved toward that score."""
    scores = list(
        good_rows(json_rows(path), lambda fields: validated(_StoredScore, fields).p_correct, refuse)
    )
    if len(scores) != len(examples):
        raise InputError(
            f"{path} has {len(scores)} scores for {len(examples)} examples; "
            "write it with `jedi verify train.jsonl`"
        )
    return [
        example
        if score is None or (recipe.soft_where_right and (score >= 0.5) != example.correct)
        else example.model_copy(update={"pull": recipe.soft_weight * (score - example.wanted)})
        for example, score in zip(examples, scores, strict=True)
    ]


class Run:
    def __init__(self, data: Path, out: Path, recipe: Recipe) -> None:
        self._out, self._recipe = out, recipe
        self._made_from: dict[str, Any] = {
            "recipe": asdict(recipe)
            | {"soft_targets": recipe.soft_targets and file_hash(recipe.soft_targets)},
            "data": {part: file_hash(part_path(data, part)) for part in ("train", "validation")},
        }

    def finished(self) -> bool:
        """Refuse a folder that holds anything but this very run."""
        out = self._out
        if not out.exists() or not any(out.iterdir()):
            return False
        record = read_json(out / RECORD) if (out / RECORD).exists() else {}
        if any(record.get(key) != value for key, value in self._made_from.items()):
            raise InputError(
                f"{out} holds other files, or a run with other data or settings; give a new --out"
            )
        return "result" in record

    def begin(self) -> None:
        write_json(self._out / RECORD, self._made_from)

    def finish(self, base: Path, examples: list[Example], result: dict[str, Any]) -> None:
        revision = None if Path(self._recipe.base).is_dir() else base.name
        result = {
            "base": self._recipe.base_name,
            "base_revision": revision,
            "examples": len(examples),
        } | result
        write_fitted_on(self._out, (example.opened()[0] for example in examples if example.real))
        write_card(self._out, self._recipe, result)
        write_json(self._out / RECORD, self._made_from | {"result": result})
