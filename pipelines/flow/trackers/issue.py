"""The one shape that each tool's export is mapped to."""

from dataclasses import dataclass, field
from datetime import datetime

from pipelines.core.text import normalise_id

# The `line` of a raw row that comes from a tool's export, and not from a file of its own table.
NO_LINE = 0
_BLANKS = ("NULL", "\\N", "#N/A", "N/A", "-")


@dataclass(slots=True)
class Issue:
    line: int
    id: str = ""
    key: str = ""
    alias: str = ""  # The tool's internal id, by which links and parents may name the issue.
    project: str = ""
    project_name: str = ""
    title: str = ""
    description: str = ""
    type: str = ""
    priority: str = ""
    assignee: str = ""
    parent: str = ""
    status: str = ""
    category: str = ""  # In the tool's words, until `settle_statuses` has run.
    resolution: str = ""
    is_archived: bool = False
    blocked_by: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    done_blockers: list[str] = field(default_factory=list)  # Those that the issue says are done.
    # Both by `created`, `updated`, `due`, `started` and `finished`. A date is (column, text).
    dates: dict[str, tuple[str, str]] = field(default_factory=dict)
    times: dict[str, datetime] = field(default_factory=dict)
    field_count: int = 0  # How many fields the export has.
    problem: str | None = None
    file: str = ""


def tidy(value: object) -> str:
    """Return a cell as trimmed text, which is empty for the ways that tools write no value."""
    text = normalise_id(str("" if value is None else value).replace("\xa0", " ").replace("\0", ""))
    return "" if text in _BLANKS else text
