"""An unload holds for its content under any later path, as when the old inbox is read again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from pipelines.core.times import utc_now
from pipelines.ingest.contents import Content, matching_prefixes
from pipelines.ingest.discovery import InputFile
from pipelines.warehouse.connection import Connection, records

_CONTENTS = """
    select
        file, load_id, size_bytes, checksum, signature,
        if(load_id >= content_load_id, coalesce(copy_of, file), null) as unloaded_with,
        copy_of is null and content_load_id is not null and signature is not distinct from
            first(signature) over (partition by file order by load_id < content_load_id, load_id)
            as was_named
    from raw_file_reads
    left join raw_unloaded_files using (file)
    where load_id < $load and size_bytes > 0
        and (accepted + duplicate + quarantined > 0 or load_id = 0)  -- 0 is from before a reset.
        and until_event_id is null  -- Received facts are recognised one by one instead.
    qualify load_id >= coalesce(content_load_id, max(load_id) over (partition by file))
"""
_UNLOAD = """
    insert into raw_unloaded_files by name
    select
        file, $now as unloaded_at, if(count(*) = 1, 0, max(first_event_id)) as from_event_id,
        $load as content_load_id, $original as copy_of
    from raw_file_reads
    where file = $file
    group by file
"""


@dataclass(frozen=True)
class _Earlier(Content):
    unloaded_with: str | None
    was_named: bool  # It is what its file held when `unload` was given that file.

    def unloads(self, file: InputFile) -> bool:
        """What an unloaded file held later is let in by giving it a new name."""
        is_moved = PurePath(self.file).name == PurePath(file.name).name
        return self.was_named or (self.unloaded_with is not None and is_moved)


def unload_copies(connection: Connection, files: Sequence[InputFile], load_id: int) -> None:
    """``files`` were read by that load. What they held before stays in the numbers."""
    unloaded = {row["file"] for row in records(connection, "from raw_unloaded_files")}
    if not unloaded:
        return
    known = [_Earlier(**row) for row in records(connection, _CONTENTS, {"load": load_id})]
    taken_out = [content for content in known if content.unloaded_with]
    for file in files:
        if file.name in unloaded:
            continue
        copied = matching_prefixes(
            file, [content for content in taken_out if content.unloads(file)]
        )
        original = max(copied, key=lambda content: content.size_bytes, default=None)
        if original and not _goes_on_from_what_stays(file, original, known):
            values = {"original": original.unloaded_with, "file": file.name, "load": load_id}
            connection.execute(_UNLOAD, {**values, "now": utc_now()})


def _goes_on_from_what_stays(file: InputFile, original: _Earlier, known: list[_Earlier]) -> bool:
    """A copy that was loaded before the unload stays, also when it has grown or moved since."""
    staying = [c for c in known if not c.unloaded_with and c.size_bytes >= original.size_bytes]
    own = [c for c in staying if c.file == file.name]
    longer = [c for c in staying if c.size_bytes > original.size_bytes]
    return any(c.checksum is None for c in own) or bool(matching_prefixes(file, [*own, *longer]))
