"""`jedi serve`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from jedi_ladder.cli.ladders import ladder_options, open_ladder
from jedi_ladder.cli.options import COUNT, starting_up

if TYPE_CHECKING:
    from jedi_ladder.api import AsyncJedi


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on. Any but loopback needs keys.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="0 picks a free one.")
@click.option("--workers", default=1, type=COUNT, help="Processes, each with its own copy of the verifier.")
@ladder_options
def serve(host: str, port: int, workers: int, **settings: Any) -> None:
    """Serve the ladder as an OpenAI-compatible API.

    Clients must send one of the keys in JEDI_API_KEYS (comma-separated), if that is set.
    """
    with starting_up():
        from jedi_ladder.gateway import server

    server.serve(partial(_opened, settings), host, port, workers, partial(click.echo, err=True))


def _opened(settings: dict[str, Any]) -> "AsyncJedi":
    with starting_up():
        return open_ladder(**settings)
