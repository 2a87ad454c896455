"""`closeout forget`."""

from typing import Annotated

import typer

from pipelines.cli.options import Directory
from pipelines.cli.output import say, say_waiting
from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings, load_settings
from pipelines.core.text import counted, tidy_id, tidy_word
from pipelines.warehouse.half_forgotten import HALF_FORGOTTEN, is_someone_half_forgotten
from pipelines.warehouse.snapshots import last_clock


def forget(
    requester: Annotated[str, typer.Option(metavar="ID", help="Such as slack:U1.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    directory: Directory = None,
) -> None:
    """Replace a person's id with `forgotten`, for good, and refresh. It changes no total."""
    from pipelines.operations.forgetting.steps import ask_to_forget

    settings = load_settings(directory)
    _refuse_a_name(settings, requester)
    found = ask_to_forget(settings, requester, say_waiting, dry_run=dry_run)
    places = (
        f"{counted(found.events, 'event')}, {counted(found.quarantined, 'quarantined line')},"
        f" the values given for {counted(found.given, 'file')}, and"
        f" {counted(found.files, 'pulled or received file')}"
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
    say("These are left as they are, and may still hold it:")
    if settings.site:
        own = "" if has_succeeded else "this site's rows in ClickHouse, until a refresh succeeds; "
        say(f"  - {own}other sites, each of which must forget it too")
        say("  - ClickHouse's own query log and backups")
    for place in _left(settings, tidy_id(requester)):
        say(f"  - {place}")
    raise typer.Exit(not has_succeeded)


def _refuse_a_name(settings: Settings, typed: str) -> None:
    """Pages show names, and to forget a name would leave the id where it is."""
    ids = [key for key, name in settings.names.items() if tidy_word(name) == tidy_word(typed)]
    if ids and tidy_id(typed) not in settings.names:
        raise CloseoutError(f"{typed!r} is a name in [names]. Give the id: {' or '.join(ids)}.")


def _left(settings: Settings, person: str) -> list[str]:
    folder = settings.folder
    file = folder.settings_file
    is_in_settings = file.exists() and person in file.read_text(encoding="utf-8-sig")
    inputs = ", ".join(map(str, [folder.inbox, *settings.input_paths]))
    return [
        f"your own files ({inputs}, and any that you named), their paths, and your exports",
        f"{file}{', which does hold it' if is_in_settings else ''}, and your models' SQL",
        f"older backups, and {folder.backups}",
        "repository names, run ids, and names of agents and tasks",
        "the tracker's exports and tables, and the board",
        "your producers' own stores, and messages that were already sent",
    ]
