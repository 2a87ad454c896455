"""Find the few groups of runs that explain a change in spend, and tell each cause once.

Each round takes the group and factor that fit best, and marks those runs as explained for that
factor. A person's change then no longer shows in the person's team or repositories.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from math import copysign
from typing import NamedTuple

from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.forgetting.people import FORGOTTEN
from pipelines.report.figures import Rows, group_rows
from pipelines.report.spending.why.chance import Piece, count_outliers
from pipelines.report.spending.why.shapes import Factor, Mover, MoverFactor, MoverKind
from pipelines.report.spending.why.shapley import FACTORS, Sums

MAX_MOVERS = 5
# In standard deviations: how far a group must be from no change, and from the other runs' change.
Z_CHANGED, Z_DIFFERENT = 3.8, 2.5
MAX_SHARED = 2 / 3  # If the other runs have more of a group's change, the change is general.
# Where several groups hold nearly the same runs, the one with the higher weight is named.
_PREFERENCE: dict[MoverKind, float] = {"model": 1.5, "person": 1, "team": 0.999, "repository": 0.8}
_UNKNOWN = (NOT_RECORDED, FORGOTTEN)


class Cause(NamedTuple):
    kind: MoverKind
    value: str
    factor: Factor
    dollars: float
    piece: Piece  # The largest part of the group's runs that no other cause shares.


@dataclass
class Search:
    """A search in rows of ``spend_in_two_periods``, for causes of at least ``min_dollars``."""

    rows: Rows
    min_dollars: float
    factors: Collection[Factor] = FACTORS
    calendar: Collection[float] = (0,)  # Relative changes in runs that the calendar may explain.
    causes: list[Cause] = field(default_factory=list)

    def movers(self) -> list[Mover]:
        """Return the movers, the largest first, with dollars that are not yet rounded."""
        self._open_rows = self.rows
        self._take_sessions(self.rows)
        self._whole = Piece(self._open_rows)
        while self._has_room and (candidates := list(self._candidates())):
            self.causes.append(_best(candidates))
        # Sessions that a cause has made expensive can hide one that is expensive by itself.
        if self.causes and self._has_room:
            unnamed = (piece for explained, piece in self._strata(self._open_rows) if not explained)
            self._take_sessions([row for piece in unnamed for row in piece.rows])
        strata = self._strata(self._open_rows)
        for factor in self.factors:
            if self._has_room and (general := self._changed("all", "", factor, strata)):
                self.causes.append(general)
        groups = dict.fromkeys(cause[:2] for cause in self.causes)
        movers = [self._mover(kind, value) for kind, value in groups]
        return sorted(movers, key=lambda mover: -round(abs(mover["explained"]), 6))

    @property
    def _has_room(self) -> bool:
        return len({cause[:2] for cause in self.causes}) < MAX_MOVERS

    def _take_sessions(self, rows: Rows) -> None:
        """Set aside the sessions that cost far more than any other, in either period."""
        sessions = group_rows([row for row in rows if row["session"]], "session")
        pieces = {name: Piece(rows) for name, rows in sessions.items()}
        costs = {name: max(p["dollars"] for p in piece.both) for name, piece in pieces.items()}
        ranked = sorted(costs, key=lambda name: (-round(costs[name], 6), name))
        outliers = ranked[: count_outliers([costs[name] for name in ranked])]
        self._open_rows = [row for row in self._open_rows if row["session"] not in outliers]
        for name in outliers:
            piece, is_run = pieces[name], sessions[name][0]["is_lone_run"]
            change = piece.after["dollars"] - piece.before["dollars"]
            if self.factors and self._has_room and abs(change) >= self.min_dollars:
                factor = max(FACTORS, key=lambda factor: abs(piece.split[factor]))
                self.causes.append(
                    Cause("run" if is_run else "session", name, factor, change, piece)
                )

    def _strata(self, rows: Rows) -> list[tuple[set[Factor], Piece]]:
        """Part the rows by the causes that they belong to, each part with its explained factors.

        Without this, a person who runs more would also change the team's mix of models.
        """
        groups = [cause for cause in self.causes if cause.kind in ("team", "person", "repository")]
        parts: dict[tuple[int, ...], Rows] = {}
        for row in rows:
            key = tuple(at for at, cause in enumerate(groups) if row[cause.kind] == cause.value)
            parts.setdefault(key, []).append(row)
        return [({groups[at].factor for at in key}, Piece(part)) for key, part in parts.items()]

    def _unexplained(self, factor: Factor, strata: list[tuple[set[Factor], Piece]]) -> list[Piece]:
        pieces = [piece for explained, piece in strata if factor not in explained]
        if models := {c.value for c in self.causes if (c.kind, c.factor) == ("model", factor)}:
            return [Piece([row for row in p.rows if row["model"] not in models]) for p in pieces]
        return pieces

    def _candidates(self) -> Iterator[Cause]:
        """Yield each group and factor that has changed, and has changed unlike the other runs."""
        for kind in _PREFERENCE:
            for value, rows in sorted(group_rows(self._open_rows, kind).items()):
                if value in ("", *_UNKNOWN):
                    continue
                strata = self._strata(rows)
                for factor in self.factors:
                    if kind == "model" and factor != "prices":
                        continue  # A model's other figures change with who uses the model.
                    cause = self._changed(kind, value, factor, strata)
                    if cause and self._is_different(cause):
                        yield cause

    def _changed(
        self, kind: MoverKind, value: str, factor: Factor, strata: list[tuple[set[Factor], Piece]]
    ) -> Cause | None:
        """Return the cause, if it is large enough to matter and too large for chance."""
        pieces = self._unexplained(factor, strata)
        dollars = sum(piece.split[factor] for piece in pieces)
        if abs(dollars) < self.min_dollars:
            return None
        piece = max(pieces, key=lambda piece: piece.split[factor] * dollars)
        cause = Cause(kind, value, factor, dollars, piece)
        expected = self.calendar if factor in ("runs", "other") else (0,)
        is_clear = all(self._z(cause, effect) >= Z_CHANGED for effect in expected)
        return cause if is_clear and not piece.has_unpriced_shift else None

    def _is_different(self, cause: Cause) -> bool:
        if cause.kind == "model":
            return True
        outside = [row for row in self._open_rows if row[cause.kind] != cause.value]
        others = self._unexplained(cause.factor, self._strata(outside))
        if not (size := sum(piece.size for piece in others)):
            return any(row["dollars"] for row in outside)
        if cause.factor in ("runs", "other") and _is_relabelled(cause, outside):
            return False
        effect = sum(piece.effect(cause.factor) * piece.size for piece in others) / size
        is_shared = effect / cause.piece.effect(cause.factor) > MAX_SHARED
        return not is_shared and self._z(cause, effect) >= Z_DIFFERENT

    def _z(self, cause: Cause, expected: float) -> float:
        """Return the standard deviations by which a cause goes beyond an expected effect."""
        beyond = (cause.piece.effect(cause.factor) - expected) * copysign(1, cause.dollars)
        return beyond / cause.piece.deviation(cause.factor, self._whole)

    def _mover(self, kind: MoverKind, value: str) -> Mover:
        causes = [cause for cause in self.causes if cause[:2] == (kind, value)]
        factors = sorted(map(_measured, causes), key=lambda entry: -abs(entry["dollars"]))
        if kind == "all" and len(factors) == 1 and "model" in factors[0]:
            kind, value = "model", factors[0]["model"]
        column = "session" if kind == "run" else kind
        own = Piece([row for row in self.rows if kind == "all" or row[column] == value])
        before, after = (round(period["dollars"], 2) for period in own.both)
        mover: Mover = {
            "kind": kind,
            "value": value,
            "before": before,
            "after": after,
            "change": round(after - before, 2),
            "explained": sum(entry["dollars"] for entry in factors),
            "factor": factors[0]["factor"],
            "factors": factors,
        }
        people = {row["person"] for row in own.rows}
        if column == "session" and len(people) == 1 and people.isdisjoint(("", *_UNKNOWN)):
            mover["person"] = people.pop()
        return mover


def _is_relabelled(cause: Cause, outside: Rows) -> bool:
    """Return whether the work may only have moved to or from another name.

    People change repositories, names change, and a name may be known in one period only.
    """
    rivals = [[row for row in outside if row[cause.kind] in _UNKNOWN]]
    if cause.kind == "repository" or not all(period.rows for period in cause.piece.both):
        rivals.append(outside)
    return any(Piece(rows).split[cause.factor] / cause.dollars < -0.5 for rows in rivals)


def _best(candidates: list[Cause]) -> Cause:
    """Return the best fit, or its team if people with half of the team's spend did the same."""
    best = max(candidates, key=_fit)
    alike = [c for c in candidates if c.factor == best.factor and c.dollars * best.dollars > 0]
    for team in (cause for cause in alike if (best.kind, cause.kind) == ("person", "team")):
        members = {row["person"] for row in team.piece.rows}
        sizes = [c.piece.size for c in alike if c.kind == "person" and c.value in members]
        if best.value in members and len(sizes) > 1 and sum(sizes) >= team.piece.size / 2:
            return team
    return best


def _fit(cause: Cause) -> float:
    """Score a cause. A wider group than the true one dilutes it, and a narrower one misses some."""
    weight = _PREFERENCE[cause.kind]
    return round(weight * cause.piece.effect(cause.factor) ** 2 * cause.piece.size, 6)


def _measured(cause: Cause) -> MoverFactor:
    entry: MoverFactor = {"factor": cause.factor, "dollars": cause.dollars, "before": 0, "after": 0}
    if cause.factor == "modelMix":
        entry["model"], entry["before"], entry["after"] = cause.piece.model_gain
    else:
        entry["before"], entry["after"] = (_measure(cause.factor, p) for p in cause.piece.both)
    return entry


def _measure(factor: Factor, period: Sums) -> float:
    measures = {
        "runs": period["runs"],
        "tokensPerRun": period.ratio("tokens", "runs"),
        "cacheUse": period["cache_read_tokens"] / (period["tokens"] - period["output_tokens"] or 1),
        "prices": period.ratio("token_usd", "tokens") * 1e6,
        "other": period["other_usd"],
    }
    return round(measures[factor], 4)
