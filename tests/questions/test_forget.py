"""`closeout forget`, and retention. Every file is searched for the id, unpacked."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import dagster as dg
import pyarrow.parquet
import pytest

from pipelines.core.times import from_ms
from pipelines.defs.home import open_instance
from pipelines.forgetting.erasing import steps
from pipelines.forgetting.people import NOBODY
from pipelines.notify.outbox import open_outbox
from pipelines.sources.pull_files import PullFiles
from pipelines.warehouse.connection import connect, table_names
from tests.support.command import closeout
from tests.support.events import (
    DAY,
    T0,
    as_analytics_row,
    close,
    envelope,
    own_run,
    review_point,
    run_point,
)
from tests.support.folder import AS_OF, Folder
from tests.support.server import client_on

ID = "slack:UZOË7"
OTHER = "slack:UZOË"
TRACES = ("UZOË7", "UZO\\u00cb7")
SETTINGS = '[publish]\nparquet_dir = "parquet"\n'


def unpacked(path):
    """Its bytes, and every value that a database or Parquet may have compressed."""
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rows = []
    if path.suffix == ".parquet":
        rows = pyarrow.parquet.read_table(path).to_pylist()
    elif path.suffix == ".duckdb":
        with connect(path, read_only=True) as database:
            rows = [database.execute(f'from "{name}"').fetchall() for name in table_names(database)]
    elif path.suffix in (".sqlite", ".db"):
        with closing(sqlite3.connect(path)) as database:
            rows = list(database.iterdump())
    return content.decode(errors="replace") + repr(rows)


def holding(root, traces=TRACES):
    def holds(text):
        return any(trace in text for trace in traces)

    paths = [path for path in sorted(root.rglob("*")) if path.is_file()]
    return [
        str(path.relative_to(root)) for path in paths if path.exists() and holds(unpacked(path))
    ]


def span(at, requester):
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "closeout.requester": requester,
        "closeout.owner": requester,
    }
    one = {
        "traceId": f"{at:032x}",
        "spanId": "1" * 16,
        "startTimeUnixNano": str((at - 1000) * 10**6),
        "endTimeUnixNano": str(at * 10**6),
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]}


def arrive(folder, name, requester, at=T0):
    """By each way that Closeout writes a file itself."""
    dm = {"userId": requester, "channelId": requester, "finishedAt": at}
    point = {"requester": requester, "finished_ms": at}
    rows = [run_point(f"{name}-p", channel=requester, **point), review_point(f"{name}-p", **point)]
    pulls = {
        "run_store": [envelope(close(f"{name}-c", **dm), T0)],
        "analytics_engine": [*map(as_analytics_row, rows)],
    }
    for source, events in pulls.items():
        PullFiles(folder.settings.folder, source, from_ms(T0)).write(events)
    client, bearer = client_on(folder, ingest_token="t"), {"Authorization": "Bearer t"}
    run = own_run(
        name, at=at, requester=requester, labels={"owner": requester, "team": "a"}, dollars=2
    )
    for path, body in (("/v1/runs", run), ("/v1/traces", span(at + len(name), requester))):
        assert client.post(path, json=body, headers=bearer).status_code == 200


def totals(folder):
    report = folder.report(agent="*", from_day="2026-08-01", to_day="2026-10-10")
    del report["usage"]["byRequester"]
    return report["usage"], report["system"], report["data"]


def raw_rows(folder):
    tables = ("raw_closes", "raw_run_points", "raw_review_points", "raw_run_facts", "raw_spans")
    return [folder.sql(f"select count(*) as rows from {table}")[0]["rows"] for table in tables]


@dg.op
def log(context, text):
    context.log.warning(text)


@dg.job
def in_a_run(text):
    log(text)


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """The id is everywhere that it can get to."""
    folder, theirs = Folder(tmp_path_factory.mktemp("known")), tmp_path_factory.mktemp("theirs")
    folder.configure(SETTINGS)
    arrive(folder, "a", ID)
    arrive(folder, "other", OTHER)
    bad = close("bad", userId=ID, status=ID)
    lines = [
        *map(json.dumps, [close("c", userId=ID), bad]),
        json.dumps(bad | {"id": "cut"}, ensure_ascii=False)[:-9],
    ]
    (theirs / "closes.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
    (theirs / "runs.jsonl").write_text(json.dumps(own_run("given")))
    (folder.root / "sql").mkdir()
    (folder.root / "sql" / "people.sql").write_text("select distinct requester from runs")
    (folder.root / "sql" / "retired.sql").write_text("select distinct requester from runs")
    done = closeout(
        "refresh", theirs, "--set", f"requester={ID}", "--as-of", AS_OF, "--dir", folder.root
    )
    assert done.code == 0, done.err
    with open_outbox(folder.settings.folder) as outbox:
        outbox.add("refresh", "opened", f"bad: {ID}", f"It failed for `{ID}`.")
    with open_instance(folder.settings.folder) as instance:
        quoting = {"example": ID}
        instance.report_runless_asset_event(dg.AssetMaterialization("runs", metadata=quoting))
        in_a_run.execute_in_process(instance=instance, input_values={"text": ID})
    folder.theirs = theirs
    return folder


@pytest.fixture
def copy(known, tmp_path):
    return Folder(shutil.copytree(known.root, tmp_path / "copy"))


def test_no_file_keeps_the_id_no_total_changes_and_it_does_not_come_back(known, copy, tmp_path):
    places = {name.split("/")[0] for name in holding(copy.root)}
    assert places == {
        ".builds",
        "alerts.sqlite",
        "dagster",
        "inbox",
        "parquet",
        "snapshots",
        "warehouse.duckdb",
    }
    before, rows = totals(copy), raw_rows(copy)
    dry = closeout("forget", "--requester", ID, "--dry-run", "--dir", copy.root)
    assert "6 events, 1 quarantined line, the --set values of 2 files, and 3 pulled" in dry.out
    assert not copy.settings.folder.forget_marker.exists()
    (copy.root / "sql" / "retired.sql").unlink()

    done = closeout("forget", "--requester", f" {ID} ", "--dir", copy.root)

    assert (done.code, holding(copy.root)) == (0, []), done.err
    assert "older backups" in done.out
    assert (totals(copy), raw_rows(copy)) == (before, rows)
    runs = copy.rows("runs")
    assert {run["requester"] for run in runs} == {"forgotten", OTHER}
    assert {(run["channel"], run["surface"]) for run in runs if run["channel"]} >= {
        ("forgotten", "slack")
    }
    assert {row["value"] for row in copy.rows("run_labels")} == {"forgotten", OTHER, "a"}

    assert closeout("backup", tmp_path / "backup", "--dir", copy.root).code == 0
    assert (tmp_path / "backup" / "files" / "forgotten.json").exists()
    again = shutil.copytree(known.theirs, tmp_path / "again")
    arrive(copy, "a", ID)
    copy.refresh(paths=[again], values={"requester": ID})
    assert (totals(copy), raw_rows(copy)) == (before, rows)
    arrive(copy, "new", ID)
    copy.refresh()
    assert totals(copy)[0]["runs"] == before[0]["runs"] + 4
    assert holding(copy.root) == holding(tmp_path / "backup") == []


def test_a_forget_that_was_cut_short_is_not_ok_until_the_next_refresh_has_finished_it(
    copy, tmp_path, monkeypatch
):
    def cut_short(*_):
        raise OSError("cut short")

    before = totals(copy)
    with monkeypatch.context() as patched:
        patched.setattr(steps, "clean_messages", cut_short)
        done = closeout("forget", "--requester", ID, "--dir", copy.root)
    assert (done.code, "has not finished" in done.err) == (1, True)
    assert (
        "`forget` has not finished" in closeout("status", "--as-of", AS_OF, "--dir", copy.root).out
    )
    closeout("backup", tmp_path / "backup", "--dir", copy.root).assert_refused("has not finished")

    assert closeout("refresh", "--as-of", AS_OF, "--dir", copy.root).code == 0

    assert (holding(copy.root), totals(copy)) == ([], before)


def test_retention_forgets_who_asked_for_older_runs_and_only_them(folder, tmp_path):
    folder.configure(SETTINGS)
    arrive(folder, "old", ID, T0 - 31 * DAY)
    arrive(folder, "recent", OTHER, T0 - 29 * DAY)
    given = tmp_path / "given.jsonl"
    given.write_text(
        "\n".join(json.dumps(own_run(f"g{ago}", at=T0 - ago * DAY)) for ago in (1, 40))
    )
    folder.refresh(paths=[given], values={"requester": "kim"})
    before, rows = totals(folder), raw_rows(folder)
    folder.configure(SETTINGS + "[retention]\nrequester_days = 30")

    assert closeout("refresh", "--as-of", AS_OF, "--dir", folder.root).code == 0

    assert (holding(folder.root), totals(folder), raw_rows(folder)) == ([], before, rows)
    requesters = sorted(run["requester"] for run in folder.rows("runs"))
    assert requesters == ["forgotten"] * 5 + ["kim"] + [OTHER] * 4
    folder.configure(SETTINGS)  # What was forgotten stays so, and is not loaded a second time.
    folder.write(
        "old.jsonl",
        [envelope(close("old-c", userId=ID, channelId=ID, finishedAt=T0 - 31 * DAY), T0)],
    )
    folder.load()
    assert raw_rows(folder) == rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"userId":"ann","x":"ann', '{"userId":"forgotten","x":"forgotten'),
        ("by ann. Or userId:ann,", "by forgotten. Or userId:forgotten,"),
        ("anna joann ann.lee ann/api lee-ann", "anna joann ann.lee ann/api lee-ann"),
    ],
)
def test_in_a_text_only_the_whole_id_is_replaced(text, expected):
    assert NOBODY.including(["ann"]).scrub(text) == expected


def test_a_name_an_empty_id_and_a_damaged_list_are_refused(example_copy):
    def forget(who):
        return closeout("forget", "--requester", who, "--dry-run", "--dir", example_copy.root)

    example_copy.configure('[names]\n"slack:U1" = "Platform team"')
    forget("platform team").assert_refused("Give the id: slack:U1")
    forget(" ").assert_refused("is not a valid id")
    assert "Nothing has this id" in forget("slack:u1").out
    assert "closeout.toml" in forget("slack:U1").out
    example_copy.settings.folder.forgotten.write_text("{")
    closeout("refresh", "--dir", example_copy.root).assert_refused("forgotten.json is damaged")
