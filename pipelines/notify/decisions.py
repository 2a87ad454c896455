"""Sends one webhook message for each question that an agent raises on the board."""

import logging
import threading
from urllib.parse import quote

import sqlalchemy as sa

from pipelines.board.board import Board
from pipelines.board.schema import decisions, tasks
from pipelines.board.session import Row
from pipelines.board.views import decision_json
from pipelines.core.errors import CloseoutError
from pipelines.notify.outbox import open_outbox
from pipelines.notify.webhook import link, message, quote_for_message

_UNANNOUNCED = (
    sa.select(decisions, tasks.c.key, tasks.c.title)
    .join(tasks, decisions.c.task_id == tasks.c.id)
    .where(decisions.c.state == "open", ~decisions.c.is_announced)
    .order_by(decisions.c.number)
)
_log = logging.getLogger(__name__)


def announce_decisions(board: Board) -> None:
    """Announce the new open questions. Unsent messages wait for the next question or refresh."""
    settings = board.settings
    if not settings.alerts.webhook_url:
        return
    try:
        with open_outbox(settings.folder) as outbox:
            with board.writing() as session:  # Only one server queues each question.
                for decision in session.rows(_UNANNOUNCED):
                    if not outbox.has_message("decision", decision["id"]):
                        asker = session.name_of(decision["asked_by"]) or ""
                        text = _message(decision, asker, settings.alerts.public_url)
                        outbox.add("decision", "opened", decision["id"], text)
                    update = decisions.update().where(decisions.c.number == decision["number"])
                    session.connection.execute(update, {"is_announced": True})
            error = outbox.send(settings.alerts.webhook_url)
    except CloseoutError as failure:
        error = str(failure)
    if error:
        _log.warning("A question is on the board, but its message was not sent. %s", error)


def announce_soon(board: Board) -> None:
    """Announce in a thread, so the agent does not wait. A command waits before it exits."""
    threading.Thread(target=announce_decisions, args=[board], daemon=False).start()


def _message(decision: Row, asker: str, public_url: str | None) -> str:
    name, options = decision["key"] or decision["task_id"], decision_json(decision)["options"]
    path = f"/tasks/{quote(decision['task_id'], safe='')}"
    return message(
        f"{quote_for_message(name)} awaits a decision.",
        f"{quote_for_message(asker)} asks: {quote_for_message(decision['question'])}",
        options and f"Options: {', '.join(map(quote_for_message, options))}",
        link(public_url, path, "Answer"),
        remark=quote_for_message(decision["title"] or name),
    )
