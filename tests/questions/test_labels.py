"""Labels, their rules, and the breakdown."""

import pytest

from pipelines.answers.breakdown import breakdown_card
from pipelines.answers.links import Links
from pipelines.core.errors import BadParameterError, CloseoutError
from pipelines.report.breakdown import (
    MAX_COSTLIEST_VALUES,
    MAX_LARGEST_VALUES,
    breakdown,
    breakdown_rows,
)
from pipelines.report.shapes.report import Report
from tests.support.command import closeout
from tests.support.events import DAY, MINUTE, T0, own_run
from tests.support.folder import Folder
from tests.support.sections import section
from tests.support.server import client_on
from tests.support.shapes import assert_conforms
from tests.web.markup import links_of, rows_of, text_of

HOSTILE = """=1+1 <script>'); drop table runs; -- %_\\ "x" {0}:y"""
RULES = """
[[labels]]
match = { repository = "Acme/Pay-*" }
set = { Team = "payments" }

[[labels]]
match = { repository = "acme/a_i*" }
set = { team = "never", tier = 1 }

[[labels]]
match = { repository = "*", agent = "bot" }
set = { team = "others" }
"""
TWO_MODELS = [
    {"model": "large", "inputTokens": 9, "dollars": 3},
    {"model": "small", "inputTokens": 1, "dollars": 1},
]
REVIEW = {"pullRequest": 1, "review": {"verdict": "approved"}}


@pytest.fixture(scope="module")
def teams(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("teams"))
    folder.write(
        "runs.jsonl",
        [
            own_run(1, repository="acme/pay-api", dollars=1, **REVIEW),
            own_run(2, "failure", T0 - DAY, repository="acme/pay-web", dollars=2),
            own_run(3, took=3 * MINUTE, repository="acme/pay-web", usage=[{"inputTokens": 7}]),
            own_run(4, repository="acme/pay-api", labels={"team": "own"}, usage=TWO_MODELS),
            own_run(5, repository="acme/api", dollars=8, **REVIEW),
            own_run(6, dollars=16),
            own_run(7, labels={"team": HOSTILE, "a:b": "c"}, dollars=32),
        ],
    )
    folder.refresh()
    folder.configure(RULES)  # After the refresh: rules apply to history.
    return folder


def breakdown_by(folder, by):
    return section(folder, lambda own: breakdown(own, breakdown_rows(own), folder.settings), by=by)


def test_a_runs_own_label_wins_then_the_first_rule_and_the_rows_add_up(teams):
    report = teams.report(by="Team")
    assert_conforms(report, Report)
    assert [(row["value"], row["runs"], row["dollars"]) for row in report["breakdown"]] == [
        ("payments", 3, 3),
        (HOSTILE, 1, 32),
        ("not recorded", 1, 16),
        ("others", 1, 8),
        ("own", 1, 4),
    ]
    payments = report["breakdown"][0]
    assert payments["runSuccessRate"] == {"good": 2, "total": 3, "ratio": 2 / 3}
    assert (payments["p50Ms"], payments["p95Ms"]) == (MINUTE, 3 * MINUTE)
    assert (payments["dollarsPerSuccess"], payments["unpricedTokens"]) == (3, 7)
    days = {day["day"]: day for day in report["spendByDay"]}
    assert (days["2026-10-08"]["byValue"]["payments"], days["2026-10-09"]["dollars"]) == (2, 61)


def test_values_are_ordered_by_first_use_in_the_whole_history(folder):
    uses = [("b", 40), ("a", 39), ("gone", 20), ("a", 1), ("new", 0)]
    runs = [
        own_run(ago, at=T0 - ago * DAY, dollars=1, repository=f"acme/{team}", labels={"team": team})
        for team, ago in uses
    ]
    folder.write("runs.jsonl", runs)
    folder.refresh()

    assert folder.report(by="team")["valueOrder"]["team"] == {"a": 1, "new": 3}
    assert folder.report(by="team", repository="acme/a")["valueOrder"]["team"] == {"a": 1}


def test_by_model_the_dollars_are_each_models_own(teams):
    rows = {row["value"]: row for row in breakdown_by(teams, "model")["breakdown"]}
    assert {name: (row["runs"], row["dollars"]) for name, row in rows.items()} == {
        "large": (6, 62),
        "not recorded": (1, None),
        "small": (0, 1),
    }


@pytest.mark.parametrize("by", ["agent", "repository", "requester", "surface", "producer", "tier"])
def test_every_breakdown_adds_up_to_the_whole(teams, by):
    report = breakdown_by(teams, by)
    assert sum(row["runs"] for row in report["breakdown"]) == 7
    assert sum(row["dollars"] or 0 for row in report["breakdown"]) == 63
    assert sum(sum(d["byValue"].values()) + d["others"] for d in report["spendByDay"]) == 63


@pytest.mark.parametrize(
    ("labels", "runs", "reviews"),
    [
        (["team=payments"], 3, 1),
        (["TEAM : payments", "team=own"], 4, 1),
        (["team=not recorded"], 1, 0),
        ([f"team={HOSTILE}", "a:b:c"], 1, 0),
        (["team=payments", "a:b=c"], 0, 0),
    ],
)
def test_labels_narrow_runs_and_reviews(teams, labels, runs, reviews):
    options = [word for label in labels for word in ("--label", label)]
    usage = closeout("report", "--json", "--dir", teams.root, *options).json["usage"]
    assert (usage["runs"], usage["verdicts"]["approved"]) == (runs, reviews)
    assert client_on(teams).get("/metrics.json", params={"label": labels}).json()["usage"] == usage


def test_each_row_leads_to_its_runs_and_a_label_stays_text(teams):
    client, report = client_on(teams), teams.report(by="team")
    (table,) = breakdown_card(report, Links()).contents
    for row, entry in zip(table.rows, report["breakdown"], strict=True):
        assert len(rows_of(client.get(row[1].href.replace("/runs", "/runs.csv")))) == entry["runs"]
    for path in ("/metrics/overview", "/metrics", "/runs", "/metrics/health"):
        page = client.get(path, params={"label": f"team:{HOSTILE}"})
        assert HOSTILE in text_of(page)
        assert "<script>'" not in page.text
    assert HOSTILE in closeout("report", "--by", "team", "--dir", teams.root).out


def test_the_tabs_and_the_form_keep_every_label_and_the_zone(teams):
    page = client_on(teams).get("/metrics?label=team:own&label=team:payments&tz=Asia/Tokyo")
    assert "/metrics/health?label=team%3Aown&label=team%3Apayments&tz=Asia%2FTokyo" in links_of(
        page.text
    )
    assert page.text.count('<input name="label"') == 3
    assert "team own or payments" in text_of(page)


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"by": "taem"}, "`by` is 'taem', not one of agent, .*team"),
        ({"labels": ("taem=x",)}, "`label` names 'taem', but the labels are team"),
        ({"labels": ("team",)}, "write a name and a value"),
        ({"labels": ("team=",)}, "write a name and a value"),
        ({"labels": ("team=x",) * 17}, "the limit is 16"),
    ],
)
def test_a_mistyped_label_is_named(teams, selection, message):
    with pytest.raises(BadParameterError, match=message):
        teams.report(**selection)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[[labels]]\nmatch = { team = "a" }\nset = { b = "c" }', "`team`, which is not one of"),
        ('[[labels]]\nset = { agent = "c" }', "`agent`, which is a run's own field"),
        ("[[labels]]\nset = { version = 2.10 }", "write it in quotes"),
        ('[[labels]]\nmatch = { agent = "a" }', "`set`"),
        ('[report]\ntime_zone = "Europe/Berln"', "time_zone is 'Europe/Berln'"),
        ('[[objectives]]\nname = "a"\nmetric = "uptime"\ntarget = 0.9', "metric is `uptime`"),
        ('[[objectives]]\nname = "a"\nmetric = "runSuccessRate"\ntarget = 95', "target is 95"),
        ('[[objectives]]\nname = "a"\nmetric = "runSuccessRate"\ntarget = nan', "target is nan"),
        ('[[objectives]]\nname = "a"\ntarget = 0.9', "give either"),
        ('[[objectives]]\nname = "a"\nunder_minutes = 1\ntarget = 0.9\nday = 3', "`day`"),
        ('[[budgets]]\nname = "a"\ndollars_a_month = 0', "dollars_a_month is 0"),
        ('[[budgets]]\nname = "a"\ndollars_a_month = 1\n' * 2, "have the name 'a'"),
        ("[retention]\nrequester_days = 0", "requester_days"),
    ],
)
def test_a_wrong_setting_is_named(folder, toml, message):
    folder.configure(toml)
    with pytest.raises(CloseoutError, match=message):
        folder.report()


def test_ten_thousand_values_give_the_largest_and_one_row_for_the_rest(folder):
    small = [own_run(n, took=n, dollars=1, labels={"ticket": f"t{n}"}) for n in range(1, 10_001)]
    busy = [
        own_run(f"b{n}", dollars=0, labels={"ticket": f"u{n % MAX_LARGEST_VALUES}"})
        for n in range(100)
    ]
    folder.write("a.jsonl", [*small, *busy, own_run("dear", dollars=99, labels={"ticket": "z"})])
    folder.refresh()

    *named, rest = breakdown_by(folder, "ticket")["breakdown"]

    assert len(named) == MAX_LARGEST_VALUES + MAX_COSTLIEST_VALUES
    assert named[-1]["value"] == "z"
    assert (rest["otherValues"], rest["runs"], rest["dollars"]) == (9_991, 9_991, 9_991)
    assert 5_000 <= rest["p50Ms"] <= 5_010
    assert "The other 9,991" in text_of(client_on(folder).get("/metrics?by=ticket"))
