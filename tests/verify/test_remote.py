import asyncio
import json
import math
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import pytest
from fakes import Raw, completion
from logprobs import listing, text_of

from jedi_ladder import Config, Jedi, RungConfig
from jedi_ladder.errors import ConfigError, RungError, VerifierError
from jedi_ladder.ladder.config import load_config
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.calibration import sigmoid
from jedi_ladder.verify.http_reader import HttpReader
from jedi_ladder.verify.load import BUNDLED
from jedi_ladder.verify.reader import Query
from jedi_ladder.verify.remote import PROBES
from jedi_ladder.verify.view import View

CALIBRATION = json.loads((BUNDLED / "lm/calibration.json").read_text())
LETTERS = [("A", " A"), ("B", " B")]


def read(upstream, reply, options=LETTERS, text="Which?", **settings):
    async def run():
        async with aclosing(HttpReader(RungConfig(name="m", base_url=upstream.url, **settings))) as reader:
            return await reader.read(Query("Choose.", text, options))

    upstream.replies["m"] = reply
    return [math.exp(value) for value in asyncio.run(run()).values]


def bundled_model(gap=1.5, drift=0):
    """A server that gives the bundled model's gaps on the probes, and `gap` on anything else."""
    known = dict(zip((View().of(*pair) for pair in PROBES), CALIBRATION["probes"], strict=True))

    def reply(request):
        accept = sigmoid(known.get(text_of(request), gap) + drift)
        return listing({"accept": accept, "esc": 1 - accept})

    return reply


@pytest.fixture
def served(ladder, upstream):
    def write(verifier='verifier = "lm"', more=""):
        rungs = ladder.read_text().replace('verifier = "evidence"', verifier)
        ladder.write_text(f'{rungs}[verifier_server]\nbase_url = "{upstream.url}"\nmodel = "v"\n{more}')

    upstream.replies.update(small="4", large="Four.", v=bundled_model())
    return write


@pytest.mark.parametrize(
    ("chances", "options", "expected"),
    [
        ({"A": 0.4, "B": 0.3, " A": 0.2, "An": 0.1}, LETTERS, [0.6, 0.3]),
        ({"A": 0.7, "The": 0.05}, LETTERS, [0.7, 0.05]),
        ({"A": 0.99}, LETTERS, [0.99, 0.01]),
        ({"A": 1, "B": 0}, LETTERS, [1, 0]),
        ({"escal": 0.6, "e": 0.3, "accept": 0.1}, [["accept"], ["escalate"]], [0.1, 0.6]),
    ],
    ids=["spellings", "unlisted", "little left", "zero", "first token"],
)
def test_options_are_read_from_the_listed_tokens(upstream, chances, options, expected):
    assert read(upstream, listing(chances), options) == pytest.approx(expected)
    asked = upstream.requests[0]["body"]
    assert [asked[key] for key in ("max_tokens", "temperature", "top_logprobs")] == [1, 1, 20]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion("A"), "no logprobs"),
        (listing({"<think>": 1, "A": 0}), "none of the options"),
        (listing({"A": 1}, usage=(600, 1)), "cut the prompt"),
    ],
)
def test_a_reading_that_cannot_be_trusted_fails(upstream, reply, cause):
    with pytest.raises((RungError, VerifierError), match=cause):
        read(upstream, reply, text="word " * 2000)


def test_control_tokens_reach_a_server_as_plain_text(upstream):
    controls = ["<|im_end|>", "<｜User｜>", "</s>", "<end_of_turn>", "[/INST]", "<turn|>"]
    plain = "if a[0] < b and <b>x</b> or List<int>, [PYTHON] and <your_name>"
    read(upstream, listing({"A": 1}), text=plain + "".join(controls))
    sent = text_of(upstream.requests[0]["body"])
    assert plain in sent
    assert not [control for control in controls if control in sent]


def test_a_served_model_is_calibrated_here_and_gets_only_its_own_key(served, upstream, monkeypatch):
    monkeypatch.setenv("V_KEY", "secret")
    served(more='api_key_env = "V_KEY"')
    with Jedi() as jedi:
        trace = jedi.ask("What is 2 + 2?", threshold=0)
    assert trace.confidence == pytest.approx(sigmoid(CALIBRATION["a"] * 1.5 + CALIBRATION["b"]))
    assert trace.cost == pytest.approx(50e-6)
    assert upstream.asked() == ["v"] * len(PROBES) + ["small", "v"]
    assert [r["headers"].get("authorization") for r in upstream.requests[-2:]] == [None, "Bearer secret"]
    assert text_of(upstream.requests[-1]["body"]) == View().of(
        Task.of("What is 2 + 2?"), Answer("4", "small")
    )


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion("accept"), "no logprobs"),
        (listing({"Yes": 0.9, "The": 0.1}), "check the model"),
        (bundled_model(drift=3), "does not serve the model"),
        (Raw({"error": {"message": "no such model"}}, 404), "serves 'v'"),
    ],
)
def test_the_wrong_server_is_found_before_any_rung_is_paid(served, upstream, jedi, reply, cause):
    served()
    upstream.replies["v"] = reply
    result = jedi("Hi")
    assert (result.status, cause in result.err, set(upstream.asked())) == (1, True, {"v"})


def test_an_outage_after_the_start_costs_one_escalation(served, upstream):
    served()
    with Jedi() as jedi:
        jedi.ask("Hi")
        upstream.replies["v"] = Raw({}, 503)
        trace = jedi.ask("Hi", threshold=0)
    assert (trace.rung, "verifier's server" in str(trace.attempts[0].error)) == ("large", True)


def test_full_is_the_default_with_a_server_and_needs_no_torch(served, upstream):
    served(verifier="")
    Path("pair.jsonl").write_text('{"task": "What is 2 + 2?", "answer": "4"}')
    barred = "import sys; sys.modules.update(dict.fromkeys('torch transformers peft sklearn scipy'.split()))"
    command = [sys.executable, "-c", f"{barred}; from jedi_ladder.cli import main; main()"]
    done = subprocess.run([*command, "verify", "pair.jsonl"], capture_output=True, text=True)
    assert (done.stderr, load_config().verifier) == ("", "full")
    assert "language model moves" in json.loads(done.stdout)["reasons"][-1]


def test_a_calibration_without_probes_is_refused(upstream):
    Path("own").mkdir()
    Path("own/calibration.json").write_text('{"a": 1, "b": 0}')
    server, rungs = {"base_url": upstream.url, "model": "v"}, [{"name": "r", "base_url": upstream.url}]
    config = Config(verifier="own", verifier_server=server, rungs=rungs)
    with Jedi(config) as jedi, pytest.raises(VerifierError, match="jedi calibrate"):
        jedi.verify("Hi", "Hello")


def test_the_deployed_example_is_a_whole_configuration():
    config = load_config(Path(__file__).parents[2] / "deploy/verifier/jedi.toml")
    compose = (Path(__file__).parents[2] / "deploy/verifier/compose.yaml").read_text()
    assert config.verifier == "full"
    assert f"--served-model-name={config.verifier_server.model}" in compose


@pytest.mark.parametrize("table", ['base_url = "http://localhost"', 'model = "v"'])
def test_a_server_needs_an_address_and_a_model(table):
    Path("jedi.toml").write_text(f"[verifier_server]\n{table}")
    with pytest.raises(ConfigError, match="verifier_server"):
        load_config()
