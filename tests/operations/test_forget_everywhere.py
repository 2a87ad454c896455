"""`forget` beyond the events: copies in backups/, the tracker, the board and the user's files."""

import gzip
import json
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

from pipelines.board import schema
from pipelines.board.errors import BoardError
from pipelines.delivery.store import open_delivery_store
from pipelines.flow.schemas import RAW_TRACKER_TABLES
from pipelines.forgetting.erasing.steps import forgetting, request_forget
from pipelines.operations.board_import import import_export
from pipelines.operations.reset import reset
from pipelines.producers.formats import RAW_TABLES
from pipelines.warehouse.connection import connect, scalar
from tests.delivery.executions import owe
from tests.questions.test_forget import holding
from tests.support.command import closeout
from tests.support.events import close
from tests.support.live_board import PERSON, STORES, LiveBoard, on_store
from tests.support.memory import CLOCK

ID = "slack:U77XYZ"
EXPORTS = {
    "users.csv": f"id,email,name\n{ID},pat@corp.example,Pat Quill\nlee,Lee@Corp.example,Lee Rowe\n",
    "tasks.csv": "id,project_id,status,created_at,title,assignee_id\n"
    f"1,p,To do,2026-10-01,Ask {ID} first,{ID}\n2,p,To do,{ID},Shifted,lee\n"
    "3,p,To do,2026-10-01,Other,lee\n",
}


def forget(folder, person=ID):
    """The steps of the command, with only the runs refreshed."""
    occurrences = request_forget(folder.settings, person, print)
    folder.refresh()
    return occurrences


def export(folder):
    (folder.root / "tracker").mkdir(exist_ok=True)
    for name, text in EXPORTS.items():
        (folder.root / "tracker" / name).write_text(text)


def test_a_reset_keeps_its_history_without_the_id_and_the_users_files_are_named(folder, tmp_path):
    line = json.dumps(close(userId=ID)).encode() + b"\n"
    packed = folder.write("a.jsonl.gz", gzip.compress(line))
    folder.write("others.jsonl", [close("r2", userId=f"{ID}9")])
    (outside := tmp_path / "outside.jsonl").write_bytes(line)
    pyarrow.parquet.write_table(pa.table({"who": [ID]}), table := folder.root / "export.parquet")
    folder.refresh()
    aside = reset(folder.settings.folder, print)
    folder.refresh(paths=[outside])
    with open_delivery_store(folder.settings.folder) as store:
        owe(store, summary=f"Asked for by {ID}.")

    occurrences = forget(folder)

    assert occurrences.users_files == sorted([packed, table, outside])
    remaining = holding(folder.root, [f"{ID}{end}" for end in "'\"."])
    assert remaining == ["export.parquet", "inbox/a.jsonl.gz"]
    with connect(aside / "warehouse.duckdb") as copy:
        assert scalar(copy, "select count(*) from raw_closes") == 2


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_migrations_copy_loses_the_id_and_keeps_its_format(folder, version):
    stored = Path(__file__).with_name("formats") / f"{version}.duckdb.gz"
    folder.settings.folder.warehouse.write_bytes(gzip.decompress(stored.read_bytes()))
    counts = "select (select count(*) from raw_closes) as closes, count(*) as tasks from raw_tasks"
    (before,) = folder.sql(counts)
    (named,) = folder.sql("select max(requester) as person from raw_closes")
    (user,) = folder.sql("select max(email) as person from raw_users")

    for person in (named["person"], user["person"]):
        request_forget(folder.settings, person, print)
    with forgetting(folder.settings, CLOCK):
        pass

    people = [f"'{named['person']}'", f'"{named["person"]}"', user["person"]]
    assert holding(folder.root / "backups", people) == []
    with connect(folder.root / "backups" / f"warehouse-format-{version}.duckdb") as copy:
        assert scalar(copy, "from warehouse_format") == version
        assert copy.execute(counts).fetchone() == tuple(before.values())


def test_a_damaged_copy_stops_the_command_before_anything_changes(example_copy):
    damaged = example_copy.root / "backups" / "reset-1" / "warehouse.duckdb"
    damaged.parent.mkdir(parents=True)
    damaged.write_text(ID)
    result = closeout("forget", "--requester", ID, "--dir", example_copy.root)
    result.assert_refused(str(damaged), "Delete it")
    assert not example_copy.settings.folder.forget_marker.exists()


def test_the_trackers_rows_lose_the_person_and_neither_export_nor_import_brings_them_back(folder):
    export(folder)
    folder.refresh()
    folder.refresh_flow()
    forget(folder, "LEE@corp.example")
    assert forget(folder).users_files == sorted((folder.root / "tracker").iterdir())

    traces = (ID, "pat@", "Quill", "Lee@", "Rowe")
    for _ in range(2):
        folder.refresh_flow()
        assert holding(folder.root, traces) == ["tracker/tasks.csv", "tracker/users.csv"]
        tasks = folder.sql("select title, assignee_id from raw_tasks order by id")
        assert [tuple(task.values()) for task in tasks] == [
            ("Ask forgotten first", "forgotten"),
            ("Other", "lee"),
        ]
        export(folder)
    import_export(folder.settings, folder.root / "tracker", skip_bad_rows=True)
    assert holding(folder.root, traces) == ["tracker/tasks.csv", "tracker/users.csv"]


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("by", ["email", "id"])
def test_the_board_loses_the_person_and_keeps_their_work(folder, store, by):
    with on_store(store) as tenant:
        live = LiveBoard(folder, tenant).started("api")
        user_id = live.board.caller(live.tokens[PERSON]).user_id
        person = PERSON if by == "email" else user_id
        key = live.add(title=f"For {person}, soon")
        assert live.claim(by=PERSON) == key
        live.refresh()
        before = {name: len(rows) for name, rows in live.contents().items()}

        assert forget(folder, person).is_on_board

        live.assert_live_equals_published()
        assert {name: len(rows) for name, rows in live.contents().items()} == before
        assert not any(trace in repr(live.contents()) for trace in (person, PERSON))
        assert holding(folder.root, [person, PERSON]) == []
        assert live.ok("GET", key)["title"] == "For forgotten, soon"
        with pytest.raises(BoardError):
            live.board.caller(live.tokens[PERSON])


def test_every_column_that_is_named_like_a_person_is_declared():
    """A new column that `forget` does not know of would keep the id."""
    named = re.compile(
        r"requester|author|channel|email|(\w+_)?labels|stated|title|question|answer"
        r"|(assignee|actor|user)_id|(asked|closed)_by"
    )
    for table in (RAW_TABLES | RAW_TRACKER_TABLES).values():
        undeclared = [c.name for c in table.columns if named.fullmatch(c.name) and not c.holds]
        assert (table.name, undeclared) == (table.name, [])
    on_board = {c for t in schema.METADATA.tables.values() for c in t.c if named.fullmatch(c.name)}
    assert on_board - {*schema.USER_COLUMNS, *schema.TEXT_COLUMNS} == {schema.users.c.email}
