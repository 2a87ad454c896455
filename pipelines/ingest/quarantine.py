"""Store bad events. A load collects them in `bad_lines`, then merges them into the quarantine."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime

import polars as pl

from pipelines.ingest.decoding import line_digest
from pipelines.ingest.prose import looks_like_an_id
from pipelines.ingest.tables import LEDGER_TABLES
from pipelines.warehouse.connection import Connection, has_rows

QUARANTINE = LEDGER_TABLES["raw_quarantine"]
CREATE_BAD_LINES = "create or replace temp table bad_lines as from raw_quarantine limit 0"
# The entry is open, or is shown as no longer in its file.
IS_UNSETTLED = (
    "(resolved_at is null or (removed_at is not null and run_id is null and not is_dismissed))"
)
# An entry that is still bad is replaced by its new copy, which keeps its age and its dismissal.
_REPLACE_REPEATED = f"""
    -- A retried line was stored trimmed, so it keeps the digest of its original text.
    update bad_lines set digest = kept.digest
    from raw_quarantine as kept where bad_lines.event_id = kept.event_id;

    -- Another release may have computed a different digest for the same line.
    update raw_quarantine as kept set digest = bad_lines.digest
    from bad_lines
    where (kept.file, kept.line) = (bad_lines.file, bad_lines.line)
        and (kept.digest is null or (kept.decoder <> bad_lines.decoder and not kept.is_whole_line))
        and coalesce(kept.run_id = bad_lines.run_id, true);

    update bad_lines
    set load_id = kept.load_id, quarantined_at = kept.quarantined_at
    from (
        select file, digest, min(load_id) as load_id, min(quarantined_at) as quarantined_at
        from raw_quarantine where {IS_UNSETTLED} or is_dismissed group by all
    ) as kept
    where bad_lines.file = kept.file and bad_lines.digest = kept.digest;

    update bad_lines
    set is_dismissed = true, resolved_at = dismissed.resolved_at
    from (
        select digest, min(resolved_at) as resolved_at
        from raw_quarantine where is_dismissed group by digest
    ) as dismissed
    where bad_lines.digest = dismissed.digest;

    delete from raw_quarantine
    where ({IS_UNSETTLED} or is_dismissed)
        and (file, digest) in (select file, digest from bad_lines);
"""


def to_entries(
    bad_lines: pl.DataFrame, original_names: Mapping[str, str], decoder: str, clock: datetime
) -> pl.DataFrame:
    """Convert bad lines to quarantine rows. A missing digest is made from file, line and cause.

    ``original_names`` maps a copied file to its first name, so that its bad lines count once.
    """
    digests = [
        digest or line_digest(f"{original_names.get(file, file)}:{line}:{cause}:".encode())
        for digest, file, line, cause in bad_lines["digest", "file", "line", "cause"].iter_rows()
    ]
    return bad_lines.drop("size_bytes").with_columns(
        digest=pl.Series(digests, dtype=pl.String),
        is_whole_line=pl.col("content").is_not_null(),
        is_trimmed=pl.col("content").is_not_null(),
        decoder=pl.lit(decoder),
        quarantined_at=clock,
        is_dismissed=False,
    )


@contextmanager
def merging_bad_lines(connection: Connection) -> Iterator[None]:
    """Merge `bad_lines` into the quarantine. The block sees only entries that did not recur."""
    if has_rows(connection, "bad_lines"):
        connection.execute(_REPLACE_REPEATED)
    yield
    connection.execute("insert into raw_quarantine select * from bad_lines")


def merge_export(
    connection: Connection, table: str, file: str, clock: datetime, *, replaces_table: bool
) -> None:
    """Quarantine a tracker export's `bad_lines`, and resolve its entries that did not recur."""
    export = {"table": table, "file": file, "clock": clock}
    connection.execute(
        "update bad_lines set tracker_table = $table, file = coalesce(file, $file),"
        " quarantined_at = $clock,"
        " digest = sha256($table || ':' || decode(content)), is_dismissed = false,"
        " content = null",  # Not stored: a row has titles, descriptions and comments.
        export,
    )
    for column in ("row_id", "row_key"):
        cells = connection.execute(f"select distinct {column} from bad_lines").fetchall()
        connection.execute(
            f"update bad_lines set {column} = null where {column} in (select unnest(?::varchar[]))",
            [[cell for (cell,) in cells if cell and not looks_like_an_id(cell)]],
        )
    with merging_bad_lines(connection):
        connection.execute(
            "update raw_quarantine"
            " set resolved_at = coalesce(resolved_at, $clock), is_dismissed = false"
            " where tracker_table = $table and (file = $file or $replaces)",
            {**export, "replaces": replaces_table},
        )
