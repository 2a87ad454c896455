"""Finds the received files of one sender, for `closeout unload --sender`."""

from datetime import date
from pathlib import PurePath

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.core.text import printable
from pipelines.ingest.discovery import ledger_name, stat_input_file
from pipelines.operations.boards import open_tokens
from pipelines.operations.warehouse_format import open_warehouse
from pipelines.warehouse.access import has_warehouse
from pipelines.warehouse.connection import table_names


def sender_files(
    settings: Settings, sender: str, first_day: date | None, last_day: date | None
) -> dict[str, bool]:
    """Return each file that was received on these days, and whether it is wholly loaded."""
    folder, name = settings.folder, printable(sender[:100])
    token_ids = open_tokens(settings).token_ids_of(sender) if folder.has_tokens else []
    if not token_ids:
        raise CloseoutError(f"{name} has no sender's token. See `closeout token list`.")
    homes = [folder.received_with(token_id) for token_id in token_ids]
    reads = set()
    if has_warehouse(folder):
        with open_warehouse(folder) as warehouse:
            if "raw_file_reads" in table_names(warehouse):
                query = "select file, signature from raw_file_reads"
                reads = set(warehouse.execute(query).fetchall())
    # A loaded file may have been deleted, and a backup does not keep it.
    prefixes = tuple(f"{ledger_name(folder, home)}/" for home in homes)
    files = {file: True for file, _ in reads if file.startswith(prefixes)}
    for path in (path for home in homes for path in home.glob("????-??/*.jsonl")):
        file = stat_input_file(folder, path)
        files[file.name] = (file.name, file.signature) in reads
    if not files:
        raise CloseoutError(f"Nothing was received from {name}.")
    days = {file: PurePath(file).name[:10] for file in files}
    first, last = str(first_day or date.min), str(last_day or date.max)
    if chosen := {file: files[file] for file in files if first <= days[file] <= last}:
        return chosen
    raise CloseoutError(
        f"Nothing was received from {name} on those days. --from and --to are days of receipt, in"
        f" UTC, and {name} sent data from {min(days.values())} to {max(days.values())}."
    )
