"""`jedi serve`."""

from typing import Any

import click

from jedi_ladder.cli.options import configured, say, threshold_option, verifier_options
from jedi_ladder.errors import ConfigError


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="0 picks a free one.")
@threshold_option
@verifier_options
def serve(host: str, port: int, **settings: Any) -> None:
    """Serve the ladder as an OpenAI-compatible API."""
    import socket

    import uvicorn

    from jedi_ladder.api import AsyncJedi
    from jedi_ladder.gateway.app import create_app
    from jedi_ladder.gateway.guards import is_loopback
    from jedi_ladder.verify.load import load_verifier

    config = configured(**settings)
    # Loaded and bound here, so that a fault is one line and not the server's traceback.
    jedi = AsyncJedi(config, verifier=load_verifier(config.verifier, config.trust_verifier_code))
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise ConfigError(
            f"cannot listen on {host}:{port} ({error.strerror}); change --host or --port"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not is_loopback(host):
        say("warning: Jedi asks for no key, so whoever reaches this address can spend on your rungs")
    say(f"Serving on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/v1")
    uvicorn.Server(uvicorn.Config(create_app(jedi), log_level="warning", access_log=False)).run([listener])
