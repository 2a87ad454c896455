"""The eight aggregates in ClickHouse, on the published Parquet: a yardstick and a check."""

import json

from chdb.session import Session

_QUANTILES = (
    "sum(weight) as runs, quantilesExactWeighted(0.5, 0.95)(wall_ms, weight)[1] as p50_ms,"
    " quantilesExactWeighted(0.5, 0.95)(wall_ms, weight)[2] as p95_ms"
    " from runs where {runs} and outcome = 'success'"
)
_FINDINGS = ", ".join(
    f"sum({name} * weight) as {name}_"
    for name in ("findings", *(f"{s}_findings" for s in ("blocking", "major", "minor", "nit")))
)
# A closing _ keeps an alias from hiding the column that it sums.
AGGREGATES = {
    "runs_by_day": "select finished_on as day, outcome, surface, requester, sum(weight) as runs,"
    " sum(wall_ms * weight) as wall_ms_ from runs where {runs} group by all",
    "duration_by_requester": f"select requester, {_QUANTILES} group by requester",
    "duration_by_surface": f"select surface, {_QUANTILES} group by surface",
    "duration_overall": f"select {_QUANTILES}",
    "duration_histogram": "select least(intDiv(wall_ms, 60000), 30) as minute, sum(weight) as runs"
    " from runs where {runs} group by all",
    "reviews_by_pull_request": "select repository, pull_request, sum(weight) as reviews,"
    " sumIf(weight, verdict = 'approved') as approved,"
    f" sumIf(weight, verdict = 'changes_requested') as changes_requested, {_FINDINGS}"
    " from reviews where {days} group by all",
    "setup_by_day": "select finished_on as day, workspace, setup_reason, error_type,"
    " sum(weight) as runs from runs where {runs} group by all",
    "timing_by_workspace": "select workspace, sum(weight) as runs,"
    " quantileExactWeighted(0.5)(wall_ms, weight) as p50_ms,"
    " quantileExactWeightedIfOrNull(0.5)(getting_ready_ms, weight, getting_ready_ms > 0)"
    " as p50_ready_ms from runs where {runs} group by all",
}
# As someone who knows ClickHouse would declare them.
_WORD = "LowCardinality(Nullable(String))"
_COLUMNS = {
    "runs": "finished_on Date, weight UInt32, wall_ms Int64, getting_ready_ms Nullable(Int64), "
    + ", ".join(
        f"{name} {_WORD}"
        for name in "agent outcome surface requester workspace setup_reason error_type".split()  # noqa: SIM905
    ),
    "reviews": f"finished_on Date, weight UInt32, repository {_WORD}, verdict {_WORD},"
    " pull_request Nullable(Int64), findings Int64, blocking_findings Int64,"
    " major_findings Int64, minor_findings Int64, nit_findings Int64",
}


def assert_same_rows(aggregates, name, columns, rows):
    own = [column.removesuffix("_") for column in columns]
    ours = sorted(tuple(str(row[column]) for column in own) for row in aggregates.rows(name))
    assert ours, name
    assert ours == sorted(tuple(map(str, row)) for row in rows), f"{name} differs by hand"


class ClickHouse:
    def __init__(self, parquet_dir, scope):
        self._session = Session()
        for table, columns in _COLUMNS.items():
            source = f"file('{parquet_dir}/{table}/*/*.parquet', Parquet, '{columns}')"
            self._session.query(
                f"create or replace table {table} ({columns}) engine = MergeTree"
                f" order by finished_on as select * from {source}"
            )
            self._session.query(f"optimize table {table} final")
        days = f"finished_on between '{scope.days[0]}' and '{scope.days[-1]}'"
        runs = f"{days} and agent = '{scope.agent}'"
        self._queries = {name: q.format(days=days, runs=runs) for name, q in AGGREGATES.items()}

    def run_all(self):
        for query in self._queries.values():
            self._session.query(query, "Native")

    def assert_equal_to(self, aggregates):
        for name, query in self._queries.items():
            answer = json.loads(self._session.query(query, "JSONCompact").bytes())
            assert_same_rows(aggregates, name, [c["name"] for c in answer["meta"]], answer["data"])

    def close(self):
        self._session.close()
