import duckdb
import pytest

from pipelines.definitions import build_definitions
from pipelines.warehouse.findings import describe_finding
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.warehouse.tables import Finding
from tests.support.command import closeout
from tests.support.events import DAY, T0, close
from tests.support.folder import AS_OF, EXAMPLE, Folder
from tests.support.graph import materialise

MODELS = {
    "slow.sql": "\ufeffselect run_id, wall_ms / 1000 as wall_s\r\n"
    "from Runs where wall_ms > 600000; -- long",
    "slow.yml": "description: Slow runs.\ngrain: [run_id]\ncolumns:\n  wall_s: {tests: [not_null]}",
    "marts/slow_count.sql": "select count(*) as runs from slow",
    "typo.sql": "selec 1 frm",
    "no_column.sql": "select nothing from runs",
    "vandal.sql": "delete from runs",
    "runs.sql": "select 1 as run_id",
    "my model.sql": "select 1",
    "hen.sql": "from egg",
    "egg.sql": "from hen",
    "bad_yaml.sql": "select 1 as one",
    "bad_yaml.yml": "gran: [one]",
    "doubled.sql": "select 1 as one union all select 1",
    "doubled.yml": "grain: [one]",
}


def write_models(folder, models):
    for name, text in models.items():
        path = folder.root / "sql" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def query(folder, sql):
    return closeout("query", sql, "--json", "--dir", folder.root)


@pytest.fixture(scope="module")
def refreshed(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("models"))
    write_models(folder, MODELS)
    folder.configure('[publish]\nparquet_dir = "lake"')
    folder.write("events.jsonl", (EXAMPLE / "events.jsonl").read_bytes())
    folder.write("september.jsonl", [close("early", finishedAt=T0 - 20 * DAY)])
    return folder, closeout("refresh", "--dir", folder.root, "--as-of", AS_OF)


def test_good_models_and_the_report_are_published_beside_broken_ones(refreshed):
    folder, result = refreshed

    assert result.code == 1
    assert "Runs by state: 9 closed" in result.out
    assert folder.report()["usage"]["runs"] == 9
    assert query(folder, "from slow_count").json == [{"runs": 3}]
    assert query(folder, "select count(*) as runs from runs").json == [{"runs": 12}]
    query(folder, "from doubled").assert_refused("doubled")


def test_each_broken_model_names_its_file_and_error(refreshed):
    errors = refreshed[1].err
    for expected in (
        "sql/typo.sql: ",
        'sql/no_column.sql: Binder Error: Referenced column "nothing"',
        "sql/vandal.sql: Only a single SELECT",
        "sql/runs.sql: the name runs is taken",
        "sql/my model.sql: use only letters, digits and _ in its name",
        "sql/hen.sql: it depends on itself",
        "sql/bad_yaml.yml: Object contains unknown field `gran`",
        "Check unique on doubled",
    ):
        assert f"error: {expected}" in errors


def test_parquet_is_partitioned_by_month_and_holds_every_published_table(refreshed):
    lake = refreshed[0].root / "lake"
    months = duckdb.sql(
        f"select month, count(*) from '{lake}/runs/*/*.parquet' group by 1 order by 1"
    )

    assert months.fetchall() == [("2026-09", 1), ("2026-10", 11)]
    assert {"reviews", "runs_by_day.parquet", "slow.parquet"} <= {p.name for p in lake.iterdir()}
    assert not list(lake.rglob(".*"))


def test_a_model_has_lineage_and_keeps_its_last_good_version(example_copy):
    write_models(example_copy, {name: MODELS[name] for name in ("slow.sql", "slow.yml")})
    (spec,) = [
        s
        for s in build_definitions(example_copy.settings).resolve_all_asset_specs()
        if s.key.path == ["slow"]
    ]
    result = materialise(example_copy, "slow")
    metadata = result.get_asset_materialization_events()[0].materialization.metadata

    assert {dep.asset_key.path[0] for dep in spec.deps} == {"runs", "reviews_snapshot"}
    (source,) = metadata["dagster/column_lineage"].column_lineage.deps_by_column["wall_s"]
    assert (source.asset_key.path, source.column_name) == (["runs"], "wall_ms")

    write_models(example_copy, {"slow.sql": "select 'x' as run_id, null as wall_s"})
    assert not materialise(example_copy, "slow").success
    assert len(query(example_copy, "from slow").json) == 3


def test_broken_models_are_named_and_fail_no_status(refreshed):
    folder = refreshed[0]
    last = read_last_refresh(folder.settings.folder)
    assert (last.result, last.failures) == ("succeeded", [])
    assert "Your model typo was not published: sql/typo.sql: " in "\n".join(last.model_errors)
    audit = "Your model doubled was not published: Check unique on doubled: 1 bad row: "
    assert any(line.startswith(audit) and "one=1" in line for line in last.model_errors)
    assert closeout("status", "--as-of", AS_OF, "--dir", folder.root).code == 0


def test_a_failing_audit_gives_its_count_and_its_columns_names():
    rows = [{"agent": None, "ratio": 1.5}, {"agent": "a\nb", "ratio": 2}]
    text = describe_finding("under_one", Finding(1200, rows))
    assert text.startswith("1,200 bad rows: agent=null, ratio=1.5; agent=a")
    assert (text.endswith("ratio=2; and 1,198 more"), "\n" in text) == (True, False)
