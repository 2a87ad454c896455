"""A laptop whose home is a temporary folder, and a stand-in for the server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pipelines.core.agent_folders import AGENT_FOLDERS


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("CLOSEOUT_INGEST_TOKEN", "a-secret-token")
    monkeypatch.chdir(home)
    moved = (variable for variable, _, _ in AGENT_FOLDERS.values())
    for name in (*moved, "CLOSEOUT_CLIENT_DIR", "XDG_CONFIG_HOME", "GITHUB_ACTIONS"):
        monkeypatch.delenv(name, raising=False)
    return home


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.requests.append((self.path, self.headers["Authorization"], body))
        queued = server.answers[self.path]
        usual = 200, {}, {"historyId": server.history, "accepted": 1}
        status, headers, answer = (queued and queued.pop(0)) or usual
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


class StandIn(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.history = f"http://127.0.0.1:{self.server_port}", "first"
        self.requests, self.answers = [], {"/v1/check-in": [], "/v1/facts": []}

    def take_closes(self):
        """The closes that arrived since the last call."""
        bodies = b"".join(body for path, _, body in self.requests if path == "/v1/facts")
        self.requests.clear()
        facts = (fact for line in bodies.splitlines() for fact in json.loads(line)["facts"])
        return [fact for fact in facts if fact["fact"] == "close"]


@pytest.fixture
def server():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()
