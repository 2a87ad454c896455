import ssl

import httpx
import pytest

from pipelines.delivery.checks import open_checks
from pipelines.delivery.github import KEY_VARIABLE
from pipelines.delivery.store import open_delivery_store
from tests.support.events import T0
from tests.support.github import FakeTime, pem, serving_github


@pytest.fixture(autouse=True)
def sent(monkeypatch):
    """The URLs that this process asks for. One that is not on loopback fails before it is sent."""
    urls, send = [], httpx.HTTPTransport.handle_request

    def send_to_loopback(transport, request):
        assert request.url.host == "127.0.0.1"
        urls.append(request.url)
        return send(transport, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", send_to_loopback)
    return urls


@pytest.fixture(autouse=True)
def _without_certificates(monkeypatch):
    """These tests speak plain HTTP, and each new client would take 50 ms to load certificates."""
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *_, **__: None)


@pytest.fixture
def time():
    return FakeTime(T0)


@pytest.fixture
def clock(time):
    return time.clock


@pytest.fixture
def github(clock, folder, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, pem())
    with serving_github(clock) as github:
        folder.configure(github.settings())
        yield github


@pytest.fixture
def store(folder):
    with open_delivery_store(folder.settings.folder) as store:
        yield store


@pytest.fixture
def checks(github, folder, clock):
    with open_checks(folder.settings, clock) as checks:
        yield checks
