"""Jedi answers with the cheapest model that got it right."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jedi_ladder.api import AsyncJedi, Jedi
    from jedi_ladder.errors import JediError
    from jedi_ladder.ladder.config import Config, RungConfig
    from jedi_ladder.ladder.policy import Score
    from jedi_ladder.ladder.trace import LadderError, Trace
    from jedi_ladder.verify.view import judge_view

__all__ = [
    "AsyncJedi",
    "Config",
    "Jedi",
    "JediError",
    "LadderError",
    "RungConfig",
    "Score",
    "Trace",
    "judge_view",
]

# Imported on first use, so that `jedi --help` does not wait for them.
_HOMES = {
    "AsyncJedi": "api",
    "Config": "ladder.config",
    "Jedi": "api",
    "JediError": "errors",
    "LadderError": "ladder.trace",
    "RungConfig": "ladder.config",
    "Score": "ladder.policy",
    "Trace": "ladder.trace",
    "judge_view": "verify.view",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
