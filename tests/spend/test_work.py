"""`closeout work`, on a month that is small enough to add up by hand."""

import re
from math import fsum
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.report.placing import FATES
from pipelines.report.scope import Selection
from pipelines.report.spending.asking import ask
from pipelines.report.spending.work import Work, work
from pipelines.report.task_runs import runs_of_task
from pipelines.warehouse.connection import identifier, scalar, table_names
from pipelines.warehouse.snapshots import open_snapshot
from tests.support.branches import pull, run
from tests.support.command import closeout
from tests.support.folder import Folder, assert_holds
from tests.support.prompts import Prompt
from tests.support.server import client_on
from tests.support.shapes import assert_conforms
from tests.support.sites import assert_same, join, kept_running, refresh_and_send
from tests.support.tracker import Tracker
from tests.web.document import document, figures_of, tiles_of

PULLS = [
    pull(1, "api-1-login", 5, 4),
    pull(2, "api-1-login", 3, 2),
    pull(3, "cache", 4, 3),
    pull(4, "spike", 4, 3, is_merged=False),
    pull(5, "API-12", 1),
    pull(6, "docs", 3, 2, fork="kim/api"),
    pull(7, "by-hand", 3, 2),
]
REVERT = pull(8, "revert-3-cache", 2, 1)
RUNS = [
    run("before-the-range", "api-1-login", 20, 100),
    run("first-use", "api-1-login", 5, 10),
    run("second-use", "api-1-login", 3, 4, team="data"),
    run("named", "main", 3, 2, pullRequest=2),
    run("after-the-merge", "api-1-login", 1, 0.5, task="API-9"),
    run("reverted", "cache", 4, 8),
    run("closed", "spike", 4, 16),
    run("open", "API-12", 2, 32),
    run("in-the-fork", "docs", 3, 1, repository="kim/api"),
    run("not-the-fork", "docs", 3, 0.25),
    run("detached", "HEAD", 3, 3),
    run("not-loaded", "cache", 3, 5, repository="acme/web"),
]
ALL_PRICED = {"runsWithoutCost": 0, "unpricedTokens": 0}
PRICES = "[prices.big]\ninput = 1000\noutput = 0\n"


def write_transcripts(folder):
    """A session of $0.30 with no repository, and $0.30 of a subagent whose run is missing."""
    folder.write("session.jsonl", Prompt("one").transcript())
    answers = Prompt("cut").transcript().split(b"\n", 1)[1]
    folder.write("cut.jsonl", answers.replace(b'"type"', b'"isSidechain": true, "type"'))


def work_of(folder, engine="duckdb", **selection):
    return ask(work, folder.settings, Selection(**selection), engine)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("work"))
    folder.configure(PRICES)
    folder.write("runs.jsonl", RUNS)
    write_transcripts(folder)
    folder.refresh()
    folder.without_pulls = work_of(folder)
    folder.write("pulls.jsonl", [*PULLS, REVERT])
    folder.refresh()
    return folder


def test_without_pull_requests_it_says_what_to_load(folder):
    result = folder.without_pulls

    assert (result["byFate"]["unknown"], result["placedShare"]) == (82.35, 0)
    assert result["repositoriesToLoad"] == ["acme/api", "acme/web", "kim/api"]
    assert (result["lastingChange"]["dollarsEach"], result["byTeam"]) == (None, [])


def test_pull_requests_that_arrive_later_place_the_older_runs(folder):
    result = work_of(folder)

    assert_conforms(result, Work)
    assert result["byFate"] == dict(zip(FATES, (17, 8, 16, 32, 0.75, 8.6), strict=True))
    assert list(result["unknownBecause"].values()) == [0.3, 3, 5, 0, 0.3]
    assert result["lastingChange"] == pytest.approx(
        {"changes": 3, "placedDollars": 73.75, "dollarsEach": 73.75 / 3} | ALL_PRICED
    )
    # 110, 6, 8 and 1: the run before the range counts, and the revert is not a change.
    merged = {"withRuns": 4, "priced": 4, "dollars": 125, "median": 7, "mean": 31.25}
    assert (result["merged"], result["mergedPullRequest"]) == (5, merged | ALL_PRICED)
    assert_holds(
        result["byTeam"],
        [
            {"value": "web", "mergedPullRequest": {"dollars": 121, "median": 5}},
            {"value": "data", "lastingChange": {"changes": 1, "dollarsEach": 4}},
        ],
    )
    assert [p["number"] for p in result["costliestPullRequests"]] == [5, 4, 1, 3, 2, 6]
    assert [b["dollars"] for b in result["costliestBranches"]][:3] == [32, 16, 14.5]
    assert result["costliestSessions"] == [
        {"session": "claude-code:one", "dollars": 0.3, "runs": 1} | ALL_PRICED
    ]


def test_review_quality_has_the_same_cost_of_a_merged_pull_request(folder):
    quality = folder.report()["quality"]

    assert (quality["merged"], quality["dollarsPerMergedPullRequest"]) == (5, 31.25)
    assert (quality["reverted"], quality["costBasis"]["unlinkedDollars"]) == (1, 4.35)


@settings(max_examples=6, deadline=None)
@given(
    st.lists(st.floats(0, 0.03), min_size=len(RUNS), max_size=len(RUNS)),
    st.integers(1, 3),
    st.sampled_from([{}, {"labels": ("team=web",)}, {"time_zone": "Asia/Tokyo"}]),
)
def test_every_split_adds_up_to_the_cent(folder, costs, weight, selection):
    with open_snapshot(folder.settings.folder) as snapshot:
        stored = identifier(scalar(snapshot, "select current_database()"))
        tables = table_names(snapshot) - {"runs"}
        snapshot.execute("attach ':memory:' as changed; use changed")
        for table in (*tables, "runs_by_agent"):
            snapshot.execute(f"create or replace view {table} as from {stored}.{table}")
        snapshot.execute(
            "create table runs as select * replace (? as weight, list_extract(?, row_number()"
            f" over (order by run_id)) as cost_usd) from {stored}.runs",
            [weight, costs],
        )
        scope = Selection(**selection).scope_in(snapshot, folder.settings)
        result = work(snapshot, folder.settings, scope)

    def cents(parts):
        return round(100 * fsum(parts), 6)

    assert cents(result["byFate"].values()) == cents([result["dollars"]])
    assert cents(result["unknownBecause"].values()) == cents([result["byFate"]["unknown"]])
    for fate, dollars in result["byFate"].items():
        assert cents(day["byFate"][fate] for day in result["byDay"]) == cents([dollars])
    for split in ("byTeam", "byRepository", "byModel"):
        placed = cents(group["lastingChange"]["placedDollars"] for group in result[split])
        assert placed == cents([result["dollars"], -result["byFate"]["unknown"]])


def test_each_figure_equals_the_list_that_it_opens(folder):
    client = client_on(folder)
    figures = {(f.href, f.text) for f in figures_of(document(client.get("/spend/work")))}

    assert len(figures) > 40
    for href, text in figures:
        listed = client.get(f"/runs.json?{urlsplit(href).query}").json()
        no_run = sum(row["costUsd"] for row in listed["spendWithoutRun"])
        spent = f"${(listed['totals']['costUsd'] or 0) + no_run:.2f}"
        assert text in (spent, str(listed["totals"]["runs"])), href


def test_a_change_has_no_cost_when_most_spend_is_not_placed(folder):
    page = client_on(folder).get("/spend/work?repository=acme/web")
    done = closeout("work", "--dir", folder.root, "--repository", "acme/web")

    assert tiles_of(document(page))["Cost of a change that lasted"][0] == "not known"
    assert re.search(r"Only 0.0% .*Load the pull requests of acme/web", done.out, re.DOTALL)


def test_the_json_has_no_cost_of_a_change_when_most_spend_is_not_placed(folder):
    result = work_of(folder, labels=("team=web",), from_day="2026-10-06", to_day="2026-10-06")

    assert (result["placedShare"], result["lastingChange"]["changes"]) == (3.25 / 11.25, 2)
    assert result["lastingChange"]["dollarsEach"] is result["mergedPullRequest"]["median"] is None


@pytest.mark.parametrize("query", ["fate=lost", "onPullRequest=acme/api", "mergedFrom=soon"])
def test_a_bad_filter_is_refused(folder, query):
    assert client_on(folder).get(f"/runs.json?{query}").status_code == 400


@pytest.mark.parametrize(
    ("key", "dollars"), [("API-1", 114), ("api-12", 32), ("API-9", 0.5), ("12", None), (".*", None)]
)
def test_a_whole_key_in_a_branch_ties_a_run_to_its_task(folder, key, dollars):
    listed = client_on(folder).get("/runs.json", params={"from": "all", "task": key}).json()

    assert runs_of_task(folder.settings.folder, key, "0")["dollars"] == dollars
    assert listed["totals"]["costUsd"] == dollars


def test_a_key_within_another_tasks_key_does_not_count(folder):
    tracker = Tracker()
    tracker.project("p")
    for key in ("LOGIN", "1-LOGIN"):
        tracker.task("p", f"id-{key}", key=key)
    before = runs_of_task(folder.settings.folder, "LOGIN", "0")["dollars"]
    client = client_on(tracker.refreshed(folder))

    assert (before, runs_of_task(folder.settings.folder, "LOGIN", "0")["runs"]) == (114, 0)
    for key, dollars in (("login", None), ("1-login", 114)):
        assert client.get(f"/runs.json?from=all&task={key}").json()["totals"]["costUsd"] == dollars


def test_sites_give_the_same_answer_wherever_runs_and_pull_requests_are(folder, tmp_path):
    with kept_running(engine := tmp_path / "clickhouse"):
        east, west = (join(Folder(tmp_path / n), engine, n, PRICES) for n in ("east", "west"))
        east.write("runs.jsonl", RUNS[::2])
        west.write("runs.jsonl", RUNS[1::2])
        write_transcripts(west)
        # East has pull request 1 while it was open. West has it merged, but without its branch.
        east.write("pulls.jsonl", [pull(1, "api-1-login", 5), *PULLS[1:]])
        west.write("pulls.jsonl", [PULLS[0] | {"head": None}, PULLS[1], REVERT])
        for site in (east, west):
            refresh_and_send(site)

        assert_same(work_of(east, "clickhouse"), work_of(folder))
        sites = client_on(east, engine="clickhouse")
        for query, dollars in (("fate=merged", 17), ("onPullRequest=acme/api%236", 1)):
            assert sites.get(f"/runs.json?{query}").json()["totals"]["costUsd"] == dollars
