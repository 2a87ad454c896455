"""The commands, on the machine's clock. Some run as real processes, to race or to be killed."""

import logging
import queue
import signal
import threading
from contextlib import contextmanager

import pytest

from pipelines.core.times import from_ms, iso
from pipelines.delivery.clock import Clock
from tests.delivery.executions import NAME, concluded, owe, owe_many, sha_of
from tests.resilience.processes import started
from tests.support.command import COMMAND, closeout
from tests.support.events import HOUR
from tests.support.github import error, pem

OPEN = ["open", "e1", "--name", NAME, "--repo", "org1/api", "--sha", sha_of("e1")]
NOTHING = "0 delivered, 0 undelivered, 0 refused\n"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def run(folder):
    return lambda *arguments: closeout("checks", *arguments, "--dir", folder.root)


@pytest.fixture
def held_in_its_create(github, folder):
    """A process whose POST has made a check, and which has no answer until the test lets go."""

    @contextmanager
    def hold(*arguments):
        arrived, let_go = queue.Queue(), threading.Event()

        def create_and_wait(_call, proceed):
            arrived.put(reply := proceed())
            let_go.wait(120)
            return reply

        github.script("create", create_and_wait)
        with started([*COMMAND, "checks", *arguments, "--dir", str(folder.root)]) as running:
            try:
                assert arrived.get(timeout=120).status == 201
                yield running, let_go
            finally:
                let_go.set()

    return hold


def test_each_command_prints_its_result(run, github):
    results = [
        run(*OPEN, "--installation", 1),
        run("position", "e1", 3),
        run("position", "e1", 4),
        run("start", "e1"),
        run("conclude", "e1", "skipped", "--summary", "A draft."),
    ]
    assert {(result.code, result.err) for result in results} == {(0, "")}
    assert [result.out.strip() for result in results] == [
        *["delivered", "delivered", "skipped"],
        *["delivered", "delivered"],
    ]
    (check,) = github.checks
    assert (check["conclusion"], check["output"]["summary"]) == ("neutral", "A draft.")

    run("conclude", "e1", "success").assert_refused("already concluded")
    run("conclude", "e2", "success").assert_refused("No execution")
    run("conclude", "e1", "passed").assert_refused("passed")
    run("sweep", "--as-of", "soon").assert_refused("--as-of")


def test_an_undelivered_verdict_exits_0_says_why_and_is_swept_later(run, github, clock):
    run(*OPEN, "--installation", 1)
    github.script("update", error(403, "You have exceeded a secondary rate limit"))
    result = run("conclude", "e1", "success")
    assert (result.code, result.out) == (0, "undelivered\n")
    assert "secondary rate limit" in result.err

    assert run("sweep").out == NOTHING
    later = iso(from_ms(clock.now_ms() + HOUR))
    assert run("sweep", "--as-of", later).out == "1 delivered, 0 undelivered, 0 refused\n"


def test_a_kill_between_the_post_and_the_stamp_leaves_one_check(
    run, github, store, clock, held_in_its_create
):
    owe(store, completed_at=clock.now_ms() - HOUR)
    with held_in_its_create("conclude", "e1", "success") as (running, _):
        assert run("sweep").out == NOTHING  # The row is held.
        running.process.kill()
        assert running.process.wait() == -signal.SIGKILL
    assert store.find("e1").check_run_id is None

    assert run("conclude", "e1", "success").out == "delivered\n"
    assert github.take_calls() == ["create", "list", "update"]
    assert concluded(github) == ["e1"]


def test_two_sweeps_at_once_make_one_check_each(run, github, store, clock, held_in_its_create):
    ids = owe_many(store, 2, oldest=clock.now_ms() - HOUR)
    with held_in_its_create("sweep") as (first, let_go):
        assert run("sweep").out == "skipped: another sweep is under way\n"
        let_go.set()
        first.assert_succeeds()
    assert run("sweep").out == NOTHING
    assert concluded(github) == ids


def test_secrets_reach_no_output_log_or_file_even_when_echoed(run, github, folder, caplog):
    def echo(call, _proceed):
        return error(403, f"Not for Bearer {call.bearer}, nor {call.bearer[:30]}")

    caplog.set_level(logging.DEBUG)
    github.script("mint", echo)
    github.script("create", echo)
    results = [run(*OPEN, "--installation", 1), run("conclude", "e1", "success")]

    assert all("Not for Bearer [hidden]" in result.err for result in results)
    files = [path.read_bytes() for path in folder.root.rglob("*") if path.is_file()]
    written = f"{results} {caplog.text} {files}"
    for secret in [*(call.bearer[:30] for call in github.calls), *pem().splitlines()[1:-2]]:
        assert secret not in written
