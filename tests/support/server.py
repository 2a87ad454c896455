"""The dashboard on a data folder: as an in-process client, or on a real loopback port."""

import atexit
import socket
import threading
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import cache

import uvicorn
from anyio.from_thread import start_blocking_portal
from fastapi.testclient import TestClient

from pipelines.core.times import from_ms, parse_ms
from pipelines.web.app import create_app
from tests.support.folder import AS_OF


def clock(at=AS_OF, **later):
    """A fixed `now` for the server, so that a test's data does not go stale."""
    return lambda: from_ms(parse_ms(at)) + timedelta(**later)


def app_on(folder, **options):
    return create_app(folder.settings, **{"now": clock(), **options})


def client_on(folder, **options):
    """Takes the options of `create_app`."""
    client = TestClient(app_on(folder, **options), base_url="http://localhost")
    client.portal = _event_loop()
    return client


@cache
def _event_loop():
    """One loop for all clients. Each request would otherwise start a loop and two threads."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(start_blocking_portal())


def serving(folder, **options):
    """Gives the server's URL, without a closing slash. Takes the options of `create_app`."""
    return running(app_on(folder, **options))


@contextmanager
def running(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    # The socket already listens, so a request that comes before the server is up just waits.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
