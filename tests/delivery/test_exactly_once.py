import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.delivery.checks import open_checks
from pipelines.delivery.schema import SCHEMA
from pipelines.delivery.store import open_delivery_store
from pipelines.operations.restore import restore
from pipelines.warehouse.sqlite import open_store
from tests.delivery.executions import NAME, concluded, counts, opened, owe, sha_of
from tests.support.command import closeout
from tests.support.events import HOUR, MINUTE, T0
from tests.support.folder import Folder
from tests.support.github import error, lose_the_answer
from tests.support.loopback import Reply

SHA = sha_of("e1")


@pytest.mark.parametrize(
    "answer",
    [
        None,
        Reply(201, {"id": 1}, is_cut_off=True),
        error(502),
        Reply(201, "<html>"),
        Reply(201, {"id": 2**64}),
    ],
)
def test_a_create_whose_answer_is_lost_is_recovered(checks, github, store, answer):
    owe(store)
    github.script("create", lambda _, proceed: proceed() and answer)
    assert checks.conclude("e1", "success") == "delivered"
    checks.sweep()

    assert github.take_calls() == ["create", "list", "update"]
    assert concluded(github) == ["e1"]
    assert store.find("e1").delivered_at


def test_the_look_goes_through_every_page_of_the_apps_own_checks(checks, github):
    github.script("create", lose_the_answer)
    github.script("list", error(403))
    assert opened(checks) == "undelivered"
    for number in range(200):
        github.add_check("org1/api", SHA, NAME, external_id=f"other-{number}")
    github.add_check("org1/api", SHA, NAME, external_id="e1", app_id=99)
    github.add_check("org1/api", SHA, "Lint", external_id="e1")

    assert checks.conclude("e1", "success") == "delivered"
    assert github.take_calls() == ["create", *["list"] * 4, "update"]
    assert [c["status"] for c in github.checks_of("e1")] == ["completed", "queued", "queued"]


@pytest.mark.parametrize("answer", [error(500), error(403), error(404), Reply(200, {})])
def test_nothing_is_created_when_the_list_fails(checks, github, store, answer):
    owe(store, create_attempted_at=T0 - HOUR)
    github.script("list", *[answer] * 3)
    assert checks.conclude("e1", "success") != "delivered"
    assert set(github.take_calls()) == {"list"}


def test_four_callers_at_once_make_one_request(github, folder, store, clock):
    owe(store)
    together = threading.Barrier(4, timeout=60)

    def conclude(_):
        with open_checks(folder.settings, clock) as checks:
            together.wait()
            return checks.conclude("e1", "success")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(conclude, range(4))) == ["delivered"] * 4
    assert github.take_calls() == ["create"]


@pytest.mark.parametrize("later", ["running", "queued", "unanswered"])
def test_an_old_verdict_does_not_hide_a_later_executions_check(checks, github, store, time, later):
    github.script("create", error(403), *[lose_the_answer] * (later == "unanswered"))
    opened(checks, "old", sha=SHA)
    time.advance(MINUTE)
    opened(checks, "new", sha=SHA)
    for id in ["old", "new"] if later == "running" else ["old"]:
        time.advance(MINUTE)
        checks.start(id)

    assert checks.conclude("old", "failure") == "refused"
    assert store.find("old").delivery_refused_at is None
    time.advance(10 * MINUTE)
    assert counts(checks.sweep()) == (0, 0, 1)
    assert "superseded" in store.find("old").refusal
    assert [check["external_id"] for check in github.checks] == ["new"]


def test_only_a_later_check_of_the_same_name_and_commit_supersedes(checks, github, store):
    began = T0 - 2 * HOUR
    owe(store, started_at=began)
    done = {"sha": SHA, "started_at": began + 1, "check_run_id": 7, "delivered_at": T0}
    owe(store, "earlier", **done | {"started_at": began - 1})
    owe(store, "without a check", **done | {"check_run_id": None})
    owe(store, "other name", **done | {"run": "Lint"})
    owe(store, "other repository", **done | {"repo": "org1/web"})
    owe(store, "other commit", **done | {"sha": "abc123"})
    assert checks.conclude("e1", "success") == "delivered"


def test_an_old_check_that_exists_is_still_concluded(checks, time):
    opened(checks, "old", sha=SHA)
    time.advance(MINUTE)
    opened(checks, "new", sha=SHA)
    assert checks.conclude("old", "success") == "delivered"


def test_a_restored_backup_has_the_state_and_repeats_no_check(checks, github, folder, store, time):
    opened(checks, "open")
    owe(store, "delivered after the backup")
    github.set_remaining(2, 0)
    opened(checks, "paused", installation=2)
    store.query("insert into review_checks values (?, ?)", [NAME, T0])
    folder.load()

    def state(store):
        tables = ("executions", "installations", "review_checks")
        return [list(map(tuple, store.query(f"select * from {table}"))) for table in tables]

    before, backup = state(store), folder.root.parent / "backup"
    assert closeout("backup", backup, "--dir", folder.root).code == 0
    checks.sweep()
    restored = Folder(folder.root.parent / "restored")
    restore(backup, restored.settings.folder)

    with open_delivery_store(restored.settings.folder) as copy:
        assert state(copy) == before
    time.advance(MINUTE)
    with open_checks(restored.settings, time.clock) as again:
        assert counts(again.sweep()) == (1, 0, 0)
        assert again.conclude("open", "success") == "delivered"
        assert again.conclude("paused", "success") == "undelivered"
    assert concluded(github) == ["open", "delivered after the backup"]


def test_a_create_that_lands_late_is_not_repeated(checks, github, time):
    github.script("create", github.landing_late(30, error(504)))
    assert opened(checks) == "undelivered"
    assert checks.conclude("e1", "failure") == "undelivered"
    assert "may still land" in checks.last_error("e1")

    time.advance(MINUTE)
    assert checks.conclude("e1", "failure") == "delivered"
    assert [check["conclusion"] for check in github.checks] == ["failure"]


def test_a_create_that_never_landed_is_repeated_after_two_minutes(checks, github, time):
    github.script("create", error(504))
    opened(checks)
    time.advance(MINUTE)
    assert checks.conclude("e1", "success") == "undelivered"
    time.advance(MINUTE)
    assert checks.conclude("e1", "success") == "delivered"


def test_a_check_that_lands_after_its_repeat_is_concluded_too(checks, github, time):
    github.script("create", github.landing_late(300))
    opened(checks)
    time.advance(3 * MINUTE)
    assert opened(checks) == "delivered"
    time.advance(3 * MINUTE)

    assert checks.conclude("e1", "cancelled") == "delivered"
    assert [check["conclusion"] for check in github.checks_of("e1")] == ["cancelled"] * 2


def test_a_store_of_the_first_version_keeps_its_rows_and_their_order(folder, github, clock):
    with open_store(folder.settings.folder.delivery_store, SCHEMA[:1]) as first:
        for id, refusal in (("z", "GitHub answered 422: No"), ("a", "GitHub answered 404: No")):
            first.execute(
                "insert into executions (id, run, repo, sha, status, completed_at, summary,"
                " installation_id, refusal)"
                " values (?, 'c', 'org1/api', ?, 'success', ?, 'All.', 1, ?)",
                [id, sha_of(id), T0 - HOUR, refusal],
            )

    with open_checks(folder.settings, clock) as checks:
        assert counts(checks.sweep()) == (2, 0, 0)

    sent = [(c["external_id"], c["output"]["summary"] == "All.") for c in github.checks]
    assert sent == [("z", False), ("a", True)]
