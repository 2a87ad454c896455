"""One scope as SQL: CTEs that stand in for the scope's models, with every value bound."""

import re
from typing import Any

from pipelines.core.goals import DIMENSIONS, Pairs
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.core.zones import UTC_ZONE, offsets
from pipelines.models.sql_files import model_sql
from pipelines.report.engines import DUCKDB, SITE
from pipelines.report.scope import FILTERS, Scope

USED_MODEL = "usedModel"  # In a match: any model of the run, not just its main one.
SCOPED = ("scoped_runs", "scoped_reviews")
_WITHOUT_RUN = "scoped_spend_without_run"


def window_of(scope: Scope) -> dict[str, Any]:
    """The scope's values for the columns of ``report_scope``."""
    return {name: getattr(scope, name) for name in ("from_at", "until_at", *FILTERS)}


def local_day(scope: Scope, instant: str) -> str:
    """A few comparisons, since DuckDB's own conversion takes longer than a whole report."""
    (_, first), *later = offsets(scope.time_zone, scope.from_at, scope.until_at)
    changes = "".join(f" when {instant} >= timestamp '{at}' then {s}" for at, s in reversed(later))
    seconds = f"case{changes} else {first} end" if later else str(first)
    return f"make_timestamp_ms(epoch_ms({instant}) + 1000 * ({seconds}))::date"


def like(value: str, pattern: str, parameter: str) -> tuple[str, str]:
    """A condition, and what to bind for it. A `*` is any text, but no value that is missing."""
    if "*" not in pattern:
        return f"coalesce({value}, '{NOT_RECORDED}') = {parameter}", pattern
    escaped = re.sub(r"[%_\\]", r"\\\g<0>", pattern).replace("*", "%")
    escape = " escape '\\'" if "\\" in escaped else ""  # Without one, DuckDB has quicker ways.
    return f"{value} like {parameter}{escape}", escaped


class ScopedSql:
    """With ``by``, a field or a label, ``scoped_runs`` has its value as the column ``chosen``.

    With ``without_run`` the only CTE is ``scoped_spend``: the scope's spend that has no run.
    """

    def __init__(
        self, scope: Scope, by: str | None = None, engine: str = DUCKDB, without_run: bool = False
    ) -> None:
        self.parameters = window_of(scope)
        self._scope, self._has_sites, self._without_run = scope, engine != DUCKDB, without_run
        self._joins: dict[str, str] = {}
        runs, reviews = (
            model_sql("reports", model, is_one_scope=True, engine=engine) for model in SCOPED
        )
        if without_run:
            runs = model_sql("analyses", _WITHOUT_RUN, is_one_scope=True, engine=engine)
        conditions = [*self._label_conditions(), *self._matches(scope.match), *self._exclusions()]
        if of_models := self.model_condition("run.model" if without_run else "model"):
            used = f"run.run_id in (select run_id from run_usage where {of_models})"
            conditions.append(of_models if without_run else used)
        chosen = f", coalesce({self._value(by)}, '{NOT_RECORDED}') as chosen" if by else ""
        is_utc = scope.time_zone == UTC_ZONE
        day = "" if is_utc else f" replace ({local_day(scope, 'finished_at')} as finished_on)"
        if conditions or chosen or day:
            runs = (
                f"select run.*{day}{chosen} from ({runs}) as run {' '.join(self._joins.values())}"
                f" where {' and '.join(conditions) or 'true'}"
            )
        if without_run:
            self.ctes = f"scoped_spend as not materialized ({runs})"
            return
        if conditions:
            # A review can outlive its run, and has a site of its own.
            is_by_site = self._has_sites and {name for name, _ in scope.labels} == {SITE}
            of_runs = "run_id in (select run_id from scoped_runs)"
            own = conditions[0] if is_by_site and len(conditions) == 1 else of_runs
            reviews = f"select * from ({reviews}) as run where {own}"
        self.ctes = (
            f"scoped_runs as not materialized ({runs}),"
            f" scoped_reviews as not materialized ({reviews})"
        )

    def query(self, query: str) -> str:
        return f"with {self.ctes} select * from ({query})"

    def bind(self, value: object) -> str:
        name = f"bound_{len(self.parameters)}"
        self.parameters[name] = value
        return f"${name}"

    def model_condition(self, column: str) -> str:
        """Which models' own spend the scope is about. Empty when it is about whole runs."""
        included = [
            self._like(column, pattern) for name, pattern in self._scope.match if name == USED_MODEL
        ]
        excluded = [
            f"coalesce({column}, '{NOT_RECORDED}') <> {self.bind(value)}"
            for name, value in self._scope.excluded
            if name == USED_MODEL
        ]
        return " and ".join([*included, *excluded])

    def _exclusions(self) -> list[str]:
        return [
            f"coalesce({self._value(name)}, '{NOT_RECORDED}') <> {self.bind(value)}"
            for name, value in self._scope.excluded
            if name != USED_MODEL
        ]

    def _label_conditions(self) -> list[str]:
        wanted: dict[str, list[str]] = {}
        for name, value in self._scope.labels:
            wanted.setdefault(name, []).append(self.bind(value))
        return [
            f"coalesce({self._label(name)}, '{NOT_RECORDED}') in ({', '.join(values)})"
            for name, values in wanted.items()
        ]

    def _matches(self, patterns: Pairs) -> list[str]:
        return [self._like(self._value(n), pattern) for n, pattern in patterns if n != USED_MODEL]

    def _like(self, value: str, pattern: str) -> str:
        parameter = self.bind(None)
        condition, self.parameters[parameter[1:]] = like(value, pattern, parameter)
        return condition

    def _value(self, name: str) -> str:
        return f"run.{name}" if name in DIMENSIONS else self._label(name)

    def _label(self, name: str) -> str:
        """The run's own, else that of the first rule that matches."""
        if name == SITE and self._has_sites:
            return "run.site"
        own = self._own_label(name)
        ruled = "".join(
            f" when {' and '.join(self._matches(rule.patterns)) or 'true'}"
            f" then {self.bind(rule.labels[name])}::varchar"
            for rule in self._scope.rules
            if name in rule.labels
        )
        return f"coalesce({own}, case{ruled} end)" if ruled else own

    def _own_label(self, name: str) -> str:
        if self._without_run:  # ClickHouse gives an empty text for a key that a map lacks.
            return f"nullif(run.labels[{self.bind(name)}], '')"
        if name not in self._joins:
            alias = f"own_{len(self._joins)}"
            self._joins[name] = (
                f"left join (select run_id, value from run_labels where name = {self.bind(name)})"
                f" as {alias} on run.run_id = {alias}.run_id"
            )
        return f"own_{list(self._joins).index(name)}.value"
