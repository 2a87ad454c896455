"""Up to format 2, a file in any format but Switchboard's was quarantined with its text."""

from pipelines.core.folder import DataFolder
from pipelines.warehouse.connection import connect, literal, scalar, table_names
from pipelines.warehouse.drafts import drafted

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


def drop_kept_prompts(folder: DataFolder) -> None:
    """The warehouse keeps its format. Each such file is read again, if it is still there."""
    with connect(folder.warehouse) as warehouse:
        has_any = "raw_quarantine" in table_names(warehouse) and scalar(warehouse, _IS_FOREIGN)
        warehouse.execute("checkpoint")
    if not has_any:
        return
    # Into a new file, table by table: an update would leave the text in blocks that were freed.
    with drafted(folder.warehouse) as draft, connect() as connection:
        connection.execute(
            f"attach {literal(folder.warehouse)} as old (read_only);"
            f" attach {literal(draft)} as new; use old"
        )
        for name in table_names(connection) - {"raw_quarantine"}:
            connection.execute(f'create table new."{name}" as from "{name}"')
        connection.execute(f"""
            create table new.raw_quarantine as
            select * exclude (is_foreign) replace (
                if(is_foreign, null, content) as content,
                if(is_foreign, cause, reason) as reason,
                is_whole_line and not is_foreign as is_whole_line
            )
            from (select *, event_id in ({_IS_FOREIGN}) as is_foreign from raw_quarantine);
            checkpoint new
        """)
