"""What a server's error means for the climb, told without its key."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.capability import OVERFLOW_CODE
from jedi_ladder.ladder.config import RungConfig

_OVERFLOW = re.compile(
    r"context.{0,40}(?:length|size|window|limit)|(?:length|size|window).{0,40}context|maximum context"
    r"|(?:prompt|input).{0,30}too (?:long|large)|too many (?:input )?tokens|token count.{0,40}exceed",
    re.I,
)
# Some servers answer 400 when the account is at fault.
_ACCOUNT = re.compile(r"api.?key|credit|billing|quota|valid model|model.{0,60}not (?:found|exist)", re.I)
_OWN_LIMIT = re.compile(
    r"support|unrecognized|unknown (?:param|field|arg)|not (?:permitted|allowed|enabled|implemented)| --\w"
    r"|max_\w*tokens|template|alternate|multi.?modal|vision|grammar|only one|at most \d+ image",
    re.I,
)
# llama.cpp answers 500 to these. Taken for outages, one client's requests would rest the rung for everyone.
_REFUSAL = re.compile(
    r"input is not supported|failed to parse (?:tools|messages)|roles must alternate|requires --\w", re.I
)
_MISTAKE = re.compile(r"invalid(?!_request)|malformed|must|missing|required|expected|not (?:a )?valid", re.I)
_MASKED_KEY = re.compile(r"(?<!\S)\S*(?:\*{3}|\w\.{3}\w)\S*")


class Complaints:
    def __init__(self, config: RungConfig, key: str | None) -> None:
        self._config, self._key = config, key

    def quote(self, said: object) -> str:
        """The message of an error body, which may be flat or nested, and may hold some of the key."""
        text = " ".join(str(_fields(said).get("message", said)).split())
        if self._key:
            text = _MASKED_KEY.sub("[key]", text.replace(self._key, "[key]")[:300])
        return text[:300]

    def error(self, status: int, body: object, headers: Mapping[str, str]) -> RungError:
        """`status` is 200 for an error that came in place of an answer."""
        fields, config = _fields(body), self._config
        message = self.quote(body) if fields else ""
        code, param, kind = (
            self.quote(value) if isinstance(value := fields.get(name), str) else None
            for name in ("code", "param", "type")
        )
        words = f"{message} {code} {kind}"
        told = f"HTTP {status}" if status != 200 else "it sent an error"
        said = f"{told} ({message})" if message else told
        if status == 200 and fields.get("code") in range(400, 600):
            status = int(str(fields["code"]).partition(".")[0])
        if status == 500 and _REFUSAL.search(message):
            status = 400
        if status in (401, 403):
            # What the server said is left out: some quote part of the key.
            key = config.api_key_env
            said, remedy = told, f"check the key in {key}" if key else "it wants a key, so set api_key_env"
        elif status == 404:
            remedy = f"check that {config.base_url} is the API's address and serves {config.model_id!r}"
        elif status in (402, 429):
            remedy = "wait, or raise the account's quota"
        elif _OVERFLOW.search(words):
            remedy = "shorten the prompt, or set its context_size"
            return RungError(f"{said}; {remedy}", 400, code=OVERFLOW_CODE, param="messages")
        elif status in (400, 413, 422):
            if _ACCOUNT.search(words):
                return RungError(f"{said}; check the rung's account and model", 403)
            doubt = None if status == 413 or _OWN_LIMIT.search(words) else int(not _MISTAKE.search(words))
            remedy = "correct the request or the rung's model"
            return RungError(f"{said}; {remedy}", status, doubt=doubt, code=code, param=param)
        elif 300 <= status < 400:
            remedy = "set base_url to the address that it redirects to"
        else:
            remedy = "see the server's log, or try later"
        return RungError(f"{said}; {remedy}", status, retry_after(headers))


def _fields(body: object) -> dict[str, object]:
    """The innermost object of an error body, with its text as `message`."""
    fields: dict[str, object] = {}
    while isinstance(body, dict | list) and body:
        if isinstance(body, list):
            body = body[0]
            continue
        fields = body
        body = body.get("error") or body.get("message") or body.get("detail") or body.get("msg")
    return {**fields, "message": body} if fields and body else fields


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks us to wait: given in milliseconds, in seconds, or as a date."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError, OverflowError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
