"""A view is its URL: filters, order and page survive every way out and back."""

import re

import pytest

from pipelines.report.run_list import SORTS
from tests.support.command import closeout
from tests.support.events import DAY, T0, run_point
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.web.markup import anchors_of, link_to, links_of, rows_of, text_of

FORMS = ["/metrics", "/metrics/health", "/metrics/delivery", "/runs"]
SETTINGS = """
[delivery]
app_id = 1
[names]
"slack:U1" = "Zoë O'Neil"
"slack:U2" = "Sam"
"slack:U3" = "Sam"
"slack:U4" = "slack:U2"
"acme/web" = "Web site"
"""


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("team"))
    events = [
        *(run_point(f"r{n}", model="m", dollars=1 + n, wall_ms=60 - n) for n in range(55)),
        run_point("dear", requester="slack:U2", repository="acme/web", model="m", dollars=9000),
        run_point("free", requester="slack:U3"),
        run_point("old", requester="slack:U4", agent="coding", finished_ms=T0 - 40 * DAY),
    ]
    folder.write("a.jsonl", events)
    folder.refresh()
    folder.configure(SETTINGS)
    return folder


@pytest.fixture(scope="module")
def client(team):
    return client_on(team)


def test_a_name_selects_its_bearer_everywhere(client, team):
    for path in ("/metrics", "/runs"):
        page = client.get(path, params={"requester": "zoë o'neil"})
        assert "For agent review, requester Zoë O'Neil (slack:U1)." in text_of(page)
    assert text_of(page, "h1") == "55 runs"
    report = closeout("report", "--requester", "Zoë O'Neil", "--json", "--dir", team.root).json
    assert (report["filters"]["requester"], report["usage"]["runs"]) == ("slack:U1", 55)
    for query in ("repository=Web+site", "requester=slack:U2"):
        assert [row["run_id"] for row in rows_of(client.get(f"/runs.csv?{query}"))] == ["dear"]


def test_a_shared_name_is_refused_with_its_ids(client, team):
    closeout("report", "--requester", "Sam", "--dir", team.root).assert_refused("slack:U3")
    answer = client.get("/metrics.json?requester=Sam")
    assert (answer.status_code, answer.json()["parameter"]) == (400, "requester")
    assert "slack:U2 and slack:U3" in answer.json()["error"]


@pytest.mark.parametrize("path", FORMS)
@pytest.mark.parametrize(
    ("name", "typed", "kind"),
    [("from", "2026-13-01", "text"), ("to", "0202-10-09", "date"), ("from", "2026-11-01", "date")],
)
def test_a_mistyped_date_is_marked_in_the_form(client, path, name, typed, kind):
    page = client.get(path, params={name: typed, "repository": "acme/web"})
    assert page.status_code == 400
    assert f'<input type="{kind}" name="{name}" value="{typed}" aria-invalid="true"' in page.text
    assert page.text.count('aria-invalid="true"') == 1
    assert 'name="repository" value="acme/web"' in page.text


def test_the_form_keeps_the_rest_of_a_view_but_for_a_mistake(client):
    page = client.get("/runs?outcome=success&sort=-cost&minute=soon")
    hidden = re.findall(r'type="hidden" name="(\w+)"', page.text)
    assert (page.status_code, hidden) == (400, ["outcome", "sort"])


def test_suggestions_do_not_shrink(client):
    def suggested(query):
        return re.findall(r'<option value="([^"]*)"', client.get(f"/metrics?{query}").text)

    assert {"slack:U4", "acme/web", "coding"} <= set(suggested(""))
    assert suggested("requester=slack:U3&repository=acme/api&to=2020-01-01") == suggested("")


def test_the_list_sorts_by_each_column_over_all_its_pages(client):
    def ids(sort):
        return [row["run_id"] for row in rows_of(client.get(f"/runs.csv?sort={sort}"))]

    assert ids("-cost")[:2] == ["dear", "r54"]
    assert ids("duration")[0] == "r54"
    assert ids("requester")[:2] == ["dear", "free"]  # Sam stands before Zoë.
    assert {len(ids(sort)) for sort in SORTS} == {57}
    dearest = client.get(link_to(client.get("/runs?page=2"), "Cost"))
    assert "Page 1 of 2" in text_of(dearest)
    assert text_of(dearest, "tbody").startswith("dear ")
    assert "sort=cost" in link_to(dearest, "Cost")
    assert "sort=-cost" in link_to(dearest, "Next →")
    assert "sort=-cost" in link_to(dearest, "Download CSV")


def test_the_usage_tables_show_cost_and_sort(client):
    def requesters(page):
        card = page.text.partition('data-card="by-requester"')[2]
        return re.findall(r"<small>(slack:U\d)", card), dict(anchors_of(card))

    order, links = requesters(client.get("/metrics"))
    assert order == ["slack:U1", "slack:U2", "slack:U3"]
    assert requesters(client.get(links["Cost"]))[0] == ["slack:U2", "slack:U1", "slack:U3"]
    assert requesters(client.get(links["Requester"]))[0][-1] == "slack:U1"
    usage = client.get("/metrics.json").json()["usage"]
    assert [entry["cost"]["dollars"] for entry in usage["byRequester"][:2]] == [1540, 9000]
    assert usage["bySurface"][0]["cost"]["dollars"] == usage["cost"]["dollars"]
    assert client.get("/metrics?sort=price").status_code == 400


def test_a_run_leads_back_to_its_list(client):
    listed = client.get("/runs?outcome=success&sort=-cost&page=2&surface=slack")
    story = client.get(next(link for link in links_of(listed.text) if link.startswith("/runs/")))
    assert text_of(client.get(link_to(story, "← Back to the list"))) == text_of(listed)
    its_day = client.get(link_to(client.get("/runs/old"), "← Runs of 2026-08-30"))
    assert text_of(its_day, "tbody").startswith("old ")


def test_as_json_is_the_same_view(client):
    def as_json(path):
        return client.get(link_to(client.get(path), "As JSON")).json()

    listed = as_json("/runs?requester=slack:U1&outcome=success&sort=-cost&page=2")
    assert [item["runId"] for item in listed["items"]] == ["r4", "r3", "r2", "r1", "r0"]
    assert (listed["totals"]["runs"], listed["nextPage"]) == (55, None)
    assert as_json("/runs/dear")["runId"] == "dear"
    assert as_json("/metrics?repository=acme/web&sort=cost")["usage"]["runs"] == 1


def test_no_runs_match_keeps_the_tab_the_length_and_the_filters(client):
    page = client.get("/metrics/health?from=2020-01-01&to=2020-01-03&repository=acme/web")
    kept = "/metrics/health?from=2026-10-07&to=2026-10-09&repository=acme%2Fweb&agent=review"
    assert link_to(page, "review") == kept
    assert link_to(page, "coding") == "/metrics/health?from=2026-08-28&to=2026-08-30&agent=coding"
    assert "coding only without these filters" in text_of(page)
