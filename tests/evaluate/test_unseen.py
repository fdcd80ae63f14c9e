import json
import shutil
from pathlib import Path

import pytest
from recordings import write_sums

from jedi_ladder.ladder.task import Task
from jedi_ladder.records.fitted import write_fitted_on
from jedi_ladder.verify.load import BUNDLED

FILES = ("--tasks", "tasks.jsonl", "--answers", "answers.jsonl", "--json")


def fitted_on(count, of):
    tasks, _ = write_sums(of)
    shutil.copytree(BUNDLED / "evidence", "mine")
    write_fitted_on(Path("mine"), (Task.of(f" {task['prompt'].upper()}") for task in tasks[:count]))
    return {task["id"] for task in tasks[count:]}


@pytest.mark.parametrize("command", ["evaluate", "sweep", "diagnose", "tune"])
def test_tasks_that_the_verifier_was_fitted_on_are_left_out_of_the_figures(jedi, ladder, command):
    unseen = fitted_on(8, of=20)
    report = json.loads(jedi(command, *FILES, "--verifier", "mine", "--out", "out").out)
    assert (
        "The verifier was fitted on 8 of the 20 tasks, so the figures leave those out." in report["findings"]
    )
    rows = Path(f"out/{command}.answers.jsonl").read_text().splitlines()
    assert {json.loads(row)["task_id"] for row in rows} == unseen


def test_with_no_other_tasks_the_figures_are_called_too_good_and_guarantee_nothing(jedi, ladder):
    fitted_on(10, of=10)
    for command in ("evaluate", "tune"):
        assert "these figures are too good" in jedi(command, *FILES, "--verifier", "mine").out
    refused = jedi("tune", *FILES, "--verifier", "mine", "--confidence", "0.9")
    assert refused.status and "can guarantee nothing" in refused.err


def test_a_profile_is_not_swept_on_the_tasks_that_tuned_it(jedi, ladder):
    write_sums(10)
    jedi("tune", *FILES)
    write_sums(25)
    findings = json.loads(jedi("sweep", *FILES, "--profile", "tuned").out)["findings"]
    assert findings[0].startswith("With the profile, on 15 tasks") and "10 of the 25" in findings[-1]
