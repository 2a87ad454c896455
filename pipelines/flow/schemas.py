"""Clean, parse and validate a tracker table's cells, as `raw_tables.yml` declares its columns."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

import polars as pl

from pipelines.core.times import NUMBER, from_ms, iso
from pipelines.flow.vocabulary import PRIORITY_BY_WORD, TABLES, VOCABULARIES
from pipelines.ingest.tidying import tidy_text
from pipelines.models.catalog import AcceptedValues, documented_table, read_entries
from pipelines.models.rules import Rule, RuleSchema, one_of, required
from pipelines.producers.own.cells import parse_time_cell

RAW_ENTRIES = read_entries(Path(__file__).with_name("raw_tables.yml"))
RAW_TRACKER_TABLES = {
    name: documented_table(name, entry, "flow", "python") for name, entry in RAW_ENTRIES.items()
}

# The year pattern excludes placeholders like 0001 and 9999, on which date arithmetic overflows.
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
    """Parse an ISO 8601 or PostgreSQL timestamp, in UTC by default. Other text becomes null."""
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


def _to_iso_8601(texts: pl.Series) -> pl.Series:
    """Rewrite times such as 2026/12/01 or 1 Dec 2026 as ISO 8601, as for a CSV of runs."""
    rewritten = {}
    for text in texts.filter(~texts.str.contains(_TIME)).unique():
        with suppress(ValueError):  # The text stays, and the schema refuses it.
            epoch_ms = parse_time_cell(text, None)
            written = None if epoch_ms is None else iso(from_ms(epoch_ms))
            is_day = ":" not in text and not NUMBER.fullmatch(text)
            rewritten[text] = written.removesuffix("T00:00:00Z") if written and is_day else written
    return texts.replace(rewritten)


def _parse_as(text: pl.Expr, kind: str) -> pl.Expr:
    """Parse text as the SQL type ``kind``. Text that does not parse becomes null."""
    if kind == "timestamp":
        return parse_time(text)
    if kind == "boolean":
        return text.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    if kind == "bigint":
        # Not 1.000, which may be a thousand.
        return text.str.replace(r"\.00?$", "").cast(pl.Int64, strict=False)
    number = text.cast(pl.Float64, strict=False)
    return pl.when(number.is_finite()).then(number)


def _apply_column_rules(column: str, text: pl.Expr) -> pl.Expr:
    """Apply the rules that are specific to one column, such as mapping priority names."""
    match column:
        case "priority":  # An unknown priority is kept, so that a warning can name it.
            return text.str.to_lowercase().replace_strict(PRIORITY_BY_WORD, default=text)
        case "due_at":  # A date means the end of that day.
            is_day = text.str.contains(_DAY) & parse_time(text).is_not_null()
            return pl.when(is_day).then(text + " 23:59:59.999999").otherwise(text)
        case "updated_at":  # It is only a hint, so a bad value is dropped and the row is kept.
            return pl.when(parse_time(text).is_not_null()).then(text)
        case "type":
            return text.str.replace_all(r"[ -]", "_").str.to_uppercase()
        case "state" | "category" | "from_category" | "to_category":
            return text.str.replace_all(r"[ -]", "_").str.to_lowercase()
    return text


class TrackerTable:
    """The columns and validation rules of one table that a tracker can export."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.columns = {n: c for n, c in RAW_ENTRIES[f"raw_{name}"].columns.items() if n != "line"}
        self.required = [n for n, column in self.columns.items() if "not_null" in column.tests]
        self._non_text_types = {n: c.type for n, c in self.columns.items() if c.type != "varchar"}

    @property
    def key(self) -> list[str]:
        """The SQL expressions that identify a row."""
        if self.name == "statuses":
            return ["project_id", "lower(name)"]
        return ["id"] if "id" in self.columns else self.required

    @cached_property
    def schema(self) -> RuleSchema:
        rules = [*map(required, self.required)]
        for name, kind in self._non_text_types.items():
            is_readable = pl.col(name).is_null() | pl.col(f"typed_{name}").is_not_null()
            rules.append(Rule(name, name, _PROBLEMS[kind], is_readable))
        for name, column in self.columns.items():
            for values in (
                t.accepted_values for t in column.tests if isinstance(t, AcceptedValues)
            ):
                rules.append(
                    one_of(name, VOCABULARIES[values] if isinstance(values, str) else values)
                )
        for name in sorted(self.columns.keys() & {"from_status", "to_status"}):
            is_present = (pl.col("type") != "STATUS_TRANSITION") | pl.col(name).is_not_null()
            rules.append(Rule(name, name, "is missing from a transition", is_present))
        return RuleSchema(self.name, rules)

    def parse_cells(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Clean the text cells, and add a parsed ``typed_x`` for each non-text column ``x``."""
        typed = {
            f"typed_{name}": _parse_as(pl.col(name), kind)
            for name, kind in self._non_text_types.items()
        }
        tidy = cells.lazy().with_columns(map(self._clean_text, self.columns))
        return tidy.with_columns(**typed).collect()

    def select_raw_columns(self, rows: pl.DataFrame) -> pl.DataFrame:
        columns = {
            name: f"typed_{name}" if name in self._non_text_types else name for name in self.columns
        }
        return rows.select("line", "content", **columns)

    def _clean_text(self, name: str) -> pl.Expr:
        # A no-break space would make "To Do" an unknown status, which counts as in progress.
        text = tidy_text(pl.col(name), lower=False).str.replace_all("\xa0", " ", literal=True)
        if name == "id" or name.endswith("_id"):
            text = text.str.replace(r"^([0-9]+)\.0$", "$1")  # A data frame with nulls writes 7.0.
        if name not in _FREE_TEXT:
            text = text.replace(["NULL", "\\N"], None)  # How database tools write a null.
        if self.columns[name].type == "timestamp":
            text = text.map_batches(_to_iso_8601, pl.String)
        return _apply_column_rules(name, text)


TRACKER_TABLES = {name: TrackerTable(name) for name in TABLES}
