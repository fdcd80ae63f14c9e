"""A model behind an OpenAI-compatible server. The ladder, `jedi generate` and the judge all use it."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import openai
import orjson

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.replies import error_message, read_reply
from jedi_ladder.ladder.task import CAP_FIELDS, Answer, Task

_CONNECT_SECONDS = 5


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, Any]:
        """Fixed, because the SDK would send the headers in OPENAI_* variables to every rung."""
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "jedi-ladder"}


class Upstream:
    def __init__(self, config: RungConfig) -> None:
        self._config = config
        self._key = config.api_key()
        self._headers: dict[str, Any] = {"Authorization": f"Bearer {self._key}" if self._key else openai.omit}
        self._client = _Client(
            base_url=config.base_url,
            # Given no key, the SDK would take OPENAI_API_KEY. The header above replaces this one.
            api_key="unused",
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(follow_redirects=False),
        )

    async def ask(self, task: Task) -> Answer:
        body = {**task.params, "model": self._config.model_id, "messages": task.messages}
        if task.token_cap and self._config.cap_field:
            body = {k: v for k, v in body.items() if k not in CAP_FIELDS} | {
                self._config.cap_field: task.token_cap
            }
        try:
            async with asyncio.timeout(self._config.timeout):
                raw = await self._client.post(
                    "/chat/completions",
                    cast_to=bytes,
                    content=orjson.dumps(body),
                    options={"headers": self._headers},
                )
        except TimeoutError:
            raise RungError(
                f"it timed out after {self._config.timeout:g} s; raise its timeout", 408
            ) from None
        except openai.APIStatusError as error:
            raise self._refusal(error) from None
        except openai.APIConnectionError as error:
            cause = self._quote(error.__cause__ or error)
            raise RungError(
                f"cannot reach {self._config.base_url} ({cause}); start its server, or correct base_url"
            ) from None
        try:
            reply = orjson.loads(raw)
        except orjson.JSONDecodeError:
            raise RungError("its reply is not JSON; point base_url at the API, not at a web page") from None
        if answer := read_reply(reply, task, self._config.model_id):
            return answer
        raise RungError(f"it sent no chat completion ({self._quote(reply)}); check base_url and model")

    async def aclose(self) -> None:
        await self._client.close()

    def _quote(self, said: object) -> str:
        text = error_message(said)
        return (text.replace(self._key, "[key]") if self._key else text)[:200]

    def _refusal(self, error: openai.APIStatusError) -> RungError:
        status, config = error.status_code, self._config
        said = f" ({self._quote(error.body)})" if isinstance(error.body, dict) else ""
        if status in (401, 403):
            # What the server said is left out: some quote part of the key.
            key = config.api_key_env
            said, remedy = "", f"check the key in {key}" if key else "it wants a key, so set api_key_env"
        elif status == 404:
            remedy = f"check that {config.base_url} is the API's address and serves {config.model_id!r}"
        elif status in (402, 429):
            remedy = "wait, or raise the account's quota"
        elif status < 400:
            remedy = "set base_url to the address that it redirects to"
        else:
            remedy = (
                "correct the request or the rung's model"
                if status < 500
                else "see the server's log, or try later"
            )
        return RungError(f"HTTP {status}{said}; {remedy}", status, retry_after(error.response.headers))


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks us to wait: given in milliseconds, in seconds, or as a date."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
