"""Query a scope's aggregates: stored tables for a standard window, else the same SQL files."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property
from itertools import starmap
from typing import Any, cast

from pipelines.core.goals import DIMENSIONS, Pairs
from pipelines.core.package import SQL_DIR
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED, TOKEN_COLUMNS
from pipelines.core.zones import UTC_ZONE, offsets
from pipelines.models.sql_files import macro_sql, model_sql
from pipelines.report.engines import DUCKDB, SITE, engine_of
from pipelines.report.figures import Rows
from pipelines.report.scope import FILTERS, Scope, agent_histories
from pipelines.warehouse.connection import Connection, Readable, identifier, records, scalar
from pipelines.warehouse.snapshots import refresh_clock

WHOLE = "select * from model"
_PREFETCH_THREADS = 2

USED_MODEL = "usedModel"  # In a match: any model of the run, not just its main one.
PAYER_FILTERS = ("meteredBy", "onPlan", "billedModel")  # Like that, these match parts of a run.
_SPEND = "scoped_spend_without_run"
_SCOPED = ("scoped_runs", "scoped_reviews")
_FOLDERS = {
    path.stem: folder
    for folder in ("aggregates", "reports", "analyses")
    for path in (SQL_DIR / folder).glob("*.sql")
}
# A refresh stores the standard windows of the eight aggregates, and of two that are slow as views.
_STORED = {name for name, folder in _FOLDERS.items() if folder == "aggregates"}
_STORED |= {"spend_by_model", "duration_by_agent"}
_TOKEN_SUMS = ", ".join(f"sum({column}) as {column}" for column in TOKEN_COLUMNS)
_SPEND_GRAIN = "finished_on as day, agent, repository, requester, surface, model, cost_basis"
# With no runs and no outcome, these rows can be added to an aggregate's and change only its spend.
_NO_RUN = {"has_no_run": True, "runs": 0, "priced": "none"} | dict.fromkeys(
    ("outcome", "start_kind", "wall_ms", "runs_without_duration")
)


class Aggregates:
    """One scope of one snapshot. Every section of the report reads its rows through this."""

    def __init__(self, snapshot: Readable, scope: Scope) -> None:
        self.snapshot, self.scope, self.engine = snapshot, scope, engine_of(snapshot)
        self._rows: dict[tuple[str, str], Rows] = {}
        self._is_plain = not (scope.labels or scope.match or scope.excluded)

    @cached_property
    def standard_window(self) -> str | None:
        """The name under which a refresh stored this scope's aggregates, if it did."""
        if not self._is_plain or self.scope.time_zone != UTC_ZONE or self.engine != DUCKDB:
            return None
        window = _scope_parameters(self.scope)
        same = " and ".join(f"{name} is not distinct from ${name}" for name in window)
        query = f"select scope from report_scope where {same}"
        return cast(str | None, scalar(self.snapshot, query, window))

    @cached_property
    def agents(self) -> Rows:
        """A row for every agent in the whole history, whatever the scope."""
        return agent_histories(self.snapshot)

    @property
    def chosen_agents(self) -> Rows:
        return [row for row in self.agents if self.scope.agent in (EVERY_AGENT, row["agent"])]

    @cached_property
    def clock(self) -> datetime:
        return refresh_clock(self.snapshot)

    @property
    def today(self) -> date:
        return self.scope.day_of(self.clock)

    def of(self, scope: Scope, **changes: Any) -> "Aggregates":
        """Return the aggregates of another scope, with ``changes`` applied to its fields."""
        return Aggregates(self.snapshot, replace(scope, **changes))

    def all_time(self, *, is_filtered: bool = True, **changes: Any) -> "Aggregates":
        """Return the aggregates of the whole history up to today, with or without the filters."""
        scope = self.scope if is_filtered else self.scope.unfiltered()
        return self.of(scope.history_until(self.clock), **changes)

    def rows(self, model: str, query: str = WHOLE) -> Rows:
        """Run and cache ``query``, in which the table ``model`` is the named model, scoped."""
        if (model, query) not in self._rows:
            self._rows[model, query] = records(self.snapshot, *self.query_of(model, query))
        return self._rows[model, query]

    def ask(self, query: str, by: str | None = None, /, **values: object) -> Rows:
        """Run a query on ``scoped_runs`` and ``scoped_reviews``, or on ``scoped_spend``."""
        sql = ScopedSql(self.scope, by, self.engine, without_run="scoped_spend" in query)
        return records(self.snapshot, sql.query(query), sql.parameters | values)

    @cached_property
    def without_run(self) -> Rows:
        """Spend that belongs to no run, such as that of a transcript without its prompt line."""
        return self.without_run_by()

    def without_run_by(
        self,
        by: str | None = None,
        grain: str = _SPEND_GRAIN,
        where: str = "true",
        **values: object,
    ) -> Rows:
        """Sum the spend that has no run. The column ``chosen`` has the field or label ``by``."""
        sums = f"{_TOKEN_SUMS}, {macro_sql('usage', 'weighted_spend')}{', chosen' if by else ''}"
        sums += f", {macro_sql('usage', 'cache_sums', 'runs.')}"
        query = f"select {grain}, {sums} from scoped_spend as runs where {where} group by all"
        return [row | _NO_RUN for row in self.ask(query, by, **values)]

    @contextmanager
    def prefetch(self, queries: Mapping[str, str]) -> Iterator[None]:
        """Cache the queries' rows in threads while the block runs. One query leaves cores idle."""
        if not isinstance(self.snapshot, Connection):  # ClickHouse keeps its own cores busy.
            yield
            return
        catalog = identifier(scalar(self.snapshot, "select current_database()"))

        def fetch(cursor: Connection, bound: tuple[str, dict[str, Any]]) -> Rows:
            with cursor:
                return records(cursor.execute(f"use {catalog}"), *bound)

        cursors = [self.snapshot.cursor() for _ in queries]
        with ThreadPoolExecutor(_PREFETCH_THREADS) as pool:
            fetched = pool.map(fetch, cursors, starmap(self.query_of, queries.items()))
            yield
            self._rows |= zip(queries.items(), fetched, strict=True)

    def query_of(self, model: str, query: str = WHOLE) -> tuple[str, dict[str, Any]]:
        """Return the SQL and the parameters that ``rows`` runs."""
        if model in _STORED and self.standard_window:
            source = f"with model as (select * from {model} where scope = $scope)"
            return f"{source} {query}", {"scope": self.standard_window}
        folder, sql = _FOLDERS[model], ScopedSql(self.scope, engine=self.engine)
        rows = f"select * from {model}"
        if model not in _SCOPED:
            rows = model_sql(folder, model, is_one_scope=self._is_plain, engine=self.engine)
        return sql.with_ctes(f", model as ({rows}) {query}"), sql.parameters


class ScopedSql:
    """A scope as the CTEs that stand in for its models, with every value bound.

    With ``by``, a field or a label, ``scoped_runs`` has its value as the column ``chosen``.
    It also has a column for each of ``labels``: ``label_0``, ``label_1`` and so on.
    With ``without_run`` the only CTE is ``scoped_spend``: the scope's spend that has no run.
    """

    def __init__(
        self,
        scope: Scope,
        by: str | None = None,
        engine: str = DUCKDB,
        without_run: bool = False,
        labels: Sequence[str] = (),
    ) -> None:
        self.parameters = _scope_parameters(scope)
        self._scope, self._has_sites, self._without_run = scope, engine != DUCKDB, without_run
        self._joins: dict[str, str] = {}
        folder, model = ("analyses", _SPEND) if without_run else ("reports", "scoped_runs")
        runs = model_sql(folder, model, is_one_scope=True, engine=engine)
        conditions = [
            *self._label_conditions(),
            *self._conditions(self._dimension_sql, of_models=False),
        ]
        if of_models := self.model_condition("run.model" if without_run else "model"):
            used = f"run.run_id in (select run_id from run_usage where {of_models})"
            conditions.append(of_models if without_run else used)
        chosen = f", coalesce({self._dimension_sql(by)}, '{NOT_RECORDED}') as chosen" if by else ""
        chosen += "".join(f", {self._label_sql(n)} as label_{i}" for i, n in enumerate(labels))
        is_utc = scope.time_zone == UTC_ZONE
        day = "" if is_utc else f" replace ({local_day(scope, 'finished_at')} as finished_on)"
        if conditions or chosen or day:
            runs = (
                f"select run.*{day}{chosen} from ({runs}) as run {' '.join(self._joins.values())}"
                f" where {' and '.join(conditions) or 'true'}"
            )
        self._runs = f"scoped_{'spend' if without_run else 'runs'} as not materialized ({runs})"
        reviews = model_sql("reports", "scoped_reviews", is_one_scope=True, engine=engine)
        if conditions:
            # A review can outlive its run, and has a site of its own.
            is_by_site = self._has_sites and {name for name, _ in scope.labels} == {SITE}
            of_runs = "run_id in (select run_id from scoped_runs)"
            review_filter = conditions[0] if is_by_site and len(conditions) == 1 else of_runs
            reviews = f"select * from ({reviews}) as run where {review_filter}"
        self._reviews = f", scoped_reviews as not materialized ({reviews})"

    def with_ctes(self, rest: str) -> str:
        """Put the scope's CTEs before the rest of a query, which may begin with more CTEs."""
        return f"with {self._runs}{self._reviews if 'scoped_reviews' in rest else ''} {rest}"

    def query(self, query: str) -> str:
        """Prefix a query with the scope's CTEs."""
        return self.with_ctes(f"select * from ({query})")

    def bind(self, value: object) -> str:
        """Add a query parameter, and return its placeholder."""
        name = f"bound_{len(self.parameters)}"
        self.parameters[name] = value
        return f"${name}"

    def model_condition(self, column: str) -> str:
        """Return the SQL filter on the models used, or "" if the scope covers whole runs."""
        conditions = self._conditions(lambda _: column, of_models=True)
        if payers := {n: self.bind(v) for n, v in self._scope.match if n in PAYER_FILTERS}:
            options = {"without_run": self._without_run, **payers}
            conditions.append(model_sql("analyses", "matching_payer", **options))
        return " and ".join(conditions)

    def _conditions(self, value: Callable[[str], str], *, of_models: bool) -> list[str]:
        """Return SQL for the patterns and exclusions: those on a used model, or all the others."""
        match, excluded = (
            [
                (value(name), text)
                for name, text in pairs
                if (name == USED_MODEL) == of_models and name not in PAYER_FILTERS
            ]
            for pairs in (self._scope.match, self._scope.excluded)
        )
        unwanted = (f"coalesce({v}, '{NOT_RECORDED}') <> {self.bind(text)}" for v, text in excluded)
        return [*starmap(self.like, match), *unwanted]

    def _label_conditions(self) -> list[str]:
        wanted: dict[str, list[str]] = {}
        for name, value in self._scope.labels:
            wanted.setdefault(name, []).append(self.bind(value))
        return [
            f"coalesce({self._label_sql(name)}, '{NOT_RECORDED}') in ({', '.join(values)})"
            for name, values in wanted.items()
        ]

    def like(self, value: str, pattern: str) -> str:
        """Return SQL that matches a pattern. `*` matches any text, but never a missing value."""
        if "*" not in pattern:
            return f"coalesce({value}, '{NOT_RECORDED}') = {self.bind(pattern)}"
        escaped = re.sub(r"[%_\\]", r"\\\g<0>", pattern).replace("*", "%")
        escape = " escape '\\'" if "\\" in escaped else ""  # DuckDB is faster without it.
        return f"{value} like {self.bind(escaped)}{escape}"

    def _match_condition(self, patterns: Pairs) -> str:
        return (
            " and ".join(self.like(self._dimension_sql(name), text) for name, text in patterns)
            or "true"
        )

    def _dimension_sql(self, name: str) -> str:
        return f"run.{name}" if name in DIMENSIONS else self._label_sql(name)

    def _label_sql(self, name: str) -> str:
        """Return SQL for a label: the run's or its person's, else the first matching rule's."""
        if name == SITE and self._has_sites:
            return "run.site"
        stored = self._stored_label_sql(name)
        rule_cases = "".join(
            f" when {self._match_condition(rule.patterns)}"
            f" then {self.bind(rule.labels[name])}::varchar"
            for rule in self._scope.rules
            if name in rule.labels
        )
        return f"coalesce({stored}, case{rule_cases} end)" if rule_cases else stored

    def _stored_label_sql(self, name: str) -> str:
        if self._without_run:  # ClickHouse gives an empty text for a key that a map lacks.
            return f"nullif(run.labels[{self.bind(name)}], '')"
        if name not in self._joins:
            alias = f"own_{len(self._joins)}"
            # The rules may have changed since the refresh. A site's rules arrive only as labels.
            current = "" if self._has_sites else " and source <> 'rule'"
            self._joins[name] = (
                f"left join (select run_id, value from run_labels where name = {self.bind(name)}"
                f"{current}) as {alias} on run.run_id = {alias}.run_id"
            )
        return f"own_{list(self._joins).index(name)}.value"


def _scope_parameters(scope: Scope) -> dict[str, Any]:
    """Return the scope's values for the columns of ``report_scope``."""
    return {name: getattr(scope, name) for name in ("from_at", "until_at", *FILTERS)}


def local_day(scope: Scope, instant: str) -> str:
    """Return SQL for an instant's local date. DuckDB's own conversion is slower than a report."""
    (_, first), *later = offsets(scope.time_zone, scope.from_at, scope.until_at)
    changes = "".join(f" when {instant} >= timestamp '{at}' then {s}" for at, s in reversed(later))
    seconds = f"case{changes} else {first} end" if later else str(first)
    return f"make_timestamp_ms(epoch_ms({instant}) + 1000 * ({seconds}))::date"
