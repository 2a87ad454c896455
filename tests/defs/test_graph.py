import shutil
from dataclasses import replace

import dagster as dg
import pytest

from pipelines.core.errors import CloseoutError
from pipelines.core.package import SQL_DIR
from pipelines.core.times import from_ms
from pipelines.definitions import build_definitions
from pipelines.demo.delivery import write_executions
from pipelines.demo.tracker import write_tracker
from pipelines.engine.run import Run
from pipelines.models.catalog import read_entry
from pipelines.operations.parts import PART_BUILDERS, delivery_part, flow_part, reviews_part
from pipelines.producers.switchboard import rows
from pipelines.warehouse.building import Selected, build_part
from tests.support.cases import CASES, files_of
from tests.support.command import closeout
from tests.support.events import T0, close
from tests.support.folder import AS_OF, Folder
from tests.support.graph import PUBLISH, failed_checks, failure_text, materialise, run_assets


def snapshot_bytes(folder):
    return folder.settings.folder.snapshot("reviews").read_bytes()


@pytest.fixture(scope="module")
def joined(example, tmp_path_factory):
    """The example's events, refreshed by the job in another team's graph, under a prefix."""

    @dg.asset(deps=[dg.AssetKey(["closeout", "reviews_snapshot"])])
    def runs():
        """The team's own asset, whose name is also one of ours."""

    folder = Folder(tmp_path_factory.mktemp("joined"))
    shutil.copytree(example.inbox, folder.inbox, dirs_exist_ok=True)
    ours = build_definitions(folder.settings, key_prefix="closeout", automation=False)
    merged = dg.Definitions.merge(ours, dg.Definitions(assets=[runs]))
    dg.Definitions.validate_loadable(merged)
    clock = {"resources": {"clock": {"config": {"as_of": AS_OF}}}}
    return folder, ours, merged.resolve_job_def("refresh").execute_in_process(clock)


def test_it_joins_another_teams_graph_under_a_prefix_with_automation_off(joined):
    folder, ours, result = joined

    assert {d.default_status.name for d in (*ours.schedules, *ours.sensors)} == {"STOPPED"}
    assert {e.asset_key.path[0] for e in result.get_asset_materialization_events()} == {"closeout"}
    assert len(folder.rows("runs")) == 11


def test_every_asset_explains_itself(joined):
    folder, ours, result = joined
    specs = {spec.key.path[-1]: spec for spec in ours.resolve_all_asset_specs()}
    events = result.get_asset_materialization_events()
    made = {event.asset_key.path[-1]: event.materialization.metadata for event in events}

    assert result.success
    assert made.keys() == specs.keys()
    assert all(s.description and s.kinds and s.group_name != "default" for s in specs.values())
    for table in reviews_part(folder.settings).tables:
        key = table.name
        stored = made[key]["dagster/column_schema"].schema.columns
        documented = specs[key].metadata["dagster/column_schema"].columns
        assert [(c.name, c.type.replace('"', "")) for c in stored] == [
            (c.name, c.type) for c in documented
        ]
        assert all(column.description for column in stored)
        assert ("dagster/column_lineage" in made[key]) == bool(table.depends_on)
    assert made["runs"]["dagster/row_count"].value == 11

    def sources(table, column):
        lineage = made[table]["dagster/column_lineage"].column_lineage
        return {(dep.asset_key.path[-1], dep.column_name) for dep in lineage.deps_by_column[column]}

    assert ("raw_closes", "received_at") in sources("runs", "wall_ms")
    assert ("scoped_runs", "wall_ms") in sources("duration_overall", "p95_ms")


def test_the_eight_aggregates_have_a_group_of_their_own(folder):
    specs = build_definitions(folder.settings).resolve_all_asset_specs()

    assert {spec.key.path[-1] for spec in specs if spec.group_name == "aggregates"} == {
        *("runs_by_day", "duration_by_requester", "duration_by_surface", "duration_overall"),
        *("duration_histogram", "reviews_by_pull_request", "setup_by_day", "timing_by_workspace"),
    }


def test_the_daily_schedule_runs_by_default(folder):
    schedule = build_definitions(folder.settings).resolve_schedule_def("daily_refresh")

    assert (schedule.cron_schedule, schedule.execution_timezone) == ("15 0 * * *", "UTC")
    assert schedule.default_status is dg.DefaultScheduleStatus.RUNNING


def is_view(table):
    return read_entry(next(SQL_DIR.rglob(f"{table.name}.yml"))).materialized == "view"


def spoil(connection, table):
    """Every row twice, once with nulls and once with unknown words where those are tested."""
    entry = read_entry(next(SQL_DIR.rglob(f"{table.name}.yml"))) if table.sql else None
    columns = entry.columns.items() if entry else []
    nulls = [f"null as {name}" for name, column in columns if "not_null" in column.tests]
    words = [
        f"'nonsense' as {name}"
        for name, column in columns
        if any(not isinstance(t, str) for t in column.tests)
    ]
    copies = ["*", "*", *(f"* replace ({', '.join(c)})" for c in (nulls, words) if c)]
    connection.execute(
        "create table spoiled as "
        + " union all ".join(f"select {copy} from {table.name}" for copy in copies)
    )
    kind = "view" if entry and is_view(table) else "table"
    connection.execute(f"drop {kind} {table.name}; alter table spoiled rename to {table.name}")
    if table.name in SPOILERS:
        connection.execute(SPOILERS[table.name])


SPOILERS = {
    "runs": "update runs set outcome = 'fine', run_id = 'x' where run_id = 'lost'",
    "reviews": "update reviews set verdict = 'maybe'",
    "run_states": "update run_states set state = 'lost', waiting_since_at = '2026-01-01'",
    "run_usage": "update run_usage set cost_basis = 'guessed'",
    "file_ledger": "update file_ledger set accepted = 0",
    "people": "insert into people (id) values ('a'), ('a')",
    "plans": "insert into plans (plan) values ('a'), ('a')",
    "seats": "insert into seats (from_at) values (null), (null)",
    "run_calls": "update run_calls set long_usd = -1",
    "run_hosts": "insert into run_hosts (host) values (null), (null)",
    "label_rules": "insert into label_rules (place) values (1), (1)",
    "future_events": "insert into future_events (file) values ('a')",
    "withheld_reviews": "insert into withheld_reviews (run_id) values ('a'), ('a')",
    "task_bands": "update task_bands set done = -1",
    "tracker_quarantine": "insert into tracker_quarantine (line) values (1), (1)",
    "flow_warnings": "insert into flow_warnings (found) values (1), (1)",
    "missing_moves": "insert into missing_moves (position) values (1), (1)",
    "superseded_closes": "insert into superseded_closes (event_id) values (1), (1)",
    "pushed_values": "insert into pushed_values (subject) values ('a'), ('a')",
    "values_pushed_with_facts": "insert into values_pushed_with_facts (event_id) values (1), (1)",
    "missing_runs": "insert into missing_runs (repository) values ('a'), ('a')",
}


def failing(run, part, checks):
    turns = build_part(run.building(part.name), part, None, Selected((), checks), builds=run.builds)
    return {
        (t.table.name, c.name) for t in turns for c, finding in t.findings if not finding.passed
    }


def test_every_check_can_fail_and_the_last_snapshot_stays(example_copy):
    for name, content in files_of(
        *(case for cases in CASES.values() for case in cases.values())
    ).items():
        example_copy.write(name, content)
    example_copy.configure('[report]\ndefault_agent = "all"\n[prices.big]\ninput = 1')
    example_copy.refresh(paths=[example_copy.inbox], values={"team": "x"})
    before = snapshot_bytes(example_copy)
    part = reviews_part(example_copy.settings)
    tables = part.built_tables
    # Downstream first, so that a view is spoiled from clean rows.
    with example_copy.opened("reviews") as connection:
        for table in reversed(tables):
            spoil(connection, table)
    example_copy.built_sql("insert into unloaded_events (event_id) values (1), (1)")
    example_copy.built_sql(
        "update scoped_runs set weight = 100; update scoped_reviews set weight = 100"
    )

    expected = {(table.name, check.name) for table in tables for check in table.checks}
    # A check of a report's view would make every refresh compute it.
    views = {t.name for t in tables if t.group in ("reports", "spend") and is_view(t)}
    assert {table for table, _ in expected} == {table.name for table in tables} - views
    with Run(example_copy.settings).locked(None, is_refresh=False) as run:
        assert failing(run, part, expected) == expected
    of_runs = {key for key in expected if key[0] == "runs"}
    assert (
        failed_checks(materialise(example_copy, dg.AssetSelection.checks_for_assets("runs")))
        == of_runs
    )

    assert "has not passed its check" in failure_text(materialise(example_copy, PUBLISH))
    assert snapshot_bytes(example_copy) == before


@pytest.mark.parametrize("make_part", [flow_part, delivery_part])
def test_every_blocking_check_of_the_other_parts_can_fail(folder, make_part):
    write_tracker(folder.root / "tracker", from_ms(T0), [])
    write_executions(folder.settings.folder, T0)
    folder.settings.folder.demo_marker.write_text("{}")  # So that delivery is shown.
    part = make_part(folder.settings)
    folder.run_stage(part.name)
    snapshot = folder.settings.folder.snapshot(part.name)
    before = snapshot.read_bytes()

    with Run(folder.settings).locked(None, is_refresh=False) as run:
        for table in reversed(part.built_tables):
            spoil(run.building(part.name), table)
            blocking = {(table.name, check.name) for check in table.checks if check.is_blocking}
            assert failing(run, part, blocking) == blocking

    with pytest.raises(CloseoutError, match="has not passed its check"):
        run_assets(folder, f"{part.name}_snapshot", part=part.name)
    assert snapshot.read_bytes() == before


def test_a_rule_gone_wrong_stops_the_refresh_and_names_the_run(example_copy, monkeypatch):
    before = snapshot_bytes(example_copy)
    monkeypatch.setattr(rows, "WORKSPACE", rows.WORKSPACE.replace("none", "resident"))
    example_copy.settings.folder.refresh_record.unlink()  # As a change to the code would break it.

    result = closeout("refresh", "--dir", example_copy.root, "--as-of", AS_OF)

    result.assert_refused("pandera_schema on runs", "drained")
    assert snapshot_bytes(example_copy) == before


def test_an_aggregate_that_loses_rows_is_not_published(example_copy, monkeypatch):
    before, part = snapshot_bytes(example_copy), reviews_part(example_copy.settings)
    model = part.by_name["duration_histogram"]

    def lossy(connection, clock):
        model.build(connection, clock)
        connection.execute("delete from duration_histogram where minute = 30")

    tables = tuple(replace(t, build=lossy) if t is model else t for t in part.tables)
    monkeypatch.setitem(PART_BUILDERS, "reviews", lambda _: replace(part, tables=tables))
    result = materialise(example_copy, dg.AssetSelection.assets(model.name) | PUBLISH)

    assert failed_checks(result) == {("duration_histogram", "reconciles")}
    assert not result.is_node_success("reviews_snapshot")
    assert snapshot_bytes(example_copy) == before


@pytest.mark.parametrize(
    ("asset", "with_checks", "reason"),
    [
        ("raw_closes", True, "is older than its input raw_"),
        ("runs", True, "is older than its input runs"),
        ("refresh_clock", True, "is older than its input refresh_clock"),
        ("runs_by_day", False, "has not passed its check"),
    ],
)
def test_publishing_half_rebuilt_tables_is_refused(example_copy, asset, with_checks, reason):
    before = snapshot_bytes(example_copy)
    example_copy.write("more.jsonl", [close("new", finishedAt=T0)])
    assert run_assets(example_copy, asset, with_checks=with_checks).failures == []

    with pytest.raises(CloseoutError, match=reason):
        run_assets(example_copy, "reviews_snapshot")

    assert snapshot_bytes(example_copy) == before


def test_publishing_alone_works_on_a_whole_build(example_copy):
    example_copy.settings.folder.snapshot("reviews").unlink()
    assert run_assets(example_copy, "reviews_snapshot").failures == []
    assert example_copy.report()["usage"]["runs"] == 9


def test_an_asset_without_its_inputs_says_so(folder):
    with pytest.raises(CloseoutError, match="materialise that first"):
        run_assets(folder, "runs")
