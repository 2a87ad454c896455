"""Row rules as a Pandera schema, with one readable reason for each failing row."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    import pandera.polars as pa


@dataclass(frozen=True)
class Rule:
    column: str
    field: str  # The producer's name for the column.
    problem: str
    holds: pl.Expr  # True for a good row. Null, as for a missing value, also passes.


class RuleSchema:
    """Rules in order of precedence: a row is blamed on the first that it breaks."""

    def __init__(self, name: str, rules: Sequence[Rule]) -> None:
        self.name, self.rules = name, rules

    @cached_property
    def schema(self) -> "pa.DataFrameSchema":
        import pandera.polars as pa  # Slow to load, and reading the models does not need it.

        # One check for all the rules: Pandera spends milliseconds on each check that it runs.
        passes = pl.all_horizontal(rule.holds.fill_null(True) for rule in self.rules)
        check = pa.Check(lambda data: data.lazyframe.select(passes), name="rules", ignore_na=False)
        return pa.DataFrameSchema(checks=check, name=self.name)

    @property
    def columns(self) -> list[str]:
        read = (name for rule in self.rules for name in rule.holds.meta.root_names())
        return sorted({*read, *(rule.column for rule in self.rules)})

    def failures(self, frame: pl.DataFrame) -> Iterator[tuple[int, Rule, object]]:
        """Yield the position, broken rule and offending value of each failing row."""
        if frame.is_empty():
            return
        from pandera.errors import SchemaErrors

        try:
            # An eager frame, because Pandera skips value checks on a lazy one.
            self.schema.validate(frame.select(self.columns), lazy=True)
        except SchemaErrors as errors:
            (error,) = errors.schema_errors
            if error.check_output is None:  # The check itself broke; no row is at fault.
                raise
            first_broken = pl.coalesce(
                pl.when(~rule.holds).then(number) for number, rule in enumerate(self.rules)
            )
            numbers = frame.select(first_broken).to_series()
            for position in error.check_output["check_output"].not_().arg_true():
                rule = self.rules[numbers[position]]
                yield position, rule, frame.item(position, rule.column)


def required(column: str, field: str | None = None) -> Rule:
    """Return a rule that the column is not null."""
    return Rule(column, field or column, "is missing", pl.col(column).is_not_null())


def one_of(column: str, values: Collection[str], field: str | None = None) -> Rule:
    """Return a rule that the column is null or one of ``values``."""
    return Rule(column, field or column, "is not a known word", pl.col(column).is_in(list(values)))
