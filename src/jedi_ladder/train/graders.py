"""Send each answer to the grader of its kind, and remember the grades."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import astuple
from functools import cached_property
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from jedi_ladder import grading
from jedi_ladder.errors import SandboxError
from jedi_ladder.grading.code import grade_code
from jedi_ladder.grading.grade import Grade
from jedi_ladder.grading.judge import JUDGE_SYSTEM, grade_open
from jedi_ladder.grading.latex import LatexComparer
from jedi_ladder.grading.text import grade_text
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.connect import connect
from jedi_ladder.ladder.patient import Patient
from jedi_ladder.records.tasks import TaskRecord
from jedi_ladder.sandbox import Backend, Sandbox, open_sandbox
from jedi_ladder.store.files import digest, file_hash
from jedi_ladder.store.memo import Memo

_JUDGE_CALLS_AT_ONCE = 8


class Graders(ExitStack):
    """`faults` gathers the reasons for which a grader that was needed could not work at all."""

    def __init__(self, memo: Path, workers: int, backend: Backend, judge: RungConfig | None) -> None:
        super().__init__()
        self.faults: set[str] = set()
        self._backend, self._judge_config = backend, judge
        self._judge = Patient(connect(judge).model) if judge else None
        # A change to any rule forgets the grades that the old rules gave.
        self._rules = digest([file_hash(file) for file in sorted(Path(grading.__file__).parent.glob("*.py"))])
        self._memo = self.enter_context(closing(Memo(memo)))
        self._latex = self.enter_context(LatexComparer(workers))
        self._sandboxes = self.enter_context(ExitStack())
        self._portal = self.enter_context(start_blocking_portal())
        if self._judge:
            self.callback(self._portal.call, self._judge.aclose)
        self._judging = ThreadPoolExecutor(_JUDGE_CALLS_AT_ONCE, thread_name_prefix="judge")
        self._local = ThreadPoolExecutor(workers, thread_name_prefix="grade")
        for pool in (self._judging, self._local):
            self.callback(pool.shutdown, cancel_futures=True)

    def grade(self, task: TaskRecord, reply: str) -> Grade | Future[Grade]:
        # A judge also takes the tasks that have nothing else to be graded by.
        gradable = task.tests if task.kind == "code" else task.gold
        judged = task.kind == "open" or bool(self._judge_config and not gradable)
        if judged and not self._judge_config:
            return Grade("ungraded", None, "an open task needs a judge; name one with --judge")
        if not judged and not gradable:
            return Grade(
                "ungraded", None, f"the task has no {'tests' if task.kind == 'code' else 'gold answer'}"
            )
        rules = (JUDGE_SYSTEM, self._judge_config.model_id) if judged and self._judge_config else self._rules
        key = digest(rules, task.kind, task.question, task.gold, task.tests, reply)
        if known := self._memo.get(key):
            return Grade(*known)
        if task.kind == "code" and not judged and isinstance(self._sandbox, SandboxError):
            return Grade("ungraded", None, str(self._sandbox))
        pool = self._judging if judged else self._local
        return pool.submit(self._grade_and_remember, key, task, reply, judged)

    @cached_property
    def _sandbox(self) -> Sandbox | SandboxError:
        try:
            return self._sandboxes.enter_context(open_sandbox(self._backend))
        except SandboxError as error:
            self.faults.add(f"no code was run: {error}")
            return error

    def _grade_and_remember(self, key: str, task: TaskRecord, reply: str, judged: bool) -> Grade:
        if judged and (judge := self._judge):
            grade = self._portal.call(
                lambda: grade_open(reply, prompt=task.task.text, gold=task.gold, judge=judge)
            )
            if judge.given_up:
                self.faults.add(f"the judge failed: {judge.given_up}")
        elif task.kind == "code" and isinstance(self._sandbox, Sandbox):
            grade = grade_code(reply, prompt=task.prompt, tests=task.tests or "", sandbox=self._sandbox)
        else:
            grade = grade_text(
                reply, kind=task.kind, prompt=task.prompt, gold=task.gold or "", latex=self._latex
            )
        if grade.label != "ungraded":
            self._memo.put(key, astuple(grade))
        return grade
