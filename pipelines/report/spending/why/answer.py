"""Put the explanation of a change in spend together."""

from collections.abc import Iterator

from pipelines.core.settings import Settings
from pipelines.core.times import iso
from pipelines.core.wording import dollars, spend_caveat
from pipelines.report import cost
from pipelines.report.aggregates import Aggregates
from pipelines.report.figures import display_name, total
from pipelines.report.scope import Scope
from pipelines.report.spending.cents import split_cents
from pipelines.report.spending.why.gaps import find_gap
from pipelines.report.spending.why.movers import Search
from pipelines.report.spending.why.periods import Period, TwoPeriods
from pipelines.report.spending.why.sentences import why_sentence
from pipelines.report.spending.why.shapes import Factor, Mover, Why
from pipelines.report.spending.why.shapley import RATES, split_change
from pipelines.report.spending.why.significance import Slice, relative_change
from pipelines.warehouse.connection import Readable

# A mover explains at least these shares of the larger period's spend, and of the change.
MIN_SHARE_OF_SPEND, MIN_SHARE_OF_CHANGE = 0.01, 0.05


def why(snapshot: Readable, settings: Settings, scope: Scope) -> Why:
    """Compare the range's spend with that of the period before."""
    current = Aggregates(snapshot, scope)
    earlier = scope.period_before(current.clock)
    spend = TwoPeriods(snapshot, earlier, scope)
    before, after = spend.before, spend.after
    then, now = round(before.dollars, 2), round(after.dollars, 2)
    change, min_dollars = round(now - then, 2), _min_dollars(then, now)

    whole = Slice(spend.by_group(min_dollars))
    factors = split_change(*whole.periods)
    # The report's totals also hold the dollars of runs that have no usage by model.
    factors["other"] += after.dollars - before.dollars - sum(factors.values())
    placed, spent = total(whole.rows, "token_usd"), before.dollars + after.dollars

    first_days = {a["agent"]: scope.day_of(a["first_finished_at"]) for a in current.chosen_agents}
    gap = find_gap(before, after, first_days, whole.has_unpriced_shift)
    lengths = (before.length, after.length), (len(before.weekdays), len(after.weekdays))
    calendar = [0, *(relative_change(*pair) for pair in lengths)]
    movers = Search(whole.rows, min_dollars, gap.comparable_factors, calendar).movers()

    last_day = max(earlier.days, default=before.first_day)
    result: Why = {
        **scope.as_json(),
        "sentence": "",
        "problem": gap.problem,
        "notes": [*gap.notes, *_note_on_lengths(before, after)],
        "previousRange": {
            "from": str(before.first_day),
            "to": str(last_day),
            "days": (last_day - before.first_day).days + 1,
            "until": iso(earlier.until_at),
        },
        "isCutShort": earlier.until_at < scope.from_at,
        "before": then,
        "after": now,
        "change": change,
        "factors": _in_cents(change, factors),
        "movers": _with_names(movers, settings),
        "unexplained": round(change - sum(mover["explained"] for mover in movers), 2) + 0.0,
        "placedShare": round(min(placed / spent, 1.0), 6) if spent else None,
        "unpricedTokens": {"before": _unpriced_tokens(before), "after": _unpriced_tokens(after)},
        "caveats": {"before": _caveat(before), "after": _caveat(after)},
    }
    result["sentence"] = why_sentence(result)
    return result


def explain_change(
    snapshot: Readable, settings: Settings, usual: Scope, costly: Scope, scale: float
) -> list[Mover]:
    """Return what made runs more expensive than usual. ``scale`` multiplies the usual spend."""
    spend = TwoPeriods(snapshot, usual, costly)
    min_dollars = _min_dollars(spend.before.dollars * scale, spend.after.dollars)
    movers = Search(spend.by_group(min_dollars, scale), min_dollars, RATES).movers()
    return _with_names([mover for mover in movers if mover["explained"] > 0], settings)


def _min_dollars(before: float, after: float) -> float:
    of_spend = MIN_SHARE_OF_SPEND * max(before, after)
    return max(of_spend, MIN_SHARE_OF_CHANGE * abs(after - before), 0.01)


def _in_cents(change: float, factors: dict[Factor, float]) -> dict[Factor, float]:
    """Round the factors. What rounding the totals has added goes to the largest."""
    # Rounded first, so that the order of a sum does not decide where a cent goes.
    parts = {factor: round(share, 6) for factor, share in factors.items()}
    parts[max(parts, key=lambda factor: abs(parts[factor]))] += change - sum(parts.values())
    return split_cents(change, parts)


def _with_names(movers: list[Mover], settings: Settings) -> list[Mover]:
    return [{**mover, **display_name(mover["value"], settings)} for mover in movers]


def _unpriced_tokens(period: Period) -> int:
    return int(total(period.rows, "unpriced_tokens"))


def _caveat(period: Period) -> str:
    without_cost, spent = total(period.rows, "runs_without_cost"), cost.spend(period.rows)
    return spend_caveat(_unpriced_tokens(period), without_cost, spent.get("withoutRun"))


def _note_on_lengths(before: Period, after: Period) -> Iterator[str]:
    if abs(after.length - before.length) > 0.5 and before.length and after.length:
        yield (
            f"The range has {after.length:.0f} days and the period before has {before.length:.0f}."
            f" A day cost {dollars(after.dollars / after.length)},"
            f" against {dollars(before.dollars / before.length)}."
        )
