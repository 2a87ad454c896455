"""One connection to all published tables, for `closeout query` and the user's own models."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pipelines.core.folder import DataFolder
from pipelines.warehouse.connection import Connection, connect, identifier, literal, relation_kinds
from pipelines.warehouse.snapshots import require_snapshot


def user_model_files(folder: DataFolder) -> list[Path]:
    """List the SQL files of the user's models, and then the seeds."""
    return [*_visible_files(folder.user_models, ".sql"), *seed_files(folder)]


def seed_files(folder: DataFolder) -> list[Path]:
    return _visible_files(folder.seeds, ".csv")


def _visible_files(home: Path, suffix: str) -> list[Path]:
    """List a folder's files of one kind, except hidden ones and Excel's lock files."""
    return sorted(
        path
        for path in (home.rglob("*") if home.is_dir() else [])
        if path.suffix.lower() == suffix
        and not any(part.startswith((".", "~$")) for part in path.relative_to(home).parts)
    )


@contextmanager
def open_published(folder: DataFolder, models: Iterable[str] | None = None) -> Iterator[Connection]:
    """Attach the built-in snapshots and the named user models (by default all), read-only."""
    require_snapshot(folder)
    names = {path.stem.lower() for path in user_model_files(folder)} if models is None else models
    # A model goes first, so that it keeps a name which a later release gives to a table.
    paths = [*map(folder.model_snapshot, sorted(names)), *sorted(folder.snapshots.glob("*.duckdb"))]
    with connect() as connection:
        for number, path in enumerate(path for path in paths if path.exists()):
            catalog = f"published_{number}"
            connection.execute(f"attach {literal(path)} as {catalog} (read_only)")
            for name in map(identifier, relation_kinds(connection, catalog)):
                connection.execute(f"create view if not exists {name} as from {catalog}.{name}")
        yield connection
