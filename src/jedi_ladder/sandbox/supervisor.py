"""Process 1 of a sandbox: runs the request's steps in a child, enforces the limits and reports.

Both back ends pass this file to `python -c`. It starts once a run, so it imports nothing slow (json, re,
signal, typing). When it exits, the kernel kills whatever the steps left running.
"""

import builtins
import ctypes
import os
import resource
import select
import sys
import time

TICK = 0.05
PR_SET_DUMPABLE, SIGINT, SIGKILL = 4, 2, 9


def confine(user: int, memory_bytes: int, processes: int, scratch_bytes: int) -> None:
    if os.getuid() == 0:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    for limit, value in (
        (resource.RLIMIT_AS, memory_bytes),
        (resource.RLIMIT_NPROC, processes),
        (resource.RLIMIT_FSIZE, scratch_bytes),
        (resource.RLIMIT_NOFILE, 256),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(limit, (value, value))


def execute(steps: "tuple[str, ...]") -> bytes:
    """Run the steps, and return "outcome,detail"."""
    main = sys.modules["__main__"] = type(sys)("__main__")
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    # Bound and compiled first, so that a step cannot skip a later one by replacing a built-in.
    run, namespace, flush, pid = exec, vars(main), sys.stdout.flush, os.getpid()
    outcome, detail = "finished", ""
    try:
        for code in [compile(step, f"<step {number}>", "exec") for number, step in enumerate(steps, 1)]:
            run(code, namespace)
    except SystemExit as error:
        outcome, detail = "exited", repr(error)
    except BaseException as error:  # noqa: BLE001 (whatever the steps raise is the result)
        outcome, detail = "raised", f"{type(error).__name__}: {error}".rstrip(": ")
        # With a dot in the name, the package is here and the code asked for a part that it lacks.
        if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
            outcome, detail = "missing module", error.name
    try:  # noqa: SIM105 (contextlib is slow to import)
        flush()
    except (OSError, ValueError):
        pass  # The steps closed their own stdout.
    if os.getpid() != pid:
        os._exit(0)  # A copy that the steps forked does not speak for them.
    return f"{outcome},{detail[:300].encode(errors='replace').hex()}\n".encode()


def stat(path: str) -> "list[bytes]":
    with open(f"{path}/stat", "rb") as file:  # noqa: PTH123 (pathlib is slow to import)
        return file.read().rpartition(b")")[2].split()


def usage() -> "tuple[float, int, bool]":
    """Return the CPU seconds and resident bytes of all other processes, and whether any wants to run."""
    ticks, pages, busy = 0, 0, False
    for process in os.scandir("/proc"):
        if process.name.isdigit() and process.name != "1":
            try:
                fields = stat(process.path)
                ticks += sum(map(int, fields[11:15]))
                pages += int(fields[21])
                busy |= any(stat(task.path)[0] in b"RD" for task in list(os.scandir(f"{process.path}/task")))
            except (FileNotFoundError, ProcessLookupError):
                busy = True  # It ended just now.
    return ticks / os.sysconf("SC_CLK_TCK"), pages * resource.getpagesize(), busy


def watch(
    child: int, token: bytes, proof: int, output: int, seconds: float, memory_bytes: int, output_bytes: int
) -> "tuple[bytes, bytes]":
    """Wait for the child's proof, its death or a limit. Return "outcome,detail" and what it printed."""
    pipes, printed, claimed = [proof, output], b"", b""
    asleep, next_tick, verdict, ending = 0.0, time.monotonic() + TICK, b"", ""
    while not verdict:
        for pipe in select.select(pipes, [], [], 0 if ending else TICK)[0]:
            data = os.read(pipe, 1 << 16)
            if not data:
                pipes.remove(pipe)
            elif pipe == proof:
                claimed = claimed[-4096:] + data
            else:
                printed += data[: output_bytes - len(printed)]
        line, complete, _ = claimed.partition(token)[2].partition(b"\n")
        if complete:
            verdict = line
        elif ending:  # Found on the last pass, so that this one could read what was still in the pipes.
            outcome, _, detail = ending.partition(",")
            verdict = f"{outcome},{detail.encode().hex()}".encode()
        elif time.monotonic() >= next_tick:
            next_tick = time.monotonic() + TICK
            cpu, memory, busy = usage()
            # One tick however late we woke, so that a starved or paused host adds nothing.
            asleep += 0 if busy else TICK
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                code = os.waitstatus_to_exitcode(status)
                how = f"signal {-code}" if code < 0 else f"status {code}"
                ending = f"{'killed' if code == -SIGKILL else 'exited'},{how}"
            elif cpu + asleep > seconds:
                ending = f"timed out,over {seconds:g} s"
            elif memory > memory_bytes:
                ending = f"out of memory,over {memory_bytes >> 20} MiB"
    return verdict, printed


def main() -> None:
    request = eval(sys.stdin.buffer.readline())  # A literal, written by the host.
    libc = ctypes.CDLL(None)
    # The steps may run as our user: keep them from tracing us or opening our stdout through /proc.
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    # No signal from inside reaches a process 1 that has no handlers, and Python installs this one.
    libc.signal(SIGINT, None)
    token_in, token_out = os.pipe()
    proof_in, proof_out = os.pipe()
    output_in, output_out = os.pipe()

    child = os.fork()
    if child == 0:
        confine(request["user"], request["memory_bytes"], request["processes"], request["scratch_bytes"])
        os.environ.clear()
        os.environ.update(request["environment"])
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output_out, 1)
        os.dup2(output_out, 2)
        for pipe in (token_out, proof_in, output_in, output_out):
            os.close(pipe)
        os.write(proof_out, b"!")
        try:
            # While the steps run, the token is in no variable, file or pipe that they could look in.
            os.write(proof_out, os.read(token_in, 16) + execute(request.pop("steps")))
        finally:
            os._exit(0)

    os.close(proof_out)
    if not os.read(proof_in, 1):
        os._exit(1)  # The child could not confine itself, and has said why on stderr.
    token = os.urandom(16)
    os.write(token_out, token)
    limits = request["seconds"], request["memory_bytes"], request["output_bytes"]
    verdict, printed = watch(child, token, proof_in, output_in, *limits)
    sys.stdout.buffer.write(b",".join([verdict, printed.hex().encode(), b"end"]))
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
