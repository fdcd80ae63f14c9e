import asyncio
import json
from contextlib import aclosing
from pathlib import Path

import pytest
from fakes import Raw, completion, write_rows
from logprobs import believing, listing, text_of

from jedi_ladder import Config, LadderError
from jedi_ladder.decide import Decider, DecisionRequest
from jedi_ladder.ladder.config import load_config

PET = {"type": "choice", "instructions": "Which pet?", "criteria": {"cat": "It purrs", "dog": None}}
SPAM = {"type": "noul", "instructions": "Is it spam?"}


def decide(questions, state="A note.", config=None, model="jedi", **options):
    async def run():
        async with aclosing(Decider(config or load_config())) as decider:
            return await decider.decide(
                DecisionRequest(model=model, state=state, questions=questions, jedi=options)
            )

    return asyncio.run(run())


@pytest.fixture
def models(ladder, upstream):
    upstream.replies.update(small=believing({"Yes": 9, "cat": 1.5}), large=believing({"dog": 4, "Yes": 99}))
    return upstream.replies


def test_only_the_unsure_question_goes_up_and_the_bill_adds_up(models, upstream):
    reply = decide({"secret-id": SPAM, "pet": PET})
    assert reply["answers"]["secret-id"] == {"type": "noul", "noul": pytest.approx(0.9)}
    assert reply["answers"]["pet"]["probabilities"] == pytest.approx({"cat": 0.2, "dog": 0.8})
    receipt = reply["jedi"]
    assert [turn["questions"] for turn in receipt["attempts"]] == [["secret-id", "pet"], ["pet"]]
    assert [(one["rung"], one["calibrated"]) for one in receipt["answers"].values()] == [
        ("small", False),
        ("large", False),
    ]
    assert reply["usage"] == {"input_tokens": 600, "output_tokens": 6}
    assert receipt["cost"] == pytest.approx((4 * 102 + 2 * 1020) / 1e6)
    assert "secret-id" not in json.dumps(upstream.requests)


@pytest.mark.parametrize(
    ("options", "asked"),
    [({"threshold": 0}, {"small"}), ({"threshold": 1}, {"small", "large"}), ({"model": "large"}, {"large"})],
)
def test_the_threshold_and_the_model_steer_the_climb(models, upstream, options, asked):
    decide({"spam": SPAM, "pet": PET}, **options)
    assert set(upstream.asked()) == asked


def test_a_split_goes_up_at_any_threshold_and_may_be_withheld(models):
    models["small"] = believing({}, lean=9)
    assert decide({"pet": PET}, threshold=0)["answers"]["pet"]["choice"] == "dog"
    given, withheld = (decide({"pet": PET}, model="small", abstain=wish) for wish in (False, True))
    assert given["answers"]["pet"]["probabilities"] == pytest.approx({"cat": 0.5, "dog": 0.5})
    assert (withheld["answers"]["pet"], given["jedi"]["answers"]["pet"]["split"]) == (
        {"type": "abstain"},
        True,
    )


def test_readings_and_rungs_are_fused_by_their_mean(models):
    reply = decide({"pet": PET}, fuse=True)
    assert reply["answers"]["pet"]["probabilities"]["cat"] == pytest.approx((0.6 + 0.2) / 2)
    assert reply["jedi"]["answers"]["pet"]["split"]
    models["small"] = believing({"cat": 3}, lean=3)
    reply = decide({"pet": PET}, readings=["pairs", "letters"])
    assert reply["answers"]["pet"]["probabilities"]["cat"] == pytest.approx((0.9 + 0.75) / 2)


def test_too_many_options_for_letters_are_read_in_pairs(models, upstream):
    models["small"] = believing({"n17": 180})
    reply = decide({"n": {"type": "choice", "criteria": {f"n{n}": None for n in range(21)}}})
    assert (reply["answers"]["n"]["probabilities"]["n17"], len(upstream.requests)) == (pytest.approx(0.9), 21)


@pytest.mark.parametrize("fault", [Raw({}, 500), completion("A"), listing({"Hello": 1})])
def test_a_rung_that_cannot_read_is_passed_and_a_lower_reading_is_kept(models, fault):
    small, models["small"] = models["small"], fault
    assert decide({"spam": SPAM})["jedi"]["answers"]["spam"]["rung"] == "large"
    models["large"] = fault
    with pytest.raises(LadderError):
        decide({"spam": SPAM})
    models["small"] = small
    receipt = decide({"pet": PET})["jedi"]
    assert (receipt["answers"]["pet"]["stop_reason"], bool(receipt["attempts"][1]["error"])) == (
        "fallback",
        True,
    )


def test_a_long_state_reaches_a_rung_whole_or_not_at_all(models, ladder, upstream):
    ladder.write_text(ladder.read_text().replace('name = "small"', 'name = "small"\ncontext_size = 100'))
    state = " ".join(map(str, range(200)))
    decide({"spam": SPAM}, state)
    assert set(upstream.asked()) == {"large"}
    assert all(state in text_of(request["body"]) for request in upstream.requests)


def test_in_process_a_state_is_encoded_once_and_a_long_one_is_refused(toy_model):
    from jedi_ladder.ladder.embedded import shared_model

    config = Config(rungs=[{"name": "toy", "model": str(toy_model), "in_process": True}])
    model, fed, state = shared_model(str(toy_model)), [], "word " * 1000
    hook = model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: fed.append(ids[0].numel()))
    together = decide({str(n): PET | {"instructions": f"{n}?"} for n in range(8)}, state, config)
    hook.remove()
    assert sum(fed) < 1500 < 16_000 < together["usage"]["input_tokens"]
    alone = decide({"7": PET | {"instructions": "7?"}}, state, config)["answers"]["7"]
    assert together["answers"]["7"]["probabilities"] == pytest.approx(alone["probabilities"], abs=0.03)
    with pytest.raises(LadderError, match="context length") as refusal:
        decide({"pet": PET}, state * 3, config)
    assert refusal.value.blames_request


def test_the_command_gives_one_line_for_each_and_names_the_bad_ones(models, jedi):
    good = {"state": {"text": "Win!"}, "questions": {"spam": SPAM}}
    result = jedi(
        "decide", write_rows(Path("asks.jsonl"), [{"state": "x"}, good, good | {"model": "nobody"}])
    )
    assert [bool(row["answers"]) for row in result.rows] == [False, True, False]
    assert (result.status, "asks.jsonl:1: questions is missing" in result.err) == (1, True)


def test_temperatures_fitted_on_labels_send_an_overconfident_rung_up(models, ladder, jedi):
    rows = [{"state": str(n), "questions": {"spam": SPAM}, "labels": {"spam": n % 5 < 3}} for n in range(20)]
    ladder.write_text(f'decisions = "fitted.json"\n{ladder.read_text()}')
    assert (
        "20 labelled"
        in jedi("decide", write_rows(Path("few.jsonl"), rows[1:]), "--calibrate", "fitted.json").err
    )
    assert jedi("decide", write_rows(Path("all.jsonl"), rows), "--calibrate", "fitted.json").status == 0
    spam, pet = decide({"spam": SPAM, "pet": PET})["jedi"]["answers"].values()
    assert (spam["rung"], spam["p_top"]) == ("large", pytest.approx(0.6, abs=0.02))
    assert (spam["calibrated"], pet["calibrated"]) == (True, False)


def test_a_wrong_label_stops_calibration_before_any_call(models, upstream, jedi):
    rows = [{"state": "x", "questions": {"pet": PET}, "labels": {"pet": label}} for label in ("cat", "cow")]
    result = jedi("decide", write_rows(Path("rows.jsonl"), rows), "--calibrate", "fitted.json")
    assert ('give one of ["cat","dog"]' in result.err, upstream.requests) == (True, [])
