"""The commands that change what was loaded, and then refresh."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.cli.options import Directory, DryRun, command_group
from pipelines.cli.output import print_line, print_waiting
from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings, load_settings
from pipelines.core.text import pluralize, printable, tidy_id, tidy_word
from pipelines.forgetting.people import UNFINISHED_FORGET_MESSAGE, has_unfinished_forget
from pipelines.warehouse.snapshots import last_clock

quarantine = command_group()
Loaded = Annotated[Path, typer.Argument(help="A file that was loaded. It need not exist now.")]


def _refresh(settings: Settings) -> bool:
    """The clock stays, so that nothing changes but what was corrected."""
    from pipelines.cli.refresh_run import run_refresh

    return run_refresh(settings, as_of=last_clock(settings.folder))


def unload(
    file: Loaded,
    dry_run: DryRun = False,
    undo: Annotated[bool, typer.Option("--undo", help="Bring the file's events back.")] = False,
    directory: Directory = None,
) -> None:
    """Take a file's events out of the numbers. Nothing is deleted."""
    from pipelines.ingest.unloading import set_unloaded
    from pipelines.operations.warehouse_format import open_warehouse

    settings = load_settings(directory)
    with open_warehouse(settings.folder, print_waiting) as warehouse:
        change = set_unloaded(warehouse, settings.folder, file, unloaded=not undo, dry_run=dry_run)
    done, would = ("Brought back", "Would bring back") if undo else ("Took out", "Would take out")
    print_line(
        f"{would if dry_run else done} {pluralize(change.events, 'event')} and"
        f" {change.quarantined:,} quarantined of {change.file}."
        f" {change.shared:,} more came in another file too, and count either way."
    )
    if not dry_run:
        raise typer.Exit(not _refresh(settings))


@quarantine.command()
def dismiss(
    file: Loaded,
    line: Annotated[
        int | None, typer.Option(min=1, max=2**63 - 1, help="By default all its lines.")
    ] = None,
    directory: Directory = None,
) -> None:
    """Resolve a file's entries by hand. They stay in the export."""
    from pipelines.ingest.dismiss_entries import dismiss as dismiss_entries
    from pipelines.operations.warehouse_format import open_warehouse

    settings = load_settings(directory)
    with open_warehouse(settings.folder, print_waiting) as warehouse:
        entries = dismiss_entries(warehouse, settings.folder, file, line)
    print_line(f"Dismissed {pluralize(entries, 'bad line')}.")
    raise typer.Exit(not _refresh(settings))


def forget(
    requester: Annotated[str, typer.Option(metavar="ID", help="Such as slack:U1.")],
    dry_run: DryRun = False,
    directory: Directory = None,
) -> None:
    """Replace a person's id with `forgotten`, for good, and refresh. It changes no total."""
    from pipelines.forgetting.erasing.steps import request_forget

    settings = load_settings(directory)
    _refuse_a_name(settings, requester)
    found = request_forget(settings, requester, print_waiting, dry_run=dry_run)
    places = (
        f"{pluralize(found.events, 'event')}, {pluralize(found.quarantined, 'quarantined line')},"
        f" the values given for {pluralize(found.given, 'file')}, and"
        f" {pluralize(found.files, 'pulled or received file')}"
        + (f"; in {pluralize(found.tracker_rows, 'tracker row')}" if found.tracker_rows else "")
        + ("; on the board" if found.is_on_board else "")
    )
    has_succeeded = True
    if dry_run:
        print_line(f"Would forget the id in {places}. Nothing was changed.")
    else:
        has_succeeded = _refresh(settings)
        if has_unfinished_forget(settings.folder):
            raise CloseoutError(UNFINISHED_FORGET_MESSAGE)
        print_line(f"Forgot the id in {places}. It is replaced whenever it comes again, too.")
    if not any(vars(found).values()):
        print_line(
            "Nothing has this id. Check its spelling and case, unless it was forgotten before."
        )
    if found.users_files:
        print_line("These files of yours hold the id. They are not changed, and a load ignores it:")
    for path in found.users_files:
        print_line(f"  - {printable(str(path))}")
    print_line("These are left as they are, and may still hold it:")
    if settings.site:
        own = "" if has_succeeded else "this site's rows in ClickHouse, until a refresh succeeds; "
        print_line(f"  - {own}other sites, each of which must forget it too")
        print_line("  - ClickHouse's own query log and backups")
    for place in _left(settings):
        print_line(f"  - {place}")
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
