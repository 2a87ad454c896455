"""What there is to filter by, over the whole history, so that no filter narrows the choice."""

from dataclasses import dataclass
from datetime import date

from pipelines.core.settings import Settings
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED, SURFACES
from pipelines.report.scope import default_agent
from pipelines.warehouse.connection import Connection, records
from pipelines.warehouse.snapshots import refresh_clock

MOST_VALUES = 500


@dataclass(frozen=True)
class FilterChoices:
    today: date
    default_agent: str
    values: dict[str, list[str]]  # Empty for a filter by what no run has.


def filter_choices(snapshot: Connection, settings: Settings) -> FilterChoices:
    agents = records(snapshot, "select agent, has_workspaces from runs_by_agent")
    values = {"agent": [EVERY_AGENT, *sorted(row["agent"] for row in agents)]}
    for column in ("repository", "requester", "surface"):
        latest = records(
            snapshot,
            f"select coalesce({column}, '{NOT_RECORDED}') as value from runs group by {column}"
            f" order by max(finished_at) desc, value limit {MOST_VALUES}",
        )
        found = sorted(row["value"] for row in latest)
        values[column] = [] if found == [NOT_RECORDED] else found
    if any(row["has_workspaces"] for row in agents):
        values["surface"] = list(dict.fromkeys([*SURFACES, NOT_RECORDED, *values["surface"]]))
    return FilterChoices(refresh_clock(snapshot).date(), default_agent(snapshot, settings), values)
