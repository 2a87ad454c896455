"""Read two periods' spend, and put the explanation of its change together."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from pipelines.core.settings import Settings
from pipelines.core.times import iso
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.core.wording import dollars, spend_caveat
from pipelines.models.sql_files import model_sql
from pipelines.report import cost
from pipelines.report.aggregates import Aggregates
from pipelines.report.figures import Rows, display_name, group_rows, total
from pipelines.report.scope import ONE_DAY, Scope
from pipelines.report.spending.cents import split_cents
from pipelines.report.spending.why.chance import Piece, relative_change
from pipelines.report.spending.why.gaps import Period, find_gap
from pipelines.report.spending.why.movers import Search
from pipelines.report.spending.why.sentences import why_sentence
from pipelines.report.spending.why.shapes import Mover, Why
from pipelines.report.spending.why.shapley import RATES, split_change
from pipelines.warehouse.connection import Readable

K = TypeVar("K")
TEAM = "team"
# A mover explains at least these shares of the larger period's spend, and of the change.
MIN_SHARE_OF_SPEND, MIN_SHARE_OF_CHANGE = 0.01, 0.05

_IS_AFTER = "finished_at >= $after_from::timestamp"
_IN_A_PERIOD = f"(finished_at < $before_until::timestamp or {_IS_AFTER})"
_WITHOUT_RUN = f"{_IS_AFTER} as is_after, finished_on as day, agent, requester, repository, model"


class Spend:
    """The spend of two periods. ``scale`` multiplies the earlier period in ``cells``."""

    def __init__(self, snapshot: Readable, before: Scope, after: Scope) -> None:
        self._both = Aggregates(snapshot, replace(after, from_at=before.from_at))
        self._bounds = {"before_until": before.until_at, "after_from": after.from_at}
        self._no_run = self._both.without_run_by(TEAM, _WITHOUT_RUN, _IN_A_PERIOD, **self._bounds)
        days = self._both.ask(model_sql("analyses", "days_of_two_periods"), **self._bounds)
        self.by_period = group_rows(
            [*days, *({**r, "runs_without_cost": 0} for r in self._no_run)], "is_after"
        )

    def cells(self, min_dollars: float, scale: float = 1.0) -> Rows:
        """Return the rows of ``spend_in_two_periods``, and the spend that has no run."""
        query = model_sql("analyses", "spend_in_two_periods")
        cells = self._both.ask(query, TEAM, **self._bounds, scale=scale, min_dollars=min_dollars)
        sources = {"team": "chosen", "person": "requester", "repository": "repository"}
        named = {group: {cell[group] for cell in cells} for group in sources}
        for row in self._no_run if cells else ():
            spent = float(row["cost_usd"] or 0)
            cells.append(
                dict.fromkeys(cells[0], 0.0)
                | {
                    g: row[column] if row[column] in named[g] else ""
                    for g, column in sources.items()
                }
                | {
                    "is_after": row["is_after"],
                    "model": row["model"] or NOT_RECORDED,
                    "session": "",
                }
                | {"dollars": spent, "other_usd": spent, "other_usd_by_other_usd": spent**2}
            )
        for cell in cells:
            # ClickHouse's id of a run ends with its site.
            cell["session"] = cell["session"].partition("\x1f")[0]
            if scale != 1 and not cell["is_after"]:
                sums = {name: value for name, value in cell.items() if isinstance(value, float)}
                cell |= {name: v * scale ** (1 + ("_by_" in name)) for name, v in sums.items()}
        return cells


def why(snapshot: Readable, settings: Settings, scope: Scope) -> Why:
    """Compare the range's spend with that of the period before."""
    current = Aggregates(snapshot, scope)
    earlier = scope.period_before(current.clock)
    spend = Spend(snapshot, earlier, scope)
    periods = before, after = (
        _period(spend.by_period[False], earlier, current.clock),
        _period(spend.by_period[True], scope, current.clock),
    )
    then, now = round(before.dollars, 2), round(after.dollars, 2)
    change, min_dollars = round(now - then, 2), _min_dollars(then, now)
    whole = Piece(cells := spend.cells(min_dollars))
    factors = split_change(*whole.both)
    # The report's totals also hold the dollars of runs that have no usage by model.
    factors["other"] += after.dollars - before.dollars - sum(factors.values())
    placed = [period["token_usd"] for period in whole.both]
    first_days = {a["agent"]: scope.day_of(a["first_finished_at"]) for a in current.chosen_agents}
    gap = find_gap(before, after, first_days, whole.has_unpriced_shift)
    lengths = (before.length, after.length), (len(before.weekdays), len(after.weekdays))
    calendar = [0, *(relative_change(*pair) for pair in lengths)]
    movers = _finish(Search(cells, min_dollars, gap.sound_factors, calendar).movers(), settings)
    spent, last_day = (
        before.dollars + after.dollars,
        max(earlier.days or [scope.day_of(earlier.from_at)]),
    )
    unpriced = [int(total(period.rows, "unpriced_tokens")) for period in periods]
    result: Why = {
        **scope.as_json(),
        "sentence": "",
        "problem": gap.problem,
        "notes": [*filter(None, [gap.note]), *_notes(before, after)],
        "previousRange": {
            "from": str(first_day := scope.day_of(earlier.from_at)),
            "to": str(last_day),
            "days": (last_day - first_day).days + 1,
            "until": iso(earlier.until_at),
        },
        "isCutShort": earlier.until_at < scope.from_at,
        "before": then,
        "after": now,
        "change": change,
        "factors": _in_cents(change, factors),
        "movers": movers,
        "unexplained": round(change - sum(mover["explained"] for mover in movers), 2) + 0.0,
        "placedShare": round(min(sum(placed) / spent, 1.0), 6) if spent else None,
        "unpricedTokens": {"before": unpriced[0], "after": unpriced[1]},
        "caveats": {"before": _caveat(before), "after": _caveat(after)},
    }
    result["sentence"] = why_sentence(result)
    return result


def _caveat(period: Period) -> str:
    spent = cost.spend(period.rows)
    lacking = int(spent["unpricedTokens"]), int(spent.get("runsWithoutCost", 0))
    return spend_caveat(*lacking, spent.get("withoutRun"))


def explain_change(
    snapshot: Readable, settings: Settings, usual: Scope, costly: Scope, scale: float
) -> list[Mover]:
    """Return what made runs more expensive than usual. ``scale`` multiplies the usual spend."""
    spend = Spend(snapshot, usual, costly)
    then, now = (float(total(spend.by_period[is_after], "cost_usd")) for is_after in (False, True))
    min_dollars = _min_dollars(then * scale, now)
    movers = Search(spend.cells(min_dollars, scale), min_dollars, RATES).movers()
    return _finish([mover for mover in movers if mover["explained"] > 0], settings)


def _period(rows: Rows, scope: Scope, clock: datetime) -> Period:
    until = min(scope.until_at, max(clock, scope.from_at))
    ended = [day for day in scope.days if day < scope.day_of(until)]
    return Period(rows, ended, (until - scope.from_at) / ONE_DAY)


def _min_dollars(before: float, after: float) -> float:
    of_spend = MIN_SHARE_OF_SPEND * max(before, after)
    return max(of_spend, MIN_SHARE_OF_CHANGE * abs(after - before), 0.01)


def _in_cents(change: float, parts: Mapping[K, float]) -> dict[K, float]:
    """Round the parts. What rounding the totals has added goes to the largest part."""
    largest = max(parts, key=lambda key: round(abs(parts[key]), 6))
    # Rounded first, so that the order of a sum does not decide where a cent goes.
    exact = {key: round(dollars, 6) for key, dollars in parts.items()}
    return split_cents(change, exact | {largest: exact[largest] + change - sum(exact.values())})


def _finish(movers: list[Mover], settings: Settings) -> list[Mover]:
    """Round the movers' dollars, and add their display names."""
    for mover in movers:
        for entry in mover["factors"]:
            entry["dollars"] = round(entry["dollars"], 2)
        mover["explained"] = round(sum(entry["dollars"] for entry in mover["factors"]), 2)
    return [{**mover, **display_name(mover["value"], settings)} for mover in movers]


def _notes(before: Period, after: Period) -> Iterator[str]:
    if abs(after.length - before.length) > 0.5 and before.length and after.length:
        yield (
            f"The range has {after.length:.0f} days and the period before has {before.length:.0f}."
            f" A day cost {dollars(after.dollars / after.length)},"
            f" against {dollars(before.dollars / before.length)}."
        )
