"""The small pieces that the report's keys are made of."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from pipelines.core.json import Json
from pipelines.core.settings import Judgements, Settings
from pipelines.core.vocabulary import BY_DESIGN_REASONS, LOST_REASONS, NOT_RECORDED
from pipelines.report.aggregates import Rows


def tile(good: int, total: int) -> Json:
    return {"good": good, "total": total, "ratio": good / total if total else None}


def total(rows: Rows, measure: str = "runs") -> int:
    return sum(row[measure] or 0 for row in rows)


def stated_total(rows: Rows, measure: str) -> int | None:
    """None when no row has the measure."""
    return total(rows, measure) if any(row[measure] is not None for row in rows) else None


def named(key: str, value: str, settings: Settings) -> Json:
    return {key: value, "name": settings.names[value]} if value in settings.names else {key: value}


def grouped(rows: Rows, dimension: str) -> defaultdict[Any, Rows]:
    groups: defaultdict[Any, Rows] = defaultdict(list)
    for row in rows:
        groups[row[dimension] or NOT_RECORDED].append(row)
    return groups


def runs_by(rows: Rows, dimension: str) -> dict[str, int]:
    """A map from each value to its runs, ranked."""
    counts: Counter[str] = Counter()
    for row in rows:
        counts[row[dimension] or NOT_RECORDED] += row["runs"]
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def ranked(entries: Iterable[Json], name: str) -> list[Json]:
    return sorted(entries, key=lambda entry: (-entry["runs"], entry[name]))


def success_rate(rows: Rows) -> Json:
    """Over the runs whose outcome is recorded and is no cancellation."""
    outcomes = runs_by(rows, "outcome")
    judged = sum(n for word, n in outcomes.items() if word not in (NOT_RECORDED, "cancellation"))
    return tile(outcomes.get("success", 0), judged)


def warm_kinds(judgements: Judgements) -> tuple[str, ...]:
    return ("warm", "restored") if judgements.restored_is_warm else ("warm",)


def warm_share(rows: Rows, judgements: Judgements) -> Json:
    """Over the runs that asked for a resident and got a workspace."""
    starts = [row for row in rows if row["start_kind"]]
    warm = [row for row in starts if row["start_kind"] in warm_kinds(judgements)]
    return tile(total(warm), total(starts))


def reason_class(reason: str, judgements: Judgements) -> str:
    if reason in judgements.reason_class:
        return judgements.reason_class[reason]
    if reason in LOST_REASONS:
        return "failure"
    return "design" if reason in BY_DESIGN_REASONS else "defect"
