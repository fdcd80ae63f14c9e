"""Measure the gateway beside LiteLLM's proxy, in one run, and print the ratios.

python benchmarks/gateway.py [--corpus FOLDER] [--short] [--alone]

Both get a key and the same instant upstream on loopback, which replays real answers. Jedi has its log on and
a threshold of 0, so each request is one call and one check by `evidence`. LiteLLM verifies nothing. It is
installed into a venv of its own on the first run.
"""

import argparse
import asyncio
import gzip
import itertools
import statistics
import subprocess
import tempfile
import time
import venv
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import orjson
from aiohttp import ClientSession, TCPConnector, web
from loopback import (
    DONE,
    HEADERS,
    JEDI,
    KEY,
    USAGE,
    Server,
    completion,
    event,
    first_reply,
    json_reply,
    open_stream,
    upstream,
)

LITELLM = "litellm[proxy]==1.108.22"
CHUNKS, PACED = 200, "paced"
LEDGER = "".join(f"Line {n} of the ledger records a delivery of {n % 97} jars.\n" for n in range(19_000))


def read_answers(corpus: Path | None) -> dict[str, str]:
    """Up to 1,000 prompts, spread over the sources, each with one model's answer."""
    own = Path(__file__).parents[1] / "data" / "embedded"
    files = (
        [corpus / "tasks.jsonl.gz", corpus / "answers.jsonl.gz"]
        if corpus
        else [own / "tasks.jsonl", own / "graded.jsonl"]
    )
    tasks, answers = (
        list(map(orjson.loads, (gzip.decompress if corpus else bytes)(file.read_bytes()).splitlines()))
        for file in files
    )
    prompts = {task["id"]: task["prompt"] for task in tasks}
    spread = answers[:: len(answers) // 1000 + 1]
    return {prompts[answer["task_id"]]: answer["text"] for answer in spread if answer["text"].strip()}


async def replay(answers: dict[str, str], request: web.Request) -> web.StreamResponse:
    body = orjson.loads(await request.read())
    text = answers[body["messages"][-1]["content"]]
    if not body.get("stream"):
        return json_reply(completion(text))
    response, cuts = await open_stream(request), [len(text) * n // CHUNKS for n in range(CHUNKS + 1)]
    for start, end in itertools.pairwise(cuts):
        await response.write(event({"content": text[start:end]}))
        if body.get("user") == PACED:
            await asyncio.sleep(0.002)
    await response.write(event({}, "stop") + event(None, usage=USAGE) + DONE)
    return response


def start_jedi(url: str, folder: Path, workers: int) -> Server:
    rungs = (
        f'[[rungs]]\nname = "{n}"\nbase_url = "{url}"\ninput_price = 1\noutput_price = 2\n' for n in "ab"
    )
    (folder / "jedi.toml").write_text('threshold = 0\nverifier = "evidence"\n' + "".join(rungs))
    return Server([*JEDI, "serve", "--workers", str(workers)], folder)


def start_litellm(home: Path, url: str, folder: Path, workers: int) -> Server:
    rung = {"model": "openai/a", "api_base": url, "api_key": "none"}
    config = {
        "model_list": [{"model_name": name, "litellm_params": rung} for name in ("jedi", "b")],
        "litellm_settings": {"num_retries": 0, "telemetry": False},
        "router_settings": {"num_retries": 0},
        "general_settings": {"master_key": KEY},
    }
    (folder / "litellm.yaml").write_bytes(orjson.dumps(config))
    command = [home / "bin" / "litellm", "--config", "litellm.yaml", "--num_workers", str(workers)]
    return Server([*command, "--telemetry", "False"], folder, LITELLM_LOCAL_MODEL_COST_MAP="True")


def bodies(answers: dict[str, str], before: tuple = (), **fields: object) -> Iterator[bytes]:
    # A shorter answer would not fill every chunk of a stream.
    prompts = [p for p, text in answers.items() if not fields.get("stream") or len(text) >= CHUNKS]
    for prompt in itertools.cycle(prompts[1::2] + prompts[::2]):
        yield orjson.dumps(
            {"model": "jedi", "messages": [*before, {"role": "user", "content": prompt}], **fields}
        )


async def load(
    session: ClientSession, url: str, requests: Iterator[bytes], count: int, clients: int
) -> list[float]:
    """The milliseconds of each request."""
    waits, requests = [], itertools.islice(requests, count)

    async def client() -> None:
        for body in requests:
            start = time.perf_counter()
            async with session.post(f"{url}/chat/completions", data=body) as response:
                reply = await response.read()
            if response.status != 200 or b'"stop"' not in reply:
                raise SystemExit(f"{url} answered {response.status}: {reply[-500:]}")
            waits.append(1000 * (time.perf_counter() - start))

    await asyncio.gather(*(client() for _ in range(clients)))
    return waits


async def measure(start: Callable[[int], Server], direct: str, answers: dict[str, str], scale: float) -> dict:
    figures, plain = {}, partial(bodies, answers)
    chat = [
        {"role": role, "content": text}
        for pair in answers.items()
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]
    stream = partial(plain, stream=True)
    loads = {
        "request": (plain, 2000, 1),
        "request at concurrency 64": (plain, 4000, 64),
        "200-chunk stream, held and checked": (stream, 200, 1),
        "200-chunk stream, live": (partial(stream, model="b"), 200, 1),
        "200-chunk stream, live, 2 ms a chunk": (partial(stream, model="b", user=PACED), 100, 1),
        "100-message chat": (partial(plain, chat[:99]), 400, 1),
        "1 MB prompt": (partial(plain, [{"role": "system", "content": LEDGER}]), 200, 1),
    }
    async with ClientSession(headers=HEADERS, connector=TCPConnector(limit=0)) as session:
        first = orjson.loads(next(plain()))
        with start(1) as server:  # once unmeasured, so that every file is compiled and cached
            await first_reply(session, server, first)
        began = time.perf_counter()
        with start(1) as server:
            await first_reply(session, server, first)
            figures["start to first answer, s"] = time.perf_counter() - began
            figures["start to first answer, CPU s"] = server.cpu_seconds()
            for name, (requests, count, clients) in loads.items():
                count = round(count * scale)
                await load(session, server.url, requests(), max(count // 10, clients), clients)
                before = server.cpu_seconds()
                waits = await load(session, server.url, requests(), count, clients)
                figures[f"CPU per {name}, ms"] = 1000 * (server.cpu_seconds() - before) / count
                if requests is plain:
                    floor = await load(session, direct, requests(), count, clients)
                    ours, bare = (statistics.quantiles(times, n=100) for times in (waits, floor))
                    for p in (50, 99):
                        figures[f"added p{p} at concurrency {clients}, ms"] = ours[p - 1] - bare[p - 1]
                    figures["resident memory, MB"] = server.megabytes()
        with start(2) as server:
            await first_reply(session, server, first)
            await settle(server)
            await load(session, server.url, plain(), 128, 64)
            count, before, began = round(4000 * scale), server.cpu_seconds(), time.perf_counter()
            await load(session, server.url, plain(), count, 64)
            figures["two workers: requests a second"] = count / (time.perf_counter() - began)
            figures["two workers: CPU per request, ms"] = 1000 * (server.cpu_seconds() - before) / count
            figures["two workers: resident memory, MB"] = server.megabytes()
    return figures


async def settle(server: Server) -> None:
    """Wait until no worker is still starting."""
    before = 0.0
    while (now := server.cpu_seconds()) - before > 0.05:
        before = now
        await asyncio.sleep(1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--corpus", type=Path, help="tasks.jsonl.gz and answers.jsonl.gz; default: data/embedded"
    )
    parser.add_argument("--short", action="store_true", help="a tenth of the requests")
    parser.add_argument("--alone", action="store_true", help="leave LiteLLM out")
    parser.add_argument("--litellm-venv", type=Path, default=Path.home() / ".cache" / "jedi" / "litellm")
    options = parser.parse_args()
    starters, home = {"Jedi": start_jedi}, options.litellm_venv.absolute()
    if not options.alone:
        if not (home / "bin" / "litellm").exists():
            venv.create(home, with_pip=True)
            subprocess.run([home / "bin" / "pip", "install", "-q", LITELLM], check=True)
        starters["LiteLLM"] = partial(start_litellm, home)
    answers, columns = read_answers(options.corpus), []
    with upstream(partial(replay, answers)) as url, tempfile.TemporaryDirectory() as folder:
        for start in starters.values():
            measuring = measure(partial(start, url, Path(folder)), url, answers, 0.1 if options.short else 1)
            columns.append(asyncio.run(measuring))
    heads = ["measure", *starters, *["ratio"] * (not options.alone)]
    print(f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for name in columns[0]:
        ours, *theirs = (column[name] for column in columns)
        cells = [f"{value:,.2f}" for value in (ours, *theirs)] + [f"{ours / value:.3f}" for value in theirs]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
