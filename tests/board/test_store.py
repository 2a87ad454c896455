"""The store's format, its faults, and its backup."""

import gzip
import uuid
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pipelines.board import calls, store
from pipelines.board.board import Board
from pipelines.board.callers import OPERATOR
from pipelines.board.errors import BoardError
from pipelines.board.schema import METADATA
from pipelines.board.session import Session
from pipelines.operations.backup import back_up
from pipelines.operations.restore import restore
from tests.support.command import closeout
from tests.support.folder import Folder
from tests.support.live_board import BOSS, CODER, POSTGRES_URL, LiveBoard, needs_postgres

FORMAT_1 = Path(__file__).with_name("format-1.sqlite.gz")


def test_a_new_board_has_the_schema_that_the_code_uses(live):
    with live.board.store.reading() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql(f"set local search_path = closeout_{live.tenant}")
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []


def test_a_board_of_format_1_opens_whole(folder):
    folder.settings.folder.board_store.write_bytes(gzip.decompress(FORMAT_1.read_bytes()))
    board = Board(folder.settings)
    with board.store.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []
    task = board.call(OPERATOR, calls.FIND_TASK, task="API-1")
    assert (task["title"], task["agentClass"], task["decisionRequest"]["answer"]) == (
        "Trim the logs",
        "coder",
        "Yes",
    )


def test_a_later_format_is_refused(live):
    board = live.board
    with board.store.writing() as connection:
        version = sa.Table("alembic_version", sa.MetaData(), sa.Column("version_num"))
        connection.execute(version.update().values(version_num="99"))
    store._shared_sqlite.cache_clear(), store._postgres.cache_clear()
    assert "later release" in live.send("GET", "/api/flow").json()["error"]


def test_a_change_its_event_and_its_audit_entry_are_one_transaction(live, monkeypatch):
    def fail(*_, **__):
        raise BoardError(503, "UNAVAILABLE", "The disk is full.")

    live.add()
    monkeypatch.setattr(Session, "audit", fail)
    assert live.refused("POST", "claim-next-ready")[0] == 503


def test_a_call_does_not_wait_for_a_refresh_which_reads_one_snapshot(live):
    task = live.add()
    with live.folder.opened(), live.board.reading() as session:
        assert live.claim() == task
        assert session.task(task)["status"] == "To Do"


def test_a_backup_holds_the_board(folder, tmp_path):
    live = LiveBoard(folder, "default").started("api")
    live.add(), live.claim()
    back_up(folder.settings, tmp_path / "backup", print)
    restored = Folder(tmp_path / "restored")
    restore(tmp_path / "backup", restored.settings.folder)
    but_tokens = {"tokens": None}
    assert LiveBoard(restored, "default").contents() | but_tokens == live.contents() | but_tokens


def test_a_lost_board_is_an_error_and_opens_no_door(live, monkeypatch):
    folder, client = live.folder.settings.folder, live.served(root_path="/x")
    monkeypatch.setenv("CLOSEOUT_BOARD_URL", "")
    for path in folder.root.glob("board.sqlite*"):
        path.unlink()

    assert client.get("/runs.json").status_code == 503
    for command in (["flow", "ready"], ["mcp"]):
        monkeypatch.setenv("CLOSEOUT_BOARD_TOKEN", live.tokens[BOSS])
        closeout(*command, "--dir", folder.root).assert_refused(".board")
    assert "To continue without the board" in closeout("status", "--dir", folder.root).out
    folder.board_marker.unlink(), folder.board_store.touch()
    closeout("flow", "ready", "--dir", folder.root).assert_refused("holds no board")


def test_a_damaged_file_is_named_and_lets_nobody_in(folder):
    folder.settings.folder.board_store.write_bytes(b"not a database" * 100)
    closeout("flow", "ready", "--dir", folder.root).assert_refused("board.sqlite cannot be used")
    assert LiveBoard(folder, "default").send("GET", "/flow", by=None).status_code == 503


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://me:hunter2@/closeout?host={nowhere}", "cannot be used: connection"),
        ("postgresql://me:hun@ter2@localhost/closeout", "percent-encoded"),
        ("mysql://me:hunter2@localhost/closeout", "must look like postgresql://"),
        ("hunter2", "must look like postgresql://"),
    ],
)
def test_a_wrong_address_is_reported_without_its_password(
    folder, monkeypatch, tmp_path, url, cause
):
    monkeypatch.setenv("CLOSEOUT_BOARD_URL", url.format(nowhere=tmp_path))
    done = closeout("flow", "ready", "--dir", folder.root)
    done.assert_refused(cause)
    assert "ter2" not in done.err


@needs_postgres
def test_a_tenant_can_have_a_role_of_its_own_that_reaches_no_other(folder, monkeypatch):
    role, url = f"r{uuid.uuid4().hex}", sa.make_url(POSTGRES_URL)
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as admin:
        admin.exec_driver_sql(f"create role {role} login password 'x'")
        admin.exec_driver_sql(f"create schema closeout_{role} authorization {role}")
    own = url.set(username=role, password="x").render_as_string(hide_password=False)
    monkeypatch.setenv("CLOSEOUT_BOARD_URL", own)
    live = LiveBoard(folder, role)
    closeout("flow", "ready", "--dir", folder.root).assert_refused("holds no board")

    assert (live.started("api").add(), live.claim()) == ("API-1", "API-1")

    LiveBoard(folder, f"other_{role}")
    closeout("board", "init", "--dir", folder.root).assert_refused("permission denied")


def test_a_read_takes_no_turn_among_the_writes(live, monkeypatch):
    board = live.board
    with board.writing():
        pass
    monkeypatch.setattr(board, "writing", lambda: pytest.fail("It waited for the writers."))

    with board.reading() as session:
        assert session.project("api")["id"] == "api"


def test_the_migration_to_format_2_corrects_what_format_1_stored(live):
    names = ["To Do", {"name": "Won't Do", "category": "in_progress"}, "Doing", "Done"]
    live.ok("PUT", "/api/projects/api/statuses", names)
    taken, linked, free = live.add(), live.add(prLink="https://github.example/1"), live.add()
    live.claim()
    live.ok("POST", f"{taken}/decision-request", {"question": "Why?"}, by=CODER)
    live.store_as_format_1(
        f"update tasks set assignee_id = null where key = '{taken}'",
        f"update tasks set is_waiting = true where key = '{linked}'",
    )

    assert (live.queue(), live.queue("awaiting_decision")) == ([free], [])
    assert f"by {CODER}" in live.send("GET", f"/tasks/{taken}").text
    assert live.ok("POST", "claim-next-ready", by=CODER)["status"] == "Doing"


@needs_postgres
@pytest.mark.parametrize("store", ["postgres"])
def test_postgres_does_not_compile_the_queries(live):
    with live.board.store.reading() as connection:
        assert connection.exec_driver_sql("show jit").scalar() == "off"
