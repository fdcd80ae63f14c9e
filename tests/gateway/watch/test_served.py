"""The log, feedback and metrics of a real server."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest
from fakes import Raw
from log.databases import eventually
from log.servers import KEY

SECRET = "zebra-7731"


def test_by_default_every_request_is_logged_counted_and_said_once_and_no_text_is_kept(
    serve, upstream, sqlite_log
):
    server = serve().ready()
    upstream.replies["small"] = f"{SECRET}: 7731 + 1 = 7733. Final answer: 7733"
    replies = [
        server.ask(SECRET),
        server.ask(SECRET, 1),
        server.ask(SECRET, stream=True),
        server.ask(model="small"),
    ]
    upstream.replies.update(dict.fromkeys(["small", "large"], Raw({"error": {"message": SECRET}}, 500)))
    replies.append(server.ask(SECRET))
    assert server.ask(model=SECRET).status_code == 404
    ids = [reply.headers["x-request-id"] for reply in replies]
    assert replies[0].json()["jedi"]["id"] == ids[0]

    # Each answer is 10 tokens in and 20 out: 50 millionths of a dollar at `small`, and 500 at `large`.
    assert server.metric("jedi_requests_total", status="200") == 4
    assert server.metric("jedi_requests_total", status="502") == 1
    assert server.metric("jedi_refused_total", status="404") == 1
    assert server.metric("jedi_answers_total", rung="small") == 3
    assert server.metric("jedi_attempts_total", outcome="error") == 2
    assert server.metric("jedi_tokens_total", rung="large", direction="output") == 20
    assert server.metric("jedi_request_seconds_count") == 5
    assert server.metric("jedi_cost_dollars_total") == pytest.approx(700e-6)
    assert server.metric("jedi_always_top_dollars_total") == pytest.approx(1550e-6)
    assert SECRET not in server.client.get("/metrics").text

    server.stop()
    rows = {row["id"]: row for row in sqlite_log.run("SELECT * FROM jedi_requests")}
    assert sorted(rows) == sorted(ids)
    assert [(rows[i]["status"], rows[i]["rung"], round(rows[i]["top_cost"] * 1e6)) for i in ids] == [
        (200, "small", 500),
        (200, "large", 500),
        (200, "small", 500),
        (200, "small", 50),
        (502, None, 0),
    ]
    assert rows[ids[0]]["confidence"] == replies[0].json()["jedi"]["confidence"]
    assert [a["error"] for a in json.loads(rows[ids[4]]["receipt"])["attempts"]] == ["status 500"] * 2
    assert [event["id"] for event in server.events() if event["event"] == "request"] == ids
    for path in [*Path().glob("jedi-log.*"), server.errors]:
        assert not any(word.encode() in path.read_bytes() for word in (SECRET, "7731 + 1", KEY))


def test_feedback_and_figures_need_the_key_and_refuse_bad_input(serve, sqlite_log):
    server = serve().ready()
    name = server.ask().headers["x-request-id"]
    for method, path in (("GET", "/metrics"), ("GET", "/dashboard/data"), ("POST", "/v1/feedback")):
        assert server.client.request(method, path, headers={"authorization": "Bearer no"}).status_code == 401
    for bad in ([], {"id": name}, {"id": name, "correct": "no"}, {"id": "a\0", "correct": True}):
        assert server.client.post("/v1/feedback", json=bad).status_code == 400
    with_gold = server.client.post("/v1/feedback", json={"id": name, "correct": False, "gold": "5"})
    assert "set text = true" in with_gold.json()["error"]["message"]
    for query in ("hours=nan", "hours=0", "hours=1e99", "hours=x", "ladder=%00"):
        assert server.client.get(f"/dashboard/data?{query}").status_code == 400
    for correct in (True, False):
        assert server.client.post("/v1/feedback", json={"id": name, "correct": correct}).status_code == 202
    eventually(lambda: server.client.get("/dashboard/data").json()["feedback"] == {"wrong": 1})


def test_workers_report_one_sum_and_kill_9_leaves_their_log_readable(serve, sqlite_log):
    server = serve("--workers", "2").ready()
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda _: server.ask().headers["x-request-id"], range(40)))
        eventually(lambda: server.metric("jedi_log_rows_total", fate="written") == 40)
        assert set(pool.map(lambda _: server.metric("jedi_requests_total"), range(8))) == {40}

        def keep_asking():
            with suppress(httpx2.TransportError):
                while True:
                    server.ask()

        for _ in range(4):
            pool.submit(keep_asking)
        try:
            eventually(lambda: len(sqlite_log.ids()) > 40)
        finally:
            server.kill()
    assert sqlite_log.run("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert set(ids) < set(sqlite_log.ids())
