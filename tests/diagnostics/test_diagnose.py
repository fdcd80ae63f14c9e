import random
from dataclasses import replace

import pytest
from recordings import rungs, sample

from jedi_ladder.diagnostics.diagnose import diagnose
from jedi_ladder.evaluate.recording import record_ladder
from jedi_ladder.evaluate.verifier_report import score_alone
from jedi_ladder.ladder.policy import Score


class Judges:
    def __init__(self, rate):
        self.name, self.rate = "judge", rate

    async def score(self, task, answer, setting=None):
        return Score(self.rate(int(task.text.split()[2]), answer.text))


def verdict(scores, rate):
    """Wrong answers tend to be longer, and every tenth answer is cut off."""
    chance, samples = random.Random(0), []
    for number in range(100, 200):
        for model in "ab":
            one = sample(
                number,
                model,
                0.5,
                chance.random() < (0.6 if model == "a" else 0.9),
                finish="stop" if number % 10 else "length",
            )
            padding = "Well. " * chance.randint(0, 10 if one.correct else 20)
            samples.append(replace(one, answer=replace(one.answer, text=padding + one.answer.text)))
    scorer = replace(scores.scorer, verifier=Judges(rate))
    report = diagnose(score_alone(samples, scorer), scorer, record_ladder(samples, rungs(a=1, b=10)))
    return report, " ".join(report.findings)


def test_a_verifier_that_checks_the_value_is_told_so(scores):
    report, words = verdict(scores, lambda number, text: 0.9 if text.endswith(f" {number + 1}") else 0.1)
    assert words.startswith("This verifier is more than a length detector") and "It notices" in words
    assert [row["change"] for row in report.rows("swaps")] == pytest.approx([-0.8, 0.8])
    assert [(row["answers"], row["within"] == 1) for row in report.rows("signals")[::3]] == [
        (200, False),
        (180, True),
    ]
    ours, surface = report.rows("policies")[:2]
    assert ours["cost"] < surface["cost"]


def test_a_length_detector_is_found_out(scores):
    report, words = verdict(scores, lambda number, text: 30 / len(text))
    assert words.startswith("These answers do not show") and "hardly notices" in words
    assert report.rows("signals")[-1]["auroc_gain"] == 0


def test_a_verifier_that_length_beats_is_told_so(scores):
    assert verdict(scores, lambda number, text: len(text) / 200)[1].startswith("This verifier is worse")
