import asyncio

import pytest
from fakes import ReadsTheScore, Scripted

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.climb import climb
from jedi_ladder.ladder.rung import Rung
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.profile.forecast import Outlook
from jedi_ladder.profile.rule import Plan, TunedRule

DOWN, CUT = RungError("it is down"), Answer("0.99", finish="length")
WHOLE, NO_MIDDLE = Plan(("a", "b", "c")), Plan(("a", "c"))
RIGHT, COST = {"a": 0.5, "b": 0.7, "c": 0.8}, {"a": 0.05, "b": 0.5, "c": 1.0}


def forecast(task, seen):
    """An answer's P is nine tenths of the verifier's."""
    ahead = [rung for rung in COST if not seen or rung > seen[-1].rung]
    right = {rung: RIGHT[rung] for rung in ahead} | {one.rung: 0.9 * one.p_correct for one in seen}
    return Outlook(right, {rung: COST[rung] for rung in ahead})


def run(plan, *replies, dial=1 / 1.1):
    """At this dial, a gain of 0.1 is worth the top rung's cost."""
    rungs = [Rung(name, Scripted(reply)) for name, reply in zip("abc", replies, strict=True)]
    return asyncio.run(climb(Task.of("Hi"), rungs, ReadsTheScore(), TunedRule(dial, plan, forecast)))


@pytest.mark.parametrize(
    ("plan", "replies", "asked", "returned"),
    [
        (WHOLE, ("0.79", "0", "0"), "a", "a"),
        (WHOLE, ("0.77", "0.9", "0"), "ab", "b"),
        (WHOLE, ("0.77", "0.2", "0"), "abc", "c"),
        (NO_MIDDLE, ("0.2", "0.9", "0"), "ac", "c"),
        (Plan(("b", "c")), ("1", "0.9", "0"), "b", "b"),
        (Plan(("a", "b", "c"), sight=1), ("0.2", "1", "0"), "ab", "b"),
        (Plan(("a", "b", "c"), looks_back=True), ("0.6", "0.2", "0.3"), "abc", "a"),
        (Plan(("a", "b", "c"), looks_back=True), ("0.6", "0.2", CUT), "abc", "a"),
        # A hard failure or a broken verifier escalates.
        (WHOLE, (CUT, "0.9", "0"), "ab", "b"),
        (WHOLE, ("0.7", CUT, "0"), "abc", "c"),
        (WHOLE, ("unscorable", "0.9", "0"), "ab", "b"),
        # Rungs that are down.
        (WHOLE, (DOWN, "0.9", "0"), "ab", "b"),
        (WHOLE, ("0.2", DOWN, "0"), "abc", "c"),
        (WHOLE, ("0.2", "0.1", DOWN), "abc", "a"),
        (NO_MIDDLE, (DOWN, "0.9", "0"), "ab", "b"),
        (NO_MIDDLE, (DOWN, "0.2", "0"), "abc", "c"),
        (NO_MIDDLE, (DOWN, "0.2", DOWN), "abc", "b"),
    ],
)
def test_the_climb(plan, replies, asked, returned):
    trace = run(plan, *replies)
    assert ("".join(attempt.rung for attempt in trace.attempts), trace.rung) == (asked, returned)


def test_a_hard_failure_escalates_at_the_thriftiest_dial_and_the_last_dial_asks_the_top_alone():
    assert run(WHOLE, CUT, "0", "0", dial=0).rung == "b"
    assert [attempt.rung for attempt in run(WHOLE, "1", "1", "0", dial=1).attempts] == ["c"]


def test_a_cheap_second_opinion_is_bought_only_for_an_answer_in_doubt():
    def no_better(task, seen):
        outlook = forecast(task, seen)
        if len(seen) != 1:
            return outlook
        return Outlook(dict.fromkeys("abc", seen[0].p_correct), {"b": 0.1, "c": 1.0})

    for p, asked in (("0.5", 2), ("0.95", 1)):
        rungs = [Rung(name, Scripted(reply)) for name, reply in zip("abc", (p, "0.9", "0"), strict=True)]
        trace = asyncio.run(
            climb(Task.of("Hi"), rungs, ReadsTheScore(), TunedRule(1 / 1.1, WHOLE, no_better))
        )
        assert len(trace.attempts) == asked


def test_the_receipt_has_the_profiles_p_only_where_its_labels_meant_correct():
    assert run(WHOLE, "0.9", "0", "0").confidence == pytest.approx(0.81)
    assert run(Plan(WHOLE.route, recalibrates=False), "0.9", "0", "0").confidence == 0.9
    assert run(WHOLE, "0", "0", "0").confidence is None
