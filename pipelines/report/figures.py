"""The small pieces that the report's keys are made of."""

from collections import defaultdict
from typing import Any

from pipelines.core.settings import Judgements, ReasonClass, Settings
from pipelines.core.vocabulary import BY_DESIGN_REASONS, LOST_REASONS, NOT_RECORDED
from pipelines.report.aggregates import Rows
from pipelines.report.shapes.common import Named, Quantiles, Share


def tile(good: int, total: int) -> Share:
    return {"good": good, "total": total, "ratio": good / total if total else None}


def total(rows: Rows, measure: str = "runs") -> int:
    return sum(row[measure] or 0 for row in rows)


def stated_total(rows: Rows, measure: str) -> int | None:
    """None when no row has the measure."""
    return total(rows, measure) if any(row[measure] is not None for row in rows) else None


def named(value: str, settings: Settings) -> Named:
    return {"name": settings.names[value]} if value in settings.names else {}


def grouped(rows: Rows, dimension: str) -> defaultdict[Any, Rows]:
    groups: defaultdict[Any, Rows] = defaultdict(list)
    for row in rows:
        groups[row[dimension] or NOT_RECORDED].append(row)
    return groups


def ranked(rows: Rows, dimension: str) -> dict[str, Rows]:
    """The same groups, by their runs and then by name."""
    groups = grouped(rows, dimension).items()
    return dict(sorted(groups, key=lambda group: (-total(group[1]), group[0])))


def runs_by(rows: Rows, dimension: str) -> dict[str, int]:
    return {value: total(group) for value, group in ranked(rows, dimension).items()}


def reason_class(reason: str, judgements: Judgements) -> ReasonClass:
    if reason in judgements.reason_class:
        return judgements.reason_class[reason]
    if reason in LOST_REASONS:
        return "failure"
    return "design" if reason in BY_DESIGN_REASONS else "defect"


def quantiles(rows: Rows) -> Quantiles:
    row = rows[0] if rows else {}
    return {"p50Ms": row.get("p50_ms"), "p95Ms": row.get("p95_ms")}
