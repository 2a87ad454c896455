"""Unload copies of unloaded files, such as those in an old inbox that is read again."""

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
class _EarlierContent(Content):
    unloaded_with: str | None  # The file whose unload covers this content, if any.
    was_named: bool  # The file had this content when `closeout unload` named it.

    def applies_to(self, file: InputFile) -> bool:
        """Whether a copy in ``file`` is unloaded. Content added later loads if it is renamed."""
        is_moved = PurePath(self.file).name == PurePath(file.name).name
        return self.was_named or (self.unloaded_with is not None and is_moved)


def unload_copies(connection: Connection, files: Sequence[InputFile], load_id: int) -> None:
    """Unload each newly read file that starts with unloaded content. Its earlier events stay."""
    unloaded = {row["file"] for row in records(connection, "from raw_unloaded_files")}
    if not unloaded:
        return
    contents = [_EarlierContent(**row) for row in records(connection, _CONTENTS, {"load": load_id})]
    unloaded_contents = [content for content in contents if content.unloaded_with]
    for file in files:
        if file.name in unloaded:
            continue
        matches = matching_prefixes(
            file, [content for content in unloaded_contents if content.applies_to(file)]
        )
        original = max(matches, key=lambda content: content.size_bytes, default=None)
        if original and not _extends_loaded_content(file, original, contents):
            values = {"original": original.unloaded_with, "file": file.name, "load": load_id}
            connection.execute(_UNLOAD, {**values, "now": utc_now()})


def _extends_loaded_content(
    file: InputFile, original: _EarlierContent, contents: list[_EarlierContent]
) -> bool:
    """Whether the file is a copy loaded before the unload, even if it has since grown or moved."""
    loaded = [c for c in contents if not c.unloaded_with and c.size_bytes >= original.size_bytes]
    own = [c for c in loaded if c.file == file.name]
    longer = [c for c in loaded if c.size_bytes > original.size_bytes]
    return any(c.checksum is None for c in own) or bool(matching_prefixes(file, [*own, *longer]))
