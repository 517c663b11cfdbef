"""A stand-in for a model: it makes a script's tool calls, and hands the script what it is shown."""

import json
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, Protocol

Json = dict[str, Any]

SERVERS = ["contract", "env", "tracker", "vcs"]


@dataclass(frozen=True)
class Call:
    server: str
    tool: str
    arguments: Json


@dataclass(frozen=True)
class LookUp:
    """Asks what the model is told of a tool."""

    server: str
    tool: str


Step = Call | LookUp

# A script yields a step, and is sent the text that the client shows the model for it.
Script = Generator[Step, str, None]


class Client(Protocol):
    """An MCP client, and the API that it expects of a model."""

    # As `qarail init --client` takes it.
    name: str
    model: str
    program: Path

    def configure(self, home: Path, project: Path, url: str) -> dict[str, str]:
        """Points the client at the model at `url`, and returns the variables that it needs."""

    def arguments(self, prompt: str) -> list[str]:
        """The command line that runs `prompt` with nobody to ask."""

    def is_errand(self, request: Json) -> bool:
        """Whether `request` is no part of the conversation, such as one for a title."""

    def declaration(self, request: Json, asked: LookUp) -> str | None:
        """What `request` says of a tool, or `None` if the model has to ask the client."""

    def last_result(self, request: Json) -> str:
        """What `request` shows of the latest tool call."""

    def events(self, step: Step | None, turn: int) -> list[Json]:
        """The streamed answer that takes `step`, or that ends the conversation."""


class Model:
    def __init__(self, client: Client, script: Script | None) -> None:
        self.client = client
        self.script = script
        self.requests: list[Json] = []
        self.is_finished = False
        self.failure: Exception | None = None

    def answer(self, request: Json) -> list[Json]:
        step = None if self.client.is_errand(request) else self._next_step(request)
        return self.client.events(step, len(self.requests))

    def _next_step(self, request: Json) -> Step | None:
        self.requests.append(request)
        if self.script is None:
            self.is_finished = True
            return None
        try:
            if len(self.requests) == 1:
                step = next(self.script)
            else:
                step = self.script.send(self.client.last_result(request))
            while isinstance(step, LookUp) and (told := self.client.declaration(request, step)):
                step = self.script.send(told)
            return step
        except StopIteration:
            self.is_finished = True
        except Exception as failure:  # noqa: BLE001
            # This runs on the server's thread, so the main one raises it later.
            self.failure = failure
        return None


@contextmanager
def serving(model: Model) -> Iterator[str]:
    """Serves `model` on loopback, and gives its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if "count_tokens" in self.path:
                self.reply("application/json", json.dumps({"input_tokens": tokens_in(body)}))
                return
            stream = ""
            for event in model.answer(json.loads(body)):
                stream += f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
            self.reply("text/event-stream", stream)

        def reply(self, media_type: str, text: str) -> None:
            self.send_response(200)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def tokens_in(body: bytes) -> int:
    """An estimate on the high side: source code takes about three bytes to a token."""
    return len(body) // 2
