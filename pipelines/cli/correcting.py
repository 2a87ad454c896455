"""The commands that change what was loaded, and then refresh."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from pipelines.cli.options import Directory, DryRun, command_group
from pipelines.cli.output import print_line, print_waiting, warn
from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings, load_settings
from pipelines.core.text import normalise_id, normalise_name, pluralize, printable
from pipelines.forgetting.people import UNFINISHED_FORGET_MESSAGE, has_unfinished_forget
from pipelines.warehouse.snapshots import last_clock

quarantine = command_group()
_LOADED_FILE = "A loaded file, even if since deleted."


def _refresh_in_place(settings: Settings) -> bool:
    """Refresh without advancing the clock, so that only the correction changes the figures."""
    from pipelines.cli.refresh_run import run_refresh

    return run_refresh(settings, as_of=last_clock(settings.folder))


def _day_option(name: str, which: str) -> Any:
    text = f"With --sender: the {which} day of receipt, in UTC."
    return typer.Option(name, formats=["%Y-%m-%d"], metavar="DAY", help=text)


def unload(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help=_LOADED_FILE)] = None,
    sender: Annotated[
        str | None, typer.Option(metavar="ID", help="Take out what this user's tokens sent.")
    ] = None,
    first_day: Annotated[datetime | None, _day_option("--from", "first")] = None,
    last_day: Annotated[datetime | None, _day_option("--to", "last")] = None,
    dry_run: DryRun = False,
    undo: Annotated[bool, typer.Option("--undo", help="Bring the events back.")] = False,
    directory: Directory = None,
) -> None:
    """Exclude a file's or a sender's events from the figures. Nothing is deleted."""
    from pipelines.ingest.unloading import find_ledger_name, set_files_unloaded
    from pipelines.operations.sender_files import sender_files
    from pipelines.operations.warehouse_format import open_warehouse

    if (file is None) == (sender is None):
        raise CloseoutError("Name either a file or a --sender to unload.")
    if file and (first_day or last_day):
        raise CloseoutError("--from and --to go with --sender. A file is unloaded whole.")
    settings = load_settings(directory)
    folder, names, what = settings.folder, [], ""
    if sender is not None:
        days = [day.date() if day else None for day in (first_day, last_day)]
        files = sender_files(settings, sender, *days)
        # An unload ends where loading did, so first load what is waiting.
        if not (dry_run or undo or all(files.values())):
            _refresh_in_place(settings)  # It may fail a check, which the unload is meant to fix.
            files = sender_files(settings, sender, *days)
        if not (undo or all(files.values())):
            warn("Some of this sender's data is not loaded yet, and is not counted here.")
        names = list(files)
        what = f"the data from {printable(sender)}"
    with open_warehouse(folder, print_waiting) as warehouse:
        if file:
            names = [what := find_ledger_name(warehouse, folder, file)]
        change = set_files_unloaded(
            warehouse, folder, names, what, unloaded=not undo, dry_run=dry_run
        )
    done, would = ("Brought back", "Would bring back") if undo else ("Took out", "Would take out")
    print_line(
        f"{would if dry_run else done} {pluralize(change.events, 'event')} and"
        f" {change.quarantined:,} quarantined of {change.file}."
        f" {change.shared:,} more also came from another file, and count either way."
    )
    if not dry_run:
        raise typer.Exit(not _refresh_in_place(settings))


@quarantine.command()
def dismiss(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_LOADED_FILE)],
    line: Annotated[
        int | None, typer.Option(min=1, max=2**63 - 1, metavar="N", help="Dismiss only this line.")
    ] = None,
    directory: Directory = None,
) -> None:
    """Resolve a file's quarantined lines. They stay in the export."""
    from pipelines.ingest.dismiss_entries import dismiss as dismiss_entries
    from pipelines.operations.warehouse_format import open_warehouse

    settings = load_settings(directory)
    with open_warehouse(settings.folder, print_waiting) as warehouse:
        entries = dismiss_entries(warehouse, settings.folder, file, line)
    print_line(f"Dismissed {pluralize(entries, 'bad line')}.")
    raise typer.Exit(not _refresh_in_place(settings))


def forget(
    requester: Annotated[
        str, typer.Option(metavar="ID", help="The person's id, such as slack:U1.")
    ],
    dry_run: DryRun = False,
    directory: Directory = None,
) -> None:
    """Permanently replace a person's id with `forgotten`. Totals do not change."""
    from pipelines.forgetting.erasing.steps import request_forget

    settings = load_settings(directory)
    _refuse_display_name(settings, requester)
    matches = request_forget(settings, requester, print_waiting, dry_run=dry_run)
    store = "on the board" if settings.folder.has_board else "in the token store"
    places = (
        f"{pluralize(matches.events, 'event')},"
        f" {pluralize(matches.quarantined, 'quarantined line')},"
        f" the --set values of {pluralize(matches.files_with_values, 'file')}, and"
        f" {pluralize(matches.files, 'pulled or received file')}"
        + (f"; in {pluralize(matches.tracker_rows, 'tracker row')}" if matches.tracker_rows else "")
        + (f"; {store}" if matches.is_on_board else "")
    )
    has_succeeded = True
    if dry_run:
        print_line(f"Would forget the id in {places}. Nothing was changed.")
    else:
        has_succeeded = _refresh_in_place(settings)
        if has_unfinished_forget(settings.folder):
            raise CloseoutError(UNFINISHED_FORGET_MESSAGE)
        print_line(f"Forgot the id in {places}. Future loads will replace it too.")
    if not any(vars(matches).values()):
        print_line(
            "Nothing has this id. Check its spelling and case, unless it was forgotten before."
        )
    if matches.users_files:
        print_line(
            "These files of yours hold the id. They are unchanged, and loads replace the id:"
        )
    for path in matches.users_files:
        print_line(f"  - {printable(str(path))}")
    print_line("Closeout does not change these, so they may still hold the id:")
    if settings.site:
        own = "" if has_succeeded else "this site's rows in ClickHouse, until a refresh succeeds; "
        print_line(f"  - {own}other sites, each of which must forget it too")
        print_line("  - ClickHouse's own query log and backups")
    for place in _places_not_erased(settings):
        print_line(f"  - {place}")
    raise typer.Exit(not has_succeeded)


def _refuse_display_name(settings: Settings, requester: str) -> None:
    """Refuse a name from [names]. Pages show names, but forgetting one would not erase the id."""
    ids = [
        key
        for key, name in settings.names.items()
        if normalise_name(name) == normalise_name(requester)
    ]
    if ids and normalise_id(requester) not in settings.names:
        raise CloseoutError(f"{requester!r} is a name in [names]. Give the id: {' or '.join(ids)}.")


def _places_not_erased(settings: Settings) -> list[str]:
    is_in_postgres = settings.folder.has_board and not settings.folder.board_store.exists()
    return [
        "older backups and exports that you keep elsewhere",
        *["PostgreSQL's own write-ahead log and backups"] * is_in_postgres,
        "file paths, repository names, run ids, and the keys of agents and tasks",
        "your producers' own stores, and messages and checks that were already sent",
    ]
