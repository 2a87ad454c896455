"""What the user is told about a table's columns."""

import tomllib

import pytest

from pipelines.cli.querying import _print_as_table
from pipelines.core.folder import DataFolder
from pipelines.ingest.discovery import stat_input_file
from pipelines.producers.own.tables import OWN_TABLE, unused_column_notes


@pytest.fixture
def table(tmp_path):
    def table(text):
        (path := tmp_path / "runs.csv").write_text(text)
        return stat_input_file(DataFolder(tmp_path), path)

    return table


def test_unused_columns_are_named(table):
    (note,) = unused_column_notes([table("id,outcome,finishedAt,Team,Duration (s),label.a\n")])
    assert note.startswith("Unused columns in runs.csv: Team, Duration (s). To keep")
    assert unused_column_notes([table("id,outcome,finishedAt\n")]) == []


def test_missing_columns_come_with_a_line_to_paste(table):
    ((_, problem),) = OWN_TABLE.read_file(table("id,Result,Ended\n1,ok,2026-10-09\n"))
    line = problem.reason.partition("like this: ")[2]
    assert list(tomllib.loads(line)["columns"]) == ["outcome", "finishedAt"]


def test_a_duration_can_be_in_seconds(table):
    text = "id,outcome,finishedAt,Duration seconds\n1,ok,2026-10-09T10:00:00Z,2.01\n"
    assert [run.duration_ms for _, run in OWN_TABLE.read_file(table(text))] == [2010]


def test_a_row_that_is_too_wide_for_a_table_is_printed_as_pairs(capsys):
    _print_as_table([f"column_{n}" for n in range(40)], iter([tuple(range(40))]))
    assert "column_39   39" in capsys.readouterr().out.splitlines()
