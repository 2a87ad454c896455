"""Each model on the rows of its case file. A column that a row leaves out is null."""

import json
from pathlib import Path

import pytest
import yaml

from pipelines.core.package import SQL_DIR
from pipelines.warehouse.connection import connect, records
from tests.support.folder import all_tables

CASES = Path(__file__).with_name("cases")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return all_tables(tmp_path_factory.mktemp("empty"))


def fill(connection, name, table, rows):
    types = {column.name: column.type for column in table.columns}
    assert {key for row in rows for key in row} <= types.keys()
    connection.execute(
        f"create table {name} as select unnest(from_json(?, ?), max_depth := 2)",
        [json.dumps(rows, default=str), json.dumps([types])],
    )


@pytest.mark.parametrize("model", sorted(path.stem for path in SQL_DIR.rglob("*.yml")))
def test_model(model, tables):
    case = yaml.safe_load((CASES / f"{model}.yml").read_text())
    with connect() as connection:
        for name in tables[model].depends_on:
            fill(connection, name, tables[name], case["given"].get(name, []))
        fill(connection, "expected", tables[model], case["expect"])
        tables[model].build(connection, None)

        assert records(connection, f"from {model} order by all") == records(
            connection, "from expected order by all"
        )
