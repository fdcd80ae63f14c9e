"""A live climb: capabilities, rests, limits, and what goes wrong in a held stream."""

import asyncio
from types import SimpleNamespace

import pytest
from fakes import END, Events, Raw, ReadsTheScore, completion

from jedi_ladder import AsyncJedi, Config, JediError, LadderError, RungConfig, Score
from jedi_ladder.ladder import health
from jedi_ladder.ladder.limits import Limits
from jedi_ladder.ladder.task import Task

PICTURE = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]


@pytest.fixture
def ladder_of(upstream):
    """Makes a ladder whose first rung has the given settings, and gives a function that climbs it."""
    upstream.replies.update(small="draft 0.4", large="final")
    made = []

    def make(verifier=None, **small):
        rungs = [
            RungConfig(name="small", base_url=upstream.url, input_price=1, output_price=2, **small),
            RungConfig(name="large", base_url=upstream.url, input_price=10, output_price=20),
        ]
        made.append(jedi := AsyncJedi(Config(rungs=rungs), verifier=verifier or ReadsTheScore()))

        def run(question="q", params=None, stream=False, **limits):
            show = (lambda chunks: None) if stream else None
            return runner.run(jedi.run(Task.of(question, params=params), limits=Limits(**limits), show=show))

        return run

    with asyncio.Runner() as runner:
        yield make
        for jedi in made:
            runner.run(jedi.aclose())


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(health, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_rung_that_cannot_take_the_request_is_not_called(ladder_of, upstream):
    run = ladder_of(context_size=100, images=False, tools=False)
    tools = {"tools": [{"type": "function", "function": {"name": "f"}}]}
    for request, why in ((["word " * 100], "context length"), ([PICTURE], "images"), (["q", tools], "tools")):
        skipped, _ = run(*request).receipt()["attempts"]
        assert (why in skipped["reasons"][0], skipped["cost"]) == (True, 0)
    assert upstream.asked() == ["large"] * 3
    assert run("q", tools | {"tool_choice": "none"}).attempts[0].answer


def test_a_prompt_that_was_silently_cut_escalates(ladder_of, upstream):
    upstream.replies["small"] = completion("sure 0.9", usage=(2048, 5))
    run = ladder_of()
    assert run("word " * 2000).rung == "small"
    trace = run("word " * 9000)
    assert (trace.rung, "cut the prompt to 2048" in str(trace.attempts[0].error)) == ("large", True)


def test_a_failing_rung_rests_and_comes_back(ladder_of, upstream, clock):
    upstream.replies["small"], run = Raw({}, 500), ladder_of()
    assert [run().attempts[0].skipped for _ in range(5)] == [False] * 3 + [True] * 2
    clock.now += 2.5
    assert [run().attempts[0].skipped for _ in range(2)] == [False, True]
    clock.now += 2.5
    assert run().attempts[0].skipped
    clock.now += 2.5
    upstream.replies["small"] = "well 0.9"
    assert [run().rung for _ in range(2)] == ["small"] * 2


def test_when_every_rung_rests_they_are_still_tried(ladder_of, upstream, clock):
    upstream.replies.update(small=Raw({}, 500), large=Raw({}, 500))
    run = ladder_of()
    for _ in range(4):
        with pytest.raises(LadderError):
            run()
    upstream.replies["large"] = "back"
    assert run().text == "back"


def test_retry_after_is_honoured(ladder_of, upstream, clock):
    upstream.replies["small"], run = Raw({}, 429, {"retry-after": 30}), ladder_of()
    run()
    clock.now += 29
    assert "pause" in str(run().attempts[0].error)
    clock.now += 2
    upstream.replies["large"] = upstream.replies["small"]
    for _ in range(2):
        with pytest.raises(LadderError):
            run()
    assert upstream.asked() == ["small", "large", "large", "small", "large"]


def test_bad_requests_do_not_rest_a_rung(ladder_of, upstream):
    upstream.replies["small"], run = Raw({}, 400), ladder_of()
    assert not any(run().attempts[0].skipped for _ in range(5))


def test_a_cost_cap_bounds_the_answers_length(ladder_of, upstream):
    run = ladder_of()
    assert (run(max_cost=10).rung, "max_tokens" in upstream.requests[1]["body"]) == ("large", False)
    # 50 millionths go to the first rung and 100 to the second's input, which leaves 860 for 43 tokens.
    upstream.replies["large"] = completion("half", "length", usage=(10, 43))
    trace = run(max_cost=1011e-6)
    assert upstream.requests[-1]["body"]["max_tokens"] == 43
    assert (trace.text, trace.stop_reason, trace.cost) == ("draft 0.4", "cost_cap", pytest.approx(1010e-6))
    with pytest.raises(JediError, match="raise max_cost"):
        run(max_cost=0)


@pytest.mark.parametrize("stream", [False, True])
def test_a_token_cap_above_the_models_own_is_withdrawn(ladder_of, upstream, stream):
    refusal = Raw({"error": {"message": "max_tokens is too large: 49992. It must be at most 16384"}}, 400)
    upstream.replies["large"] = lambda body: refusal if "max_tokens" in body else "final"
    assert ladder_of()(max_cost=1, stream=stream).text == "final"
    assert [request["body"].get("max_tokens") for request in upstream.requests] == [None, 49_992, None]


def test_a_deadline_also_ends_a_slow_check(ladder_of, upstream):
    class Slow(ReadsTheScore):
        async def score(self, *_):
            await asyncio.sleep(60)

    trace = ladder_of(Slow())(deadline=0.7)
    assert (trace.text, trace.confidence, trace.stop_reason) == ("draft 0.4", None, "deadline")
    assert upstream.asked() == ["small"]


@pytest.mark.parametrize("score", [lambda: 1 / 0, lambda: Score(float("nan"))])
def test_a_broken_verifier_escalates(ladder_of, score):
    class Broken:
        name = "broken"

        async def score(self, *_):
            return score()

    trace = ladder_of(Broken())()
    assert (trace.rung, "verifier" in str(trace.attempts[0].error)) == ("large", True)


def test_the_verifier_hears_a_held_answer_as_it_comes(ladder_of, upstream):
    heard = []
    verifier = ReadsTheScore()
    verifier.anticipate = lambda task, written="": heard.append(written)
    words = " ".join(map(str, range(100)))
    upstream.replies["small"] = Events(f"<think>hm</think>{words}", *END)
    upstream.replies["large"] = Events(words + words, *END)
    ladder_of(verifier)(stream=True)
    assert heard == ["", words]


def test_trouble_in_a_held_stream_escalates_and_is_paid_for(ladder_of, upstream):
    for steps, why in [
        (["Let me think again. " * 100, upstream.hang], "repeat itself"),
        (["sure 0.9", upstream.hang], "stall_timeout"),
        (["sure 0.9", {"error": {"message": "oom"}}], "oom"),
        (["sure 0.9"], "cut off"),
        (["<think>and so on", *END], "empty"),
    ]:
        upstream.replies["small"] = Events(*steps)
        first, second = ladder_of(stall_timeout=0.3)(stream=True).receipt()["attempts"]
        assert (why in str(first["reasons"]), first["cost"] > 0, second["verdict"]) == (True, True, "accept")
    assert upstream.hung_up.is_set()


def test_a_server_that_lingers_after_done_has_still_answered(ladder_of, upstream):
    upstream.replies["small"] = Events("sure 0.9", *END, upstream.hang)
    assert ladder_of(stream_usage=False)(stream=True).rung == "small"
    assert "stream_options" not in upstream.requests[0]["body"]
