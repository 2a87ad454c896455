"""Map the CSV exports of Jira and Linear to issues."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pipelines.core.text import name_key
from pipelines.flow.reading import RefusedExportError, truncated_row_error
from pipelines.flow.trackers.issue import Issue, tidy
from pipelines.ingest.table_rows import open_table

_DATES = ("created", "updated", "due", "started", "finished")
_TEXTS = ("key", "alias", "project", "title", "description", "type", "priority", "parent", "status")
_LINEAR_DEFAULTS = ("backlog", "todo", "done")
_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")

# For each field, the (column, text) of its non-empty cells. A field without a column is absent.
Cells = Mapping[str, list[tuple[str, str]]]


class CsvTool(NamedTuple):
    name: str
    columns: dict[str, tuple[str, ...]]  # Each field's columns. The first with a value is used.
    add_status: Callable[[Issue, Cells], None]


def _first(cells: Cells, field: str) -> str:
    return next((text for _, text in cells.get(field, ())), "")


def _add_jira_status(issue: Issue, cells: Cells) -> None:
    issue.category, resolution = _first(cells, "category"), _first(cells, "resolution")
    issue.resolution = "" if resolution.lower() == "unresolved" else resolution
    if changed := cells.get("category_changed"):
        step = {"inprogress": "started", "done": "finished"}.get(name_key(issue.category))
        issue.dates = ({step: changed[0]} if step else {}) | issue.dates


def _add_linear_status(issue: Issue, cells: Cells) -> None:
    """Linear exports no category, but sets a date when an issue enters one."""
    issue.is_archived = bool(cells.get("archived"))
    if name_key(issue.status) in _LINEAR_DEFAULTS:
        return
    if cells.get("cancelled") or cells.get("finished"):
        issue.category = "cancelled" if cells.get("cancelled") else "done"
    elif "started" in cells and "finished" in cells:
        issue.category = "in progress" if cells["started"] else "to do"


JIRA = CsvTool(
    "Jira",
    {
        "key": ("Issue key", "Work item key", "Key"),
        "alias": ("Issue id", "Work item id"),
        "project": ("Project key", "Space key"),
        "project_name": ("Project name", "Space name"),
        "title": ("Summary",),
        "type": ("Issue Type", "Work type"),
        "description": ("Description",),
        "priority": ("Priority",),
        "assignee": ("Assignee", "Assignee Id"),
        "parent": ("Parent key", "Parent", "Parent id", "Custom field (Epic Link)", "Epic Link"),
        "status": ("Status",),
        "category": ("Status Category",),
        "resolution": ("Resolution",),
        "created": ("Created",),
        "updated": ("Updated",),
        "due": ("Due date",),
        "finished": ("Resolved",),
        "category_changed": ("Status Category Changed",),
        "blocked_by": ("Inward issue link (Blocks)", "Inward issue link (Blocker)"),
        "blocks": ("Outward issue link (Blocks)", "Outward issue link (Blocker)"),
    },
    _add_jira_status,
)
LINEAR = CsvTool(
    "Linear",
    {
        "key": ("ID",),
        "alias": ("UUID",),
        "project": ("Team",),
        "title": ("Title",),
        "description": ("Description",),
        "priority": ("Priority",),
        "assignee": ("Assignee",),
        "parent": ("Parent issue",),
        "status": ("Status",),
        "created": ("Created",),
        "updated": ("Updated",),
        "due": ("Due Date",),
        "started": ("Started",),
        "finished": ("Completed", "Canceled"),
        "cancelled": ("Canceled",),
        "archived": ("Archived",),
        "blocked_by": ("Blocked by",),
        "blocks": ("Blocking", "Blocks"),
    },
    _add_linear_status,
)
COLUMN_NAMES = [
    name for tool in (JIRA, LINEAR) for names in tool.columns.values() for name in names
]


def read_csv_export(tool: CsvTool, path: Path) -> Iterator[Issue]:
    with open_table(path, COLUMN_NAMES) as (header, rows):
        # Spreadsheets and data frames number a repeated column, as in `Labels.1`.
        keys = [name_key(column).rstrip("0123456789") for column in header]
        places = {
            field: [(n, at) for n in names for at, key in enumerate(keys) if key == name_key(n)]
            for field, names in tool.columns.items()
        }
        width = len(header)
        for row in rows:
            if len(row.cells) == width < len(header):  # Some Linear exports have no last cell.
                row = row._replace(problem=None)
            if row.problem and not row.is_ended:
                raise truncated_row_error(row.line)
            width, texts = len(row.cells), dict(enumerate(row.cells))
            cells = {
                field: [(name, text) for name, at in columns if (text := tidy(texts.get(at)))]
                for field, columns in places.items()
                if columns
            }
            yield _to_issue(
                tool, cells, Issue(row.line, field_count=len(cells), problem=row.problem)
            )
    # Without the assignee, a person's task would be offered to agents.
    required = ("key", "status", "assignee")
    if missing := [tool.columns[field][0] for field in required if not places[field]]:
        raise RefusedExportError(
            f"a required column is missing: {', '.join(missing)}; add it to the {tool.name} export"
        )


def _to_issue(tool: CsvTool, cells: Cells, issue: Issue) -> Issue:
    for field in (*_TEXTS, "project_name"):
        setattr(issue, field, _FORMULA_GUARD.sub("", _first(cells, field)))
    issue.id, issue.project = issue.key, issue.project or issue.key.rpartition("-")[0]
    assignee = _first(cells, "assignee")
    issue.assignee = "" if assignee.lower() == "unassigned" else assignee
    issue.dates = {field: cells[field][0] for field in _DATES if cells.get(field)}
    issue.blocked_by, issue.blocks = (
        [name for _, text in cells.get(field, ()) for name in re.findall(r"[^,;\s]+", text)]
        for field in ("blocked_by", "blocks")
    )
    tool.add_status(issue, cells)
    missing = [field for field in ("key", "status", "project") if not getattr(issue, field)]
    missing += ["created"] if cells.get("created") == [] else []  # It may have no column.
    if missing and not issue.problem:
        issue.problem = f"{tool.columns[missing[0]][0]} is missing"
    return issue
