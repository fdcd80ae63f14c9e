"""What a request must pass before it can spend money or read figures."""

import asyncio
import codecs
import hashlib
import hmac
import ipaddress
import os
from collections.abc import Callable, Sequence
from typing import Any

import orjson
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Receive, Scope, Send

from jedi_ladder.errors import ConfigError
from jedi_ladder.gateway.wire import Failure
from jedi_ladder.ladder.config import ServerConfig

_BODY_SECONDS = 60
_SETTINGS = "jedi.settings"
_DEFAULTS = ServerConfig()


def api_keys(config: ServerConfig) -> list[str]:
    keys = [key.strip() for key in os.environ.get(config.api_keys_env, "").split(",") if key.strip()]
    if not keys and "api_keys_env" in config.model_fields_set:
        raise ConfigError(f"{config.api_keys_env} is not set; export the gateway's keys in it, with commas")
    return keys


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _may_be_a_site(host: bytes) -> bool:
    """Whether someone else could own this name, and point it at this machine."""
    name = host.partition(b":")[0].lower()
    local = name.endswith((b".localhost", b".internal")) or name.replace(b".", b"").isdigit()
    return b"." in name and not local


def _digest(key: bytes) -> bytes:
    """Digests have one length, so that comparing them does not tell a key's."""
    return hashlib.sha256(key).digest()


class Gate:
    """Every route is behind this, but for `open_routes`. It counts the posts that are in flight."""

    def __init__(
        self,
        app: ASGIApp,
        config: ServerConfig,
        keys: Sequence[str],
        open_routes: Sequence[BaseRoute],
        refused: Callable[[int], None],
    ) -> None:
        self._app, self._config, self._open_routes, self._refused = app, config, open_routes, refused
        self._keys = [_digest(os.fsencode(key)) for key in keys]
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, counts = dict(scope["headers"]), scope["method"] == "POST"
        failure = self._check_key(headers) if self._keys else self._check_site(headers)
        if failure and any(route.matches(scope)[0] is Match.FULL for route in self._open_routes):
            failure = None
        if not failure and counts and self._in_flight >= self._config.max_in_flight:
            message = f"{self._in_flight} requests are in flight; try again, or raise max_in_flight"
            again = {"retry-after": "1", "x-should-retry": "true"}
            failure = Failure(429, message, "rate_limit_exceeded", headers=again)
        if failure:
            self._refused(failure.status)
            return await failure.response()(scope, receive, send)
        scope[_SETTINGS] = self._config
        self._in_flight += counts
        try:
            await self._app(scope, receive, send)
        finally:
            self._in_flight -= counts

    def _check_key(self, headers: dict[bytes, bytes]) -> Failure | None:
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        given = _digest(key.strip())
        # Every key is compared, so that the time does not tell which one matched.
        if sum(hmac.compare_digest(given, known) for known in self._keys) and scheme.lower() == b"bearer":
            return None
        message = "the API key is missing or wrong; send one of the gateway's as Authorization: Bearer KEY"
        return Failure(401, message, "invalid_api_key", headers={"www-authenticate": "Bearer"})

    def _check_site(self, headers: dict[bytes, bytes]) -> Failure | None:
        """Any web page can reach a loopback port. Its browser says where the page is from."""
        host, origin = headers.get(b"host", b""), headers.get(b"origin")
        if (origin is None or origin.partition(b"://")[2] == host) and not _may_be_a_site(host):
            return None
        remedy = f"call Jedi from a program at localhost, or set {self._config.api_keys_env}"
        return Failure(403, f"requests that may come from other web pages are refused; {remedy}")


async def read_json_body(request: Request) -> Any:
    mib = request.scope.get(_SETTINGS, _DEFAULTS).max_body_mib
    body, size = bytearray(), int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            pieces = request.stream()
            while size <= mib * 2**20 and (piece := await anext(pieces, None)) is not None:
                body += piece
                size = len(body)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(
            408, f"the body did not arrive whole in {_BODY_SECONDS} s; send it again"
        ) from None
    if size > mib * 2**20:
        raise HTTPException(413, f"the request is over {mib} MiB; send less, or raise max_body_mib")
    try:
        return orjson.loads(body[3:] if body.startswith(codecs.BOM_UTF8) else body)
    except orjson.JSONDecodeError as error:
        raise HTTPException(400, f"the body is not JSON ({error.msg}); send one JSON object") from None
