"""Time each command and the Python API on a small input and on ten times as much.

python benchmarks/interfaces.py [--tasks 200]

The tasks are made up, the rungs are an instant upstream on loopback, and the verifier is `evidence`. Each
command runs once, start-up included. benchmarks/gateway.py times `jedi serve`. Left out are `soup` and
`export`, which take a language model, and `pipeline`, which is the commands from `tasks` to `calibrate`.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import orjson
from aiohttp import web
from loopback import JEDI, completion, environment, json_reply, upstream

from jedi_ladder import Jedi

RUNGS = {"small": (0.6, 0.1), "large": (0.9, 2.0)}
SENTENCES, CALLS = 30, 200
GRADED = "--tasks tasks.jsonl --answers graded.jsonl"
COMMANDS = (
    "tasks given.jsonl --out tasks.jsonl",
    "generate --tasks tasks.jsonl --out answers.jsonl",
    "grade --tasks tasks.jsonl --answers answers.jsonl --out graded.jsonl",
    f"split {GRADED} --out parts",
    "train --verifier evidence --data parts --out trained",
    "calibrate trained --data parts",
    *(f"{command} {GRADED} --out {command}" for command in ("evaluate", "diagnose", "sweep", "tune")),
    "verify pairs.jsonl",
    "decide decisions.jsonl",
)


def question(a: int, b: int, sentences: int = 0) -> str:
    story = "".join(f"Shelf {n} of the shop was stocked on day {n % 28 + 1}. " for n in range(sentences))
    return f"{story}A box holds {a} pens. How many pens are in {b} boxes?"


def answer(a: int, b: int, sentences: int, slip: int = 0) -> str:
    steps = "".join(f"With {n} boxes there are {a} x {n} = {a * n} pens.\n" for n in range(2, sentences + 2))
    return f"{steps}So there are {a} x {b} = {a * b + slip} pens.\nFinal answer: {a * b + slip}"


async def reply(request: web.Request) -> web.Response:
    body = orjson.loads(await request.read())
    prompt = body["messages"][-1]["content"]
    chance = random.Random(body["model"] + prompt)
    if body.get("logprobs"):
        top = [{"token": token, "logprob": -chance.uniform(1, 4)} for token in ("A", "B", "Yes", "No")]
        read = completion("A")
        read["choices"][0]["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
        return json_reply(read)
    sizes = re.search(r"holds (\d+) pens.* in (\d+) boxes", prompt)
    a, b = map(int, sizes.groups()) if sizes else (2, 2)
    slip = (chance.random() > RUNGS[body["model"]][0]) * chance.randint(1, 9)
    return json_reply(completion(answer(a, b, prompt.count("Shelf") or chance.randint(0, 9), slip)))


def write_inputs(folder: Path, url: str, count: int) -> None:
    def write(name: str, rows: Iterable[dict]) -> None:
        (folder / name).write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))

    rungs = "".join(
        f'[[rungs]]\nname = "{name}"\nbase_url = "{url}"\ninput_price = {price}\noutput_price = {price}\n'
        for name, (_, price) in RUNGS.items()
    )
    (folder / "jedi.toml").write_text(f'verifier = "evidence"\n{rungs}')
    sizes = [(n + 2, random.Random(n).randint(12, 99)) for n in range(count)]
    write("given.jsonl", ({"prompt": question(a, b), "gold": str(a * b), "kind": "num"} for a, b in sizes))
    write("pairs.jsonl", ({"task": question(a, b), "answer": answer(a, b, a % 10)} for a, b in sizes))
    asked = {
        "kind": {"type": "choice", "instructions": "What is it?", "criteria": {"sum": None, "poem": None}}
    }
    write("decisions.jsonl", ({"model": "jedi", "state": question(*s), "questions": asked} for s in sizes))


def run(folder: Path, command: str, stdin: str = "") -> float:
    start = time.perf_counter()
    options = {"cwd": folder, "env": environment(), "input": stdin, "text": True, "capture_output": True}
    done = subprocess.run([*JEDI, *command.split()], **options)
    if done.returncode:
        sys.exit(f"jedi {command} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - start


def median_seconds(calls: Iterable[Callable[[], object]]) -> float:
    seconds = []
    for call in calls:
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def measures(folder: Path, url: str, tasks: int, scale: int) -> Iterator[tuple[str, float]]:
    folder.mkdir()
    write_inputs(folder, url, tasks * scale)
    sentences, sizes = SENTENCES * scale, range(2, CALLS + 2)
    for command in COMMANDS:
        yield f"`jedi {command.split()[0]}`, {tasks} tasks, s", run(folder, command)
    length = f"{SENTENCES} sentences each way"
    yield f"`jedi ask`, {length}, s", run(folder, "ask --threshold 0", question(7, 24, sentences))
    with Jedi(folder / "jedi.toml", threshold=0) as jedi:
        asks = (partial(jedi.ask, question(a, 24, sentences)) for a in sizes)
        yield f"`Jedi.ask`, {length}, ms", 1000 * median_seconds(asks)
        checks = (partial(jedi.verify, question(a, 24, sentences), answer(a, 24, sentences)) for a in sizes)
        yield f"`Jedi.verify`, {length}, ms", 1000 * median_seconds(checks)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tasks", type=int, default=200, help="in the small input; two rungs answer each")
    tasks = parser.parse_args().tasks
    os.environ.pop("JEDI_ENDPOINTS", None)
    with upstream(reply) as url, tempfile.TemporaryDirectory() as name:
        home = Path(name)
        write_inputs(home, url, 0)
        run(home, "doctor")  # once unmeasured, so that files are compiled and cached
        print("| interface, small input, unit | small | tenfold | ratio |\n|---|---|---|---|")
        for command in ("--help", "init --config new.toml", "doctor"):
            print(f"| `jedi {command.split()[0]}`, s | {run(home, command):.2f} | | |")
        both = (measures(home / str(scale), url, tasks, scale) for scale in (1, 10))
        for (label, small), (_, tenfold) in zip(*both, strict=True):
            print(f"| {label} | {small:.2f} | {tenfold:.2f} | {tenfold / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
