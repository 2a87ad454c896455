"""The one JSON report that the terminal, the pages and the API all show."""

from dataclasses import replace

from pipelines.core.settings import Settings
from pipelines.core.text import tidy_word
from pipelines.core.times import EARLIEST_MS, END_MS, from_ms, iso
from pipelines.core.vocabulary import EVERY_AGENT, STATES
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import WHOLE, Aggregates
from pipelines.report.alerts.watch import alerts_in
from pipelines.report.breakdown import breakdown, rows_by
from pipelines.report.cost import review_totals
from pipelines.report.delivery import delivery_section
from pipelines.report.engines import DUCKDB, open_runs, sites_of
from pipelines.report.figures import total
from pipelines.report.goals.reading import goals_in
from pipelines.report.history import history_start
from pipelines.report.hours import by_hour, is_hourly
from pipelines.report.labels import dimension_named
from pipelines.report.previous import previous_period
from pipelines.report.quality import quality
from pipelines.report.scope import FILTERS, ONE_DAY, Scope, Selection, first_day_of_history
from pipelines.report.shapes.common import Span, shaped
from pipelines.report.shapes.delivery import DeliverySection
from pipelines.report.shapes.report import DataCounts, Freshness, Has, PullRequests, Report
from pipelines.report.shapes.system import FailedWrites, SystemHours
from pipelines.report.shapes.usage import UsageHours
from pipelines.report.sites import sites_section
from pipelines.report.suggestions import unknown_filters
from pipelines.report.system import system
from pipelines.report.usage import QUERIES as USAGE_QUERIES
from pipelines.report.usage import max_sample_interval, usage
from pipelines.warehouse.connection import Readable, records, scalar
from pipelines.warehouse.snapshots import refresh_clock

UNATTRIBUTED_TOKENS = "select coalesce(sum(tokens), 0) from unattributed_tokens"


def read_report(
    settings: Settings, selection: Selection | None = None, engine: str = DUCKDB
) -> Report:
    """The report of the data folder's published snapshot or, from `clickhouse`, of all sites."""
    with open_runs(settings, engine) as snapshot:
        return build_report(snapshot, settings, selection or Selection())


def build_report(snapshot: Readable, settings: Settings, selection: Selection) -> Report:
    clock = refresh_clock(snapshot)
    scope = selection.scope_in(snapshot, settings)
    aggregates = Aggregates(snapshot, scope)
    by = dimension_named((selection.by or "").strip() or "agent", snapshot, settings)
    has_hours = is_hourly(selection.interval, scope)
    queries = {"timing_by_workspace": WHOLE, **USAGE_QUERIES, "setup_by_day": WHOLE}
    with aggregates.fetching_ahead(queries):
        broken_down = rows_by(aggregates, by)
        alerts = alerts_in(snapshot, scope, clock, settings)
        goals, pulls = goals_in(snapshot, aggregates, settings), _pull_requests(snapshot, scope)
    failed = records(snapshot, "select run_rows as run, review_rows as review from failed_writes")
    chosen = filter(None, (scope.filters[name] for name in FILTERS))
    hours = by_hour(aggregates, settings.report) if has_hours else (UsageHours(), SystemHours())
    used = usage(aggregates, settings, hours[0])
    unwritten = shaped(FailedWrites, failed[0]) if failed else None
    health = system(aggregates, settings.report, unwritten, hours[1])
    is_empty = not (used["runs"] or "withoutRun" in used["cost"])
    latest = _latest_ranges(aggregates) if is_empty else {}
    first_day = first_day_of_history(
        history_start(aggregates.agents), aggregates.today, scope.time_zone
    )
    return {
        "range": {**scope.span, "days": len(scope.days)},
        "timeZone": scope.time_zone,
        "filters": scope.filters,
        "labels": scope.label_filters,
        "names": {key: settings.names[key] for key in chosen if key in settings.names},
        **freshness(snapshot),
        "partialDay": str(aggregates.today) if aggregates.today in scope.days else None,
        "maxSampleInterval": max_sample_interval(aggregates),
        "has": what_its_runs_can_have(aggregates, settings),
        "usage": used,
        **breakdown(aggregates, by, broken_down, settings),
        "pullRequests": pulls,
        "quality": quality(aggregates) if pulls else None,
        "system": health,
        "alerts": alerts,
        **goals,
        **(DeliverySection() if sites_of(snapshot) else delivery_section(settings, scope)),
        **sites_section(snapshot, scope),
        "data": data_counts(snapshot),
        "available": [
            {
                "agent": agent["agent"],
                "runs": agent["runs"],
                "from": str(scope.day_of(agent["first_finished_at"])),
                "to": str(scope.day_of(agent["last_finished_at"])),
            }
            for agent in aggregates.agents
        ],
        "allTime": {"from": str(first_day), "to": str(aggregates.today)},
        "unknownFilters": unknown_filters(aggregates, settings.names) if is_empty else [],
        "latestRange": latest.get(scope.agent),
        "latestRangeByAgent": latest,
        "previous": previous_period(aggregates, settings, used, health["tiles"]),
    }


def what_its_runs_can_have(aggregates: Aggregates, settings: Settings) -> Has:
    """By the chosen agents' whole history, so that a quiet week hides nothing."""
    chosen = aggregates.chosen_agents
    reviewers = set(map(tidy_word, settings.runs.review_agents))
    return {
        "workspaces": any(agent["has_workspaces"] for agent in chosen),
        "verdicts": bool(review_totals(aggregates))
        or any(
            a["has_reviews"] or (a["has_workspaces"] and a["agent"] in reviewers) for a in chosen
        ),
    }


def _pull_requests(snapshot: Readable, scope: Scope) -> PullRequests | None:
    """Of those that were loaded from GitHub. They belong to no agent; None without any."""
    (counts,) = records(
        snapshot,
        """
        select
            count(*) as loaded,
            count(merged_at) as "loadedMerged",
            count(*) filter (created_at >= $start and created_at < $until) as opened,
            count(*) filter (merged_at >= $start and merged_at < $until) as merged,
            count(*) filter (merged_at is null and closed_at >= $start and closed_at < $until)
                as "closedUnmerged"
        from pull_requests
        where repository = coalesce($repository, repository)
        """,
        {"start": scope.from_at, "until": scope.until_at, "repository": scope.repository},
    )
    return shaped(PullRequests, counts) if counts["loaded"] else None


def _latest_ranges(aggregates: Aggregates) -> dict[str, Span]:
    """For each agent and for all: as many days, up to the last on which the filters have a run."""
    scope = aggregates.scope
    ever = replace(scope, agent=EVERY_AGENT, from_at=from_ms(EARLIEST_MS), until_at=from_ms(END_MS))
    # A mistyped year is offered only when there is nothing else.
    query = (
        "select agent,"
        " coalesce(max(finished_on) filter (finished_on <= $today), min(finished_on)) as last"
        " from {} group by rollup (agent) having last is not null order by agent"
    )
    earlier = (len(scope.days) - 1) * ONE_DAY
    history, today = aggregates.of(ever), aggregates.today
    # A range with runs wins over one that has only spend without a run.
    rows = history.ask_without_run(query.format("scoped_spend"), today=today)
    rows += history.ask(query.format("scoped_runs"), today=today)
    return {
        row["agent"] or EVERY_AGENT: {"from": str(row["last"] - earlier), "to": str(row["last"])}
        for row in rows
    }


def freshness(snapshot: Readable) -> Freshness:
    is_mistaken = macro_sql("events", "is_far_ahead", "finished_at")
    newest = scalar(snapshot, f"select max(finished_at) from runs where not {is_mistaken}")
    return {"refreshedAt": iso(refresh_clock(snapshot)), "newestRunAt": newest and iso(newest)}


def data_counts(snapshot: Readable) -> DataCounts:
    states = records(snapshot, "select * from ids_by_state")
    ids = dict.fromkeys(STATES, 0) | {row["state"]: row["ids"] for row in states}
    counts = {
        "conflicts": total(states, "conflicts"),
        "quarantined": scalar(
            snapshot, "select count(distinct digest) from quarantine where resolved_at is null"
        ),
        "unattributedTokens": scalar(snapshot, UNATTRIBUTED_TOKENS),
    }
    return shaped(DataCounts, ids | counts)
