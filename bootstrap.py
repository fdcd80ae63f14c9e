"""Set up `.venv` from the pinned versions if need be, then run one of its commands.

python bootstrap.py jedi "question"
python bootstrap.py pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def install() -> None:
    pins = ROOT / "constraints.txt"
    wanted = hashlib.sha256(
        pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    ).hexdigest()
    stamp = VENV / "installed.sha256"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv, which takes a few minutes the first time", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [str(BIN / "python"), "-m", "pip", "install", "--quiet", "-c", pins.name, "-e", ".[dev]"]
    if subprocess.call(pip, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit("pip failed; its cause is above. Run the same command again once that is fixed.")
    stamp.write_text(wanted)


def run(command: str, arguments: "list[str]", set_up: bool = True) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Jedi needs Python 3.11 or later; run this with a newer one.")
    if set_up:
        install()
    if not any(BIN.glob(f"{command}*")):
        sys.exit(f"{command} is not installed in .venv; run `python bootstrap.py jedi --help` to set it up.")
    line = [str(BIN / command), *arguments]
    if os.name != "nt":
        os.execv(line[0], line)
    return subprocess.call(line)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    sys.exit(run(sys.argv[1], sys.argv[2:]))
