"""What else a reader could select: the values to filter by, and the ranges that have runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from typing import Annotated, TypedDict

from pipelines.core.settings import Settings
from pipelines.core.times import EARLIEST_MS, END_MS, from_ms
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED, SURFACES
from pipelines.report.aggregates import Aggregates
from pipelines.report.engines import SITE
from pipelines.report.figures import Span, describe
from pipelines.report.scope import (
    ONE_DAY,
    agent_histories,
    default_agent,
    history_start,
    label_names,
)
from pipelines.report.sites import site_states
from pipelines.warehouse.connection import Readable, records, scalar
from pipelines.warehouse.snapshots import refresh_clock

MAX_VALUES = 500
MAX_SUGGESTIONS = 3
BUSY_WEEK_RUNS = 500
_MAX_COMPARED = 5000
_VALUES = f"""
    select chosen from {{}} group by chosen
    order by chosen = $typed desc, count(*) desc, chosen limit {_MAX_COMPARED}
"""
_JUST_LOADED = """
    select count(*) filter (finished_at < ?) * 10 > count(*) from runs
    where run_id in (
        select run_id from run_events inner join file_ledger using (file)
        where not is_duplicate and loaded_at > (select max(loaded_at) from file_ledger) - ?
    )
"""
# A mistyped year is offered only when there is nothing else.
_LAST_DAYS = """
    select
        agent, coalesce(max(finished_on) filter (finished_on <= $today), min(finished_on)) as last
    from {} group by rollup (agent) having last is not null order by agent
"""


class UnknownFilter(TypedDict):
    """A filter's value that no run ever had."""

    name: str
    value: str
    suggestions: Annotated[list[str], describe("Similar values that runs have.")]


@dataclass(frozen=True)
class FilterChoices:
    """The options of the filter form, from the whole history so that no filter narrows them."""

    clock: datetime
    default_agent: str
    values: dict[str, list[str]]  # Empty for a field that no run has.
    label_names: list[str]
    time_zone: str
    has_review_quality: bool
    history_start: datetime | None


def filter_choices(snapshot: Readable, settings: Settings) -> FilterChoices:
    agents = agent_histories(snapshot)
    values = {"agent": [EVERY_AGENT, *sorted(row["agent"] for row in agents)]}
    for column in ("repository", "requester", "surface"):
        latest = records(
            snapshot,
            f"select coalesce({column}, '{NOT_RECORDED}') as value from runs group by {column}"
            f" order by max(finished_at) desc, value limit {MAX_VALUES}",
        )
        recorded = sorted(row["value"] for row in latest)
        values[column] = [] if recorded == [NOT_RECORDED] else recorded
    if any(row["has_workspaces"] for row in agents):
        values["surface"] = list(dict.fromkeys([*SURFACES, NOT_RECORDED, *values["surface"]]))
    stored = records(
        snapshot,
        "select name, value from run_labels group by all"
        f" order by count(*) desc, name, value limit {MAX_VALUES}",
    )
    rules = () if settings.only_requester else settings.labels
    from_rules = (pair for rule in rules for pair in rule.labels.items())
    values["label"] = sorted({":".join(pair) for pair in (*from_rules, *map(dict.values, stored))})
    values[SITE] = [state["site"] for state in site_states(snapshot)]
    has_pulls = bool(records(snapshot, "select 1 from pull_requests limit 1"))
    default, names = default_agent(snapshot, settings), label_names(snapshot, settings)
    return FilterChoices(
        refresh_clock(snapshot),
        default,
        values,
        names,
        settings.report.time_zone,
        any(row["has_reviews"] for row in agents) and has_pulls,
        history_start(agents),
    )


def unknown_filters(aggregates: Aggregates, names: Mapping[str, str]) -> list[UnknownFilter]:
    """List the filter values that no run ever had. It reads all history, so is for empty views."""
    scope, unknown = aggregates.scope, list[UnknownFilter]()
    everything = aggregates.all_time(is_filtered=False)
    for name, typed in (*scope.filters.items(), *scope.labels):
        if not isinstance(typed, str) or typed in (EVERY_AGENT, NOT_RECORDED):
            continue
        rows = everything.ask(_VALUES.format("scoped_runs"), name, typed=typed)
        rows += everything.ask(_VALUES.format("scoped_spend"), name, typed=typed)
        known = [row["chosen"] for row in rows if row["chosen"] != NOT_RECORDED]
        if typed not in known:
            similar = _suggest_values(typed.lower(), known, names)
            unknown.append({"name": name, "value": typed, "suggestions": similar})
    return unknown


def _suggest_values(typed: str, known: list[str], names: Mapping[str, str]) -> list[str]:
    spellings = {
        text.lower(): value for value in known for text in (value, names.get(value, value))
    }
    close = get_close_matches(typed, spellings, MAX_SUGGESTIONS, cutoff=0.7)
    containing = [text for text in spellings if typed in text]
    return list(dict.fromkeys(spellings[text] for text in (*close, *containing)))[:MAX_SUGGESTIONS]


def latest_ranges(aggregates: Aggregates) -> dict[str, Span]:
    """Return the latest range of this length that has matching runs, for each agent and for all."""
    scope, earlier = aggregates.scope, (len(aggregates.scope.days) - 1) * ONE_DAY
    start, end = from_ms(EARLIEST_MS), from_ms(END_MS)
    ever = aggregates.of(scope, agent=EVERY_AGENT, from_at=start, until_at=end)
    return {
        row["agent"] or EVERY_AGENT: {"from": str(row["last"] - earlier), "to": str(row["last"])}
        for table in ("scoped_spend", "scoped_runs")  # A range with runs wins over mere spend.
        for row in ever.ask(_LAST_DAYS.format(table), today=aggregates.today)
    }


def week_hides_latest_load(snapshot: Readable, week_from: datetime) -> bool:
    """Return whether the week hides runs that the reader has just loaded.

    That is so if the week is empty and older runs exist, or if it is quiet and omits over a tenth
    of the runs from the last day of loading.
    """
    runs = scalar(snapshot, "select count(*) from runs where finished_at >= ?", [week_from])
    if not runs:
        return (history_start(agent_histories(snapshot)) or week_from) < week_from
    return runs < BUSY_WEEK_RUNS and bool(scalar(snapshot, _JUST_LOADED, [week_from, ONE_DAY]))
