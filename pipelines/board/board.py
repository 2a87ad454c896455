"""A data folder's board."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pkgutil import resolve_name
from typing import Any

import anyio
import anyio.to_thread
import sqlalchemy as sa

from pipelines.board.bodies import Body, TaskQuery, validate_body
from pipelines.board.callers import OPERATOR, Caller
from pipelines.board.calls import Call
from pipelines.board.changes import UPDATE
from pipelines.board.claims import end_lapsed_leases
from pipelines.board.errors import unauthenticated
from pipelines.board.old_workflows import complete_migrated_workflows
from pipelines.board.readiness import derived_columns
from pipelines.board.schema import head, tasks
from pipelines.board.session import Row, Session
from pipelines.board.store import open_store
from pipelines.board.tokens import caller_for_token
from pipelines.core.settings import Settings
from pipelines.core.times import utc_now

POLL_SECONDS = 0.25
# Not EXISTS: once PostgreSQL has prepared that, it reads every task in the hope of an early hit.
_FIRST_EXPIRY = sa.select(sa.func.min(tasks.c.lease_expires_at)).scalar_subquery()
_UPKEEP = sa.select(head.c.derived_from, _FIRST_EXPIRY <= sa.bindparam("now"))  # noqa: SIM300


class Board:
    """``on_question`` is called after a decision was raised and committed."""

    def __init__(
        self,
        settings: Settings,
        *,
        now: Callable[[], datetime] = utc_now,
        on_question: Callable[["Board"], None] = lambda _: None,
        may_create: bool = False,
    ) -> None:
        self.settings, self._now, self._on_question = settings, now, on_question
        self.store = open_store(settings, may_create=may_create)
        flow = settings.flow
        self._derived_from = f"{flow.agent_domain} {flow.deadline_hours}"

    def caller(self, token: str) -> Caller:
        with self.store.reading() as connection:
            if found := caller_for_token(connection, self.settings.flow, token.strip()):
                return found
        raise unauthenticated(
            "That is no token of this board, or it was revoked, or it is suspended after a restore."
        )

    def signed_in(self, cookie: str) -> Caller | None:
        with self.store.reading() as connection:
            return caller_for_token(connection, self.settings.flow, cookie, is_sign_in=True)

    @contextmanager
    def writing(self, caller: Caller = OPERATOR) -> Iterator[Session]:
        """Leases end here, when the board is next used, so no process has to watch them."""
        with self.store.writing() as connection:
            session = Session(connection, caller, self._now(), self.settings.flow)
            derived_from, has_lapsed = connection.execute(_UPKEEP, {"now": session.now}).one()
            if derived_from != self._derived_from:
                self._derive_again(session)
            if has_lapsed:
                end_lapsed_leases(session)
            yield session
        if session.has_question:
            self._on_question(self)

    @contextmanager
    def reading(self, caller: Caller = OPERATOR) -> Iterator[Session]:
        now = self._now()
        with self.store.reading() as connection:
            derived_from, has_lapsed = connection.execute(_UPKEEP, {"now": now}).one()
            if derived_from == self._derived_from and not has_lapsed:
                yield Session(connection, caller, now, self.settings.flow)
                return
        with self.writing():
            pass
        with self.store.reading() as connection:
            yield Session(connection, caller, now, self.settings.flow)

    def call(self, caller: Caller, call: Call, body: object = None, **names: str) -> Any:
        """``body`` is JSON's value, and ``names`` are the path's. Raises BoardError."""
        return self._run(caller, call, body, names)[0]

    async def answer(
        self, caller: Caller, call: Call, body: object, names: dict[str, str]
    ) -> tuple[Any, bool]:
        """The call's result, and whether the call created it.

        A call that reads a task may wait for its decision. It holds neither a thread nor a
        connection meanwhile.
        """
        if call.body is not TaskQuery:
            return await anyio.to_thread.run_sync(self._run, caller, call, body, names)
        asked = validate_body(body, TaskQuery, is_text=True)
        until, decision_id = anyio.current_time() + asked.wait, asked.decision_request_id
        while True:
            body = {"decisionRequestId": decision_id}
            task, _ = await anyio.to_thread.run_sync(self._run, caller, call, body, names)
            decision, left = task["decisionRequest"], until - anyio.current_time()
            if not decision or decision["state"] != "open" or left <= 0:
                return task, False
            decision_id = decision["id"]  # A newer question must not hide this one's answer.
            await anyio.sleep(min(POLL_SECONDS, left))

    def _run(
        self, caller: Caller, call: Call, body: object, names: dict[str, str]
    ) -> tuple[Any, bool]:
        caller.require(call.role, call.what)
        is_read, handler = call.method == "GET", resolve_name(f"{__package__}.{call.handler}")
        given = validate_body({} if body is None else body, call.body or Body, is_text=is_read)
        with (self.reading if is_read else self.writing)(caller) as session:
            arguments = _subjects(session, names) | ({"body": given} if call.body else {})
            return handler(session, **arguments), session.is_new

    def _derive_again(self, session: Session) -> None:
        complete_migrated_workflows(session)
        rows = [
            {"task_id": t["id"], **derived_columns(session, t)}
            for t in session.rows(tasks.select())
        ]
        if rows:
            session.connection.execute(UPDATE, rows)
        session.update(head, {"derived_from": self._derived_from})


def _subjects(session: Session, names: dict[str, str]) -> dict[str, Row]:
    """The rows that a call's path names, as far as the caller may see them."""
    project = session.project(names["project"]) if "project" in names else None
    if "task" not in names:
        return {"project": project} if project else {}
    found = {"task": session.task(names["task"], project["id"] if project else None)}
    return found | ({"blocker": session.task(names["blocker"])} if "blocker" in names else {})
