"""`jedi serve` as a process of its own, with a key, on a free loopback port."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest
from log.databases import eventually
from prometheus_client.parser import text_string_to_metric_families

KEY = "key-for-the-tests"


class Server:
    def __init__(self, errors, arguments, variables):
        self.errors = errors
        with errors.open("w") as file:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "jedi_ladder", "serve", "--port", "0", *arguments],
                env=os.environ
                | {"JEDI_API_KEYS": KEY, "JEDI_LOG_URL": "", "TMPDIR": str(Path.cwd()), **variables},
                stderr=file,
                start_new_session=True,
            )
        # No connection is kept, so that requests are spread over the workers.
        self.client = httpx2.Client(
            headers={"authorization": f"Bearer {KEY}", "connection": "close"}, timeout=30
        )

    def ready(self):
        self.url = eventually(lambda: re.search(r"http://127.0.0.1:\d+", self.errors.read_text()), 60)[0]
        self.client.base_url = self.url
        assert self.client.get("/health").status_code == 200
        return self

    def ask(self, question="What is 2 + 2?", threshold=0, **fields):
        body = {"model": "jedi", "messages": [{"role": "user", "content": question}], **fields}
        return self.client.post("/v1/chat/completions", json=body | {"jedi": {"threshold": threshold}})

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def events(self):
        return [json.loads(line) for line in self.errors.read_text().splitlines() if line.startswith("{")]

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@pytest.fixture
def serve(ladder, upstream):
    """Starts a server on `ladder`, with `settings` as its [log] table. Call `ready` on what it gives."""
    upstream.replies.update(small="Final answer: 4", large="Final answer: 4.0")
    rungs, servers = ladder.read_text(), []

    def start(*arguments, settings="", **variables):
        config = Path(f"server-{len(servers)}.toml")
        config.write_text(f"{rungs}[log]\n{settings}")
        servers.append(Server(config.with_suffix(".err"), ["--config", config, *arguments], variables))
        return servers[-1]

    yield start
    for server in servers:
        server.client.close()
        server.kill()
