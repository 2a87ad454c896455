"""``closeout board``."""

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
token_app = command_group("Who may use the board.")
app.add_typer(token_app, name="token")

_AUDIT: Columns[Json] = {
    "When": lambda entry: entry["at"],
    "Who": lambda entry: entry["userName"] or "",
    "What": lambda entry: entry["action"],
    "On": lambda entry: entry["taskKey"] or entry["taskId"] or entry["projectId"] or "",
}
_TOKENS: Columns[Json] = {
    "Id": lambda token: token["id"],
    "User": lambda token: token["email"] or "",
    "Role": lambda token: token["role"],
    "Projects": lambda token: ", ".join(token["projects"]) or "all",
    "Created": lambda token: token["createdAt"],
    "Revoked": lambda token: token["revokedAt"] or "no, but suspended" * bool(token["suspendedAt"]),
}


def _print_list(rows: list[Json], columns: Columns[Json], as_json: bool, empty: str) -> None:
    print_answer(rows, as_json, lambda _: Table.of(rows, columns, texts=len(columns), empty=empty))


@app.command()
def init(directory: Directory = None) -> None:
    """Start an empty board, or bring an existing one's format up to date."""
    settings = load_settings(directory)
    print_line(f"The board is in {Board(settings, may_create=True).store.name}.")
    print_line("Next, `closeout board project ID` and `closeout board token create`.")
    if export_files(settings.folder):
        tracker = settings.folder.tracker
        warn(f"{tracker} is no longer read. `closeout board import` brings its tasks.")


@app.command("import")
def import_(
    folder: Annotated[Path, typer.Argument(help="A tracker's export: tasks.csv, and the rest.")],
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Import the rest, and list them.")
    ] = False,
    directory: Directory = None,
) -> None:
    """Put a tracker's export, and the history that was loaded before, on the board."""
    from pipelines.answers.flow import findings_text
    from pipelines.operations.board_import import import_export

    settings = load_settings(directory)
    local_caller(settings.folder).require_manager_of_all_projects("import")
    report = import_export(settings, folder, skip_bad_rows=skip_bad_rows, on_wait=print_waiting)
    counts = (pluralize(n, name.removesuffix("s")) for name, n in vars(report.imported).items())
    print_line(f"Imported {', '.join(counts)}. From now on the board is read, and no export.")
    columns: Columns[Json] = {
        "Project": lambda status: status["project_id"],
        "Status": lambda status: status["name"],
        "Read as": _reading,
    }
    _print_list(report.statuses, columns, False, "There is no status.")
    if not all(status["is_known"] for status in report.statuses):
        print_line(
            "To change how a status is read, give its category in PUT /api/projects/ID/statuses."
        )
    warn(*(f"skipped {row}" for row in report.skipped))
    warn(*(f"{warning['description']} {findings_text(warning)}" for warning in report.warnings))


def _reading(status: Json) -> str:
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
    task: Annotated[str | None, typer.Option(metavar="ID", help="Its key, or its id.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The latest so many.")] = 100,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Who changed what, and when."""
    with _managing(directory, "read the audit") as session:
        entries = audit_entries(session, task, limit)
    _print_list(entries, _AUDIT, as_json, "Nothing has changed yet.")


@token_app.command()
def create(
    user: Annotated[str, typer.Option(metavar="EMAIL", help="An agent's is agent+CLASS@DOMAIN.")],
    role: Annotated[str, typer.Option(help=f"One of {', '.join(ROLES)}.")],
    project: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this project. Repeatable.")
    ] = None,
    directory: Directory = None,
) -> None:
    """Print a new token, this once. The user is added if need be."""
    with _managing(directory, "make a token") as session:
        token = tokens.create_token(session, user, role, project or ())
    print_line(token)
    email = user.strip().lower()
    if email.startswith("agent+") and not agent_class_of_email(email, session.flow):
        warn(
            f"{email} counts as a person, whom no gate stops. Agents' addresses end in"
            f" @{session.flow.agent_domain}, which is [flow] agent_domain."
        )


@token_app.command("list")
def list_(as_json: AsJson = False, directory: Directory = None) -> None:
    """Every token's id, user, role and projects."""
    with _managing(directory, "list tokens") as session:
        listed = tokens.list_tokens(session)
    _print_list(listed, _TOKENS, as_json, "There is no token yet.")


@token_app.command()
def resume(as_json: AsJson = False, directory: Directory = None) -> None:
    """Turn on the tokens that a restore suspended, and list them. Revoked ones stay off."""
    with _managing(directory, "resume tokens") as session:
        listed = tokens.resume_tokens(session)
    _print_list(listed, _TOKENS, as_json, "No token is suspended.")
    if listed and not as_json:
        print_line(
            "These work again. End any that should not with `closeout board token revoke ID`."
        )


@token_app.command()
def suspend(directory: Directory = None) -> None:
    """Turn every token off until `token resume`. `closeout restore` does this by itself."""
    with _managing(directory, "suspend tokens") as session:
        count = tokens.suspend_tokens(session.connection, session.now)
        session.audit("tokens.suspended")
    print_line(f"Suspended {pluralize(count, 'token')}.")


@token_app.command()
def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="From `token list`.")],
    directory: Directory = None,
) -> None:
    """End a token, and every browser's sign-in with it."""
    with _managing(directory, "revoke a token") as session:
        revoked = tokens.revoke_token(session, token_id)
    print_line(f"Revoked {revoked}.")


@contextmanager
def _managing(directory: Path | None, what: str) -> Iterator[Session]:
    settings = load_settings(directory)
    board, caller = open_board(settings), local_caller(settings.folder)
    caller.require_manager_of_all_projects(what)
    with board.writing(caller) as session:
        yield session
