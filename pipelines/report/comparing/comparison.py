"""Compare the runs of two values of a field or a label, such as two models."""

from dataclasses import replace
from itertools import combinations
from typing import Annotated, cast

import polars as pl

from pipelines.core.errors import BadParameterError
from pipelines.core.goals import normalise_pairs
from pipelines.core.settings import Settings
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates, ScopedSql
from pipelines.report.comparing.verdicts import Compared, Side, compare_metrics, summary
from pipelines.report.data_quality import Freshness, freshness
from pipelines.report.engines import DUCKDB, engine_of, open_runs, sites_of
from pipelines.report.figures import SUCCESS_RATE, Rows, describe, display_name
from pipelines.report.people import with_people
from pipelines.report.scope import (
    ReportedScope,
    Scope,
    Selection,
    resolve_dimension,
    resolve_display_name,
)
from pipelines.warehouse.connection import Connection, Readable, scalar

MAX_VALUES = 200
MAX_RUNS = 10_000_000  # They are compared in memory.

_RUNS = f"""
    select
        chosen = $side_b as is_b,
        agent,
        coalesce(repository, '') as repository,
        coalesce(repository || '#' || pull_request_number::varchar, conversation_id, run_id)
            as cluster,
        weight::double as weight,
        {SUCCESS_RATE.population_sql()} as has_ended,
        not {SUCCESS_RATE.bad_sql()} as is_success,
        wall_ms::double as wall_ms,
        if({macro_sql("usage", "priced")} = 'whole', cost_usd, null) as cost_usd
    from scoped_runs as model
    where chosen in ($side_a, $side_b)
    order by finished_at, run_id
"""
_VALUES = f"""
    select value, sum(own)::bigint as runs, min(own_first) as first_at,
        arg_max(own_agent, (own, own_agent)) as agent
    from (
        select chosen as value, agent as own_agent, sum(weight) as own,
            min(finished_at) as own_first
        from scoped_runs group by chosen, agent
    ) as of_agents
    group by value order by runs desc, value limit {MAX_VALUES}
"""


class Comparison(ReportedScope, Freshness):
    by: str
    a: Side
    b: Side
    sharedRepositories: int
    runSuccessRate: Compared
    p50Ms: Compared
    dollarsPerSuccess: Compared
    summary: Annotated[str, describe("The verdicts in plain words.")]


def read_comparison(
    settings: Settings, selection: Selection, a: str, b: str, engine: str = DUCKDB
) -> Comparison:
    """Compare ``a`` and ``b``, two values of the field or label ``selection.by``."""
    with open_runs(settings, engine) as snapshot:
        return compare(snapshot, with_people(settings), selection, a, b)


def compared_scope(
    snapshot: Readable, settings: Settings, selection: Selection
) -> tuple[str, Scope]:
    """Return the dimension and scope to compare in, widened to all agents if need be."""
    by = resolve_dimension(selection.by or "", snapshot, settings)
    scope = selection.scope_in(snapshot, settings)
    if scope.agent != EVERY_AGENT and not (selection.agent or "").strip():
        # The default agent may have nothing to compare, where the others have.
        values = {row["value"] for row in values_in(snapshot, scope, by)} - {NOT_RECORDED}
        scope = scope if len(values) > 1 else replace(scope, agent=EVERY_AGENT)
    return by, scope


def likely_pair(values: Rows, a: str | None, b: str | None) -> tuple[str, str]:
    """Return ``a`` and ``b`` or, by default, one agent's two busiest values, the older first."""
    if a or b:
        return a or "", b or ""
    recorded = [row for row in values if row["value"] != NOT_RECORDED]
    pairs = [(x, y) for x, y in combinations(recorded[:30], 2) if x["agent"] == y["agent"]]
    if not pairs:
        return "", ""
    best = max(pairs, key=lambda pair: pair[1]["runs"])
    days_apart = abs(best[0]["first_at"] - best[1]["first_at"]).days
    older, newer = sorted(best, key=lambda row: row["first_at" if days_apart else "value"])
    return older["value"], newer["value"]


def values_in(snapshot: Readable, scope: Scope, by: str) -> Rows:
    """Return the values of ``by`` that have the most runs."""
    return Aggregates(snapshot, scope).ask(_VALUES, by)


def compare(
    snapshot: Readable, settings: Settings, selection: Selection, a: str, b: str
) -> Comparison:
    """Compare two values' success rate, duration and cost in an open snapshot."""
    by, scope = compared_scope(snapshot, settings, selection)
    values = {
        s: resolve_value(by, s, typed, snapshot, settings) for s, typed in (("a", a), ("b", b))
    }
    if values["a"] == values["b"]:
        raise BadParameterError("b", f"is {b[:40]!r}, and so is `a`; give two different values")
    runs = runs_to_compare(snapshot, scope, by, values["a"], values["b"])
    runs = runs.with_columns(is_shared=pl.col("is_b").n_unique().over("repository") == 2)

    def side(name: str) -> Side:
        side_runs = runs.filter(pl.col("is_b") == (name == "b"))
        if side_runs.is_empty():
            known = ", ".join(row["value"] for row in values_in(snapshot, scope, by)[:20])
            others = f"those with runs are {known}" if known else f"no other {by} has a run either"
            problem = f"is {values[name][:40]!r}, a {by} with no run in this view; {others}"
            raise BadParameterError(name, problem)
        return {
            "value": values[name],
            **display_name(values[name], settings),
            "agents": side_runs["agent"].unique().sort().to_list(),
            "runs": int(side_runs["weight"].sum()),
            "runsElsewhere": int(side_runs.filter(~pl.col("is_shared"))["weight"].sum())
            * (by != "repository"),
        }

    first, second = side("a"), side("b")
    metrics = compare_metrics(runs, ignores_repositories=by == "repository")
    return {
        **scope.as_json(),
        **freshness(snapshot),
        "by": by,
        "a": first,
        "b": second,
        "sharedRepositories": runs.filter("is_shared")["repository"].n_unique(),
        "runSuccessRate": metrics["runSuccessRate"],
        "p50Ms": metrics["p50Ms"],
        "dollarsPerSuccess": metrics["dollarsPerSuccess"],
        "summary": summary(by, first, second, metrics),
    }


def runs_to_compare(snapshot: Readable, scope: Scope, by: str, a: str, b: str) -> pl.DataFrame:
    sql = ScopedSql(scope, by, engine_of(snapshot))
    query, bound = sql.with_ctes(_RUNS), sql.parameters | {"side_a": a, "side_b": b}
    if not (sites := sites_of(snapshot)):
        return pl.DataFrame(cast(Connection, snapshot).sql(query, params=bound).pl())
    if (count := scalar(sites, f"select count(*) as runs from ({query})", bound)) > MAX_RUNS:
        problem = f"to `to` holds {count:,} runs to compare; the limit is {MAX_RUNS:,}"
        raise BadParameterError("from", problem)
    flags = dict.fromkeys(("is_b", "has_ended", "is_success"), pl.Boolean)
    return pl.DataFrame(sites.arrow(query, bound)).cast(flags)  # type: ignore[arg-type]


def resolve_value(by: str, side: str, typed: str, snapshot: Readable, settings: Settings) -> str:
    """Validate one side's value, and resolve a display name to its id."""
    if not typed.strip():
        raise BadParameterError(side, f"is empty; give a {by}")
    ((_, value),) = normalise_pairs({by: typed}, side)
    value = settings.person_id(value) if by == "requester" else value
    can_be_named = by in ("agent", "model", "repository", "requester")
    return resolve_display_name(by, value, snapshot, settings.names) if can_be_named else value
