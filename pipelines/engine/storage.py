"""Opening the warehouse and the build files for one run."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

import duckdb

from pipelines.core.fingerprints import signatures
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.engine.record import (
    Record,
    build_files,
    digest_of_contents,
    digest_of_people,
    read_record,
    stored_checksums,
    warehouse_files,
)
from pipelines.warehouse.access import connect_to_warehouse
from pipelines.warehouse.build_files import BuildFiles
from pipelines.warehouse.building import Build, Builds
from pipelines.warehouse.connection import Connection, relation_kinds


@contextmanager
def open_storage(
    settings: Settings, record: Record, checksums: Future[list[int]]
) -> Iterator[tuple[Connection, BuildFiles]]:
    """Open the warehouse, and keep the last build only if its files are exactly as they were left.

    After a kill, damage, an unload, an upgrade or a change of prices or people, the raw tables are
    checked for damage and the build files are deleted.
    """
    folder = settings.folder
    contents = read_record(folder).contents  # Forgetting may have deleted the record by now.
    people = digest_of_people(settings)  # Taken once, so that an edit during this run is noticed.
    is_intact = contents and contents == digest_of_contents(settings, people, checksums.result())
    if not is_intact:
        from pipelines.operations.warehouse_format import prepare_warehouse

        prepare_warehouse(folder)
        for path in build_files(folder):
            path.unlink()
    folder.builds.mkdir(exist_ok=True)
    is_saved = False
    connection = connect_to_warehouse(folder)
    try:
        with connection:
            folder.refresh_record.unlink(missing_ok=True)
            # No table relies on the order of its rows, and an insert can then use every core.
            connection.execute("set preserve_insertion_order = false")
            if not is_intact:
                record.builds = {name: Build() for name in relation_kinds(connection, "warehouse")}
            files = BuildFiles(connection, folder)
            try:
                yield connection, files
            finally:
                # A failure here costs one full build, and must not hide the run's own error.
                with suppress(duckdb.Error):
                    files.checkpoint()
                    is_saved = True
    finally:
        record.contents = None
        if is_saved:
            with suppress(OSError):
                record.contents = digest_of_contents(settings, people, stored_checksums(folder))


@contextmanager
def invalidate_builds_on_write(
    folder: DataFolder, builds: Builds, tables: Iterable[str]
) -> Iterator[None]:
    """Mark these raw tables as changed if the block writes to the warehouse."""
    before = signatures(warehouse_files(folder))
    try:
        yield
    finally:
        has_written = signatures(warehouse_files(folder)) != before
        builds |= {name: Build() for name in tables if has_written or name not in builds}
