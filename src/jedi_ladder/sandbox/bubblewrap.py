"""The Linux back end: new namespaces around a read-only view of the running Python."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from jedi_ladder.errors import SandboxError
from jedi_ladder.sandbox.base import ENVIRONMENT, SCRATCH_FOLDERS, SUPERVISOR, Limits, Sandbox

_SYSTEM = ("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache", "/usr/share/zoneinfo")


class Bubblewrap(Sandbox):
    name = "bubblewrap"
    remedy = "on Linux, install bubblewrap 0.8 or later and allow it user namespaces"

    def __init__(self) -> None:
        super().__init__()
        program = shutil.which("bwrap")
        if program is None:
            raise SandboxError("bwrap is not on PATH")
        self._program = program
        # The interpreter that a virtual environment was made from, so that none of the latter is seen.
        self._python = Path(vars(sys)["_base_executable"]).resolve()
        self._view = _view(self._python)

    def _supervise(self, request: bytes, user: int, limits: Limits) -> tuple[bytes, bytes]:
        command = [self._program, "--die-with-parent", "--new-session", "--as-pid-1", "--cap-drop", "ALL"]
        command += [f"--unshare-{space}" for space in ("net", "pid", "ipc", "uts", "cgroup-try")]
        if os.geteuid() == 0:
            # A user namespace would only rename root, whom the process limit does not bind.
            # So the supervisor keeps just the right to turn its child into a real, other user.
            command += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        else:
            command += ["--unshare-user", "--disable-userns", "--uid", str(user), "--gid", str(user)]
        command += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        for folder in SCRATCH_FOLDERS:
            command += ["--perms", "1777", "--size", str(limits.scratch_bytes), "--tmpfs", folder]
        command += [*self._view, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"]
        command += [str(self._python), "-S", "-c", SUPERVISOR]
        try:
            done = subprocess.run(
                command,
                input=request,
                capture_output=True,
                env=ENVIRONMENT,
                timeout=limits.patience,
                start_new_session=True,  # Ctrl-C is for Jedi, and must not look like a broken sandbox.
            )
        except subprocess.TimeoutExpired as error:
            raise SandboxError(f"bubblewrap gave no report in {error.timeout:g} s: lower the load") from error
        except OSError as error:
            raise SandboxError(f"bubblewrap did not start: {error}") from error
        return done.stdout, done.stderr


def _view(python: Path) -> list[str]:
    """Options that show the interpreter, its standard library and shared libraries, and nothing else."""
    stdlib = Path(sysconfig.get_path("stdlib")).resolve()
    options = []
    # Beside the standard library lie libpython and, under conda, the libraries that its modules link to.
    for path in dict.fromkeys([*map(Path, _SYSTEM), stdlib.parent, python]):
        if path.is_symlink() and path.resolve().is_relative_to("/usr/lib"):
            options += ["--symlink", str(path.resolve()), str(path)]
        elif path.exists():
            # Left to itself, bubblewrap makes parent folders that only its own user can enter.
            options += ["--dir", str(path.parent), "--ro-bind", str(path), str(path)]
    if (packages := stdlib / "site-packages").is_dir():
        options += ["--tmpfs", str(packages), "--remount-ro", str(packages)]
    return options
