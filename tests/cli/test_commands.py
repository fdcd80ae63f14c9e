import json
import subprocess
import sys
from pathlib import Path

import pytest
from fakes import Raw, completion

from jedi_ladder.ladder.config import load_config

ROOT = Path(__file__).parents[2]


def test_an_escalation(jedi, ladder, upstream):
    upstream.replies.update(small=completion("Let me", "length"), large="<think>hm</think>Four.")
    result = jedi("What is 2 + 2?")
    assert (result.status, result.out) == (0, "Four.\n")
    assert result.verdicts == [
        {"agent": "small", "verdict": "escalate", "confidence": 0.0, "escalate_to": "large"},
        {"agent": "large", "verdict": "accept", "confidence": None, "escalate_to": None},
    ]


def test_stdin_json_code_and_endpoints(jedi, upstream, monkeypatch):
    monkeypatch.setenv("JEDI_ENDPOINTS", json.dumps({"a": upstream.url, "b": upstream.url}))
    upstream.replies["a"] = "print(1)"
    result = jedi(
        "--threshold", 0, "--json", "--code", "--verifier", "evidence", stdin="Print café\n".encode()
    )
    (printed,) = result.rows
    assert (printed["answer"], printed["rung"], printed["cost"]) == ("print(1)", "a", None)
    assert upstream.requests[0]["body"] == {
        "model": "a",
        "messages": [{"role": "user", "content": "Print café"}],
    }


def test_a_fallback_is_marked(jedi, ladder, upstream):
    upstream.replies.update(small="Four.", large=Raw({}, 500))
    result = jedi("ask", "--threshold", 1, "What is 2 + 2?")
    assert (result.out, result.verdicts[1]["fallback_to"]) == ("Four.\n", "small")
    assert "HTTP 500" in result.verdicts[1]["error"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "the question is empty"),
        ([], "the question is empty"),
        (["--threshold", "1.1", "q"], "from 0 to 1"),
        (["--threshold", "-1", "q"], "from 0 to 1"),
        (["--threshold", "high", "q"], "--threshold"),
        (["--config", "absent.toml", "q"], "jedi init"),
        (["--verifier", "best", "q"], "no verifier 'best'"),
        (["--config", "jedi.toml", "serve"], "jedi serve"),
        (["verify", "absent.jsonl"], "cannot read absent.jsonl"),
        (["init"], "already there"),
    ],
)
def test_bad_input_gets_one_line_and_costs_nothing(jedi, ladder, upstream, arguments, cause):
    result = jedi(*arguments)
    assert (bool(result.status), result.out, result.err.count("\n"), upstream.requests) == (True, "", 1, [])
    assert cause in result.err


def test_a_missing_key_and_an_unreachable_ladder(jedi, ladder, upstream, dead_url):
    ladder.write_text(ladder.read_text().replace(upstream.url, dead_url))
    unreachable = jedi("q")
    ladder.write_text(ladder.read_text() + 'api_key_env = "NO_SUCH_KEY"')
    for result, remedy in ((unreachable, "start its server"), (jedi("q"), "NO_SUCH_KEY is not set; export")):
        assert (result.status, result.err.count("\n"), remedy in result.err) == (1, 1, True)


def test_verify_gives_one_line_for_each_row(jedi):
    rows = [
        '{"task": "2 + 2?", "answer": 4, "kind": "NUM"}',
        "",
        "{oops",
        '{"task": "q"}',
        '{"task": "q", "answer": ""}',
    ]
    Path("in.jsonl").write_text("\ufeff" + "\r\n".join(rows))
    result = jedi("verify", "in.jsonl", "--verifier", "evidence")
    scored, broken, partial, empty = result.rows
    assert 0 < scored["p_correct"] < 1 and scored["reasons"]
    assert (broken["p_correct"], partial["error"]) == (None, "in.jsonl:4: answer is missing; add it")
    assert empty == {"p_correct": 0, "reasons": ["the answer is empty"]}
    assert result.status == 1 and "in.jsonl:3" in result.err


def test_init_writes_a_config_that_loads(jedi):
    assert jedi("init").status == 0
    assert [rung.name for rung in load_config().rungs] == ["small", "large"]


def test_doctor_names_a_remedy_for_each_fault(jedi, ladder, upstream, dead_url):
    upstream.replies.update(small="4", large="4")
    assert jedi("doctor").status == 0
    upstream.replies["large"] = Raw({}, 401)
    more = [
        ("gone", dead_url, ""),
        ("typo", upstream.url, ""),
        ("keyed", upstream.url, 'api_key_env = "NO_SUCH_KEY"'),
    ]
    ladder.write_text(
        ladder.read_text() + "".join('[[rungs]]\nname = "{}"\nbase_url = "{}"\n{}\n'.format(*r) for r in more)
    )
    result = jedi("doctor")
    expected = [
        "ok    verifier",
        "ok    rung small",
        "set api_key_env",
        "start its server",
        "serves 'typo'",
        "export",
    ]
    assert all(part in line for part, line in zip(expected, result.out.splitlines(), strict=True))
    assert result.status == 1


def test_the_script_gives_help_without_a_heavy_import():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", ROOT / "jedi.py", "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "Commands:" in run.stdout
    assert not imported & {"torch", "openai", "pydantic", "numpy", "fastapi", "asyncio"}
