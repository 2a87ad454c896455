import threading
from collections import Counter

import pytest

from tests.delivery.executions import concluded, counts, opened, owe, owe_many, sha_of
from tests.support.events import DAY, HOUR, MINUTE, T0
from tests.support.github import error


def test_it_takes_what_is_owed_from_ten_minutes_to_seven_days_old_oldest_first(
    checks, github, store
):
    owe(store, "too young", completed_at=T0 - 10 * MINUTE + 1)
    owe(store, "youngest", completed_at=T0 - 10 * MINUTE)
    owe(store, "oldest", completed_at=T0 - 7 * DAY)
    owe(store, "too old", completed_at=T0 - 7 * DAY - 1)
    owe(store, "unfinished", status="running")
    owe(store, "no installation", installation_id=None)
    owe(store, "delivered", delivered_at=T0)
    owe(store, "refused", delivery_refused_at=T0)

    assert counts(checks.sweep()) == (2, 0, 0)
    assert concluded(github) == ["oldest", "youngest"]


def test_fifty_attempts_are_shared_round_the_installations(checks, github, store):
    first = owe_many(store, 100, 1, oldest=T0 - DAY)
    owe_many(store, 100, 2)
    owe_many(store, 4, 3)

    assert counts(checks.sweep()) == (50, 0, 0)
    assert Counter(id[0] for id in concluded(github)) == {"1": 23, "2": 23, "3": 4}
    assert [id for id in concluded(github) if id in first] == first[:23]


def test_a_rate_limited_backlog_delays_nobody_else(checks, github, store, time):
    owe_many(store, 200, 1, oldest=T0 - DAY)
    others = owe_many(store, 60, 2)
    github.set_remaining(1, 0)

    assert counts(checks.sweep()) == (49, 1, 0)
    second = checks.sweep()

    assert concluded(github) == others
    assert second.problems == ("installation 1: GitHub asked to wait; 200 verdicts held back",)
    assert [call.kind for call in github.calls if call.installation == 1] == ["mint", "list"]
    assert max(time.sleeps) < 2


def test_the_first_undelivered_row_ends_its_installations_tick(checks, github, store):
    owe_many(store, 3, 1)
    others = owe_many(store, 3, 2)
    github.uninstalled.add(1)
    assert counts(checks.sweep()) == (3, 1, 0)
    assert concluded(github) == others


def test_an_archived_repository_holds_up_only_itself_until_it_is_fixed(checks, github, store):
    owe_many(store, 60, oldest=T0 - DAY, repo="org1/attic")
    owe(store)
    github.archived.add("org1/attic")
    assert counts(checks.sweep()) == (1, 1, 0)
    github.archived.clear()
    assert counts(checks.sweep()) == (50, 0, 0)


def test_a_refused_row_leaves_the_queue_and_delays_nobody(checks, github, store):
    first, *rest = owe_many(store, 3)
    github.missing_commits.add(sha_of(first))

    assert counts(checks.sweep()) == (2, 0, 1)
    assert concluded(github) == rest
    row = store.find(first)
    assert (row.delivery_refused_at, row.delivered_at) == (T0, None)
    assert "No commit found" in row.refusal
    github.take_calls()
    assert counts(checks.sweep()) == (0, 0, 0)
    assert checks.conclude(first, "success") == "refused"
    assert github.calls == []


SHORT = "Finished as success. GitHub did not accept the full summary."


def summaries(github):
    return [call.body["output"]["summary"] for call in github.calls if "output" in call.body]


@pytest.mark.parametrize(("refusals", "expected"), [(1, (1, 0, 0)), (2, (0, 0, 1))])
def test_a_refused_summary_is_followed_by_one_short_one(checks, github, store, refusals, expected):
    owe(store)
    github.script("create", *[error(422)] * refusals)
    assert counts(checks.sweep()) == expected
    checks.sweep()
    assert summaries(github) == ["In full.", SHORT]


def test_a_summary_refused_at_the_conclusion_is_not_sent_again(checks, github, time):
    opened(checks)
    github.script("update", error(422), error(403))
    assert checks.conclude("e1", "success", "In full.") == "refused"
    time.advance(HOUR)
    assert counts(checks.sweep()) == (0, 1, 0)
    assert counts(checks.sweep()) == (1, 0, 0)
    assert summaries(github) == ["In full.", SHORT, SHORT]


def test_installations_go_side_by_side(checks, github, store):
    together = threading.Barrier(5, timeout=60)

    def once_all_have_come(_call, proceed):
        together.wait()
        return proceed()

    for installation in range(1, 6):
        owe_many(store, 1, installation)
    github.script("create", *[once_all_have_come] * 5)
    assert counts(checks.sweep()) == (5, 0, 0)


def test_a_tick_stops_at_its_deadline(checks, github, store, time):
    def slowly(_call, proceed):
        time.advance(MINUTE)
        return proceed()

    owe_many(store, 20)
    github.script("create", *[slowly] * 20)
    assert counts(checks.sweep()) == (5, 0, 0)


def test_failing_repositories_starve_no_other(checks, github, store):
    github.failing = {f"org1/ill{n}" for n in range(4)}
    for repo in sorted(github.failing):
        owe(store, repo, repo=repo, completed_at=T0 - DAY)
        owe(store, f"{repo} again", repo=repo, completed_at=T0 - 2 * HOUR)
    owe(store, "well")

    first = checks.sweep()
    assert (counts(first), first.not_attempted) == ((0, 3, 0), 6)
    assert (
        "3 verdicts left: three repositories of installation 1 failed"
        in first.not_attempted_reasons
    )
    checks.sweep()
    assert concluded(github) == ["well"]


@pytest.mark.parametrize(("minutes", "expected"), [(50, (1, 0, 0)), (70, (0, 0, 0))])
def test_a_404_is_final_only_after_an_hour(checks, github, time, minutes, expected):
    opened(checks)
    github.hidden.add("org1/api")
    assert checks.conclude("e1", "failure", "In full.") == "undelivered"
    for _ in range(minutes // 10):
        time.advance(10 * MINUTE)
        checks.sweep()
    github.hidden.clear()

    assert counts(checks.sweep()) == expected
    assert set(summaries(github)) == {"In full."}
