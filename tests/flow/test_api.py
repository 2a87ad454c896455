"""Task flow over HTTP: the API, and the markup of the tab."""

from urllib.parse import quote

import pytest

from tests.support.board import MARKUP, QUEUES, example_with_board, write_exports
from tests.support.command import closeout
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.web.markup import links_of, rows_of, text_of

METRICS = "/api/projects/api/flow-metrics"


@pytest.fixture(scope="module")
def board(example, tmp_path_factory):
    return example_with_board(example, tmp_path_factory.mktemp("board"))


@pytest.fixture(scope="module")
def client(board):
    return client_on(board)


@pytest.fixture(scope="module")
def quiet(tmp_path_factory):
    """No runs, nothing queued, nine projects, a bad row and a refused export."""
    folder = Folder(tmp_path_factory.mktemp("quiet"))
    rows = "".join(f"t{n},p{n},Done,2026-10-01\n" for n in range(9))
    tasks = f"id,project_id,status,created_at\n{rows}bad,p0,Done,soon\n"
    write_exports(folder, {"tasks": tasks, "links": "from_task_id,type\n"})
    folder.refresh_flow()
    return folder


def ids(response):
    assert response.status_code == 200, response.text
    return [task["id"] for task in response.json()["items"]]


@pytest.mark.parametrize("queue", QUEUES)
def test_a_flag_gives_the_commands_queue(board, client, queue):
    flag = "awaiting_decision" if queue == "decisions" else queue
    response = client.get(f"/api/tasks?{flag}=true")
    assert ids(response) == QUEUES[queue]
    assert response.json()["items"] == closeout("flow", queue, "--json", "--dir", board.root).json


def test_a_project_has_its_own_queue(client):
    assert ids(client.get("/api/projects/api/tasks?ready=true")) == ["t2", "t1"]
    assert ids(client.get("/api/projects/ops%2Feu/tasks?ready=true")) == ["t3"]


def test_pages_cover_a_queue_once(client):
    pages = [client.get(f"/api/tasks?ready=true&limit=2&page={page}") for page in (1, 2, 3)]
    assert [ids(page) for page in pages] == [["t2", "t3"], ["t1"], []]
    assert [page.json()["nextPage"] for page in pages] == [2, None, None]
    assert {page.json()["total"] for page in pages} == {3}
    assert client.get("/api/tasks?ready=true&limit=3").json()["nextPage"] is None
    assert ids(client.get("/api/tasks?ready=true&limit=1000&page=9999999999999")) == []


@pytest.mark.parametrize("path", ["/api/tasks", "/api/projects/api/tasks"])
@pytest.mark.parametrize(
    "query",
    ["", "ready", "ready=false", "ready=1", "ready=true&review=true", "ready=true&blocked=false"],
)
def test_exactly_one_flag_is_true(client, path, query):
    response = client.get(f"{path}?{query}")
    assert response.status_code == 400
    assert "exactly one of ready, blocked, review, awaiting_decision" in response.json()["error"]


@pytest.mark.parametrize(
    ("url", "parameter"),
    [
        ("/api/tasks?ready=true&ready=true", "ready"),
        ("/api/tasks?ready=true&page=0", "page"),
        ("/api/tasks?ready=true&limit=1001", "limit"),
        ("/api/tasks?ready=true&limit=ten", "limit"),
        ("/api/tasks?ready=true&project=api", "project"),
        (f"{METRICS}?interval=month", "interval"),
        (f"{METRICS}?interval=day&interval=day", "interval"),
        (f"{METRICS}?to=soon", "to"),
        (f"{METRICS}?from=2026-10-05&to=2026-10-05T00:00", "from"),
        (f"{METRICS}?from=2026-11-01&to=2026-12-01", "from"),
    ],
)
def test_a_bad_parameter_is_named(client, url, parameter):
    response = client.get(url)
    assert (response.status_code, response.json()["parameter"]) == (400, parameter)


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("/api/projects/nope/tasks?ready=true", 404),
        ("/api/projects/nope/flow-metrics", 404),
        ("/flow?project=nope", 404),
        ("/flow?project=api&statistic=nope", 400),
        ("/flow?project=api&interval=nope", 400),
    ],
)
def test_an_unknown_choice_is_quoted(client, url, status):
    response = client.get(url)
    assert response.status_code == status
    assert "nope" in response.text


@pytest.mark.parametrize(
    ("window", "points"),
    [({}, 31), ({"from": "2026-09-20", "to": "2026-10-05T02:00+02:00", "interval": "week"}, 4)],
)
def test_flow_metrics_equal_the_commands(board, client, window, points):
    options = [f"--{name}={value}" for name, value in window.items()]
    served = client.get(METRICS, params=window).json()
    assert (
        served == closeout("flow", "metrics", "api", *options, "--json", "--dir", board.root).json
    )
    assert served["window"]["bucketCount"] == points


def test_a_review_links_to_its_runs(client):
    page = client.get("/flow")
    assert "acme/api#42 2 reviews changes requested, 1 open finding" in text_of(page).lower()
    (link,) = [link for link in links_of(page.text) if link.startswith("/runs")]
    runs = rows_of(client.get(link.replace("/runs", "/runs.csv")))
    assert sorted(run["run_id"] for run in runs) == ["midnight", "moved"]


def test_the_review_queue_does_not_need_the_review_report(tmp_path, board):
    folder = Folder(tmp_path)
    snapshot = folder.settings.folder.snapshot("flow")
    snapshot.parent.mkdir(exist_ok=True)
    snapshot.write_bytes(board.settings.folder.snapshot("flow").read_bytes())
    tasks = client_on(folder).get("/api/tasks?review=true").json()["items"]
    assert [(task["id"], task["reviews"]) for task in tasks] == [("t5", None), ("t6", None)]


def test_the_trackers_text_stays_text(client):
    page = client.get("/flow?project=api")
    assert MARKUP in text_of(page)
    assert "<img" not in page.text
    assert "javascript:alert(1)" in text_of(page)
    assert not [link for link in links_of(page.text) if "javascript" in link]


def test_a_decisions_options_are_readable(client):
    text = text_of(client.get("/flow"))
    assert "How many attempts? Three · Five" in text
    assert "Keep the header? yes or no" in text


def test_the_tab_is_there_only_with_tracker_files(example, client):
    assert "/flow" in links_of(client.get("/metrics").text)
    without = client_on(example)
    assert "/flow" not in links_of(without.get("/metrics").text)
    for url in ("/flow", "/api/flow", "/api/tasks?ready=true", METRICS):
        assert without.get(url).status_code == 404, url


def test_every_empty_queue_says_so(quiet):
    text = text_of(client_on(quiet).get("/flow?project=p0"))
    assert "Nothing is waiting for review." in text
    assert "No decision is waiting." in text
    assert "Nothing is ready to start. Nothing is blocked." in text


@pytest.mark.parametrize("name", ["project", "from", "to", "interval", "statistic"])
def test_no_typed_value_is_a_server_error(client, name):
    days = ["0001-01-01", "1970-01-01", "1999-01-15", "9999-12-31", "2026-02-30", "2026-W40"]
    times = ["0001-01-01T00:00+14:00", "9999-12-31T23:59-14:00", "2026-10-01T24:00"]
    for value in map(quote, [*days, *times, "\0", "٢٠٢٦", "'`<b>", "9" * 5000, b"\xff"]):
        query = f"{name}={value}" + ("" if name == "project" else "&project=api")
        route = f"/api/projects/{value}/flow-metrics" if name == "project" else METRICS
        for url in (f"/flow?{query}", f"{route}?{query.partition('&')[0]}"):
            assert client.get(url).status_code in (200, 400, 404), url


def test_a_window_long_before_the_history_is_empty(client):
    page = client.get("/flow?project=api&to=1999-01-15")
    assert "1998-12-16 23:59 UTC to 1999-01-15 23:59 UTC" in text_of(page)


def test_a_mistyped_date_is_named_beside_the_form(client):
    page = client.get("/flow?project=api&from=2026-10-01&to=2026-13-01")
    assert page.status_code == 400
    assert "to is '2026-13-01', not ISO 8601." in text_of(page)
    assert 'name="from" value="2026-10-01"' in page.text
    assert 'name="project" value="api"' in page.text
    assert not [link for link in links_of(page.text) if "2026-13-01" in link]


def test_the_tab_shows_a_blockers_status(client):
    assert "API-7 (Doing)" in text_of(client.get("/flow"))


def test_the_last_of_many_projects_can_be_chosen(quiet):
    client = client_on(quiet)
    assert "/flow?project=p8" in links_of(client.get("/flow").text)
    assert 'aria-current="true">p8<' in client.get("/flow?project=p8").text


def test_bad_input_is_reported_on_the_tab_and_in_the_summary(quiet):
    tab = text_of(client_on(quiet).get("/flow"))
    for text in (tab, closeout("flow", "summary", "--dir", quiet.root).out):
        assert "links.csv was refused" in text
        assert "to_task_id" in text
        assert "1 row of the tracker in quarantine." in text
