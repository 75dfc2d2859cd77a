"""A loopback Hugging Face hub with the few endpoints that a download uses."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "1" * 40


class HubServer:
    """Serves `repos`, which is {"owner/name": {file name: bytes}}. Point HF_ENDPOINT at `url`."""

    def __init__(self, repos):
        self.repos = repos
        self.downloads = []
        self.ranges = []
        """The first byte of each request for part of a file."""
        self.honours_ranges = True
        self.stall = None
        """A file that is sent only half-way, until the client hangs up."""
        self.stalled = threading.Event()
        self.disconnected = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.hub = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        hub = self.server.hub
        repo, _, name = self.path.removeprefix("/api/models").strip("/").partition("/resolve/")
        files, name = hub.repos.get(repo), name.partition("/")[2]
        if files is None:
            self.send_error(404)
            return
        listing = {"id": repo, "sha": COMMIT, "siblings": [{"rfilename": file} for file in files]}
        data = files[name] if name else json.dumps(listing).encode()
        etag, size, start = hashlib.sha256(data).hexdigest(), len(data), 0
        if wanted := self.headers["Range"]:
            hub.ranges.append(int(wanted.removeprefix("bytes=").removesuffix("-")))
            start = hub.ranges[-1] if hub.honours_ranges else 0
        data = data[start:]
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", etag)
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "HEAD":
            return
        if name:
            hub.downloads.append(name)
        with suppress(ConnectionError):
            self.wfile.write(data[: len(data) // 2] if name == hub.stall else data)
        if name == hub.stall:
            hub.stalled.set()
            with suppress(ConnectionError):
                self.connection.recv(1)
            hub.disconnected.set()

    do_HEAD = do_GET
