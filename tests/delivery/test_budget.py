import os
from collections import Counter

import pytest

from pipelines.delivery.checks import open_checks
from tests.delivery.executions import concluded, counts, opened, owe
from tests.support.events import DAY, HOUR, MINUTE, SECOND, T0
from tests.support.github import error


def test_a_position_is_written_when_its_bucket_changes(checks, github, time):
    opened(checks)
    shown = {}
    for place in (500, 21, 20, 6, 5, 2, 1):
        time.advance(MINUTE)
        if checks.position("e1", place) == "delivered":
            shown[place] = github.checks[0]["output"]["title"].removeprefix("Queued: position ")
    assert shown == {500: "over 20", 20: "6-20", 5: "2-5", 1: "1"}
    assert github.take_calls() == ["create", *["update"] * 4]


def test_a_position_is_written_once_a_minute_and_never_after_the_start(checks, time):
    opened(checks)
    assert checks.position("e1", 30) == "delivered"
    time.advance(MINUTE - 1)
    assert checks.position("e1", 10) == "skipped"
    time.advance(1)
    assert checks.position("e1", 10) == "delivered"
    checks.start("e1")
    time.advance(MINUTE)
    assert checks.position("e1", 1) == "skipped"


def test_a_failed_position_is_not_retried_and_does_not_count_as_shown(checks, github, time):
    opened(checks)
    github.script("update", error(500))
    assert [checks.position("e1", 3), checks.position("e1", 3)] == ["undelivered", "skipped"]
    time.advance(MINUTE)
    assert checks.position("e1", 3) == "delivered"


def test_the_last_tenth_is_kept_from_positions_until_the_reset(checks, github, time):
    github.set_remaining(1, 503)
    opened(checks, "a")
    opened(checks, "b")
    opened(checks, "elsewhere", installation=2)
    assert checks.position("a", 1) == "delivered"
    assert github.remaining(1) == 500
    assert checks.position("b", 2) == "skipped"

    assert checks.position("elsewhere", 2) == "delivered"
    others = [opened(checks, "c"), checks.start("a"), checks.conclude("a", "success")]
    assert others == ["delivered"] * 3
    time.ms = T0 + HOUR - 1
    assert checks.position("b", 2) == "skipped"
    time.advance(1)
    assert checks.position("b", 2) == "delivered"


def spent(seconds, **headers):
    reset = T0 // SECOND + seconds
    return error(403, x_ratelimit_remaining=0, x_ratelimit_reset=reset, **headers)


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        (error(429), 60),
        (error(429, retry_after=31), 31),
        (error(403, retry_after=90), 90),
        (error(403, "You have exceeded a secondary rate limit"), 60),
        (spent(900), 900),
        (spent(900, retry_after=45), 45),
    ],
)
def test_a_long_wait_is_not_sat_out_and_binds_every_caller(
    checks, github, folder, time, answer, seconds
):
    opened(checks)
    github.script("update", answer)
    assert checks.conclude("e1", "success") == "undelivered"
    with open_checks(folder.settings, time.clock) as another:
        assert opened(another, "e2") == "undelivered"
    assert ([*map(int, time.sleeps)], github.take_calls()) == ([1], ["create", "update"])
    assert opened(checks, "elsewhere", installation=2) == "delivered"

    time.advance((seconds - 29) * SECOND)
    assert checks.conclude("e1", "success") == "delivered"
    assert github.calls[-1].at == pytest.approx(T0 / SECOND + seconds, abs=1.01, rel=0)


def test_a_short_wait_is_sat_out_for_three_attempts(checks, github, time):
    opened(checks)
    github.script("update", *[error(429, retry_after=30)] * 3)
    assert checks.conclude("e1", "success") == "undelivered"
    assert github.take_calls() == ["create", "update", "update", "update"]
    assert [int(seconds) for seconds in time.sleeps] == [1, 30, 30]


@pytest.mark.parametrize("shift", [DAY, -DAY])
def test_a_wait_met_on_a_set_clock_keeps_its_true_length(
    checks, github, folder, store, time, shift
):
    owe(store, completed_at=T0 - 2 * DAY)
    github.script("list", error(429, retry_after=120))
    with open_checks(folder.settings, time.clock.set_to(T0 + shift)) as shifted:
        assert counts(shifted.sweep()) == (0, 1, 0)
        assert counts(shifted.sweep()) == (0, 0, 0)
    assert counts(checks.sweep()) == (0, 0, 0)
    time.advance(2 * MINUTE)
    assert counts(checks.sweep()) == (1, 0, 0)


def test_a_burst_loses_no_verdict_and_sends_nothing_during_a_wait(checks, github, time):
    count = 500 if "CLOSEOUT_SEED" in os.environ else 100
    github.limit, ids = count * 7 // 5, [f"e{number}" for number in range(count)]
    reserve = github.limit // 10
    for id in ids:
        opened(checks, id)
    for place in (21, 6):  # These alone would be more requests than the limit.
        time.advance(MINUTE)
        for id in ids:
            checks.position(id, place)
    assert github.remaining(1) == reserve

    assert Counter(checks.conclude(id, "success") for id in ids) == {
        "delivered": reserve,
        "undelivered": count - reserve,
    }
    assert len(github.take_calls()) == github.limit + 1  # One met the limit, and none followed it.
    for _ in range(15):
        time.advance(10 * MINUTE)
        checks.sweep()

    assert concluded(github) == ids
    assert github.take_calls() == ["update"] * (count - reserve)
    assert github.offences == []
