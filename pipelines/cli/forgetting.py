"""`closeout forget`."""

from typing import Annotated

import typer

from pipelines.cli.options import Directory
from pipelines.cli.output import say, say_waiting
from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings, load_settings
from pipelines.core.text import counted, printable, tidy_id, tidy_word
from pipelines.forgetting.people import HALF_FORGOTTEN, is_someone_half_forgotten
from pipelines.warehouse.snapshots import last_clock


def forget(
    requester: Annotated[str, typer.Option(metavar="ID", help="Such as slack:U1.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    directory: Directory = None,
) -> None:
    """Replace a person's id with `forgotten`, for good, and refresh. It changes no total."""
    from pipelines.forgetting.erasing.steps import ask_to_forget

    settings = load_settings(directory)
    _refuse_a_name(settings, requester)
    found = ask_to_forget(settings, requester, say_waiting, dry_run=dry_run)
    places = (
        f"{counted(found.events, 'event')}, {counted(found.quarantined, 'quarantined line')},"
        f" the values given for {counted(found.given, 'file')}, and"
        f" {counted(found.files, 'pulled or received file')}"
        + (f"; in {counted(found.tracker_rows, 'tracker row')}" if found.tracker_rows else "")
        + ("; on the board" if found.is_on_board else "")
    )
    has_succeeded = True
    if dry_run:
        say(f"Would forget the id in {places}. Nothing was changed.")
    else:
        from pipelines.cli.refresh_run import run_refresh

        # The clock stays, so that nothing else changes.
        has_succeeded = run_refresh(settings, as_of=last_clock(settings.folder))
        if is_someone_half_forgotten(settings.folder):
            raise CloseoutError(HALF_FORGOTTEN)
        say(f"Forgot the id in {places}. It is replaced whenever it comes again, too.")
    if not any(vars(found).values()):
        say("Nothing has this id. Check its spelling and case, unless it was forgotten before.")
    if found.users_files:
        say("These files of yours hold the id. They are not changed, and a load ignores it:")
    for path in found.users_files:
        say(f"  - {printable(str(path))}")
    say("These are left as they are, and may still hold it:")
    if settings.site:
        own = "" if has_succeeded else "this site's rows in ClickHouse, until a refresh succeeds; "
        say(f"  - {own}other sites, each of which must forget it too")
        say("  - ClickHouse's own query log and backups")
    for place in _left(settings):
        say(f"  - {place}")
    raise typer.Exit(not has_succeeded)


def _refuse_a_name(settings: Settings, typed: str) -> None:
    """Pages show names, and to forget a name would leave the id where it is."""
    ids = [key for key, name in settings.names.items() if tidy_word(name) == tidy_word(typed)]
    if ids and tidy_id(typed) not in settings.names:
        raise CloseoutError(f"{typed!r} is a name in [names]. Give the id: {' or '.join(ids)}.")


def _left(settings: Settings) -> list[str]:
    is_in_postgres = settings.folder.has_board and not settings.folder.board_store.exists()
    return [
        "older backups and exports that you keep elsewhere",
        *["PostgreSQL's own write-ahead log and backups"] * is_in_postgres,
        "file paths, repository names, run ids, and the keys of agents and tasks",
        "your producers' own stores, and messages and checks that were already sent",
    ]
