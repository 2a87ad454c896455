"""What was loaded, what was not, and what is in doubt, over the whole warehouse."""

from math import ceil

from pipelines.core.errors import BadParameterError
from pipelines.core.json import Json
from pipelines.report.build import data_counts, freshness
from pipelines.warehouse.connection import Connection, records, scalar

MOST_ROWS = 100

# A snapshot of an earlier release has no `removed_at`, and is read until the next refresh.
_QUARANTINE = """(
    from quarantine union all by name
    (select null::timestamp as removed_at, false as is_dismissed limit 0)
)"""

LISTS = {
    "badLines": f"""
        select file, line, run_id, reason, removed_at from {_QUARANTINE}
        where resolved_at is null
        order by file, line, event_id
    """,
    "removedLines": f"""
        select file, line, reason, removed_at from {_QUARANTINE}
        where removed_at is not null and run_id is null and not is_dismissed
        order by removed_at desc, file, line, event_id
    """,
    "files": "from file_ledger order by unloaded_at is null, loaded_at desc, file desc",
    "passedOver": "from passed_over_files order by file not like 'inbox/%', file",
    "quarantine": """
        select
            cause,
            count(*) as events,
            arg_max(file || ':' || line, event_id) as place,
            arg_max(reason, event_id) as reason
        from (
            from quarantine
            where resolved_at is null
            qualify event_id = min(event_id) over (partition by digest)
        )
        group by cause
        order by events desc, cause
    """,
    "unknownWords": "from unknown_words order by occurrences desc, vocabulary, word",
    "futureEvents": "from future_events order by file, line",
    "conflicts": """
        select run_id, finished_at, outcome, conflicting_outcome
        from run_states inner join runs using (run_id)
        where is_conflict
        order by finished_at desc, run_id
    """,
    "waiting": """
        select run_id, state, waiting_since_at
        from run_states
        where waiting_since_at is not null
        order by waiting_since_at, run_id
    """,
}


def data_quality(snapshot: Connection, paged: str = "badLines", page: int = 1) -> Json:
    """Each list has its whole length and a page of rows: the first, unless it is ``paged``."""
    if paged not in LISTS:
        raise BadParameterError("list", f"is {paged[:40]!r}, not one of {', '.join(LISTS)}")
    return {
        **freshness(snapshot),
        "data": data_counts(snapshot),
        "pullRequests": scalar(snapshot, "select count(*) from pull_requests"),
        **{name: _page(snapshot, sql, page if name == paged else 1) for name, sql in LISTS.items()},
    }


def _page(snapshot: Connection, query: str, page: int) -> Json:
    """Past the end it is the last: the list may have shrunk since its link was made."""
    length = scalar(snapshot, f"select count(*) from ({query})")
    pages = max(ceil(length / MOST_ROWS), 1)
    page = min(page, pages)
    skipped = (page - 1) * MOST_ROWS
    rows = records(snapshot, f"{query} limit {MOST_ROWS} offset {skipped:d}")
    return {"length": length, "page": page, "pages": pages, "skipped": skipped, "rows": rows}
