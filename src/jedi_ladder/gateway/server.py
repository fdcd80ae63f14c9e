"""The gateway as a process, or as several behind one port."""

import asyncio
import gc
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from jedi_ladder.api import AsyncJedi
from jedi_ladder.errors import ConfigError
from jedi_ladder.gateway.app import create_app
from jedi_ladder.gateway.guards import api_keys, is_loopback

# Longer than clients and load balancers keep an idle connection, so that they are the ones to close it.
_IDLE_SECONDS = 75
_BACKLOG = 2048


def serve(
    make: Callable[[], AsyncJedi], host: str, port: int, workers: int, say: Callable[[str], None]
) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in flight. Each worker calls `make`."""
    jedi = make()
    settings = jedi.config.server
    if not is_loopback(host) and not api_keys(settings):
        raise ConfigError(
            f"whoever reaches {host or 'this machine'} could spend on your rungs; "
            f"set {settings.api_keys_env} to one or more keys, or serve on 127.0.0.1"
        )
    # Built, loaded and bound here, so that a fault is one line and not the server's traceback.
    app = create_app(jedi)
    asyncio.run(jedi.load())
    listener = _listen(host, port)
    say(f"Serving on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/v1")
    options: dict[str, Any] = {
        "log_level": "warning",
        "access_log": False,
        "server_header": False,
        "proxy_headers": False,
        "ws": "none",
        "backlog": _BACKLOG,
        "timeout_keep_alive": _IDLE_SECONDS,
        "timeout_graceful_shutdown": settings.drain_timeout,
    }
    if workers == 1:
        # Once drained, uvicorn raises the signal again. This makes that a clean exit.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        uvicorn.Server(uvicorn.Config(_settled(app), **options)).run([listener])
        return
    del app, jedi
    gc.unfreeze()
    gc.collect()
    with tempfile.TemporaryDirectory(prefix="jedi-metrics-") as folder:
        os.environ.setdefault("PROMETHEUS_MULTIPROC_DIR", folder)
        options |= {"factory": True, "workers": workers, "timeout_worker_healthcheck": 60}
        _Workers(uvicorn.Config(partial(_worker_app, make), **options), [listener]).run()


class _Workers(Multiprocess):
    def terminate_all(self) -> None:
        # Left open here, the port would take connections that no draining worker will ever answer.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def _worker_app(make: Callable[[], AsyncJedi]) -> FastAPI:
    return _settled(create_app(make()))


def _settled(app: FastAPI) -> FastAPI:
    # What was made at start-up lives for good, and the collector would otherwise walk it again and again.
    gc.freeze()
    return app


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise ConfigError(
            f"cannot listen on {host}:{port} ({error.strerror}); change --host or --port"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
