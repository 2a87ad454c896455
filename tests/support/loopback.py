"""A real HTTP server on loopback, answered by a function."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200
    body: object = ""  # Text and bytes are sent as they are; anything else as JSON.
    headers: dict = field(default_factory=dict)
    is_cut_off: bool = False


@contextmanager
def serving(answer):
    """Gives the server's URL. When ``answer`` gives None, the connection is dropped."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            while self.headers["Transfer-Encoding"] and (size := int(self.rfile.readline(), 16)):
                body += self.rfile.read(size + 2)[:-2]
            reply = answer(Request(self.command, self.path, self.headers, body))
            if reply is None:
                return
            is_text = isinstance(reply.body, str | bytes)
            content = reply.body if is_text else json.dumps(reply.body)
            content = content.encode() if isinstance(content, str) else content
            kind = "text/plain" if is_text else "application/json"
            with suppress(ConnectionError):
                self.send_response(reply.status)
                for name, value in {"Content-Type": kind, **reply.headers}.items():
                    self.send_header(name, str(value))
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content[: len(content) // 2] if reply.is_cut_off else content)

        do_GET = do_POST = do_PATCH = respond  # noqa: N815

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
