"""The sandbox interface, and the host's half of the exchange with the supervisor inside it."""

import random
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from importlib.resources import files
from queue import SimpleQueue
from typing import ClassVar, Literal, Self, cast

from jedi_ladder.errors import SandboxError

Outcome = Literal["finished", "raised", "missing module", "exited", "killed", "timed out", "out of memory"]

SUPERVISOR = files(__package__).joinpath("supervisor.py").read_text(encoding="utf-8")
ENVIRONMENT = {
    "HOME": "/tmp",
    "PYTHONUTF8": "1",
    # The order of a set of strings, and so a grade, must not change from run to run.
    "PYTHONHASHSEED": "0",
    # Otherwise each thread reserves 64 MiB of the address space that the memory limit counts.
    "MALLOC_ARENA_MAX": "1",
}
SCRATCH_FOLDERS = ("/tmp", "/dev/shm")
# Distributions give these to no account, and they fit the 16 bits that a rootless container has.
_USER_IDS = range(65000, 65500)


@dataclass(frozen=True)
class Limits:
    """`seconds` counts CPU time and sleep, but never the wait for a core on a busy host."""

    seconds: float = 5.0
    memory_bytes: int = 512 << 20
    processes: int = 64
    scratch_bytes: int = 64 << 20
    output_bytes: int = 64 << 10

    @property
    def patience(self) -> float:
        """Wall-clock seconds after which the fault is the host's, since the supervisor should have spoken."""
        return 60 + 20 * self.seconds


@dataclass(frozen=True)
class Run:
    """Only "finished" means that every step ran to its end. `output` is the start of stdout and stderr."""

    outcome: Outcome
    detail: str
    output: str


class Sandbox(ABC):
    """Gives each run a new, empty machine. Safe to share between threads."""

    name: ClassVar[str]
    remedy: ClassVar[str]

    def __init__(self) -> None:
        # The kernel counts processes by user, so runs that shared one would share the process limit.
        self._free_users: SimpleQueue[int] = SimpleQueue()
        for user in random.SystemRandom().sample(_USER_IDS, len(_USER_IDS)):
            self._free_users.put(user)

    def run(self, *steps: str, limits: Limits = Limits()) -> Run:
        """Run pieces of Python in order, in one `__main__`. Raise SandboxError only for our own faults."""
        user = self._free_users.get()
        try:
            request = ascii({"steps": steps, "user": user, "environment": ENVIRONMENT, **asdict(limits)})
            report, errors = self._supervise(f"{request}\n".encode(), user, limits)
        finally:
            self._free_users.put(user)
        match report.split(b","):
            case [outcome, detail, output, b"end"]:
                return Run(cast(Outcome, outcome.decode()), _unhex(detail), _unhex(output))
        last_words = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise SandboxError(f"{self.name} stopped without a report: {last_words or 'no message'}")

    @abstractmethod
    def _supervise(self, request: bytes, user: int, limits: Limits) -> tuple[bytes, bytes]:
        """Start SUPERVISOR as process 1, with `request` on its stdin. Return its stdout and stderr."""

    def close(self) -> None:  # noqa: B027 (not every back end holds anything between runs)
        """Release what the back end holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _unhex(field: bytes) -> str:
    return bytes.fromhex(field.decode()).decode(errors="replace")
