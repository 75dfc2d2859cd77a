"""A loopback Hugging Face hub with the few endpoints that a download uses."""

import hashlib
import json
import select
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "1" * 40


class HubServer:
    """Serves `repos`, which is {"owner/name": {file name: bytes}}. Point HF_ENDPOINT at `url`."""

    def __init__(self, repos):
        self.repos = repos
        self.downloads = []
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
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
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
            select.select([self.connection], [], [])
            hub.disconnected.set()

    do_HEAD = do_GET
