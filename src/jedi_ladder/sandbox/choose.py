"""Find a back end that works on this machine."""

from contextlib import ExitStack
from typing import Literal

from jedi_ladder.errors import SandboxError
from jedi_ladder.sandbox.base import Sandbox
from jedi_ladder.sandbox.bubblewrap import Bubblewrap
from jedi_ladder.sandbox.docker import Docker

Backend = Literal["auto", "bubblewrap", "docker"]


def open_sandbox(backend: Backend = "auto") -> Sandbox:
    """Return a sandbox that has just run a program. "auto" tries bubblewrap, the faster, first."""
    faults = []
    for kind in {"auto": (Bubblewrap, Docker), "bubblewrap": (Bubblewrap,), "docker": (Docker,)}[backend]:
        try:
            with ExitStack() as on_failure:
                sandbox: Sandbox = on_failure.enter_context(kind())
                probe = sandbox.run("import math; print(math.factorial(5))")
                if probe.output != "120\n":
                    raise SandboxError(f"a trial program {probe.outcome}: {probe.detail}")
                on_failure.pop_all()
                return sandbox
        except SandboxError as error:
            faults.append(f"{kind.remedy} ({error})")
    raise SandboxError("Code runs only in a sandbox, and none works here: " + ", or ".join(faults))
