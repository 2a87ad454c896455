"""The review agent's verdicts on a task's pull request."""

import re
from contextlib import suppress

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.vocabulary import SEVERITIES
from pipelines.models.sql_files import macro_sql
from pipelines.warehouse.connection import records
from pipelines.warehouse.snapshots import open_snapshot

_PULL_REQUEST = re.compile(r"([\w.-]+/[\w.-]+)(?:/pull/|#)([0-9]{1,12})(?:[/?#].*)?$")
_REVIEWS = f"""
    select
        repository, pull_request,
        sum(weight) as reviews,
        list(run_id order by finished_at, run_id) as run_ids,
        min(finished_on) as first_day,
        max(finished_on) as last_day,
        -- Ordered by start time: a slow review of an older commit can finish last.
        last(
            reviews order by epoch_ms(finished_at) - coalesce(duration_ms, 0), finished_at, run_id
        ) as latest
    from reviews
    where repository || '#' || pull_request in (select unnest(?::varchar[]))
        and not {macro_sql("events", "is_far_ahead", "finished_at")}
    group by all
"""


def pull_request_name(link: str) -> str | None:
    """Return a name like ``acme/api#42`` from a link to any page of a pull request, or None."""
    match = _PULL_REQUEST.search(link)
    return f"{match[1].lower()}#{int(match[2])}" if match else None


def add_reviews(folder: DataFolder, tasks: list[Json]) -> None:
    """Set each task's ``reviews`` or None. Joined at read time, so either part can fail alone."""
    keys = [pull_request_name(task["prLink"] or "") for task in tasks]
    summaries: dict[str | None, Json] = {}
    if names := list(filter(None, keys)):
        with suppress(CloseoutError), open_snapshot(folder) as snapshot:
            rows = records(snapshot, _REVIEWS, [names])
            summaries = {
                f"{row['repository']}#{row['pull_request']}": _review_summary(row) for row in rows
            }
    for task, key in zip(tasks, keys, strict=True):
        task["reviews"] = summaries.get(key)


def _review_summary(row: Json) -> Json:
    latest = row["latest"]
    return {
        "repository": row["repository"],
        "pullRequest": row["pull_request"],
        "count": row["reviews"],
        "lastVerdict": latest["verdict"],
        "lastHead": latest["head_revision"],
        "openFindings": {
            "total": latest["findings"],
            **{s: latest[f"{s}_findings"] for s in SEVERITIES},
        },
        "runIds": row["run_ids"],
        "from": str(row["first_day"]),
        "to": str(row["last_day"]),
    }
