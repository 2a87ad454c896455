"""Which causes `why` names in synthetic months, and when it declines to name any."""

from dataclasses import replace
from datetime import timedelta

import pytest

from pipelines.report.aggregates import Aggregates
from pipelines.report.alerts.watch import alerts_in
from pipelines.report.alerts.wording import explanation
from pipelines.report.scope import Selection
from pipelines.report.spending.why import why_sentence
from tests.support.spending import (
    OPUS,
    SEPTEMBER,
    SONNET,
    Tables,
    at,
    in_september,
    steady_months,
    with_three_causes,
)

STEADY = steady_months(0, per_day=1.5)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return Tables(tmp_path_factory.mktemp("why"))


def named(result):
    """Also holds that both splits add up to the cent."""
    cents = round(result["change"] * 100)
    assert cents == round(result["after"] * 100) - round(result["before"] * 100)
    assert cents == sum(round(dollars * 100) for dollars in result["factors"].values())
    parts = [result["unexplained"], *(mover["explained"] for mover in result["movers"])]
    assert cents == sum(round(dollars * 100) for dollars in parts)
    return {(mover["kind"], mover["value"], mover["factor"]) for mover in result["movers"]}


def more_runs(sessions, where, times):
    copies = (replace(s, id=f"{s.id}#{n}") for s in sessions for n in range(1, times))
    return [*sessions, *(s for s in copies if s.at >= SEPTEMBER and where(s))]


@pytest.mark.parametrize("seed", range(15))
def test_a_steady_noisy_month_has_no_mover(tables, seed):
    result = tables.fill(steady_months(seed)).why()
    assert (named(result), result["problem"]) == (set(), None)
    assert "over 30 days against 31: no single cause stands out" in result["sentence"]


@pytest.mark.parametrize("seed", range(5))
def test_three_planted_causes_are_the_three_movers(tables, seed):
    assert named(tables.fill(with_three_causes(steady_months(seed, spread=0.6))).why()) == {
        ("team", "payments", "modelMix"),
        ("person", "search-a", "cacheUse"),
        ("session", "runaway", "runs"),
    }


def test_the_sentence_with_and_without_names(tables):
    result = tables.fill(with_three_causes(steady_months(0))).why()
    sentence = (
        "Up $202: one session cost $93, {}'s cache hit rate fell from 91% to 12% (+$66),"
        " {} moved to {} (+$35)."
    )
    assert result["sentence"] == sentence.format("search-a", "payments", OPUS)
    anonymous = why_sentence(result, False, "`{}`".format)
    assert anonymous == sentence.format("one person", "`payments`", f"`{OPUS}`")


def in_web(session):
    return session.team == "web"


@pytest.mark.parametrize(
    ("sessions", "expected"),
    [
        (more_runs(STEADY, in_web, 3), [("team", "web", "runs")]),
        (more_runs(STEADY, lambda s: s.person == "web-b", 5), [("person", "web-b", "runs")]),
        (
            [s for s in STEADY if not in_web(s) or s.at >= SEPTEMBER],
            [("team", "web", "runs")],
        ),
        (more_runs(STEADY, lambda _: True, 2), [("all", "", "runs")]),
        (
            in_september(STEADY, lambda s: s.repository == "acme/shared", size=2e6),
            [("repository", "acme/shared", "tokensPerRun")],
        ),
        (
            in_september(STEADY, lambda s: s.model == SONNET, price=1.3),
            [("model", SONNET, "prices")],
        ),
        (in_september(STEADY, model=OPUS), [("model", OPUS, "modelMix")]),
        (in_september(STEADY, hit_rate=0.3), [("all", "", "cacheUse")]),
        (in_september(STEADY, in_web, repository="acme/renamed"), []),
        (
            in_september(
                in_september(STEADY, lambda s: s.team == "payments", model=OPUS),
                lambda s: s.person == "payments-a",
                hit_rate=0.1,
            ),
            [("team", "payments", "modelMix"), ("person", "payments-a", "cacheUse")],
        ),
    ],
    ids=[
        "team",
        "person",
        "new-team",
        "everyone",
        "repository",
        "price",
        "model",
        "cache",
        "renamed",
        "nested",
    ],
)
def test_a_cause_is_told_once_and_as_the_group_that_it_is(tables, sessions, expected):
    assert named(tables.fill(sessions).why()) == set(expected)


@pytest.mark.parametrize(
    ("sessions", "problem"),
    [
        ([], "There are no runs in this range"),
        ([s for s in STEADY if s.at >= SEPTEMBER], "There are no runs in the period before"),
        ([s for s in STEADY if s.at >= at(8, 20)], "history starts on 2026-08-20"),
        ([s for s in STEADY if s.at < at(9, 15)], "no runs on 12 weekdays"),
        ([s for s in STEADY if not 222 <= s.at.timetuple().tm_yday < 236], "on 10 weekdays"),
        (
            [
                replace(s, agent="late") if in_web(s) else s
                for s in STEADY
                if not in_web(s) or s.at >= at(8, 25)
            ],
            "An agent is new, or its earlier runs are not loaded",
        ),
        (in_september(STEADY, in_web, price=None), "no price in one period"),
        (in_september(STEADY, price=None), "No run in this range has a cost"),
    ],
    ids=["empty", "new", "late", "stale", "hole", "agent", "unpriced", "costless"],
)
def test_a_gap_in_the_data_is_not_told_as_a_cause(tables, sessions, problem):
    result = tables.fill(sessions).why()
    assert problem in result["problem"]
    assert result["sentence"] == f"The periods cannot be fairly compared. {result['problem']}"
    assert named(result) == set()


@pytest.mark.parametrize(
    "sessions",
    [
        in_september(STEADY, in_web, team="renamed"),
        [replace(s, team="not recorded") if s.at < at(8, 26) else s for s in STEADY],
        [replace(s, person="forgotten") if s.at < at(8, 26) else s for s in STEADY],
    ],
    ids=["renamed", "labelled-late", "forgotten"],
)
def test_the_same_work_under_other_names_is_no_cause(tables, sessions):
    assert named(tables.fill(sessions).why()) == set()


@pytest.mark.parametrize("seed", range(3))
def test_runs_with_only_dollars_still_have_movers(tables, seed):
    steady = [replace(s, has_tokens=False) for s in steady_months(seed, spread=0.4)]
    result = tables.fill(in_september(steady, in_web, price=2.2)).why()

    assert named(result) == {("team", "web", "other")}
    assert (result["factors"]["other"], result["placedShare"]) == (result["change"], 0)
    assert named(tables.fill(steady).why()) == set()


def test_runs_that_begin_to_report_tokens_are_no_cause(tables):
    result = tables.fill([replace(s, has_tokens=s.at >= SEPTEMBER) for s in STEADY]).why()

    assert named(result) == set()
    assert result["sentence"].endswith("no single cause stands out.")


def test_a_history_of_one_busy_day_a_month_is_compared(tables):
    batch = [replace(STEADY[0], id=f"{m}-{n}", at=at(m, 20)) for m in (8, 9) for n in range(40)]
    result = tables.fill(in_september(batch, model=OPUS)).why()

    assert (named(result), result["problem"]) == ({("model", OPUS, "modelMix")}, None)


def test_many_runs_on_a_few_pull_requests_are_no_evidence(tables):
    steady = [replace(s, runs=s.runs * 8) for s in steady_months(3, per_day=0.3)]
    reviews = [replace(s, pull_request=number) for number, s in enumerate(steady, 1)]
    assert named(tables.fill(reviews).why()) == set()


def test_a_history_that_starts_a_little_late_says_how_much_may_be_missing(tables):
    result = tables.fill([s for s in STEADY if s.at >= at(8, 4)]).why()

    assert result["problem"] is None
    assert result["notes"][0].endswith(f"may lack ${result['after'] / 21:.0f}.")


def test_people_who_changed_alike_are_told_as_their_team(tables):
    sessions = in_september(STEADY, lambda s: s.person in ("web-a", "web-b"), size=2e6)
    assert named(tables.fill(sessions).why()) == {("team", "web", "tokensPerRun")}


def test_a_mover_with_two_factors(tables):
    sessions = more_runs(in_september(STEADY, in_web, hit_rate=0.1), in_web, 3)
    (mover,) = (result := tables.fill(sessions).why())["movers"]
    assert {entry["factor"] for entry in mover["factors"]} == {"cacheUse", "runs"}
    assert "to 10% with more runs (+$" in result["sentence"]


def test_a_running_month_is_compared_with_the_same_part_of_the_month_before(tables):
    clock = at(9, 15, 12)
    result = tables.fill([s for s in STEADY if s.at < clock], clock).why()
    until_then = tables.fill([s for s in STEADY if s.at < at(8, 15, 12)]).why(month="2026-08")

    assert (named(result), result["problem"], result["notes"]) == (set(), None, [])
    assert result["before"] == until_then["after"]
    assert result["previousRange"]["to"] == "2026-08-15"
    assert " so far: " in result["sentence"]


def test_a_month_that_has_not_begun(tables):
    assert "no runs in this range" in tables.fill(STEADY).why(month="2026-12")["problem"]


def test_a_longer_month_is_no_cause(tables):
    days = [at(2, 1) + timedelta(n) for n in range(59)]
    sessions = [replace(STEADY[0], id=f"{d}{n}", at=d, runs=1) for d in days for n in range(120)]
    result = tables.fill(sessions).why(month="2026-03")

    assert (named(result), result["factors"]["runs"]) == (set(), result["change"])
    (note,) = result["notes"]
    day = f"${result['after'] / 31:.2f}"
    assert note.endswith(f"31 days and the period before has 28. A day cost {day}, against {day}.")


def test_a_cost_alert_gives_the_same_causes_without_names(tables):
    def changed(s):
        if s.at < at(9, 29):
            return s
        return (
            replace(s, hit_rate=0.1)
            if s.person == "web-a"
            else replace(s, model=OPUS)
            if s.team == "payments"
            else s
        )

    same = {"runs": 1, "size": 1e6, "hit_rate": 0.9, "model": SONNET}
    people = {s.person: replace(s, **same) for s in STEADY}.values()
    days = [(day, n) for day in range(15, 31) for n in range(6)]
    tables.fill([changed(replace(s, id=f"{s.id}{d}", at=at(9, *d))) for s in people for d in days])
    tables.connection.execute("update runs set outcome = 'success'")
    scope = Selection().scope_in(tables.connection, tables.settings)

    *_, alert = (
        a
        for a in alerts_in(Aggregates(tables.connection, scope), tables.settings)
        if a["metric"] == "dollarsPerSuccess"
    )

    # 36 sessions rose from $0.776 to $1.294, and 12 from $0.776 to $3.386.
    assert explanation(alert, "`{}`".format) == (
        "It began on 2026-09-29. Against the usual cost: one person's cache hit rate fell from"
        f" 90% to 10% (+$31), `payments` moved to `{OPUS}` (+$19)."
    )
