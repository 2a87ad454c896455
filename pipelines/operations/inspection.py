"""`closeout inspect`: run a refresh's own code on some files, in an in-memory warehouse."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.ingest.file_values import record_values
from pipelines.ingest.load import load_files
from pipelines.ingest.skipped_files import empty_file_reasons, skip_side_files
from pipelines.operations.parts import reviews_part
from pipelines.producers.formats import FORMATS
from pipelines.producers.input_files import find_named_files
from pipelines.producers.inputs import overrides_by_path
from pipelines.producers.own.tables import unused_column_notes
from pipelines.sites.manifests import UNATTRIBUTED_TOKENS
from pipelines.warehouse.connection import Connection, connect, records, scalar
from pipelines.warehouse.formats import as_json
from pipelines.warehouse.tables import Part

MAX_SHOWN = 100

_LISTS = {
    "files": """
        select
            file, format, coalesce(runs, 0) as runs, events_read, accepted, duplicate, ignored,
            quarantined
        from file_ledger
        left join (select file, count(distinct run_id) as runs from run_events group by file)
            using (file)
        order by file
    """,
    "agents": """
        select
            coalesce(agent, 'unknown') as agent,
            sum(weight) as runs,
            coalesce(sum(weight) filter (outcome = 'success'), 0) as succeeded,
            min(finished_on) as "from",
            max(finished_on) as "to",
            sum(
                list_sum([input_tokens, output_tokens, cache_read_tokens, cache_write_tokens])
                * weight
            ) as tokens,
            sum(cost_usd * weight) as dollars
        from runs
        group by all
        order by runs desc, agent
    """,
    "bills": """
        select
            provider, account, min(billed_on) as "from", max(billed_on) as "to",
            count(distinct billed_on) as days, round(sum(billed_usd), 6) as dollars
        from bills group by all order by all
    """,
    "unknownWords": f"from unknown_words order by occurrences desc, word limit {MAX_SHOWN}",
    "problems": f"select file, line, reason from quarantine order by event_id limit {MAX_SHOWN}",
}
_COUNTS = {
    "provisional": "select count(*) from run_states where event_id is null",
    "pullRequests": "select count(*) from pull_requests",
    "unattributedTokens": UNATTRIBUTED_TOKENS,
}


def inspect_paths(
    settings: Settings,
    paths: Sequence[Path],
    clock: datetime,
    values: Mapping[str, str] | None = None,
) -> Json:
    """Report the runs and problems that loading the paths would give. Nothing is written."""
    discovery = find_named_files(settings, paths)
    with connect() as connection:
        connection.execute("set temp_directory = ''")  # It must write nothing.
        reads = load_files(connection, discovery.files, clock, FORMATS)
        record_values(connection, overrides_by_path(settings, paths, values), clock)
        build_rows(connection, reviews_part(settings), clock)
        lists = {
            name: [as_json(r, *r) for r in records(connection, query)]
            for name, query in _LISTS.items()
        }
        lists["problems"][:0] = records(
            connection, "select file, 1 as line, reason from missing_runs order by all"
        )
        lists["problems"] += [
            {"file": file, "line": 1, "reason": f"the file gives nothing: {reason}"}
            for file, reason in empty_file_reasons(reads).items()
        ][:MAX_SHOWN]
        return {
            **lists,
            "notes": unused_column_notes(discovery.files),
            **{name: scalar(connection, query) for name, query in _COUNTS.items()},
            "passedOver": skip_side_files(connection, discovery).skipped_count,
        }


def build_rows(connection: Connection, part: Part, clock: datetime) -> None:
    """Build every table except the reports and aggregates, and run no checks."""
    for table in part.built_tables:
        if table.build and table.group not in ("reports", "aggregates"):
            table.build(connection, clock)
