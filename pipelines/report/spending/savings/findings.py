"""What a saving holds, and the words that every saving of a kind shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, TypedDict

from pipelines.core.settings import Settings
from pipelines.report.aggregates import Aggregates
from pipelines.report.cost import Spend, spend
from pipelines.report.figures import Rows, describe, total

MIN_DOLLARS = 1.0
MIN_SHARE = 0.01  # Of the spend. Every team has some waste, and less than this is not worth advice.

SavingKind = Literal[
    "expiredCache", "lowCacheHitRate", "longContext", "failedRuns", "cheaperModel", "idleSeats"
]


class Wording(NamedTuple):
    name: str
    title: str  # With a placeholder for each key of a saving's `about`.
    method: str


WORDING: dict[SavingKind, Wording] = {
    "expiredCache": Wording(
        "Expired caches",
        "Context was written to the cache again after it had expired",
        "The tokens that a thread had cached, and wrote again after a pause longer than the"
        " cache's lifetime, at the price of a write less the price of a read.",
    ),
    "lowCacheHitRate": Wording(
        "Low cache hit rates",
        "The cache hit rate of {who} is unusually low",
        "The input that would have been read from the cache at the others' rate, at the price"
        " that was paid for it less the price of a read.",
    ),
    "longContext": Wording(
        "Long contexts",
        "Calls carried a very long context",
        "Each call's input cost, times the share of its input that was past 200,000 tokens.",
    ),
    "failedRuns": Wording(
        "Failed runs",
        "Runs {ended} ({error})",
        "The whole cost of these runs. Any of their work that was kept makes the saving smaller.",
    ),
    "cheaperModel": Wording(
        "Cheaper models",
        "{cheaper} did as well as {model} for the agent {agent}, at a lower cost",
        "The current model's spend in the repositories that both models worked on, times the"
        " percentage saved on each success, as `closeout compare` measures it.",
    ),
    "idleSeats": Wording(
        "Idle seats",
        "Seats on the {plan} plan are idle or little used",
        "The seats' fees, less the list price of their use. Only days from the first loaded run to"
        " the last are counted, and no day on which the person's sender was silent.",
    ),
}


class Estimate(TypedDict):
    dollars: Annotated[float, describe("The most that the change would have saved in the range.")]
    spent: Annotated[Spend, describe("What these runs cost. For seats, the fees.")]
    runs: Annotated[int | None, describe("Null for seats.")]
    runFilters: Annotated[dict[str, str], describe("The parameters of /runs that list the runs.")]


class SavingPart(Estimate):
    """One of a saving's largest sessions, or one of its seats."""

    name: str
    detail: str


class Saving(Estimate):
    kind: SavingKind
    title: str
    about: Annotated[dict[str, str], describe("The names in the title.")]
    evidence: str
    figures: Annotated[dict[str, float], describe("The numbers in the evidence.")]
    action: str
    method: Annotated[str, describe("How `dollars` is estimated.")]
    parts: list[SavingPart]


class Search(NamedTuple):
    """The result of looking for one kind of saving."""

    savings: Sequence[Saving] = ()
    examined_dollars: float | None = None  # The spend that had the data for it.
    advice: str = ""  # What to load so that more is examined.


@dataclass(frozen=True)
class Examined:
    """The runs in which to look for savings, and what they cost."""

    aggregates: Aggregates
    settings: Settings
    dollars: float

    @property
    def min_dollars(self) -> float:
        return max(MIN_DOLLARS, MIN_SHARE * self.dollars)

    def name_of(self, value: str) -> str:
        return self.settings.names.get(value, value)


def estimate_for_runs(dollars: float, rows: Rows, filters: Mapping[str, str]) -> Estimate:
    """Tie an estimate to the runs that ``rows`` sum. It can never exceed what they cost."""
    spent = spend(rows)
    return {
        "dollars": min(round(dollars, 2), spent["dollars"] or 0.0),
        "spent": spent,
        "runs": total(rows),
        "runFilters": dict(filters),
    }


def saving(
    kind: SavingKind,
    runs: Estimate,
    evidence: str,
    action: str,
    figures: Mapping[str, float],
    parts: Sequence[SavingPart] = (),
    **about: str,
) -> Saving:
    return {
        "kind": kind,
        "title": WORDING[kind].title.format(**about),
        "about": about,
        **runs,
        "evidence": evidence,
        "figures": dict(figures),
        "action": action,
        "method": WORDING[kind].method,
        "parts": list(parts),
    }
