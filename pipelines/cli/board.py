"""``closeout board``, and ``closeout mcp``."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipelines.board.callers import ANONYMOUS, OPERATOR, ROLES
from pipelines.board.calls import CREATE_PROJECT
from pipelines.cli.board_client import local_caller
from pipelines.cli.options import AsJson, Directory, command_group
from pipelines.cli.output import complain, print_json, print_table, say, say_waiting
from pipelines.cli.tasks import command_for
from pipelines.core.json import Json
from pipelines.core.settings import load_settings
from pipelines.core.text import counted
from pipelines.core.times import utc_now
from pipelines.flow import wording
from pipelines.flow.exports import export_files
from pipelines.flow.vocabulary import CATEGORIES
from pipelines.operations.boards import open_board

if TYPE_CHECKING:
    from pipelines.board.session import Session

app = command_group("The live store that agents claim their tasks from.")
token_app = command_group("Who may use the board.")
app.add_typer(token_app, name="token")


@app.command()
def init(directory: Directory = None) -> None:
    """Start an empty board, or bring an existing one's format up to date."""
    from pipelines.board.board import Board

    settings = load_settings(directory)
    say(f"The board is in {Board(settings, may_create=True).store.name}.")
    say("Next, `closeout board project ID` and `closeout board token create`.")
    if export_files(settings.folder):
        tracker = settings.folder.tracker
        complain(f"warning: {tracker} is no longer read. `closeout board import` brings its tasks.")


@app.command("import")
def import_(
    folder: Annotated[Path, typer.Argument(help="A tracker's export: tasks.csv, and the rest.")],
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Import the rest, and list them.")
    ] = False,
    directory: Directory = None,
) -> None:
    """Put a tracker's export, and the history that was loaded before, on the board."""
    from pipelines.operations.board_import import import_export

    settings = load_settings(directory)
    local_caller(settings.folder).require_whole_manager("import")
    report = import_export(settings, folder, skip_bad_rows=skip_bad_rows, on_wait=say_waiting)
    counts = (counted(n, name.removesuffix("s")) for name, n in vars(report.imported).items())
    say(f"Imported {', '.join(counts)}. From now on the board is read, and no export.")
    _print_statuses(report.statuses)
    for row in report.skipped:
        complain(f"warning: skipped {row}")
    for warning in report.warnings:
        complain(f"warning: {warning['description']} {wording.findings(warning)}")


def _print_statuses(statuses: list[Json]) -> None:
    def reading(status: Json) -> str:
        meaning = "Done" if status["is_done"] else CATEGORIES[status["category"]]
        notes = {
            "not done for the queues": status["category"] == "done" and not status["is_done"],
            "in review": status["is_approval_ready"],
            "a claim moves a task here": status["is_claim_target"],
            "name not known": not status["is_known"],
            "added": status.get("is_added"),
        }
        return ", ".join([meaning, *(note for note, holds in notes.items() if holds)])

    rows = [(status["project_id"], status["name"], reading(status)) for status in statuses]
    print_table(None, ["Project", "Status", "Read as"], rows, texts=3)
    if not all(status["is_known"] for status in statuses):
        say("To change how a status is read, give its category in PUT /api/projects/ID/statuses.")


app.command()(command_for(CREATE_PROJECT))


@app.command()
def audit(
    task: Annotated[str | None, typer.Option(metavar="ID", help="Its key, or its id.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The latest so many.")] = 100,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Who changed what, and when."""
    from pipelines.board.history import audit_entries

    with _managing(directory, "read the audit") as session:
        entries = audit_entries(session, task, limit)
    if as_json:
        print_json(entries)
        return
    rows = (
        (e["at"], e["userName"], e["action"], e["taskKey"] or e["taskId"] or e["projectId"])
        for e in entries
    )
    print_table(None, ["When", "Who", "What", "On"], rows, texts=4)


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
    from pipelines.board.session import own_class
    from pipelines.board.tokens import create_token

    with _managing(directory, "make a token") as session:
        token = create_token(session, user, role, project or ())
    say(token)
    email = user.strip().lower()
    if email.startswith("agent+") and not own_class(email, session.flow):
        complain(
            f"warning: {email} counts as a person, whom no gate stops. Agents' addresses end in"
            f" @{session.flow.agent_domain}, which is [flow] agent_domain."
        )


@token_app.command("list")
def list_(as_json: AsJson = False, directory: Directory = None) -> None:
    """Every token's id, user, role and projects."""
    from pipelines.board.tokens import list_tokens

    with _managing(directory, "list tokens") as session:
        tokens = list_tokens(session)
    _print_tokens(tokens, as_json, "There is no token yet.")


@token_app.command()
def resume(as_json: AsJson = False, directory: Directory = None) -> None:
    """Turn on the tokens that a restore suspended, and list them. Revoked ones stay off."""
    from pipelines.board.tokens import resume_tokens

    with _managing(directory, "resume tokens") as session:
        tokens = resume_tokens(session)
    _print_tokens(tokens, as_json, "No token is suspended.")
    if tokens and not as_json:
        say("These work again. End any that should not with `closeout board token revoke ID`.")


@token_app.command()
def suspend(directory: Directory = None) -> None:
    """Turn every token off until `token resume`. `closeout restore` does this by itself."""
    from pipelines.board.tokens import suspend_tokens

    with _managing(directory, "suspend tokens") as session:
        count = suspend_tokens(session.connection, session.now)
        session.audit("tokens.suspended")
    say(f"Suspended {counted(count, 'token')}.")


def _print_tokens(tokens: list[Json], as_json: bool, when_empty: str) -> None:
    if as_json:
        print_json(tokens)
        return
    rows = [
        (
            t["id"],
            t["email"],
            t["role"],
            ", ".join(t["projects"]) or "all",
            t["createdAt"],
            t["revokedAt"] or ("no, but suspended" if t["suspendedAt"] else None),
        )
        for t in tokens
    ]
    print_table(None, ["Id", "User", "Role", "Projects", "Created", "Revoked"], rows, texts=6)
    if not rows:
        say(when_empty)


@token_app.command()
def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="From `token list`.")],
    directory: Directory = None,
) -> None:
    """End a token, and every browser's sign-in with it."""
    from pipelines.board.tokens import revoke_token

    with _managing(directory, "revoke a token") as session:
        revoked = revoke_token(session, token_id)
    say(f"Revoked {revoked}.")


def mcp(directory: Directory = None) -> None:
    """Serve MCP on standard input and output, as CLOSEOUT_BOARD_TOKEN's user, else read-only."""
    import anyio

    from pipelines.mcp.server import serve_stdio
    from pipelines.mcp.tools import Context

    def context() -> Context:
        settings = load_settings(directory)
        caller = local_caller(settings.folder)
        # The caller is an agent, so it never gets the operator's rights.
        return Context(settings, ANONYMOUS if caller == OPERATOR else caller, utc_now)

    context()  # A wrong token or setting is told now, and not at the first call.
    anyio.run(serve_stdio, context)


@contextmanager
def _managing(directory: Path | None, what: str) -> Iterator["Session"]:
    settings = load_settings(directory)
    board, caller = open_board(settings), local_caller(settings.folder)
    caller.require_whole_manager(what)
    with board.writing(caller) as session:
        yield session
