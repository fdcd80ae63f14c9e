"""A model behind an OpenAI-compatible server. The ladder, `jedi generate` and the judge all use it."""

import asyncio
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import httpx2
import openai
import orjson

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.complaints import Complaints
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.events import EventReader
from jedi_ladder.ladder.replies import as_chunk, parse, read_reply
from jedi_ladder.ladder.rung import Chunk, Listener
from jedi_ladder.ladder.task import CAP_FIELDS, Answer, Task

_CONNECT_SECONDS = 5
# Many servers drop an idle connection after 5 s. One that is reused just then fails its request.
_POOL = httpx2.Limits(max_connections=0, keepalive_expiry=4)
_LONGEST_REPLY = 128 * 2**20
# Reading to the body's end lets the connection be used again, which is worth a short wait.
_SECONDS_AFTER_DONE = 0.2


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, Any]:
        """Fixed, because the SDK would send the headers in OPENAI_* variables to every rung."""
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "jedi-ladder"}


class Upstream:
    def __init__(self, config: RungConfig) -> None:
        self._config = config
        key = config.api_key()
        self._complaints = Complaints(config, key)
        self._headers: dict[str, Any] = {"Authorization": f"Bearer {key}" if key else openai.omit}
        # OpenAI's reasoning models refuse the older name, and all of its models take the newer.
        at_openai = urlsplit(config.base_url).hostname == "api.openai.com"
        self._cap_field = config.cap_field or ("max_completion_tokens" if at_openai else None)
        self._client = _Client(
            base_url=config.base_url,
            # Given no key, the SDK would take OPENAI_API_KEY. The header above replaces this one.
            api_key="unused",
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(follow_redirects=False, limits=_POOL),
        )

    async def ask(self, task: Task) -> Answer:
        pieces: list[bytes] = []
        await self._post(self._body(task), pieces.append)
        return self._answer(b"".join(pieces), task)

    async def stream(self, task: Task, hear: Listener) -> None:
        body = self._body(task) | {"stream": True}
        if self._config.stream_usage:
            body["stream_options"] = {**task.params.get("stream_options", {}), "include_usage": True}
        reader, done = EventReader(), False

        def take(events: list[bytes]) -> float | None:
            nonlocal done
            chunks: list[Chunk] = []
            try:
                for event in events:
                    if done := done or event == b"[DONE]":
                        return _SECONDS_AFTER_DONE
                    chunks.append(self._chunk(event))
            finally:
                if chunks:
                    hear(chunks)
            return self._config.stall_timeout if events else None

        await self._post(body, lambda piece: take(reader.feed(piece)))
        try:
            last = [event for event in reader.close() if event == b"[DONE]" or parse(event)]
        except RungError:
            last = []  # the body ended inside an event
        take(last)
        if reader.other:
            hear([as_chunk(self._answer(b"".join(reader.other), task).completion)])

    async def post(self, path: str, body: dict[str, Any]) -> Any:
        """The JSON reply of another of the server's routes."""
        pieces: list[bytes] = []
        await self._post(body, pieces.append, path)
        return parse(b"".join(pieces))

    async def aclose(self) -> None:
        await self._client.close()

    def _body(self, task: Task) -> dict[str, Any]:
        body = {**task.params, "model": self._config.model_id, "messages": task.messages}
        body.pop("stream_options", None)
        if self._cap_field and task.token_cap:
            body = {k: v for k, v in body.items() if k not in CAP_FIELDS} | {self._cap_field: task.token_cap}
        return body

    def _answer(self, raw: bytes, task: Task) -> Answer:
        reply = parse(raw)
        if isinstance(reply, dict) and (reply.get("error") or reply.get("object") == "error"):
            raise self._complaints.error(200, reply, {})
        if answer := read_reply(reply, task, self._config.model_id):
            return answer
        said = self._complaints.quote(reply)
        raise RungError(f"it sent no chat completion ({said}); check base_url and model")

    def _chunk(self, event: bytes) -> Chunk:
        chunk = parse(event)
        if type(chunk) is not dict or chunk.get("error") or ("choices" not in chunk and "message" in chunk):
            raise self._complaints.error(200, chunk, {})
        return chunk

    async def _post(
        self, body: dict[str, Any], take: Callable[[bytes], float | None], path: str = "/chat/completions"
    ) -> None:
        """Give `take` the reply, piece by piece. It may return the seconds to wait for the next piece."""
        config, clock = self._config, asyncio.get_running_loop().time
        due = end = clock() + config.timeout
        size = 0
        try:
            async with asyncio.timeout_at(end) as limit:
                response = await self._client.post(
                    f"{config.base_url}{path}",  # whole, since the SDK is slow to join the two
                    cast_to=httpx2.Response,
                    content=orjson.dumps(body),
                    options={"headers": self._headers},
                    stream=True,
                    stream_cls=openai.AsyncStream[Any],
                )
                assert isinstance(response, httpx2.Response)
                try:
                    async for piece in response.aiter_bytes():
                        if (size := size + len(piece)) > _LONGEST_REPLY:
                            raise RungError("its reply is over 128 MiB; set a token cap")
                        if patience := take(piece):
                            wanted = min(end, clock() + patience)
                            # Moving the timer at every chunk is costly, so it may be a hundredth out.
                            if abs(wanted - due) > patience / 100:
                                limit.reschedule(due := wanted)
                finally:
                    await response.aclose()
        except TimeoutError:
            key = "timeout" if due == end else "stall_timeout"
            raise RungError(f"it timed out after {getattr(config, key):g} s; raise its {key}", 408) from None
        except openai.APIStatusError as error:
            said = {"error": error.body} if isinstance(error.body, dict | list) else _plain(error)
            raise self._complaints.error(error.status_code, said, error.response.headers) from None
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            cause = self._complaints.quote(error.__cause__ or error)
            raise RungError(
                f"cannot reach {config.base_url} ({cause}); start its server, or correct base_url"
            ) from None


def _plain(error: openai.APIStatusError) -> object:
    """The words of an error that is bare text. A proxy's web page is not worth quoting."""
    text = str(error.body or "")
    return None if text.startswith("<") or not text else {"error": text}
