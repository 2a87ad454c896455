"""The ``closeout board`` commands, which set up the task board and manage its tokens."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from pipelines.answers.widgets import Columns, Table
from pipelines.board import tokens
from pipelines.board.board import Board
from pipelines.board.callers import ROLES
from pipelines.board.calls import CREATE_PROJECT
from pipelines.board.history import audit_entries
from pipelines.board.session import Session, agent_class_of_email
from pipelines.cli.board_client import local_caller
from pipelines.cli.options import AsJson, Directory, command_group
from pipelines.cli.output import print_answer, print_line, print_waiting, warn
from pipelines.cli.tasks import command_for
from pipelines.core.json import Json
from pipelines.core.settings import load_settings
from pipelines.core.text import pluralize
from pipelines.flow.exports import export_files
from pipelines.flow.vocabulary import CATEGORIES
from pipelines.operations.boards import open_board

app = command_group()
token_app = command_group("Manage the tokens that give access to the board.")
app.add_typer(token_app, name="token")

_AUDIT_COLUMNS: Columns[Json] = {
    "When": lambda entry: entry["at"],
    "Who": lambda entry: entry["userName"] or "",
    "What": lambda entry: entry["action"],
    "On": lambda entry: entry["taskKey"] or entry["taskId"] or entry["projectId"] or "",
}
_TOKEN_COLUMNS: Columns[Json] = {
    "Id": lambda token: token["id"],
    "User": lambda token: token["email"] or "",
    "Role": lambda token: token["role"],
    "Projects": lambda token: ", ".join(token["projects"]) or "all",
    "Created": lambda token: token["createdAt"],
    "Revoked": lambda token: token["revokedAt"] or "no, but suspended" * bool(token["suspendedAt"]),
}


def _print_list(rows: list[Json], columns: Columns[Json], as_json: bool, empty: str) -> None:
    print_answer(
        rows, as_json, lambda _: Table.of(rows, columns, text_columns=len(columns), empty=empty)
    )


@app.command()
def init(directory: Directory = None) -> None:
    """Create an empty board, or upgrade an existing board."""
    settings = load_settings(directory)
    print_line(f"The board is in {Board(settings, may_create=True).store.name}.")
    print_line("Next, run `closeout board project ID` and `closeout board token create`.")
    if export_files(settings.folder):
        tracker = settings.folder.tracker
        warn(f"{tracker} is no longer read. Import its tasks with `closeout board import`.")


@app.command("import")
def import_(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder with tasks.csv.")],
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
    report = import_export(settings, folder, skip_bad_rows=skip_bad_rows, on_wait=print_waiting)
    counts = (pluralize(n, name.removesuffix("s")) for name, n in vars(report.imported).items())
    print_line(f"Imported {', '.join(counts)}. Closeout now reads the board instead of exports.")
    columns: Columns[Json] = {
        "Project": lambda status: status["project_id"],
        "Status": lambda status: status["name"],
        "Read as": _describe_status,
    }
    _print_list(report.statuses, columns, False, "There is no status.")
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
        "name not known": not status["is_known"],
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
    with _manager_session(directory, "read the audit") as session:
        entries = audit_entries(session, task, limit)
    _print_list(entries, _AUDIT_COLUMNS, as_json, "Nothing has changed yet.")


@token_app.command()
def create(
    user: Annotated[
        str, typer.Option(metavar="EMAIL", help="For an agent, use agent+CLASS@DOMAIN.")
    ],
    role: Annotated[
        str, typer.Option("--role", metavar="ROLE", help=f"One of {', '.join(ROLES)}.")
    ],
    project: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Allow only this project. Repeatable.")
    ] = None,
    directory: Directory = None,
) -> None:
    """Create a token, and its user if needed. It is printed only once."""
    with _manager_session(directory, "make a token") as session:
        token = tokens.create_token(session, user, role, project or ())
    print_line(token)
    email = user.strip().lower()
    if email.startswith("agent+") and not agent_class_of_email(email, session.flow):
        warn(
            f"{email} counts as a person, so the limits on agents do not apply. Agents' addresses"
            " end in"
            f" @{session.flow.agent_domain}, which is [flow] agent_domain."
        )


@token_app.command("list")
def list_(as_json: AsJson = False, directory: Directory = None) -> None:
    """List each token's id, user, role and projects."""
    with _manager_session(directory, "list tokens") as session:
        rows = tokens.list_tokens(session)
    _print_list(rows, _TOKEN_COLUMNS, as_json, "There is no token yet.")


@token_app.command()
def resume(as_json: AsJson = False, directory: Directory = None) -> None:
    """Reactivate and list the suspended tokens. Revoked tokens stay revoked."""
    with _manager_session(directory, "resume tokens") as session:
        rows = tokens.resume_tokens(session)
    _print_list(rows, _TOKEN_COLUMNS, as_json, "No token is suspended.")
    if rows and not as_json:
        print_line("These tokens work again. To revoke one, run `closeout board token revoke ID`.")


@token_app.command()
def suspend(directory: Directory = None) -> None:
    """Disable all tokens until `token resume`. A restore does this too."""
    with _manager_session(directory, "suspend tokens") as session:
        count = tokens.suspend_tokens(session.connection, session.now)
        session.audit("tokens.suspended")
    print_line(f"Suspended {pluralize(count, 'token')}.")


@token_app.command()
def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="An id from `token list`.")],
    directory: Directory = None,
) -> None:
    """Revoke a token, and sign out the browsers that use it."""
    with _manager_session(directory, "revoke a token") as session:
        revoked = tokens.revoke_token(session, token_id)
    print_line(f"Revoked {revoked}.")


@contextmanager
def _manager_session(directory: Path | None, what: str) -> Iterator[Session]:
    settings = load_settings(directory)
    board, caller = open_board(settings), local_caller(settings.folder)
    caller.require_manager_of_all_projects(what)
    with board.writing(caller) as session:
        yield session
