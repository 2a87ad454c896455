"""Users' SQL reads the published tables, and the folders that the settings open."""

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.models.user_models import build_user_model, read_user_models
from tests.support.command import closeout

WRITE = "copy (select 1) to '{open}/out.csv'"
REFUSED = [
    "select content from read_text('{root}/closeout.toml')",
    "from read_text('{open}/../closeout.toml')",
    "from read_duckdb('{root}/warehouse.duckdb', table_name = 'warehouse_format')",
    "from glob('{root}/*')",
    WRITE,
    "explain analyze copy (select 1) to '{root}/warehouse.duckdb'",
    f"/* é */ EXPLAIN (ANALYZE) {WRITE}",
    f"select 1; {WRITE}",
    f"select 1); {WRITE}; select * from (select 1 where false",
    f"with x as ({WRITE}) from x",
    f"explain analyze with x as ({WRITE}) from x",
    f"with x as ({WRITE}) pivot runs on outcome",
    "copy (pivot runs on outcome) to '{open}/out.csv'",
    f"from JSON_execute_serialized_sql(json_serialize_sql($$with x as ({WRITE}) from x$$))",
    f"from query('from json_execute_' || 'serialized_sql(json_serialize_sql($x$with x as ('"
    f" || $${WRITE}$$ || ') from x$x$))')",
    "from enable_logging(storage_path = '{open}/log.csv')",
    "set enable_external_access = true",
]


@pytest.fixture
def folder(example_copy):
    example_copy.configure('[query]\nreadable = ["lookups"]')
    example_copy.write("../lookups/teams.csv", b"team\npayments\n")
    return example_copy


def files(folder):
    paths = (path for path in folder.root.rglob("*") if "sql" not in path.parts)
    return {path: path.read_bytes() for path in paths if path.is_file()}


def query(folder, sql):
    return closeout("query", "--json", "--dir", folder.root, "--", sql)


def build(folder, sql, audit="select 1 where false"):
    folder.write("../sql/mine.sql", sql.encode())
    folder.write("../sql/mine.yml", [{"audits": {"mine": {"query": audit}}}])
    (model,) = read_user_models(folder.settings.folder, ["runs"], [], {})
    return build_user_model(folder.settings.folder, model, folder.settings.readable_folders)


def test_no_query_model_or_audit_writes_or_reads_anything_else(folder):
    before = files(folder)
    for template in REFUSED:
        sql = template.format(root=folder.root, open=folder.root / "lookups")
        query(folder, sql).assert_refused()
        for parts in ((sql,), ("select 1", sql)):
            with pytest.raises(CloseoutError):
                build(folder, *parts)
        assert files(folder) == before, sql


def test_every_kind_of_query_still_runs(folder):
    for sql in (
        "-- a comment\nfrom runs; -- another",
        "show tables",
        "describe runs",
        "summarize select wall_ms from runs",
        "pivot runs on outcome using count(*) group by agent",
        "explain from runs",
        "explain analyze (select 'é;')",
        "explain (format json) from runs",
    ):
        assert query(folder, sql).json, sql


def test_the_setting_opens_a_folder_but_never_one_that_holds_the_data(folder):
    sql = f"from '{folder.root}/lookups/teams.csv'"
    assert query(folder, sql).json == [{"team": "payments"}]
    assert [finding.bad_rows for _, finding in build(folder, sql, sql)] == [1]

    folder.configure("")
    query(folder, sql).assert_refused("[query] readable")
    for holder in (".", "..", "/"):
        folder.configure(f'[query]\nreadable = ["{holder}"]')
        query(folder, "select 1").assert_refused("holds the data folder")
