"""What a project's statuses mean, and which of them a claim moves a task to."""

from collections.abc import Sequence

from pipelines.board.bodies import Status
from pipelines.board.session import Row, Session
from pipelines.flow.status_names import status_meanings
from pipelines.flow.vocabulary import CATEGORIES

DEFAULT_STATUSES = ("To Do", "In Progress", "In Review", "Done", "Cancelled")
MEANING_COLUMNS = ("category", "is_done", "is_approval_ready")


def classify_statuses(workflow: Sequence[Status]) -> list[Row]:
    """Return what each status means, by the same rules as for an export."""
    columns = ("name", "category", "is_completed", "is_approval_ready")
    return status_meanings({c: getattr(status, c) for c in columns} for status in workflow)


def is_work_status(status: Row) -> bool:
    """Whether a status means active work: in progress, and neither in review nor done."""
    is_finished = status["is_done"] or status["is_approval_ready"]
    return status["category"] == "in_progress" and not is_finished


def save_workflow(session: Session, project_id: str, workflow: Sequence[Row]) -> None:
    """Store a project's statuses, and choose the status that a claim moves a task to.

    That is the first status known to mean work in progress. A status with an unrecognised name is
    chosen only if the project declares it and has no recognised one.
    """
    candidates = [s for s in workflow if is_work_status(s) and (s["is_known"] or s["is_declared"])]
    target = min(candidates, key=lambda status: not status["is_known"], default=None)
    rows = [
        {column: status[column] for column in ("name", *MEANING_COLUMNS)}
        | {"is_claim_target": status is target}
        for status in workflow
    ]
    session.set_workflow(project_id, rows)


def add_missing_stages(workflow: list[Row]) -> list[Row]:
    """Add a default status for each missing stage, unless the project declares its statuses."""

    def stage(status: Row) -> tuple[int, bool, bool]:
        place = list(CATEGORIES).index(status["category"])
        return place, status["is_approval_ready"], not status["is_known"]

    if any(status["is_declared"] for status in workflow):
        return workflow
    stages, names = set(map(stage, workflow)), {status["name"].lower() for status in workflow}
    defaults = classify_statuses([Status(name=name) for name in DEFAULT_STATUSES])
    missing = [s for s in defaults if stage(s) not in stages and s["name"].lower() not in names]
    return sorted([*workflow, *missing], key=stage)
