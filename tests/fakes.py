"""A scripted OpenAI-compatible server on loopback, and in-memory rungs and verifiers."""

import json
import select
import socket
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from jedi_ladder.errors import VerifierError
from jedi_ladder.ladder.policy import Score
from jedi_ladder.ladder.task import Answer


def completion(content, finish="stop", usage=(10, 20), **message):
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
    }
    return {
        "id": "c1",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "choices": [choice],
        "usage": counts,
    }


@dataclass
class Raw:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def chunk(content=None, finish=None, index=0, **delta):
    delta = delta if content is None else {"content": content, **delta}
    choice = {"index": index, "delta": delta, "finish_reason": finish}
    return {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}


class Events:
    """A stream. A step is text for a chunk, an event, bytes to send as they are, or a function to call."""

    def __init__(self, *steps):
        self.steps = steps


END = (chunk(finish="stop"), b"data: [DONE]\n\n")


def until(condition):
    """Wait for something that another thread does."""
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise AssertionError("it never happened")


class Upstream(ThreadingHTTPServer):
    """`replies` maps a model to text, a body, `Raw`, `Events`, or a function of the request giving one."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests = {}, []
        self.closing, self.hung_up = threading.Event(), threading.Event()
        self.connections = {}
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def hang(self, request=None):
        """Give no answer. `hung_up` is set when the caller stops waiting for one."""
        connection = self.connections[threading.get_ident()]
        for _ in range(6000):
            if self.closing.is_set():
                break
            if select.select([connection], [], [], 0.01)[0]:
                self.hung_up.set()
                break
        return "too late"

    def asked(self):
        return [request["body"]["model"] for request in self.requests]

    def handle_error(self, request, address):
        pass  # a client that timed out has hung up

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append({"path": self.path, "headers": headers, "body": body})
        self.server.connections[threading.get_ident()] = self.connection
        reply = self.server.replies.get(body["model"], Raw({"error": {"message": "no such model"}}, 404))
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, Events):
            return self._stream(reply.steps)
        reply = completion(reply) if isinstance(reply, str) else reply
        reply = reply if isinstance(reply, Raw) else Raw(reply)
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(data),
            **reply.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
        return None

    def _stream(self, steps):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for step in steps:
            if callable(step):
                step()
                continue
            step = chunk(step) if isinstance(step, str) else step
            self.wfile.write(step if isinstance(step, bytes) else f"data: {json.dumps(step)}\n\n".encode())

    def log_message(self, *_):
        pass


def unlistened_socket():
    """A loopback port that is ours, and refuses every connection."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


class Scripted:
    """A model that gives one answer, or raises one error."""

    def __init__(self, reply):
        self.reply, self.calls = Answer(reply) if isinstance(reply, str) else reply, 0

    async def ask(self, task):
        self.calls += 1
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply

    async def aclose(self):
        pass


class ReadsTheScore:
    """A verifier for answers that end with their own score."""

    name = "scripted"

    def anticipate(self, task, written=""):
        pass

    async def score(self, task, answer, setting=None):
        if answer.shown == "unscorable":
            raise VerifierError("the verifier broke")
        return Score(0.9 if answer.tool_calls else float(answer.text.split()[-1]), ("scripted",))


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
