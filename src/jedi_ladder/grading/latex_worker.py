"""The process behind `LatexComparer`: a JSON line in, a JSON line out, until its input closes.

It keeps its own deadline, so it ends even if its parent is killed in the middle of a comparison.
"""

import json
import math
import re
import sys
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse, verify
from sympy.parsing import sympy_parser

from jedi_ladder.grading.grade import Label

if sys.platform == "win32":
    import faulthandler

    def _set_deadline(cpu_seconds: float) -> None:
        """Windows has no CPU timer, so allow twelve times as long by the clock. Zero cancels."""
        faulthandler.cancel_dump_traceback_later()
        if cpu_seconds:
            faulthandler.dump_traceback_later(12 * cpu_seconds, exit=True)
else:
    import signal

    def _set_deadline(cpu_seconds: float) -> None:
        """The kernel ends the process when it has used this much more CPU time. Zero cancels."""
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


# Units are already gone, and Math-Verify's own list of them would take the variable from "2t" or "3c".
_LATEX_ONLY = [
    LatexExtractionConfig(
        normalization_config=LatexNormalizationConfig(units=False, malformed_operators=True, nits=True)
    )
]


def _forbid_python() -> None:
    """SymPy runs any string that reaches it as Python. Allow only a numeral or a bare name, as it needs."""
    stringify = sympy_parser.stringify_expr

    def guarded(source: str, *arguments: Any) -> Any:
        if not re.fullmatch(r"[-+/.\deE ]+|\w+", source):
            raise sympy.SympifyError(source)
        return stringify(source, *arguments)

    sympy_parser.stringify_expr = guarded


def _parse(latex: str) -> Any:
    return parse(f"$${latex}$$", _LATEX_ONLY, "no_fallback", "first_match", None, raise_on_error=True)


def _small_values(value: Any) -> list[float]:
    """The logarithm of each number below 0.01 that is the value, or one of its elements."""
    if isinstance(value, sympy.Eq):
        return _small_values(value.rhs)
    if isinstance(value, sympy.MatrixBase | sympy.Tuple | sympy.Set):
        elements = value if isinstance(value, sympy.MatrixBase) else value.args
        return sorted(size for element in elements for size in _small_values(element))
    if isinstance(value, sympy.Expr) and value.is_number:
        size = abs(value.doit().evalf(chop=False))
        # A zero in disguise evaluates to noise with no significant digits, which is not comparable.
        if size.is_Float and size.is_comparable and 0 < size < 0.01:
            return [float(sympy.log(size))]
    return []


def _compare(gold: str, answer: str) -> tuple[Label, str]:
    expected, given = _parse(gold), _parse(answer)
    if not expected:
        return (
            "ungraded",
            f"the gold answer {gold[:40]!r} cannot be read as LaTeX; correct it or the task's kind",
        )
    if not given:
        return "wrong", "the answer cannot be read as mathematics"
    if verify(expected, given, allow_set_relation_comp=True, timeout_seconds=None, raise_on_error=True):
        # Math-Verify rounds to six places, which makes all tiny values equal.
        ours, theirs = _small_values(expected[0]), _small_values(given[0])
        pairs = zip(ours, theirs, strict=False)
        if len(ours) == len(theirs) and all(math.isclose(a, b, abs_tol=5e-4) for a, b in pairs):
            return "correct", "equivalent to the gold answer"
    return "wrong", f"the gold answer is {gold[:80]}"


def main() -> None:
    _forbid_python()
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    replies, sys.stdout = sys.stdout, sys.stderr  # a stray print must not be read as a verdict
    print("ready", file=replies, flush=True)
    for line in sys.stdin:
        gold, answer, cpu_seconds = json.loads(line)
        _set_deadline(cpu_seconds)
        try:
            verdict = _compare(gold, answer)
        except (MemoryError, OverflowError, RecursionError):
            verdict = "wrong", "the answer is too large to evaluate"
        except Exception as error:  # noqa: BLE001 - SymPy raises every sort, and the grade reports it
            verdict = "ungraded", f"Math-Verify failed: {error!r:.200}"
        _set_deadline(0)
        print(json.dumps(verdict), file=replies, flush=True)


if __name__ == "__main__":
    main()
