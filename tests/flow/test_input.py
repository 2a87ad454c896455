"""The tracker's exports into the raw tables."""

import json
from datetime import datetime

import polars as pl
import pytest

from pipelines.flow import load, reading
from pipelines.ingest.dismiss_entries import dismiss

HEADER = "id,project_id,status,created_at,title\n"
EVENTS = "id,task_id,project_id,type,occurred_at,from_status,to_status\n"
at = datetime.fromisoformat


def task(name, created_at="2026-10-01", title="Title"):
    return f"{name},p,Todo,{created_at},{title}\n"


def event(name, to_status="Done"):
    return f"{name},t,p,STATUS_TRANSITION,2026-10-01,Todo,{to_status}\n"


def test_the_three_formats_give_the_same_rows(tracker):
    row = {
        "id": 7,
        "project_id": "p",
        "status": "To Do",
        "created_at": at("2026-10-01T12:00:00.000001+02:00"),
        "title": 'Café, "two"\nlines',
        "priority": "high",
        "assignee_id": None,
        "unknown": 1,
    }
    frame = pl.DataFrame([row, dict.fromkeys(row)])
    expected = {
        **dict.fromkeys(("key", "assignee_id", "epic_id", "pr_link", "due_at", "updated_at")),
        **{name: row[name] for name in ("project_id", "status", "title")},
        "id": "7",
        "created_at": at("2026-10-01T10:00:00.000001"),
        "priority": "HIGH",
    }
    writers = {"csv": frame.write_csv, "jsonl": frame.write_ndjson, "parquet": frame.write_parquet}

    for ending, write in writers.items():
        write(path := tracker.path / f"tasks.{ending}")
        tracker.load()
        path.unlink()

        assert tracker.rows("tracker_files", "file, rows_read, refusal") == [
            {"file": f"tracker/tasks.{ending}", "rows_read": 1, "refusal": None}
        ]
        assert tracker.rows("tasks") == [expected]


@pytest.mark.parametrize(
    "text",
    [
        *(f"id{s}name\np{s}Billing\n" for s in ",;\t|"),
        "\ufeffID,Name\r\np,Billing\r\n",
        "name,id\rBilling,p",
        "\n,\nid,name\n\n,\n p , Billing \n \n",
        'Projects\n\n"id";"name";\n"p";"Billing";\n',
        "id,name\np,Billing\nid,name\np,Billing\n",
    ],
)
def test_the_layout_of_a_csv_does_not_matter(tracker, text):
    tracker.load("Projects.CSV", text)

    assert tracker.rows("projects") == [{"id": "p", "name": "Billing"}]
    assert tracker.quarantine == []


def test_times_are_iso_or_postgresql_and_utc_without_a_zone(tracker):
    good = {
        "2026-10-01 09:30:00+00": "2026-10-01 09:30",
        "2026-10-01 09:30:00.123456-07": "2026-10-01 16:30:00.123456",
        "2026-10-01 09:30:00+05:30": "2026-10-01 04:00",
        "2026-10-01T09:30:00.123456789Z": "2026-10-01 09:30:00.123456",
        "2026-10-01T09:30:00,5-0030": "2026-10-01 10:00:00.5",
        "20261001T093000Z": "2026-10-01 09:30",
        "2026-10-01 9:30": "2026-10-01 09:30",
        "2026-10-01": "2026-10-01 00:00",
        "2026/10/01": "2026-10-01 00:00",
        "2026/10/01 9:30 PM": "2026-10-01 21:30",
        "Oct 1, 2026": "2026-10-01 00:00",
        "25/10/2026": "2026-10-25 00:00",
        "1790000000": "2026-09-21 14:13:20",
    }
    bad = ["01/10/2026", "2026-02-30", "2026-10-01 09:30 CET", "9999-12-31"]
    rows = (task(f'"{time}"', f'"{time}"') for time in [*good, *bad])
    tracker.load("tasks.csv", HEADER + "".join(rows))

    assert {row["id"]: row["created_at"] for row in tracker.rows("tasks")} == {
        text: at(time) for text, time in good.items()
    }
    assert len(tracker.quarantine) == len(bad)


def test_a_priority_never_costs_the_task(tracker):
    words = {
        "URGENT": "urgent Highest CRITICAL blocker p0",
        "HIGH": "High Major P1",
        "MEDIUM": "medium Normal P2",
        "LOW": "Low Lowest Minor Trivial P3 P4",
        "Some-day": "Some-day",
    }
    expected = {word: priority for priority, own in words.items() for word in own.split()}
    rows = "".join(task(word, title=word) for word in expected)
    tracker.load("tasks.csv", HEADER.replace("title", "priority") + rows)

    assert {row["id"]: row["priority"] for row in tracker.rows("tasks")} == expected


def test_a_due_day_lasts_until_its_end(tracker):
    end = at("2026-10-09 23:59:59.999999")
    expected = {"2026-10-09": end, "20261009": end, "2026-10-09 00:00": at("2026-10-09"), "": None}
    expected |= {"2026/10/09": end, "9 Oct 2026": end, "2026/10/09 00:00": at("2026-10-09")}
    rows = "".join(task(f"t{text}", title=text) for text in [*expected, "2026-02-30"])
    tracker.load("tasks.csv", HEADER.replace("title", "due_at") + rows)

    assert {row["id"][1:]: row["due_at"] for row in tracker.rows("tasks")} == expected
    assert tracker.quarantine[0]["reason"].endswith('"2026-02-30"')


def test_an_unreadable_updated_at_does_not_cost_the_task(tracker):
    rows = task("a", title="2026-10-02") + task("b", title="last week")
    tracker.load("tasks.csv", HEADER.replace("title", "updated_at") + rows)

    assert tracker.values("tasks", "updated_at") == [at("2026-10-02"), None]


def test_booleans_and_nulls_as_databases_write_them(tracker):
    flags = {"t": True, "f": False, "TRUE": True, "0": False, "": None, "\\N": None, "NULL": None}
    rows = "".join(f"p,{number},{text}\n" for number, text in enumerate([*flags, "maybe"]))
    tracker.load("statuses.csv", "project_id,name,is_completed\n" + rows)

    stored = tracker.rows("statuses", "name, is_completed")
    assert [row["is_completed"] for row in stored] == list(flags.values())
    assert tracker.values("tracker_quarantine", "reason") == [
        'is_completed is not true or false: "maybe"'
    ]


def test_a_data_frames_gap_is_no_assignee(tracker):
    row = {"project_id": "p", "status": "Todo", "created_at": "2026-10-01"}
    rows = [{**row, "id": "a", "assignee_id": float("nan")}, {**row, "id": "b", "assignee_id": 7.0}]
    tracker.load("tasks.jsonl", "\n".join(map(json.dumps, rows)))

    assert tracker.values("tasks", "assignee_id") == ["7", None]


def test_a_spreadsheets_spelling_does_not_change_an_id_status_or_sequence(tracker):
    row = "{},7.0,p,STATUS_TRANSITION,2026-10-01,To\xa0Do,Done,{}\n"
    rows = row.format("a", "12.0") + row.format("b", "1.000")
    tracker.load("flow_events.csv", EVENTS.replace("\n", ",sequence\n") + rows)

    assert tracker.rows("flow_events", "task_id, from_status, sequence") == [
        {"task_id": "7", "from_status": "To Do", "sequence": 12}
    ]
    assert tracker.quarantine[0]["reason"] == 'sequence is not a whole number: "1.000"'


def test_a_parquet_uuid_reads_as_it_would_in_a_csv(tracker):
    uuid = "0190f3a2-7c1e-7abc-8def-0123456789ab"
    tracker.connection.sql(f"select '{uuid}'::uuid as id").write_parquet(
        str(tracker.path / "users.parquet")
    )
    tracker.load()

    assert tracker.values("users") == [uuid]


def test_a_parquet_time_without_end_costs_only_its_row(tracker):
    tracker.connection.sql("""
        select
            id::blob as id, 'p' as project_id, 'Todo' as status, time::timestamptz as created_at,
            date '2026-10-09' as due_at, 1.50 as title, 'infinity'::date as unknown
        from (values ('sixteen-letters!', '2026-10-01 12:00:00+02'), ('b', 'infinity')) t(id, time)
    """).write_parquet(str(tracker.path / "tasks.parquet"))
    tracker.load()

    assert [
        list(row.values()) for row in tracker.rows("tasks", "id, created_at, due_at, title")
    ] == [["sixteen-letters!", at("2026-10-01 10:00"), at("2026-10-09 23:59:59.999999"), "1.50"]]
    assert [(entry["line"], entry["row_id"]) for entry in tracker.quarantine] == [(2, "b")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ('b,p,,2026-10-01,"x, y"\n', "status is missing"),
        (task("b", "soon"), "created_at is not a time"),
        (task("b", title="x, y"), "more cells than the header"),
        (task("b", title='"Quoted" start'), "stray quote"),
        ("b,p,,2026-10-01,No line break", "status is missing"),
    ],
)
def test_a_bad_row_is_quarantined_with_its_place_and_reason(tracker, row, reason):
    tracker.load("tasks.csv", HEADER + task("a", title='"two\nlines"') + "\n" + row)

    (entry,) = tracker.quarantine
    assert (entry["file"], entry["line"], entry["row_id"]) == ("tracker/tasks.csv", 5, "b")
    assert reason in entry["reason"]
    assert entry["content"] is None
    assert tracker.values("tasks") == ["a"]


def test_a_bad_json_line_costs_only_itself(tracker):
    tracker.load("users.jsonl", '{"id": "a"}\n[1]\n{"id": "b", "ID": "c"}\n{"id": "d"}\n{"id": \n')

    assert tracker.values("users") == ["a", "d"]
    assert [(entry["line"], entry["reason"]) for entry in tracker.quarantine] == [
        (2, "the line is not a JSON object"),
        (3, "the column id is there twice"),
        (5, "the line is not valid JSON"),
    ]


def test_a_transition_needs_both_statuses(tracker):
    tracker.load("flow_events.csv", EVENTS + event("a", "") + "b,t,p,PR_OPENED,2026-10-01,,\n")

    assert tracker.values("flow_events") == ["b"]
    assert tracker.quarantine[0]["reason"] == "to_status is missing from a transition"


def test_a_key_keeps_its_first_row_across_batches(tracker, monkeypatch):
    monkeypatch.setattr(reading, "ROWS_PER_BATCH", 2)
    tracker.load("tasks.csv", HEADER + task("a") + task("a") + task("a", title="Other"))

    assert tracker.values("tasks", "title") == ["Title"]
    assert [(entry["line"], entry["reason"]) for entry in tracker.quarantine] == [
        (4, 'the key is on line 2 with other values: "a"')
    ]


def test_an_entry_is_resolved_when_the_export_no_longer_holds_it(tracker):
    tracker.load("tasks.csv", HEADER + task("a") + task("b", "soon") + task("c", "later"))
    tracker.load("tasks.csv", HEADER + task("c", "later") + task("b"), clock="2026-10-11")
    (tracker.path / "tasks.csv").unlink()
    tracker.load(clock="2026-10-12")

    assert [(e["row_id"], e["line"], e["resolved_at"]) for e in tracker.quarantine] == [
        ("c", 2, None),
        ("b", 3, at("2026-10-11")),
    ]
    assert tracker.values("tasks") == ["b"]


def test_a_dismissal_lasts_while_the_exports_hold_the_row(tracker):
    def open_rows():
        return [entry["row_id"] for entry in tracker.quarantine if not entry["resolved_at"]]

    b, c, path = task("b", "soon"), task("c", "later"), tracker.path / "tasks.csv"
    tracker.load("tasks.csv", HEADER + task("a") + b + c)
    assert dismiss(tracker.connection, tracker.folder, path, line=3) == 1
    tracker.load("tasks.csv", HEADER + c + b + task("a") + task("d"))
    assert (open_rows(), len(tracker.quarantine)) == (["c"], 2)

    tracker.load("tasks.csv", HEADER + task("a"))
    tracker.load("tasks.csv", HEADER + task("a") + b)
    assert open_rows() == ["b"]

    path.unlink()
    tracker.load()
    assert (dismiss(tracker.connection, tracker.folder, path), open_rows()) == (1, [])


@pytest.mark.parametrize(
    ("name", "content", "refusal"),
    [
        ("tasks.csv", "id,project_id\nb,p\n", "missing: status, created_at"),
        ("tasks.jsonl", '{"id": "b", "project_id": "p", "status": "Todo"}', "missing: created_at"),
        ("tasks.csv", "", "missing: id"),
        ("tasks.csv", "ID," + HEADER, "id is there twice"),
        ("tasks.csv", (HEADER + task("é")).encode("cp1252"), "not UTF-8"),
        ("tasks.csv", HEADER + task("b", title='"Open') + task("c"), "line 2 is not valid CSV"),
        ("tasks.csv", HEADER + task("b", "01/10/2026"), "no usable row (line 2: created_at"),
        ("tasks.jsonl", '{"id": "é"}'.encode("cp1252"), "not UTF-8"),
        ("tasks.jsonl", '{"id": "b"}'.encode("utf-16"), "not UTF-8"),
        ("tasks.jsonl", HEADER + task("b"), "no line is a JSON object"),
        ("tasks.parquet", HEADER + task("b"), "not readable Parquet"),
    ],
)
def test_a_refused_export_keeps_the_last_good_one(tracker, name, content, refusal):
    tracker.load("tasks.csv", HEADER + task("a"))
    (tracker.path / "tasks.csv").unlink()
    (tracker.path / "users.csv").write_text("id\nu\n")
    tracker.load(name, content)

    (given,) = tracker.refusals
    assert refusal in given
    assert (tracker.values("tasks"), tracker.values("users")) == (["a"], ["u"])
    assert tracker.quarantine == []


def test_two_exports_of_a_table_are_refused_until_one_is_gone(tracker):
    tracker.load("users.csv", "id\na\n")
    tracker.load("users.jsonl", '{"id": "b"}\n')
    assert (len(tracker.refusals), tracker.values("users")) == (2, ["a"])

    (tracker.path / "users.csv").unlink()
    tracker.load()
    assert (tracker.refusals, tracker.values("users")) == ([], ["b"])


def test_events_add_by_id_and_other_tables_are_replaced(tracker):
    tracker.load("tasks.csv", HEADER + task("a") + task("b"))
    tracker.load("flow_events.csv", EVENTS + event("a") + event("b"))
    tracker.load("tasks.csv", HEADER + task("b", title="New"))
    tracker.load("flow_events.csv", EVENTS + event("b", "Changed") + event("c"))

    assert tracker.rows("tasks", "id, title") == [{"id": "b", "title": "New"}]
    assert tracker.rows("flow_events", "id, to_status") == [
        {"id": name, "to_status": "Done"} for name in "abc"
    ]


def test_an_unchanged_file_is_read_again_only_by_a_new_reader(tracker, monkeypatch):
    tracker.load("tasks.csv", HEADER + task("a"), clock="2026-10-10")
    tracker.load(clock="2026-10-11")
    assert tracker.values("tracker_files", "loaded_at") == [at("2026-10-10")]

    monkeypatch.setattr(load, "READER_VERSION", load.READER_VERSION + 1)
    tracker.load(clock="2026-10-12")
    assert tracker.values("tracker_files", "loaded_at") == [at("2026-10-12")]
