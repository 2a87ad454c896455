"""Map Switchboard's closes and run points to the columns that ``run_states`` resolves."""

from datetime import timedelta

import polars as pl

from pipelines.producers.switchboard.outcome import OTHERWISE, OUTCOME, first_match

RESTART_GRACE = timedelta(minutes=5)

_is_restarting = pl.col("is_restarting") & ~pl.col("is_provisional")
_is_terminal = ~pl.col("is_restarting") & ~pl.col("is_provisional")
_IDS = {name: pl.col(name) for name in ("run_id", "event_id", "arrival")}

FROM_CLOSE = {
    **_IDS,
    "kind": first_match(
        [(_is_terminal, "terminal"), (_is_restarting, "restarting"), (OTHERWISE, "provisional")]
    ),
    "outcome": pl.when(_is_terminal).then(OUTCOME),
    "is_final": _is_terminal,
    "deadline_at": pl.when(_is_restarting).then(
        pl.coalesce("restart_until_at", pl.col("finished_at") + RESTART_GRACE)
    ),
    "written_at": pl.coalesce("written_at", "finished_at"),
}
FROM_POINT = {
    **_IDS,
    "kind": pl.lit("point"),
    "weight": pl.col("weight"),
    "outcome": pl.col("outcome"),
}
