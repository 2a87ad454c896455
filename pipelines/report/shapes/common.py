"""What several parts of the report are made of, and how a key is described."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar, cast

from msgspec import Meta

from pipelines.warehouse.formats import as_json

Shape = TypeVar("Shape")


def shaped(shape: type[Shape], row: Mapping[str, Any], *columns: str) -> Shape:
    """A query's row, or some of its columns. mypy cannot read SQL, so the tests check these."""
    return cast(Shape, as_json(row, *(columns or row)))


def about(text: str, *, keys: Iterable[str] = ()) -> Meta:
    """A description for OpenAPI. ``keys`` is the vocabulary that a map's keys come from."""
    words = list(keys)
    enumerated = {"propertyNames": {"enum": words}} if words else None
    return Meta(description=text, extra_json_schema=enumerated)


Day = Annotated[str, Meta(extra_json_schema={"format": "date"})]
Instant = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Hour = Annotated[Instant, about("Where an hour starts, with the zone's offset.")]

# `from` and `class` are keywords, so a type that has one cannot be written as a class.
Span = TypedDict("Span", {"from": Day, "to": Annotated[Day, about("Included.")]})


class Named(TypedDict):
    name: NotRequired[Annotated[str, about("What `[names]` calls it.")]]


class Share(TypedDict):
    good: Annotated[int, about("The runs that the share counts, even where those are bad news.")]
    total: int
    ratio: Annotated[float | None, about("`good` over `total`.")]


class Quantiles(TypedDict):
    p50Ms: Annotated[int | None, about("The median duration of a success.")]
    p95Ms: Annotated[int | None, about("The 95th percentile of the same.")]
