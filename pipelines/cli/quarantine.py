"""``closeout quarantine``."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.cli.options import Directory, command_group
from pipelines.cli.output import say, say_waiting
from pipelines.core.settings import load_settings
from pipelines.core.text import counted

app = command_group("Bad events that were set aside. `closeout export quarantine` lists them.")


@app.command()
def dismiss(
    file: Annotated[Path, typer.Argument(help="A file that was loaded. It need not exist now.")],
    line: Annotated[
        int | None, typer.Option(min=1, max=2**63 - 1, help="By default all its lines.")
    ] = None,
    directory: Directory = None,
) -> None:
    """Resolve a file's entries by hand. They stay in the export."""
    from pipelines.cli.refresh_run import run_refresh
    from pipelines.ingest.dismissing import dismiss as dismiss_entries
    from pipelines.operations.warehouse_format import open_warehouse
    from pipelines.warehouse.snapshots import last_clock

    settings = load_settings(directory)
    with open_warehouse(settings.folder, say_waiting) as warehouse:
        entries = dismiss_entries(warehouse, settings.folder, file, line)
        clock = last_clock(settings.folder)
    say(f"Dismissed {counted(entries, 'bad line')}.")
    raise typer.Exit(not run_refresh(settings, as_of=clock))
