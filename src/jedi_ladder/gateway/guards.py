"""What a request must pass before it can spend money."""

import ipaddress
from typing import Any

import orjson
from fastapi import HTTPException, Request

MAX_BODY_BYTES = 32 * 2**20


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def refuse_other_sites(request: Request) -> None:
    """Any web page can post to a loopback port. Its browser says where the page is from."""
    origin = request.headers.get("origin")
    if origin is None:
        return
    host = origin.partition("://")[2]
    # A page can point its own name at this machine, so matching the Host header is not enough.
    if host != request.headers.get("host") or not is_loopback(host.rpartition(":")[0] or host):
        raise HTTPException(403, "requests from other web pages are refused; call Jedi from a program")


async def read_json_body(request: Request) -> Any:
    refuse_other_sites(request)
    too_large = HTTPException(413, f"the request is over {MAX_BODY_BYTES // 2**20} MiB; send less")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise HTTPException(400, f"the body is not JSON ({error.msg}); send one JSON object") from None
