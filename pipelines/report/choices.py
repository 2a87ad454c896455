"""What there is to filter by, over the whole history, so that no filter narrows the choice."""

from dataclasses import dataclass
from datetime import datetime

from pipelines.core.settings import Settings
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED, SURFACES
from pipelines.report.engines import SITE
from pipelines.report.history import agent_histories, history_start
from pipelines.report.labels import label_names
from pipelines.report.scope import default_agent
from pipelines.report.sites import site_states
from pipelines.warehouse.connection import Readable, records
from pipelines.warehouse.snapshots import refresh_clock

MOST_VALUES = 500


@dataclass(frozen=True)
class FilterChoices:
    clock: datetime
    default_agent: str
    values: dict[str, list[str]]  # Empty for a filter by what no run has.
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
            f" order by max(finished_at) desc, value limit {MOST_VALUES}",
        )
        found = sorted(row["value"] for row in latest)
        values[column] = [] if found == [NOT_RECORDED] else found
    if any(row["has_workspaces"] for row in agents):
        values["surface"] = list(dict.fromkeys([*SURFACES, NOT_RECORDED, *values["surface"]]))
    own = records(
        snapshot,
        "select name, value from run_labels group by all"
        f" order by count(*) desc, name, value limit {MOST_VALUES}",
    )
    pairs = [
        *(pair for rule in settings.labels for pair in rule.labels.items()),
        *map(dict.values, own),
    ]
    values["label"] = sorted({":".join(pair) for pair in pairs})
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
