"""The table `build_log`, which nothing reads any more. It goes with its last caller."""

from collections.abc import Iterable
from datetime import datetime

from pipelines.warehouse.connection import Connection

BUILD_LOG = "create table if not exists build_log (table_name varchar)"


def record_build(connection: Connection, names: Iterable[str], _clock: datetime) -> None:
    connection.execute(
        "insert into build_log (table_name)"
        " select unnest(?::varchar[]) except select table_name from build_log",
        [list(names)],
    )
