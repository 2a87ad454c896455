"""Savings on input tokens: expired caches, long contexts and low cache hit rates."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from pipelines.core.text import pluralize
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.core.wording import join_present, percent
from pipelines.models.sql_files import macro_sql, model_sql
from pipelines.report.cost import cache_hit_rate, dollars
from pipelines.report.engines import sites_of
from pipelines.report.figures import Rows, group_rows, total
from pipelines.report.spending.savings.findings import (
    Examined,
    Saving,
    SavingKind,
    SavingPart,
    Search,
    estimate_for_runs,
    saving,
)

MAX_SESSIONS = 5
MIN_GAP = 0.25  # Between a hit rate and the others'.
MIN_RUNS = 10  # On each side.
MIN_INPUT_PER_RUN = 5_000  # Providers do not cache short prompts.

_LOAD_CALLS = "To examine the rest, load transcripts, or OpenTelemetry logs or traces."
_NOT_SENT = "Sites do not send single calls. Run `closeout savings` in a site's own folder."
_CACHE_USE = f"""
    select agent, requester, {macro_sql("usage", "list_totals")}, {macro_sql("usage", "cache_sums")}
    from scoped_runs
    group by agent, requester, cache_read_tokens is null and cache_write_tokens is null
"""


def call_searches(view: Examined) -> dict[SavingKind, Search]:
    """Look for the two kinds of saving that only single calls show."""
    if sites_of(view.aggregates.snapshot):
        return dict.fromkeys(("expiredCache", "longContext"), Search([], 0, _NOT_SENT))
    (covered,) = view.aggregates.ask(model_sql("analyses", "call_coverage"))
    timed, sized = (float(covered[name] or 0) for name in ("timed_usd", "sized_usd"))
    return {
        "expiredCache": Search([*_expired_caches(view)] if timed else [], timed, _LOAD_CALLS),
        "longContext": Search([*_long_contexts(view)] if sized else [], sized, _LOAD_CALLS),
    }


def _call_totals(view: Examined, kind: str) -> tuple[dict[str, Any], list[SavingPart]]:
    """Return the sums over all runs with such calls, and their costliest sessions."""
    query = model_sql("analyses", "call_savings", kind=kind, max_sessions=MAX_SESSIONS)
    whole, *sessions = view.aggregates.ask(query)
    return whole, [
        {
            "name": row["session"],
            "detail": join_present(
                ", ",
                row["requester"] and view.name_of(row["requester"]),
                pluralize(row["calls"], "call"),
                f"up to {row['max_context_tokens']:,} tokens",
            ),
            **estimate_for_runs(
                row["saving_usd"], [row], {"calls": kind, "session": row["session"]}
            ),
        }
        for row in sessions
    ]


def _in_sessions(row: dict[str, Any]) -> str:
    sessions = row["sessions"] and f" in {pluralize(row['sessions'], 'session')}"
    return f"{pluralize(row['calls'], 'call')}{sessions or ''}"


def _expired_caches(view: Examined) -> Iterator[Saving]:
    whole, sessions = _call_totals(view, "expired")
    if not whole["calls"]:
        return
    tokens, short = whole["expired_tokens"], whole["short_pause_calls"]
    yield saving(
        "expiredCache",
        estimate_for_runs(whole["saving_usd"], [whole], {"calls": "expired"}),
        f"{_in_sessions(whole)} wrote {tokens:,} tokens again after a pause."
        f" For {short:,} of them, the pause was an hour or less.",
        "Use the one-hour cache, but only in sessions with pauses. Its writes cost more, which"
        " takes back part of the saving."
        if short * 2 > whole["calls"]
        else "Compact a long session before a break, or start a new session afterwards.",
        {"calls": whole["calls"], "tokens": tokens, "shortPauses": short},
        sessions,
    )


def _long_contexts(view: Examined) -> Iterator[Saving]:
    whole, sessions = _call_totals(view, "long")
    if not whole["calls"]:
        return
    largest = whole["max_context_tokens"]
    yield saving(
        "longContext",
        estimate_for_runs(whole["saving_usd"], [whole], {"calls": "long"}),
        f"{_in_sessions(whole)} had over 200,000 input tokens. The largest had {largest:,}.",
        "Compact a session before it reaches 200,000 tokens, since every call pays for the whole"
        " context again.",
        {"calls": whole["calls"], "maxTokens": largest},
        sessions,
    )


def _groups_far_below(groups: dict[str, Rows]) -> Iterator[tuple[str, float, float]]:
    """Yield each group that is far below all the others together, with both hit rates."""
    sums = ("runs", "hit_tokens", "cacheable_tokens")
    recorded = {key: [r for r in rows if r["cacheable_tokens"]] for key, rows in groups.items()}
    everyone = {name: sum(total(rows, name) for rows in recorded.values()) for name in sums}
    for key, rows in recorded.items():
        others = {name: everyone[name] - total(rows, name) for name in sums}
        rate, usual = cache_hit_rate(rows) or 0.0, cache_hit_rate([others]) or 0.0
        is_enough = min(total(rows), others["runs"]) >= MIN_RUNS
        is_cacheable = total(rows, "cacheable_tokens") >= MIN_INPUT_PER_RUN * total(rows)
        if is_enough and is_cacheable and usual - rate >= MIN_GAP:
            yield key, rate, usual


def low_hit_rates(view: Examined) -> Search:
    """Compare each person with the others who use the same agent, and each agent with the rest."""
    rows = view.aggregates.ask(_CACHE_USE) + view.aggregates.without_run
    agents, savings = group_rows(rows, "agent"), []

    @cache
    def miss_costs() -> dict[tuple[str, str | None], float]:
        costs = view.aggregates.ask(model_sql("analyses", "cache_miss_costs"))
        return {(row["agent"], row["requester"]): row["extra_usd"] for row in costs}

    def low_rate(group: Rows, rate: float, usual: float, **filters: str) -> Saving:
        senders = {(row["agent"], row["requester"]) for row in group}
        extra = sum(miss_costs().get(sender, 0) for sender in senders)
        agent, person = view.name_of(filters["agent"]), filters.get("requester")
        return saving(
            "lowCacheHitRate",
            estimate_for_runs(extra * (usual - rate) / (1 - rate), group, filters),
            f"{percent(rate)} of the input was read from the cache, against {percent(usual)} for"
            f" {f'the other people who use {agent}' if person else 'the other agents'}.",
            "Check that caching is on, and that no gateway, hook or changing text such as a"
            " timestamp alters the start of the prompt between calls.",
            {"cacheHitRate": rate, "othersCacheHitRate": usual},
            who=view.name_of(person) if person else f"the agent {agent}",
        )

    without_outliers = {}
    for agent, of_agent in agents.items():
        people = group_rows(of_agent, "requester")
        for person, rate, usual in list(_groups_far_below(people)):
            if person not in (NOT_RECORDED, "forgotten"):
                group = people.pop(person)
                savings.append(low_rate(group, rate, usual, agent=agent, requester=person))
        without_outliers[agent] = [row for group in people.values() for row in group]
    # An agent is not to blame for a rate that a few of its users explain.
    low_agents = {agent for agent, _, _ in _groups_far_below(without_outliers)}
    savings += [
        low_rate(agents[agent], rate, usual, agent=agent)
        for agent, rate, usual in _groups_far_below(agents)
        if agent in low_agents
    ]
    examined = dollars([row for row in rows if row["cacheable_tokens"]]) or 0
    return Search(savings, examined, "The other runs record no cache reads or writes.")
