"""The page that compares the counted spend with the bills, and shows what is paid."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby

from pipelines.answers.cells import ROWS_UNFOLDED, figure_cell, spend_cell
from pipelines.answers.charts import chart, short_day
from pipelines.answers.links import Links
from pipelines.answers.widgets import (
    Banner,
    Card,
    Cell,
    Content,
    Datum,
    Note,
    Page,
    Series,
    Table,
    Tile,
)
from pipelines.core.settings import Settings
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.wording import NO_DATA, dollars, join_present, number, percent
from pipelines.core.zones import UTC_ZONE
from pipelines.report.cost import Spend
from pipelines.report.spending.plans import CheaperOnPlan, Seat
from pipelines.report.spending.reconcile import BilledProvider, BillFigures, Reconciliation

# The title of each provider whose bill can be loaded, and what to load.
_BILLS = {
    "anthropic": ("Anthropic", "the cost report or the Console's cost CSV"),
    "openai": ("OpenAI", "its costs, as JSON or CSV"),
    "cursor": ("Cursor", "the usage CSV"),
}
_OTHER_TITLES = {
    "anthropic-priority": "Anthropic's Priority Tier",
    "openrouter": "OpenRouter",
    "other": "other providers",
}
_SERIES = [Series("Billed", "series-2"), Series("Counted", "series-1")]
_NO_BILL = (
    "Put Anthropic's cost report or Console CSV, OpenAI's costs or Cursor's usage CSV in the inbox,"
    " or add `[sources.anthropic_costs]` or `[sources.openai_costs]` to closeout.toml."
)


def reconcile_page(result: Reconciliation, links: Links, _settings: Settings) -> Page:
    # The bill's side always covers all runs, by UTC day.
    kept = {name: text for name, text in links.carried.items() if name in ("from", "to")}
    whole = replace(links, carried={**kept, "agent": EVERY_AGENT, "tz": UTC_ZONE})
    cards = [
        *(_provider_card(p, whole) for p in result["byProvider"] if p["byDay"]),
        _coverage_card(result, whole),
        _paid_card(result, links),
        *_plan_cards(result, links),
    ]
    if explanations := result["explanations"]:
        notes = [join_present(": ", _title(e["provider"]), e["text"]) for e in explanations]
        title = "What could explain the difference"
        cards.insert(0, Card("explanations", title, "", [*map(Note, notes)], is_wide=True))
    tiles = _tiles(result, whole)
    return Page("reconcile", "Does it match the bill?", "", tiles, cards, [*_banners(result)])


def _title(provider: str | None) -> str:
    if provider in _BILLS:
        return _BILLS[provider][0]
    return _OTHER_TITLES.get(provider or "") or (provider or "").capitalize()


def _signed(amount: float | None, plus: str = "") -> str:
    if not amount:
        return dollars(amount)
    return ("-" if amount < 0 else plus) + dollars(abs(amount))


def _banners(result: Reconciliation) -> Iterator[Banner]:
    if result["billed"] is None:
        yield Banner("info", "No day of this range has a complete bill.", _NO_BILL)
    elif result["ignoresFilters"]:
        text = "Billed and counted cover all runs. The filters apply only to what you pay."
        yield Banner("info", "A bill cannot be filtered.", text)
    if unknown := result["unknownPlans"]:
        title = f"people.csv names plans that the settings lack: {', '.join(unknown)}."
        yield Banner("warning", title, "Those plans are ignored until you add `[plans.NAME]`.")


def _tiles(result: Reconciliation, whole: Links) -> list[Tile]:
    paid, coverage, billed = result["paid"], result["coverage"], result["billed"]
    about_paid = "an estimate for all days and providers, with plan fees and discounts"
    paid_tile = Tile("paid", "You pay", dollars(paid["dollars"]), about_paid)
    if billed is None:
        return [paid_tile]
    share = percent(coverage["compared"] / coverage["dollars"]) if coverage["dollars"] else "none"
    is_at_list = result["counted"] == result["countedAtList"]
    prices = "at list prices" if is_at_list else "after discounts"
    counted = f"by Closeout on the same days, {prices}; {share} of all spend"
    href = whole.runs(billedModel="any", sort="-cost") if is_at_list else None
    difference = result["difference"] or 0
    gap = f"{percent(abs(difference) / billed)} of the bill" if billed > 0 else ""
    return [
        Tile("billed", "Billed", _signed(billed), "on days with a complete bill", tone="series-2"),
        Tile("counted", "Counted", dollars(result["counted"]), counted, href, tone="series-1"),
        Tile("difference", "Billed minus counted", _signed(difference, "+"), gap),
        paid_tile,
    ]


def _provider_card(provider: BilledProvider, whole: Links) -> Card:
    links = whole.with_params({"meteredBy": provider["provider"], "sort": "-cost"})
    billed = {day["day"]: day for day in provider["byDay"]}
    data = []
    for day in sorted([*billed, *provider["daysWithoutBill"]]):
        datum = Datum(day, short_day(day), [None, None], is_partial=day in provider["partialDays"])
        if figures := billed.get(day):
            href = links.runs(**{"from": day, "to": day})
            values = [max(figures["billed"] or 0, 0), figures["counted"]]
            datum = replace(datum, values=values, href=href)
        data.append(datum)
    picture = chart("line", "Day", _SERIES, data, dollars)
    headers = ["Billed", "Counted", "Difference"]
    by_day = [
        [day, *_figure_cells(figures, links.runs(**{"from": day, "to": day}))]
        for day, figures in billed.items()
    ]
    by_model = [
        [name or "not split by model", *_figure_cells(m, name and links.runs(billedModel=name))]
        for m in provider["byModel"]
        for name in [m["model"]]
    ]
    total = ["All", *_figure_cells(provider, links.runs(billedModel="any"))]
    contents: list[Content] = [
        replace(picture, table=Table(["Day", *headers], by_day)),
        Table(["Model", *headers], [total, *by_model], fold_after=ROWS_UNFOLDED),
    ]
    subtitle = join_present(
        " ",
        f"{pluralize(len(billed), 'UTC day')} with a bill.",
        f"Accounts: {', '.join(provider['accounts'])}." if provider["accounts"][1:] else None,
        f"Discount: {percent(provider['discount'])}." if provider["discount"] else None,
    )
    title = f"{_title(provider['provider'])}: billed against counted"
    return Card(f"bill-{provider['provider']}", title, subtitle, contents, is_wide=True)


def _figure_cells(figures: BillFigures, href: str | None) -> list[Cell | str]:
    counted = figure_cell(figures["counted"], dollars, href)
    if (at_list := figures["countedAtList"]) != figures["counted"]:
        # A list of runs shows list prices, so the link is on that figure.
        counted = Cell(counted.text, basis=Cell(f"{dollars(at_list)} at list prices", href))
    return [_signed(figures["billed"]), counted, _signed(figures["difference"], "+")]


def _coverage_card(result: Reconciliation, whole: Links) -> Card:
    coverage = result["coverage"]

    def row(title: str, amount: float, detail: str, href: str | None) -> list[Cell | str]:
        share = percent(amount / coverage["dollars"]) if coverage["dollars"] else NO_DATA
        return [title, detail, figure_cell(amount, dollars, href), share]

    rows = [
        row("Compared with a bill", coverage["compared"], "", whole.runs(billedModel="any")),
        row(
            "On a plan", coverage["onPlan"], "A flat fee covers this use.", whole.runs(onPlan="any")
        ),
        *(
            row(
                f"No bill from {_title(p['provider'])}",
                p["withoutBill"],
                _missing_bill(p),
                whole.runs(meteredBy=p["provider"], billedModel="none"),
            )
            for p in result["byProvider"]
            if p["daysWithoutBill"]
        ),
    ]
    table = Table(["Spend", "Detail", "At list prices", "Share"], rows, 2, stacks=True)
    subtitle = f"Of {dollars(coverage['dollars'])} in total, only the first row was compared."
    return Card(
        "coverage",
        "What was compared",
        subtitle,
        [table, *_caveats(result["allSpent"])],
        is_wide=True,
    )


def _caveats(spent: Spend) -> list[Note]:
    caveat = spend_cell(spent).note
    return [Note(f"In this range: {caveat}.")] if caveat else []


def _missing_bill(provider: BilledProvider) -> str:
    if provider["provider"] not in _BILLS:
        return "Closeout cannot read a bill for this spend."
    partial = provider["partialDays"]
    absent = [day for day in provider["daysWithoutBill"] if day not in partial]
    return join_present(
        " ",
        f"{_spans(absent)}: load {_BILLS[provider['provider']][1]}." if absent else None,
        f"{_spans(partial)}: the bill is not yet complete." if partial else None,
    )


def _spans(days: list[str]) -> str:
    """Join sorted days, with each run of consecutive days as its first and last."""
    runs = groupby(enumerate(days), lambda pair: date.fromisoformat(pair[1]) - timedelta(pair[0]))
    spans = ([short_day(day) for _, day in run] for _, run in runs)
    return ", ".join(f"{span[0]} to {span[-1]}" if span[1:] else span[0] for span in spans)


def _paid_card(result: Reconciliation, links: Links) -> Card:
    paid = result["paid"]

    def row(title: str, at_list: float, amount: float | None, **filters: str) -> list[Cell | str]:
        return [title, figure_cell(at_list, dollars, links.runs(**filters)), dollars(amount)]

    rows = [
        row(
            "Charged by use, less discounts",
            paid["meteredAtList"],
            paid["metered"],
            meteredBy="any",
        ),
        row("On a plan with a flat fee", paid["onPlanAtList"], paid["planFees"], onPlan="any"),
        row("All", paid["listPrice"], paid["dollars"]),
    ]
    notes = _caveats(result["spent"])
    if paid["planFees"] is None:
        notes.append(Note("A plan's fee cannot be split by these filters."))
    table = Table(["Spend", "At list prices", "You pay"], rows)
    subtitle = (
        "Estimated from the runs, `[plans]` and `[cost] discount`. Monthly fees are prorated."
    )
    return Card("paid", "What you pay", subtitle, [table, *notes], is_wide=True)


def _plan_cards(result: Reconciliation, links: Links) -> Iterator[Card]:
    kept = {name: text for name, text in links.carried.items() if name in ("from", "to", "tz")}
    everything = replace(links, carried={**kept, "agent": EVERY_AGENT})

    def person(entry: Seat | CheaperOnPlan) -> Cell:
        return Cell(entry["name"] or entry["person"], everything.runs(requester=entry["person"]))

    def fee(seat: Seat) -> Cell:
        is_partly_loaded = seat["fee"] - seat["observedFee"] > 0.015  # More than rounding.
        note = f"{dollars(seat['observedFee'])} for the loaded days" if is_partly_loaded else None
        return Cell(dollars(seat["fee"]), note=note)

    def worth(seat: Seat) -> Cell:
        href = everything.runs(requester=seat["person"], onPlan=seat["plan"])
        note = "" if seat["worth"] else "unused, or not sending"
        return figure_cell(seat["worth"], dollars, href, note)

    if seats := result["seats"]:
        table = Table.of(
            [seat for seat in seats if seat["isUnderused"]],
            {
                "Person": person,
                "Plan": lambda seat: seat["plan"],
                "Days": lambda seat: number(seat["days"]),
                "Fee": fee,
                "Use at list prices": worth,
            },
            text_columns=2,
            fold_after=ROWS_UNFOLDED,
            empty="No seat is known to be worth less than its fee.",
        )
        subtitle = f"{len(table.rows):,} of {pluralize(len(seats), 'seat')}."
        yield Card("seats", "Seats worth less than their fee", subtitle, [table], is_wide=True)
    if offers := result["cheaperOnPlan"]:
        table = Table.of(
            offers,
            {
                "Person": person,
                "Plan": lambda offer: offer["plan"],
                "Charged by use": lambda offer: dollars(offer["metered"]),
                "Fee": lambda offer: dollars(offer["fee"]),
                "Saving": lambda offer: dollars(offer["saving"]),
            },
            text_columns=2,
            fold_after=ROWS_UNFOLDED,
        )
        subtitle = "Closeout does not know a plan's usage limits, so check that the use would fit."
        yield Card("cheaper", "Cheaper on a plan", subtitle, [table], is_wide=True)
