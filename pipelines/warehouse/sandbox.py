"""The two guards around users' SQL: DuckDB's sandbox, and a check that the text is one query.

Both are needed. The sandbox still lets COPY write in readable folders, and a plain query could
still read any file.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import duckdb

from pipelines.core.errors import CloseoutError
from pipelines.warehouse.connection import Connection

_ONLY_A_QUERY = "Only a single SELECT is allowed; the published tables are read-only."
_WRITING = {"copy", "insert", "update", "delete", "merge", "truncate"}
# These run the SQL that they are given, which nothing here would have seen.
_RUNNING_TEXT = {"query", "json_execute_serialized_sql"}


@contextmanager
def sandboxed(connection: Connection, readable: Sequence[Path]) -> Iterator[None]:
    """Limit the connection to its attached databases and these folders, and lock its settings."""
    # DuckDB may always use its folder for spilling, by default one in the working directory.
    with tempfile.TemporaryDirectory(prefix="closeout-") as spill:
        connection.execute("set temp_directory = ?", [spill])
        connection.execute("set allowed_directories = ?::varchar[]", [list(map(str, readable))])
        connection.execute("set enable_external_access = false; set lock_configuration = true")
        try:
            yield
        except duckdb.PermissionException as error:
            what = str(error).partition(": ")[2].partition(" - ")[0].splitlines()[0]
            raise CloseoutError(
                f"{what}. Your SQL reads the published tables, and files only in the folders of"
                " [query] readable in closeout.toml."
            ) from error


def as_subquery(connection: Connection, sql: str) -> str:
    """Check that the text is one query, and put it in brackets, where DuckDB refuses any write."""
    statements, tokens = connection.extract_statements(sql), _tokens(sql)
    kinds, words = (
        [statement.type for statement in statements],
        [word.lower() for _, word in tokens],
    )
    called = {name.strip('"') for name, after in pairwise(words) if after.startswith("(")}
    # A PIVOT is several statements in one, and runs its WITH clauses outside any brackets.
    is_pivot = kinds == [duckdb.StatementType.MULTI] and _WRITING.isdisjoint(words)
    if not (is_pivot or kinds == [duckdb.StatementType.SELECT]) or called & _RUNNING_TEXT:
        raise CloseoutError(_ONLY_A_QUERY)
    start = next(at for at, word in tokens if not word.startswith(";"))
    end = next((at for at, word in tokens if at > start and word.startswith(";")), None)
    return f"(\n{sql.encode()[start:end].decode()}\n)"


def require_one_query(connection: Connection, sql: str) -> None:
    """Raise unless the text is one read-only query, or an EXPLAIN of one."""
    statements = connection.extract_statements(sql)
    if [statement.type for statement in statements] == [duckdb.StatementType.EXPLAIN]:
        sql = _explained(sql)
    subquery = as_subquery(connection, sql)
    try:
        connection.execute(f"from {subquery} limit 0").fetchall()
    except duckdb.Error as error:
        if isinstance(error, duckdb.ParserException) or "at the top level" in str(error):
            raise CloseoutError(_ONLY_A_QUERY) from error
        raise


def _explained(sql: str) -> str:
    """Return the query that follows EXPLAIN and its options."""
    tokens = _tokens(sql)[1:]
    words = [word.lower() for _, word in tokens]
    skipped = int(words[0] in ("analyze", "analyse"))
    if words[skipped] == "(" and words[skipped + 1] in ("analyze", "analyse", "format"):
        skipped = words.index(")") + 1
    return sql.encode()[tokens[skipped][0] :].decode()


@lru_cache(256)  # A process that stays up runs the same audits in every refresh.
def _tokens(sql: str) -> list[tuple[int, str]]:
    """Split SQL into (byte offset, token) pairs, without its comments."""
    text, found = sql.encode(), duckdb.tokenize(sql)
    return [
        (start, text[start:end].decode().strip())
        for (start, kind), (end, _) in pairwise([*found, (len(text), None)])
        if kind != duckdb.token_type.comment
    ]
