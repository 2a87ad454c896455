"""The ``closeout board`` commands, which set up the task board."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.answers.widgets import Columns
from pipelines.board.board import Board
from pipelines.board.calls import CREATE_PROJECT
from pipelines.board.history import audit_entries
from pipelines.cli.board_client import local_caller
from pipelines.cli.options import AsJson, Directory, command_group
from pipelines.cli.output import print_line, print_waiting, warn
from pipelines.cli.tasks import command_for
from pipelines.cli.tokens import app as token_app
from pipelines.cli.tokens import manager_session, print_list
from pipelines.core.json import Json
from pipelines.core.settings import load_settings
from pipelines.core.text import pluralize
from pipelines.flow.exports import export_files
from pipelines.flow.vocabulary import CATEGORIES

app = command_group()
app.add_typer(token_app, name="token", help="The same as `closeout token`.")

_AUDIT_COLUMNS: Columns[Json] = {
    "When": lambda entry: entry["at"],
    "Who": lambda entry: entry["userName"] or "",
    "What": lambda entry: entry["action"],
    "On": lambda entry: entry["taskKey"] or entry["taskId"] or entry["projectId"] or "",
}


@app.command()
def init(directory: Directory = None) -> None:
    """Create an empty board, or upgrade an existing board."""
    settings = load_settings(directory)
    print_line(f"The board is in {Board(settings, may_create=True).store.name}.")
    print_line("Next, run `closeout board project ID` and `closeout token create`.")
    if export_files(settings.folder):
        tracker = settings.folder.tracker
        warn(f"{tracker} is no longer read. Import its tasks with `closeout board import`.")


@app.command("import")
def import_(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PATH", help="An export of Jira, Linear or GitHub, or a folder of exports."
        ),
    ],
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="List invalid rows and import the rest.")
    ] = False,
    directory: Directory = None,
) -> None:
    """Import a tracker's export and any loaded task history."""
    from pipelines.answers.flow import findings_text
    from pipelines.operations.board_import import import_export

    settings = load_settings(directory)
    local_caller(settings.folder).require_manager_of_all_projects("import")
    report = import_export(settings, path, skip_bad_rows=skip_bad_rows, on_wait=print_waiting)
    counts = (pluralize(n, name.removesuffix("s")) for name, n in vars(report.imported).items())
    print_line(f"Imported {', '.join(counts)}. Closeout now reads the board instead of exports.")
    if report.kept:
        print_line(f"Left {pluralize(report.kept, 'task')} unchanged that the board already had.")
    columns: Columns[Json] = {
        "Project": lambda status: status["project_id"],
        "Status": lambda status: status["name"],
        "Read as": _describe_status,
    }
    print_list(report.statuses, columns, False, "There is no status.")
    if not all(status["is_known"] for status in report.statuses):
        print_line(
            "To change how a status is read, give its category in PUT /api/projects/ID/statuses."
        )
    warn(*(f"skipped {row}" for row in report.skipped))
    warn(*(f"{warning['description']} {findings_text(warning)}" for warning in report.warnings))


def _describe_status(status: Json) -> str:
    meaning = "Done" if status["is_done"] else CATEGORIES[status["category"]]
    notes = {
        "not done for the queues": status["category"] == "done" and not status["is_done"],
        "in review": status["is_approval_ready"],
        "a claim moves a task here": status["is_claim_target"],
        "as the export says": not status["is_known"] and status["is_read_from_export"],
        "name not known": not (status["is_known"] or status["is_read_from_export"]),
        "added": status.get("is_added"),
    }
    return ", ".join([meaning, *(note for note, holds in notes.items() if holds)])


app.command()(command_for(CREATE_PROJECT))


@app.command()
def audit(
    task: Annotated[str | None, typer.Option(metavar="ID", help="Show only this task.")] = None,
    limit: Annotated[
        int, typer.Option(min=1, max=10**9, metavar="N", help="Show the latest N changes.")
    ] = 100,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """List who changed what on the board, and when."""
    with manager_session(directory, "read the audit") as session:
        entries = audit_entries(session, task, limit)
    print_list(entries, _AUDIT_COLUMNS, as_json, "Nothing has changed yet.")
