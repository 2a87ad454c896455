from datetime import date, timedelta

import pytest

from pipelines.core.vocabulary import LOST_REASONS
from pipelines.report.alerts.bad_data import watch_for_silence
from pipelines.report.alerts.watch import alerts_in
from tests.support.days import COLD, WARM, day_of_runs, night_after, steady_days
from tests.support.events import close, run_point
from tests.support.folder import Folder
from tests.support.sections import section


def alerts(folder, metric=None, **selection):
    raised = section(folder, alerts_in, folder.settings, **selection)
    return [alert for alert in raised if metric in (None, alert["metric"])]


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """Each agent has ten steady days, and then a trouble of its own."""
    troubles = {
        "review": [run for day in range(40) for run in day_of_runs(day, 30)],
        "failing": day_of_runs(0, 30, status="failed", failure={"kind": "provider_transient"}),
        "lost": day_of_runs(0, 15, setup=WARM | {"reason": "ref_unresolved"}),
        "local": day_of_runs(0, 30, setup=COLD, repo="acme/broken"),
        "unset": day_of_runs(0, 30, setup=None),
        "restored": day_of_runs(0, 40, setup=WARM | {"restored": True}),
        "scattered": [
            run | {"setup": WARM | {"reason": list(LOST_REASONS)[n % 4]}} if n >= 88 else run
            for n, run in enumerate(day_of_runs(0))
        ],
        "small": day_of_runs(0, 3, runs=10) + day_of_runs(1, 6),
    }
    folder = Folder(tmp_path_factory.mktemp("troubled"))
    for agent, runs in troubles.items():
        events = [r | {"id": f"{agent}-{r['id']}", "agent": agent} for r in steady_days() + runs]
        folder.write(f"{agent}.jsonl", events)
    folder.refresh(night_after(39))
    return folder


def test_a_fall_is_flagged_against_days_before_the_range(troubled):
    report = troubled.report(from_day="2026-10-09", to_day="2026-10-09")
    (alert,) = report["alerts"]

    assert (alert["day"], alert["metric"]) == ("2026-10-09", "warmStartShare")
    assert alert["value"] == report["system"]["tiles"]["warmStartShare"]["ratio"] == 0.5
    assert alert["baseline"] == pytest.approx(0.8)
    assert [(c["kind"], c["name"]) for c in alert["causes"]] == [("reason", "workload_unverified")]


def test_the_baseline_does_not_sink_with_an_incident_that_lasts(troubled):
    last = alerts(troubled)[-1]
    assert (last["day"], last["since"]) == ("2026-11-17", "2026-10-09")
    assert last["baseline"] == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ("failing", {"runSuccessRate": ["provider_transient"]}),
        ("lost", {"lostAtSetup": ["ref_unresolved"]}),
        ("local", {"warmStartShare": ["workload_unverified", "acme/broken"]}),
        ("scattered", {"lostAtSetup": []}),
        ("unset", {"setupRecordedShare": []}),
        ("restored", {}),
    ],
)
def test_each_trouble_has_its_metric_and_causes(troubled, agent, expected):
    raised = alerts(troubled, agent=agent, to_day="2026-10-09")
    assert {a["metric"]: [c["name"] for c in a["causes"]] for a in raised} == expected


def test_few_runs_or_a_small_change_raise_nothing(troubled):
    assert alerts(troubled, agent="small", to_day="2026-10-10") == []


def test_a_judgement_bears_on_alerts_without_a_refresh(troubled):
    troubled.configure("[report]\nrestored_is_warm = false")
    try:
        assert alerts(troubled, "warmStartShare", agent="restored", to_day="2026-10-09")
    finally:
        troubled.configure("")


def test_a_silent_producer_is_flagged(troubled):
    (alert,) = alerts(troubled, agent="restored", to_day="2026-10-10")
    assert (alert["metric"], alert["value"], alert["baseline"]) == ("noRuns", 0, 100)


def test_a_run_dated_far_ahead_does_not_hide_a_silence(folder):
    ahead = close("ahead", startedAt="2062-10-09T12:00:00Z", finishedAt="2062-10-09T12:01:00Z")
    folder.write("a.jsonl", [*steady_days(), ahead])
    folder.refresh(night_after(1))
    for agent in ("review", "all"):
        raised = alerts(folder, "noRuns", agent=agent)
        assert [alert["day"] for alert in raised] == ["2026-10-09", "2026-10-10"]
        assert raised[-1]["incident"]["recovery"] is None


def test_quiet_weekends_are_learnt_and_today_is_not_judged():
    monday = date(2026, 1, 5)
    runs = {monday + timedelta(n): 80 for n in range(28) if n % 7 < 5}
    today = monday + timedelta(29)

    days = [date.fromisoformat(a["day"]) for a in watch_for_silence(runs, today, today).alerts]

    assert days == [monday + timedelta(n) for n in (5, 6, 28)]


def test_a_renamed_field_does_not_pass_for_good_health(folder):
    folder.write("before.jsonl", steady_days())
    folder.load(night_after(-1))
    renamed = day_of_runs(0)
    for run in renamed:
        run["setup"] = {key.replace("reason", "why"): word for key, word in run["setup"].items()}
    folder.write("renamed.jsonl", renamed)
    folder.refresh(night_after(0))

    report = folder.report()
    (alert,) = report["alerts"]
    assert report["system"]["byDay"][-2]["warmStartShare"]["ratio"] == 1
    assert (alert["metric"], alert["value"], alert["baseline"]) == ("quarantinedShare", 0.2, 0)
    assert "setup.seeding" in alert["causes"][0]["name"]

    folder.write("renamed.jsonl", day_of_runs(0))
    folder.refresh(night_after(0))
    assert alerts(folder) == []


def test_runs_without_an_outcome_are_flagged(folder):
    folder.write("a.jsonl", [*steady_days(), *(run_point(f"p{n}", width=16) for n in range(50))])
    folder.refresh()
    assert [a["value"] for a in alerts(folder, "outcomeRecordedShare")] == [0]


def test_the_demos_incident_is_flagged_on_its_first_day_and_nothing_before(demo):
    cost, *others = alerts(demo, from_day="2026-07-12")
    first = next(alert for alert in others if alert["agent"] != cost["agent"])

    assert (cost["day"], cost["agent"]) == ("2026-10-03", "claude-code")
    assert (first["day"], first["metric"]) == ("2026-10-05", "warmStartShare")
    assert first["causes"][0]["name"] == "workload_unverified"
