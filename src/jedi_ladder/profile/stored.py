"""The profile's file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jedi_ladder.errors import ConfigError
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.rule import Rule

PROFILE = "profile.json"


@dataclass(frozen=True)
class Profile:
    rule: Rule
    verifier: str
    run_code: bool


def load_profile(folder: Path, rungs: Sequence[RungConfig]) -> Profile:
    raise ConfigError(f"{folder} holds no {PROFILE}; run `jedi tune --out {folder}`")
