"""Which runs a refresh has to work out again.

Raw tables are only added to, and a closed run depends on its own events alone. So its rows stand
until one more event names it, however late that comes.
"""

from datetime import datetime

from pipelines.warehouse.connection import Connection, records, table_names
from pipelines.warehouse.tables import Lineage

_EVENT_TABLES = ("raw_closes", "raw_run_points", "raw_review_points")
_EVENTS = " union all ".join(f"select run_id, event_id, load_id from {t}" for t in _EVENT_TABLES)

LINEAGE: Lineage = {
    "last_load_id": [(table, "load_id") for table in (*_EVENT_TABLES, "raw_file_reads")],
    "unloaded_files": [("raw_unloaded_files", "file")],
    "run_ids": [
        *((table, "run_id") for table in _EVENT_TABLES),
        ("raw_duplicates", "original_event_id"),
        ("raw_quarantine", "event_id"),
    ],
    "trace_ids": [("raw_spans", "trace_id")],
}

_PRESENT = f"""
    select
        null::varchar as since_build_id,
        (
            select coalesce(max(load_id), 0)::integer
            from (select load_id from raw_file_reads union all select load_id from ({_EVENTS}))
        ) as last_load_id,
        (select coalesce(list(file order by file), []) from raw_unloaded_files) as unloaded_files,
        []::varchar[] as run_ids,
        []::varchar[] as trace_ids
"""
_CHANGED = f"""
    with new_copies as (
        select original_event_id as event_id
        from raw_duplicates
        where event_id >= (select min(first_event_id) from raw_file_reads where load_id > $load)
            -- A line that was tried again keeps its old place.
            or event_id in (select event_id from raw_quarantine where resolved_at is not null)
    ),
    changed as (
        select run_id from ({_EVENTS}) where load_id > $load
        union
        select run_id from ({_EVENTS}) semi join new_copies using (event_id)
        union
        -- The clock, the live lists and the quarantine have a say in these.
        select run_id from run_states where state <> 'closed'
        union
        -- One that was known from facts may have turned out to be part of another.
        select run_id from run_states where contains(run_id, ':')
    ),
    traces as (
        select distinct trace_id
        from raw_spans
        where load_id > $load or event_id in (select event_id from new_copies)
    )
    update changed_runs
    set since_build_id = $build,
        run_ids = (select coalesce(list(run_id), []) from changed),
        trace_ids = (select coalesce(list(trace_id), []) from traces)
    where unloaded_files = $unloaded::varchar[]
"""


def build_changed_runs(connection: Connection, _clock: datetime) -> None:
    before = []
    if "run_states" in table_names(connection):
        before = records(
            connection,
            "select build_id as build, last_load_id as load, unloaded_files as unloaded"
            " from changed_runs, build_log where table_name = 'changed_runs'",
        )
    connection.execute(f"create or replace table changed_runs as {_PRESENT}")
    if before:
        connection.execute(_CHANGED, before[0])
