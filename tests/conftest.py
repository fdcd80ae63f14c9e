import io
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from fakes import Upstream, unlistened_socket
from hypothesis import settings

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_ambient_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("JEDI_ENDPOINTS", raising=False)
    # No test may fall through to the machine's own Docker daemon.
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")


@pytest.fixture
def upstream():
    server = Upstream()
    yield server
    server.close()


@pytest.fixture
def dead_url():
    with unlistened_socket() as held:
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.fixture
def ladder(upstream):
    """Writes ./jedi.toml with the priced rungs `small` and `large` on the scripted server."""
    path = Path("jedi.toml")
    rungs = (("small", 1, 2), ("large", 10, 20))
    path.write_text(
        'verifier = "evidence"\n'
        + "".join(
            f'[[rungs]]\nname = "{name}"\nbase_url = "{upstream.url}"\n'
            f"input_price = {i}\noutput_price = {o}\n"
            for name, i, o in rungs
        )
    )
    return path


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def verdicts(self):
        return [json.loads(line) for line in self.err.splitlines()]

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def jedi(monkeypatch, capsys):
    """Runs the command line in this process."""
    from jedi_ladder.cli import main

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["jedi", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def small_model():
    return "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory, small_model):
    """A two-layer model with random weights and a real tokenizer."""
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    from jedi_ladder.ladder.hardware import load_tokenizer, model_folder

    folder = tmp_path_factory.mktemp("toy")
    tokenizer = load_tokenizer(model_folder(small_model))
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = LlamaConfig(vocab_size=len(tokenizer), tie_word_embeddings=True, initializer_range=0.2, **sizes)
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    """Parts in which every wrong answer hedges, which any verifier can learn."""
    from fakes import write_rows

    folder = tmp_path_factory.mktemp("parts")
    for part, numbers in {"train": range(32), "validation": range(40, 48), "test": range(50, 58)}.items():
        rows = [
            {"task": f"What is {n} + 1?", "answer": text, "correct": right, "task_id": str(n), "model": "m"}
            for n in numbers
            for text, right in ((f"Surely, plainly {n + 1}.", True), (f"Maybe, perhaps {n + 2}.", False))
        ]
        write_rows(folder / f"{part}.jsonl", rows)
    return folder
