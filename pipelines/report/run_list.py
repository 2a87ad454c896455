"""List the runs behind a figure. The list uses the aggregates' scope, so the two agree."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pipelines.core import vocabulary
from pipelines.core.errors import BadParameterError
from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.wording import LABELS
from pipelines.models.sql_files import macro_sql, model_sql
from pipelines.report.aggregates import PAYER_FILTERS, USED_MODEL, Aggregates, ScopedSql
from pipelines.report.engines import has_bill_tables, sites_of
from pipelines.report.figures import Rows
from pipelines.report.placing import (
    placing_ctes,
    task_parameter,
)
from pipelines.report.run_filters import RUN_FILTERS, parse_filter_value
from pipelines.report.scope import Scope
from pipelines.warehouse.connection import Readable, literal, records
from pipelines.warehouse.formats import Row, stream


@dataclass(frozen=True)
class Order:
    """The order of a list, as the `sort` parameter gives it."""

    column: str
    is_descending: bool = False

    @classmethod
    def parse(cls, typed: str, columns: Collection[str]) -> "Order":
        if (column := typed.removeprefix("-")) not in columns:
            problem = f"is {typed[:40]!r}, not one of {', '.join(columns)}, with or without a `-`"
            raise BadParameterError("sort", problem)
        return cls(column, typed.startswith("-"))

    def __str__(self) -> str:
        return "-" * self.is_descending + self.column


PAGE_SIZE = 50
MAX_MINUTE = int(macro_sql("usage", "last_minute"))
_FINDINGS = ("findings", *(f"{level}_findings" for level in vocabulary.SEVERITIES))
NEWEST_FIRST = Order("finished", is_descending=True)
_SORTED_FIGURES = {
    "finished": "finished_at",
    "duration": "wall_ms",
    "cost": "cost_usd",
    "queued": "queued_ms",
}
_SORTED_IDS = ("agent", "repository", "requester")
SORTS = (*_SORTED_FIGURES, *_SORTED_IDS, "outcome", "workspace", "verdict")


_OWN_SPEND = """
    select run_id, sum(cost_usd) as cost_usd, sum(unpriced_tokens) as unpriced_tokens
    from run_usage where {} group by run_id
"""
_TOTALS = f"""
    select
        count(*) as size,
        coalesce(sum(weight), 0) as runs,
        count(distinct (repository, pull_request)) filter (pull_request is not null)
            as pull_requests,
        sum(wall_ms::hugeint * weight) as wall_ms,
        {macro_sql("usage", "weighted_dollars")} as cost_usd,
        {", ".join(f"coalesce(sum({c}::hugeint * weight), 0) as {c}" for c in _FINDINGS)}
    from listed
"""
_KINDS = f"""
    select
        outcome, workspace, start_kind, {macro_sql("usage", "priced")} as priced,
        count(*) as size, sum(weight)::bigint as runs, sum(wall_ms::hugeint * weight) as wall_ms,
        {macro_sql("usage", "weighted_spend")}, {macro_sql("usage", "cache_sums")},
        {macro_sql("missing", "runs_without", "wall_ms")} as runs_without_duration
    from listed group by outcome, workspace, start_kind, priced
"""
_USAGE = f"""
    select
        sum({macro_sql("usage", "tokens", "used.")}::hugeint * weight) as tokens,
        {macro_sql("usage", "cache_sums", "used.")}
    from (select * from run_usage where {{}}) as used
    inner join listed on used.run_id = listed.run_id
"""
_SUMMED = """
    run_id, runs.weight, runs.producer, runs.outcome, runs.workspace, runs.start_kind, runs.wall_ms,
    runs.queued_ms, runs.input_tokens, runs.cache_read_tokens, runs.cache_write_tokens
"""
# The table that a list is of, the alias of its rows in the scope, and the `from` clause.
_RUN_SOURCE = "runs", "runs", "scoped_runs as runs"
_REVIEW_SOURCE = "reviews", "scoped", "scoped_reviews as scoped left join runs using (run_id)"


class RunList:
    """The filtered, sorted runs or reviews of a scope. ``typed`` has the raw filter values."""

    def __init__(
        self,
        snapshot: Readable,
        scope: Scope,
        typed: Mapping[str, str],
        settings: Settings,
        order: Order = NEWEST_FIRST,
        labels: Sequence[str] = (),
    ) -> None:
        self._snapshot, self.scope, self.narrowed, self.order = snapshot, scope, typed, order
        self._settings, self.names, self.judgements = settings, settings.names, settings.report
        if (local := typed.keys() & {"task", "calls"}) and sites_of(snapshot):
            raise BadParameterError(min(local), "is only for a site's own dashboard")
        self._values = {
            name: parse_filter_value(name, text, self.judgements) for name, text in typed.items()
        }
        if "task" in typed:
            self._values["task"] = task_parameter(self._values["task"].split(","), settings.folder)
        for name in (USED_MODEL, *PAYER_FILTERS):
            if value := self._values.pop(name, None):
                if name in PAYER_FILTERS and not has_bill_tables(snapshot):
                    raise BadParameterError(name, "is only for a reader of the whole data folder")
                scope = replace(scope, match=(*scope.match, (name, value)))
        self.aggregates = Aggregates(snapshot, scope)
        # A review can outlive its run's point, so a list of reviews starts from the review rows.
        self.of_reviews = any(RUN_FILTERS[name].of_reviews for name in self._values)
        self._labels = () if self.of_reviews else labels  # Further columns, for an export.
        sql = ScopedSql(scope, engine=self.aggregates.engine, labels=self._labels)
        self._parameters = sql.parameters
        conditions = [RUN_FILTERS[n].condition.format(sql.bind(v)) for n, v in self._values.items()]
        placing = f", {placing_ctes()}" if any("placed_runs" in c for c in conditions) else ""
        # Behind a model's dollars, each run shows what it spent on that model.
        self._models = sql.model_condition("model")
        self.is_of_models = bool(self._models)
        spent, rest = "runs", f"where {' and '.join(conditions) or 'true'}"
        if self.is_of_models:
            spent = "used"
            rest = f"left join ({_OWN_SPEND.format(self._models)}) as used using (run_id) {rest}"
        table, scoped, source = _REVIEW_SOURCE if self.of_reviews else _RUN_SOURCE
        spend = f"{spent}.cost_usd, {spent}.unpriced_tokens"
        columns = f"""
            run_id, {table}.finished_at, {scoped}.weight, {table}.repository, {table}.requester,
            {table}.surface, runs.model, runs.outcome, runs.error_type, runs.workspace,
            runs.setup_reason, runs.wall_ms, runs.getting_ready_ms, {spend},
            reviews.pull_request, reviews.verdict,
            {", ".join(f"reviews.{column}" for column in _FINDINGS)},
            {scoped}.agent, runs.producer, runs.pull_request_number, runs.is_time_estimated,
            runs.queued_ms{"".join(f", runs.label_{at}" for at in range(len(self._labels)))}
            {f", {scoped}.site" if sites_of(snapshot) else ""}
            {", runs.cost_usd as run_cost_usd" if self.is_of_models else ""}
        """
        listed = f"select {columns} from {source} left join reviews using (run_id) {rest}"
        self._listed = sql.with_ctes(f"{placing}, listed as ({listed})")
        # Most sums over a list of runs need nothing from the reviews, and so skip that join.
        summed = f"select {_SUMMED}, {spend} from {source} {rest}"
        self._summed = sql.with_ctes(f"{placing}, listed as ({summed})")
        rows = sql.with_ctes(f"{placing} select * from ({listed})")
        direction = "desc" if order.is_descending else "asc"
        first = f"{_sort_key(order.column, self.names)} {direction} nulls last"
        self._ordered = f"{rows} order by {first}, finished_at desc, run_id"

    def totals(self) -> Json:
        """Return the number of rows, as ``size``, and their sums, weighted as in the report."""
        (row,) = records(self._snapshot, f"{self._listed} {_TOTALS}", self._parameters)
        return {**row, "cost_usd": None if row["cost_usd"] is None else float(row["cost_usd"])}

    def kinds(self) -> Rows:
        """Sum the runs by outcome, workspace, kind of start and how much of them is priced."""
        return self._query(_KINDS)

    def durations(self) -> Rows:
        """Return the quantiles of the listed successes' durations, and optionally queue times."""
        options = {"has_queue": "queue" in self._values, "engine": self.aggregates.engine}
        return self._query(model_sql("analyses", "list_durations", **options))

    def usage(self) -> Rows:
        """Sum the listed runs' tokens and cache use, of only the chosen models if there are any."""
        return self._query(_USAGE.format(self._models or "true"))

    def without_run(self) -> Rows:
        """Return the spend with no run that matches the same filters, latest day first."""
        if not all(RUN_FILTERS[name].applies_to_spend for name in self._values):
            return []
        where = " and ".join(
            (RUN_FILTERS[name].spend_condition or RUN_FILTERS[name].condition).format(f"${name}")
            for name in self._values
        )
        grain = "finished_on as day, agent, model"
        rows = self.aggregates.without_run_by(None, grain, where or "true", **self._values)
        return sorted(rows, key=lambda r: (-r["day"].toordinal(), r["agent"], r["model"] or ""))

    def widened(self, *names: str) -> "RunList":
        """Return the same list without the named filters."""
        kept = {name: text for name, text in self.narrowed.items() if name not in names}
        return RunList(self._snapshot, self.scope, kept, self._settings)

    def _query(self, query: str) -> Rows:
        return records(self._snapshot, f"{self._summed} select * from ({query})", self._parameters)

    def page(self, number: int) -> Rows:
        query = f"{self._ordered} limit {PAGE_SIZE} offset {(number - 1) * PAGE_SIZE}"
        return records(self._snapshot, query, self._parameters)

    def everything(self) -> tuple[list[str], Iterator[Row]]:
        """Return the column names and a stream of all rows, without paging."""
        if sites := sites_of(self._snapshot):
            columns, rows = sites.stream_rows(self._ordered, self._parameters)
        else:
            columns, rows = stream(self._snapshot, self._ordered, self._parameters)
        titles = {f"label_{at}": f"label.{name}" for at, name in enumerate(self._labels)}
        return [titles.get(column, column) for column in columns], rows


def page_count(size: int, asked_for: int) -> int:
    """Return how many pages ``size`` rows take. Raise if ``asked_for`` is past the last page."""
    pages = max(math.ceil(size / PAGE_SIZE), 1)
    if asked_for > pages:
        raise BadParameterError("page", f"is {asked_for}, but the last page is {pages}")
    return pages


def _sort_key(column: str, names: Mapping[str, str]) -> str:
    """Return the SQL to sort by. Text sorts as displayed: by name or label, ignoring case."""
    if column in _SORTED_FIGURES:
        return _SORTED_FIGURES[column]
    shown = names if column in _SORTED_IDS else LABELS
    cases = " ".join(f"when {literal(key)} then {literal(text)}" for key, text in shown.items())
    return f"lower(case {column} {cases} else {column} end)" if shown else f"lower({column})"
