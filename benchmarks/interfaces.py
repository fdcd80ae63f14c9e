"""Time a request through each interface, small and large, against an instant upstream on loopback.

python benchmarks/interfaces.py

The threshold is 0 and the verifier is `evidence`, so each request is one call and one check. It needs psutil.
"""

import asyncio
import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil
from aiohttp import web

from jedi_ladder import Jedi

JEDI = [sys.executable, "-m", "jedi_ladder"]
QUESTIONS = {
    "small": "A crate holds 24 jars. How many jars are in 7 crates?",
    "1 MB": "".join(f"Line {n} of the ledger records a delivery of {n % 97} jars.\n" for n in range(19_000))
    + "How many jars came in all?",
}
ANSWER = "Each crate holds 24 jars, and there are 7 crates. So there are 24 x 7 = 168 jars in all."


def start_upstream() -> str:
    async def reply(request: web.Request) -> web.Response:
        await request.read()
        choice = {"message": {"content": ANSWER}, "finish_reason": "stop"}
        return web.json_response(
            {"choices": [choice], "usage": {"prompt_tokens": 20, "completion_tokens": 30}}
        )

    app = web.Application(client_max_size=2**25)
    app.router.add_post("/v1/chat/completions", reply)
    listener = socket.create_server(("127.0.0.1", 0))
    serve = partial(
        web.run_app, app, sock=listener, print=None, handle_signals=False, loop=asyncio.new_event_loop()
    )
    threading.Thread(target=serve, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def report(
    label: str, action: Callable[[], object], times: int, server: psutil.Process | None = None
) -> None:
    action()
    seconds, before = [], sum(server.cpu_times()[:2]) if server else 0
    for _ in range(times):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    cpu = f", server CPU {1000 * (sum(server.cpu_times()[:2]) - before) / times:.1f} ms" if server else ""
    print(f"{label}: median {1000 * statistics.median(seconds):.1f} ms{cpu}")


def command(*arguments: str, stdin: str = "") -> None:
    subprocess.run([*JEDI, *arguments], input=stdin, text=True, capture_output=True, check=True)


def post(connection: http.client.HTTPConnection, body: bytes) -> None:
    connection.request("POST", "/v1/chat/completions", body)
    response = connection.getresponse()
    if response.status != 200 or not response.read():
        sys.exit(f"the server answered {response.status}")


def main() -> None:
    url = start_upstream()
    os.environ["JEDI_ENDPOINTS"] = json.dumps({"small": url, "large": url})
    Path("jedi.toml").write_text('threshold = 0\nverifier = "evidence"\n')
    report("jedi --help", partial(command, "--help"), 10)
    server = psutil.Popen([*JEDI, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True)
    try:
        connection = http.client.HTTPConnection(server.stderr.readline().split("/")[2])
        with Jedi() as jedi:
            for size, question in QUESTIONS.items():
                times = 1000 if size == "small" else 50
                report(f"jedi ask, {size}", partial(command, stdin=question), 5)
                report(f"Python, {size}", partial(jedi.ask, question), times)
                connection.close()
                for stream in (False, True):
                    body = json.dumps({"messages": [{"role": "user", "content": question}], "stream": stream})
                    label = f"HTTP{' stream' * stream}, {size}"
                    report(label, partial(post, connection, body.encode()), times, server)
    finally:
        server.terminate()
    for rows in (1, 10_000):
        lines = (json.dumps({"task": QUESTIONS["small"], "answer": f"{n}. {ANSWER}"}) for n in range(rows))
        report(f"jedi verify, {rows:,} rows", partial(command, "verify", "-", stdin="\n".join(lines)), 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
