"""Which of an id's events counts. Each event has a model name of its own, which the row repeats."""

from dataclasses import dataclass
from datetime import datetime
from itertools import product

import pytest

from tests.support.events import (
    DAY,
    HOUR,
    MINUTE,
    T0,
    as_analytics_row,
    close,
    envelope,
    live_list,
    provisional,
    restarting,
    run_point,
)
from tests.support.folder import Folder

CLOCK = T0 + HOUR
PASSED, AHEAD = CLOCK - MINUTE, CLOCK + MINUTE
GRACE = 5 * MINUTE
APPROVE = {"verdict": "approve"}

# The state, and whose row it is, after a stored close and then an incoming one.
PAIRS = {
    ("none", "provisional"): ("provisional", None),
    ("none", "restarting"): ("awaitingSuccessor", None),
    ("none", "terminal"): ("closed", "incoming"),
    ("provisional", "provisional"): ("provisional", None),
    ("provisional", "restarting"): ("awaitingSuccessor", None),
    ("provisional", "terminal"): ("closed", "incoming"),
    ("restarting", "provisional"): ("awaitingSuccessor", None),
    ("restarting", "restarting"): ("awaitingSuccessor", None),
    ("restarting", "terminal"): ("closed", "incoming"),
    ("terminal", "provisional"): ("closed", "stored"),
    ("terminal", "restarting"): ("closed", "stored"),
    ("terminal", "terminal"): ("closed", "stored"),
}
FLAGS = {
    "provisional": {"provisional": True},
    "restarting": {"restarting": True, "restartUntil": CLOCK + 30 * DAY},
    "terminal": {},
}


def case(state, *builders):
    """The expected state, and a function from an id to its events."""
    return state, lambda id: [build(id) for build in builders]


def a(build, **fields):
    return lambda id: build(id, **fields)


def counted(build, **fields):
    return a(build, model="counted", **fields)


def weighing(weight, build):
    return lambda id: as_analytics_row(build(id), weight)


def written(at, build):
    return lambda id: envelope(build(id), at)


ORDER = {
    "earlier-finish": case("closed", close, counted(close, finishedAt=T0 - 1)),
    "earlier-write": case(
        "closed", a(close, finishedAt=T0 - 9, writtenAt=T0 + 2), counted(close, writtenAt=T0 + 1)
    ),
    "finish-against-write": case(
        "closed", a(close, finishedAt=T0 - 9, writtenAt=T0 + 1), counted(close)
    ),
    "envelope-over-record": case(
        "closed",
        written(T0 + 2, a(close, writtenAt=T0)),
        written(T0 + 1, counted(close, writtenAt=T0 + 3)),
    ),
    "tie-by-line": case("closed", counted(close), close),
    "duplicate-keeps-its-place": case("closed", counted(close), close, counted(close)),
    "earlier-restart": case("closed", counted(close), a(restarting, finishedAt=T0 - 1)),
    "false-flags": case("closed", counted(close, provisional=False, restarting=False)),
    "both-flags": case("provisional", a(restarting, provisional=True)),
    "finishes-after-the-clock": case("closed", counted(close, finishedAt=CLOCK + 2 * DAY)),
}
SWEEPS = {
    "deadline-before-clock": case("swept", counted(restarting, restartUntil=CLOCK - 1)),
    "deadline-at-clock": case("awaitingSuccessor", a(restarting, restartUntil=CLOCK)),
    "deadline-after-clock": case("awaitingSuccessor", a(restarting, restartUntil=CLOCK + 1)),
    "grace-over": case("swept", counted(restarting, finishedAt=CLOCK - GRACE - 1)),
    "grace-at-its-end": case("awaitingSuccessor", a(restarting, finishedAt=CLOCK - GRACE)),
    "deadline-shorter-than-grace": case(
        "swept", counted(restarting, finishedAt=CLOCK - 2, restartUntil=CLOCK - 1)
    ),
    "greatest-deadline-ahead": case(
        "awaitingSuccessor", a(restarting, restartUntil=AHEAD), a(restarting, finishedAt=T0 + 1)
    ),
    "greatest-deadline-passed": case(
        "swept",
        restarting,
        counted(restarting, restartUntil=PASSED),
        a(restarting, finishedAt=T0 + 1),
    ),
    "first-with-that-deadline": case(
        "swept",
        a(restarting, restartUntil=PASSED, writtenAt=T0 + 2),
        counted(restarting, restartUntil=PASSED, writtenAt=T0 + 1),
    ),
    "provisional-is-no-claim": case(
        "swept", counted(restarting), a(provisional, finishedAt=CLOCK - 1)
    ),
    "provisional-has-no-deadline": case(
        "swept", counted(restarting), a(restarting, provisional=True, restartUntil=AHEAD)
    ),
    "quarantined-successor": case("awaitingSuccessor", restarting, a(close, status="finished")),
    "in-the-newest-list": case("awaitingSuccessor", restarting),
    "in-a-list-as-new": case("awaitingSuccessor", restarting),
    "in-an-older-list": case("swept", counted(restarting)),
    "in-a-list-too-far-ahead": case("swept", counted(restarting)),
}
POINTS = {
    "point-alone": case("fromPoint", counted(run_point)),
    "close-over-point": case("closed", run_point, counted(close)),
    "point-over-sweep": case("fromPoint", restarting, counted(run_point)),
    "point-over-provisional": case("fromPoint", provisional, counted(run_point)),
    "lowest-weight": case("fromPoint", weighing(4, run_point), weighing(2, counted(run_point))),
    "weight-before-outcome": case(
        "fromPoint", weighing(2, run_point), counted(run_point, width=16)
    ),
    "outcome-before-arrival": case("fromPoint", a(run_point, width=16), counted(run_point)),
    "first-point": case("fromPoint", counted(run_point), a(run_point, finished_ms=T0 - 1)),
    "first-point-of-either-form": case("fromPoint", weighing(1, counted(run_point)), run_point),
}
CONFLICTS = {
    "conflict-other-outcome": case("closed", counted(close), a(close, status="failed")),
    "conflict-third-close": case("closed", counted(close), close, a(close, status="stopped_soft")),
    "conflict-same-status": case(
        "closed", counted(close), a(close, answerOutcome={"ending": "time_budget"})
    ),
    "agreeing-other-error-type": case(
        "closed", counted(close, status="failed"), a(close, status="interrupted")
    ),
    "agreeing-late-restart": case("closed", counted(close), a(restarting, finishedAt=T0 + 1)),
    "agreeing-point": case(
        "closed", counted(close), a(run_point, outcome="error", error_type="interrupted")
    ),
}
CASES = ORDER | SWEEPS | POINTS | CONFLICTS


@dataclass
class Published:
    states: dict
    runs: dict
    reviews: dict
    data: dict
    warnings: dict

    def state_and_model(self, run_id):
        return self.states[run_id]["state"], self.runs.get(run_id, {}).get("model")


def refreshed(folder, clock):
    folder.refresh(as_of=clock)
    tables = (folder.rows(table) for table in ("run_states", "runs", "reviews"))
    by_id = ({row["run_id"]: row for row in rows} for rows in tables)
    return Published(*by_id, folder.report()["data"], dict(folder.warnings))


@pytest.fixture(scope="module")
def one_load(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("one_load"))
    folder.write(
        "cases.jsonl", [event for id, (_, events) in CASES.items() for event in events(id)]
    )
    folder.write(
        "live.jsonl",
        [
            live_list(CLOCK + MINUTE, "in-the-newest-list", "never-written"),
            live_list(CLOCK + MINUTE, "in-a-list-as-new"),
            live_list(CLOCK, "in-an-older-list"),
            live_list(CLOCK + DAY + 1, "in-a-list-too-far-ahead"),
        ],
    )
    folder.write("b.jsonl", [close("tie-by-path")])
    folder.write("a.jsonl", [close("padding"), close("tie-by-path", model="counted")])
    folder.write(
        "others.jsonl",
        [
            restarting("swept-row", status="completed", verdict=APPROVE),
            provisional("stale-provisional", finishedAt=CLOCK - 2 * DAY),
            restarting("stale-restart", finishedAt=CLOCK - 2 * DAY, restartUntil=AHEAD),
        ],
    )
    return refreshed(folder, CLOCK)


@pytest.fixture(scope="module")
def two_loads(tmp_path_factory):
    """What is published after a first refresh, and after a second whose file sorts earlier."""
    folder = Folder(tmp_path_factory.mktemp("two_loads"))
    stored = [close(f"{s}-{i}", model="stored", **FLAGS[s]) for s, i in PAIRS if s != "none"]
    incoming = [close(f"{s}-{i}", model="incoming", **FLAGS[i]) for s, i in PAIRS]
    orphans = [restarting(id) for id in ("late-successor", "late-restart", "mended", "deleted")]

    folder.write("z.jsonl", [*stored, *orphans, as_analytics_row(run_point("finer-pull"), 10)])
    folder.write("mended.jsonl", [close("mended", status="finished")])
    deleted = folder.write("deleted.jsonl", [close("deleted", status="finished")])
    before = refreshed(folder, CLOCK)

    late = [
        close("late-successor", finishedAt=T0 + 20 * MINUTE, verdict=APPROVE),
        restarting("late-restart", restartUntil=AHEAD),
        run_point("finer-pull"),
    ]
    folder.write("a.jsonl", incoming + late)
    folder.write("mended.jsonl", [provisional("mended")])
    deleted.unlink()
    return before, refreshed(folder, CLOCK)


@pytest.mark.parametrize(("stored", "incoming"), list(product(["none", *FLAGS], FLAGS)))
def test_a_stored_close_meets_an_incoming_one(two_loads, stored, incoming):
    _, after = two_loads
    assert after.state_and_model(f"{stored}-{incoming}") == PAIRS[stored, incoming]


@pytest.mark.parametrize("run_id", CASES)
def test_the_state_and_the_event_that_counts(one_load, run_id):
    state, _ = CASES[run_id]
    has_row = state in ("closed", "fromPoint", "swept")
    assert one_load.state_and_model(run_id) == (state, "counted" if has_row else None)
    assert (run_id in one_load.runs) == has_row


def test_a_tie_within_a_refresh_goes_by_path_before_line(one_load):
    assert one_load.state_and_model("tie-by-path") == ("closed", "counted")


def test_only_a_terminal_close_with_another_outcome_is_a_conflict(one_load):
    conflicts = {id for id, state in one_load.states.items() if state["is_conflict"]}
    assert conflicts == {id for id in CONFLICTS if id.startswith("conflict")}
    assert one_load.data["conflicts"] == len(conflicts)


def test_a_swept_run_is_an_unclaimed_restart_and_keeps_its_finish_time(one_load):
    run = one_load.runs["swept-row"]
    assert (run["status"], run["outcome"]) == ("interrupted", "error")
    assert run["error_type"] == "restart_unclaimed"
    assert run["finished_at"] == datetime.fromisoformat("2026-10-09T12:00")
    assert "swept-row" not in one_load.reviews


def test_a_live_list_makes_no_run_of_its_own(one_load):
    assert "never-written" not in one_load.states


def test_a_warning_names_the_ids_that_have_waited_over_a_day(one_load):
    waiting = {entry["run_id"] for entry in one_load.warnings["none_waiting_over_a_day"]}
    assert waiting == {"stale-provisional", "stale-restart"}


@pytest.mark.parametrize(
    ("run_id", "first", "second"),
    [
        ("late-successor", "swept", "closed"),
        ("late-restart", "swept", "awaitingSuccessor"),
        ("mended", "awaitingSuccessor", "swept"),
        ("deleted", "awaitingSuccessor", "awaitingSuccessor"),
    ],
)
def test_each_refresh_decides_the_sweep_anew(two_loads, run_id, first, second):
    assert [published.states[run_id]["state"] for published in two_loads] == [first, second]


def test_a_late_successor_replaces_the_sweep_without_a_conflict(two_loads):
    _, after = two_loads
    assert after.runs["late-successor"]["outcome"] == "success"
    assert after.reviews["late-successor"]["verdict"] == "approved"
    assert not after.states["late-successor"]["is_conflict"]


def test_a_finer_pull_replaces_a_coarser_one(two_loads):
    assert [published.runs["finer-pull"]["weight"] for published in two_loads] == [10, 1]


def test_a_live_list_holds_for_a_day_either_side_of_its_time(folder):
    listed_at = T0 + 2 * DAY
    folder.write("events.jsonl", [restarting("claimed"), live_list(listed_at, "claimed")])
    states = [
        refreshed(folder, listed_at + offset).states["claimed"]["state"]
        for offset in (-DAY, DAY, DAY + 1)
    ]
    assert states == ["awaitingSuccessor", "awaitingSuccessor", "swept"]
