"""The one resolution, on closes as SQL links them. test_resolution.py has Switchboard's."""

from datetime import datetime, timedelta

import polars as pl

from pipelines.runs.states import CLOSE_SCHEMA, resolve_states

CLOCK = datetime.fromisoformat("2026-10-01T12:00")
EARLIER = CLOCK - timedelta(hours=6)


def state_of(*closes):
    """The row of one run id, without its empty values. Closes arrive in reverse order of rank."""
    rows = [
        {"run_id": "p:a", "event_id": place, "place": place, "written_at": EARLIER} | close
        for place, close in enumerate(closes, 1)
    ]
    (row,) = resolve_states(pl.DataFrame(rows[::-1], CLOSE_SCHEMA), CLOCK).to_dicts()
    return {name: value for name, value in row.items() if value and name != "run_id"}


def ending(outcome, **fields):
    return {"kind": "terminal", "outcome": outcome, "is_final": True} | fields


def sighting(deadline_at):
    return {"kind": "provisional", "is_final": False, "deadline_at": deadline_at}


def test_the_first_ending_counts_and_the_first_that_differs_is_a_conflict():
    assert state_of(ending("success"), ending("success"), ending("error"), ending("timeout")) == {
        "state": "closed",
        "event_id": 1,
        "is_conflict": True,
        "conflicting_event_id": 3,
        "conflicting_outcome": "error",
    }


def test_an_ending_that_is_not_final_is_no_conflict_and_a_sighting_delays_nothing():
    closes = ending("success"), ending("error", is_final=False), sighting(CLOCK)
    assert state_of(*closes) == {"state": "closed", "event_id": 1}


def test_a_run_is_swept_only_after_its_deadline():
    waiting = {"state": "provisional", "deadline_at": CLOCK, "waiting_since_at": EARLIER}
    assert state_of(sighting(CLOCK)) == waiting
    assert state_of(sighting(EARLIER)) == {"state": "swept", "event_id": 1, "deadline_at": EARLIER}


def test_a_run_that_went_on_after_an_ending_is_still_open():
    assert state_of(sighting(CLOCK), ending("success", is_final=False))["state"] == "provisional"


def test_an_ending_waits_for_a_parent_span_until_its_deadline():
    assert state_of(ending("success", deadline_at=CLOCK))["state"] == "provisional"
    assert state_of(ending("success", deadline_at=EARLIER)) == {"state": "closed", "event_id": 1}
