"""The keys that the report has for the dashboard."""

import pytest

from tests.support.events import DAY, HOUR, T0, as_analytics_row, review_point, run_point
from tests.support.folder import Folder, assert_holds
from tests.support.server import client_on
from tests.web.markup import text_of

COLD = {"workspace": "sandbox_fresh", "setup_reason": "workload_full"}
FAILED = {"status": "failed", "outcome": "error", "error_type": "unclassified"}


@pytest.fixture(scope="module")
def two_days(tmp_path_factory):
    """Refreshed at 13:00, so one of yesterday's two runs is later in the day than now."""
    folder = Folder(tmp_path_factory.mktemp("two-days"))
    events = [
        run_point("noon", finished_ms=T0 - DAY, dollars=2),
        run_point("evening", finished_ms=T0 - DAY + 6 * HOUR, **COLD),
        as_analytics_row(run_point("a", model="large", dollars=1.5), weight=2),
        run_point("b", model="large", dollars=1, repository="acme/web", **COLD),
        run_point("c", model="new", unpriced_tokens=70, repository="acme/web", **FAILED),
        as_analytics_row(review_point("a"), weight=2),
    ]
    folder.write("events.jsonl", events)
    folder.refresh("2026-10-09T13:00:00Z")
    return folder


@pytest.fixture(scope="module")
def today(two_days):
    return two_days.report(from_day="2026-10-09")


def test_cost_is_weighted_and_spread_over_reviews(today):
    assert today["usage"]["cost"] == {
        "dollars": 4,
        "dollarsPerReview": 2,
        "unpricedTokens": 70,
        "unpricedReviews": 0,
        "dollarsPerRun": 4 / 3,
        "unpricedRuns": 1,
        "byBasis": {"stated": 4, "setting": None, "list": None},
    }


def entry(runs, successes, warm, dollars, unpriced, **name):
    return name | {
        "runs": runs,
        "runSuccessRate": {"good": successes, "total": runs},
        "warmStartShare": {"good": warm, "total": runs},
        "cost": {"dollars": dollars, "unpricedTokens": unpriced},
    }


def test_breakdowns_by_repository_and_model(today):
    assert_holds(
        today["usage"]["byRepository"],
        [entry(2, 2, 2, 3, 0, repository="acme/api"), entry(2, 1, 1, 1, 70, repository="acme/web")],
    )
    assert_holds(
        today["usage"]["byModel"],
        [entry(3, 3, 2, 4, 0, model="large"), entry(1, 0, 1, None, 70, model="new")],
    )


def test_a_partial_day_is_compared_over_equal_elapsed_time(today):
    assert today["partialDay"] == "2026-10-09"
    expected = {
        "range": {"from": "2026-10-08", "to": "2026-10-08"},
        "isCutShort": True,
        "usage": {"runs": 1},
        "change": {"runs": 3, "dollars": 1, "warmStartShare": -0.25, "pullRequests": None},
    }
    assert_holds(today["previous"], expected)


def test_a_whole_day_is_compared_with_a_whole_day(two_days):
    report = two_days.report(from_day="2026-10-08", to_day="2026-10-08")
    assert (report["partialDay"], report["usage"]["runs"]) == (None, 2)
    assert report["previous"]["range"]["until"].startswith("2026-10-08T00:00:00")
    assert not report["previous"]["isCutShort"]
    assert set(report["previous"]["change"].values()) == {None}


def test_the_page_says_what_changed_and_what_is_uncertain(two_days):
    words = text_of(client_on(two_days).get("/metrics/health?from=2026-10-09"))
    assert "75.0% 3 of 4 warm and cold starts ▼ 25.0 points, worse" in words
    for phrase in ("equal elapsed time", "Partial day", "Sampled rows."):
        assert phrase in words
