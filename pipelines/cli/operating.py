"""The commands that set up, monitor, back up and restore a data folder."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from pipelines.cli.options import AsJson, AsOf, Directory, command_group, parse_time_option
from pipelines.cli.output import print_error, print_json, print_line, print_waiting, warn
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import BOARD_URL_VARIABLE, DataFolder
from pipelines.core.settings import Settings, load_settings
from pipelines.core.text import pluralize
from pipelines.core.times import utc_now

alerts = command_group()


def init(
    reset: Annotated[
        bool, typer.Option("--reset", help="Move the loaded history to backups/ and start empty.")
    ] = False,
    directory: Directory = None,
) -> None:
    """Create a data folder with a commented closeout.toml."""
    from pipelines.operations.reset import reset as move_history_aside
    from pipelines.warehouse.access import refuse_if_lost

    folder = DataFolder.locate(directory)
    if reset:
        aside = move_history_aside(folder, print_waiting)
        print_line(f"Moved the old history to {aside}." if aside else "There was no history.")
    refuse_if_lost(folder)
    if folder.settings_file.exists():
        if reset:
            return
        raise CloseoutError(f"{folder.settings_file} exists already, and was left as it is.")
    for path in (folder.inbox, folder.user_models):
        path.mkdir(parents=True, exist_ok=True)
    folder.settings_file.write_bytes((files("pipelines.operations") / "closeout.toml").read_bytes())
    print_line(f"Wrote {folder.settings_file}. Put event files in {folder.inbox}, then refresh.")


def pull(directory: Directory = None) -> None:
    """Fetch new events from the live sources into the inbox."""
    from pipelines.sources.pull import pull as pull_source
    from pipelines.sources.state import configured_sources

    settings, has_failed = load_settings(directory), False
    if not (names := configured_sources(settings)):
        raise CloseoutError(f"No source is set up in {settings.folder.settings_file}.")
    for name in names:
        last = pull_source(settings, name)
        if last.error:
            has_failed = True
            print_error(f"error: {last.error}")
        else:
            print_line(f"{name}: {pluralize(last.events, 'event')} written to the inbox.")
    raise typer.Exit(has_failed)


def status(as_json: AsJson = False, as_of: AsOf = None, directory: Directory = None) -> None:
    """Check that the data is fresh. Exits 1 if it is stale or a step failed."""
    from pipelines.operations.status import read_status

    folder, now = DataFolder.locate(directory), parse_time_option(as_of) or utc_now()
    try:
        state = read_status(load_settings(folder.root), now)
    except CloseoutError as error:  # A monitor still needs its answer.
        state = read_status(Settings(folder), now)
        state |= {"ok": False, "problems": [str(error), *state["problems"]]}
        print_error(f"error: {error}")
    if as_json:
        print_json(state)
    else:
        last = state["lastRefresh"]
        print_line("OK" if state["ok"] else f"NOT OK. {' '.join(state['problems'])}")
        print_line(f"Published as of: {state['refreshedAt'] or 'never'}")
        print_line(f"Newest run: {state['newestRunAt'] or 'none'}")
        started = last and f"{last['result']}, started {last['startedAt']}"
        print_line(f"Last refresh: {started or 'none'}")
        if state["quarantined"]:
            print_line(f"In quarantine: {state['quarantined']:,}")
        for name, last_pull in state["sources"].items():
            outcome = (
                last_pull
                and f"{'failed' if last_pull['error'] else 'succeeded'} at {last_pull['at']}"
            )
            print_line(f"Last pull of {name}: {outcome or 'none'}")
        warn(*state["warnings"])
    raise typer.Exit(not state["ok"])


def backup(
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="A new or empty folder.")],
    directory: Directory = None,
) -> None:
    """Back up everything that cannot be rebuilt. Tables are saved as Parquet."""
    from pipelines.operations.backup import back_up

    manifest = back_up(load_settings(directory), destination, print_waiting)
    print_line(f"Backed up {pluralize(len(manifest.sha256), 'file')} to {destination}.")
    warn(*manifest.warnings)
    if os.environ.get(BOARD_URL_VARIABLE):
        print_line("The board and the tokens are in PostgreSQL, not in this backup. Use pg_dump.")


def restore(
    source: Annotated[Path, typer.Argument(metavar="BACKUP", help="A folder that `backup` wrote.")],
    directory: Directory = None,
) -> None:
    """Restore a backup into an empty data folder, and refresh."""
    from pipelines.cli.refresh_run import run_refresh
    from pipelines.operations.manifest import Manifest
    from pipelines.operations.restore import restore as restore_backup
    from pipelines.operations.restore import steps_after_restore

    folder = DataFolder.locate(directory)

    def publish(manifest: Manifest) -> bool:
        return run_refresh(
            load_settings(folder.root).without_external_io(), as_of=manifest.clock_at
        )

    restore_backup(source, folder, publish)
    if folder.restore_marker.exists():
        raise CloseoutError(f"{source} is copied to {folder.root}, but the refresh there failed.")
    print_line(f"Restored {source} to {folder.root}.")
    for step in steps_after_restore(folder):
        print_line(step)


@alerts.command("test")
def send_test(directory: Directory = None) -> None:
    """Send a sample message to the webhook."""
    from pipelines.notify.announce import send_sample

    send_sample(load_settings(directory))
    print_line("The webhook accepted the sample message.")
