"""The sums and shares that the report is made of, and how its keys are described for OpenAPI."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar, cast

from msgspec import Meta

from pipelines.core.settings import ReportSettings, Settings
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.warehouse.formats import as_json

Rows = list[dict[str, Any]]
Shape = TypeVar("Shape")
Number = TypeVar("Number", int, float)


def row_as(shape: type[Shape], row: Mapping[str, Any], *columns: str) -> Shape:
    """A query's row, or some of its columns. mypy cannot read SQL, so the tests check these."""
    return cast(Shape, as_json(row, *(columns or row)))


def describe(text: str, *, keys: Iterable[str] = ()) -> Meta:
    """A description for OpenAPI. ``keys`` is the vocabulary that a map's keys come from."""
    words = list(keys)
    enumerated = {"propertyNames": {"enum": words}} if words else None
    return Meta(description=text, extra_json_schema=enumerated)


Day = Annotated[str, Meta(extra_json_schema={"format": "date"})]
Instant = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Hour = Annotated[Instant, describe("Where an hour starts, with the zone's offset.")]

# `from` and `class` are keywords, so a type that has one cannot be written as a class.
Span = TypedDict("Span", {"from": Day, "to": Annotated[Day, describe("Included.")]})


class Named(TypedDict):
    name: NotRequired[Annotated[str, describe("What `[names]` calls it.")]]


class Share(TypedDict):
    good: Annotated[int, describe("The runs that the share counts, even where those are bad news.")]
    total: int
    ratio: Annotated[float | None, describe("`good` over `total`.")]


class Quantiles(TypedDict):
    p50Ms: Annotated[int | None, describe("The median duration of a success.")]
    p95Ms: Annotated[int | None, describe("The 95th percentile of the same.")]


def share(good: int, total: int) -> Share:
    return {"good": good, "total": total, "ratio": good / total if total else None}


def total(rows: Rows, measure: str = "runs") -> int:
    return sum(row[measure] or 0 for row in rows)


def stated_total(rows: Rows, measure: str) -> int | None:
    """None when no row has the measure."""
    return total(rows, measure) if any(row[measure] is not None for row in rows) else None


def difference(value: Number | None, other: Number | None) -> Number | None:
    return None if value is None or other is None else value - other


def display_name(value: str, settings: Settings) -> Named:
    return {"name": settings.names[value]} if value in settings.names else {}


def group_rows(rows: Rows, dimension: str) -> defaultdict[Any, Rows]:
    groups: defaultdict[Any, Rows] = defaultdict(list)
    for row in rows:
        groups[NOT_RECORDED if row[dimension] is None else row[dimension]].append(row)
    return groups


def group_and_rank(rows: Rows, dimension: str) -> dict[str, Rows]:
    """The same groups, by their runs and then by name."""
    groups = group_rows(rows, dimension).items()
    return dict(sorted(groups, key=lambda group: (-total(group[1]), group[0])))


def runs_by(rows: Rows, dimension: str) -> dict[str, int]:
    return {value: total(group) for value, group in group_and_rank(rows, dimension).items()}


def quantiles(rows: Rows) -> Quantiles:
    row = rows[0] if rows else {}
    return {"p50Ms": row.get("p50_ms"), "p95Ms": row.get("p95_ms")}


@dataclass(frozen=True)
class Ratio:
    """The runs whose ``column`` is among ``counted``, over all that are not ``left_out``."""

    column: str
    counted: tuple[str, ...]
    left_out: tuple[str, ...] = ()
    counts_bad_runs: bool = False

    def of(self, rows: Rows) -> Share:
        def runs(words: tuple[str, ...]) -> int:
            return total([row for row in rows if (row[self.column] or NOT_RECORDED) in words])

        return share(runs(self.counted), total(rows) - runs(self.left_out))

    def population_sql(self, table: str = "model") -> str:
        return f"not {self._is_among(self.left_out, table)}" if self.left_out else "true"

    def bad_sql(self, table: str = "model") -> str:
        """Which runs of the population are the bad ones."""
        return "not " * (not self.counts_bad_runs) + self._is_among(self.counted, table)

    def _is_among(self, words: tuple[str, ...], table: str) -> str:
        return f"(coalesce({table}.{self.column}, '{NOT_RECORDED}') in {list(words)})"


SUCCESS_RATE = Ratio("outcome", ("success",), left_out=(NOT_RECORDED, "cancellation"))
LOST_AT_SETUP = Ratio("workspace", ("none",), counts_bad_runs=True)
WITHOUT_SETUP = Ratio("workspace", (NOT_RECORDED,), counts_bad_runs=True)
WITHOUT_OUTCOME = Ratio("outcome", (NOT_RECORDED,), counts_bad_runs=True)
WITHOUT_COST = Ratio("priced", ("none",), counts_bad_runs=True)


def warm_start_share(judgements: ReportSettings) -> Ratio:
    """Over the runs that asked for a resident and got a workspace."""
    warm = ("warm", "restored") if judgements.restored_is_warm else ("warm",)
    return Ratio("start_kind", warm, left_out=(NOT_RECORDED,))
