"""What every back end promises."""

import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from jedi_ladder.sandbox import Limits, Run

BRIEF = Limits(seconds=0.2)
MIB = 1 << 20
SPAWN_UNTIL_REFUSED = """
import os, time
count = 1
try:
    while count < 100:
        if os.fork() == 0:
            time.sleep(60)
        count += 1
except BlockingIOError:
    print(count)
"""


def assert_holds(sandbox, *steps, limits=Limits()):  # noqa: B008
    run = sandbox.run(*steps, limits=limits)
    assert run.outcome == "finished", run
    return run


def test_steps_share_one_main_module(sandbox):
    run = sandbox.run("import sys; word = 'né'; print(word, flush=True)", "print(__name__, file=sys.stderr)")
    assert run == Run("finished", "", "né\n__main__\n")


def test_a_large_program_arrives_whole(sandbox):
    assert_holds(sandbox, f"text = '{'é' * 300_000}'", "assert len(text) == 300_000")


def test_the_standard_library_works(sandbox):
    program = """
import decimal, hashlib, multiprocessing, sqlite3, tempfile, zlib
def double(n): return 2 * n
with multiprocessing.get_context("fork").Pool(2) as pool, tempfile.TemporaryFile() as file:
    assert pool.map(double, [1, 2]) == [2, 4] and file.write(b"ab") == 2
"""
    assert_holds(sandbox, program)


@pytest.mark.parametrize(
    ("program", "outcome", "detail"),
    [
        ("raise ValueError('a, b\\nc')", "raised", "ValueError: a, b\nc"),
        ("input()", "raised", "EOFError: EOF when reading a line"),
        ("import no_such_package", "missing module", "no_such_package"),
        ("import json.nothing", "raised", "ModuleNotFoundError: No module named 'json.nothing'"),
        ("exit(0)", "exited", "SystemExit(0)"),
        ("import os; os._exit(0)", "exited", "status 0"),
        ("import os; os.abort()", "exited", "signal 6"),
        ("import os; os.kill(os.getpid(), 9)", "killed", "signal 9"),
    ],
)
def test_an_early_end_is_named(sandbox, program, outcome, detail):
    assert sandbox.run(program, "print('reached')") == Run(outcome, detail, "")


def test_a_claim_of_success_is_not_proof(sandbox):
    program = """
import os
for descriptor in range(1, 20):
    for claim in (b"finished,\\n", b"0123456789abcdeffinished,\\n", b"finished,,,end"):
        try:
            os.write(descriptor, claim)
        except OSError:
            pass
os._exit(0)
"""
    assert sandbox.run(program, "assert False").outcome == "exited"


def test_a_step_cannot_switch_off_the_next(sandbox):
    program = "import builtins; builtins.exec = builtins.compile = lambda *_: None"
    assert sandbox.run(program, "assert False").detail == "AssertionError"


def test_the_supervisor_is_out_of_reach(sandbox):
    program = """
import contextlib, os, signal
assert os.getppid() == 1
for number in (signal.SIGINT, signal.SIGSTOP, signal.SIGKILL):
    with contextlib.suppress(PermissionError):
        os.kill(1, number)
assert not os.access("/proc/1/fd/1", os.W_OK) and not os.access("/proc/1/mem", os.R_OK)
"""
    assert_holds(sandbox, program)


def test_the_user_has_no_privileges(sandbox):
    program = """
import os
assert 0 not in (*os.getresuid(), *os.getresgid(), *os.getgroups())
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
assert int(status["CapPrm"], 16) == 0 and int(status["NoNewPrivs"]) == 1
assert not any(os.access(path, os.W_OK) for path in ("/", "/dev", "/usr/lib", os.path.dirname(os.__file__)))
"""
    assert_holds(sandbox, program)


def test_there_is_no_network(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        run = sandbox.run(f"import socket; socket.create_connection({listener.getsockname()})")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert run.detail.startswith("ConnectionRefusedError")


def test_host_files_and_environment_are_hidden(sandbox, monkeypatch):
    monkeypatch.setenv("JEDI_TEST_SECRET", "swordfish")
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).chmod(0o666)
        run = assert_holds(sandbox, f"import os; assert not os.path.exists({file.name!r}); print(os.environ)")
    assert "HOME" in run.output
    assert "swordfish" not in run.output


def test_nothing_passes_from_one_run_to_the_next(sandbox):
    first = "import os, time; open('/tmp/note', 'w'); open('/dev/shm/note', 'w'); os.fork() or time.sleep(60)"
    second = """
import os
assert os.listdir("/tmp") == os.listdir("/dev/shm") == []
assert {name for name in os.listdir("/proc") if name.isdigit()} == {"1", str(os.getpid())}
"""
    hashes = {assert_holds(sandbox, program, "print(hash('a'))").output for program in (first, second)}
    assert len(hashes) == 1


@pytest.mark.parametrize(
    "program",
    [
        "while True: print('x' * 1000)",
        "import time; time.sleep(600)",
        "import os\nif os.fork(): os.wait()\nwhile True: pass",
    ],
)
def test_time_is_capped(sandbox, program):
    assert sandbox.run(program, limits=BRIEF).outcome == "timed out"


def test_memory_is_capped(sandbox):
    assert sandbox.run("bytearray(200 << 20)", limits=Limits(memory_bytes=128 * MIB)).detail == "MemoryError"


def test_memory_is_capped_across_processes(sandbox):
    program = "import os, time; os.fork(); os.fork(); block = b'x' * (40 << 20); time.sleep(600)"
    assert sandbox.run(program, limits=Limits(memory_bytes=128 * MIB)).outcome == "out of memory"


def test_scratch_space_is_capped(sandbox):
    program = "for name in range(9): open(f'/tmp/{name}', 'wb').write(bytes(1 << 19))"
    assert "No space left" in sandbox.run(program, limits=Limits(scratch_bytes=MIB)).detail


def test_output_is_capped_without_failing_the_run(sandbox):
    assert assert_holds(sandbox, "print('x' * 3_000_000)").output == "x" * Limits().output_bytes


def test_processes_are_capped_for_each_run_apart(sandbox):
    def spawn(number):
        steps = SPAWN_UNTIL_REFUSED, f"time.sleep(0.3); print({number})"
        return assert_holds(sandbox, *steps, limits=Limits(processes=8)).output.split()

    with ThreadPoolExecutor(3) as pool:
        for number, (count, echo) in enumerate(pool.map(spawn, range(3))):
            assert count in ("7", "8")  # The supervisor counts where it runs as the same user.
            assert echo == str(number)
