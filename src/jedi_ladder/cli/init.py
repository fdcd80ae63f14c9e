"""`jedi init`."""

from pathlib import Path

import click

from jedi_ladder.cli.options import PATH
from jedi_ladder.errors import InputError

_EXAMPLE = """\
# Jedi's ladder. Edit the rungs, then check them with `jedi doctor`. Unknown keys are errors.

# An answer is accepted when P(correct) is at least this. 0 is cheapest, and 1 always reaches the top.
threshold = 0.7

# "evidence" (no torch), "lm", "full" (both), a folder or a Hub id.
# The default is "full" with the [local] extra, and "evidence" without it.
# verifier = "full"

# Rungs go from cheap to expensive. The last one's answer is always accepted.
[[rungs]]
name = "small"
base_url = "http://localhost:11434/v1"  # any OpenAI-compatible server; this is Ollama's address
model = "llama3.1:8b"                   # default: the name
input_price = 0                         # dollars per million tokens; without prices, cost is null
output_price = 0
# timeout = 300                         # seconds, after which the rung is passed
# context_size = 4096                   # tokens; a longer prompt skips this rung
# images = false                        # skip this rung for requests with images; likewise tools = false

[[rungs]]
name = "large"
base_url = "https://api.openai.com/v1"
model = "gpt-4o"
api_key_env = "OPENAI_API_KEY"          # the variable that holds the key; only this rung gets it
input_price = 2.50
output_price = 10
cached_input_price = 1.25

# A rung can also run inside Jedi, with the [local] extra:
# [[rungs]]
# name = "tiny"
# in_process = true
# model = "HuggingFaceTB/SmolLM2-360M-Instruct"

# The rungs above are the ladder "jedi". A request's `model` can also name another ladder, or an alias:
# [ladders.careful]
# rungs = ["small", "large"]
# threshold = 0.9
#
# [aliases]
# "gpt-4o" = "jedi"
"""


@click.command()
@click.option("--config", type=PATH, default="jedi.toml", help="The file to write.")
def init(config: Path) -> None:
    """Write a commented jedi.toml."""
    try:
        with config.open("x", encoding="utf-8") as file:
            file.write(_EXAMPLE)
    except FileExistsError:
        raise InputError(f"{config} is already there; edit it, or name another file with --config") from None
    click.echo(f"Wrote {config}. Edit its rungs, then run `jedi doctor`.")
