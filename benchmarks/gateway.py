"""Measure the gateway beside LiteLLM's proxy, in one run, and print the ratios.

python benchmarks/gateway.py [--corpus FOLDER] [--seconds 10] [--alone] [--litellm-venv FOLDER]

Both get a key and the same instant upstream on loopback, which replays real answers. Jedi has its log on and
a threshold of 0, so each request is one call and one check by `evidence`. LiteLLM verifies nothing. It is
installed into a venv of its own on the first run. The rest takes about five minutes.
"""

import argparse
import asyncio
import gzip
import itertools
import random
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import orjson
from aiohttp import ClientSession, TCPConnector, web
from loopback import (
    DONE,
    HEADERS,
    JEDI,
    KEY,
    START_SECONDS,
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
SAMPLE = Path(__file__).parents[1] / "src" / "jedi_ladder" / "sample"
CHUNKS, PACED, FAILING = 200, "paced", "failing"
LEDGER = "".join(f"Line {n} of the ledger records a delivery of {n % 97} jars.\n" for n in range(19_000))


def read_answers(corpus: Path | None) -> dict[str, str]:
    """Up to 1,000 prompts, spread over the sources and shuffled, each with one model's answer."""
    if corpus:
        files = [gzip.decompress((corpus / f"{name}.jsonl.gz").read_bytes()) for name in ("tasks", "answers")]
    else:
        files = [(SAMPLE / f"{name}.jsonl").read_bytes() for name in ("tasks", "graded")]
    tasks, answers = (list(map(orjson.loads, file.splitlines())) for file in files)
    prompts = {task["id"]: task["prompt"] for task in tasks}
    drawn = random.Random(0).sample(answers, min(len(answers), 1000))
    return {prompts[answer["task_id"]]: answer["text"] for answer in drawn if answer["text"].strip()}


async def replay(answers: dict[str, str], request: web.Request) -> web.StreamResponse:
    body = orjson.loads(await request.read())
    text = answers[body["messages"][-1]["content"]]
    if body.get("user") == FAILING and body["model"] == "shaky":
        return json_reply({"error": {"message": "broken"}}, 500)
    if not body.get("stream"):
        return json_reply(completion(text))
    response, cuts = await open_stream(request), [len(text) * n // CHUNKS for n in range(CHUNKS + 1)]
    with suppress(ConnectionError):  # Jedi hangs up on an answer that loops
        for start, end in itertools.pairwise(cuts):
            await response.write(event({"content": text[start:end]}))
            if body.get("user") == PACED:
                await asyncio.sleep(0.002)
        await response.write(event({}, "stop") + event(None, usage=USAGE) + DONE)
    return response


def start_jedi(url: str, folder: Path, workers: int) -> Server:
    a, b, shaky = (
        f'{{name = "{name}", base_url = "{url}", input_price = 1, output_price = 2}}'
        for name in ("a", "b", "shaky")
    )
    (folder / "jedi.toml").write_text(
        f'threshold = 0\nverifier = "evidence"\nrungs = [{a}, {b}]\nladders.backed.rungs = [{shaky}, "b"]'
    )
    return Server([*JEDI, "serve", "--workers", str(workers)], folder)


def start_litellm(home: Path, url: str, folder: Path, workers: int) -> Server:
    models = [
        {"model_name": name, "litellm_params": {"model": f"openai/{model}", "api_base": url, "api_key": "k"}}
        for name, model in {"jedi": "a", "b": "b", "backed": "shaky"}.items()
    ]
    config = {
        "model_list": models,
        "litellm_settings": {"num_retries": 0, "telemetry": False},
        "router_settings": {"num_retries": 0, "fallbacks": [{"backed": ["b"]}]},
        "general_settings": {"master_key": KEY},
    }
    (folder / "litellm.yaml").write_bytes(orjson.dumps(config))
    command = [home / "bin" / "litellm", "--config", "litellm.yaml", "--num_workers", str(workers)]
    # A worker that takes over 5 s to start would otherwise be killed and started again, for ever.
    command += ["--telemetry", "False", "--timeout_worker_healthcheck", str(START_SECONDS)]
    return Server(command, folder, LITELLM_LOCAL_MODEL_COST_MAP="True")


def bodies(answers: dict[str, str], before: Sequence[dict] = (), **fields: object) -> Iterator[bytes]:
    # A shorter answer would not fill every chunk of a stream.
    prompts = [p for p, text in answers.items() if not fields.get("stream") or len(text) >= CHUNKS]
    for prompt in itertools.cycle(prompts):
        messages = [*before, {"role": "user", "content": prompt}]
        yield orjson.dumps({"model": "jedi", "messages": messages, **fields})


async def load(
    session: ClientSession, url: str, requests: Iterator[bytes], seconds: float, clients: int = 1
) -> list[float]:
    """The milliseconds of each request that was begun within `seconds`. Each client sends two at least."""
    waits, end = [], time.perf_counter() + seconds

    async def client() -> None:
        for sent, body in enumerate(requests):
            if (start := time.perf_counter()) > end and sent >= 2:
                return
            async with session.post(f"{url}/chat/completions", data=body) as response:
                reply = await response.read()
            if response.status != 200 or b'"stop"' not in reply:
                sys.exit(f"{url} answered {response.status}: {reply[-500:]}")
            waits.append(1000 * (time.perf_counter() - start))

    await asyncio.gather(*(client() for _ in range(clients)))
    return waits


def loads(answers: dict[str, str]) -> dict[str, tuple[Iterator[bytes], int]]:
    """Each load's requests, and the number of clients that send them."""
    texts = itertools.chain.from_iterable(answers.items())
    turns = zip(itertools.cycle(("user", "assistant")), itertools.islice(texts, 98))
    chat = [{"role": role, "content": text} for role, text in [("system", "Be brief."), *turns]]
    stream = partial(bodies, answers, stream=True)
    return {
        "request": (bodies(answers), 1),
        "request at concurrency 64": (bodies(answers), 64),
        "request to the top rung, unchecked": (bodies(answers, model="b"), 1),
        "200-chunk stream, held and checked": (stream(), 1),
        "200-chunk stream, live": (stream(model="b"), 1),
        "200-chunk stream, live, 2 ms a chunk": (stream(model="b", user=PACED), 1),
        "100-message chat": (bodies(answers, chat), 1),
        "1 MB prompt": (bodies(answers, [{"role": "system", "content": LEDGER}]), 1),
    }


async def measure(start: Callable[[int], Server], direct: str, answers: dict, seconds: float) -> dict:
    figures, first = {}, orjson.loads(next(bodies(answers)))

    async def timed(requests: Iterator[bytes], clients: int) -> tuple[list[float], float, float]:
        """After a warm-up: the waits, the server's CPU for each in ms, and the requests a second."""
        await load(session, server.url, requests, seconds / 10, clients)
        cpu, began = server.cpu_seconds(), time.perf_counter()
        waits = await load(session, server.url, requests, seconds, clients)
        rate = len(waits) / (time.perf_counter() - began)
        return waits, 1000 * (server.cpu_seconds() - cpu) / len(waits), rate

    # LiteLLM closes a connection that has been idle for 5 s, and a request sent just then would fail.
    async with ClientSession(
        headers=HEADERS, connector=TCPConnector(limit=0, keepalive_timeout=1)
    ) as session:
        with start(2) as server:  # first, so that the timed start finds every file compiled and cached
            await first_reply(session, server, first)
            await settle(server)
            _, cpu, rate = await timed(bodies(answers), 64)
            paired = {"requests a second": rate, "CPU per request, ms": cpu}
            paired["resident memory, MB"] = server.megabytes()
        began = time.perf_counter()
        with start(1) as server:
            await first_reply(session, server, first)
            figures["start to first answer, s"] = time.perf_counter() - began
            figures["start to first answer, CPU s"] = server.cpu_seconds()
            for name, (requests, clients) in loads(answers).items():
                waits, figures[f"CPU per {name}, ms"], rate = await timed(requests, clients)
                if name.startswith(("200-chunk", "request to")):
                    continue
                bare = await load(session, direct, requests, seconds / 5, clients)
                ours, floor = (statistics.quantiles(ms, n=100, method="inclusive") for ms in (waits, bare))
                for p in (50, 99):
                    figures[f"added p{p} per {name}, ms"] = ours[p - 1] - floor[p - 1]
                if clients > 1:
                    figures["one worker: requests a second"] = rate
                    figures["one worker: resident memory, MB"] = server.megabytes()
            # Every other call fails, so that the rung is never left to rest.
            pairs = zip(*(bodies(answers, model="backed", user=user) for user in (FAILING, "")), strict=True)
            waits = await load(session, server.url, itertools.chain.from_iterable(pairs), seconds / 2)
            figures["median request that fails over, ms"] = statistics.median(waits[::2])
    return figures | {f"two workers: {name}": value for name, value in paired.items()}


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
        "--corpus", type=Path, help="has tasks.jsonl.gz and answers.jsonl.gz; else the sample"
    )
    parser.add_argument("--seconds", type=float, default=10, help="for each load")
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
        for name, start in starters.items():
            print(f"Measuring {name}", file=sys.stderr)
            measuring = measure(partial(start, url, Path(folder)), url, answers, options.seconds)
            columns.append(asyncio.run(measuring))
    heads = ["measure", *starters, *["ratio"] * (not options.alone)]
    print(f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for name in columns[0]:
        ours, *theirs = (column[name] for column in columns)
        cells = [f"{value:,.2f}" for value in (ours, *theirs)] + [f"{ours / value:.3f}" for value in theirs]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
