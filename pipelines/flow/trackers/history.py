"""Make flow events from an export's dates, and from the moves since the previous export."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from pipelines.core.json import Json
from pipelines.flow.trackers.issue import NO_LINE, Issue
from pipelines.flow.trackers.statuses import FINISHED
from pipelines.warehouse.connection import Connection

_TO_DO, _IN_PROGRESS = "To Do", "In Progress"  # For the statuses that a date only implies.
# Events outlive a task that drops out of an export, so it resumes where it was when it returns.
_LAST_SEEN = """
    with last_moves as (
        select
            task_id as id,
            last(to_status order by occurred_at, sequence, id) as to_status,
            max(occurred_at) as moved_at,
            greatest(count(*), max(sequence)) as moves
        from raw_flow_events
        where type = 'STATUS_TRANSITION'
        group by task_id
    )
    select
        id, coalesce(to_status, status), greatest(moved_at, updated_at, created_at),
        coalesce(moves, 0)
    from last_moves full join raw_tasks using (id)
"""


class Seen(NamedTuple):
    status: str
    at: datetime  # The latest time at which the task is known to have had the status.
    moves: int


def new_events(
    connection: Connection, issues: Sequence[Issue], meanings: Mapping[str, Json], clock: datetime
) -> Iterator[Json]:
    """Yield the transitions that lead to these issues. Call it before `raw_tasks` is replaced."""
    seen = {id_: Seen(*rest) for id_, *rest in connection.execute(_LAST_SEEN).fetchall()}
    for issue in issues:
        last = seen.get(issue.id)
        status, _, sequence = last or (_TO_DO, None, 0)
        is_review = meanings.get(issue.status.lower(), {}).get("is_approval_ready", False)
        for target, at in _moves(issue, last, is_review, clock):
            if target.lower() != status.lower():
                sequence += 1
                yield {
                    "id": f"export:{issue.id}:{sequence}",
                    "task_id": issue.id,
                    "project_id": issue.project,
                    "type": "STATUS_TRANSITION",
                    "occurred_at": at,
                    "from_status": status,
                    "to_status": target,
                    "assignee_id": issue.assignee or None,
                    "sequence": sequence,
                    "line": NO_LINE,
                }
                status = target


def _moves(
    issue: Issue, last: Seen | None, is_review: bool, clock: datetime
) -> Iterator[tuple[str, datetime]]:
    """Yield each status that the issue has entered since ``last``, with the best known time."""
    times, since = issue.times, last.at if last else issue.times["created"]
    if last and (
        last.status.lower() == issue.status.lower() or times.get("updated", since) < since
    ):
        return  # Nothing has changed, or this export is older than one that was loaded before.
    started = times.get("started") if issue.category != "todo" else None
    if started and (not last or started > since):
        since = max(started, since)
        is_working = issue.category == "in_progress" and not is_review
        yield issue.status if is_working else _IN_PROGRESS, since
    finished = times.get("finished") if issue.category in FINISHED else None
    if finished and finished >= since:
        yield issue.status, finished
    elif last or started or (issue.category in FINISHED and "updated" in times):
        yield issue.status, max(times.get("updated", clock), since)
