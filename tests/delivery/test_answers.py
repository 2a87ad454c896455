import threading

import jwt
import pytest

from pipelines.delivery.checks import open_checks
from pipelines.delivery.github import KEY_VARIABLE
from tests.delivery.executions import opened, owe
from tests.support.events import MINUTE, SECOND, T0
from tests.support.github import APP_ID, error, lose_the_answer, pem, private_key
from tests.support.loopback import Reply, serving


@pytest.mark.parametrize(
    ("answers", "result", "requests"),
    [
        ([error(500), Reply(502, "<html>")], "delivered", 3),
        ([error(503)] * 3, "undelivered", 3),
        ([lose_the_answer] * 3, "undelivered", 3),
        ([error(403, "Resource not accessible by integration")], "undelivered", 1),
        ([error(301)], "undelivered", 1),
        ([error(404)], "undelivered", 1),
        ([error(422)], "refused", 1),
    ],
)
def test_an_answer_gives_its_result_and_never_loses_the_verdict(
    checks, github, store, answers, result, requests
):
    opened(checks)
    github.script("update", *answers)
    assert checks.conclude("e1", "failure", "Kept.") == result

    assert github.take_calls().count("update") == requests
    row = store.find("e1")
    assert (row.status, row.summary, row.delivery_refused_at) == ("failure", "Kept.", None)
    assert bool(row.delivered_at) == (result == "delivered") == (row.last_error is None)


def test_a_time_out_is_undelivered(checks, github, folder, clock):
    opened(checks)
    given_up = threading.Event()

    def hang(*_):
        given_up.wait(60)

    github.script("update", *[hang] * 3)
    with open_checks(folder.settings, clock, timeout=0.05) as impatient:
        assert impatient.conclude("e1", "success") == "undelivered"
    given_up.set()
    assert "Timeout" in checks.last_error("e1")


@pytest.mark.parametrize(("times", "result"), [(1, "delivered"), (2, "undelivered")])
def test_a_401_gets_one_new_token(checks, github, times, result):
    opened(checks)
    github.script("update", *[error(401)] * times)
    assert checks.conclude("e1", "success") == result
    assert [call.kind for call in github.calls[2:]] == ["update", "mint", "update"]


@pytest.mark.parametrize(
    "answer",
    [
        error(404),
        error(422),
        error(500),
        error(429),
        Reply(201, "<html>"),
        Reply(201, {"token": "naïve", "expires_at": "2099-01-01T00:00:00Z"}),
    ],
)
def test_a_failure_to_mint_is_never_a_refusal(checks, github, store, answer):
    owe(store)
    github.script("mint", *[answer] * 3)
    assert checks.conclude("e1", "success") == "undelivered"
    assert "no token" in checks.last_error("e1")
    assert github.take_calls() == []


def test_a_token_whose_answer_was_lost_is_asked_for_again(checks, github):
    github.script("mint", lose_the_answer)
    assert opened(checks) == "delivered"


def test_only_the_apps_key_gets_a_token(checks, github, store, monkeypatch):
    owe(store)
    for key, problem in {
        "": f"set {KEY_VARIABLE}",
        pem()[:900]: "not an RSA private key",
        pem(private_key("another App's")): "401",
    }.items():
        monkeypatch.setenv(KEY_VARIABLE, key)
        assert checks.conclude("e1", "success") == "undelivered"
        assert problem in checks.last_error("e1")

    monkeypatch.setenv(KEY_VARIABLE, pem().replace("\n", "\\n"))
    assert checks.conclude("e1", "success") == "delivered"
    claims = jwt.decode(github.calls[-2].bearer, options={"verify_signature": False})
    assert (claims["iss"], claims["iat"]) == (str(APP_ID), T0 // SECOND - 60)


def test_a_renamed_repository_is_followed(checks, github, store):
    github.renamed["org1/api"] = "org1/service"
    assert (opened(checks), checks.conclude("e1", "failure")) == ("delivered", "delivered")
    owe(store, "swept")
    checks.sweep()
    assert [(c["repo"], c["status"]) for c in github.checks] == [("org1/service", "completed")] * 2


def test_a_redirect_to_another_server_or_in_a_circle_is_not_followed(checks, github):
    opened(checks)
    asked = []
    with serving(asked.append) as elsewhere:
        github.script("update", error(307, Location=f"{elsewhere}/repos/org1/api/check-runs/1"))
        assert (checks.conclude("e1", "success"), asked) == ("undelivered", [])
    github.script("update", *[error(307, Location="/repos/org1/api/check-runs/1")] * 4)
    assert checks.conclude("e1", "success") == "undelivered"


def test_a_limit_that_names_no_wait_doubles_it_until_a_write_is_taken(checks, github, store, time):
    def paused_minutes(id):
        github.script("update", error(429))
        checks.conclude(id, "success")
        ((until,),) = store.query("select paused_until from installations")
        wait, time.ms = until - time.ms, until
        return wait / MINUTE

    opened(checks)
    assert [paused_minutes("e1") for _ in range(3)] == [1, 2, 4]
    opened(checks, "e2")
    assert paused_minutes("e2") == 1
