"""The order of a list, as the `sort` parameter gives it."""

from collections.abc import Collection
from dataclasses import dataclass

from pipelines.core.errors import BadParameterError


@dataclass(frozen=True)
class Order:
    column: str
    is_descending: bool = False

    @classmethod
    def parse(cls, typed: str, columns: Collection[str]) -> "Order":
        if (column := typed.removeprefix("-")) not in columns:
            problem = f"is {typed[:40]!r}, not one of {', '.join(columns)}, with or without a `-`"
            raise BadParameterError("sort", problem)
        return cls(column, typed.startswith("-"))

    def __str__(self) -> str:
        return "-" * self.is_descending + self.column
