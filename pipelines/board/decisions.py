"""Decisions: a question that an agent asks about its task, and a person's answer."""

import json

from pipelines.board.bodies import Answer, Question
from pipelines.board.changes import change, close_decision, is_from_assignee, open_decisions
from pipelines.board.errors import conflict, forbidden
from pipelines.board.schema import decisions
from pipelines.board.session import Row, Session, new_id
from pipelines.board.views import decision_json
from pipelines.core.json import Json


def raise_decision(session: Session, task: Row, body: Question) -> Json:
    """Open a question on a task in progress, which pauses the task's lease."""
    asker = _asker(session, body)
    if task["assignee_id"] != asker:
        raise forbidden(
            "Only the task's assignee can ask a question. A manager must name the assigned agent."
        )
    if task["category"] != "in_progress" or task["is_done"]:
        raise conflict("TASK_NOT_IN_PROGRESS", "Only a task in progress can wait for a decision.")
    for earlier in open_decisions(session, task):
        if is_from_assignee(earlier, task):
            return _require_same_question(decision_json(earlier), body)
        # Someone else's imported question. Its answer could be mistaken for this question's.
        close_decision(session, task, earlier, None)
    decision: Row = {
        "id": new_id(),
        "task_id": task["id"],
        "state": "open",
        "question": body.question,
        "options": json.dumps(body.options, ensure_ascii=False) if body.options else None,
        "asked_by": asker,
        "asked_at": session.now,
        "is_announced": False,
    }
    session.insert(decisions, decision)
    change(session, task, {})  # Pauses the lease.
    session.audit("decision.raised", task, decisionRequestId=decision["id"], askedBy=asker)
    session.emit("decision.raised", task, decision["id"])
    session.is_new = session.has_question = True
    return decision_json(dict.fromkeys(decisions.c.keys()) | decision)


def answer_decision(session: Session, task: Row, body: Answer) -> Json:
    decision = _require_open_decision(session, task, body.decision_request_id)
    session.emit("decision.answered", task, decision["id"])
    return _close_and_resume_lease(session, task, decision, body.answer)


def cancel_decision(session: Session, task: Row) -> Json:
    decision = _require_open_decision(session, task)
    if decision["asked_by"] != session.caller.user_id:
        session.caller.require("manager", "cancel someone else's question")
    return _close_and_resume_lease(session, task, decision, None)


def _require_same_question(earlier: Json, body: Question) -> Json:
    """Return the open decision if ``body`` asks the same question again. Otherwise raise 409."""
    if body.question != earlier["question"] or body.options not in (None, earlier["options"]):
        raise conflict(
            "DECISION_ALREADY_OPEN",
            "The task has another open question. Wait for its answer, or cancel it first.",
            decisionRequest=earlier,
        )
    return earlier


def _asker(session: Session, body: Question) -> str | None:
    """Return the id of the user who asks: the caller, or the agent that a manager names."""
    caller = session.caller
    asker = session.user_named(body.agent_id, "agentId") if body.agent_id else caller.user_id
    if asker != caller.user_id:
        caller.require("manager", "ask on behalf of an agent")
        if not session.is_agent(asker):
            raise forbidden("You can ask on behalf of an agent, but not of a person.")
    return asker


def _require_open_decision(session: Session, task: Row, decision_id: str | None = None) -> Row:
    for decision in open_decisions(session, task):
        if decision_id in (None, decision["id"]):
            return decision
    raise conflict("DECISION_NOT_OPEN", "No such question is open: it was answered or cancelled.")


def _close_and_resume_lease(session: Session, task: Row, decision: Row, answer: str | None) -> Json:
    closed = close_decision(session, task, decision, answer)
    change(session, task, {})  # Starts the lease again.
    return decision_json(closed)
