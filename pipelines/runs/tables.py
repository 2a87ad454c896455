"""Declare the tables that Python builds from raw events. ``tables.yml`` documents them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

import polars as pl

from pipelines.core.settings import Settings
from pipelines.core.text import normalise_name
from pipelines.core.vocabulary import VOCABULARIES
from pipelines.models.python_tables import PythonTables
from pipelines.producers.fact_tables import columns_of
from pipelines.runs import (
    changes,
    facts,
    model_rates,
    schemas,
    shared_ids,
    states,
    switchboard,
    word_counts,
)
from pipelines.runs.people import people_tables, resolve_requesters, with_person_ids
from pipelines.runs.traced_runs import fill_traced_runs
from pipelines.runs.traces import TracedClose
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.frames import append
from pipelines.warehouse.incremental import CHANGED_RUNS, incremental
from pipelines.warehouse.tables import Lineage, Table

_TABLES = PythonTables(Path(__file__).with_name("tables.yml"), "runs", VOCABULARIES)

_TRACE_LINEAGE: Lineage = {
    **{name: [("raw_spans", name)] for name in ("event_id", "trace_id", "agent", "outcome")},
    "calls": [("raw_spans", name) for name in ("usage", "extra_usage", "response_id")],
    "run_id": [
        ("raw_spans", "span_id"),
        ("raw_spans", "role"),
        ("unloaded_events", "is_withdrawn"),
    ],
}


def run_tables(settings: Settings) -> list[Table]:
    """Return these tables, each with its build function, lineage and checks."""
    changed = _TABLES.described(CHANGED_RUNS, changes.LINEAGE, kind="sql")
    words = _TABLES.described("word_counts", word_counts.LINEAGE, kind="sql")
    rates = _TABLES.described("model_rates", model_rates.LINEAGE, kind="python")
    traced = _TABLES.described("traced_runs", _TRACE_LINEAGE, kind="python")
    traced = replace(traced, columns=(*traced.columns, *columns_of(TracedClose)))
    runs = _TABLES.described(
        "runs",
        with_person_ids(facts.RUNS.lineage_with(switchboard.RUN_LINEAGE)),
        (*schemas.pandera_checks("runs", schemas.RUNS), schemas.EVERY_ID_HAS_A_ROW),
    )
    reviews = _TABLES.described(
        "reviews",
        with_person_ids(facts.REVIEWS.lineage_with(switchboard.REVIEW_LINEAGE)),
        schemas.pandera_checks("reviews", schemas.REVIEWS),
    )
    return [
        _TABLES.clock("refresh_clock"),
        *people_tables(settings),
        _TABLES.table("vocabulary", _fill_vocabulary, kind="python"),
        replace(rates, build=partial(model_rates.build_model_rates, rates, settings)),
        replace(changed, build=changes.build_changed_runs),
        replace(words, build=partial(word_counts.build_word_counts, words)),
        _TABLES.table("split_runs", shared_ids.fill_split_runs, shared_ids.LINEAGE, kind="python"),
        incremental(traced, fill_traced_runs, key="trace_id"),
        incremental(_TABLES.described("run_states", states.LINEAGE), states.fill_states),
        incremental(runs, _fill_runs),
        incremental(reviews, partial(_fill_reviews, settings)),
    ]


def _fill_vocabulary(connection: Connection, _clock: datetime) -> None:
    entries = [
        (name, word, words[word] if isinstance(words, Mapping) else word)
        for name, words in VOCABULARIES.items()
        for word in words
    ]
    frame = pl.DataFrame(entries, schema=["vocabulary", "word", "label"], orient="row")
    append(connection, "vocabulary", frame)


def _fill_runs(connection: Connection, runs: str) -> None:
    if switchboard.has_events(connection):
        switchboard.fill_runs(connection, runs)
    facts.RUNS.fill(connection)
    resolve_requesters(connection, "runs")


def _fill_reviews(settings: Settings, connection: Connection, runs: str) -> None:
    if switchboard.has_events(connection):
        review_agents = [*map(normalise_name, settings.runs.review_agents)]
        switchboard.fill_reviews(connection, runs, review_agents)
    facts.REVIEWS.fill(connection)
    resolve_requesters(connection, "reviews")
