"""Spend with no run, thin samples, budgets, suggestions and the first page."""

import pytest

from pipelines.report.shapes.report import Report
from pipelines.web.offline import offline_page
from tests.support.command import closeout
from tests.support.events import DAY, HOUR, MINUTE, T0, own_run, run_point
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.support.shapes import assert_conforms
from tests.web.document import document, submitted, tiles_of
from tests.web.markup import link_to, text_of
from tests.web.varied import answer_without_a_prompt, pull_request

SETTINGS = """
[prices.priced]
input = 1
output = 5

[[labels]]
match = { agent = "claude-code" }
set = { team = "tools" }

[[budgets]]
name = "Tools"
match = { team = "tools" }
dollars_a_month = 0.5

[[budgets]]
name = "Bots"
match = { agent = "bot" }
dollars_a_month = 30
"""
COLD = {"workspace": "sandbox_fresh", "setup_reason": "workload_full", "wall_ms": 5 * MINUTE}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A bot spends $1 a day for 40 days, and only its last run names a pull request."""
    folder = Folder(tmp_path_factory.mktemp("team"))
    folder.configure(SETTINGS)
    said = {"repository": "acme/api", "requester": "Grace", "dollars": 1}
    runs = [
        own_run(n, at=T0 - n * DAY, labels={"version": f"v{n % 2}"}, **said) for n in range(1, 40)
    ]
    runs.append(own_run("linked", pullRequest=1, review={"verdict": "approved"}, **said))
    points = [
        *(run_point(f"cold-{n}", **COLD) for n in range(20)),
        *(run_point(f"slow-{n}", wall_ms=9 * MINUTE) for n in range(2)),
        *(run_point(f"warm-{n}", finished_ms=T0 - 20 * DAY) for n in range(18)),
    ]
    pulls = [pull_request(number, T0 + HOUR) for number in (1, 2, 3)]
    pulls += [pull_request(4, T0 - 30 * DAY), pull_request(5, T0, "Reverts acme/api#4")]
    for name, lines in {"runs": runs, "points": points, "pulls": pulls}.items():
        folder.write(f"{name}.jsonl", lines)
    folder.write("transcript.jsonl", [answer_without_a_prompt()])
    folder.refresh()
    return folder


@pytest.fixture(scope="module")
def pages(team):
    return client_on(team)


def test_spend_with_no_run_is_in_every_total_and_in_no_average(team, pages):
    report = team.report(by="team", interval="hour")
    assert_conforms(report, Report)
    usage, no_run = report["usage"], {"dollars": 0.8, "tokens": 400_000}
    cost = usage["cost"]
    assert (cost["dollars"], cost["withoutRun"], cost["dollarsPerRun"]) == (6.8, no_run, 1)
    (model,) = [model for model in usage["spendByModel"] if model["model"] == "priced"]
    assert (model["runs"], model["inputTokens"], model["withoutRun"]) == (0, 300_000, no_run)
    assert [day["day"] for day in report["spendByDay"] if "withoutRun" in day] == ["2026-10-08"]
    splits = [report["spendByDay"], report["breakdown"], usage["spendByModel"], usage["byHour"]]
    splits += [
        [row["cost"] for row in usage[by]] for by in ("byRequester", "bySurface", "byRepository")
    ]
    for rows in splits:
        assert sum(row["dollars"] or 0 for row in rows) == pytest.approx(6.8)
    assert (report["budgets"][0]["spent"], report["budgets"][0]["withoutRun"]) == (0.8, no_run)
    gauges = pages.get("/metrics/prometheus").text
    for name in ("cost_dollars", "cost_without_run_dollars"):
        assert f'closeout_{name}{{agent="claude-code"}} 0.8' in gauges
    for text in (
        text_of(pages.get("/metrics/overview")),
        closeout("report", "--dir", team.root).out,
    ):
        assert "includes $0.80 with no run" in text
        assert "Spend with no run: 400,000 tokens, $0.80" in text


@pytest.mark.parametrize("path", ["/metrics/overview", "/metrics", "/runs"])
def test_a_view_with_nothing_but_such_spend_shows_it(pages, path):
    tiles = tiles_of(document(pages.get(f"{path}?agent=claude-code")))
    assert tiles["Cost"] == ("$0.80", "includes $0.80 with no run")


def test_a_pull_requests_cost_is_not_known_from_a_few_runs(team, pages):
    basis = team.report()["quality"]["costBasis"]
    assert (basis["unlinkedDollars"], basis["isRepresentative"]) == (5.8, False)
    assert tiles_of(document(pages.get("/metrics/quality")))["Cost of a merged pull request"] == (
        "not known",
        "1 of 3 have a priced run; $5.80 of spend is tied to no pull request",
    )


def test_a_late_revert_is_listed(pages):
    page = pages.get("/metrics/quality?from=all")
    listed = pages.get(link_to(page, "Reverted after more than 14 days: 1 pull request"))
    assert "#5 after more than 14 days" in text_of(listed)


def test_too_few_warm_starts_are_made_up_from_earlier_days(team):
    system = team.report(agent="review")["system"]
    baseline = system["coldStartBaseline"]
    assert (baseline["runs"], baseline["from"], baseline["isInRange"]) == (20, "2026-09-19", False)
    assert system["coldStartCost"][0]["extraMs"] == 4 * MINUTE


def test_a_budget_says_since_when_it_is_over_and_when_it_is_heading_there(team, pages):
    tools, bots = team.report()["budgets"]
    assert (tools["overSince"], bots["overSince"], bots["alert"]) == ("2026-10-08", None, None)
    assert [day["spent"] for day in bots["byDay"]] == [*range(1, 10), 9]
    page = document(pages.get("/metrics/overview"))
    cards = {card.get("data-card"): card.text for card in page.all("section", "card")}
    assert "Over budget since 2026-10-08: “Tools”" in cards["attention"]
    assert "“Bots” is on course for $30.99" in cards["attention"]
    assert "2026-10-09 $9.00 $30.00" in cards["budget-2"]


def test_a_near_miss_gets_a_suggestion(team, pages):
    assert team.report(requester="gRACE")["filters"]["requester"] == "Grace"
    for path in ("/metrics/overview", "/runs"):
        page = pages.get(f"{path}?requester=grase&tz=Asia/Tokyo")
        assert "No run has the requester grase. Did you mean Grace?" in text_of(page)
        assert link_to(page, "Show Grace").startswith(f"{path}?requester=Grace&tz=Asia%2FTokyo")
    assert team.report(requester="Grace", to_day="2026-01-01")["unknownFilters"] == []


def test_the_first_page_shows_what_was_just_loaded(pages, client):
    assert tiles_of(document(pages.get("/")))["Runs"][0] == "80"
    week = pages.get("/metrics/overview")
    everything = pages.get(link_to(week, "This range leaves out 52 of 80 runs. Show all time"))
    assert "Spend by model" in text_of(everything)
    assert client.get("/", follow_redirects=False).headers["location"] == "/metrics/overview"


def test_all_agents_are_the_default_unless_all_is_switchboards(team, example):
    assert [one.report()["filters"]["agent"] for one in (team, example)] == ["*", "review"]


def test_compare_starts_afresh_when_its_form_changes_what_is_compared(pages):
    page = document(pages.get("/metrics/compare"))
    for change in ({"by": "agent"}, {"from": "2026-10-08"}):
        action, fields = submitted(page, **change)
        assert "No run in this view has the" in document(pages.get(action, params=fields)).text


def test_a_runs_page_has_titles_and_local_times(pages):
    words = text_of(pages.get("/runs/custom:linked?tz=Pacific/Auckland"))
    assert "Finished 2026-10-10 01:00 NZDT" in words
    assert "Runs of 2026-10-10" in words
    assert "Duration 1m 00s" in words
    assert "wallMs" not in words


def test_the_offline_file_starts_with_the_overview(team):
    assert "<title>Overview" in offline_page(team.report())


def test_an_option_with_one_value_is_not_taken_twice(team):
    result = closeout("report", "--by", "team", "--by", "model", "--dir", team.root)
    assert (result.code, "--by is given 2 times" in result.err) == (2, True)
