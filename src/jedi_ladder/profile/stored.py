"""A profile's one file. It is refused for another ladder, or for a verifier that has changed."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from jedi_ladder.errors import ConfigError, InputError
from jedi_ladder.ladder.config import BUNDLED_VERIFIERS, RungConfig
from jedi_ladder.profile.forecast import VERSION, Forecaster, Heads, State, feature_count
from jedi_ladder.profile.rule import Plan, TunedRule
from jedi_ladder.store.files import read_json, write_json
from jedi_ladder.store.schema import validated
from jedi_ladder.verify.load import verifier_fingerprint

PROFILE = "profile.json"
_REMEDY = "run `jedi tune` again"


@dataclass(frozen=True)
class Profile:
    """`prompts` holds short hashes of the prompts that it was tuned on."""

    rule: TunedRule
    verifier: str
    run_code: bool
    prompts: frozenset[str] = frozenset()


class _Heads(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    state: State
    ahead: State
    low: list[float]
    high: list[float]
    weights: list[list[float]]
    bias: list[float]

    @model_validator(mode="after")
    def _shaped(self) -> Self:
        asked = len(self.state)
        widths = {len(self.bias), *map(len, self.weights), asked + 3 * len(self.ahead)}
        if {len(self.low), len(self.high), len(self.weights)} != {feature_count(asked)} or len(widths) > 1:
            raise ValueError(f"has weights of the wrong shape; {_REMEDY}")
        return self

    def opened(self) -> Heads:
        return Heads(self.state, self.ahead, *map(np.array, (self.low, self.high, self.weights, self.bias)))


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    rungs: list[tuple[str, str]]
    verifier: str
    verifier_fingerprint: str
    run_code: bool
    dial: float = Field(ge=0, le=1)
    plan: Plan
    heads: list[_Heads]
    prompts: str

    @model_validator(mode="after")
    def _whole(self) -> Self:
        route = list(self.plan.route)
        in_order = route and route == [name for name, _ in self.rungs if name in route]
        if not in_order or {heads.state for heads in self.heads} != set(self.plan.states):
            raise ValueError(f"its plan does not match its rungs and weights; {_REMEDY}")
        return self


def _ladder(rungs: Sequence[RungConfig]) -> list[tuple[str, str]]:
    return [(rung.name, rung.model_id) for rung in rungs]


def _in_words(ladder: Sequence[tuple[str, str]]) -> str:
    return " > ".join(name if name == model else f"{name} ({model})" for name, model in ladder)


def save_profile(
    folder: Path, profile: Profile, rungs: Sequence[RungConfig], about: Mapping[str, Any]
) -> None:
    """`about` is kept for people to read, and is never loaded."""
    forecaster, verifier = profile.rule.forecast, profile.verifier
    assert isinstance(forecaster, Forecaster)
    if verifier not in BUNDLED_VERIFIERS and Path(verifier).is_dir():
        # So that the two folders can be moved together. The dot tells it from a Hub id.
        verifier = f"./{os.path.relpath(Path(verifier).resolve(), folder.resolve())}"
    fields = {
        "about": about,
        "features": VERSION,
        "rungs": _ladder(rungs),
        "verifier": verifier,
        "verifier_fingerprint": verifier_fingerprint(profile.verifier),
        "run_code": profile.run_code,
        "dial": profile.rule.threshold,
        "plan": asdict(profile.rule.plan),
        "heads": [
            {name: np.asarray(value).tolist() for name, value in vars(heads).items()}
            for heads in forecaster.heads.values()
        ],
        "prompts": " ".join(sorted(profile.prompts)),
    }
    write_json(folder / PROFILE, fields)


def profile_file(folder: Path) -> Path:
    return folder if folder.is_file() else folder / PROFILE


def load_profile(folder: Path, rungs: Sequence[RungConfig]) -> Profile:
    path = profile_file(folder)
    if not path.exists():
        raise ConfigError(f"{folder} holds no {PROFILE}; check the path, or run `jedi tune --out {folder}`")
    try:
        fields = read_json(path)
    except InputError as error:
        raise ConfigError(f"{error}; {_REMEDY}") from error
    if fields.get("features") != VERSION:
        raise ConfigError(f"{path} is not a profile of this version of Jedi; {_REMEDY}")
    stored = validated(_Stored, fields, str(path), ConfigError)
    if stored.rungs != _ladder(rungs):
        raise ConfigError(
            f"{path} was fitted for the ladder {_in_words(stored.rungs)}, "
            f"not {_in_words(_ladder(rungs))}; {_REMEDY}"
        )
    verifier = stored.verifier
    if verifier.startswith("./"):
        verifier = str((path.parent / verifier).resolve())
    if stored.verifier_fingerprint != verifier_fingerprint(verifier):
        raise ConfigError(
            f"the verifier {verifier!r} has moved or changed since {path} was fitted; {_REMEDY}"
        )
    forecaster = Forecaster({heads.state: heads.opened() for heads in stored.heads})
    rule = TunedRule(stored.dial, stored.plan, forecaster)
    return Profile(rule, verifier, stored.run_code, frozenset(stored.prompts.split()))
