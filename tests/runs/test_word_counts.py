"""Words are counted load by load, and earlier loads are not counted again."""

import pytest

from pipelines.warehouse.connection import connect
from tests.sql.test_models import fill
from tests.support.folder import all_tables

GIVEN = {
    "changed_runs": [{}],
    "raw_closes": [
        {
            "finding_severities": ["nit", "huge", None],
            "channel": "Slack:C1",
            "unreadable_measures": ["stepCount"],
        },
        {"channel": "teams:1", "frictions": [{"category": "jam"}]},
        {"channel": "no_surface"},
    ],
    "raw_run_points": [{"surface": "teams"}],
}
COUNTS = {
    ("severity", "nit"): 1,
    ("severity", "huge"): 1,
    ("surface", "slack"): 1,
    ("surface", "teams"): 2,
    ("friction", "jam"): 1,
    ("unreadable_measure", "stepCount"): 1,
}


def counted(connection):
    all_tables("nowhere")["word_counts"].build(connection, None)
    query = "select (vocabulary, word), sum(occurrences) from word_counts group by all"
    return dict(connection.sql(query).fetchall())


@pytest.fixture
def connection(tmp_path):
    tables = all_tables(tmp_path)
    with connect() as connection:
        for name in tables["word_counts"].depends_on:
            fill(connection, name, tables[name], GIVEN.get(name, []))
        for name in ("raw_closes", "raw_run_points"):
            connection.execute(f"update {name} set load_id = 1")
        yield connection


def test_each_load_is_counted_once_and_an_unloaded_event_is_not(connection):
    assert counted(connection) == COUNTS

    connection.execute("update changed_runs set since_build_id = 'before'")
    connection.execute(
        "insert into raw_closes (event_id, load_id, channel) values (9, 2, 'teams:')"
    )
    assert counted(connection) == counted(connection) == COUNTS | {("surface", "teams"): 3}

    connection.execute("insert into unloaded_events (event_id, is_withdrawn) values (9, true)")
    assert counted(connection) == COUNTS
