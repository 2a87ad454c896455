"""What an agent may not finish, and what taking a task back does."""

import pytest

from tests.support.live_board import BOSS, CODER, FIXER, PERSON

LINK = "https://github.example/acme/api/pull/3"
DONE = {"status": "Done"}
QUESTION = "API-1/decision-request"


@pytest.fixture
def working(live):
    names = ["To Do", "On Hold", "In Progress", "In Review", "Done", "Cancelled"]
    live.ok("PUT", "/api/projects/api/statuses", names)
    live.add()
    live.claim()
    return live


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ([{"status": "In Review"}], "REVIEW_REQUIRED"),
        ([{"status": "In Review"}, {"status": "In Progress"}], "REVIEW_REQUIRED"),
        ([{"prLink": LINK}], "REVIEW_REQUIRED"),
        ([{"prLink": LINK}, {"prLink": None}], "REVIEW_REQUIRED"),
        ([{"status": "On Hold"}], "TASK_NOT_READY"),
        ([{"status": "Cancelled"}], "TASK_CANCELLED"),
    ],
)
def test_only_a_person_completes_a_task_that_is_held(working, steps, code):
    for step in steps:
        working.ok("PATCH", "API-1", step, by=CODER)
    for agent in (CODER, working.token(FIXER, "manager")):
        for body in (DONE, DONE | {"assigneeId": None, "prLink": None}):
            assert working.refused("PATCH", "API-1", body, by=agent)[:2] == (409, code)

    assert working.ok("PATCH", "API-1", DONE)["isDone"]
    working.ok("PATCH", "API-1", {"status": "In Progress", "prLink": None})
    assert working.move("API-1", "Done", CODER)["isDone"]


def test_an_agent_neither_completes_a_blocked_task_nor_deletes_one_in_review(working):
    waiting = working.add()
    working.ok("PUT", f"{waiting}/blockers/API-1")
    _, code, details = working.refused("PATCH", waiting, DONE | {"assigneeId": CODER}, by=CODER)
    assert (code, details["blockingTaskKeys"]) == ("TASK_NOT_READY", ["API-1"])
    working.move("API-1", "In Review", CODER)
    assert working.refused("DELETE", "API-1", by=CODER)[1] == "REVIEW_REQUIRED"
    assert working.ok("PATCH", waiting, DONE | {"assigneeId": PERSON}, by=PERSON)["isDone"]


@pytest.mark.parametrize(
    "change", [{"assigneeId": None}, {"assigneeId": FIXER}, {"status": "To Do"}]
)
def test_taking_a_task_back_cancels_its_question(working, change):
    working.ok("POST", QUESTION, {"question": "Which?"}, by=CODER)
    assert working.ok("PATCH", "API-1", {"title": "New"})["decisionRequest"]["state"] == "open"

    assert working.ok("PATCH", "API-1", change, by=BOSS)["decisionRequest"]["state"] == "cancelled"
    assert working.queue("awaiting_decision") == []


def test_only_the_same_question_is_a_repeat(working):
    question = {"question": "Which?", "options": ["This", "That"]}
    first = working.ok("POST", QUESTION, question, by=CODER)

    assert working.ok("POST", QUESTION, question, by=CODER) == first
    for other in ({"question": "When?"}, question | {"options": ["Neither"]}):
        refusal = working.refused("POST", QUESTION, other, by=CODER)
        assert refusal == (409, "DECISION_ALREADY_OPEN", {"decisionRequest": first})


def test_a_task_to_do_with_a_pull_request_is_in_review_and_not_ready(live):
    task = live.add(prLink=LINK)
    assert (live.queue(), live.queue("review"), live.claim()) == ([], [task], None)
    assert live.refused("POST", f"{task}/claim", by=CODER)[0] == 409
    live.assert_live_equals_published()
    assert live.ok("PATCH", task, {"prLink": None})["isReady"]


def test_a_token_for_one_project_cannot_tell_which_keys_another_has(live):
    own, token = live.add(), live.token(CODER, "manager", "api")
    requests = [
        ("GET", "/api/tasks/WEB-1"),
        ("GET", "/tasks/WEB-1"),
        ("GET", "WEB-1"),
        ("GET", "/api/projects/web/tasks/WEB-1"),
        ("PUT", f"{own}/blockers/WEB-1"),
    ]

    def answers():
        return [(a.status_code, a.text) for a in (live.send(*one, by=token) for one in requests)]

    before = answers()
    assert live.add("web") == "WEB-1"
    assert answers() == before
