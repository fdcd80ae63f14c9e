"""From a rung's settings to a rung that can be asked."""

from dataclasses import dataclass, field

from jedi_ladder.errors import ConfigError
from jedi_ladder.ladder.config import RungConfig, has_local_extra
from jedi_ladder.ladder.health import Health
from jedi_ladder.ladder.rung import Rung, StreamingModel

LOCAL_REMEDY = "install Jedi with its [local] extra"


@dataclass(frozen=True, kw_only=True)
class LiveRung(Rung):
    """A rung with a real model behind it, which has limits and can fail."""

    model: StreamingModel
    config: RungConfig
    health: Health = field(default_factory=Health)


def connect(config: RungConfig) -> LiveRung:
    """Nothing is called, loaded or downloaded until the rung is first asked."""
    if not config.in_process:
        from jedi_ladder.ladder.upstream import Upstream

        return LiveRung(config.name, model=Upstream(config), prices=config.prices, config=config)
    if not has_local_extra():
        raise ConfigError(
            f"rung {config.name!r} runs in process, which needs torch; {LOCAL_REMEDY}, "
            "or name your own servers with `jedi init` or JEDI_ENDPOINTS"
        )
    from jedi_ladder.ladder.embedded import Embedded

    return LiveRung(config.name, model=Embedded(config), prices=config.prices, config=config)
