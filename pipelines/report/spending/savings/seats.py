"""Savings on plans whose seats are worth less than their fee."""

from itertools import groupby

from pipelines.core.wording import dollars
from pipelines.report.spending.plans import Seat, seat_use
from pipelines.report.spending.savings.findings import Examined, Saving, SavingPart, Search, saving

_NO_SEATS = (
    "No seats in this view. They need `[plans]` and a `plan` column in people.csv, and are read in"
    " one folder with no filter by repository or surface."
)


def idle_seats(view: Examined) -> Search:
    seats = seat_use(view.aggregates.snapshot, view.settings, view.aggregates.scope)
    underused = sorted(
        (seat for seat in seats if seat["isUnderused"]),
        key=lambda seat: (seat["plan"], seat["worth"] - seat["observedFee"], seat["person"]),
    )
    plans = groupby(underused, lambda seat: seat["plan"])
    savings = [_of_plan(view, plan, list(group)) for plan, group in plans]
    return Search(savings, None, "" if seats else _NO_SEATS)


def _of_plan(view: Examined, plan: str, seats: list[Seat]) -> Saving:
    parts: list[SavingPart] = [
        {
            "name": view.name_of(seat["person"]),
            "detail": f"used {dollars(seat['worth'])}" if seat["worth"] else "no use recorded",
            "dollars": round(seat["observedFee"] - seat["worth"], 2),
            "spent": {"dollars": seat["observedFee"], "unpricedTokens": 0},
            "runs": None,
            "runFilters": {"requester": seat["person"], "onPlan": plan},
        }
        for seat in seats
    ]
    fees, worth = sum(seat["observedFee"] for seat in seats), sum(seat["worth"] for seat in seats)
    unused = sum(not seat["worth"] for seat in seats)
    return saving(
        "idleSeats",
        {
            "dollars": round(sum(part["dollars"] for part in parts), 2),
            "spent": {"dollars": round(fees, 2), "unpricedTokens": 0},
            "runs": None,
            "runFilters": {},
        },
        f"Seats worth less than their fee: {len(seats):,}, of which {unused:,} had no use. They"
        f" cost {dollars(fees)}, for use worth {dollars(worth)} at list prices.",
        "Check that these people's runs reach Closeout, then cancel their seats or move them to"
        " metered use.",
        {"seats": len(seats), "unusedSeats": unused, "worth": round(worth, 2)},
        parts,
        plan=plan,
    )
