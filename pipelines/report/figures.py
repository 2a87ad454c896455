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
    """Convert a row, or some columns, to a JSON type. mypy cannot read SQL, so tests check it."""
    return cast(Shape, as_json(row, *(columns or row)))


def describe(text: str, *, keys: Iterable[str] = ()) -> Meta:
    """Return an OpenAPI description. ``keys`` lists the allowed keys of a map."""
    allowed = list(keys)
    enumerated = {"propertyNames": {"enum": allowed}} if allowed else None
    return Meta(description=text, extra_json_schema=enumerated)


Day = Annotated[str, Meta(extra_json_schema={"format": "date"})]
Instant = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Hour = Annotated[Instant, describe("The start of an hour, with the zone's offset.")]

# `from` and `class` are keywords, so a type that has one cannot be written as a class.
Span = TypedDict("Span", {"from": Day, "to": Annotated[Day, describe("The last day, inclusive.")]})


class Named(TypedDict):
    name: NotRequired[Annotated[str, describe("The display name from `[names]`.")]]


class Share(TypedDict):
    good: Annotated[int, describe("The numerator, even where it counts bad runs.")]
    total: int
    ratio: Annotated[float | None, describe("`good` over `total`.")]


class Quantiles(TypedDict):
    p50Ms: Annotated[int | None, describe("The median duration of a success.")]
    p95Ms: Annotated[int | None, describe("The 95th percentile of that duration.")]


def share(good: int, total: int) -> Share:
    return {"good": good, "total": total, "ratio": good / total if total else None}


def total(rows: Rows, measure: str = "runs") -> int:
    """Sum one column of the rows, counting null as 0."""
    return sum(row[measure] or 0 for row in rows)


def stated_total(rows: Rows, measure: str) -> int | None:
    """Sum one column of the rows, or return None if it is null in every row."""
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
    """Group the rows by a column, with the most runs first and ties in order of name."""
    groups = group_rows(rows, dimension).items()
    return dict(sorted(groups, key=lambda group: (-total(group[1]), group[0])))


def runs_by(rows: Rows, dimension: str) -> dict[str, int]:
    return {value: total(group) for value, group in group_and_rank(rows, dimension).items()}


def quantiles(rows: Rows) -> Quantiles:
    """Return the median and 95th percentile from the first row, if there is one."""
    row = rows[0] if rows else {}
    return {"p50Ms": row.get("p50_ms"), "p95Ms": row.get("p95_ms")}


@dataclass(frozen=True)
class Ratio:
    """A share: the runs whose ``column`` is in ``counted``, over those not in ``left_out``."""

    column: str
    counted: tuple[str, ...]
    left_out: tuple[str, ...] = ()
    counts_bad_runs: bool = False

    def of(self, rows: Rows) -> Share:
        """Compute this share over the rows."""

        def runs(values: tuple[str, ...]) -> int:
            return total([row for row in rows if (row[self.column] or NOT_RECORDED) in values])

        return share(runs(self.counted), total(rows) - runs(self.left_out))

    def population_sql(self, table: str = "model") -> str:
        """Return the SQL condition for the runs in the denominator."""
        return f"not {self._is_among(self.left_out, table)}" if self.left_out else "true"

    def bad_sql(self, table: str = "model") -> str:
        """Return the SQL condition for the bad runs among those in the denominator."""
        return "not " * (not self.counts_bad_runs) + self._is_among(self.counted, table)

    def _is_among(self, values: tuple[str, ...], table: str) -> str:
        return f"(coalesce({table}.{self.column}, '{NOT_RECORDED}') in {list(values)})"


SUCCESS_RATE = Ratio("outcome", ("success",), left_out=(NOT_RECORDED, "cancellation"))
LOST_AT_SETUP = Ratio("workspace", ("none",), counts_bad_runs=True)
WITHOUT_SETUP = Ratio("workspace", (NOT_RECORDED,), counts_bad_runs=True)
WITHOUT_OUTCOME = Ratio("outcome", (NOT_RECORDED,), counts_bad_runs=True)
WITHOUT_COST = Ratio("priced", ("none",), counts_bad_runs=True)


def warm_start_share(report_settings: ReportSettings) -> Ratio:
    """Define warm starts as a share of the runs that asked for a resident and got a workspace."""
    warm = ("warm", "restored") if report_settings.restored_is_warm else ("warm",)
    return Ratio("start_kind", warm, left_out=(NOT_RECORDED,))
