"""Choosing a back end, its faults, and what holds for only one of them."""

import os
import subprocess
import sys
import sysconfig
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from jedi_ladder.errors import SandboxError
from jedi_ladder.sandbox import Limits, open_sandbox


def test_with_no_back_end_the_error_gives_both_remedies(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match=r"\A.*install bubblewrap.*start Docker.*\Z"):
        open_sandbox()


def test_auto_prefers_bubblewrap(bubblewrap):
    with open_sandbox() as sandbox:
        assert sandbox.name == "bubblewrap"


def test_a_bubblewrap_that_cannot_run_gives_way_to_docker(docker_host, monkeypatch, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no user namespaces' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", docker_host)
    with pytest.raises(SandboxError, match="no user namespaces"):
        open_sandbox("bubblewrap")
    with open_sandbox() as sandbox:
        assert sandbox.name == "docker"


def test_a_missing_image_is_reported_and_not_pulled(docker_host, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", docker_host)
    monkeypatch.setenv("JEDI_SANDBOX_IMAGE", "jedi-absent:1")
    with pytest.raises(SandboxError, match="No such image: jedi-absent:1"):
        open_sandbox("docker")


def test_the_docker_sdk_is_optional():
    program = (
        "import sys; sys.modules['docker'] = None; import jedi_ladder.sandbox as s; s.open_sandbox('docker')"
    )
    assert (
        "pip install docker"
        in subprocess.run([sys.executable, "-c", program], capture_output=True).stderr.decode()
    )


def test_docker_leaves_no_container(docker, docker_host):
    docker.run("while True: pass", limits=Limits(seconds=0.1))
    with closing(pytest.importorskip("docker").DockerClient(docker_host)) as client:
        assert client.containers.list(all=True) == []


def test_a_sandbox_that_cannot_set_its_limits_is_a_fault(sandbox):
    with pytest.raises(SandboxError):
        sandbox.run("pass", limits=Limits(processes=1 << 70))


@pytest.mark.parametrize("sandbox", ["bubblewrap", "docker"], indirect=True)
def test_a_silent_sandbox_is_a_fault(sandbox, monkeypatch):
    monkeypatch.setattr(Limits, "patience", 0.3)
    with pytest.raises(SandboxError):
        sandbox.run("import time; time.sleep(600)", limits=Limits(seconds=600))


def test_bubblewrap_hides_installed_packages_and_the_project(bubblewrap):
    packages = Path(sysconfig.get_path("stdlib"), "site-packages")
    program = f"""
import os
assert not os.path.exists({pytest.__file__!r}) and not os.path.exists({__file__!r})
assert not os.path.exists({str(packages)!r}) or not os.listdir({str(packages)!r})
import pytest
"""
    run = bubblewrap.run(program)
    assert (run.outcome, run.detail) == ("missing module", "pytest")


def test_waiting_for_a_core_is_not_counted(bubblewrap):
    # On one core with six rivals, this much work takes more than twice the limit by the wall clock.
    program = "import time\nwhile time.process_time() < 0.1: pass"
    cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, {min(cores)})
        for _ in range(6):
            rival = stack.enter_context(
                subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)
            )
            stack.callback(rival.kill)
        assert bubblewrap.run(program, limits=Limits(seconds=0.3)).outcome == "finished"
