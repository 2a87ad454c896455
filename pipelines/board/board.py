"""The board's entry point: authenticate a caller, open a transaction and run a call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pkgutil import resolve_name
from typing import Any

import anyio
import anyio.to_thread
import sqlalchemy as sa

from pipelines.board.blockers import unknown_blocker
from pipelines.board.bodies import Body, TaskQuery, validate_body
from pipelines.board.callers import OPERATOR, Caller
from pipelines.board.calls import Call
from pipelines.board.changes import UPDATE
from pipelines.board.claims import end_expired_leases
from pipelines.board.old_workflows import complete_migrated_workflows
from pipelines.board.readiness import derived_columns
from pipelines.board.schema import head, tasks
from pipelines.board.session import Row, Session
from pipelines.board.store import open_store
from pipelines.board.token_store import TokenStore
from pipelines.core.settings import Settings
from pipelines.core.times import utc_now

POLL_SECONDS = 0.25
# Uses min(), because PostgreSQL's prepared plan for EXISTS scans every task.
_FIRST_EXPIRY = sa.select(sa.func.min(tasks.c.lease_expires_at)).scalar_subquery()
_MAINTENANCE_STATE = sa.select(head.c.derived_from, _FIRST_EXPIRY <= sa.bindparam("now"))  # noqa: SIM300


class Board(TokenStore):
    """A data folder's board. ``on_question`` is called after a new question is committed."""

    def __init__(
        self,
        settings: Settings,
        *,
        now: Callable[[], datetime] = utc_now,
        on_question: Callable[["Board"], None] = lambda _: None,
        may_create: bool = False,
    ) -> None:
        super().__init__(settings, open_store(settings, may_create=may_create), now)
        self._on_question, flow = on_question, settings.flow
        self._derived_from = f"{flow.agent_domain} {flow.deadline_hours}"

    @contextmanager
    def writing(self, caller: Caller = OPERATOR) -> Iterator[Session]:
        """Open a write transaction. Expired leases end here, so no process has to watch them."""
        with super().writing(caller) as session:
            derived_from, has_expired = session.connection.execute(
                _MAINTENANCE_STATE, {"now": session.now}
            ).one()
            if derived_from != self._derived_from:
                self._recompute_derived_columns(session)
            if has_expired:
                end_expired_leases(session)
            yield session
        if session.has_question:
            self._on_question(self)

    @contextmanager
    def reading(self, caller: Caller = OPERATOR) -> Iterator[Session]:
        """Open a read transaction, after a write if leases expired or the settings changed."""
        now = self._now()
        with self.store.reading() as connection:
            derived_from, has_expired = connection.execute(_MAINTENANCE_STATE, {"now": now}).one()
            if derived_from == self._derived_from and not has_expired:
                yield Session(connection, caller, now, self.settings.flow)
                return
        with self.writing():
            pass
        with super().reading(caller) as session:
            yield session

    def call(self, caller: Caller, call: Call, body: object = None, **names: str) -> Any:
        """Run a call with a decoded JSON ``body`` and path parameters. Raises BoardError."""
        return self._run(caller, call, body, names)[0]

    async def answer(
        self, caller: Caller, call: Call, body: object, names: dict[str, str]
    ) -> tuple[Any, bool]:
        """Run a call in a thread, and return its result and whether the call created that result.

        A call that reads a task may wait for the answer to the task's question. The call holds
        neither a thread nor a connection while it waits.
        """
        if call.body is not TaskQuery:
            return await anyio.to_thread.run_sync(self._run, caller, call, body, names)
        query = validate_body(body, TaskQuery, is_text=True)
        deadline, decision_id = anyio.current_time() + query.wait, query.decision_request_id
        while True:
            body = {"decisionRequestId": decision_id}
            task, _ = await anyio.to_thread.run_sync(self._run, caller, call, body, names)
            decision, remaining = task["decisionRequest"], deadline - anyio.current_time()
            if not decision or decision["state"] != "open" or remaining <= 0:
                return task, False
            decision_id = decision["id"]  # A newer question must not hide this one's answer.
            await anyio.sleep(min(POLL_SECONDS, remaining))

    def _run(
        self, caller: Caller, call: Call, body: object, names: dict[str, str]
    ) -> tuple[Any, bool]:
        """Check the caller's role and the body, then run the call's handler in one transaction."""
        caller.require(call.role, call.what)
        is_read, handler = call.method == "GET", resolve_name(f"{__package__}.{call.handler}")
        valid_body = validate_body({} if body is None else body, call.body or Body, is_text=is_read)
        with (self.reading if is_read else self.writing)(caller) as session:
            arguments = _path_rows(session, names) | ({"body": valid_body} if call.body else {})
            return handler(session, **arguments), session.is_new

    def _recompute_derived_columns(self, session: Session) -> None:
        """Recompute every task's derived columns, after a migration or a change of settings."""
        complete_migrated_workflows(session)
        rows = [
            {"task_id": t["id"], **derived_columns(session, t)}
            for t in session.rows(tasks.select())
        ]
        if rows:
            session.connection.execute(UPDATE, rows)
        session.update(head, {"derived_from": self._derived_from})


def _path_rows(session: Session, names: dict[str, str]) -> dict[str, Row]:
    """Look up the project, task and blocker in a call's path, among those the caller may see."""
    project = session.project(names["project"]) if "project" in names else None
    if "task" not in names:
        return {"project": project} if project else {}
    rows = {"task": session.task(names["task"], project["id"] if project else None)}
    if "blocker" in names:
        unknown = unknown_blocker(session, rows["task"], names["blocker"])
        rows["blocker"] = unknown or session.task(names["blocker"])
    return rows
