"""Defines the ClickHouse tables, which hold only the columns that reports read."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipelines.core.errors import CloseoutError

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

SITES = "sites"
KEY_SEPARATOR = "\x1f"  # Below every printable character, so keys sort as their run ids do.

_CATEGORY = "LowCardinality(Nullable(String))"
_TEXT, _COUNT, _DOLLARS = "Nullable(String)", "Nullable(Int64)", "Nullable(Float64)"
TIME = "DateTime64(6, 'UTC')"
_RUN = {"run_id": "String", "finished_at": TIME}
_COUNTED = {**_RUN, "finished_on": "Date32", "weight": "UInt32"}


def _columns(names: str, kind: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), kind)


@dataclass(frozen=True)
class SentTable:
    name: str
    columns: dict[str, str]
    summed: tuple[str, ...] = ()  # What the check adds up, besides the rows.
    dated_by: str = "finished_at"  # In DuckDB's SQL.
    ordered_by: str = "finished_at"
    run_columns: tuple[str, ...] = ()  # Copied from `runs`, so that filters need no join.

    @property
    def has_run_id(self) -> bool:
        return "run_id" in self.columns

    @property
    def select_sql(self) -> str:
        """The DuckDB query that selects the rows to send from a snapshot."""
        run = f" inner join (select run_id, {', '.join(self.run_columns)} from runs) using (run_id)"
        return f"select {', '.join(self.columns)} from {self.name}{run if self.run_columns else ''}"

    def definition(self, engine: str) -> str:
        columns = [f"{name} {kind}" for name, kind in self.columns.items()]
        # Joins use this key, so that a run id that two sites share does not multiply rows.
        key = ["run_key String alias concat(run_id, '\\x1f', site)"] * self.has_run_id
        return (
            f"create table if not exists {self.name}"
            f" (site LowCardinality(String), slice UInt64, {', '.join(columns + key)})"
            f" engine = {engine} partition by (site, slice) order by {self.ordered_by}"
        )


_TOKENS = "input_tokens output_tokens cache_read_tokens cache_write_tokens unpriced_tokens"
_FINDINGS = "findings blocking_findings major_findings minor_findings nit_findings"
TABLES = {
    table.name: table
    for table in (
        SentTable(
            "runs",
            _COUNTED
            | _columns(
                "agent producer repository requester surface model outcome error_type", _CATEGORY
            )
            | _columns("workspace setup_reason start_kind", _CATEGORY)
            | _columns(
                "wall_ms getting_ready_ms queued_ms unpriced_tokens pull_request_number", _COUNT
            )
            | _columns("input_tokens cache_read_tokens cache_write_tokens", _COUNT)
            | {
                "cost_usd": _DOLLARS,
                "conversation_id": _TEXT,
                "branch": _TEXT,
                "is_time_estimated": "Nullable(Bool)",
            },
            ("weight", "wall_ms", "cost_usd"),
        ),
        SentTable(
            "run_usage",
            _RUN
            | {"weight": _COUNTED["weight"]}
            | _columns("model cost_basis agent repository requester surface", _CATEGORY)
            | _columns(_TOKENS, _COUNT)
            | _columns("cost_usd input_usd output_usd cache_read_usd cache_write_usd", _DOLLARS),
            ("input_tokens", "output_tokens", "cost_usd"),
            run_columns=("finished_at", "weight", "agent", "repository", "requester", "surface"),
        ),
        SentTable(
            "unattributed_usage",
            {"finished_at": TIME, "labels": "Map(String, String)"}
            | _columns("model cost_basis agent producer repository requester surface", _CATEGORY)
            | _columns(_TOKENS, _COUNT)
            | {"cost_usd": _DOLLARS},
            ("input_tokens", "output_tokens", "cost_usd"),
        ),
        SentTable(
            "run_labels", _RUN | {"name": _CATEGORY, "value": _TEXT}, run_columns=("finished_at",)
        ),
        SentTable(
            "reviews",
            _COUNTED
            | _columns("reviewer repository requester surface verdict", _CATEGORY)
            | _columns(f"pull_request duration_ms {_FINDINGS}", _COUNT)
            | {"head_revision": _TEXT, "has_cost": "Nullable(Bool)"},
            ("weight", "findings"),
        ),
        SentTable(
            "pull_requests",
            {"repository": "String", "number": "Int64"}
            | _columns("created_at updated_at closed_at merged_at", f"Nullable({TIME})")
            | _columns("head_revision merge_revision reverts_revision", _TEXT)
            | {"reverts_number": _COUNT}
            | _columns("base_branch head_branch head_repository default_branch", _TEXT),
            ("number",),
            dated_by="coalesce(created_at, timestamp 'epoch')",
            ordered_by="(repository, number)",
        ),
    )
}
# A site's pointer: one row for each send. The row with the highest `slice` wins.
POINTERS = SentTable(SITES, {"token": "String", "manifest": "String"}, ordered_by="token")

_DATABASE_ENGINE = "select engine from system.databases where name = currentDatabase()"
_TABLE_ENGINES = "select name, engine from system.tables where database = currentDatabase()"
_CLUSTERS_WITH_OTHER_SERVERS = (
    "select cluster from system.clusters group by cluster"
    " having max(is_local) and not min(is_local) order by cluster"
)


def create_tables(client: "Client", *, allow_unreplicated: bool) -> bool:
    """Create the missing tables and columns, and return whether all the tables are replicated."""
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
    engine = "ReplicatedMergeTree" if is_replicated else "MergeTree"
    for table in tables:
        if table.name not in present:
            client.command(table.definition(engine))
    stored = stored_columns(client)
    for table in tables:
        for name, kind in table.columns.items():
            if (table.name, name) not in stored:
                client.command(f"alter table {table.name} add column if not exists {name} {kind}")
    return is_replicated


def stored_columns(client: "Client") -> set[tuple[str, str]]:
    """Return each table's and column's name. An earlier release made fewer columns."""
    query = "select table, name from system.columns where database = currentDatabase()"
    return {(row[0], row[1]) for row in client.query(query).result_rows}


def _cluster_of(client: "Client") -> str | None:
    """Return the name of a cluster that this server shares with other servers, if any."""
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
