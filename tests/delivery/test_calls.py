import pytest

from pipelines.core.errors import CloseoutError
from tests.delivery.executions import NAME, opened, sha_of
from tests.support.events import HOUR, MINUTE, T0
from tests.support.folder import assert_holds
from tests.support.github import error


def test_one_check_follows_an_execution_from_the_queue_to_its_verdict(checks, github, store, time):
    assert opened(checks) == "delivered"
    (check,) = github.checks
    assert_holds(check, {"name": NAME, "head_sha": sha_of("e1"), "status": "queued"})
    assert checks.start("e1") == "delivered"
    assert_holds(check, {"status": "in_progress", "started_at": "2026-10-09T12:00:00Z"})
    time.ms = T0 + MINUTE + 5
    assert checks.conclude("e1", "failure", "Two findings.") == "delivered"

    assert_holds(
        check,
        {
            "external_id": "e1",
            "status": "completed",
            "conclusion": "failure",
            "completed_at": "2026-10-09T12:01:00Z",
            "output": {"title": "Failed", "summary": "Two findings."},
        },
    )
    assert [call.kind for call in github.calls] == ["mint", "create", "update", "update"]
    row = store.find("e1")
    assert (row.check_run_id, row.delivered_at) == (check["id"], T0 + MINUTE + 5)
    assert store.query("pragma journal_mode")[0][0] == "wal"


def test_each_status_has_its_conclusion_and_a_summary(checks, github):
    for status in ("success", "failure", "skipped", "cancelled"):
        opened(checks, status)
        checks.conclude(status, status)
    assert [(check["conclusion"], check["output"]["summary"]) for check in github.checks] == [
        ("success", "Passed."),
        ("failure", "Failed."),
        ("neutral", "Skipped."),
        ("cancelled", "Cancelled."),
    ]


def test_a_check_that_could_not_be_opened_is_created_at_the_conclusion(checks, github, store):
    github.script("create", error(403))
    assert opened(checks) == "undelivered"
    assert store.find("e1").check_run_id is None
    assert (checks.position("e1", 3), checks.start("e1")) == ("skipped", "skipped")
    assert store.find("e1").status == "running"

    assert checks.conclude("e1", "success") == "delivered"
    assert [check["conclusion"] for check in github.checks] == ["success"]


def test_repeated_and_late_calls_send_nothing(checks, github):
    opened(checks)
    assert opened(checks) == "skipped"
    checks.conclude("e1", "success", "First.")
    assert github.take_calls() == ["create", "update"]

    assert checks.conclude("e1", "success", "Second.") == "delivered"
    assert (opened(checks), checks.position("e1", 1), checks.start("e1")) == ("skipped",) * 3
    assert github.calls == []


def test_a_summary_is_cut_in_bytes_and_between_characters(checks, github, store):
    opened(checks)
    assert checks.conclude("e1", "success", "é" * 40_000) == "delivered"
    assert github.checks[0]["output"]["summary"] == "é" * 32_767
    assert store.find("e1").summary == "é" * 40_000


def test_a_token_is_renewed_before_it_expires(checks, github, time):
    opened(checks)
    time.advance(HOUR)
    assert checks.start("e1") == "delivered"
    assert [call.kind for call in github.calls] == ["mint", "create", "mint", "update"]


def test_a_wrong_call_changes_and_sends_nothing(checks, github, store):
    opened(checks)
    checks.conclude("e1", "success")
    github.take_calls()
    before = list(map(tuple, store.query("select * from executions")))
    good = {"name": NAME, "repo": "org1/api", "sha": "abc123", "installation": 1}

    for problem, call in {
        "No execution": lambda: checks.conclude("e2", "success"),
        "Open it first": lambda: checks.start("e2"),
        "already concluded": lambda: checks.conclude("e1", "failure"),
        "status must be": lambda: checks.conclude("e1", "running"),
        "1 or more": lambda: checks.position("e1", 0),
        "other values": lambda: checks.open("e1", **good),
        "id must be": lambda: checks.open("", **good),
        "name must be": lambda: checks.open("e2", **good | {"name": " "}),
        "owner/name": lambda: checks.open("e2", **good | {"repo": "org1/.."}),
        "hexadecimal": lambda: checks.open("e2", **good | {"sha": "main"}),
        "positive": lambda: checks.open("e2", **good | {"installation": 2**63}),
    }.items():
        with pytest.raises(CloseoutError, match=problem):
            call()

    assert list(map(tuple, store.query("select * from executions"))) == before
    assert github.calls == []
