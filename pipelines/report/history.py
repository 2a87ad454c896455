"""How far back the data goes, and whether the default range shows what was just loaded."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from pipelines.warehouse.connection import Readable, records, scalar

BUSY_WEEK_RUNS = 500
_WITHOUT_RUNS = """
    select
        coalesce(agent, 'unknown') as agent,
        min(finished_at) as first_finished_at,
        max(finished_at) as last_finished_at
    from unattributed_usage group by 1 order by 1
"""
_JUST_LOADED = """
    select count(*) filter (finished_at < ?) * 10 > count(*) from runs
    where run_id in (
        select run_id from run_events inner join file_ledger using (file)
        where not is_duplicate and loaded_at > (select max(loaded_at) from file_ledger) - ?
    )
"""


def agent_histories(snapshot: Readable) -> list[dict[str, Any]]:
    """The rows of ``runs_by_agent``, with each agent's spend that has no run."""
    rows = records(snapshot, "select * from runs_by_agent order by runs desc, agent")
    agents = {row["agent"]: row for row in rows}
    for spent in records(snapshot, _WITHOUT_RUNS):
        no_runs = {"runs": 0, "has_workspaces": False, "has_reviews": False}
        agent = agents.setdefault(spent["agent"], spent | no_runs)
        for column, extreme in (("first_finished_at", min), ("last_finished_at", max)):
            agent[column] = extreme(agent[column], spent[column])
    return list(agents.values())


def history_start(agents: Collection[dict[str, Any]]) -> datetime | None:
    return min((agent["first_finished_at"] for agent in agents), default=None)


def week_hides_latest_load(snapshot: Readable, week_from: datetime) -> bool:
    """Whether a quiet week leaves out over a tenth of the runs of the last day of loading."""
    runs = scalar(snapshot, "select count(*) from runs where finished_at >= ?", [week_from])
    if not runs:
        return (history_start(agent_histories(snapshot)) or week_from) < week_from
    return runs < BUSY_WEEK_RUNS and bool(
        scalar(snapshot, _JUST_LOADED, [week_from, timedelta(days=1)])
    )
