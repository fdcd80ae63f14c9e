"""Grade a code answer by running the task's tests after it, in the sandbox."""

import re

from jedi_ladder.errors import SandboxError
from jedi_ladder.grading.code_extract import extract_code
from jedi_ladder.grading.code_tests import runnable_tests
from jedi_ladder.grading.grade import Grade
from jedi_ladder.sandbox import Limits, Sandbox

__all__ = ["extract_code", "grade_code"]

# Naive but right solutions have been seen to need 3.6 s.
FIRST_SECONDS, CONFIRMATION_SECONDS = 0.5, 6.0
# A fixed piece of work, and the CPU seconds that it takes on the kind of host that the limits are set for.
_YARDSTICK = "import time; sum(n * n for n in range(1_000_000)); print(time.process_time())"
_YARDSTICK_SECONDS = 0.06
_EXITS = re.compile(r"\b(?:exit|quit)\(|\bSystemExit\b")


def grade_code(reply: str, *, prompt: str, tests: str, sandbox: Sandbox) -> Grade:
    """Block until the answer is graded. Safe to call from several threads with one sandbox."""
    code = extract_code(reply, prompt=prompt, tests=tests)
    script = runnable_tests(tests)
    if script is None:
        return Grade("ungraded", code, "the task's tests are missing, do not parse or call nothing")
    if code is None:
        return Grade("wrong", None, "no code in the reply")
    try:
        run = sandbox.run(code, script, limits=Limits(seconds=FIRST_SECONDS))
        # The host can cause these too: by a pause that is billed as CPU time, or by running out of memory.
        if run.outcome in ("timed out", "killed"):
            seconds = round(CONFIRMATION_SECONDS * _slowness(sandbox), 1)
            run = sandbox.run(code, script, limits=Limits(seconds=seconds))
    except SandboxError as error:
        return Grade("ungraded", code, str(error))

    match run.outcome:
        case "finished":
            return Grade("correct", code, "passed the tests")
        case "missing module":
            return Grade("ungraded", code, f"the sandbox lacks {run.detail}: use a Docker image that has it")
        case "exited" if run.detail.startswith("SystemExit") and _EXITS.search(tests):
            return Grade(
                "ungraded", code, "the tests may have exited by themselves: make them assert instead"
            )
        case "exited":
            return Grade("wrong", code, f"exited before the tests ended: {run.detail}")
        case _:
            return Grade("wrong", code, f"{run.outcome}: {run.detail}")


def _slowness(sandbox: Sandbox) -> float:
    """How many times more CPU time work takes here and now than the limits assume. Never under 1."""
    run = sandbox.run(_YARDSTICK)
    if run.outcome != "finished":
        raise SandboxError(f"a short loop {run.outcome} in the sandbox: lower the load and grade again")
    return max(1.0, float(run.output) / _YARDSTICK_SECONDS)
