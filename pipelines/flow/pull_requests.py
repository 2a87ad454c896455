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
        -- By its start: a slow review of an older commit can finish after a newer one's.
        last(
            reviews order by epoch_ms(finished_at) - coalesce(duration_ms, 0), finished_at, run_id
        ) as latest
    from reviews
    where repository || '#' || pull_request in (select unnest(?::varchar[]))
        and not {macro_sql("events", "is_far_ahead", "finished_at")}
    group by all
"""


def pull_request_name(link: str) -> str | None:
    """Such as ``acme/api#42``, whichever page of the pull request the link leads to."""
    found = _PULL_REQUEST.search(link)
    return f"{found[1].lower()}#{int(found[2])}" if found else None


def add_reviews(folder: DataFolder, tasks: list[Json]) -> None:
    """Give each task ``reviews``, or null. Joined when read, so either part can fail alone."""
    keys = [pull_request_name(task["prLink"] or "") for task in tasks]
    found: dict[str | None, Json] = {}
    if wanted := list(filter(None, keys)):
        with suppress(CloseoutError), open_snapshot(folder) as snapshot:
            rows = records(snapshot, _REVIEWS, [wanted])
            found = {f"{row['repository']}#{row['pull_request']}": _described(row) for row in rows}
    for task, key in zip(tasks, keys, strict=True):
        task["reviews"] = found.get(key)


def _described(row: Json) -> Json:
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
