import http.client
import json
import socket
import threading
from contextlib import ExitStack

import openai
import pytest
import uvicorn
from fakes import ReadsTheScore

from jedi_ladder import AsyncJedi
from jedi_ladder.gateway import app


class Client(openai.OpenAI):
    """The official client. `served` is what the gateway reported, and `raw` sends anything at all."""

    def connect(self):
        return http.client.HTTPConnection(self.base_url.host, self.base_url.port, timeout=30)

    def raw(self, path, body=None, **headers):
        connection = self.connect()
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, data, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response


@pytest.fixture
def gateway(ladder, upstream, monkeypatch):
    """Starts the real server on the `ladder` file, with further lines for its first rung and its end."""
    upstream.replies.update(small="draft 0.4", large="final")
    monkeypatch.delenv("JEDI_API_KEYS", raising=False)
    served = []
    record = app.Watch.record
    monkeypatch.setattr(app.Watch, "record", lambda self, one: (served.append(one), record(self, one)))

    def start(more="", small="", verifier=None):
        text = ladder.read_text().replace('name = "small"\n', f'name = "small"\n{small}\n')
        ladder.write_text(f'{text}\n{more}\n[log]\nenabled = false\nlevel = "warning"\n')
        application = app.create_app(AsyncJedi(verifier=verifier or ReadsTheScore()))
        server = uvicorn.Server(uvicorn.Config(application, log_level="error", ws="none"))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        client = stack.enter_context(Client(base_url=url, api_key="mine", timeout=30))
        client.served = served
        return client

    with ExitStack() as stack:
        yield start
        upstream.closing.set()


@pytest.fixture
def client(gateway):
    return gateway()
