"""No secret leaves the machine over plain HTTP. A mock transport stands in for the network."""

import io
from unittest.mock import Mock
from urllib.request import OpenerDirector
from urllib.response import addinfourl

import httpx
import pytest

from pipelines.core.errors import CloseoutError
from pipelines.core.transport import may_use_proxy, refuse_plain_http
from pipelines.delivery.errors import DeliveryError
from pipelines.delivery.github import KEY_VARIABLE, GitHub
from pipelines.sites.client import open_clickhouse
from tests.support.command import closeout
from tests.support.events import T0
from tests.support.github import FakeTime, pem

REMOTE = "http://closeout.invalid:8000"
TOKENS = ("INGEST", "BOARD", "GITHUB", "RUN_STORE", "CLOUDFLARE")


@pytest.fixture(autouse=True)
def sent(monkeypatch):
    """The requests that would have been sent. Each gets a 400."""
    requests = []
    mock = httpx.MockTransport(lambda request: requests.append(request) or httpx.Response(400))
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", mock.handle_request)
    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", mock.handle_async_request)

    def open_with_urllib(_opener, request, **_):
        requests.append(httpx.Request("POST", request.full_url))
        return addinfourl(io.BytesIO(), {}, request.full_url, 400)

    monkeypatch.setattr(OpenerDirector, "open", open_with_urllib)
    monkeypatch.delenv("CLOSEOUT_ALLOW_HTTP", raising=False)
    for name in TOKENS:
        monkeypatch.setenv(f"CLOSEOUT_{name}_TOKEN", "a-secret-token")
    return requests


@pytest.mark.parametrize(
    "url",
    [
        "HTTP://Closeout.Invalid/SECRET",
        "http://192.0.2.1",
        "http://[2001:db8::1]:80",
        "http://localhost.invalid",
        "http://127.0.0.1.invalid",
        "http://localhost:SECRET@closeout.invalid",
    ],
)
def test_plain_http_is_refused_without_quoting_the_url(url, monkeypatch):
    monkeypatch.setenv("CLOSEOUT_ALLOW_HTTP", "other.invalid")
    with pytest.raises(CloseoutError, match="CLOSEOUT_ALLOW_HTTP=") as refusal:
        refuse_plain_http(url, "--url")
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize("url", ["http://LOCALHOST:1", "http://127.0.0.2", "http://[::1]:1/a"])
def test_loopback_is_allowed_and_takes_no_proxy(url):
    refuse_plain_http(url, "--url")
    assert (may_use_proxy(url), may_use_proxy("https://closeout.invalid")) == (False, True)


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        (f"push {REMOTE} runs.json", ""),
        (f"flow show T-1 --url {REMOTE}", ""),
        ("pull", f'[sources.run_store]\nurl = "{REMOTE}"'),
        ("pull", f'[sources.github]\nrepositories = ["a/b"]\napi_url = "{REMOTE}"'),
        (
            "pull",
            f'[sources.analytics_engine]\naccount_id = "a"\ndataset = "d"\napi_url = "{REMOTE}"',
        ),
        ("alerts test", f'[alerts]\nwebhook_url = "{REMOTE}/hook"'),
    ],
)
def test_a_command_sends_nothing_until_the_host_is_allowed(
    folder, monkeypatch, sent, command, settings
):
    monkeypatch.chdir(folder.inbox)
    monkeypatch.setenv("CLOSEOUT_DIR", str(folder.root))
    folder.write("runs.json", [{"id": 1, "outcome": "running"}])
    folder.configure(settings)

    closeout(*command.split()).assert_refused("CLOSEOUT_ALLOW_HTTP=closeout.invalid")
    assert sent == []

    monkeypatch.setenv("CLOSEOUT_ALLOW_HTTP", "other.invalid, Closeout.invalid")
    closeout(*command.split()).assert_refused("400")
    assert {request.url.host for request in sent} == {"closeout.invalid"}


@pytest.mark.parametrize("target", ["http://api.invalid/x", "https://elsewhere.invalid/x"])
def test_a_redirect_takes_githubs_token_nowhere_else(folder, monkeypatch, target):
    urls = []
    mock = httpx.MockTransport(
        lambda r: urls.append(str(r.url)) or httpx.Response(301, headers={"Location": target})
    )
    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", mock.handle_async_request)
    folder.configure('[sources.github]\nrepositories = ["a/b"]\napi_url = "https://api.invalid"')

    closeout("pull", "--dir", folder.root).assert_refused("301", "another server")
    assert [url.startswith("https://api.invalid/") for url in urls] == [True]


def test_delivery_sends_nothing(folder, monkeypatch, sent):
    monkeypatch.setenv(KEY_VARIABLE, pem())
    folder.configure(f'[delivery]\napp_id = 1\napi_url = "{REMOTE}"')
    github = GitHub(folder.settings.delivery, Mock(wait_ms=lambda _: 0), FakeTime(T0).clock, 1)
    with pytest.raises(DeliveryError, match="CLOSEOUT_ALLOW_HTTP"):
        github.authenticate(1)
    github.close()
    assert sent == []


def test_clickhouse_is_not_connected_to(folder, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("clickhouse_connect"), "get_client", connect := Mock())
    folder.configure(f'[clickhouse]\nurl = "{REMOTE}/closeout"')
    with (
        pytest.raises(CloseoutError, match="CLOSEOUT_ALLOW_HTTP"),
        open_clickhouse(folder.settings),
    ):
        pass
    assert not connect.called
