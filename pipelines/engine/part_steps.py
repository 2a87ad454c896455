"""The steps of a part: load its raw tables, build and check the others, and publish."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

from pipelines.core.settings import Settings
from pipelines.engine.outcomes import Built, LoadSummary, Outcome, check_outcome
from pipelines.engine.run import Run
from pipelines.engine.steps import Asset, Step
from pipelines.engine.storage import invalidate_builds_on_write
from pipelines.flow.load import load_tracker
from pipelines.flow.schemas import RAW_TRACKER_TABLES
from pipelines.ingest.discovery import canonical_path, ledger_name
from pipelines.producers.formats import RAW_TABLES
from pipelines.producers.inputs import load_inputs
from pipelines.warehouse.building import Selected, build_part
from pipelines.warehouse.parquet import write_parquet
from pipelines.warehouse.publish import publish
from pipelines.warehouse.snapshots import FLOW_PART, REVIEWS_PART, open_snapshot
from pipelines.warehouse.tables import Part

LOAD_STEP = "load_events"
# How long a result that shows ages or recent hours stays current.
_SHORT_LIFE = timedelta(minutes=15)
_COUNTS = ("events_read", "accepted", "duplicate", "ignored", "quarantined")
# The next time at which the clock alone changes a run's state, and the number of things that can
# change sooner: runs that are held open past their deadline, and events dated in the future.
_CLOCK_DEPENDENCE = """
    select
        min(deadline_at) filter (state = 'provisional' or deadline_at >= clock_at),
        count(*) filter (state = 'awaitingSuccessor' or state = 'swept' and deadline_at is not null
            and exists (from raw_live_lists where observed_at >= clock_at - interval 1 day))
        + (select count(*) from future_events)
    from run_states, refresh_clock
    where state in ('provisional', 'awaitingSuccessor', 'swept')
"""


def part_steps(
    settings: Settings, part: Part, sources: Collection[str], shadowed_tables: Collection[str]
) -> Iterator[Step]:
    """Yield a part's steps: load, build, publish and, if it is set up, export to Parquet.

    ``shadowed_tables`` are the built-in tables that share a name with a user's model.
    """
    if part.name == REVIEWS_PART:
        raw = tuple(Asset.of(table, *sources) for table in RAW_TABLES.values())
        yield Step(LOAD_STEP, part.name, raw, _load_events)
    if part.name == FLOW_PART:
        raw = tuple(map(Asset.of, RAW_TRACKER_TABLES.values()))
        yield Step("load_tracker", part.name, raw, _load_tracker)
    built = tuple(map(Asset.of, part.built_tables))
    yield Step(f"build_{part.name}", part.name, built, partial(_build, part), can_subset=True)
    published = tuple(table.name for table in part.tables if table.is_published)
    snapshot = Asset(
        f"{part.name}_snapshot",
        f"{part.description} Published only when every table was built from the present inputs"
        " and has passed its blocking checks.",
        "published",
        frozenset({"duckdb"}),
        published,
    )
    yield Step(snapshot.name, part.name, (snapshot,), partial(_publish, part))
    if directory := settings.parquet_dir:
        about = f"The tables of the {part.name} snapshot as Parquet, for other tools."
        name, kinds = f"{part.name}_parquet", frozenset({"parquet"})
        tables = [table for table in published if table not in shadowed_tables]
        parquet = Asset(name, about, "published", kinds, (snapshot.name,))
        yield Step(name, part.name, (parquet,), partial(_export, part, tables, directory))


def _load_events(run: Run, _selected: Selected) -> Iterator[Outcome]:
    """Load new and changed files. One pass over a file fills all the raw tables."""
    folder, request, stage = run.settings.folder, run.request, run.stages[REVIEWS_PART]
    connection = run.connection
    with invalidate_builds_on_write(folder, run.builds, RAW_TABLES):
        loaded = load_inputs(
            connection,
            run.settings,
            run.clock,
            [*request.paths, *request.reread],
            values=request.values,
            unset=request.unset,
            reread={ledger_name(folder, canonical_path(path)) for path in request.reread},
            progress=run.observer.loading,
        )
    names = [file.name for file in loaded.discovery.files]
    stage.load = LoadSummary(names, loaded.discovery.skipped_count)
    run.result.load = LoadSummary(
        names, loaded.discovery.skipped_count, loaded.reads, loaded.value_changes
    )
    stage.watched |= loaded.pending_signatures
    if any(read.signature is None for read in loaded.reads):  # It is tried at every refresh.
        stage.is_reusable = False
    counts = {f"load/{name}": sum(getattr(read, name) for read in loaded.reads) for name in _COUNTS}
    yield from (Built(name, counts if name == "raw_file_reads" else {}) for name in RAW_TABLES)


def _load_tracker(run: Run, _selected: Selected) -> Iterator[Outcome]:
    """Load the board, or else the tracker's changed exports. A refused export changes nothing."""
    run.observer.building("the tracker's tables")
    connection, folder = run.connection, run.settings.folder
    with invalidate_builds_on_write(folder, run.builds, RAW_TRACKER_TABLES):
        if folder.has_board:
            # The board's libraries are slow to import, and most folders have no board.
            from pipelines.board.board import Board
            from pipelines.board.publishing import load_board
            from pipelines.notify.decisions import announce_decisions

            board = Board(run.settings)
            load_board(connection, board, run.clock)
            announce_decisions(board)  # Any that a server died before sending.
        else:
            load_tracker(connection, folder, run.clock)
    yield from map(Built, RAW_TRACKER_TABLES)


def _build(part: Part, run: Run, selected: Selected) -> Iterator[Outcome]:
    """Build each table after its inputs, and check it before anything reads it."""
    connection = run.building(part.name)
    for turn in build_part(
        connection, part, run.clock, selected, run.observer.building, run.builds
    ):
        if turn.build_seconds is not None:
            yield Built(turn.table.name, {"seconds": turn.build_seconds})
        yield from (check_outcome(turn.table.name, check, found) for check, found in turn.findings)


def _publish(part: Part, run: Run, _selected: Selected) -> Iterator[Outcome]:
    """Copy the built tables as the new snapshot, and rename it into place."""
    run.observer.building(f"the {part.name} snapshot")
    connection, stage = run.building(part.name), run.stages[part.name]
    target = run.settings.folder.snapshot(part.name)
    tables = publish(connection, part, target, run.builds)
    stage.watch(target)
    shows_ages = True
    if part.name == REVIEWS_PART:
        ((stage.deadline, waiting),) = connection.execute(_CLOCK_DEPENDENCE).fetchall()
        shows_ages = bool(waiting or run.settings.objectives or run.settings.budgets)
    expiry = run.clock + _SHORT_LIFE if shows_ages else stage.expires_at
    stage.expires_at = min(stage.expires_at, expiry, stage.deadline or expiry)
    size = target.stat().st_size
    metadata = {"path": str(target), "size_bytes": size, "tables": ", ".join(tables)}
    yield Built(f"{part.name}_snapshot", metadata)


def _export(
    part: Part, tables: list[str], directory: Path, run: Run, _selected: Selected
) -> Iterator[Outcome]:
    """Write the snapshot's tables as Parquet."""
    with open_snapshot(run.settings.folder, part.name) as snapshot:
        run.stages[part.name].watch(*write_parquet(snapshot, tables, directory))
    yield Built(f"{part.name}_parquet", {"path": str(directory)})
