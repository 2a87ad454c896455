"""Each model on the rows of its case file. A column that a row leaves out is null."""

import json
from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from pipelines.core.package import SQL_DIR
from pipelines.models.sql_files import model_sql
from pipelines.sites import dialect
from pipelines.sites.client import open_clickhouse
from pipelines.sites.reading import bound_values
from pipelines.sites.sending import with_zeros_under_nulls
from pipelines.warehouse.connection import connect, records, transaction
from tests.support.folder import Folder, all_tables
from tests.support.sites import join, kept_running
from tests.support.tuning import default_duckdb

CASES = Path(__file__).with_name("cases")
# ClickHouse stores no windows, so it has no `report_scope`: there a scope is always parameters.
IN_CLICKHOUSE = {
    **{p.stem: "reports" for p in SQL_DIR.glob("reports/*.sql") if p.stem != "report_scope"},
    **{p.stem: "aggregates" for p in SQL_DIR.glob("aggregates/*.sql")},
    "runs_by_agent": "data_quality",
}
TYPES = {
    "VARCHAR": "LowCardinality(Nullable(String))",
    "TIMESTAMP": "Nullable(DateTime64(6, 'UTC'))",
    "DATE": "Nullable(Date32)",
    **{name: f"Nullable({name})" for name in ("INTEGER", "BIGINT", "DOUBLE", "BOOLEAN")},
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return all_tables(tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="module")
def database():
    with default_duckdb(), connect() as connection:
        yield connection


@pytest.fixture
def connection(database):
    with transaction(database, commit=False):
        yield database


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    with kept_running(root / "clickhouse"):
        yield join(Folder(root / "data"), root / "clickhouse", "one").settings


def fill(connection, name, table, rows):
    types = {column.name: column.type for column in table.columns}
    assert {key for row in rows for key in row} <= types.keys()
    connection.execute(
        f"create table {name} as select unnest(from_json(?, ?), max_depth := 2)",
        [json.dumps(rows, default=str), json.dumps([types])],
    )


def filled(connection, model, tables):
    case = yaml.safe_load((CASES / f"{model}.yml").read_text())
    for name in tables[model].depends_on:
        fill(connection, name, tables[name], case["given"].get(name, []))
    fill(connection, "expected", tables[model], case["expect"])


@pytest.mark.parametrize("model", sorted(path.stem for path in SQL_DIR.rglob("*.yml")))
def test_model(model, tables, connection):
    filled(connection, model, tables)
    tables[model].build(connection, None)

    assert records(connection, f"from {model} order by all") == records(
        connection, "from expected order by all"
    )
    assert connection.table(model).types == connection.table("expected").types


def copy_to(client, connection, name):
    """Gives the columns' names."""
    rows = connection.sql(f"select 'one' as site, * from {name}")
    kept = {c: TYPES[str(t)] for c, t in zip(rows.columns, rows.types, strict=True)}
    columns = ", ".join(f"`{column}` {kind}" for column, kind in kept.items())
    client.command(
        f"create or replace table {dialect.prefixed_table_name(name)} ({columns}) engine = Log"
    )
    client.insert_arrow(
        dialect.prefixed_table_name(name), with_zeros_under_nulls(rows.to_arrow_table())
    )
    return tuple(kept)


def comparable(rows):
    def plain(value):
        return round(float(value), 9) if isinstance(value, int | float | Decimal) else value

    return sorted(
        repr(sorted((k, plain(v)) for k, v in row.items() if k != "site")) for row in rows
    )


@pytest.mark.parametrize("model", sorted(IN_CLICKHOUSE))
def test_model_in_clickhouse(model, tables, connection, site):
    has_scope, inputs = "report_scope" in tables[model].depends_on, tables[model].depends_on
    sql = model_sql(IN_CLICKHOUSE[model], model, is_one_scope=has_scope, engine="clickhouse")
    filled(connection, model, tables)
    with open_clickhouse(site, may_write=True) as client:
        schema = tuple((name, copy_to(client, connection, name)) for name in inputs)
    scopes = records(connection, "from report_scope") if has_scope else [{}]
    expected = records(connection, "from expected")
    rows = []
    with open_clickhouse(site) as client:
        for scope in scopes:
            types, values = bound_values(scope)
            answer = client.query(dialect.translate_query(sql, schema, types).sql, values)
            name = {"scope": scope["scope"]} if scope else {}
            rows += [row | name for row in answer.named_results()]

    assert comparable(rows) == comparable(expected)
