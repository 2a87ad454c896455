"""Connects to a ClickHouse server or to the embedded engine, chDB."""

import logging
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.core.transport import may_use_proxy, refuse_plain_http

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

PASSWORD_VARIABLE = "CLOSEOUT_CLICKHOUSE_PASSWORD"
MIN_VERSION = "25.8"
EMBEDDED_WAIT_SECONDS = 120
WAITS_FOR_REPLICAS = (0.1, 0.3, 1, 2, 4, 8, 15, 30)  # In seconds, on average.
# Another site's insert is under way, or this replica lags. The statement has done nothing.
_RETRYABLE = re.compile("UNSATISFIED_QUORUM_FOR_PREVIOUS_WRITE|REPLICA_IS_NOT_IN_QUORUM")
_AUTHENTICATION = re.compile(r"AUTHENTICATION_FAILED|REQUIRED_PASSWORD|[Cc]ode:? (516|194)\b")
_STANDARD_PORTS = {"http": 80, "https": 443}
_UNREACHABLE = {
    "Connection refused": "the connection was refused",
    "NameResolutionError": "its name was not found",
    "CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted",
    "SSLError": "it does not support TLS",
    "timed out": "it did not answer in time",
}
# ClickHouse's defaults differ from standard SQL, and from DuckDB, in these settings.
_AS_IN_DUCKDB: dict[str, object] = {
    "join_use_nulls": 1,
    "group_by_use_nulls": 1,
    "cast_keep_nullable": 1,
    "session_timezone": "UTC",
}
# A replica that lacks a quorum's insert must not answer. A single server ignores this setting.
_CONSISTENT: dict[str, object] = {"select_sequential_consistency": 1}
# A query names every live slice, which for a hundred sites is past the default of 256 KiB.
_READ_SETTINGS = _AS_IN_DUCKDB | _CONSISTENT | {"max_query_size": 2**24, "readonly": 2}
_WRITE_SETTINGS = _CONSISTENT | {"async_insert": 0}

logging.getLogger("clickhouse_connect").setLevel(logging.CRITICAL)  # Each error is raised too.


@contextmanager
def open_clickhouse(settings: Settings, *, may_write: bool = False) -> Iterator["Client"]:
    """Open a ClickHouse client. Driver errors, in the block too, become CloseoutError."""
    if settings.clickhouse is None:
        raise CloseoutError(f"Set [clickhouse] url in {settings.folder.settings_file} first.")
    url, password = settings.clickhouse.url, os.environ.get(PASSWORD_VARIABLE, "")
    try:
        import clickhouse_connect
        from clickhouse_connect.driver.exceptions import Error
    except ImportError:
        raise CloseoutError("ClickHouse needs Closeout's `clickhouse` extra. Install it.") from None
    with ExitStack() as stack:
        options: dict[str, Any] = {"settings": _WRITE_SETTINGS if may_write else _READ_SETTINGS}
        try:
            if url.startswith("chdb:"):
                _lock_embedded_engine(stack, Path(url.removeprefix("chdb://")), may_write)
            else:
                options |= _server_options(url, password)
            client = clickhouse_connect.get_client(dsn=url, tz_mode="naive_utc", **options)
        except ImportError:
            raise CloseoutError(
                "A chdb:// url needs Closeout's `chdb` extra. Install it."
            ) from None
        except (Error, ValueError, OSError) as error:
            raise _explain_error(url, error, password) from None
        stack.callback(client.close)
        if not client.min_version(MIN_VERSION):
            raise CloseoutError(
                f"ClickHouse at {url} is version {client.server_version}."
                f" Closeout needs {MIN_VERSION} or later."
            )
        for name in ("query", "query_arrow", "query_rows_stream", "insert_arrow"):
            setattr(client, name, partial(_call_with_retries, getattr(client, name), Error))
        try:
            yield client
        except Error as error:
            raise _explain_error(url, error, password) from None


def _server_options(url: str, password: str) -> dict[str, object]:
    from clickhouse_connect.driver.httputil import default_pool_manager

    refuse_plain_http(url, "[clickhouse] url")
    parts = urlsplit(url)
    return {
        "interface": parts.scheme,
        "port": parts.port or _STANDARD_PORTS[parts.scheme],  # The driver's are 8443 and 8123.
        "password": password,
        "connect_timeout": 10,
        "autogenerate_session_id": False,  # A session would tie every request to one node.
        "pool_mgr": None if may_use_proxy(url) else default_pool_manager(),
    }


def _call_with_retries(
    call: Callable[..., object], error_type: type[Exception], *arguments: object, **options: object
) -> object:
    """Call the client, retrying with backoff while the replicas catch up."""
    for seconds in WAITS_FOR_REPLICAS:
        try:
            return call(*arguments, **options)
        except error_type as error:
            if not _RETRYABLE.search(str(error)):
                raise
        time.sleep(random.uniform(0, 2 * seconds))
    return call(*arguments, **options)


def _lock_embedded_engine(stack: ExitStack, folder: Path, may_create: bool) -> None:
    """Lock the embedded engine's folder. It serves one process at a time, with any threads."""
    if not (may_create or folder.is_dir()):
        raise CloseoutError(f"No site has sent its rows to {folder} yet.")
    folder.mkdir(parents=True, exist_ok=True)
    lock, wait = folder / "turn.lock", EMBEDDED_WAIT_SECONDS
    try:
        stack.enter_context(FileLock(lock, wait, thread_local=False, is_singleton=True))
    except Timeout:
        raise CloseoutError(f"The ClickHouse in {folder} is busy. Try again later.") from None


def _explain_error(url: str, error: Exception, password: str) -> CloseoutError:
    """Convert a driver error to a short message without the password or the query."""
    text = f"{error} {error.__cause__ or ''}"
    if _AUTHENTICATION.search(text):
        return CloseoutError(
            f"ClickHouse at {url} refused the user or the password. Check {PASSWORD_VARIABLE}."
        )
    for symptom, cause in _UNREACHABLE.items():
        if symptom in text:
            return CloseoutError(f"ClickHouse at {url} cannot be reached: {cause}.")
    line = " ".join((str(error).replace(password, "***") if password else str(error)).split())
    # What follows quotes the query, with its values.
    cause = re.split(r"\.? In scope |: [Ww]hile ", line)[0][:300]
    return CloseoutError(f"ClickHouse at {url} failed: {cause}")
