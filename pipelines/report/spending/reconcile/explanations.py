"""What could explain a difference between a bill and the counted spend."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from math import fsum
from statistics import median
from typing import Annotated, Literal, TypedDict

from pipelines.core.settings import Settings
from pipelines.core.text import pluralize
from pipelines.core.wording import dollars, percent
from pipelines.models.sql_files import model_sql
from pipelines.report.figures import Rows, describe, group_rows
from pipelines.warehouse.connection import Readable, records

MIN_STEADY_DAYS = 3
STEADY_WITHIN = 0.02  # Of the median ratio, on four days in five.
MIN_DOLLARS_A_DAY = 0.5  # Below this, a bill's rounding moves the ratio.
MIN_DIFFERENCE = 0.01
_NAMES_SHOWN = 5
Kind = Literal[
    "steadyRatio", "silentSenders", "unpricedTokens", "runsOnPlan", "notCounted", "missingAccount"
]


class BillExplanation(TypedDict):
    kind: Kind
    provider: Annotated[str | None, describe("Null if it applies to all.")]
    value: Annotated[float, describe("The ratio, people, tokens, dollars or days, by kind.")]
    text: str


def explain_differences(
    snapshot: Readable, settings: Settings, rows: Rows, billed_days: Rows
) -> list[BillExplanation]:
    """Take the compared rows of ``reconciliation``. A bill that agrees needs no explanation."""
    explanations: list[BillExplanation] = []
    last_days_billed_higher: list[date] = []
    for provider, own in sorted(group_rows(rows, "provider").items()):
        billed = sum_of(own, "billed_usd")
        if abs(difference := billed - sum_of(own, "discounted_usd")) < MIN_DIFFERENCE:
            continue
        causes = [*_steady_ratio(provider, own, settings)]
        for _, ratio, _ in causes:  # The other causes explain what the ratio leaves.
            left = billed - ratio * sum_of(own, "counted_usd")
            difference = left if abs(left) > STEADY_WITHIN * billed else difference * (ratio > 1)
        if difference > 0:
            last_days_billed_higher.append(own[-1]["billed_on"])
            text = f"{dollars(difference)} is in no loaded run. Look for other use of this account."
            causes += _why_higher(provider, own)
            causes = causes or [("notCounted", round(difference, 2), text)]
        elif difference < 0:
            days = [day for day in billed_days if day["provider"] == provider]
            causes += _why_lower(own, days, -difference)
        explanations += [
            {"kind": kind, "provider": provider, "value": value, "text": text}
            for kind, value, text in causes
        ]
    if last_days_billed_higher:
        explanations += _silent_senders(snapshot, settings, max(last_days_billed_higher))
    return explanations


def _steady_ratio(
    provider: str, rows: Rows, settings: Settings
) -> Iterator[tuple[Kind, float, str]]:
    billed, counted = Counter[date](), Counter[date]()
    for row in rows:
        billed[row["billed_on"]] += row["billed_usd"]
        counted[row["billed_on"]] += row["counted_usd"]
    ratios = [billed[day] / usd for day, usd in counted.items() if usd >= MIN_DOLLARS_A_DAY]
    usual = median(ratios) if ratios else 0
    steady = sum(abs(ratio - usual) <= STEADY_WITHIN * usual for ratio in ratios)
    expected = settings.cost.discounted(provider, 1)
    if (
        steady < max(MIN_STEADY_DAYS, 0.8 * len(ratios))
        or abs(usual - expected) < 0.01
        or usual <= 0
    ):
        return
    if usual < 0.99:
        advice = (
            f"That looks like a discount of {percent(1 - usual)}. If you have one, set"
            f" `discount = {{ {provider} = {round(1 - usual, 3)} }}` in `[cost]`."
        )
    elif usual <= 1.01:
        advice = "The bill does not show the discount that `[cost]` sets."
    else:
        advice = "That looks like a surcharge, or prices above those that Closeout uses."
    seen = f"On {steady} of {len(ratios)} days, the bill is {percent(usual)} of the list price."
    yield "steadyRatio", round(usual, 4), f"{seen} {advice}"


def _why_higher(provider: str, rows: Rows) -> Iterator[tuple[Kind, float, str]]:
    if tokens := int(sum_of(rows, "unpriced_tokens")):
        text = f"Counted leaves out {pluralize(tokens, 'token')} with no price. Add `[prices]`."
        yield "unpricedTokens", tokens, text
    if on_plan := round(sum_of(rows, "plan_usd"), 2):
        text = (
            f"Counted leaves out {dollars(on_plan)} of runs on a plan. The bill has any of those"
            " that used an API key, or that went past the plan's limit."
        )
        yield "runsOnPlan", on_plan, text
    used = {r["model"] for r in rows if r["counted_usd"] or r["plan_usd"] or r["unpriced_tokens"]}
    unused = [row for row in rows if row["model"] not in (*used, None) and row["billed_usd"] > 0]
    if billed := round(sum_of(unused, "billed_usd"), 2):
        names = _first_names(sorted({row["model"] for row in unused}))
        user = "Cursor's editor" if provider == "cursor" else "Another application"
        text = f"{dollars(billed)} is for {names}, which no run used. {user} may use this account."
        yield "notCounted", billed, text


def _why_lower(rows: Rows, billed_days: Rows, gap: float) -> Iterator[tuple[Kind, float, str]]:
    if included := round(sum_of(rows, "included_usd"), 2):
        text = f"The bill has {dollars(included)} of requests that a plan included at no charge."
        yield "runsOnPlan", included, text
    else:
        text = (
            f"{dollars(gap)} may be runs on another account, or on a subscription. Runs count as"
            " metered unless `[plans]` and people.csv give their person a plan."
        )
        yield "runsOnPlan", round(gap, 2), text
    days = Counter(account for day in billed_days for account in day["accounts"])
    for account, count in sorted(days.items()):
        if missing := len(billed_days) - count:
            text = f"The account {account} has no bill for {missing} of {len(billed_days)} days."
            yield "missingAccount", missing, text


def _silent_senders(snapshot: Readable, settings: Settings, last: date) -> list[BillExplanation]:
    days = settings.people.silent_days
    query = model_sql("analyses", "silent_requesters")
    silent = [row["person"] for row in records(snapshot, query, {"last": last, "days": days})]
    names = _first_names([settings.names.get(person, person) for person in silent])
    text = (
        f"No run arrived from {names} in the {pluralize(days, 'day')} up to {last}."
        " The bill has any use that they did not send. `closeout senders` says who is silent now."
    )
    if not silent:
        return []
    return [{"kind": "silentSenders", "provider": None, "value": len(silent), "text": text}]


def _first_names(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def sum_of(rows: Rows, column: str) -> float:
    return fsum(row[column] for row in rows)
