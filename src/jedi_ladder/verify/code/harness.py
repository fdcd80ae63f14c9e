"""Runs inside the sandbox: loads a program, then tries each example and reports it on a line of its own.

The lines go to a copy of standard output, and the program's own output goes elsewhere.
"""

import io
import os
import signal
import sys

LOOSE_TOLERANCE = 1e-6


class OutOfTime(BaseException):
    """Not an Exception, so that the program's own handlers let it through."""


def interrupt(*_: object) -> None:
    raise OutOfTime


def close(got: object, expected: object) -> bool:
    """Equal but for rounding, or for the kind of sequence."""
    if isinstance(got, (int, float)) and isinstance(expected, (int, float)):
        return abs(got - expected) <= LOOSE_TOLERANCE * max(1, abs(expected))
    if isinstance(got, (list, tuple)) and isinstance(expected, (list, tuple)):
        return len(got) == len(expected) and all(map(close, got, expected))
    return got == expected or str(got) == str(expected)


def judge(test: str, source: str, expected: str, names: "dict[str, object]") -> "tuple[str, str]":
    printed = sys.stdout = io.StringIO()
    if test in ("load", "setup"):
        exec(source, names)
        return "done", ""
    got = eval(source, names)
    shown = printed.getvalue().strip()
    if test == "shows":
        text = shown if got is None else repr(got)
        return "passed" if expected.split() in (text.split(), str(got).split()) else "failed", text
    if test != "equals":
        return "passed" if got and test == "holds" else "failed", repr(got)
    wanted = eval(expected, names)
    if got == object():  # It claims to equal everything.
        return "failed", repr(got)
    if got == wanted:
        return "passed", ""
    return "loose" if close(got, wanted) or (got is None and shown == str(wanted)) else "failed", repr(got)


def attempt(
    test: str, source: str, expected: str, names: "dict[str, object]", seconds: float
) -> "tuple[str, str]":
    try:
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            return judge(test, source, expected, names)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except OutOfTime:
        return "timed out", ""
    except BaseException as error:  # noqa: BLE001 (whatever the program raises, even an exit, is the result)
        if test == "raises" and expected.rpartition(".")[2] in [
            kind.__name__ for kind in type(error).__mro__
        ]:
            return "passed", ""
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        in_example = test != "load" and trace is not None and trace.tb_frame.f_globals is names
        # A package, file, network or input that is not here, or a slip in the example itself.
        lacking = (
            isinstance(error, (OSError, EOFError))
            or (isinstance(error, ModuleNotFoundError) and "." not in (error.name or ""))
            or (in_example and (test == "setup" or isinstance(error, (NameError, SyntaxError))))
        )
        return "not checked" if lacking else "raised", f"{type(error).__name__}: {error}".rstrip(": ")


def main(program: str, modules: "list[str]", trials: "list[tuple[str, str, str]]", seconds: float) -> None:
    report, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    signal.signal(signal.SIGPROF, interrupt)
    module = sys.modules["solution"] = type(sys)("solution")
    names = vars(module)
    for test, source, expected in [("load", program, ""), *trials]:
        verdict, detail = attempt(test, source, expected, names, seconds)
        os.write(report, f"{verdict}\t{' '.join(detail[:200].split())}\n".encode(errors="replace"))
        if verdict == "timed out" or (test == "load" and verdict != "done"):
            return
        if test == "load":
            # A copy, so that the examples' imports and variables cannot mend or break the program.
            names = {**{name: __import__(name) for name in modules}, **names}
