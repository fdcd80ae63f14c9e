"""Soak the gateway while a fifth of its upstream calls go wrong, and check every reply and the log.

python benchmarks/soak.py [--requests 20000] [--concurrency 64]

It exits with 1 on a wrong, mixed or hung reply, on memory that grows or passes 200 MB, or on a request that
the log does not hold exactly once.
"""

import argparse
import asyncio
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import faults
import orjson
from aiohttp import ClientSession, ClientTimeout, TCPConnector
from loopback import HEADERS, JEDI, Server, first_reply, upstream

RUNG_SECONDS, HUNG_SECONDS = 3, 30
MOST_MB, MOST_GROWTH_MB = 200, 10


@dataclass
class Heard:
    """A reply in either API, whole or streamed."""

    text: str = ""
    calls: dict[int, str] = field(default_factory=dict)
    endings: list[str] = field(default_factory=list)
    receipt: dict = field(default_factory=dict)

    def add(self, data: dict) -> None:
        if data.get("type") == "response.output_text.delta":
            self.text += data["delta"]
        response = data.get("response", data)
        self.receipt = response.get("jedi") or self.receipt
        if response.get("error"):
            self.endings.append("error")
        elif response.get("status") in ("completed", "incomplete"):
            self.endings.append("whole" if response["status"] == "completed" else "cut")
        for place, item in enumerate(response.get("output", ())):
            if item["type"] == "function_call":
                self.calls[place] = item["arguments"]
            elif response is data:
                self.text += item["content"][0]["text"]
        for choice in data.get("choices", ()):
            message = choice.get("message") or choice["delta"]
            self.text += message.get("content") or ""
            for place, call in enumerate(message.get("tool_calls") or ()):
                place = call.get("index", place)
                self.calls[place] = self.calls.get(place, "") + call["function"]["arguments"]
            if finish := choice["finish_reason"]:
                self.endings.append("cut" if finish == "length" else "whole")


def request(number: int) -> tuple[str, dict]:
    dice, question = random.Random(number), f"What is {number} + 1?"
    body = {
        "user": str(number),
        "stream": dice.random() < 0.5,
        "jedi": {"threshold": dice.choice([0, 0.7, 1])},
    }
    chat = dice.random() < 0.75
    if dice.random() < 0.25:
        body["tools"] = [{"type": "function", **({"function": {"name": "f"}} if chat else {"name": "f"})}]
    if chat:
        return "chat/completions", body | {"messages": [{"role": "user", "content": question}]}
    return "responses", body | {"input": question}


def wrongness(number: int, body: dict, heard: Heard) -> str | None:
    """What is wrong with a reply, given the trouble that each rung had."""
    if len(heard.endings) != 1 or not heard.receipt.get("attempts"):
        return "it does not end once, with a receipt"
    (ending,), rung = heard.endings, heard.receipt.get("rung")
    called = [a["rung"] for a in heard.receipt["attempts"] if not (a["error"] or "").startswith("skipped")]
    sound = [name for name in called if faults.fault(number, name) in (None, *faults.QUIRKS)]
    if any(a["error"] for a in heard.receipt["attempts"] if a["rung"] in sound):
        return "a sound answer was taken for a fault"
    if not rung:
        return "an answer was lost" if ending != "error" or sound or heard.text else None
    if rung in sound:
        calls = faults.arguments(number, rung) if body.get("tools") else []
        right = (heard.text, list(heard.calls.values())) == (faults.content(number, rung), calls)
        return None if right and ending == "whole" else "it is not the rung's answer"
    if faults.fault(number, rung) == faults.CUT_PROMPT:
        # It may be the only answer, or already sent, and the receipt must then say what is wrong with it.
        if not any("cut the prompt" in (a["error"] or "") for a in heard.receipt["attempts"]):
            return "an answer to a cut prompt is not marked"
    elif ending == "whole" or not faults.content(number, rung).startswith(heard.text):
        return "a broken answer is passed off as whole, or mixed with another"
    # The top rung's answer is returned unchecked, and may be on its way before it breaks.
    return "a broken answer beat a sound one" if sound and rung != faults.RUNGS[-1] else None


async def soak(server: Server, count: int, clients: int) -> tuple[list[str], list[str], list[float], Counter]:
    problems, ids, memory, endings = [], [], [], Counter()
    numbers = iter(range(count))

    async def ask(number: int) -> None:
        path, body = request(number)
        async with session.post(f"{server.url}/{path}", data=orjson.dumps(body)) as response:
            ids.append(response.headers["x-request-id"])
            if body["stream"] and number % 50 == 0:
                endings["the client left"] += 1
                response.close()
                return
            raw = await response.read()
        heard, events = Heard(), [line[6:] for line in raw.splitlines() if line.startswith(b"data: {")]
        for data in events or [raw]:
            heard.add(orjson.loads(data))
        endings[heard.receipt.get("stop_reason") or f"error {response.status}"] += 1
        if problem := wrongness(number, body, heard):
            problems.append(f"request {number}: {problem}: {heard}")

    async def client() -> None:
        for number in numbers:
            if number % max(count // 20, 1) == 0:
                memory.append(server.megabytes())
            try:
                await ask(number)
            except TimeoutError:
                problems.append(f"request {number} hung")

    options = {"headers": HEADERS, "connector": TCPConnector(limit=0), "timeout": ClientTimeout(HUNG_SECONDS)}
    async with ClientSession(**options) as session:
        await first_reply(session, server, {"messages": [{"role": "user", "content": "Hi"}], "user": "-1"})
        await asyncio.gather(*(client() for _ in range(clients)))
    return problems, ids, memory, endings


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--requests", type=int, default=20_000)
    parser.add_argument("--concurrency", type=int, default=64)
    options = parser.parse_args()
    with upstream(faults.reply) as url, tempfile.TemporaryDirectory() as name:
        folder, start = Path(name), time.perf_counter()
        rungs = (
            f'[[rungs]]\nname = "{rung}"\nbase_url = "{url}"\ntimeout = {RUNG_SECONDS}\n'
            f"context_size = {faults.CONTEXT_SIZE}\n"
            for rung in faults.RUNGS
        )
        (folder / "jedi.toml").write_text(
            'verifier = "evidence"\n[log]\nlevel = "warning"\n' + "".join(rungs)
        )
        with Server([*JEDI, "serve"], folder) as server:
            problems, ids, memory, endings = asyncio.run(soak(server, options.requests, options.concurrency))
        problems += [f"the server said {line}" for line in server.output.read_text().splitlines()[1:]]
        with closing(sqlite3.connect(folder / "jedi-log.sqlite")) as log:
            # The first row is the request that waited for the server to start.
            logged = [row for (row,) in log.execute("SELECT id FROM jedi_requests ORDER BY at")][1:]
    if sorted(logged) != sorted(ids) or len(set(ids)) != options.requests:
        problems.append(f"the log holds {len(logged)} rows for {options.requests} requests")
    settled = memory[len(memory) // 2]
    if max(memory) > MOST_MB or memory[-1] - settled > MOST_GROWTH_MB:
        problems.append(f"memory went {[round(mb) for mb in memory]} MB")
    print(f"{options.requests:,} requests in {time.perf_counter() - start:.0f} s, and {len(logged):,} logged")
    print("endings:", ", ".join(f"{name} {count:,}" for name, count in endings.most_common()))
    print(f"memory: {memory[0]:.0f} MB at the start, {settled:.0f} half-way, {memory[-1]:.0f} at the end")
    print(f"{len(problems)} problems", *problems[:10], sep="\n")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
