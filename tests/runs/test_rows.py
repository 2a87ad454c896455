"""Every column of the run row and of the review row."""

from datetime import date, datetime

import pytest

from tests.support.events import (
    MINUTE,
    T0,
    as_analytics_row,
    close,
    provisional,
    restarting,
    review_point,
    run_point,
)
from tests.support.folder import Folder

NOON = datetime.fromisoformat("2026-10-09T12:00")
PRICES = """
[prices."demo/priced"]
input = 2
output = 10
cacheRead = 0.5
cacheWrite = 4
"""
TOKENS = {
    "inputTokens": 1_000_000,
    "outputTokens": 200_000,
    "cacheReadTokens": 30_000,
    "cacheWriteTokens": 4_000,
}
ALL_TOKENS = 1_234_000
AT_LIST_PRICE = 2 + 2 + 0.015 + 0.016
APPROVE = {"verdict": "approve"}

# No two numbers are equal, so that a swap of two columns shows.
FULL_CLOSE = close(
    "full-close",
    model="demo/Large",
    repo="Acme/API",
    channelId="mcp:Editor",
    userId="mcp:U7",
    receivedAt=T0 - 90_000,
    status="failed",
    failure={"kind": "provider_transient"},
    replyOk=False,
    setup={"requested": "resident", "reason": "image_stale", "seeding": "snapshot"},
    profile={"preset": "Deep", "machine": "Large", "identity": "Bot", "minutes": 45},
    route={"to": "review"},
    parentRunId="parent",
    stepCount=21,
    eventCount=23,
    usage={
        "turns": 9,
        "byModel": {
            "demo/Large": TOKENS | {"usd": 1.25},
            "demo/small": {
                "inputTokens": 1,
                "outputTokens": 2,
                "cacheReadTokens": 3,
                "cacheWriteTokens": 4,
            },
        },
    },
    diagnosis={
        "toolCalls": 22,
        "shape": {
            "gettingReadyMs": 101,
            "thinkingMs": 102,
            "toolsMs": 103,
            "finishingUpMs": 104,
            "overheadMs": 105,
            "notRecordedMs": 106,
            "notLoadedMs": 107,
        },
        "byCategory": {"retry": {"count": 1, "durationMs": 5}},
    },
    targetPr=42,
    reviewHead="abc1234",
    headSha="def5678",
    verdict={
        "verdict": "request_changes",
        "findings": [
            {"severity": severity}
            for severity in ["blocking"] + ["major"] * 2 + ["minor"] * 3 + ["nit"] * 4 + ["new"]
        ],
    },
)
# The columns that a point's builder names as the table does.
RUN_COLUMNS = {
    "agent": "review",
    "preset": "Deep",
    "model": "demo/Large",
    "status": "failed",
    "error_type": "provider_transient",
    "dominant_friction": "retry",
    "channel": "mcp:Editor",
    "repository": "acme/api",
    "machine_class": "Large",
    "route_class": "routed",
    "reply": "failed",
    "lineage": "child",
    "requester": "mcp:U7",
    "identity": "Bot",
    "surface": "mcp",
    "workspace": "sandbox_snapshot",
    "setup_reason": "image_stale",
    "outcome": "error",
    "wall_ms": 90_000,
    "getting_ready_ms": 101,
    "thinking_ms": 102,
    "tools_ms": 103,
    "finishing_up_ms": 104,
    "overhead_ms": 105,
    "not_recorded_ms": 106,
    "not_loaded_ms": 107,
    "turns": 9,
    "input_tokens": 1_000_001,
    "output_tokens": 200_002,
    "cache_read_tokens": 30_003,
    "cache_write_tokens": 4_004,
    "steps": 21,
    "tool_calls": 22,
    "events": 23,
    "unpriced_tokens": 10,
}
FULL_RUN = RUN_COLUMNS | {
    "producer": "switchboard",
    "attempt": None,
    "task_key": None,
    "branch": None,
    "is_time_estimated": False,
    "cost_usd": 1.25,
    "profile_minutes": 45,
    "start_kind": "cold",
    "finished_at": NOON,
    "finished_on": date(2026, 10, 9),
}
FULL_REVIEW = {
    "reviewer": "review",
    "has_cost": True,
    "producer": "switchboard",
    "repository": "acme/api",
    "pull_request": 42,
    "head_revision": "abc1234",
    "verdict": "changes_requested",
    "requester": "mcp:U7",
    "surface": "mcp",
    "finished_at": NOON,
    "finished_on": date(2026, 10, 9),
    "duration_ms": 90_000,
    "findings": 11,
    "blocking_findings": 1,
    "major_findings": 2,
    "minor_findings": 3,
    "nit_findings": 4,
}


def full_points(id):
    return [
        run_point(id, **RUN_COLUMNS, dollars=1.25, minutes=45),
        review_point(
            id,
            verdict="changes_requested",
            requester="mcp:U7",
            surface="mcp",
            wall_ms=90_000,
            findings=11,
            blocking=1,
            major=2,
            minor=3,
            nit=4,
        ),
    ]


def frictions(**categories):
    by_category = {name: {"count": n, "durationMs": ms} for name, (n, ms) in categories.items()}
    return {"diagnosis": {"byCategory": by_category}}


# A close's fields, one column of its run row, and the value.
RUN_CASES = {
    "wall-from-start": ({}, "wall_ms", MINUTE),
    "wall-from-receipt": ({"receivedAt": T0 - 2 * MINUTE}, "wall_ms", 2 * MINUTE),
    "wall-never-negative": ({"startedAt": T0 + 1}, "wall_ms", 0),
    "day-is-utc": ({"finishedAt": "2026-10-10T01:59:59.999+02:00"}, "finished_on", NOON.date()),
    "agent-lower-cased": ({"agent": " Coding "}, "agent", "coding"),
    "requester-in-nfc": ({"userId": " web:Zoe\u0308 "}, "requester", "web:Zo\u00eb"),
    "reply-ok": ({"replyOk": True}, "reply", "ok"),
    "empty-parent": ({"parentRunId": ""}, "lineage", "root"),
    "measured-zero": ({"stepCount": 0}, "steps", 0),
    "measure-out-of-range": ({"stepCount": -1}, "steps", None),
    **{
        f"surface-{word}": ({"channelId": f"{word}:a:b"}, "surface", word)
        for word in ("slack", "mcp", "web", "http", "cli")
    },
    "surface-unknown": ({"channelId": "teams:C1"}, "surface", None),
    "friction-longest": (
        frictions(slow_tool=(9, 1), wrap_up=(1, 2)),
        "dominant_friction",
        "wrap_up",
    ),
    "friction-needs-count": (
        frictions(slow_tool=(0, 9), retry=(1, 0)),
        "dominant_friction",
        "retry",
    ),
    "friction-tie": (frictions(retry=(2, 5), slow_tool=(1, 5)), "dominant_friction", "slow_tool"),
    "friction-unknown": (frictions(novel=(1, 9), retry=(1, 1)), "dominant_friction", "retry"),
    "friction-none": (frictions(retry=(0, 9)), "dominant_friction", None),
}

# Usage by model, the dollars and the unpriced tokens.
DOLLARS = {
    "usd-over-price": ({"demo/priced": TOKENS | {"usd": 0.5}}, 0.5, 0),
    "usd-zero": ({"demo/priced": TOKENS | {"usd": 0}}, 0, 0),
    "usd-as-text": ({"demo/other": TOKENS | {"usd": "0.5"}}, 0.5, 0),
    "usd-absent": ({"demo/priced": TOKENS}, AT_LIST_PRICE, 0),
    "usd-null": ({"demo/priced": TOKENS | {"usd": None}}, 0, ALL_TOKENS),
    "no-price": ({"demo/other": TOKENS}, 0, ALL_TOKENS),
    "some-counts-absent": ({"demo/priced": {"outputTokens": 500_000}}, 5, 0),
    "each-model-apart": (
        {"demo/priced": TOKENS, "demo/other": TOKENS, "demo/billed": TOKENS | {"usd": 1}},
        AT_LIST_PRICE + 1,
        ALL_TOKENS,
    ),
}

# An id's events, and columns of its review row, or None where it has none.
REVIEW_CASES = {
    "approved": (
        [close("approved", verdict=APPROVE)],
        {"verdict": "approved", "findings": 0, "nit_findings": 0, "head_revision": None},
    ),
    "branch": (
        [close("branch", verdict=APPROVE, headSha="def5678", pr=7, reviewPost={"pr": 7})],
        {"pull_request": None, "head_revision": "def5678"},
    ),
    "branch-point": ([review_point("branch-point", pull_request="")], {"pull_request": None}),
    "no-verdict": ([close("no-verdict", targetPr=1)], None),
    "other-agent": ([close("other-agent", agent="coding", verdict=APPROVE)], None),
    "no-agent": ([close("no-agent", agent=None, verdict=APPROVE)], None),
    "unclaimed": (
        [
            close(
                "unclaimed",
                status="interrupted",
                failure={"kind": "restart_unclaimed"},
                verdict=APPROVE,
            )
        ],
        None,
    ),
    "unfinished": ([provisional("unfinished", verdict=APPROVE)], None),
    "second-close": ([close("second-close"), close("second-close", verdict=APPROVE)], None),
    "closed-without": ([review_point("closed-without"), close("closed-without")], None),
    "closed-with": (
        [review_point("closed-with"), close("closed-with", verdict=APPROVE, targetPr=7)],
        {"pull_request": 7},
    ),
    "run-point-lost": ([review_point("run-point-lost")], {"pull_request": 42}),
    "swept": ([restarting("swept"), review_point("swept")], {"pull_request": 42}),
    "lightest-first": (
        [
            as_analytics_row(review_point("lightest-first", pull_request=number), weight)
            for number, weight in [(1, 4), (3, 2), (2, 2)]
        ],
        {"pull_request": 3, "weight": 2},
    ),
}


def by_id(folder, table):
    return {row["run_id"]: row for row in folder.rows(table)}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("rows"))
    folder.configure(PRICES)
    folder.write(
        "events.jsonl",
        [
            FULL_CLOSE,
            *full_points("full-point"),
            *(as_analytics_row(point, 3) for point in full_points("full-sample")),
            {"id": "bare", "status": "completed", "startedAt": T0 - 1, "finishedAt": T0},
            run_point("sparse-point", repository="", wall_ms=-5),
            *(close(id, **fields) for id, (fields, _, _) in RUN_CASES.items()),
            *(close(id, usage={"byModel": usage}) for id, (usage, _, _) in DOLLARS.items()),
            *(event for events, _ in REVIEW_CASES.values() for event in events),
        ],
    )
    folder.refresh()
    assert folder.report()["data"]["quarantined"] == 0
    return folder


@pytest.fixture(scope="module")
def runs(loaded):
    return by_id(loaded, "runs")


@pytest.fixture(scope="module")
def reviews(loaded):
    return by_id(loaded, "reviews")


@pytest.mark.parametrize(
    ("run_id", "state", "weight"),
    [("full-close", "closed", 1), ("full-point", "fromPoint", 1), ("full-sample", "fromPoint", 3)],
)
def test_every_column_of_the_run_row(runs, run_id, state, weight):
    assert runs[run_id] == FULL_RUN | {"run_id": run_id, "state": state, "weight": weight} | {
        "pull_request_number": FULL_CLOSE["targetPr"] if state == "closed" else None,
        "queued_ms": 30_000 if state == "closed" else None,
        "conversation_id": None,
    }


@pytest.mark.parametrize(
    ("run_id", "source", "weight"),
    [("full-close", "close", 1), ("full-point", "point", 1), ("full-sample", "point", 3)],
)
def test_every_column_of_the_review_row(reviews, run_id, source, weight):
    assert reviews[run_id] == FULL_REVIEW | {"run_id": run_id, "source": source, "weight": weight}


def test_what_a_close_does_not_record_is_null(runs):
    assert {column: value for column, value in runs["bare"].items() if value is not None} == {
        "run_id": "bare",
        "state": "closed",
        "weight": 1,
        "status": "completed",
        "outcome": "success",
        "wall_ms": 1,
        "finished_at": NOON,
        "finished_on": NOON.date(),
        "route_class": "chosen",
        "reply": "none",
        "lineage": "root",
        "producer": "switchboard",
        "is_time_estimated": False,
    }


def test_a_points_blanks_are_null_and_its_wall_is_never_negative(runs):
    run = runs["sparse-point"]
    assert (run["repository"], run["getting_ready_ms"], run["wall_ms"]) == (None, None, 0)


@pytest.mark.parametrize("run_id", RUN_CASES)
def test_one_column_of_the_run_row(runs, run_id):
    _, column, value = RUN_CASES[run_id]
    assert runs[run_id][column] == value


@pytest.mark.parametrize("run_id", DOLLARS)
def test_dollars_and_unpriced_tokens(runs, run_id):
    _, dollars, unpriced_tokens = DOLLARS[run_id]
    assert (runs[run_id]["cost_usd"] or 0) == pytest.approx(dollars)
    assert (runs[run_id]["unpriced_tokens"] or 0) == unpriced_tokens


def test_a_price_set_later_prices_runs_that_are_already_loaded(folder):
    folder.write("events.jsonl", [close(usage={"byModel": {"demo/priced": TOKENS}})])
    folder.load()
    folder.configure(PRICES)
    folder.refresh()
    assert by_id(folder, "runs")["r1"]["cost_usd"] == pytest.approx(AT_LIST_PRICE)


@pytest.mark.parametrize("run_id", REVIEW_CASES)
def test_which_ids_have_a_review_row(reviews, run_id):
    _, expected = REVIEW_CASES[run_id]
    if expected is None:
        assert run_id not in reviews
    else:
        assert {column: reviews[run_id][column] for column in expected} == expected
