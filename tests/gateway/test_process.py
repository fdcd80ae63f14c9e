"""`jedi serve` as a process."""

import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest
from fakes import until

HI = [{"role": "user", "content": "Hi"}]


def refuses_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port))


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_drains_the_requests_in_flight(ladder, upstream, workers):
    stopping = threading.Event()
    upstream.replies.update(small="", large=lambda _: stopping.wait(60) and "final")
    command = [sys.executable, "-m", "jedi_ladder", "serve", "--port", "0", "--workers", str(workers)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, ThreadPoolExecutor() as pool:
        try:
            url = server.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
            reply = pool.submit(client.chat.completions.create, model="jedi", messages=HI)
            until(lambda: len(upstream.requests) == 2)
        finally:
            server.terminate()
        until(lambda: refuses_connections(client.base_url.port))
        stopping.set()
        assert reply.result().choices[0].message.content == "final"
        assert (server.wait(30), "Traceback" in server.stderr.read()) == (0, False)


def test_an_open_address_needs_keys(jedi, ladder, monkeypatch):
    monkeypatch.setenv("JEDI_API_KEYS", " , ")
    result = jedi("serve", "--host", "0.0.0.0")
    assert (result.status, result.err.count("\n"), "set JEDI_API_KEYS" in result.err) == (1, 1, True)
    ladder.write_text(ladder.read_text() + '[server]\napi_keys_env = "NO_SUCH_KEYS"')
    assert "NO_SUCH_KEYS is not set" in jedi("serve").err


def test_a_small_soak():
    script = Path(__file__).parents[2] / "benchmarks" / "soak.py"
    run = subprocess.run([sys.executable, script, "--requests", "400"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
