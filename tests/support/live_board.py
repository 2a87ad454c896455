"""A live board on either store, behind the real application, with a clock that tests move."""

import os
import uuid
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from unittest import mock

import pytest
import sqlalchemy as sa

from pipelines.board.board import Board
from pipelines.board.history import audit_entries
from pipelines.board.schema import METADATA
from pipelines.board.store import _postgres
from pipelines.board.tokens import create_token
from pipelines.core.times import iso
from pipelines.flow.queues import QUEUES
from pipelines.flow.vocabulary import QUEUE_NAMES
from tests.support.server import client_on
from tests.support.tracker import NOW, read_queue, read_summary

POSTGRES_VARIABLE = "CLOSEOUT_TEST_POSTGRES_URL"
POSTGRES_URL = os.environ.get(POSTGRES_VARIABLE)
needs_postgres = pytest.mark.skipif(
    not POSTGRES_URL, reason=f"There is no PostgreSQL: {POSTGRES_VARIABLE} is not set."
)
STORES = ["sqlite", pytest.param("postgres", marks=needs_postgres)]
BOSS, PERSON = "boss@example.com", "person@example.com"
CODER, FIXER = (f"agent+{name}@constellation.local" for name in ("coder", "fixer"))


@contextmanager
def on_store(store):
    """Gives a tenant that no other test has."""
    tenant = f"t{uuid.uuid4().hex}"
    with mock.patch.dict(
        os.environ, CLOSEOUT_BOARD_URL=POSTGRES_URL if store == "postgres" else ""
    ):
        yield tenant
    if store == "postgres":
        # A tenant's pool outlives its test, and enough of them would use up the server.
        _postgres(POSTGRES_URL, tenant).engine.dispose()
        engine = sa.create_engine(POSTGRES_URL, poolclass=sa.NullPool)
        with engine.begin() as connection:
            connection.exec_driver_sql(f"drop schema if exists closeout_{tenant} cascade")


class LiveBoard:
    """A request is the boss's, a manager, unless ``by`` names a member or gives a token."""

    def __init__(self, folder, tenant):
        self.folder, self.tenant, self.now, self.tokens = folder, tenant, NOW, {}
        self.configure()

    def configure(self, toml=""):
        board = f'[board]\ntenant = "{self.tenant}"\nrepositories = ["Acme/API"]\n'
        self.folder.configure(board + toml)

    @property
    def board(self):
        return Board(self.folder.settings, now=lambda: self.now, may_create=not self.tokens)

    @cached_property
    def client(self):
        return self.served()

    def served(self, **options):
        return client_on(self.folder, now=lambda: self.now, **options)

    def started(self, *projects):
        for user in (BOSS, PERSON, CODER, FIXER):
            self.tokens[user] = self.token(user, "manager" if user == BOSS else "member")
        for project in projects:
            self.ok("POST", "/api/projects", {"id": project})
        return self

    def token(self, user, role, *projects):
        with self.board.writing() as session:
            return create_token(session, user, role, projects)

    def bearer(self, by):
        return {"Authorization": f"Bearer {self.tokens.get(by, by)}"} if by else {}

    def wait(self, **span):
        self.now += timedelta(**span)

    def send(self, method, path, body=None, by=BOSS, **headers):
        """A path without a leading slash is under the tasks of the project `api`."""
        url = path if path.startswith("/") else f"/api/projects/api/tasks/{path}".rstrip("/")
        return self.client.request(method, url, json=body, headers=self.bearer(by) | headers)

    def ok(self, *request, **options):
        response = self.send(*request, **options)
        assert response.is_success, response.text
        return response.json()["data"]

    def refused(self, *request, **options):
        """Gives the status, the code and the details, having seen that nothing changed."""
        before = self.contents()
        response = self.send(*request, **options)
        assert not response.is_success, response.text
        assert self.contents() == before
        return response.status_code, response.json()["code"], response.json()["details"]

    def add(self, project="api", **fields):
        self.wait(seconds=1)
        return self.ok("POST", f"/api/projects/{project}/tasks", {"title": "Work", **fields})["key"]

    def claim(self, by=CODER, **body):
        task = self.ok("POST", "claim-next-ready", body, by=by)
        return task and task["key"]

    def move(self, task, status, by=BOSS):
        return self.ok("PATCH", task, {"status": status}, by=by)

    def rows(self, flag, by=BOSS):
        return self.send("GET", f"/api/tasks?{flag}=true&limit=1000", by=by).json()["items"]

    def queue(self, flag="ready", by=BOSS):
        return [task["key"] for task in self.rows(flag, by)]

    def audit(self):
        with self.board.reading() as session:
            return audit_entries(session)

    def contents(self):
        with self.board.reading() as session:
            tables = METADATA.tables.items()
            return {name: sorted(map(repr, session.rows(table.select()))) for name, table in tables}

    def store_as_format_1(self, *statements):
        """The statements put back what that format's release would have stored."""
        store = self.board.store
        with store.writing() as connection:
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql(f"set local search_path = closeout_{self.tenant}")
            for statement in (
                *statements,
                "alter table flow_events drop column actor_id",
                "alter table statuses drop column is_claim_target",
                "alter table tasks drop column was_in_review",
                "alter table tasks drop column merge_note",
                "alter table tasks drop column description",
                "drop index tasks_by_status",
                "drop index tasks_by_move",
                "drop index tasks_in_review",
                "alter table tasks drop column is_in_review_queue",
                "drop index tasks_by_assignee",
                "drop table verdicts",
                "alter table tokens drop column suspended_at",
                "alter table tokens drop column is_shared",
                "alter table tokens drop column last_seen_at",
                "alter table tokens drop column client_version",
                "update alembic_version set version_num = '1'",
            ):
                connection.exec_driver_sql(statement)
        store._is_migrated = False

    def refresh(self):
        # On the real clock, which the engine gives the board, every lease would have ended.
        with mock.patch("pipelines.board.board.Board", return_value=self.board):
            self.folder.refresh_flow(iso(self.now))

    def assert_live_equals_published(self):
        self.refresh()
        folder = self.folder.settings.folder
        live = {queue: self.rows(flag) for flag, queue in QUEUE_NAMES.items()}
        assert live == {queue: read_queue(folder, queue) for queue in QUEUES}
        assert self.send("GET", "/api/flow").json() == read_summary(folder) | {"isLive": True}
