"""Questions, answers and their messages."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.notify import decisions, outbox
from pipelines.notify.webhook import WebhookError
from tests.support.live_board import CODER, FIXER, PERSON

DECISION = "API-1/decision-request"


@pytest.fixture
def working(live):
    live.add(title="<!channel> *Trim* the logs")
    live.claim()
    return live


def ask(live, question="Keep the header?", **more):
    return live.ok("POST", DECISION, {"question": question, **more}, by=CODER)


def test_an_answer_is_read_by_its_id_whatever_came_after(working):
    first = ask(working, options=["Yes", "No"])
    assert ask(working, options=["Yes", "No"]) == first
    assert working.queue("awaiting_decision") == ["API-1"]
    working.ok("PATCH", DECISION, {"answer": "Quite so"})
    second = ask(working)
    assert working.ok("GET", "API-1")["status"] == "In Progress"
    stale = {"answer": "No", "decisionRequestId": first["id"]}
    assert working.refused("PATCH", DECISION, stale)[:2] == (409, "DECISION_NOT_OPEN")
    working.move("API-1", "Done")

    answered = working.ok("GET", f"API-1?decisionRequestId={first['id']}&wait=60")
    latest = working.ok("GET", "API-1")["decisionRequest"]

    assert (answered["decisionRequest"]["answer"], latest["id"]) == ("Quite so", second["id"])
    kinds = [event["type"] for event in working.ok("GET", "/api/events")]
    assert kinds == ["decision.raised", "decision.answered", "decision.raised"]
    assert not any(text in json.dumps(working.audit()) for text in ("header", "Quite", "Trim"))


def test_only_the_assignee_of_a_task_in_progress_asks_or_a_manager_for_an_agent(working):
    question = {"question": "Why?"}
    assert working.refused("POST", DECISION, question, by=FIXER)[0] == 403
    assert working.refused("POST", DECISION, question | {"agentId": CODER}, by=FIXER)[0] == 403
    assert working.refused("POST", DECISION, question)[0] == 403
    assert working.refused("POST", DECISION, question | {"agentId": FIXER})[0] == 403
    working.ok("POST", DECISION, question | {"agentId": CODER})
    assert working.refused("DELETE", DECISION, by=FIXER)[0] == 403
    assert working.ok("DELETE", DECISION, by=CODER)["state"] == "cancelled"
    working.ok("PATCH", "API-1", {"assigneeId": PERSON})
    assert working.refused("POST", DECISION, question | {"agentId": PERSON})[0] == 403
    working.move("API-1", "To Do")
    assert working.refused("POST", DECISION, question, by=PERSON)[1] == "TASK_NOT_IN_PROGRESS"


def test_however_a_task_ends_its_question_is_cancelled_for_good(working):
    usual = ["To Do", "In Progress", "Done", "Cancelled"]
    done = [usual[0], {"name": "In Progress", "isCompleted": True}, *usual[2:]]
    for ending in (
        ("PATCH", "API-1", {"status": "Done"}),
        ("PATCH", "API-1", {"status": "Cancelled"}),
        ("PUT", "/api/projects/api/statuses", done),
    ):
        ask(working)
        working.ok(*ending)
        working.ok("PUT", "/api/projects/api/statuses", usual)
        assert working.move("API-1", "In Progress")["decisionRequest"]["state"] == "cancelled"
    ask(working)
    assert working.ok("DELETE", "API-1")["decisionRequest"]["state"] == "cancelled"


def test_of_answers_at_once_one_wins_and_the_waiting_agent_gets_that_one(working):
    ask(working)
    assert working.ok("GET", "API-1?wait=0.05")["decisionRequest"]["state"] == "open"
    with ThreadPoolExecutor(9) as pool:
        waiting = pool.submit(working.ok, "GET", "API-1?wait=60", by=CODER)
        answers = [*pool.map(lambda n: working.send("PATCH", DECISION, {"answer": n}), "abcdefgh")]
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 7
    (won,) = [answer.json()["data"] for answer in answers if answer.is_success]
    assert waiting.result()["decisionRequest"] == won


def test_a_question_is_announced_once_as_text_though_the_webhook_was_down(working, monkeypatch):
    sent, faults = [], [WebhookError("down")]

    def post(_url, text):
        if faults:
            raise faults.pop()
        sent.append(text)

    monkeypatch.setattr(outbox, "post", post)
    monkeypatch.setattr(decisions, "announce_soon", decisions.announce_decisions)
    working.configure(
        '[alerts]\nwebhook_url = "http://127.0.0.1:1/"\npublic_url = "https://c.example/x"'
    )
    task_id = ask(working, "Ask <@U1> & `go`?", options=["<https://evil.example|Yes>"])["taskId"]
    assert (faults, sent) == ([], [])

    for _ in range(2):
        decisions.announce_decisions(working.board)

    (message,) = sent
    assert message.endswith(f"<https://c.example/x/tasks/{task_id}|Answer>")
    assert (message.count("<"), "&amp; 'go'?" in message, "@U1" in message) == (1, True, False)


def test_a_new_assignee_neither_waits_on_an_earlier_question_nor_gets_its_answer(working):
    earlier = ask(working)
    working.ok("PATCH", "API-1", {"status": "To Do", "assigneeId": None}, by=CODER)
    working.claim(FIXER, leaseMinutes=5)
    assert working.ok("GET", "API-1")["leaseExpiresAt"]

    own = working.ok("POST", DECISION, {"question": "Drop the table?"}, by=FIXER)

    assert (own["question"], working.queue("awaiting_decision")) == ("Drop the table?", ["API-1"])
    old = working.ok("GET", f"API-1?decisionRequestId={earlier['id']}")["decisionRequest"]
    assert old["state"] == "cancelled"
