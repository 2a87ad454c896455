"""Free text that earlier formats kept in the quarantine, which an upgrade drops.

Up to format 2, a file in any format but Switchboard's was quarantined with its text, and
Switchboard's bad lines were kept whole. Up to format 3, a reason could quote such text.
"""

from collections.abc import Iterator

import polars as pl

from pipelines.core.folder import DataFolder
from pipelines.producers.switchboard.kept_lines import KeptLine, kept_lines
from pipelines.warehouse.connection import Connection, connect, literal, scalar, table_names
from pipelines.warehouse.drafts import drafted
from pipelines.warehouse.frames import append

_LINES_AT_ONCE = 500
_IS_FOREIGN = r"""
    with kept as (select *, decode(content, 'replace') as text from raw_quarantine),
    switchboards as (
        select event_id, file
        from kept
        where cause <> 'id is missing' and (
            regexp_matches(text, '"(blobs|blob1|liveRunIds|failedWrites)"\s*:')
            or (regexp_matches(text, '"status"\s*:') and regexp_matches(text, '"startedAt"\s*:'))
        ) and not regexp_matches(text, '"(sessionId|session_id|payload)"\s*:')
    )
    select event_id
    from kept
    anti join switchboards using (event_id)
    where content is not null and (
        (cause = 'id is missing' and not regexp_matches(text, '"startedAt"\s*:'))
        or regexp_matches(text, '"(sessionId|session_id|payload|resourceSpans)"\s*:')
        or file not in (select file from raw_file_reads where accepted + duplicate > 0)
    )
"""


def drop_kept_prompts(folder: DataFolder, version: int) -> None:
    """The warehouse keeps its format. A file of another format is read again, if it is there."""
    with connect() as connection:
        connection.execute(f"attach {literal(folder.warehouse)} as old (read_only); use old")
        if "raw_quarantine" not in table_names(connection) or not _find_text(connection, version):
            return
        # Into a new file, table by table: an update would leave the text in blocks that were freed.
        with drafted(folder.warehouse) as draft:
            connection.execute(f"attach {literal(draft)} as new")
            for name in table_names(connection) - {"raw_quarantine"}:
                connection.execute(f'create table new."{name}" as from "{name}"')
            connection.execute("""
                create table new.raw_quarantine as
                select kept.* replace (
                    if(cleaned.event_id is null, kept.content, cleaned.content) as content,
                    if(cleaned.event_id is null, kept.reason, coalesce(cleaned.reason, cause))
                        as reason,
                    is_whole_line and (cleaned.event_id is null or cleaned.content is not null)
                        as is_whole_line
                )
                from raw_quarantine as kept left join cleaned on kept.event_id = cleaned.event_id;
                detach new
            """)


def trimmed_entries(connection: Connection) -> list[int]:
    return [event_id for event_id, _, _, kept in _kept(connection) if kept.is_trimmed]


def _find_text(connection: Connection, version: int) -> bool:
    """Fills ``cleaned`` with what is to be left of each entry that holds any."""
    connection.execute("create temp table cleaned (event_id bigint, content blob, reason varchar)")
    if version < 3:
        connection.execute(f"insert into cleaned (event_id) {_IS_FOREIGN}")
    foreign = {
        event_id for (event_id,) in connection.execute("select event_id from cleaned").fetchall()
    }
    rows = []
    for event_id, content, reason, kept in _kept(connection):
        left = (kept.content, kept.problem and kept.problem.reason)
        if event_id not in foreign and kept.is_trimmed and left != (content, reason):
            rows.append((event_id, *left))
    columns = {"event_id": pl.Int64, "content": pl.Binary, "reason": pl.String}
    append(connection, "cleaned", pl.DataFrame(rows, columns, orient="row"))
    return bool(scalar(connection, "select count(*) from cleaned"))


def _kept(connection: Connection) -> Iterator[tuple[int, bytes, str, KeptLine]]:
    result = connection.execute(
        "select event_id, content, reason from raw_quarantine where is_whole_line"
    )
    while rows := result.fetchmany(_LINES_AT_ONCE):
        for row, kept in zip(rows, kept_lines([row[1] for row in rows]), strict=True):
            yield row[0], row[1], row[2], kept
