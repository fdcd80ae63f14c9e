"""One request's climb, tied to its client: the reply, keep-alives, and the end when the client leaves."""

import asyncio
import os
import time
from dataclasses import replace

from fastapi import Response
from starlette.types import Receive, Scope, Send

from jedi_ladder.api import Route
from jedi_ladder.gateway.asked import Asked
from jedi_ladder.gateway.watch import Served, Watch
from jedi_ladder.gateway.wire import Failure, failure_of, json_response
from jedi_ladder.ladder.replies import as_chunk
from jedi_ladder.ladder.rung import Chunk
from jedi_ladder.ladder.trace import Attempt, Trace

CLIENT_LEFT = 499
# A write costs more than all else that is done to a chunk, and no reader is quicker than this.
_SECONDS_BETWEEN_WRITES = 0.015
_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


class Exchange(Response):
    """A stream's headers wait for its first bytes, so that a ladder that fails quickly gets a true status."""

    def __init__(self, asked: Asked, route: Route, watch: Watch, keep_alive: float) -> None:
        self.background = None
        self._asked, self._route, self._watch, self._keep_alive = asked, route, watch, keep_alive
        self._id = f"req_{os.urandom(16).hex()}"
        self._attempts: list[Attempt] = []
        self._trace: Trace | None = None
        self._status = CLIENT_LEFT
        self._unsent: list[bytes] = []
        self._wake = asyncio.Event()
        self._streaming = self._shown = False
        self._next_write = 0.0
        self._loop = asyncio.get_running_loop()
        self._ticker: asyncio.TimerHandle | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        asked, route, start = self._asked, self._route, time.perf_counter()
        show = self._show if asked.dialect.body.stream else None
        climb = asyncio.create_task(
            route.jedi.run(asked.task, asked.threshold, route.rung, self._attempts.append, asked.limits, show)
        )
        climb.add_done_callback(lambda _: self._wake.set())
        # The body has been read, so the next message can only say that the client has gone.
        leaving = asyncio.ensure_future(receive())
        leaving.add_done_callback(lambda _: climb.cancel())
        if show:
            self._tick_later()
        try:
            while not climb.done():
                await self._wake.wait()
                self._wake.clear()
                if self._unsent and not climb.done():
                    await self._send_events(send, more=True)
            if not climb.cancelled():
                await self._finish(climb, scope, receive, send)
        except asyncio.CancelledError:
            self._status = 503  # the server stopped waiting for this request
            climb.cancel()
            await asyncio.wait([climb], timeout=1)
            raise
        finally:
            leaving.cancel()
            climb.cancel()
            if self._ticker:
                self._ticker.cancel()
            seconds, endpoint = time.perf_counter() - start, asked.dialect.endpoint
            served = (self._trace, self._attempts, self._status, seconds)
            self._watch.record(Served(self._id, endpoint, route.ladder, route.jedi, asked.task, *served))

    def _show(self, chunks: list[Chunk]) -> None:
        self._shown = True
        self._queue(self._asked.dialect.events(chunks))

    def _queue(self, data: bytes) -> None:
        if not self._unsent:
            if self._loop.time() < self._next_write:
                self._loop.call_at(self._next_write, self._wake.set)
            else:
                self._wake.set()
        self._unsent.append(data)

    def _tick_later(self) -> None:
        self._ticker = self._loop.call_later(self._keep_alive, self._tick)

    def _tick(self) -> None:
        self._queue(b": keep-alive\n\n")
        self._tick_later()

    async def _finish(self, climb: asyncio.Task[Trace], scope: Scope, receive: Receive, send: Send) -> None:
        dialect, whole = self._asked.dialect, None
        if error := climb.exception():
            failure = failure_of(error)
            whole = self._fail(replace(failure, receipt={"id": self._id, **(failure.receipt or {})}))
        else:
            trace = self._trace = climb.result()
            self._status = 200
            receipt = {"id": self._id, **trace.receipt()}
            if not dialect.body.stream:
                whole = json_response(dialect.whole(trace, receipt))
            elif trace.stop_reason == "interrupted":
                message = f"the answer was cut off. {trace.rung}: {trace.attempts[-1].error}"
                self._fail(Failure(502, message, "stream_interrupted", receipt=receipt))
            else:
                if not self._shown:
                    self._show(_held_chunks(trace))
                self._queue(dialect.ending(trace, receipt))
        if whole:
            whole.raw_headers.append((b"x-request-id", self._id.encode()))
            await whole(scope, receive, send)
        else:
            await self._send_events(send, more=False)

    def _fail(self, failure: Failure) -> Response | None:
        self._status = failure.status
        if not (self._streaming or self._shown):
            return failure.response()
        self._queue(self._asked.dialect.failed(failure))
        return None

    async def _send_events(self, send: Send, more: bool) -> None:
        if not self._streaming:
            self._streaming = True
            headers = [*_STREAM_HEADERS, (b"x-request-id", self._id.encode())]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
        data, self._unsent = b"".join(self._unsent), []
        self._next_write = self._loop.time() + _SECONDS_BETWEEN_WRITES
        await send({"type": "http.response.body", "body": data, "more_body": more})


def _held_chunks(trace: Trace) -> list[Chunk]:
    """An answer that was held back, as one chunk to each choice. Their finish reasons follow later."""
    chunk = as_chunk(trace.answer.completion)
    chunk.pop("usage", None)
    chunk["model"] = chunk.get("model") or trace.answer.model
    return [chunk | {"choices": [choice | {"finish_reason": None}]} for choice in chunk["choices"]]
