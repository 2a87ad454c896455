"""What is paid: plan fees plus discounted metered spend, and whether each plan suits its person."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from math import fsum
from typing import Annotated, TypedDict

from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.times import from_ms, parse_ms
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED
from pipelines.core.zones import day_start
from pipelines.forgetting.people import FORGOTTEN
from pipelines.models.sql_files import model_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.engines import has_bill_tables
from pipelines.report.figures import Rows, describe, total
from pipelines.report.scope import Scope
from pipelines.report.senders import list_senders, sender_contacts
from pipelines.report.spending.cents import split_cents
from pipelines.warehouse.connection import Readable, records


class Seat(TypedDict):
    person: str
    name: str | None
    plan: str
    agents: list[str]
    days: int
    fee: Annotated[float, describe("The plan's fee for those days.")]
    observedFee: Annotated[float, describe("The part of it for days whose runs are loaded.")]
    worth: Annotated[float, describe("The use that the plan covered, at list prices.")]
    unpricedTokens: int
    isUnderused: Annotated[bool, describe("The use is all priced, and worth less than that.")]


class CheaperOnPlan(TypedDict):
    person: str
    name: str | None
    plan: str
    metered: Annotated[float, describe("Their discounted spend on the plan's agents.")]
    fee: float
    saving: float


class Paid(TypedDict):
    dollars: Annotated[float | None, describe("Null under a filter that a fee cannot follow.")]
    planFees: float | None
    metered: Annotated[float, describe("The spend that no plan covers, less discounts.")]
    listPrice: Annotated[float, describe("The report's spend: the sum of the next two.")]
    meteredAtList: float
    onPlanAtList: float
    unpricedTokens: Annotated[int, describe("Metered tokens with no price.")]


def _spend_by_payer(view: Aggregates) -> Rows:
    """Sum the scope's spend by requester, agent, provider and plan."""
    queries = (model_sql("analyses", "spend_by_payer", without_run=no) for no in (False, True))
    return [row for query in queries for row in view.ask(query)]


def seat_use(snapshot: Readable, settings: Settings, scope: Scope) -> list[Seat]:
    """List the scope's seats, or none where plans cannot be read."""
    if not (settings.plans and has_bill_tables(snapshot)):
        return []
    return Payments(Aggregates(snapshot, scope), settings).seats()


def _silent_since(settings: Settings, now: datetime) -> dict[str, datetime]:
    """Return when each silent sender was last heard from. Only a token tells silent from idle."""
    contacts = sender_contacts(settings) if settings.plans else {}
    senders = list_senders(settings, contacts, now)["senders"] if contacts else []
    return {
        row["sender"]: from_ms(
            max(parse_ms(at) if at else 0 for at in (row["lastSeenAt"], row["lastRunAt"]))
        )
        for row in senders
        if row["isSilent"] and row["token"] in ("personal", "shared")
    }


class Payments:
    """A filter chooses which seats are shown, but a seat is judged by all of its use."""

    def __init__(self, view: Aggregates, settings: Settings) -> None:
        self._view, self._settings, self._scope = view, settings, view.scope
        self.is_filtered = view.scope.filters != view.scope.unfiltered().filters or bool(
            view.scope.labels
        )
        self.days = [day for day in view.scope.days if day <= view.today]
        noons = [day_start(day, view.scope.time_zone) + timedelta(hours=12) for day in self.days]
        silent = _silent_since(settings, view.clock)
        values = {"silent_people": [*silent], "silent_since": [*silent.values()]}
        query = model_sql("analyses", "seat_fees")
        periods = records(view.snapshot, query, {"days": self.days, "noons": noons, **values})
        self.unknown_plans = sorted({row["plan"] for row in periods if row["agents"] is None})
        self._periods = [row for row in periods if row["agents"]]
        labels = {name for row in self._periods for name in row["labels"]}
        self.can_follow_filters = not self._periods or not (
            self._scope.repository
            or self._scope.surface
            or any(name not in labels for name, _ in self._scope.labels)
        )

    @cached_property
    def everyones_spend(self) -> Rows:
        return _spend_by_payer(self._view.of(self._scope.unfiltered()))

    @cached_property
    def _spend(self) -> Rows:
        return _spend_by_payer(self._view) if self.is_filtered else self.everyones_spend

    def paid(self) -> Paid:
        metered = [row for row in self._spend if not row["plan"]]
        parts = {"metered": _dollars(metered), "plan": _dollars(self._spend) - _dollars(metered)}
        at_list = split_cents(list_price := _dollars(self._spend), parts)
        discount = parts["metered"] - fsum(map(self._discounted, metered))
        discounted = round(at_list["metered"] - discount, 2)
        fees = round(fsum(row["fee_usd"] for row in self._periods if self._matches_filters(row)), 2)
        return {
            "dollars": round(fees + discounted, 2) if self.can_follow_filters else None,
            "planFees": fees if self.can_follow_filters else None,
            "metered": discounted,
            "listPrice": round(list_price, 2),
            "meteredAtList": at_list["metered"],
            "onPlanAtList": at_list["plan"],
            "unpricedTokens": int(total(metered, "unpriced_tokens")),
        }

    def seats(self) -> list[Seat]:
        """List each person's plans, with the least used first."""
        periods: defaultdict[tuple[str, str], Rows] = defaultdict(list)
        used: defaultdict[tuple[str, str], Rows] = defaultdict(list)
        for row in self._periods:
            periods[row["person"], row["plan"]].append(row)
        chosen = [key for key, rows in periods.items() if any(map(self._matches_filters, rows))]
        if not (chosen and self.can_follow_filters):
            return []
        for row in self.everyones_spend:
            used[row["requester"], row["plan"]].append(row)
        seats = [self._seat(periods[key], used[key]) for key in chosen]
        fees = {at: seat["fee"] for at, seat in enumerate(seats)}
        for at, fee in split_cents(fsum(fees.values()), fees).items():
            seats[at]["fee"] = fee
        return sorted(seats, key=lambda seat: seat["worth"] - seat["fee"])

    def _seat(self, periods: Rows, used: Rows) -> Seat:
        first, worth = periods[0], round(_dollars(used), 2)
        unpriced = int(total(used, "unpriced_tokens"))
        observed_fee = round(fsum(row["observed_fee_usd"] for row in periods), 2)
        return {
            "person": first["person"],
            "name": self._settings.names.get(first["person"]),
            "plan": first["plan"],
            "agents": first["agents"],
            "days": total(periods, "days"),
            "fee": fsum(row["fee_usd"] for row in periods),
            "observedFee": observed_fee,
            "worth": worth,
            "unpricedTokens": unpriced,
            "isUnderused": worth < observed_fee and not unpriced,
        }

    def cheaper_on_plan(self) -> list[CheaperOnPlan]:
        """List the metered people whose spend is above a plan's fee, by the size of the saving."""
        plans = records(self._view.snapshot, "from plans order by dollars_a_month desc, plan")
        if not (plans and self.days):
            return []
        # A requester who is not in people.csv, such as CI, or who has left, cannot take a seat.
        last = day_start(self.days[-1], self._scope.time_zone) + timedelta(hours=12)
        people = records(self._view.snapshot, "select id, from_at, until_at from people")
        current = {row["id"] for row in people if row["from_at"] <= last < row["until_at"]}
        held = {(r["person"], a) for r in self._periods if r["is_current"] for a in r["agents"]}
        metered: defaultdict[str, Rows] = defaultdict(list)
        for row in self._spend:
            person = row["requester"]
            is_person = person in current if people else person not in (None, FORGOTTEN)
            if is_person and not row["plan"] and (person, row["agent"]) not in held:
                metered[person].append(row)
        found = [s for person, rows in metered.items() for s in self._offers(person, rows, plans)]
        return sorted(found, key=lambda offer: (-offer["saving"], offer["person"]))

    def _offers(self, person: str, spend: Rows, plans: Rows) -> Iterator[CheaperOnPlan]:
        """Offer the most expensive plan that still saves, since its limits are likeliest to fit."""
        for plan in plans:
            covered = [row for row in spend if row["agent"] in plan["agents"]]
            metered = round(fsum(map(self._discounted, covered)), 2)
            if metered > (fee := round(plan["dollars_a_month"] * self._months, 2)):
                spend = [row for row in spend if row not in covered]
                yield {
                    "person": person,
                    "name": self._settings.names.get(person),
                    "plan": plan["plan"],
                    "metered": metered,
                    "fee": fee,
                    "saving": round(metered - fee, 2),
                }

    @cached_property
    def _months(self) -> float:
        return fsum(1 / monthrange(day.year, day.month)[1] for day in self.days)

    def _discounted(self, row: Json) -> float:
        return self._settings.cost.discounted(row["provider"], row["cost_usd"])

    def _matches_filters(self, period: Json) -> bool:
        scope = self._scope
        return (
            scope.requester in (None, period["person"])
            and scope.agent in (EVERY_AGENT, *period["agents"])
            and all(
                (name, period["labels"].get(name, NOT_RECORDED)) in scope.labels
                for name, _ in scope.labels
            )
        )


def _dollars(rows: Rows) -> float:
    return fsum(row["cost_usd"] for row in rows)
