"""The ``closeout token`` commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from pipelines.answers.widgets import Columns, Table
from pipelines.board import tokens
from pipelines.board.callers import ROLES, SENDER
from pipelines.board.session import Session, agent_class_of_email
from pipelines.cli.board_client import local_caller
from pipelines.cli.options import AsJson, Command, Directory, command_group
from pipelines.cli.output import print_answer, print_line, warn
from pipelines.core.json import Json
from pipelines.core.settings import load_settings
from pipelines.core.text import pluralize
from pipelines.operations.boards import open_tokens

app = command_group()

_COLUMNS: Columns[Json] = {
    "Id": lambda token: token["id"],
    "User": lambda token: token["email"] or "",
    "Role": lambda token: token["role"] + ", shared" * token["isShared"],
    "Projects": lambda token: ", ".join(token["projects"]) or "all" * (token["role"] != SENDER),
    "Created": lambda token: token["createdAt"],
    "Revoked": lambda token: token["revokedAt"] or "no, but suspended" * bool(token["suspendedAt"]),
}


def print_list(rows: list[Json], columns: Columns[Json], as_json: bool, empty: str) -> None:
    print_answer(
        rows, as_json, lambda _: Table.of(rows, columns, text_columns=len(columns), empty=empty)
    )


@app.command(cls=Command)
def create(
    user: Annotated[
        str,
        typer.Option(
            metavar="ID", help="An id or e-mail address. For a board's agent, agent+CLASS@DOMAIN."
        ),
    ],
    role: Annotated[
        str, typer.Option("--role", metavar="ROLE", help=f"One of {', '.join(ROLES)}.")
    ],
    shared: Annotated[
        bool,
        typer.Option("--shared", help="A sender for many people, such as CI. It reads nothing."),
    ] = False,
    project: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Allow only this project. Repeatable.")
    ] = None,
    directory: Directory = None,
) -> None:
    """Create a token, and its user if needed. It is printed only once."""
    tokens.check_new_token(user, role, project or (), is_shared=shared)  # Before a store exists.
    with manager_session(directory, "make a token", may_create=True) as session:
        token = tokens.create_token(session, user, role, project or (), is_shared=shared)
        roles = [row["role"] for row in tokens.list_tokens(session)]
    print_line(token)
    if roles[-1] == SENDER and roles.count(SENDER) == 1:
        warn(
            "The receiver is now on, and reading needs a token, also on this machine. Create one"
            " with --role reader. If `closeout up` is running with Dagster's UI, which has no"
            " login, restart it."
        )
    email = user.strip().lower()
    if email.startswith("agent+") and not agent_class_of_email(email, session.flow):
        warn(
            f"{email} counts as a person, so the limits on agents do not apply. Agents' addresses"
            f" end in @{session.flow.agent_domain}, which is [flow] agent_domain."
        )


@app.command("list")
def list_(as_json: AsJson = False, directory: Directory = None) -> None:
    """List each token's id, user, role and projects."""
    rows = []
    if load_settings(directory).folder.has_tokens:
        with manager_session(directory, "list tokens") as session:
            rows = tokens.list_tokens(session)
    print_list(rows, _COLUMNS, as_json, "There is no token yet.")


@app.command()
def resume(as_json: AsJson = False, directory: Directory = None) -> None:
    """Reactivate and list the suspended tokens. Revoked tokens stay revoked."""
    with manager_session(directory, "resume tokens") as session:
        rows = tokens.resume_tokens(session)
    print_list(rows, _COLUMNS, as_json, "No token is suspended.")
    if rows and not as_json:
        print_line("These tokens work again. To revoke one, run `closeout token revoke ID`.")


@app.command()
def suspend(directory: Directory = None) -> None:
    """Disable all tokens until `token resume`. A restore does this too."""
    with manager_session(directory, "suspend tokens") as session:
        count = tokens.suspend_tokens(session.connection, session.now)
        session.audit("tokens.suspended")
    print_line(f"Suspended {pluralize(count, 'token')}.")


@app.command()
def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="An id from `token list`.")],
    directory: Directory = None,
) -> None:
    """Revoke a token, and sign out the browsers that use it. What it sent still counts."""
    with manager_session(directory, "revoke a token") as session:
        revoked = tokens.revoke_token(session, token_id)
    print_line(f"Revoked {revoked}.")


@contextmanager
def manager_session(
    directory: Path | None, what: str, *, may_create: bool = False
) -> Iterator[Session]:
    settings = load_settings(directory)
    caller = local_caller(settings.folder)
    caller.require_manager_of_all_projects(what)
    with open_tokens(settings, may_create=may_create).writing(caller) as session:
        yield session
