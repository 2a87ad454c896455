"""Open the flow snapshot, and look up its projects."""

from collections.abc import Iterator
from contextlib import contextmanager

from pipelines.core.errors import NotFoundError
from pipelines.core.folder import DataFolder
from pipelines.core.text import normalise_id
from pipelines.flow.exports import export_files
from pipelines.warehouse.connection import Connection, scalar
from pipelines.warehouse.snapshots import FLOW_PART, open_snapshot


@contextmanager
def open_flow(folder: DataFolder) -> Iterator[Connection]:
    if not folder.snapshot(FLOW_PART).exists() and folder.has_board:
        raise NotFoundError("No refresh has read the board yet. Run `closeout refresh`.")
    if not folder.snapshot(FLOW_PART).exists() and not export_files(folder):
        raise NotFoundError(
            f"No task flow yet. Put tasks.csv in {folder.tracker}, and run `closeout refresh`."
        )
    with open_snapshot(folder, FLOW_PART) as snapshot:
        yield snapshot


def resolve_project_id(snapshot: Connection, name: str) -> str:
    """Return the published id of the project with this id in any letter case, or raise."""
    project = normalise_id(name)
    query = """
        select first(project_id order by project_id <> $id, project_id) from projects
        where lower(project_id) = lower($id)
    """
    if not (project_id := scalar(snapshot, query, {"id": project})):
        examples = scalar(
            snapshot, "select list(project_id order by project_id)[:10] from projects"
        )
        raise NotFoundError(
            f"No project has the id {project!r}. There are: {', '.join(examples or ['none'])}."
        )
    return str(project_id)
