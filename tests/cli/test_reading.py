import csv
import io
import json
import subprocess
import sys

import polars as pl
import pytest

from tests.support.command import closeout
from tests.support.events import close
from tests.support.folder import Folder


def test_the_report_is_readable(example):
    lines = [
        " ".join(x.split()) for x in closeout("report", "--dir", example.root).out.splitlines()
    ]

    assert "Warm-start share 66.7% 4 of 6 warm and cold starts" in lines
    assert "2026-10-04 0 no data no data no data" in lines
    doubt = "(against only 3 warm starts)"
    extras = f"+1m 07s {doubt} +5m 40s {doubt} +5m 40s {doubt}"
    assert f"Cold start from a snapshot 1 {extras}" in lines


def test_a_report_view_can_be_queried_like_a_table(example):
    query = "select runs from cost_overall where scope = 'last_7_days'"
    answer = closeout("query", query, "--json", "--dir", example.root).json

    assert answer == [{"runs": example.report()["usage"]["runs"]}]


def test_an_empty_result_says_where_the_runs_are(example):
    shown = closeout("report", "--dir", example.root, "--agent", "nobody").out
    assert "coding 2026-10-09 2026-10-09 1" in " ".join(shown.split())


def test_a_command_imports_no_other_commands_module():
    script = (
        "import sys; from pipelines.cli.main import _app_for; _app_for(['checks']);"
        "print(*sorted(name for name in sys.modules if name.startswith('pipelines.cli.')))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert loaded.replace("pipelines.cli.", "").split() == ["checks", "main", "options", "output"]


def test_reading_loads_neither_dagster_nor_pandera(example):
    script = (
        "import sys; from pipelines.cli.main import _app_for;"
        f"arguments = ['report', '--json', '--dir', {str(example.root)!r}];"
        "_app_for(arguments)(arguments, standalone_mode=False);"
        "sys.exit(str({'dagster', 'pandera', 'polars', 'sqlglot'} & set(sys.modules) or 0) != '0')"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["report", "--from", "2026-02-30"], "from"),
        (["report", "--to", "10/09/2026"], "YYYY-MM-DD"),
        (["report", "--from", "2026-10-09", "--to", "2026-10-08"], "after"),
        (["report", "--from", "2025-10-08", "--to", "2026-10-09"], "366"),
        (["report", "--surface", "fax"], "surface"),
        (["explain", "nobody"], "nobody"),
        (["export", "everything"], "everything"),
        (["report", "--bogus"], "--bogus"),
        (["query", "select nothing from runs"], "nothing"),
        (["query", "delete from runs"], "read-only"),
        (["query", "select 1; copy runs to 'x.csv'"], "single SELECT"),
        (["export", "runs", "-o", "no/such/folder.csv"], "does not exist"),
    ],
)
def test_a_mistake_gets_one_line(example, arguments, word):
    closeout(*arguments, "--dir", example.root).assert_refused(word)


@pytest.mark.parametrize("own", ["warehouse.duckdb", "snapshots/reviews.duckdb", "inbox/a.jsonl"])
def test_an_export_never_lands_on_the_folders_own_files(example, own):
    result = closeout("export", "runs", "-o", example.root / own, "--dir", example.root)
    result.assert_refused("Choose another output path")


def test_query_prints_a_table_csv_or_json(example):
    sql = "select run_id, finished_at, '=1' as text, 0.5 as half from runs where run_id = 'moved'"

    def run(*options):
        return closeout("query", sql, *options, "--dir", example.root)

    assert "moved 2026-10-09T00:06:00Z =1 0.5" in " ".join(run().out.split())
    assert run("--format", "csv").out.splitlines()[1] == "moved,2026-10-09T00:06:00Z,'=1,0.5"
    assert run("--json").json == [
        {"run_id": "moved", "finished_at": "2026-10-09T00:06:00Z", "text": "=1", "half": 0.5}
    ]


def test_before_any_refresh_it_says_what_to_run(tmp_path):
    closeout("report", "--dir", tmp_path).assert_refused("closeout refresh")


def test_explain_shows_each_event_and_the_one_that_counted(example):
    story = closeout("explain", "moved", "--dir", example.root, "--json").json

    assert [(e["line"], e["kind"], e["counted"], e["duplicate"]) for e in story["events"]] == [
        (1, "provisional", False, False),
        (2, "restarting", False, False),
        (3, "terminal", True, False),
        (4, "terminal", False, True),
        (5, "restarting", False, False),
    ]
    assert (story["run"]["outcome"], story["review"]["pullRequest"]) == ("success", 42)


@pytest.mark.parametrize(
    ("run_id", "words"),
    [
        ("orphan", "no successor had closed or claimed it"),
        ("claimed", "on the newest live list"),
        ("sampled", "Counted as the review"),
        ("torn", "inbox/events.jsonl:21"),
    ],
)
def test_explain_says_why(example, run_id, words):
    assert words in closeout("explain", run_id, "--dir", example.root).out


@pytest.mark.parametrize(
    ("subject", "count"), [("runs", 11), ("reviews", 4), ("quarantine", 2), ("points", 15)]
)
def test_each_export_has_the_same_rows_in_each_format(example, tmp_path, subject, count):
    readers = {
        "csv": pl.read_csv,
        "jsonl": lambda p: p.read_text().splitlines(),
        "parquet": pl.read_parquet,
    }
    for ending, read in readers.items():
        path = tmp_path / f"out.{ending}"
        assert closeout("export", subject, "-o", path, "--dir", example.root).code == 0
        assert len(read(path)) == count


def test_exported_points_give_the_same_report(example, folder):
    folder.write("points.jsonl", closeout("export", "points", "--dir", example.root).out.encode())
    folder.refresh()

    for selection in ({}, {"from_day": "2026-10-01"}, {"agent": "coding"}):
        before, after = example.report(**selection), folder.report(**selection)
        assert after["usage"] == before["usage"]
        assert after["system"] == before["system"] | {"failedWrites": None}


def test_points_keep_their_width_and_weight(example):
    lines = closeout("export", "points", "--dir", example.root).out.splitlines()
    points = {p["blobs"][15]: p for p in map(json.loads, lines) if p["blobs"][0] == "1"}

    assert [len(points[run]["blobs"]) for run in ("old", "moved")] == [16, 20]
    assert points["sampled"]["_sample_interval"] == 2
    assert "_sample_interval" not in points["moved"]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("it's odd"))
    folder.write("a.jsonl", [close(userId="=cmd|[red]\x1b[2Jx", repo="a" + "é" * 60)])
    folder.refresh()
    return folder


def test_an_id_is_no_formula_and_no_terminal_code(awkward):
    (row,) = csv.DictReader(io.StringIO(closeout("export", "runs", "--dir", awkward.root).out))
    assert row["requester"].startswith("'=cmd")
    assert r"=cmd|[red]\x1b[2Jx" in closeout("report", "--dir", awkward.root).out


def test_a_blob_is_cut_between_characters(awkward):
    point = json.loads(closeout("export", "points", "--dir", awkward.root).out.splitlines()[0])
    assert point["blobs"][8] == "a" + "é" * 47
