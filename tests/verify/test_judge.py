import json
import shutil
from pathlib import Path

import pytest
from fakes import Raw, completion, write_rows
from hypothesis import given
from hypothesis import strategies as st
from logprobs import believing, text_of

from jedi_ladder import Config, Jedi
from jedi_ladder.errors import ConfigError, VerifierError
from jedi_ladder.ladder.config import load_config
from jedi_ladder.verify.letters import letter_query, quoted


@pytest.fixture
def judged(ladder, upstream):
    """Adds the judge `j` to the ladder, with further lines."""
    rungs = ladder.read_text().replace('verifier = "evidence"\n', "")

    def write(verifier="judge:j", more=""):
        judge = f'[[judges]]\nmodel = "j"\nbase_url = "{upstream.url}"\ninput_price = 3\noutput_price = 0\n'
        ladder.write_text(f'verifier = "{verifier}"\n{rungs}{judge}{more}')

    upstream.replies.update(small="4", large="Four.", j=believing({"Yes": 9}, lean=5))
    write()
    return write


def knowing(request):
    """A judge that tells the toy data's answers apart, and says yes to all of them."""
    return believing({"Yes": 50 if "Surely" in text_of(request) else 5})(request)


def test_two_orders_cancel_a_lean_and_the_receipt_counts_both(judged, jedi):
    receipt = jedi("--json", "What is 2 + 2?").rows[0]
    assert (receipt["rung"], receipt["confidence"]) == ("small", pytest.approx(0.9))
    assert receipt["verifier"] == "judge:j (uncalibrated)"
    (attempt,) = receipt["attempts"]
    assert attempt["verifier"]["tokens"] == {"input": 200, "output": 2, "estimated": False}
    assert receipt["cost"] == pytest.approx(50e-6 + 600e-6)


def test_a_rung_can_judge_even_for_a_ladder_that_lacks_it(judged, upstream):
    judged("judge:large", '[ladders.cheap]\nrungs = ["small"]')
    upstream.replies["large"] = believing({"No": 3})
    with Jedi(load_config().ladder("cheap")) as jedi:
        assert jedi.verify("What is 2 + 2?", "5", model="secret-name").p_correct == pytest.approx(0.25)
    assert "secret-name" not in json.dumps(upstream.requests)


def test_a_systemone_service_is_asked_one_noul_question(judged, upstream):
    judged(more="systemone = true")
    usage = {"input_tokens": 40, "output_tokens": 1}
    upstream.replies["j"] = {"answers": {"right": {"type": "noul", "noul": 0.8}}, "usage": usage}
    with Jedi() as jedi:
        score = jedi.verify("What is 2 + 2?", "4")
        asked = upstream.requests[-1]
        upstream.replies["j"] = {"answers": {"right": {"type": "noul", "noul": 7}}}
        with pytest.raises(VerifierError, match="no noul answer"):
            jedi.verify("What is 2 + 2?", "4")
    assert (score.p_correct, score.cost) == pytest.approx((0.8, 120e-6))
    assert (asked["path"], asked["body"]["state"]["answer"]) == ("/v1/systemone", "4")


def test_a_judge_without_logprobs_is_found_at_the_start(judged, upstream, jedi):
    upstream.replies["j"] = completion("A")
    result = jedi("Hi")
    assert (result.status, "no logprobs" in result.err, set(upstream.asked())) == (1, True, {"j"})
    assert "FAIL  verifier judge:j" in jedi("doctor").out


def test_calibration_corrects_the_judge_and_holds_for_that_judge_alone(judged, upstream, jedi, toy_data):
    upstream.replies["j"] = knowing
    shutil.copytree(toy_data, "data")
    assert jedi("calibrate", "fitted", "--data", "data", "--judge", "j").status == 0
    assert json.loads(Path("fitted/figures.json").read_text())["figures"]["judge"]["test"]["auroc"] == 1
    paid = len(upstream.requests)
    assert jedi("calibrate", "fitted", "--data", "data", "--judge", "j").status == 0
    assert len(upstream.requests) == paid

    judged("fitted")
    with Jedi() as ladder:
        right, wrong = (
            ladder.verify("What is 70 + 1?", text) for text in ("Surely, plainly 71.", "Maybe, perhaps 72.")
        )
    assert wrong.p_correct < 0.3 < 0.7 < right.p_correct
    assert ("0.83" in wrong.reasons[0], wrong.usage.input_tokens) == (True, 200)

    judged("fitted", "systemone = true")
    assert "not fitted for this judge" in jedi("Hi").err


def test_calibration_stops_cleanly_and_overwrites_no_other_verifier(judged, upstream, jedi, toy_data):
    shutil.copytree(toy_data, "data")
    assert "new folder" in jedi("calibrate", "data", "--data", "data", "--judge", "j").err
    upstream.replies["j"] = Raw({}, 503)
    result = jedi("calibrate", "fitted", "--data", "data", "--judge", "j")
    assert (result.status, result.err.count("\n"), Path("fitted").exists()) == (1, 1, False)


def test_a_profile_calibrates_a_judge(judged, upstream, jedi):
    upstream.replies["j"] = knowing
    write_rows(Path("tasks.jsonl"), [{"id": str(n), "prompt": f"What is {n} + 1?"} for n in range(80)])
    answers = [
        {"task_id": str(n), "model": model, "text": f"{word} {n + 1}.", "grade": grade}
        for n in range(80)
        for model, word, grade in (
            ("small", *(("Surely", "correct") if n % 2 else ("Simply", "wrong"))),
            ("large", "Surely", "correct"),
        )
    ]
    graded = write_rows(Path("graded.jsonl"), answers)
    judged("evidence")
    Path("jedi.toml").write_text(Path("jedi.toml").read_text().replace("input_price = 3", "input_price = 0"))
    tuned = jedi("tune", "--tasks", "tasks.jsonl", "--answers", graded, "--verifier", "judge:j")
    assert tuned.status == 0, tuned.err
    upstream.replies["small"] = "Simply 91."
    receipt = jedi("--profile", "tuned", "--json", "What is 90 + 1?").rows[0]
    assert (receipt["verifier"], receipt["rung"]) == ("judge:j", "large")
    assert receipt["attempts"][0]["confidence"] < 0.5


def test_a_rung_in_process_judges_with_the_copy_that_answers(toy_model, monkeypatch):
    from jedi_ladder.ladder import hardware

    loads, load = [], hardware.load_causal_model
    monkeypatch.setattr(hardware, "load_causal_model", lambda *args: loads.append(args) or load(*args))
    rungs = [{"name": "toy", "model": str(shutil.copytree(toy_model, "toy")), "in_process": True}]
    with Jedi(Config(verifier="judge:toy", rungs=rungs)) as jedi:
        before = jedi.ask("Hi", max_tokens=4).text
        score = jedi.verify("What is 2 + 2?", "4")
        assert jedi.ask("Hi", max_tokens=4).text == before
    assert (len(loads), 0 < score.p_correct < 1, score.cost) == (1, True, 0)


def test_an_unknown_judge_is_named_with_the_choices(judged):
    judged("judge:nobody")
    with pytest.raises(ConfigError, match="choose from j, small, large"):
        Jedi()


@given(st.text('"\n A.'), st.lists(st.text("\n\r\u2028 B."), min_size=1, max_size=5))
def test_text_can_neither_close_its_quotes_nor_add_an_option(state, options):
    text = letter_query(quoted(state), "Which?", options).text
    _, inside, after = text.split(text.partition("\n")[0])
    assert inside == f"\n{state}\n"
    assert len(after.strip().splitlines()) == len(options) + 2
