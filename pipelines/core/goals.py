"""Settings that match runs: label rules, objectives and budgets."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from pipelines.core.run_values import check_label
from pipelines.core.section import Section
from pipelines.core.text import normalise_id, normalise_name

# The columns of a run that `match` can name. Any other name refers to a label.
DIMENSIONS = ("agent", "model", "repository", "requester", "surface", "producer")
METRICS = ("runSuccessRate", "warmStartShare")
UNDER_MINUTES = "under_minutes"
MAX_DAYS = 366

_CASE_INSENSITIVE = ("agent", "repository", "surface", "producer")

RawPairs = Mapping[str, str | int | float]
Pairs = tuple[tuple[str, str], ...]


def normalise_pairs(raw: RawPairs, table: str) -> Pairs:
    """Return a TOML table's names and values, normalised as the loader stores them."""
    pairs = []
    for key, item in raw.items():
        name = normalise_name(key)
        if isinstance(item, float):  # TOML reads 2.10 as 2.1.
            raise ValueError(f"`{name}` of `{table}` is a number; write it in quotes")
        if not (
            value := (normalise_name if name in _CASE_INSENSITIVE else normalise_id)(str(item))
        ):
            raise ValueError(f"`{name}` of `{table}` is empty")
        pairs.append((name, value))
    return tuple(pairs)


class Matching(Section, frozen=True, kw_only=True):
    match: RawPairs = {}

    @property
    def patterns(self) -> Pairs:
        return normalise_pairs(self.match, "match")


class LabelRule(Matching, frozen=True):
    """Adds labels to matching runs. It never replaces a label that a run already has."""

    set: RawPairs

    def __post_init__(self) -> None:
        for name, _ in self.patterns:
            if name not in DIMENSIONS:
                raise ValueError(
                    f"match names `{name}`, which is not one of {', '.join(DIMENSIONS)}"
                )
        if not self.set:
            raise ValueError("`set` must name at least one label")
        for name, value in self.labels.items():
            check_label(name, value)
            if name in DIMENSIONS:
                raise ValueError(f"set names `{name}`, which is a run's own field, not a label")

    @property
    def labels(self) -> dict[str, str]:
        return dict(normalise_pairs(self.set, "set"))


class Goal(Matching, frozen=True):
    name: str

    def __post_init__(self) -> None:
        if not self.name or self.name != normalise_id(self.name):
            raise ValueError(f"name {self.name!r} is empty, or starts or ends with a space")
        check_label(self.name, "")
        normalise_pairs(self.match, "match")


class Objective(Goal, frozen=True):
    target: float
    metric: str | None = None
    under_minutes: float | None = None
    days: int = 28

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.metric not in (*METRICS, UNDER_MINUTES, None):
            choices = f"{', '.join(METRICS)} or {UNDER_MINUTES}"
            raise ValueError(f"metric is `{self.metric}`, which is not one of {choices}")
        if (self.metric in METRICS) == (self.under_minutes is not None):
            raise ValueError(f"give either `metric`, {' or '.join(METRICS)}, or `under_minutes`")
        if self.under_minutes is not None and not 0 < self.under_minutes <= 10**6:
            raise ValueError(f"under_minutes is {self.under_minutes:g}, which is out of range")
        if not 0 < self.target <= 1:
            raise ValueError(f"target is {self.target:g}; give a share up to 1, such as 0.95")
        if not 1 <= self.days <= MAX_DAYS:
            raise ValueError(f"days is {self.days}, and must be from 1 to {MAX_DAYS}")


class Budget(Goal, frozen=True):
    dollars_a_month: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.dollars_a_month < math.inf:
            raise ValueError(f"dollars_a_month is {self.dollars_a_month:g}, and must be above 0")


def refuse_shared_names(goals: Sequence[Goal], table: str) -> None:
    """Raise if two goals share a name. Links, alerts and Prometheus identify goals by name."""
    for name, count in Counter(goal.name for goal in goals).items():
        if count > 1:
            raise ValueError(f"{count} [[{table}]] entries have the name {name!r}; rename one")
