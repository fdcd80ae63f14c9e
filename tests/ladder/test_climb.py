import asyncio

import pytest
from fakes import ReadsTheScore, Scripted
from hypothesis import given
from hypothesis import strategies as st

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.climb import climb
from jedi_ladder.ladder.policy import Score
from jedi_ladder.ladder.rule import Rule
from jedi_ladder.ladder.rung import Prices, Rung
from jedi_ladder.ladder.task import Answer, Task, Usage
from jedi_ladder.ladder.trace import LadderError

DOWN = RungError("it is down")


def run(*replies, threshold=0.7, prices=None, **params):
    rungs = [Rung(f"r{n}", Scripted(reply), prices and prices[n]) for n, reply in enumerate(replies)]
    trace = asyncio.run(climb(Task.of("q", params=params), rungs, ReadsTheScore(), Rule(threshold)))
    assert sum(rung.model.calls for rung in rungs) == len(trace.attempts)
    return trace


def cut(text="half 0.99", tokens=50):
    return Answer(text, finish="length", usage=Usage(5, tokens))


@pytest.mark.parametrize(
    ("replies", "threshold", "rung", "confidence", "stop_reason"),
    [
        (["0.7", "top"], 0.7, "r0", 0.7, "accepted"),
        (["0.69", "0.8", "top"], 0.7, "r1", 0.8, "accepted"),
        (["0.1", "top"], 0.7, "r1", None, "top_rung"),
        (["1.0", "top"], 1, "r1", None, "top_rung"),
        (["0.0", "top"], 0, "r0", 0.0, "accepted"),
        (["only"], 0.7, "r0", None, "top_rung"),
        ([DOWN, "0.9", "top"], 0.7, "r1", 0.9, "accepted"),
        (["unscorable", "top"], 0, "r1", None, "top_rung"),
        ([" \n", "top"], 0, "r1", None, "top_rung"),
        ([cut(), "top"], 0, "r1", None, "top_rung"),
        ([Answer("no 0.99", refused=True), "top"], 0, "r1", None, "top_rung"),
        (["0.1", cut()], 0.7, "r1", None, "top_rung"),
        ([Answer("", finish="content_filter"), "top"], 1, "r0", None, "content_filter"),
        (["0.6", "0.2", DOWN], 0.7, "r0", 0.6, "fallback"),
        (["0.2", ""], 0.7, "r0", 0.2, "fallback"),
        (["unscorable", cut(), DOWN], 0.7, "r0", None, "fallback"),
    ],
)
def test_where_the_climb_ends(replies, threshold, rung, confidence, stop_reason):
    trace = run(*replies, threshold=threshold)
    assert (trace.rung, trace.confidence, trace.stop_reason) == (rung, confidence, stop_reason)


@pytest.mark.parametrize("replies", [[DOWN, DOWN], ["", ""], [DOWN, cut("")]])
def test_no_answer_at_all_is_an_error(replies):
    with pytest.raises(LadderError, match=r"r0: .*r1: "):
        run(*replies)


def test_a_tool_call_with_no_text_is_an_answer():
    call = {"type": "function", "function": {"name": "f"}}
    assert run(Answer("", tool_calls=[call]), "top", tools=[call]).confidence == 0.9


def test_every_choice_must_pass():
    def choices(*texts):
        return Answer(texts[0], others=[Answer(text) for text in texts[1:]])

    assert run(choices("0.9", "0.8"), "top", n=2).confidence == 0.8
    for short in (choices("0.9", "0.2"), choices("0.9", ""), choices("0.9")):
        assert run(short, "top", n=2).rung == "r1"


def test_a_clients_mistake_is_not_taken_to_every_rung():
    plain, vague = RungError("invalid", 400, doubt=0), RungError("no", 400, doubt=1)
    for replies, calls in (([plain, "0.9", "top"], 1), ([vague, vague, "top"], 2), ([DOWN, plain, "top"], 2)):
        with pytest.raises(LadderError) as error:
            run(*replies)
        assert (len(error.value.attempts), error.value.blames_request) == (calls, True)
    assert run(vague, "top").rung == "r1"
    assert run("0.1", plain, "top").rung == "r2"
    assert run(*[RungError("too long", 400)] * 2, "top").rung == "r2"


def test_a_remote_verifiers_fee_is_in_the_receipt_and_the_cost():
    class Remote(ReadsTheScore):
        async def score(self, task, answer, setting=None):
            return Score(0.9, usage=Usage(300, 1), cost=0.25)

    rungs = [Rung(name, Scripted(Answer("a", usage=Usage(10**6, 0))), Prices(1, 1)) for name in "ab"]
    # No event loop: a replay drives the climb by hand.
    with pytest.raises(StopIteration) as stop:
        climb(Task.of("q"), rungs, Remote(), Rule(0.7)).send(None)
    receipt = stop.value.value.receipt()
    fee = {"tokens": {"input": 300, "output": 1, "estimated": False}, "cost": 0.25}
    assert (receipt["cost"], receipt["attempts"][0]["verifier"]) == (1.25, fee)


def test_two_cuts_at_the_clients_cap_end_the_climb():
    trace = run(cut(), cut(), "top", max_tokens=50)
    assert (trace.rung, trace.stop_reason, trace.answer.finish) == ("r1", "token_cap", "length")
    assert len(run(cut(), cut(""), "top", max_completion_tokens=50).attempts) == 2


def test_other_cuts_go_on():
    assert run(cut(), cut(), "top").rung == "r2"
    assert run(cut(), cut(), "top", max_tokens=4000).rung == "r2"
    assert run(cut(), "0.1", cut(), "top", max_tokens=50).rung == "r3"


def test_cost_counts_both_directions_of_every_attempt():
    replies = [Answer("", usage=Usage(1000, 7)), DOWN, Answer("top", usage=Usage(1000, 500))]
    assert run(*replies, prices=[Prices(1, 2), None, Prices(10, 20)]).cost == pytest.approx(0.001014 + 0.02)
    assert run(*replies, prices=[None, None, Prices(10, 20)]).cost is None


@given(st.lists(st.floats(0, 1), max_size=5), st.floats(0, 1), st.floats(0, 1))
def test_a_higher_threshold_never_stops_lower(scores, one, other):
    low, high = (run(*map(repr, scores), "top", threshold=t) for t in sorted([one, other]))
    assert len(low.attempts) <= len(high.attempts)
    assert [attempt.verdict for attempt in high.attempts] == ["escalate"] * (len(high.attempts) - 1) + [
        "accept"
    ]
