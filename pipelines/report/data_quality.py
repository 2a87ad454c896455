"""What was loaded, what was not, and what is in doubt, over the whole warehouse."""

from pipelines.core.json import Json
from pipelines.report.build import data_counts, freshness
from pipelines.warehouse.connection import Connection, records, scalar

MOST_ROWS = 100

_LISTS = {
    "files": "from file_ledger order by loaded_at desc, file desc",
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


def data_quality(snapshot: Connection) -> Json:
    """Each list has its first rows and its whole length."""
    return {
        **freshness(snapshot),
        "data": data_counts(snapshot),
        "pullRequests": scalar(snapshot, "select count(*) from pull_requests"),
        **{name: _first_rows(snapshot, query) for name, query in _LISTS.items()},
    }


def _first_rows(snapshot: Connection, query: str) -> Json:
    (counted,) = records(snapshot, f"select count(*) as length from ({query})")
    return {**counted, "rows": records(snapshot, f"{query} limit {MOST_ROWS}")}
