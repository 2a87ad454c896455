"""The four answers about spend on the demo, whose clock is 2026-10-09."""

import pytest

from pipelines.answers.spending.questions import QUESTIONS
from pipelines.report.scope import Selection
from tests.demo import by_hand


def ask(demo, name, **selection):
    question = next(question for question in QUESTIONS if question.name == name)
    return question.read(demo.settings, Selection(**selection), "duckdb")


def to_the_cent(dollars):
    return pytest.approx(dollars, abs=0.011)


def test_why_finds_the_three_planted_causes_and_no_other(demo):
    team, person, session = ask(demo, "why")["movers"]

    assert (team["kind"], team["value"], team["factor"]) == ("team", "payments", "modelMix")
    assert (person["kind"], person["value"], person["factor"]) == ("person", "omar", "cacheUse")
    costliest = ask(demo, "work", requester="jules")["costliestSessions"][0]
    assert (session["value"], session["explained"]) == (costliest["session"], costliest["dollars"])


@pytest.mark.parametrize(
    "steady", [{"from_day": "2026-09-26", "to_day": "2026-10-02"}, {"month": "2026-09"}]
)
def test_why_finds_no_cause_in_a_steady_period(demo, steady):
    why = ask(demo, "why", **steady)
    assert (why["movers"], why["problem"]) == ([], None)


def test_the_last_week_has_something_for_each_answer(demo):
    bill = ask(demo, "reconcile")

    assert all(ask(demo, "work")["byFate"].values())
    assert (bill["explanations"][0]["kind"], bill["explanations"][0]["value"]) == (
        "steadyRatio",
        0.85,
    )
    assert "2026-10-05" in bill["byProvider"][0]["daysWithoutBill"]
    assert [seat["person"] for seat in bill["seats"] if seat["isUnderused"]] == ["theo"]
    assert all(search["listed"] for search in ask(demo, "savings")["searches"])


def test_a_month_equals_a_separate_calculation_from_the_raw_files(demo):
    runs = by_hand.read_runs(demo.root)
    august, september, october = (by_hand.in_month(runs, month) for month in (8, 9, 10))
    work, why, bill, savings = (
        ask(demo, name, month="2026-09") for name in ("work", "why", "reconcile", "savings")
    )

    by_fate, lasting_change = by_hand.work(demo.root, september)
    assert work["byFate"] == to_the_cent(dict(by_fate))
    assert work["lastingChange"]["dollarsEach"] == pytest.approx(lasting_change, abs=1e-5)

    totals = [sum(run.dollars for run in month) for month in (august, september)]
    assert [why["before"], why["after"]] == to_the_cent(totals)
    assert why["factors"] == to_the_cent(by_hand.why(august, september))

    assert (bill["billed"], bill["counted"]) == to_the_cent(by_hand.reconcile(demo.root, september))
    seats = by_hand.people_on_a_plan(demo.root)
    metered = sum(run.dollars for run in september if run.person not in seats)
    assert bill["paid"]["dollars"] == to_the_cent(metered + 200 * len(seats))

    listed = {saving["kind"]: saving["dollars"] for saving in savings["savings"]}
    expected = by_hand.savings(september)
    expected["idleSeats"] = 200 - sum(run.dollars for run in september if run.person == "theo")
    for kind in ("expiredCache", "failedRuns", "idleSeats"):
        assert listed[kind] == to_the_cent(expected[kind]), kind
    # Only October has a session that is long enough to be listed.
    listed = {s["kind"]: s["dollars"] for s in ask(demo, "savings", month="2026-10")["savings"]}
    assert listed["longContext"] == to_the_cent(by_hand.savings(october)["longContext"])
