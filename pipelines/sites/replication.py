"""Whether a database's tables are replicated, and whether they need to be."""

from typing import TYPE_CHECKING

from pipelines.core.errors import CloseoutError
from pipelines.sites.tables import POINTERS, TABLES

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

_DATABASE_ENGINE = "select engine from system.databases where name = currentDatabase()"
_TABLE_ENGINES = "select name, engine from system.tables where database = currentDatabase()"
_CLUSTERS_WITH_OTHER_SERVERS = (
    "select cluster from system.clusters group by cluster"
    " having max(is_local) and not min(is_local) order by cluster"
)


def create_tables(client: "Client", *, allow_unreplicated: bool) -> bool:
    """Creates the tables that are missing, and returns whether they are all replicated."""
    tables = (*TABLES.values(), POINTERS)
    present = {row[0]: row[1] for row in client.query(_TABLE_ENGINES).result_rows}
    # A Replicated database copies only the tables' definitions, unless they are replicated too.
    is_replicated = client.command(_DATABASE_ENGINE) == "Replicated" or all(
        present.get(table.name) == "ReplicatedMergeTree" for table in tables
    )
    if not (is_replicated or allow_unreplicated) and (cluster := _cluster_of(client)):
        raise CloseoutError(
            f"This ClickHouse server is part of the cluster {cluster}, but the database is not"
            " replicated, so the other servers would not get the rows. Use a database with the"
            " Replicated engine. If the url always reaches this one server, you can set"
            " [clickhouse] allow_unreplicated = true instead."
        )
    for table in tables:
        if table.name not in present:
            client.command(
                table.definition("ReplicatedMergeTree" if is_replicated else "MergeTree")
            )
    return is_replicated


def _cluster_of(client: "Client") -> str | None:
    from clickhouse_connect.driver.exceptions import DatabaseError

    # ClickHouse Cloud shares every MergeTree table among its servers by itself.
    if client.command("select toUInt8(getSetting('cloud_mode'))"):
        return None
    try:
        clusters = client.query(_CLUSTERS_WITH_OTHER_SERVERS).result_rows
    except DatabaseError as error:
        if "ACCESS_DENIED" not in str(error):
            raise
        raise CloseoutError(
            "Closeout cannot tell whether this ClickHouse server is part of a cluster. Grant its"
            " user SELECT ON system.clusters, or set [clickhouse] allow_unreplicated = true if"
            " there is only one server."
        ) from None
    return clusters[0][0] if clusters else None
