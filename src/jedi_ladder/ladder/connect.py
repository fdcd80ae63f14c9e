"""From a rung's settings to a rung that can be asked."""

from jedi_ladder.errors import ConfigError
from jedi_ladder.ladder.config import RungConfig, has_local_extra
from jedi_ladder.ladder.rung import Rung

LOCAL_REMEDY = "install Jedi with its [local] extra"


def connect(config: RungConfig) -> Rung:
    """Nothing is called, loaded or downloaded until the rung is first asked."""
    if not config.in_process:
        from jedi_ladder.ladder.upstream import Upstream

        return Rung(config.name, Upstream(config), config.prices)
    if not has_local_extra():
        raise ConfigError(
            f"rung {config.name!r} runs in process, which needs torch; {LOCAL_REMEDY}, "
            "or name your own servers with `jedi init` or JEDI_ENDPOINTS"
        )
    from jedi_ladder.ladder.embedded import Embedded

    return Rung(config.name, Embedded(config), config.prices)
