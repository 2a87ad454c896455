"""Objectives, budgets, cost alerts, and their messages."""

import shutil
from bisect import bisect_left

import pytest

from pipelines.core.times import parse_ms
from pipelines.notify.announce import announce_alerts
from pipelines.report.goals.burn import Count, is_burning
from pipelines.report.shapes.report import Report
from tests.benchmarks.lead_simulation import cost_incidents, false_burns_a_year, minutes_to_an_alert
from tests.support.command import closeout
from tests.support.events import DAY, HOUR, MINUTE, T0, own_run
from tests.support.folder import Folder
from tests.support.loopback import Reply, serving
from tests.support.server import client_on, clock
from tests.support.shapes import assert_conforms
from tests.web.markup import link_to, rows_of, text_of

SUCCEED = """
[[objectives]]
name = "<Bots> succeed"
match = { agent = "bot", team = "pay*" }
metric = "runSuccessRate"
target = 0.95
days = 7
"""
BUDGET = '[[budgets]]\nname = "Pay"\nmatch = {{ {} }}\ndollars_a_month = {}\n'
PAY = {"labels": {"team": "payments"}}


def steady_day(ago):
    """Forty runs: one fails, two are slow. Each costs 25 cents on a weekday, and 5 at a weekend."""
    dollars = 0.05 if ago % 7 in (5, 6) else 0.25  # T0 is a Friday.
    return [
        own_run(
            f"{ago}-{n}",
            "success" if n else "error",
            T0 - ago * DAY - (n + 2) * 10 * MINUTE,
            (11 if n > 37 else 10) * MINUTE,
            dollars=dollars,
            **PAY,
        )
        for n in range(40)
    ]


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("steady"))
    mixed = [
        {"model": "large", "inputTokens": 5, "dollars": 0},
        {"model": "small-1", "dollars": 7},
        {"model": "small-2", "outputTokens": 3},
    ]
    others = [own_run("other", "error", usage=mixed)]
    folder.write("a.jsonl", [*(run for ago in range(30) for run in steady_day(ago)), *others])
    folder.refresh(T0)
    return folder


@pytest.fixture
def team(steady, tmp_path):
    return Folder(shutil.copytree(steady.root, tmp_path / "team"))


@pytest.fixture
def slack(team):
    texts = []
    with serving(lambda request: texts.append(request.json["text"]) or Reply()) as url:
        configure = team.configure
        team.configure = lambda toml: configure(f'{toml}\n[alerts]\nwebhook_url = "{url}"')
        yield texts


def test_an_objective_has_its_tile_its_allowance_and_its_runs(team):
    team.configure(SUCCEED + '[[objectives]]\nname = "Quick"\nunder_minutes = 10\ntarget = 0.96')
    report = team.report(from_day="2026-01-01", repository="no/such")
    assert_conforms(report, Report)
    succeed, quick = report["objectives"]
    assert (succeed["attained"]["good"], succeed["attained"]["total"]) == (273, 280)
    assert (succeed["budgetLeft"], succeed["isMet"], succeed["alert"]) == (0.5, True, None)
    assert succeed["burnRates"][2] == {"hours": 24, "bad": 1, "total": 40, "rate": 0.5}
    assert (quick["attained"]["good"], quick["attained"]["total"]) == (28 * 37, 28 * 39)
    assert quick["budgetLeft"] == pytest.approx(1 - 2 / (0.04 * 39))

    client = client_on(team, now=clock(T0))
    page = client.get("/")
    assert "“Quick” is missed: 94.9%" in text_of(page)
    for text, count in (("7 fell short", 7), ("280 runs", 280), ("56 fell short", 56)):
        href = link_to(page, text)
        assert len(rows_of(client.get(href.replace("/runs", "/runs.csv")))) == count
    assert "Missed" in closeout("report", "--dir", team.root).out


def test_the_first_page_is_calm_only_when_nothing_is_wrong(team):
    team.configure(SUCCEED)
    assert "Nothing found" in text_of(client_on(team, now=clock(T0)).get("/"))
    assert "2 problems" in text_of(client_on(team, now=clock(T0, days=3)).get("/"))
    team.configure(SUCCEED.replace("team =", "taem =") + BUDGET.format('team = "pya"', 5))
    text = text_of(client_on(team, now=clock(T0)).get("/"))
    assert "2 problems" in text
    assert "names `taem`, which is not a field" in text
    assert "No run has ever had team `pya`" in text


def test_a_fast_burn_is_announced_once_with_its_cause_and_silence_is_no_recovery(team, slack):
    team.configure(SUCCEED)

    def live(hour, failures, count=20):
        at = T0 + hour * HOUR
        made = (
            own_run(
                f"h{hour}-{n}",
                "error" if n < failures else "success",
                at - n * MINUTE,
                errorType="quota",
                **PAY,
            )
            for n in range(count)
        )
        team.write(f"{hour}.jsonl", list(made))
        team.refresh(at)
        return announce_alerts(team.settings)

    assert "burning fast" in live(1, 10).headlines[-1]
    live(30, 0, count=0)
    (opening,) = [text for text in slack if "objective" in text]
    assert "`&lt;Bots&gt; succeed` is burning fast: 10 of 20 runs in the last hour" in opening
    assert "against a usual 2.5%" in opening
    assert "(`quota`), 100% of the change" in opening
    live(31, 0)
    assert "no longer burns fast" in slack[-1]


def test_a_busy_hour_is_no_burn():
    usual = Count(600, 20_000)
    assert is_burning(Count(14, 29), usual, 0.95)
    assert not is_burning(Count(14, 460), usual, 0.95)
    assert not is_burning(Count(14, 29), Count(0, 0), 0.95)


def test_a_fall_to_half_is_flagged_within_the_hour_and_false_alarms_are_rare():
    assert bisect_left(minutes_to_an_alert(400, 5), 60) >= 0.95 * 400
    assert false_burns_a_year(2) <= 1


def test_a_budget_is_projected_by_weekday_and_a_models_dollars_are_its_own(team):
    team.configure(
        BUDGET.format('team = "payments"', 300)
        + BUDGET.format('model = "small-*"', 9).replace("Pay", "Small")
    )
    pay, small = team.report()["budgets"]
    # From Thursday the 1st to Friday the 9th; then half a day, 15 weekdays and 7 other days.
    assert (pay["spent"], pay["alert"]) == (7 * 10 + 2 * 2, None)
    assert pay["projected"] == pytest.approx(74 + 5 + 15 * 10 + 7 * 2)
    assert (small["spent"], small["projected"], small["unpricedTokens"]) == (7, None, 3)
    assert len(rows_of(client_on(team).get("/runs.csv?budget=Small"))) == 1
    assert client_on(team).get("/runs.json?budget=Big").json()["parameter"] == "budget"


def test_a_budget_alerts_once_when_projected_and_once_when_passed_even_on_the_last_day(team, slack):
    def about_budgets():
        announce_alerts(team.settings)
        return [text for text in slack if "budget" in text]

    team.configure(BUDGET.format('team = "payments"', 225))
    assert about_budgets() == []
    team.configure(BUDGET.format('team = "payments"', 220))
    about_budgets()
    assert about_budgets() == [
        "*Closeout: The budget `Pay` is on course for $243.00 in October, against $220.00. "
        "So far: $74.00.*"
    ]

    team.write(
        "last.jsonl", [own_run("last", at=parse_ms("2026-10-31T22:00Z"), dollars=150, **PAY)]
    )
    team.refresh("2026-11-01T00:15Z")
    about_budgets()
    assert about_budgets()[1:] == [
        "*Closeout: Over budget since 2026-10-31: `Pay` has spent $224.00 of $220.00 in October.*"
    ]


def test_a_jump_in_cost_names_its_model_and_label_and_after_a_week_is_the_usual(folder):
    def day(number):
        def run(n):
            is_dear = number >= 0 and n % 2
            usage = [
                {
                    "model": "huge" if is_dear else "large",
                    "dollars": (4 if is_dear else 1) + n / 100,
                }
            ]
            labels = {"version": "2" if is_dear else "1", "team": "all"}
            return own_run(f"{number}-{n}", at=T0 + number * DAY, usage=usage, labels=labels)

        return [run(n) for n in range(30)]

    folder.write("a.jsonl", [run for number in range(-10, 9) for run in day(number)])
    folder.refresh(T0 + 9 * DAY)

    report = folder.report(from_day="2026-10-01")
    assert_conforms(report, Report)
    first, *_ = alerts = report["alerts"]
    assert (len(alerts), first["day"], first["metric"]) == (7, "2026-10-09", "dollarsPerSuccess")
    assert (first["value"], first["baseline"]) == pytest.approx((2.645, 1.145))
    assert [(c["kind"], c["name"]) for c in first["causes"]] == [
        ("model", "huge"),
        ("label", "version:2"),
    ]
    page = client_on(folder).get("/metrics?from=2026-10-01")
    assert "The new usual: The cost of a success was $2.65 on 2026-10-16" in text_of(page)
    assert (
        len(
            rows_of(
                client_on(folder).get(
                    link_to(page, "those of version:2").replace("/runs", "/runs.csv")
                )
            )
        )
        == 7 * 15
    )


def test_a_doubled_cost_is_caught_and_a_steady_cost_raises_no_alert():
    assert sum(28 in firsts for firsts in cost_incidents(40, 29, 85, dear_from=28)) >= 32
    assert sum(map(len, cost_incidents(4, 365, 85))) <= 4
