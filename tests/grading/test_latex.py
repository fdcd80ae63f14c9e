import contextlib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from jedi_ladder.grading.latex import LatexComparer

TOWER = "9^{9^{9^{9}}}"


def workers(parent=None):
    return [p for p in psutil.Process(parent).children() if "latex_worker" in " ".join(p.cmdline())]


def wait_until_busy(worker):
    idle = worker.cpu_times().user
    while worker.cpu_times().user < idle + 0.1:
        threading.Event().wait(0.02)


def test_threads_share_one_lazy_worker_that_ends_with_the_comparer():
    others = workers()
    with LatexComparer(1) as latex, ThreadPoolExecutor(4) as pool:
        assert workers() == others
        grades = list(pool.map(lambda n: latex.compare(r"\sqrt{9}", str(n % 6)), range(12)))
        assert len(workers()) == len(others) + 1
    assert [grade.label == "correct" for grade in grades] == [n % 6 == 3 for n in range(12)]
    assert workers() == others
    assert latex.compare("x", "x").label == "ungraded"


def test_a_tower_is_wrong_but_a_stalled_host_changes_nothing():
    with LatexComparer(1, cpu_seconds=1) as latex, ThreadPoolExecutor(1) as pool:
        grade = latex.compare("2", TOWER)
        assert (grade.label, grade.reason[:9]) == ("wrong", "timed out")
        assert latex.compare("2", r"\sqrt{4}").label == "correct"
        [worker] = workers()
        worker.suspend()
        pending = pool.submit(latex.compare, "3", r"\sqrt{9}")
        threading.Event().wait(1.2)
        worker.resume()
        assert pending.result().label == "correct"


def test_a_crash_is_ungraded_and_is_not_remembered():
    with LatexComparer(1, cpu_seconds=60) as latex, ThreadPoolExecutor(1) as pool:
        latex.compare("1", "1")
        [worker] = workers()
        pending = pool.submit(latex.compare, "2", TOWER)
        wait_until_busy(worker)
        worker.kill()
        assert pending.result().label == "ungraded"
        assert latex._cached.cache_info().currsize == 1


def test_a_busy_worker_ends_when_its_parent_is_killed(tmp_path):
    script = tmp_path / "unguarded.py"  # no `if __name__` guard: importing it again would print twice
    script.write_text(
        "from jedi_ladder.grading.latex import LatexComparer\n"
        "with LatexComparer(1, cpu_seconds=1) as latex:\n"
        "    print(latex.compare('2', '1+1').label, flush=True)\n"
        f"    latex.compare('2', {TOWER!r})\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == "correct\n"
        [worker] = workers(parent.pid)
        wait_until_busy(worker)
        parent.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(600):
            if worker.status() == psutil.STATUS_ZOMBIE:
                return
            threading.Event().wait(0.1)
        pytest.fail("the worker outlived its parent")


def test_sympy_runs_no_text_as_python(tmp_path):
    mark = tmp_path / "mark"
    call = f"open({str(mark)!r}, 'w')"
    code = (
        "import sys, sympy; from jedi_ladder.grading import latex_worker as worker; worker._forbid_python()\n"
        "print(worker._compare('1', sys.argv[1])[0], flush=True); sympy.sympify(sys.argv[1])"
    )
    result = subprocess.run([sys.executable, "-c", code, call], capture_output=True, text=True)
    assert result.stdout == "wrong\n"
    assert "SympifyError" in result.stderr
    assert not mark.exists()
