"""Recognise which tool wrote a file, from its content, and read the file's issues."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from pipelines.core.text import name_key
from pipelines.flow.exports import table_named_by
from pipelines.flow.reading import RefusedExportError
from pipelines.flow.schemas import TRACKER_TABLES
from pipelines.flow.trackers.csv_exports import COLUMN_NAMES, JIRA, LINEAR, read_csv_export
from pipelines.flow.trackers.dates import parse_dates
from pipelines.flow.trackers.github import read_github_export
from pipelines.flow.trackers.issue import Issue
from pipelines.ingest.csv_rows import read_csv

_HEAD_BYTES = 1024 * 1024
_NOT_AN_EXPORT = (
    "it is not a CSV file with Jira's column Issue key or Linear's columns Team and Title, nor JSON"
    " with GitHub's fields number and url; export it again in English, or move it out of the folder"
)


def reader_of(path: Path) -> Callable[[Path], Iterator[Issue]] | None:
    """Return the reader for a tool's export, or None for any other file."""
    try:
        with path.open("rb") as file:  # Without NULs, UTF-16 is recognised, and its reader refuses.
            head = file.read(_HEAD_BYTES).replace(b"\0", b"").decode(errors="ignore")
        head, table = head.lstrip("\ufeff \t\r\n"), table_named_by(path)
        if is_json := bool(re.match(r'[\[{]\s*(["\[\]{]|$)', head)):
            header = re.findall(r'"(\w+)"\s*:', head)
        else:
            header, _ = read_csv(io.StringIO(head, newline=""), COLUMN_NAMES)
    except (OSError, RefusedExportError):
        return None
    names = set(map(name_key, header))
    if table and (path.suffix.lower() == ".parquet" or _is_own_table(table, names)):
        return None
    if is_json:
        is_github = "number" in names or "/issues/" in head or re.fullmatch(r"[\[\]\s]+", head)
        return read_github_export if is_github or (not table and "state" in names) else None
    if names & {"issuekey", "workitemkey"} or (not table and {"summary", "status"} <= names):
        return partial(read_csv_export, JIRA)
    shared = names & {"id", "team", "title", "status", "created"}
    is_linear = {"team", "title"} <= names or (not table and len(shared) >= 4)
    return partial(read_csv_export, LINEAR) if is_linear else None


def _is_own_table(table: str, names: set[str]) -> bool:
    required = TRACKER_TABLES[table].required
    return names.issuperset(map(name_key, required)) and not (
        required == ["id"] and names & {"status", "state"} and names & {"title", "summary"}
    )


def read_issues(path: Path, name: str) -> list[Issue]:
    """Read one export. Raises RefusedExportError unless it is empty or has a usable issue."""
    try:
        if not (reader := reader_of(path)):
            path.open("rb").close()  # The cause may be that the file cannot be opened.
            raise RefusedExportError(_NOT_AN_EXPORT)
        issues = list(reader(path))
    except OSError as error:
        raise RefusedExportError(f"it cannot be read: {error.strerror or error}") from None
    parse_dates(issues)
    for issue in issues:
        issue.file = name
    if issues and all(issue.problem for issue in issues):
        first = issues[0]
        raise RefusedExportError(f"it has no usable row (line {first.line}: {first.problem})")
    return issues


def latest_copies(issues: Iterable[Issue]) -> list[Issue]:
    """Keep the last updated copy of each issue, then the one with most fields, then the last."""
    latest: dict[object, Issue] = {}
    for issue in issues:
        name = issue.id or (issue.file, issue.line)
        kept = latest.get(name, issue)
        new, old = issue.times.get("updated"), kept.times.get("updated")
        if not (new and old and (new, issue.field_count) < (old, kept.field_count)):
            latest[name] = issue
    return list(latest.values())
