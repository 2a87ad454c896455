"""The dashboard behind a real nginx, with TLS, under a path, set up as the manual says."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from tests.support.events import T0, run_point
from tests.support.folder import Folder
from tests.support.server import serving
from tests.web.markup import links_of, rows_of, text_of

SWITCH = "CLOSEOUT_PROXY_TESTS"
MANUAL = Path(__file__).parents[2] / "docs" / "guides" / "production.md"
TOKEN, INGEST_TOKEN = "reads", "writes"
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{
    access_log off;
    {temporary_paths}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        {location}
    }}
}}
"""
CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
)


@pytest.fixture(scope="module")
def nginx():
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not (program and shutil.which("openssl")):
        if os.environ.get(SWITCH):
            pytest.fail(f"{SWITCH} is set, but nginx or openssl is not installed.")
        pytest.skip("the proxy tests need nginx and openssl")
    return program


@pytest.fixture(scope="module")
def upstream(nginx, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("proxied"))
    folder.write("a.jsonl", [run_point("plain", requester="a/b?c#d%2F&e")])
    folder.write("b.jsonl", [{"id": "a//b/../c?d", "outcome": "success", "finishedAt": T0}])
    folder.refresh()
    with serving(folder, root_path="/closeout", token=TOKEN, ingest_token=INGEST_TOKEN) as url:
        yield url


@pytest.fixture(scope="module", params=["", "/"], ids=["as in the manual", "stripping the path"])
def proxy(request, nginx, upstream, tmp_path_factory):
    """A client that has the token, and trusts the test's certificate alone."""
    home = tmp_path_factory.mktemp("nginx")
    subprocess.run(CERTIFICATE.split(), cwd=home, check=True, capture_output=True)
    (snippet,) = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    assert "http://127.0.0.1:8000;" in snippet
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (home / "nginx.conf").write_text(
        CONFIGURATION.format(
            port=port,
            location=snippet.replace("http://127.0.0.1:8000", upstream + request.param),
            temporary_paths=" ".join(f"{kind}_temp_path {kind};" for kind in kinds),
        )
    )
    process = subprocess.Popen([nginx, "-p", home, "-c", "nginx.conf", "-e", "stderr"])
    try:
        while not (home / "nginx.pid").exists():  # It is written once nginx listens.
            assert process.poll() is None, "nginx did not start"
            time.sleep(0.02)
        with httpx.Client(
            base_url=f"https://127.0.0.1:{port}",
            auth=("", TOKEN),
            verify=ssl.create_default_context(cafile=home / "certificate.pem"),
            trust_env=False,
            timeout=60,
        ) as client:
            yield client
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("path", "target", "title"),
    [
        ("/closeout", "/closeout/metrics/overview", "Overview"),
        (
            "/closeout/metrics/health/?to=2026-10-09",
            "/closeout/metrics/health?to=2026-10-09",
            "System health",
        ),
    ],
)
def test_redirects_stay_on_tls_and_under_the_path(proxy, path, target, title):
    while (answer := proxy.get(path)).is_redirect:
        assert str(answer.next_request.url).startswith(str(proxy.base_url.join("/closeout/")))
        path = answer.next_request.url
    assert (answer.url, text_of(answer, "h1")) == (proxy.base_url.join(target), title)


def test_only_healthz_is_open_and_head_has_no_body(proxy):
    assert proxy.get("/closeout/metrics", auth=None).status_code == 401
    assert proxy.head("/closeout/metrics", auth=None).status_code == 401
    for answer in (proxy.head("/closeout/healthz", auth=None), proxy.head("/closeout/runs.csv")):
        assert (answer.status_code, answer.content) == (200, b"")


def test_links_lead_to_a_list_its_csv_and_a_run(proxy):
    links = links_of(proxy.get("/closeout/metrics").text)
    assert all(link.startswith(("/closeout/", "#", "data:")) for link in links)
    links = links_of(proxy.get(next(link for link in links if "requester=" in link)).text)
    (download,) = [link for link in links if link.startswith("/closeout/runs.csv")]
    (run,) = [link for link in links if link.startswith("/closeout/runs/")]
    assert [row["run_id"] for row in rows_of(proxy.get(download))] == ["plain"]
    assert text_of(proxy.get(run), "h1") == "Run plain"


@pytest.mark.parametrize("proxy", [""], indirect=True, ids=["as in the manual"])
def test_an_id_in_a_path_arrives_as_it_is(proxy):
    links = links_of(proxy.get("/closeout/runs?agent=unknown").text)
    (run,) = [link for link in links if link.startswith("/closeout/runs/")]
    assert text_of(proxy.get(run), "h1").endswith("a//b/../c?d")


def test_the_receiver_takes_more_than_nginx_would_by_default(proxy):
    body = b'{"id": "sent", "outcome": "success", "finishedAt": 1791547200000}' + b" " * 2**21
    bearer = {"Authorization": f"Bearer {INGEST_TOKEN}"}
    answer = proxy.post("/closeout/v1/runs", content=body, headers=bearer, auth=None)
    assert answer.json() == {"accepted": 1}
