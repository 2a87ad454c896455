"""Each tracker table's cells, typed and held to a Pandera schema."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from pipelines.core.times import NUMBER, from_ms, iso
from pipelines.flow import vocabulary as words
from pipelines.flow.reading import Wanted
from pipelines.ingest.tidying import tidy_text
from pipelines.models.catalog import read_entries
from pipelines.models.rules import Rule, RuleSchema, one_of, required
from pipelines.producers.own.cells import instant

RAW_DOCUMENTATION = Path(__file__).with_name("raw_tables.yml")

# The years leave out placeholders like 0001 and 9999, on which date arithmetic overflows.
_TIME = (
    r"^(?<year>(?:19|2\d)\d\d)-?(?<month>\d\d)-?(?<day>\d\d)"
    r"(?:(?:[Tt]|\s+)(?<hour>\d\d|\d:):?(?<minute>\d\d)"
    r"(?::?(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?)?"
    r"\s*(?:[Zz]|UTC|GMT|(?<sign>[+-])(?<hours>[01]\d):?(?<minutes>[0-5]\d)?)?$"
)
_DAY = r"^\d{4}-?\d\d-?\d\d$"
_FLAGS = dict.fromkeys(("true", "t", "1", "yes", "y"), True) | dict.fromkeys(
    ("false", "f", "0", "no", "n"), False
)
_PROBLEMS = {
    "timestamp": "is not a time like 2026-10-09 14:30:00+00, in the years 1900 to 2999",
    "boolean": "is not true or false",
    "bigint": "is not a whole number",
    "double": "is not a number",
}
_FREE_TEXT = ("title", "name", "question", "options")


def parse_time(text: pl.Expr) -> pl.Expr:
    """ISO 8601 or PostgreSQL's spelling, UTC where it names no zone. Null when it is neither."""
    part = pl.field
    local = pl.format(
        "{}-{}-{} {}:{}:{}.{}",
        *map(part, ("year", "month", "day")),
        part("hour").str.strip_suffix(":").fill_null("00"),
        *(part(name).fill_null("00") for name in ("minute", "second", "fraction")),
    )
    offset = (
        part("hours").cast(pl.Int64) * 60 + part("minutes").cast(pl.Int64).fill_null(0)
    ).fill_null(0)
    moment = local.str.to_datetime(
        "%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False, cache=False
    ) - pl.duration(minutes=pl.when(part("sign") == "-").then(-offset).otherwise(offset))
    return text.str.extract_groups(_TIME).struct.with_fields(instant=moment).struct.field("instant")


def _in_iso_8601(texts: pl.Series) -> pl.Series:
    """Other spellings, such as 2026/12/01 or 1 Dec 2026, are read as in a CSV of runs."""
    rewritten = {}
    for text in texts.filter(~texts.str.contains(_TIME)).unique():
        with suppress(ValueError):  # The text stays, and the schema refuses it.
            epoch_ms = instant(text, None)
            written = None if epoch_ms is None else iso(from_ms(epoch_ms))
            is_day = ":" not in text and not NUMBER.fullmatch(text)
            rewritten[text] = written.removesuffix("T00:00:00Z") if written and is_day else written
    return texts.replace(rewritten)


def _typed(text: pl.Expr, kind: str) -> pl.Expr:
    if kind == "timestamp":
        return parse_time(text)
    if kind == "boolean":
        return text.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    if kind == "bigint":
        # Not 1.000, which may be a thousand.
        return text.str.replace(r"\.00?$", "").cast(pl.Int64, strict=False)
    number = text.cast(pl.Float64, strict=False)
    return pl.when(number.is_finite()).then(number)


@dataclass(frozen=True)
class TrackerTable:
    name: str
    required: Sequence[str]
    key: Sequence[str] = ("id",)
    words: Mapping[str, Collection[str] | None] = field(default_factory=dict)  # None: any capitals.
    rules: Sequence[Rule] = ()
    rewrites: Mapping[str, Callable[[pl.Expr], pl.Expr]] = field(default_factory=dict)

    @cached_property
    def types(self) -> dict[str, str]:
        columns = read_entries(RAW_DOCUMENTATION)[f"raw_{self.name}"].columns
        return {name: column.type for name, column in columns.items() if name != "line"}

    @property
    def wanted(self) -> Wanted:
        return Wanted(list(self.types), self.required)

    @cached_property
    def schema(self) -> RuleSchema:
        unreadable = (
            Rule(
                name,
                name,
                _PROBLEMS[kind],
                pl.col(name).is_null() | pl.col(f"typed_{name}").is_not_null(),
            )
            for name, kind in self._parsed.items()
        )
        unknown = (one_of(name, known) for name, known in self.words.items() if known)
        return RuleSchema(
            self.name, [*map(required, self.required), *unreadable, *unknown, *self.rules]
        )

    def tidied(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Tidy text, with ``typed_x`` beside each column ``x`` that is not text."""
        return (
            cells.lazy()
            .with_columns(self._tidy(name) for name in self.types)
            .with_columns(
                _typed(pl.col(n), kind).alias(f"typed_{n}") for n, kind in self._parsed.items()
            )
            .collect()
        )

    def stored(self, tidied: pl.DataFrame) -> pl.DataFrame:
        columns = {name: f"typed_{name}" if name in self._parsed else name for name in self.types}
        return tidied.select("line", "content", **columns)

    @property
    def _parsed(self) -> dict[str, str]:
        return {name: kind for name, kind in self.types.items() if kind != "varchar"}

    def _tidy(self, name: str) -> pl.Expr:
        # A no-break space would make "To Do" an unknown status, and so one in progress.
        text = tidy_text(pl.col(name), lower=False).str.replace_all("\xa0", " ", literal=True)
        if name == "id" or name.endswith("_id"):
            text = text.str.replace(r"^([0-9]+)\.0$", "$1")  # As a column with gaps writes 7.
        if name not in _FREE_TEXT:
            text = text.replace(["NULL", "\\N"], None)  # How database tools write a null.
        if self.types[name] == "timestamp":
            text = text.map_batches(_in_iso_8601, pl.String)
        if name in self.rewrites:
            text = self.rewrites[name](text)
        if name not in self.words:
            return text
        text = text.str.replace_all(r"[ -]", "_")
        is_lower = any(word.islower() for word in self.words[name] or ())
        return text.str.to_lowercase() if is_lower else text.str.to_uppercase()


def _of_a_transition(column: str) -> Rule:
    holds = (pl.col("type") != "STATUS_TRANSITION") | pl.col(column).is_not_null()
    return Rule(column, column, "is missing from a transition", holds)


def _own_priority(text: pl.Expr) -> pl.Expr:
    """An unknown word stays as written, for a warning to name."""
    return text.str.to_lowercase().replace_strict(words.PRIORITY_BY_WORD, default=text)


def _day_as_its_end(text: pl.Expr) -> pl.Expr:
    is_day = text.str.contains(_DAY) & parse_time(text).is_not_null()
    return pl.when(is_day).then(text + " 23:59:59.999999").otherwise(text)


def _time_or_nothing(text: pl.Expr) -> pl.Expr:
    """For a time that is only a hint, and so is not worth losing its row."""
    return pl.when(parse_time(text).is_not_null()).then(text)


TRACKER_TABLES = {
    table.name: table
    for table in (
        TrackerTable("projects", ["id"]),
        TrackerTable(
            "statuses",
            ["project_id", "name"],
            ("project_id", "lower(name)"),
            {"category": words.CATEGORIES},
        ),
        TrackerTable(
            "tasks",
            ["id", "project_id", "status", "created_at"],
            rewrites={
                "priority": _own_priority,
                "due_at": _day_as_its_end,
                "updated_at": _time_or_nothing,
            },
        ),
        TrackerTable(
            "links",
            ["from_task_id", "to_task_id", "type"],
            ("from_task_id", "to_task_id", "type"),
            {"type": None},
        ),
        TrackerTable("users", ["id"]),
        TrackerTable(
            "flow_events",
            ["id", "task_id", "project_id", "type", "occurred_at"],
            words={
                "type": words.EVENT_TYPES,
                "from_category": words.CATEGORIES,
                "to_category": words.CATEGORIES,
            },
            rules=[_of_a_transition("from_status"), _of_a_transition("to_status")],
        ),
        TrackerTable(
            "decisions",
            ["id", "task_id", "state", "asked_at"],
            words={"state": words.DECISION_STATES},
        ),
    )
}
