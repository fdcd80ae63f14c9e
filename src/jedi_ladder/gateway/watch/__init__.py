"""What the gateway does after it has answered: the request log, audits, metrics and the dashboard."""

from jedi_ladder.gateway.watch.served import Served
from jedi_ladder.gateway.watch.watch import Watch

__all__ = ["Served", "Watch"]
