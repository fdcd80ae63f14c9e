"""The sandboxes that the contract is held against. `.ci/sandboxes` provides them all."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import jedi_ladder
from jedi_ladder.errors import SandboxError
from jedi_ladder.sandbox import Sandbox, open_sandbox

SYSTEM_PYTHON = Path("/usr/bin/python3")
RELAY = """
import sys
from jedi_ladder.sandbox.bubblewrap import Bubblewrap, Limits
report, errors = Bubblewrap()._supervise(sys.stdin.buffer.read(), int(sys.argv[1]), eval(sys.argv[2]))
sys.stdout.buffer.write(report)
sys.stderr.buffer.write(errors)
"""


def unavailable(reason):
    (pytest.fail if os.environ.get("JEDI_TEST_REQUIRE_SANDBOXES") else pytest.skip)(reason)


def open_or_skip(backend):
    try:
        return open_sandbox(backend)
    except SandboxError as error:
        unavailable(str(error))


class AsOrdinaryUser(Sandbox):
    """Bubblewrap takes another path for users other than root. This reaches it when the tests run as root."""

    name = "bubblewrap"

    def __init__(self, home):
        super().__init__()
        self.home = home
        package, copy = Path(jedi_ladder.__file__).parent, home / "jedi_ladder"
        shutil.copytree(package / "sandbox", copy / "sandbox")
        shutil.copy(package / "errors.py", copy)
        subprocess.run([SYSTEM_PYTHON, "-m", "venv", "--without-pip", "--copies", home / "venv"], check=True)
        for path in (home, *home.rglob("*")):
            os.chown(path, 65534, 65534, follow_symlinks=False)

    def _supervise(self, request, user, limits):
        command = [self.home / "venv/bin/python", "-c", RELAY, str(user), repr(limits)]
        identity = {"user": 65534, "group": 65534, "extra_groups": []}
        done = subprocess.run(command, input=request, capture_output=True, cwd=self.home, **identity)
        return done.stdout, done.stderr


@pytest.fixture(scope="session")
def docker_host():
    return os.environ.get("JEDI_TEST_DOCKER_HOST") or unavailable(
        "JEDI_TEST_DOCKER_HOST names no Docker daemon for the tests: source .ci/sandboxes"
    )


@pytest.fixture(scope="session")
def bubblewrap():
    with open_or_skip("bubblewrap") as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def docker(docker_host):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", docker_host)
        sandbox = open_or_skip("docker")
    with sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def bubblewrap_without_root(bubblewrap):
    if os.geteuid() != 0:
        pytest.skip("the plain bubblewrap tests already run without root")
    if not SYSTEM_PYTHON.exists():
        unavailable(f"{SYSTEM_PYTHON} is missing, and root's Python may be closed to other users")
    with tempfile.TemporaryDirectory() as home:
        yield AsOrdinaryUser(Path(home))


@pytest.fixture(params=["bubblewrap", "bubblewrap_without_root", "docker"])
def sandbox(request):
    return request.getfixturevalue(request.param)
