"""The HTTP side that the five servers share."""

import itertools
import json
import re
import select
import socket
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .script import Failure, Reply

KEY = "loopback-7f3a9c1e5b2d4680"
FINISHING = object()
"""Yielded by `events` between the content and the events that finish the reply."""

_numbers = itertools.count(1)


class Refused(Exception):
    """The provider would answer this request with a 400."""


def require(condition, message):
    if not condition:
        raise Refused(message)


def require_name(name):
    require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), f"Invalid function name {name!r}")


def require_keys(value, allowed, what):
    require(set(value) <= set(allowed), f"Unknown fields in {what}: {sorted(set(value) - set(allowed))}")


def walk(value):
    """Every dict inside a JSON value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from walk(item)


def require_object_schema(schema):
    require(schema.get("type") == "object", "A tool's schema must have type 'object'")
    require(not {"anyOf", "oneOf", "allOf"} & set(schema), "A tool's schema can't have a union at the top")


def unique(prefix):
    """An id that no other server in the process gives out."""
    return f"{prefix}{next(_numbers):06d}"


class ProviderServer:
    """Answers each valid request with the next scripted turn: a string, a `Reply` or a `Failure`."""

    model: str
    """The LiteLLM name that speaks this format."""
    overflow: Failure
    """What this provider answers to a prompt that is too long."""
    base_path = ""
    content_type = "text/event-stream"

    def __init__(self, *turns):
        self.requests = []
        """The JSON body of each chat request."""
        self.refused = []
        """Why each invalid request was refused."""
        self.holding = threading.Event()
        self.disconnected = threading.Event()
        """Set when the client hangs up on a held reply."""
        self._released = threading.Event()
        self._turns = deque()
        self._connections = set()
        self.script(*turns)
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.provider = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def options(self):
        return {"api_base": self.url + self.base_path, "api_key": KEY}

    def script(self, *turns):
        self._turns.extend(Reply(turn) if isinstance(turn, str) else turn for turn in turns)

    def release(self):
        """Let held replies finish."""
        self._released.set()

    def close(self):
        self.release()
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.close()

    def check(self, body):
        """Raise `Refused` where the provider would."""
        raise NotImplementedError

    def events(self, reply, body):
        raise NotImplementedError

    def error(self, failure):
        raise NotImplementedError

    def encode(self, event):
        return f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"

    def lookup(self, path, body):
        """The answer to a request that is not a chat request, or None."""
        return

    def _next_turn(self, body, key):
        self.requests.append(body)
        if key != KEY:
            # Real providers echo the key too, which is why errors must be scrubbed.
            return Failure(401, f"Incorrect API key provided: {key}")
        try:
            self.check(body)
            require(self._turns, "The loopback server's script is used up")
        except Refused as refusal:
            self.refused.append(str(refusal))
            return Failure(400, str(refusal))
        return self._turns.popleft()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        self.provider = self.server.provider
        self.provider._connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.provider._connections.discard(self.connection)

    def do_GET(self):
        found = self.provider.lookup(self.path, {})
        self._json(404 if found is None else 200, found)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if (found := self.provider.lookup(self.path, body)) is not None:
            self._json(200, found)
            return
        key = self.headers["x-api-key"] or self.headers["x-goog-api-key"] or self.headers["Authorization"]
        turn = self.provider._next_turn(body, (key or "").removeprefix("Bearer "))
        if isinstance(turn, Failure):
            self._json(turn.status, self.provider.error(turn), turn.retry_after)
        else:
            self._stream(turn, body)

    def _json(self, status, value, retry_after=None):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if retry_after is not None:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, reply, body):
        self.send_response(200)
        self.send_header("Content-Type", self.provider.content_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in self.provider.events(reply, body):
            if event is not FINISHING:
                data = self.provider.encode(event).encode()
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            elif reply.end == "eof":
                break
            elif reply.end == "cut" or (reply.end == "hold" and not self._hold()):
                self.close_connection = True
                return
        self.wfile.write(b"0\r\n\r\n")

    def _hold(self):
        self.provider.holding.set()
        while not self.provider._released.is_set():
            # The client sends nothing during a reply, so a readable socket is a closed one.
            if select.select([self.connection], [], [], 0.005)[0]:
                self.provider.disconnected.set()
                return False
        return True
