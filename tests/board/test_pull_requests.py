"""GitHub's webhook, with synthetic bodies in GitHub's shape."""

import hashlib
import hmac
import json
from datetime import timedelta
from urllib.parse import urlencode

import pytest

from pipelines.board.schema import flow_events
from pipelines.core.times import iso
from tests.support.live_board import BOSS, CODER
from tests.support.tracker import NOW

URL = "https://github.example/acme/api/pull/7"


def body(action, minute, title="API-1: trim", branch="work", base="main", merged=False, pull=7):
    at = iso(NOW + timedelta(minutes=minute))
    return {
        "action": action,
        "repository": {"full_name": "acme/api", "default_branch": "main"},
        "pull_request": {
            "id": pull,
            "html_url": URL,
            "title": title,
            "state": "closed" if action == "closed" else "open",
            "head": {"ref": branch},
            "base": {"ref": base},
            "created_at": iso(NOW + timedelta(minutes=1)),
            "updated_at": at,
            "merged_at": at if merged else None,
        },
    }


@pytest.fixture
def deliver(live):
    client = live.served(webhook_secret="secret", token="dashboard")
    live.add()

    def deliver(event, secret="secret", kind="pull_request", as_form=False):
        content = (
            urlencode({"payload": json.dumps(event)}) if as_form else json.dumps(event)
        ).encode()
        signature = hmac.new(secret.encode(), content, hashlib.sha256).hexdigest()
        headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Event": kind}
        answer = client.post(
            "/api/webhooks/github", content=content, headers=headers | live.bearer(BOSS)
        )
        return answer.json()["data"]["tasks"] if answer.is_success else answer.status_code

    return deliver


def state(live):
    task = live.ok("GET", "API-1")
    return task["status"], task["prLink"]


def recorded(live):
    with live.board.reading() as session:
        rows = session.rows(flow_events.select().order_by(flow_events.c.sequence))
    return [(r["type"], (r["occurred_at"] - NOW) // timedelta(minutes=1)) for r in rows]


def test_a_merge_completes_its_task_once_and_late_or_repeated_events_change_nothing(live, deliver):
    opened, merged = body("opened", 1), body("closed", 5, merged=True)
    live.claim()
    live.ok("POST", "API-1/decision-request", {"question": "Why?"}, by=CODER)
    assert (deliver(opened, as_form=True), state(live)) == (["API-1"], ("In Progress", URL))
    assert (deliver(merged), state(live)) == (["API-1"], ("Done", None))
    assert live.ok("GET", "API-1")["decisionRequest"]["state"] == "cancelled"
    assert recorded(live)[1:] == [("PR_OPENED", 1), ("PR_MERGED", 5), ("STATUS_TRANSITION", 5)]
    live.move("API-1", "To Do")
    before = live.contents()

    assert (deliver(merged), deliver(opened), deliver(body("opened", 5))) == ([], [], [])
    assert live.contents() == before


def test_closing_clears_the_link_and_only_a_merge_into_the_default_branch_completes(live, deliver):
    for event, link in [
        (body("opened", 1), URL),
        (body("closed", 2), None),
        (body("reopened", 3), URL),
        (body("edited", 4, title="Trim"), None),
        (body("edited", 5), URL),
        (body("closed", 6, merged=True, base="release"), None),
    ]:
        assert (deliver(event), state(live)) == (["API-1"], ("To Do", link)), event
    assert recorded(live) == [("PR_OPENED", 1), ("PR_MERGED", 6)]


def test_the_link_falls_back_to_a_pull_request_that_is_still_open(live, deliver):
    deliver(body("opened", 1))
    for action, link in (("opened", f"{URL}0"), ("closed", URL)):
        event = body(action, 2, pull=70)
        event["pull_request"]["html_url"] += "0"
        assert (deliver(event), state(live)[1]) == (["API-1"], link)


def test_a_revert_completes_nothing(live, deliver):
    titles = ['Revert "API-1: trim"', "revert: API-1", "Revert(logs): API-1"]
    for pull, title in enumerate(titles):
        deliver(body("closed", 2, title, merged=True, pull=pull))
    assert (recorded(live), state(live)[0]) == ([("PR_REVERTED", 2)] * 3, "To Do")
    deliver(body("closed", 2, "Revert button for API-1", merged=True))
    assert state(live)[0] == "Done"


def test_a_key_counts_only_whole(live, deliver):
    live.ok("POST", "/api/projects", {"id": "web-api"})
    live.add("web-api"), live.add()
    for pull, (title, branch, keys) in enumerate(
        [
            ("API-12 and XAPI-1, API-1a, api-1.2.0", "work", []),
            ("[API-2] and (api-1)", "work", ["API-2", "API-1"]),
            ("Trim", "feature/api-1_trim", ["API-1"]),
            ("WEB-API-1", "work", ["WEB-API-1"]),
        ]
    ):
        event = body("opened", 1, title, branch, pull=pull)
        event["pull_request"]["html_url"] += str(pull)
        assert deliver(event) == keys


def test_it_goes_by_its_signature_and_its_repositories(live, deliver):
    event, before = body("opened", 1), live.contents()
    other = event | {"repository": {"full_name": "acme/web", "default_branch": "main"}}
    assert deliver(event, secret="guess") == 401
    assert (deliver(other), deliver({}, kind="ping"), deliver({"action": "opened"})) == (
        [],
        [],
        400,
    )
    assert live.send("POST", "/api/webhooks/github", event).status_code == 404
    assert live.contents() == before


def test_a_merge_is_recorded_and_says_why_a_task_stayed(live, deliver):
    live.ok("PUT", "/api/projects/api/statuses", ["To Do", "Blocked", "Done", "Cancelled"])
    holds = [
        ("PATCH", "", {"status": "Cancelled"}, "Cancelled", "was cancelled"),
        ("PATCH", "", {"status": "Blocked"}, "Blocked", "was blocked"),
        ("PUT", "/blockers/API-1", None, "To Do", "was blocked"),
        ("PATCH", "", {"prLink": f"{URL}0"}, "To Do", "another open pull request"),
    ]
    for pull, (method, path, change, status, reason) in enumerate(holds):
        key = live.add()
        live.ok(method, key + path, change)

        assert deliver(body("closed", 5, key, merged=True, pull=pull)) == [key]

        task = live.ok("GET", key)
        assert (task["status"], reason in task["mergeNote"]) == (status, True)
        assert task["mergeNote"] in live.send("GET", f"/tasks/{key}").text
        assert recorded(live)[-1] == ("PR_MERGED", 5)
        assert recorded(live).count(("PR_MERGED", 5)) == pull + 1
    live.wait(minutes=9)
    live.assert_live_equals_published()


def test_the_last_of_two_pull_requests_completes_the_task(live, deliver):
    def second(*event, **more):
        delivery = body(*event, pull=70, **more)
        delivery["pull_request"]["html_url"] += "0"
        return delivery

    deliver(body("opened", 1)), deliver(second("opened", 2))
    deliver(second("closed", 3, merged=True))
    assert state(live) == ("To Do", URL)
    live.ok("PATCH", "API-1", {"prLink": f"{URL}/files"})
    deliver(body("closed", 4, merged=True))
    assert (state(live), live.ok("GET", "API-1")["mergeNote"]) == (("Done", None), None)


def test_a_merge_completes_a_task_that_was_sent_back(live, deliver):
    live.claim(), deliver(body("opened", 1))
    live.ok("POST", "API-1/send-back", {"note": "Add a test."})
    assert state(live) == ("In Progress", None)

    assert deliver(body("closed", 2, merged=True)) == ["API-1"]

    assert (state(live), live.claim()) == (("Done", None), None)
