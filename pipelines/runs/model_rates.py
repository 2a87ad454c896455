"""Fill ``model_rates`` for each model and billing mode that a refresh must price."""

from datetime import datetime

import polars as pl

from pipelines.core.settings import Settings
from pipelines.models.sql_files import macro_sql
from pipelines.runs.rates import RateKey, Rates, rates_of
from pipelines.warehouse.connection import Connection, scalar
from pipelines.warehouse.frames import append
from pipelines.warehouse.tables import Lineage, Table

LINEAGE: Lineage = {
    "model": [
        ("run_charges", "model"),
        ("counted_calls", "used"),
        ("raw_closes", "usage_by_model"),
        ("raw_run_points", "model"),
        ("changed_runs", "run_ids"),
    ]
}
_KEY = ", ".join(RateKey._fields)
# A stated cost needs rates too, to be split over the kinds of token.
_NEW_KEYS = f"""
    select {_KEY}
    from (
        select {_KEY} from run_charges
        union all
        select distinct {macro_sql("pricing", "call_rate_key")} from counted_calls
        union all
        select distinct unnest(usage_by_model).model, '', '', '', '' from raw_closes where {{runs}}
        union all
        select distinct model, '', '', '', '' from raw_run_points where {{runs}}
    )
    where model is not null
    except
    select {_KEY} from model_rates
"""
_CHANGED_RUNS = "run_id in (select unnest(run_ids) from changed_runs)"
_NO_RATES: list[tuple[object, ...]] = [(None,) * len(Rates._fields)]


def build_model_rates(
    table: Table, settings: Settings, connection: Connection, _clock: datetime
) -> None:
    """Look up the rates. An incremental build keeps the known ones, and so skips the price list."""
    is_incremental = scalar(connection, "select since_build_id from changed_runs")
    if not is_incremental:
        connection.execute(f"create or replace table {table.definition}")
    query = _NEW_KEYS.format(runs=_CHANGED_RUNS if is_incremental else "true")
    rows = [
        (*key, *rates)
        for key in map(RateKey._make, connection.execute(query).fetchall())
        for rates in [*rates_of(key, settings.prices, may_use_list=settings.cost.price_list)]
        or _NO_RATES
    ]
    columns = RateKey._fields + Rates._fields
    append(
        connection, table.name, pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
    )
