"""Forgotten people out of rows of events: those that are stored, and those about to be."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import polars as pl

from pipelines.core.forgotten import FORGOTTEN, Forgotten, forgotten_channel
from pipelines.core.given import FIELDS
from pipelines.ingest.decoding import Rejection
from pipelines.ingest.problems import BadEventError

# By these names, in any raw table and in the facts of a bundle.
PEOPLE = ("requester", "author")
LABEL_LISTS = ("labels", "default_labels", "stated", "given")
TIMES = ("finished_at", "seen_at", "started_at", "file_modified_at", "updated_at", "given_at")
NO_PERSON = tuple(name for name in FIELDS if name != "requester")


def without_people(events: pl.DataFrame, forgotten: Forgotten) -> pl.DataFrame:
    """It gives the same for a row whenever it is applied, so a copy is still known as one."""
    if not forgotten:
        return events
    is_old = _is_old(events, forgotten)
    requester = pl.col("requester") if "requester" in events.columns else pl.lit(None, pl.String)
    events = events.with_columns(outlived=pl.when(is_old).then(requester), is_old=is_old)

    def is_gone(column: str, frame: pl.DataFrame) -> pl.Expr:
        values = frame[column].drop_nulls().unique() if forgotten.lengths else ()
        known = pl.Series([value for value in values if forgotten.knows(value)], dtype=pl.String)
        return pl.col(column).is_in(known.implode()) | (pl.col(column) == pl.col("outlived"))

    changes: list[pl.Expr | pl.Series] = [
        pl.when(is_gone(name, events) | (pl.col("is_old") & pl.col(name).is_not_null()))
        .then(pl.lit(FORGOTTEN))
        .otherwise(name)
        .alias(name)
        for name in PEOPLE
        if name in events.columns
    ]
    if "channel" in events.columns:
        gone = events.filter(is_gone("channel", events))["channel"].unique()
        blank = pl.col("channel").replace({one: forgotten_channel(one) for one in gone})
        changes.append(pl.when(is_gone("channel", events)).then(blank).otherwise("channel"))
    changes += [_labels(events, name, is_gone) for name in LABEL_LISTS if name in events.columns]
    return events.with_columns(changes).drop("outlived", "is_old")


def values_without_people(
    given: Mapping[str, str], forgotten: Forgotten, *, is_old: bool = False
) -> dict[str, str]:
    """Of what was given for a file."""
    outlived = given.get("requester") if is_old else None
    return {
        name: FORGOTTEN
        if name not in NO_PERSON and (value == outlived or forgotten.knows(value))
        else value
        for name, value in given.items()
    }


def scrubbed_rejection(bad: Rejection, forgotten: Forgotten) -> Rejection:
    if not forgotten.lengths:
        return bad
    problem = BadEventError(forgotten.scrubbed(bad.problem.cause))
    problem.reason = forgotten.scrubbed(bad.problem.reason)
    return replace(
        bad, problem=problem, content=bad.content and forgotten.scrubbed_bytes(bad.content)
    )


def _is_old(events: pl.DataFrame, forgotten: Forgotten) -> pl.Expr:
    times = [pl.col(name).dt.epoch("ms") for name in TIMES if name in events.columns]
    times += [pl.col("end_ns") // 10**6] if "end_ns" in events.columns else []
    return (pl.coalesce(times) < forgotten.before_ms).fill_null(False) if times else pl.lit(False)


def _labels(
    events: pl.DataFrame, column: str, is_gone: Callable[[str, pl.DataFrame], pl.Expr]
) -> pl.Series:
    name = pl.col("name")
    pairs = (
        events.select(column, "outlived", "is_old")
        .with_row_index()
        .filter(pl.col(column).list.len() > 0)
        .explode(column)
        .unnest(column)
    )
    # A span states its requester among its labels.
    stated = pl.col("value").filter(name == "requester", pl.col("is_old")).first().over("index")
    pairs = pairs.with_columns(outlived=pl.coalesce("outlived", stated))
    is_person = is_gone("value", pairs) & ~name.is_in(NO_PERSON)
    value = pl.when(is_person).then(pl.lit(FORGOTTEN)).otherwise("value").alias("value")
    lists = pairs.with_columns(value).group_by("index").agg(kept=pl.struct("name", "value"))
    rows = events.select(column).with_row_index()
    joined = rows.join(lists, "index", "left", maintain_order="left")
    return joined.select(pl.coalesce("kept", column).alias(column)).to_series()
