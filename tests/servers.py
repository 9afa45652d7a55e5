"""A small HTTP server on loopback, which answers as a test tells it to."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple


class Request(NamedTuple):
    time: float
    path: str
    headers: Any
    body: Any


class Handler(BaseHTTPRequestHandler):
    """Plays the server's `faults` in turn, and then sends what its `reply` makes of each body."""

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(Request(time.monotonic(), self.path, self.headers, body))
        server.on_request()
        fault = server.faults.pop(0) if server.faults else (200, json.dumps(server.reply(body)), {})
        if fault == "hang":
            server.closing.wait()
            return
        if callable(fault):  # It yields the reply's bytes, from the status line on.
            with suppress(OSError):
                for piece in fault():
                    self.wfile.write(piece)
            return
        status, text, headers = fault
        self.send_response(status)
        for name, value in {"Content-Length": len(text), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(reply):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults, server.closing = [], [], threading.Event()
        server.reply, server.on_request = reply, lambda: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
