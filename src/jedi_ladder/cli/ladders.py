"""What `jedi ask` and `jedi serve` share: the options that steer a climb, and the ladder that they make."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jedi_ladder.cli.options import PATH, configured, threshold_option, together, verifier_options
from jedi_ladder.errors import ConfigError

if TYPE_CHECKING:
    from jedi_ladder.api import AsyncJedi

ladder_options = together(
    threshold_option,
    click.option(
        "--profile", type=PATH, help="A folder that `jedi tune` wrote. --threshold overrides its rule."
    ),
    verifier_options,
)


def open_ladder(threshold: float | None, profile: Path | None, **settings: Any) -> "AsyncJedi":
    from jedi_ladder.api import AsyncJedi, same_verifier

    config = configured(**settings)
    if profile:
        config = config.model_copy(update={"profile": str(profile)})
    jedi = AsyncJedi(config, threshold=threshold)
    if (wanted := settings["verifier"]) and not same_verifier(wanted, jedi.config.verifier):
        raise ConfigError(
            f"the profile was tuned for the verifier {jedi.config.verifier!r}, not {wanted!r}; "
            "leave out --verifier, or run `jedi tune` with it"
        )
    return jedi
