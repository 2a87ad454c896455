"""Fill ``word_counts``, from which ``unknown_words`` is built without reading the whole history."""

from datetime import datetime

from pipelines.warehouse.connection import Connection, has_rows, scalar
from pipelines.warehouse.tables import Lineage, Table

# The raw table, the vocabulary, the column, and the SQL that reads a word from that column.
_SOURCES = (
    ("raw_closes", "failure_kind", "failure_kind", "{}"),
    ("raw_closes", "ending", "answer_ending", "{}"),
    ("raw_closes", "setup_reason", "setup_reason", "{}"),
    ("raw_closes", "severity", "finding_severities", "unnest({})"),
    ("raw_closes", "friction", "frictions", "unnest({}).category"),
    ("raw_closes", "unreadable_measure", "unreadable_measures", "unnest({})"),
    ("raw_closes", "surface", "channel", "{}"),
    ("raw_run_points", "friction", "dominant_friction", "{}"),
    *(
        ("raw_run_points", name, name, "{}")
        for name in ("error_type", "setup_reason", "route_class", "reply", "lineage", "surface")
    ),
    ("raw_review_points", "surface", "surface", "{}"),
    ("raw_spans", "unreadable_measure", "unread", "unnest({})"),
    ("raw_run_facts", "unreadable_measure", "unread", "unnest({})"),
)
LINEAGE: Lineage = {
    "word": [(table, column) for table, _, column, _ in _SOURCES],
    "occurrences": [("unloaded_events", "is_withdrawn"), ("changed_runs", "since_build_id")],
}
# A channel such as `Slack:C1` starts with its surface. Parsing it after grouping is faster.
_SURFACE = "if(contains(value, ':'), lower(trim(split_part(value, ':', 1))), null)"
_COUNTS = """
    select
        vocabulary, word, sum(occurrences)::bigint as occurrences, max(last_load_id) as last_load_id
    from ({})
    group by vocabulary, word
"""
# A new copy of an unloaded event makes that event count again, so earlier counts may be stale.
_CAN_APPEND = """
    select since_build_id is not null and not exists (from unloaded_events) from changed_runs
"""


def build_word_counts(table: Table, connection: Connection, _clock: datetime) -> None:
    """Count the words of the loads that are not counted yet, or of all loads in a full build."""
    if not scalar(connection, _CAN_APPEND):
        connection.execute(f"create or replace table {table.definition}")
    load = scalar(connection, "select coalesce(max(last_load_id), -1) from word_counts")
    in_use = {name for name in {source[0] for source in _SOURCES} if has_rows(connection, name)}
    if counts := " union all ".join(_count(*source) for source in _SOURCES if source[0] in in_use):
        query = f"insert into word_counts by name {_COUNTS.format(counts)}"
        connection.execute(query, {"load": load})


def _count(table: str, vocabulary: str, column: str, word: str) -> str:
    return f"""
        select
            '{vocabulary}' as vocabulary, {_SURFACE if column == "channel" else "value"} as word,
            count(*) as occurrences, (select max(load_id) from {table}) as last_load_id
        from (
            select {word.format(column)} as value
            from {table} anti join (from unloaded_events where is_withdrawn) using (event_id)
            where load_id > $load
        )
        group by value
        having word <> ''
    """
