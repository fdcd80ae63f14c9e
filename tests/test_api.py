import asyncio

import pytest
from fakes import ReadsTheScore

import jedi_ladder
from jedi_ladder import AsyncJedi, Jedi, JediError


def test_the_public_names():
    names = [
        "AsyncJedi",
        "Config",
        "Jedi",
        "JediError",
        "LadderError",
        "RungConfig",
        "Score",
        "Trace",
        "judge_view",
    ]
    assert [getattr(jedi_ladder, name).__name__ for name in jedi_ladder.__all__] == names


def test_sync_and_async_agree_and_sync_works_inside_a_loop(ladder, upstream):
    upstream.replies.update(small="draft 0.4", large="final")

    async def both():
        async with AsyncJedi(verifier=ReadsTheScore()) as jedi:
            awaited = await jedi.ask("q", temperature=0.5)
        with Jedi(ladder, verifier=ReadsTheScore()) as jedi:
            return awaited, jedi.ask("q", temperature=0.5)

    for trace in asyncio.run(both()):
        assert (trace.text, trace.rung, trace.cost) == ("final", "large", pytest.approx(550e-6))
    assert {request["body"]["temperature"] for request in upstream.requests} == {0.5}


def test_threshold_pin_and_verify(ladder, upstream):
    upstream.replies.update(small="draft 0.4", large="final")
    with Jedi(verifier=ReadsTheScore()) as jedi:
        assert jedi.ask("q", threshold=0).rung == "small"
        assert jedi.ask("q", rung="large").stop_reason == "pinned"
        assert jedi.verify("q", "a 0.3").p_correct == 0.3
        assert jedi.verify("q", "a 0.3", finish_reason="length").p_correct == 0
        for options in ({"threshold": 2}, {"rung": "huge"}, {"stream": True}, {"kind": "poem"}):
            with pytest.raises(JediError):
                jedi.ask("q", **options)
    assert upstream.asked() == ["small", "large"]
