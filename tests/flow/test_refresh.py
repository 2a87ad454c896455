"""The tracker through the real command and graph."""

import json

import dagster as dg

from pipelines.engine.record import read_record
from pipelines.operations.parts import flow_part
from tests.support.command import closeout
from tests.support.folder import AS_OF, EXAMPLE, Folder
from tests.support.graph import materialise

TASKS = "id,project_id,status,created_at\na,p,Done,2026-10-01\nb,p,Todo,2026-10-01\n"
EVENTS = "id,task_id,project_id,type,occurred_at,from_status,to_status\n"
STARTED = "e1,a,p,STATUS_TRANSITION,2026-10-02,Todo,Doing\n"
FINISHED = "e2,a,p,STATUS_TRANSITION,2026-10-03,Doing,Done\n"


def export(folder, **tables):
    tracker = folder.settings.folder.tracker
    tracker.mkdir(exist_ok=True)
    for table, text in tables.items():
        (tracker / f"{table}.csv").write_text(text)


def run(folder, *arguments):
    return closeout(*arguments, "--dir", folder.root)


def reported_to_dagster(folder):
    """The metadata that each of flow's assets hands to Dagster, by table."""
    result = materialise(folder, dg.AssetSelection.assets("flow_snapshot").upstream())
    made = (event.materialization for event in result.get_asset_materialization_events())
    return {e.asset_key.path[-1]: {k: v.value for k, v in e.metadata.items()} for e in made}


def test_a_tracker_with_a_bad_row_is_published_and_explains_itself(folder):
    export(folder, tasks=TASKS + "c,p,,2026-10-01\n", flow_events=EVENTS + STARTED + FINISHED)

    result = run(folder, "refresh", "--as-of", AS_OF)

    assert result.code == 0, result.err
    assert "Tracker: 2 tasks, 1 row in quarantine." in result.out
    assert "tracker/tasks.csv:4: status is missing" in result.out
    assert [row["id"] for row in run(folder, "flow", "ready", "--json").json] == ["b"]
    entry = json.loads(run(folder, "export", "quarantine", "--format", "jsonl").out)
    assert (entry["file"], entry["line"]) == ("tracker/tasks.csv", 4)
    assert (entry["reason"], entry["content"]) == ("status is missing", None)
    materialised = reported_to_dagster(folder)
    for table in flow_part(folder.settings).tables:
        made = materialised[table.name]
        stored = made["dagster/column_schema"].columns
        assert [(c.name, c.type.replace('"', "").lower()) for c in stored] == [
            (c.name, c.type.lower()) for c in table.columns
        ]
        assert all(column.description for column in stored)
        assert ("dagster/column_lineage" in made) == bool(table.depends_on), table.name
    lineage = materialised["tasks"]["dagster/column_lineage"].deps_by_column
    assert dg.TableColumnDep(dg.AssetKey("raw_tasks"), "due_at") in lineage["deadline_at"]


def test_a_refused_export_does_not_hold_back_the_review_report(folder, example):
    export(folder, tasks=TASKS)
    folder.refresh_flow()
    export(folder, tasks="id,project_id,created_at\nc,p,2026-10-01\n")
    folder.write("events.jsonl", (EXAMPLE / "events.jsonl").read_bytes())

    result = run(folder, "refresh", "--as-of", AS_OF)

    result.assert_refused("tracker/tasks.csv", "missing: status")
    assert folder.report() == example.report()
    assert [row["id"] for row in run(folder, "flow", "ready", "--json").json] == ["b"]


def test_the_runs_neither_count_the_trackers_rows_nor_are_rebuilt_for_them(example_copy):
    folder = example_copy

    def of_the_runs():
        folder.refresh()
        return [*map(folder.rows, ("file_ledger", "quarantine", "loads")), folder.report()]

    def builds():
        record = read_record(folder.settings.folder)
        return [record.builds[name] for name in ("raw_quarantine", "raw_file_reads")]

    before = of_the_runs(), builds()
    export(folder, tasks=TASKS + "c,p,,2026-10-01\n", users="name\nno id\n")
    folder.refresh_flow()

    assert (of_the_runs(), builds()) == before
    assert folder.built_sql("select since_build_id from changed_runs")[0]["since_build_id"]
    run(folder, "unload", folder.root / "tracker/tasks.csv").assert_refused("not been loaded")


def test_a_dismissed_row_leaves_the_counts_and_its_task_still_blocks(folder):
    links = "from_task_id,to_task_id,type\nc,b,BLOCKS\n"
    export(folder, tasks=TASKS + "c,p,,2026-10-01\n", links=links)
    folder.refresh_flow()

    result = run(folder, "quarantine", "dismiss", folder.root / "tracker/tasks.csv")

    assert result.code == 0, result.err
    assert "Tracker: 2 tasks, 0 rows in quarantine." in result.out
    assert run(folder, "flow", "ready", "--json").json == []


def test_a_backup_keeps_events_that_no_export_holds_any_more(example_copy, tmp_path):
    original, restored = example_copy, tmp_path / "restored"
    for events in (STARTED, FINISHED):
        export(original, tasks=TASKS, flow_events=EVENTS + events)
        original.refresh_flow()

    assert run(original, "backup", tmp_path / "backup").code == 0
    result = closeout("restore", tmp_path / "backup", "--dir", restored)

    assert result.code == 0, result.err
    assert Folder(restored).sql("select id from raw_flow_events order by id") == [
        {"id": "e1"},
        {"id": "e2"},
    ]
    metrics = run(Folder(restored), "flow", "metrics", "p", "--json").json
    assert metrics["cycleTimeByAgentClass"][0]["averageHours"] == 24
    assert metrics == run(original, "flow", "metrics", "p", "--json").json
