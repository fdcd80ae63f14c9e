import json
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from recordings import replay_upstream, write_sums

from jedi_ladder import AsyncJedi
from jedi_ladder.errors import ConfigError
from jedi_ladder.gateway.app import create_app
from jedi_ladder.ladder.config import load_config
from jedi_ladder.profile import load_profile
from jedi_ladder.verify.load import BUNDLED

FILES = ("--tasks", "tasks.jsonl", "--answers", "answers.jsonl")


def test_the_gateway_does_what_the_replay_says_on_unseen_tasks(jedi, ladder, upstream):
    write_sums(60)
    assert jedi("tune", *FILES, "--max-loss", "0.05").status == 0
    ladder.write_text('profile = "tuned"\n' + ladder.read_text())
    tasks, answers = write_sums(30, first=1000)
    replayed = json.loads(jedi("sweep", *FILES, "--json").out)["policies"][0]

    replay_upstream(upstream, tasks, answers)
    with TestClient(create_app(AsyncJedi()), base_url="http://127.0.0.1") as client:
        bodies = ({"model": "jedi", "messages": [{"role": "user", "content": t["prompt"]}]} for t in tasks)
        receipts = [client.post("/v1/chat/completions", json=body).json()["jedi"] for body in bodies]
    right = {(row["task_id"], row["model"]): row["grade"] == "correct" for row in answers}
    live = {
        "accuracy": sum(right[t["id"], r["rung"]] for t, r in zip(tasks, receipts, strict=True)) / 30,
        "dollars_per_1000": sum(receipt["cost"] for receipt in receipts) / 30 * 1000,
        "calls": len(upstream.requests) / 30,
    }
    assert replayed["policy"] == "profile" and 1 < live["calls"] < 2
    assert live == pytest.approx({name: replayed[name] for name in live}, rel=1e-12)


def test_a_profile_is_refused_for_another_ladder_or_when_damaged(jedi, ladder):
    write_sums(10)
    jedi("tune", *FILES)
    small, large = load_config().rungs
    moved = [small.model_copy(update={"base_url": "http://127.0.0.1:2/v1", "input_price": 0.5}), large]
    assert load_profile(Path("tuned"), moved).verifier == "evidence"
    for rungs in ([large, small], [large], [small.model_copy(update={"model": "newer"}), large]):
        with pytest.raises(ConfigError, match="fitted for the ladder small > large, not"):
            load_profile(Path("tuned"), rungs)

    path = Path("tuned/profile.json")
    fields = json.loads(path.read_text())
    first, *rest = fields["heads"]
    for change in (
        {"jedi_format": 2},
        {"features": "older"},
        {"verifier_fingerprint": "other weights"},
        {"dial": 2},
        {"heads": rest},
        {"heads": [first | {"bias": []}, *rest]},
        {"plan": {"route": ["large", "small"]}},
    ):
        path.write_text(json.dumps(fields | change))
        with pytest.raises(ConfigError, match=r"profile\.json"):
            load_profile(Path("tuned"), [small, large])
    with pytest.raises(ConfigError, match="run `jedi tune"):
        load_profile(Path("absent"), [small, large])


def test_a_profile_moves_together_with_its_verifiers_folder(jedi, ladder):
    write_sums(10)
    shutil.copytree(BUNDLED / "evidence", "here/mine")
    assert jedi("tune", *FILES, "--verifier", "here/mine", "--out", "here/tuned").status == 0
    Path("here").rename("there")
    assert load_profile(Path("there/tuned"), load_config().rungs).verifier == str(
        Path("there/mine").resolve()
    )
