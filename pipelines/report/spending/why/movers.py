"""Find the few groups of runs that explain a change in spend, and name each cause once.

Each round takes the group and factor that fit best, and leaves those runs out of later tests of
that factor. A person's change then no longer shows in the person's team or repositories.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from math import copysign
from typing import NamedTuple

from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.forgetting.people import FORGOTTEN
from pipelines.report.figures import Rows, group_rows
from pipelines.report.spending.why.shapes import Factor, Mover, MoverFactor, MoverKind
from pipelines.report.spending.why.shapley import FACTORS, Sums
from pipelines.report.spending.why.significance import TOTALS, Slice

MAX_MOVERS = 5
MAX_OUTLIERS, MIN_OTHER_SESSIONS, OUTLIER_MULTIPLE = 3, 5, 4
# In standard deviations: how far a group must be from no change, and from the other runs' change.
Z_CHANGED, Z_DIFFERENT = 3.8, 2.5
MAX_SHARED = 2 / 3  # If the other runs have more of a group's change, the change is general.
MAX_OFFSET = 0.5  # If an opposite change cancels more of a change, the work has only moved.
# Where several groups hold nearly the same runs, the one with the higher weight is named.
_PREFERENCE: dict[MoverKind, float] = {"model": 1.5, "person": 1, "team": 0.999, "repository": 0.8}
_UNNAMED = ("", NOT_RECORDED, FORGOTTEN)

# Rows that belong to the same causes, with the factors that those causes already explain.
Parts = list[tuple[set[Factor], Slice]]


class Cause(NamedTuple):
    kind: MoverKind
    value: str
    factor: Factor
    dollars: float
    runs: Slice  # The largest part of the group's runs that no other cause shares.


@dataclass
class Search:
    """A search in rows of ``spend_in_two_periods``, for causes of at least ``min_dollars``."""

    rows: Rows
    min_dollars: float
    factors: Collection[Factor] = FACTORS
    calendar: Collection[float] = (0,)  # Relative changes in runs that the calendar may explain.
    causes: list[Cause] = field(default_factory=list)

    def movers(self) -> list[Mover]:
        """Return the movers, the largest first."""
        self._ordinary = self.rows  # All but the sessions that are outliers.
        self._take_outliers(self.rows)
        self._whole = Slice(self._ordinary)
        while self._has_room and (candidates := list(self._candidates())):
            self.causes.append(_best(candidates))
        # Sessions that a cause has made expensive can hide one that is expensive by itself.
        if self.causes and self._has_room:
            rest = (part for explained, part in self._parts(self._ordinary) if not explained)
            self._take_outliers([row for part in rest for row in part.rows])
        parts = self._parts(self._ordinary)
        for factor in self.factors:
            if self._has_room and (general := self._changed("all", "", factor, parts)):
                self.causes.append(general)
        movers = [_mover(causes, self.rows) for causes in self._by_group.values()]
        return sorted(movers, key=lambda mover: -abs(mover["explained"]))

    @property
    def _by_group(self) -> dict[tuple[str, str], list[Cause]]:
        return {c[:2]: [other for other in self.causes if other[:2] == c[:2]] for c in self.causes}

    @property
    def _has_room(self) -> bool:
        return len(self._by_group) < MAX_MOVERS

    def _take_outliers(self, rows: Rows) -> None:
        """Set aside the sessions that cost far more than any other, in either period."""
        sessions = {name: Slice(of) for name, of in group_rows(rows, "session").items() if name}
        cost = {name: max(p["dollars"] for p in of.periods) for name, of in sessions.items()}
        ranked = sorted(cost, key=lambda name: (-round(cost[name], 6), name))
        counts = range(1, min(MAX_OUTLIERS, len(ranked) - MIN_OTHER_SESSIONS) + 1)
        drops = (n for n in counts if cost[ranked[n - 1]] >= OUTLIER_MULTIPLE * cost[ranked[n]] > 0)
        top = ((name, sessions[name]) for name in ranked[: max(drops, default=0)])
        outliers = {name: runs for name, runs in top if runs.rows[0]["session_kind"] != "pull"}
        self._ordinary = [row for row in self._ordinary if row["session"] not in outliers]
        for name, runs in outliers.items():
            change = runs.after["dollars"] - runs.before["dollars"]
            if self.factors and self._has_room and abs(change) >= self.min_dollars:
                factor = max(FACTORS, key=lambda factor: abs(runs.shares[factor]))
                self.causes.append(Cause(runs.rows[0]["session_kind"], name, factor, change, runs))

    def _parts(self, rows: Rows) -> Parts:
        """Split rows by cause, or a person who runs more would change the team's mix of models."""
        groups = [cause for cause in self.causes if cause.kind in ("team", "person", "repository")]
        parts: dict[tuple[int, ...], Rows] = {}
        for row in rows:
            key = tuple(at for at, cause in enumerate(groups) if row[cause.kind] == cause.value)
            parts.setdefault(key, []).append(row)
        return [({groups[at].factor for at in key}, Slice(part)) for key, part in parts.items()]

    def _unexplained(self, factor: Factor, parts: Parts) -> list[Slice]:
        slices = [part for explained, part in parts if factor not in explained]
        if models := {c.value for c in self.causes if (c.kind, c.factor) == ("model", factor)}:
            return [Slice([row for row in s.rows if row["model"] not in models]) for s in slices]
        return slices

    def _candidates(self) -> Iterator[Cause]:
        """Yield each group and factor that has changed, and has changed unlike the other runs."""
        for kind in _PREFERENCE:
            # A model's other figures change with who uses the model.
            factors = [factor for factor in self.factors if kind != "model" or factor == "prices"]
            for value, rows in sorted(group_rows(self._ordinary, kind).items()):
                if value not in _UNNAMED:
                    parts = self._parts(rows)
                    changed = (self._changed(kind, value, factor, parts) for factor in factors)
                    yield from (cause for cause in changed if cause and self._is_different(cause))

    def _changed(self, kind: MoverKind, value: str, factor: Factor, parts: Parts) -> Cause | None:
        """Return the cause, if it is large enough to matter and too large for chance."""
        slices = self._unexplained(factor, parts)
        dollars = sum(part.shares[factor] for part in slices)
        if abs(dollars) < self.min_dollars:
            return None
        runs = max(slices, key=lambda part: part.shares[factor] * dollars)
        cause = Cause(kind, value, factor, dollars, runs)
        # Runs that begin to report their tokens only move from `other` to `runs`.
        if factor in TOTALS and any(runs.shares[f] / dollars < -MAX_OFFSET for f in TOTALS):
            return None
        expected = self.calendar if factor in TOTALS else (0,)
        is_clear = all(self._z_score(cause, effect) >= Z_CHANGED for effect in expected)
        return cause if is_clear and not runs.has_unpriced_shift else None

    def _is_different(self, cause: Cause) -> bool:
        if cause.kind == "model":
            return True
        outside = [row for row in self._ordinary if row[cause.kind] != cause.value]
        others = self._unexplained(cause.factor, self._parts(outside))
        if not (size := sum(part.size for part in others)):
            return any(row["dollars"] for row in outside)
        if cause.factor in TOTALS and _has_only_moved(cause, outside):
            return False
        effect = sum(part.effect(cause.factor) * part.size for part in others) / size
        is_shared = effect / cause.runs.effect(cause.factor) > MAX_SHARED
        return not is_shared and self._z_score(cause, effect) >= Z_DIFFERENT

    def _z_score(self, cause: Cause, expected: float) -> float:
        """Return the standard deviations by which a cause goes beyond an expected effect."""
        beyond = (cause.runs.effect(cause.factor) - expected) * copysign(1, cause.dollars)
        return beyond / cause.runs.deviation(cause.factor, self._whole)


def _has_only_moved(cause: Cause, outside: Rows) -> bool:
    """Return whether the work may only have moved to or from another name.

    People change repositories, names change, and a name may be known in one period only.
    """
    sources = [[row for row in outside if row[cause.kind] in (NOT_RECORDED, FORGOTTEN)]]
    if cause.kind == "repository" or not all(period.rows for period in cause.runs.periods):
        sources.append(outside)
    return any(Slice(rows).shares[cause.factor] / cause.dollars < -MAX_OFFSET for rows in sources)


def _best(candidates: list[Cause]) -> Cause:
    """Return the best fit, or its team if people with half of the team's spend did the same."""
    best = max(candidates, key=_fit)
    alike = [c for c in candidates if c.factor == best.factor and c.dollars * best.dollars > 0]
    for team in (cause for cause in alike if (best.kind, cause.kind) == ("person", "team")):
        members = {row["person"] for row in team.runs.rows}
        sizes = [c.runs.size for c in alike if c.kind == "person" and c.value in members]
        if best.value in members and len(sizes) > 1 and sum(sizes) >= team.runs.size / 2:
            return team
    return best


def _fit(cause: Cause) -> float:
    """Score a cause. A wider group than the true one dilutes it, and a narrower one misses some."""
    weight = _PREFERENCE[cause.kind]
    return round(weight * cause.runs.effect(cause.factor) ** 2 * cause.runs.size, 6)


def _mover(causes: list[Cause], rows: Rows) -> Mover:
    """Report the causes of one group, with the cost of all of the group's runs."""
    kind, value = causes[0][:2]
    factors = sorted(map(_mover_factor, causes), key=lambda entry: -abs(entry["dollars"]))
    if kind == "all" and len(factors) == 1 and "model" in factors[0]:
        kind, value = "model", factors[0]["model"]
    column = "session" if kind == "run" else kind
    own = Slice([row for row in rows if kind == "all" or row[column] == value])
    before, after = (round(period["dollars"], 2) for period in own.periods)
    mover: Mover = {
        "kind": kind,
        "value": value,
        "before": before,
        "after": after,
        "change": round(after - before, 2),
        "explained": round(sum(entry["dollars"] for entry in factors), 2),
        "factor": factors[0]["factor"],
        "factors": factors,
    }
    people = {row["person"] for row in own.rows}
    if column == "session" and len(people) == 1 and people.isdisjoint(_UNNAMED):
        mover["person"] = people.pop()
    return mover


def _mover_factor(cause: Cause) -> MoverFactor:
    factor, dollars = cause.factor, round(cause.dollars, 2)
    if factor == "modelMix":
        name, then, now = cause.runs.model_gain
        return {"factor": factor, "dollars": dollars, "before": then, "after": now, "model": name}
    then, now = (round(_measures(period)[factor], 4) for period in cause.runs.periods)
    return {"factor": factor, "dollars": dollars, "before": then, "after": now}


def _measures(period: Sums) -> dict[Factor, float]:
    return {
        "runs": period["runs"],
        "tokensPerRun": period.ratio("tokens", "runs"),
        "cacheUse": period["cache_read_tokens"] / (period["tokens"] - period["output_tokens"] or 1),
        "prices": period.ratio("token_usd", "tokens") * 1e6,
        "other": period["other_usd"],
    }
