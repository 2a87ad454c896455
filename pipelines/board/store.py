"""Connect to the board's database. All that differs between SQLite and PostgreSQL is here."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from pipelines.board import schema
from pipelines.board.errors import not_found, unavailable
from pipelines.core.folder import BOARD_URL_VARIABLE, DataFolder
from pipelines.core.settings import Settings

WAIT_SECONDS = 30
# A server that hangs inside a write must not block the others. Compiling a large queue's count
# (JIT) takes longer than running it. These are set in each transaction, because a pooler such as
# PgBouncer refuses them as a connection's options.
_SETTINGS = (
    f"set local lock_timeout = '{WAIT_SECONDS}s'; set local jit = off;"
    " set local idle_in_transaction_session_timeout = '120s'; "
)
NO_BOARD = "There is no board. Start one with `closeout board init` or `closeout board import`."
NO_TOKENS = (
    "There is no token yet. Create one with `closeout token create`, or start a board with"
    " `closeout board init`."
)


class Store:
    """A board's database. Writes are serial, so gates count exactly and ids commit in order."""

    def __init__(self, engine: sa.Engine, name: str, schema_name: str | None = None) -> None:
        self.engine, self.name, self._schema = engine, name, schema_name
        self._is_migrated = False
        # SQLite polls for its lock, so threads queue here instead.
        self._write_lock = nullcontext() if schema_name else threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Open a read transaction on a consistent snapshot. It does not block writes."""
        self.migrate()
        snapshot = "set transaction isolation level repeatable read, read only"
        with self._transaction(snapshot if self._schema else "begin") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        self.migrate()
        lock = f'select 1 from "{self._schema}".head for update'
        with (
            self._write_lock,
            self._transaction(lock if self._schema else "begin immediate") as locked,
        ):
            yield locked

    def analyze(self) -> None:
        """Update PostgreSQL's statistics after an import, or it would plan for empty tables."""
        if self._schema:
            names = (f'"{self._schema}".{table.name}' for table in schema.METADATA.sorted_tables)
            with self._transaction(f"analyze {', '.join(names)}"):
                pass

    def migrate(self, *, may_create: bool = False) -> None:
        """Upgrade the board to the current format, or create it if ``may_create`` is set."""
        if self._is_migrated:
            return
        with self._transaction("select 1") as connection:
            version = self._version(connection)
        if version is None and not may_create:
            raise unavailable(
                f"{self.name} holds no board. Restore it, or run `closeout board init`."
            )
        if int(version or 0) > int(schema.VERSION):
            raise unavailable(f"{self.name} was written by a later release. Upgrade Closeout.")
        if version != schema.VERSION:
            self._create_or_upgrade()
        self._is_migrated = True

    def _version(self, connection: sa.Connection) -> str | None:
        if not sa.inspect(connection).has_table("alembic_version", self._schema):
            return None
        table = sa.table("alembic_version", sa.column("version_num"), schema=self._schema)
        return connection.scalar(sa.select(table))

    def _create_or_upgrade(self) -> None:
        from alembic import command
        from alembic.config import Config

        lock = f"select pg_advisory_xact_lock(hashtext('{self._schema}'))"
        with self._transaction(lock if self._schema else "begin immediate") as connection:
            if self._schema:
                # A tenant's own role may use a schema that it could not have made.
                if not sa.inspect(connection).has_schema(self._schema):
                    connection.exec_driver_sql(f'create schema "{self._schema}"')
                connection.exec_driver_sql(f'set local search_path = "{self._schema}"')
            config = Config(attributes={"connection": connection})
            scripts = str(Path(__file__).with_name("migrations"))
            config.set_main_option("script_location", scripts.replace("%", "%%"))
            if self._version(connection):  # Read again, now that no other process can change it.
                command.upgrade(config, schema.VERSION)
                return
            schema.METADATA.create_all(connection, checkfirst=False)
            connection.execute(schema.head.insert(), {"id": 1})
            connection.execute(schema.users.insert(), {"id": "operator", "name": "operator"})
            command.stamp(config, schema.VERSION)

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[sa.Connection]:
        """Begin a transaction with the SQL in ``opening``. A database error becomes a 503 error."""
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql(_SETTINGS + opening if self._schema else opening)
                yield connection
        except (DBAPIError, PoolTimeoutError) as error:
            # Only the first line: later ones can quote a row.
            cause = str(getattr(error, "orig", "every connection is busy")).partition("\n")[0]
            raise unavailable(f"{self.name} cannot be used: {cause.rstrip('.')}.") from None


def open_store(settings: Settings, *, may_create: bool = False) -> Store:
    """Open and migrate the folder's board: in PostgreSQL if its URL is set, else in SQLite."""
    marker, path = settings.folder.board_marker, settings.folder.board_store
    last_dialect = marker.read_text(errors="replace") if marker.exists() else None
    advice = f"To continue without the board, delete {marker}."
    if url := os.environ.get(BOARD_URL_VARIABLE, "").strip():
        store = _postgres(url, settings.board.tenant)
    elif last_dialect == "postgresql":
        raise unavailable(
            f"This folder's board is in PostgreSQL: set {BOARD_URL_VARIABLE}. {advice}"
        )
    else:
        if may_create:
            _create_file(path)
        elif not settings.folder.has_board:
            raise not_found(NO_BOARD)
        if not path.exists():
            raise unavailable(f"{path} is missing. Restore it. {advice}")
        store = _shared_sqlite(path, path.stat().st_ino)
    store.migrate(may_create=may_create)
    if url and settings.folder.tokens_marker.exists():
        _move_tokens(settings.folder, store, is_asked=may_create)
    if last_dialect != store.engine.dialect.name:
        with suppress(OSError):  # A server may have read-only access to the folder.
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.write_text(store.engine.dialect.name)
            settings.folder.tokens_marker.unlink(missing_ok=True)
    return store


def open_token_store(settings: Settings, *, may_create: bool = False) -> Store:
    """Open the board's store or, in a folder without a board, a SQLite store of only tokens."""
    folder = settings.folder
    marker, path = folder.tokens_marker, folder.board_store
    if folder.has_board:
        return open_store(settings, may_create=may_create and not folder.board_marker.exists())
    if may_create and not marker.exists():
        folder.root.mkdir(parents=True, exist_ok=True)
        marker.touch()  # First, or the file would look like a board.
        _create_file(path)
    if not marker.exists():
        raise not_found(NO_TOKENS)
    if not path.exists():
        raise unavailable(
            f"{path}, which holds the tokens, is missing. Restore it. To continue without the"
            f" tokens, delete {marker}."
        )
    store = _shared_sqlite(path, path.stat().st_ino)
    store.migrate(may_create=may_create)
    return store


def _move_tokens(folder: DataFolder, board: Store, *, is_asked: bool) -> None:
    """Move the tokens that were created without a board into a board in PostgreSQL."""
    path, tokens, users = folder.board_store, schema.tokens, schema.users
    if not is_asked:
        raise unavailable(f"The tokens are still in {path}. `closeout board init` moves them.")
    if path.exists():
        source = sqlite_store(path)
        with source.writing() as old, board.writing() as new:
            moved = set(new.scalars(sa.select(tokens.c.id)))  # By a run that was killed.
            for user in old.execute(users.select()).mappings().all():
                is_same = (users.c.id == user["id"]) | (users.c.email == (user["email"] or ""))
                if not (user_id := new.scalar(sa.select(users.c.id).where(is_same))):
                    new.execute(users.insert(), dict(user))
                for token in old.execute(tokens.select().filter_by(user_id=user["id"])).mappings():
                    if token["id"] not in moved:
                        new.execute(tokens.insert(), {**token, "user_id": user_id or user["id"]})
        source.engine.dispose()
    for file in folder.root.glob(f"{path.name}*"):
        file.unlink()
    folder.tokens_marker.unlink()


def _create_file(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):  # Switching to WAL does not wait for other connections.
        try:
            with closing(sqlite3.connect(path)) as file:
                file.execute("pragma journal_mode = wal")
        except sqlite3.DatabaseError as error:
            raise unavailable(f"{path} cannot be used: {error}.") from None


@lru_cache(8)
def _shared_sqlite(path: Path, _inode: int) -> Store:
    """Return the cached store of a file. The inode is in the cache key, to detect a new file."""
    return sqlite_store(path)


def sqlite_store(path: Path) -> Store:
    def connect() -> sqlite3.Connection:
        address = f"{path.as_uri()}?mode=rw"
        return sqlite3.connect(
            address, WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )

    engine = sa.create_engine(
        "sqlite://", creator=connect, poolclass=sa.QueuePool, max_overflow=-1, hide_parameters=True
    )
    return Store(engine, str(path))


@lru_cache(8)
def _postgres(address: str, tenant: str) -> Store:
    try:
        url = sa.make_url(address)
    except (ArgumentError, ValueError):
        url = None
    # With a second @, part of the password would be read, and shown, as the host.
    if not url or url.get_backend_name() not in ("postgres", "postgresql") or "@" in str(url.host):
        raise unavailable(
            f"{BOARD_URL_VARIABLE} must look like postgresql://user:password@host/database, with"
            " special characters in the password percent-encoded."
        )
    schema_name = f"closeout_{tenant}"
    try:
        engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            # Behind a pooler, a prepared statement would be on another server connection.
            connect_args={"connect_timeout": 10, "prepare_threshold": None},
            execution_options={"schema_translate_map": {None: schema_name}},
            isolation_level="READ COMMITTED",  # So a write sees the write that it waited for.
            pool_pre_ping=True,
            pool_timeout=WAIT_SECONDS,
            hide_parameters=True,
        )
    except ImportError:
        raise unavailable("PostgreSQL needs Closeout's `postgres` extra. Install it.") from None
    return Store(engine, f"PostgreSQL's schema {schema_name}", schema_name)
