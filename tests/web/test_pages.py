import pytest

from tests.support.command import closeout
from tests.support.events import close, provisional, run_point
from tests.support.folder import Folder
from tests.support.server import client_on, clock
from tests.web.markup import links_of, rows_of, text_of

PAGES = ["/metrics", "/metrics/health", "/metrics/data", "/runs", "/runs/moved"]
MARKUP = "<b>'x\"</b>&amp;{{7*7}}"
ODD_IDS = [MARKUP, "=1+1", "a/b?c#d%2F&e=f", "two\nlines", "é", "it's; --"]


@pytest.mark.parametrize(
    ("later", "refresh", "run"),
    [({}, False, False), ({"hours": 36}, False, True), ({"hours": 36, "seconds": 1}, True, True)],
)
def test_every_page_warns_of_old_data(example, later, refresh, run):
    client = client_on(example, now=clock(**later))
    for path in [*PAGES, "/missing"]:
        words = text_of(client.get(path))
        assert ("The last refresh is over 36 hours old" in words) == refresh, path
        assert ("The newest run is over 36 hours old" in words) == run, path


def test_empty_states_say_what_to_run(folder):
    client = client_on(folder)
    for path in PAGES:
        assert "closeout refresh PATH" in text_of(client.get(path))
    assert client.get("/metrics.json").status_code == 503
    assert client.get("/healthz").is_success
    folder.refresh()
    for path in PAGES[:3]:
        assert "closeout refresh" in text_of(client.get(path))
    assert "No runs match" in text_of(client.get("/runs"))


def test_an_empty_range_leads_to_the_days_that_have_runs(client):
    page = client.get("/metrics/health?to=2020-01-01")
    assert "0%" not in text_of(page)
    (link,) = [link for link in links_of(page.text) if "agent=review" in link]
    assert "of 9 runs" in text_of(client.get(link))


def test_a_share_of_nothing_is_no_data(client):
    words = text_of(client.get("/metrics/health?from=2026-10-07&to=2026-10-07"))
    assert "Run success rate no data" in words
    assert "Warm-start share no data" in words


def test_the_data_tab_shows_what_is_in_doubt(odd):
    words = text_of(client_on(odd).get("/metrics/data"))
    for phrase in (
        "Quarantined 1",
        "Conflicts 1",
        "status is not a known word",
        "twice Success Error",
        "gremlins",
        "waiting Started, not closed",
        "inbox/doubts.jsonl Switchboard events 2026-10-10 00:15 UTC 5 4 0 0 1",
    ):
        assert phrase in words


def test_a_run_page_shows_what_explain_prints(client, example):
    story = closeout("explain", "moved", "--json", "--dir", example.root).json
    words = text_of(client.get("/runs/moved"))
    for part in (story, *story["events"]):
        assert part["why"] in words
    missing = client.get("/runs/nobody.json")
    assert (missing.status_code, text_of(missing, "h1")) == (404, "Not found")


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("odd"))
    folder.write(
        "odd.jsonl", [run_point(f"r{n}", requester=id, model=id) for n, id in enumerate(ODD_IDS)]
    )
    doubts = [
        close("twice", agent="coding"),
        close("twice", agent="coding", status="failed"),
        close("strange", agent="coding", status="failed", failure={"kind": "gremlins"}),
        close("typo", status="finished"),
        provisional("waiting"),
    ]
    folder.write("doubts.jsonl", doubts)
    folder.configure('[names]\n"=1+1" = "<b>Named</b>"')
    folder.refresh()
    return folder


def test_ids_and_names_stay_text_in_html(odd):
    client = client_on(odd)
    for path in ("/metrics", "/runs"):
        page = client.get(path)
        assert "<b>'" not in page.text
        assert MARKUP in text_of(page)
        assert "<b>Named</b>" in text_of(page)
    for path in ("/runs/r0", f"/runs/{MARKUP}"):
        assert "<b>" not in client.get(path).text
    for parameter in ("requester", "model", "from", MARKUP):
        assert "<b>'" not in client.get("/runs", params={parameter: MARKUP}).text


def test_ids_survive_their_links(odd):
    client = client_on(odd)
    links = links_of(client.get("/metrics").text)
    links = {link for link in links if "requester=" in link or "model=" in link}
    links = [link for link in links if link.count("=") == 3]
    lists = [rows_of(client.get(link.replace("/runs", "/runs.csv"))) for link in links]
    assert [len(rows) for rows in lists] == [1, 1] * len(ODD_IDS)


def test_the_csv_holds_no_formula(odd):
    rows = rows_of(client_on(odd).get("/runs.csv"))
    expected = {*ODD_IDS, "'=1+1", "(text left out)"} - {"=1+1", "two\nlines"}
    assert {row["model"] for row in rows} == {row["requester"] for row in rows} == expected


def test_report_html_is_both_tabs_and_points_nowhere(odd, tmp_path):
    path = tmp_path / "report.html"
    assert closeout("report", "--html", path, "--dir", odd.root).code == 0
    page = path.read_text(encoding="utf-8")
    assert "<h1>Usage</h1>" in page
    assert "<h1>System health</h1>" in page
    assert "<b>'" not in page
    assert all(link.startswith(("#", "data:")) for link in links_of(page))
