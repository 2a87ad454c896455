"""The settings that pick out runs: label rules, objectives and budgets."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from pipelines.core.run_values import check_label
from pipelines.core.section import Section
from pipelines.core.text import tidy_id, tidy_word

# What every run has a column for. Any other name is a label's.
DIMENSIONS = ("agent", "model", "repository", "requester", "surface", "producer")
METRICS = ("runSuccessRate", "warmStartShare")
UNDER_MINUTES = "under_minutes"
MOST_DAYS = 366

_ANY_CASE = ("agent", "repository", "surface", "producer")

Typed = Mapping[str, str | int | float]
Pairs = tuple[tuple[str, str], ...]


def normalise_pairs(typed: Typed, table: str) -> Pairs:
    """Names and values as the loader would have stored them."""
    pairs = []
    for key, item in typed.items():
        name = tidy_word(key)
        if isinstance(item, float):  # TOML reads 2.10 as 2.1.
            raise ValueError(f"`{name}` of `{table}` is a number; write it in quotes")
        if not (value := (tidy_word if name in _ANY_CASE else tidy_id)(str(item))):
            raise ValueError(f"`{name}` of `{table}` is empty")
        pairs.append((name, value))
    return tuple(pairs)


class Matching(Section, frozen=True, kw_only=True):
    match: Typed = {}

    @property
    def patterns(self) -> Pairs:
        return normalise_pairs(self.match, "match")


class LabelRule(Matching, frozen=True):
    """Gives labels to the runs that match, where they have none of that name."""

    set: Typed

    def __post_init__(self) -> None:
        for name, _ in self.patterns:
            if name not in DIMENSIONS:
                raise ValueError(f"match names `{name}`, which is none of {', '.join(DIMENSIONS)}")
        if not self.set:
            raise ValueError("`set` names no label")
        for name, value in self.labels.items():
            check_label(name, value)
            if name in DIMENSIONS:
                raise ValueError(f"set names `{name}`, which is a run's own field and no label")

    @property
    def labels(self) -> dict[str, str]:
        return dict(normalise_pairs(self.set, "set"))


class Goal(Matching, frozen=True):
    name: str

    def __post_init__(self) -> None:
        if not self.name or self.name != tidy_id(self.name):
            raise ValueError(f"name {self.name!r} is empty, or has a space at one end")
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
            known = f"{', '.join(METRICS)} or {UNDER_MINUTES}"
            raise ValueError(f"metric is `{self.metric}`, which is none of {known}")
        if (self.metric in METRICS) == (self.under_minutes is not None):
            raise ValueError(f"give either `metric`, {' or '.join(METRICS)}, or `under_minutes`")
        if self.under_minutes is not None and not 0 < self.under_minutes <= 10**6:
            raise ValueError(f"under_minutes is {self.under_minutes:g}, which is no duration")
        if not 0 < self.target <= 1:
            raise ValueError(f"target is {self.target:g}; give a share up to 1, such as 0.95")
        if not 1 <= self.days <= MOST_DAYS:
            raise ValueError(f"days is {self.days}, and must be from 1 to {MOST_DAYS}")


class Budget(Goal, frozen=True):
    dollars_a_month: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.dollars_a_month < math.inf:
            raise ValueError(f"dollars_a_month is {self.dollars_a_month:g}, and must be above 0")


def refuse_shared_names(goals: Sequence[Goal], table: str) -> None:
    """A name is what a link, a message and a Prometheus label know one by."""
    for name, count in Counter(goal.name for goal in goals).items():
        if count > 1:
            raise ValueError(f"{count} of [[{table}]] have the name {name!r}")
