"""What the gateway's benchmarks share: an upstream on loopback, and servers to start and measure."""

import asyncio
import multiprocessing
import os
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import orjson
import psutil
from aiohttp import ClientConnectionError, ClientSession, web

JEDI = [sys.executable, "-m", "jedi_ladder"]
KEY = "sk-benchmark"
HEADERS = {"authorization": f"Bearer {KEY}", "content-type": "application/json"}
DONE = b"data: [DONE]\n\n"
USAGE = {"prompt_tokens": 20, "completion_tokens": 30, "total_tokens": 50}
START_SECONDS = 120
# A server is measured as installed: with its own settings, compiled files and the usual allocator.
_NOT_INHERITED = ("JEDI_", "PYTHONDONTWRITEBYTECODE", "MALLOC_")
_FRAME = {"id": "chatcmpl-1", "created": 1, "model": "m"}


def completion(content: object, finish: str = "stop", **message: object) -> dict:
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
    }
    return {**_FRAME, "object": "chat.completion", "choices": [choice], "usage": USAGE}


def event(delta: dict | None, finish: str | None = None, **fields: object) -> bytes:
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
    return b"data: %b\n\n" % orjson.dumps(
        {**_FRAME, "object": "chat.completion.chunk", "choices": choices, **fields}
    )


def json_reply(body: object, status: int = 200, headers: dict | None = None) -> web.Response:
    return web.Response(
        body=orjson.dumps(body), status=status, headers=headers, content_type="application/json"
    )


async def open_stream(request: web.Request) -> web.StreamResponse:
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    return response


@contextmanager
def upstream(reply: Callable[[web.Request], Awaitable[web.StreamResponse]]) -> Iterator[str]:
    """Serve `reply` from a process of its own, and give its base URL."""
    app = web.Application(client_max_size=2**25)
    app.router.add_post("/v1/chat/completions", reply)
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        options = {"sock": listener, "print": None, "access_log": None, "handler_cancellation": True}
        process = multiprocessing.get_context("fork").Process(target=web.run_app, args=[app], kwargs=options)
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        finally:
            process.kill()
            process.join()


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}


class Server:
    """A command that takes `--host` and `--port`, run in `folder`. Its figures include its workers."""

    def __init__(self, command: list, folder: Path, **variables: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url, self.output = f"http://127.0.0.1:{port}/v1", folder / "output.txt"
        with self.output.open("ab") as output:
            self._process = psutil.Popen(
                [*command, "--host", "127.0.0.1", "--port", str(port)],
                cwd=folder,
                env=environment() | {"JEDI_API_KEYS": KEY} | variables,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    def check_running(self) -> None:
        if self._process.poll() is not None:
            sys.exit(f"the server stopped:\n{self.output.read_text()[-2000:]}")

    def _total(self, measure: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in [self._process, *self._process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += measure(process)
        return total

    def cpu_seconds(self) -> float:
        return self._total(lambda process: sum(process.cpu_times()[:2]))

    def megabytes(self) -> float:
        return self._total(lambda process: process.memory_info().rss) / 1e6

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.terminate()
        self._process.wait()


async def first_reply(session: ClientSession, server: Server, body: dict) -> None:
    """Return once the server has answered a request."""
    async with asyncio.timeout(START_SECONDS):
        while True:
            server.check_running()
            with suppress(ClientConnectionError):
                async with session.post(f"{server.url}/chat/completions", json=body) as response:
                    await response.read()
                    return response.raise_for_status()
            await asyncio.sleep(0.01)
