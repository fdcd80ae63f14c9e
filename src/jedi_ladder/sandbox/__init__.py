"""Run untrusted Python in bubblewrap or Docker, behind one interface."""

from jedi_ladder.sandbox.base import Limits, Outcome, Run, Sandbox
from jedi_ladder.sandbox.choose import Backend, open_sandbox

__all__ = ["Backend", "Limits", "Outcome", "Run", "Sandbox", "open_sandbox"]
