"""The page of savings: a ranking, a card for each saving, and what was examined."""

from pipelines.answers import compare
from pipelines.answers.cells import ROWS_UNFOLDED, figure_cell, spend_cell
from pipelines.answers.links import Links
from pipelines.answers.widgets import (
    Card,
    Cell,
    Choices,
    Columns,
    Content,
    Note,
    Page,
    Table,
    Tile,
    drop_empty,
)
from pipelines.core.settings import Settings
from pipelines.core.wording import dollars, join_present, number, percent
from pipelines.report.spending.savings import Savings, SavingSearch
from pipelines.report.spending.savings.findings import WORDING, Saving, SavingPart

_TITLE = "What to change"
_NOT_ADDED = (
    "Each estimate is the most that the change would have saved in this range, before discounts."
    " Do not add them up, because one run can be in several."
)
_NO_SPEND = (
    "No run in this view has a cost. Load runs with `closeout refresh`, choose another range, or"
    " add `[prices]` for their models."
)


def savings_page(result: Savings, links: Links, settings: Settings) -> Page:
    if not result["searches"]:
        return Page("savings", _TITLE, cards=[Card.of_notes("Nothing to examine", _NO_SPEND)])
    savings, spent = result["savings"], spend_cell(result["spent"], links.runs(sort="-cost"))
    largest = dollars(savings[0]["dollars"]) if savings else "none"
    tiles = [
        Tile("spent", "Cost", spent.text, spent.note or "of all runs", spent.href),
        Tile("largest", "Largest saving", largest, "at most" if savings else ""),
        Tile("per-call", "Examined call by call", percent(result["perCallShare"]), "of the cost"),
    ]
    cards = [_saving_card(rank, saving, links) for rank, saving in enumerate(savings, 1)]
    cards = [_ranking_card(savings, links), *cards, _searches_card(result)]
    return Page("savings", _TITLE, tiles=tiles, cards=cards)


def _figure_columns(links: Links, largest: float) -> Columns[Saving | SavingPart]:
    def href(entry: Saving | SavingPart) -> str | None:
        return links.runs(**entry["runFilters"], sort="-cost") if entry["runs"] else None

    room = len(dollars(largest))
    return {
        "Saves up to": lambda entry: Cell(
            dollars(entry["dollars"]), tone="volume", share=entry["dollars"] / largest, room=room
        ),
        "Cost now": lambda entry: spend_cell(entry["spent"], href(entry)),
        "Runs": lambda e: figure_cell(e["runs"], number, href(e)) if e["runs"] else "",
    }


def _ranking_card(savings: list[Saving], links: Links) -> Card:
    if not savings:
        note = "No saving is both large enough and backed by enough runs."
        return Card.of_notes("No saving to suggest", note)
    columns = _figure_columns(links, savings[0]["dollars"])
    rows = [
        [
            Cell(f"{rank}. {saving['title']}", None if links.is_offline else f"#saving-{rank}"),
            *(cell(saving) for cell in columns.values()),
        ]
        for rank, saving in enumerate(savings, 1)
    ]
    table = Table(["Finding", *columns], rows, stacks=True)
    return Card("savings", "Ranked by dollars", _NOT_ADDED, [table], is_wide=True)


def _saving_card(rank: int, saving: Saving, links: Links) -> Card:
    is_seats, about = saving["kind"] == "idleSeats", saving["about"]

    def name(part: SavingPart) -> Cell:
        return Cell(part["name"], links.runs(**part["runFilters"]), part["detail"])

    figures = _figure_columns(links, saving["dollars"])
    columns: Columns[SavingPart] = {"Seat" if is_seats else "Costliest sessions": name, **figures}
    if is_seats:
        del columns["Runs"]
    options = []
    if not is_seats:
        options.append(("See the runs", links.runs(**saving["runFilters"], sort="-cost"), False))
    if saving["kind"] == "cheaperModel":
        pair = {"agent": about["agent"], "a": about["model"], "b": about["cheaper"]}
        options.append(("See the comparison", links.to(compare.PATH, by="model", **pair), False))
    contents: list[Content] = drop_empty(
        Note(f"What to do: {saving['action']}"),
        Note(f"How it is estimated: {saving['method']}"),
        bool(saving["parts"])
        and Table.of(saving["parts"], columns, stacks=True, fold_after=ROWS_UNFOLDED),
        bool(options and not links.is_offline) and Choices("Evidence", options),
    )
    title = f"{rank}. {saving['title']}: up to {dollars(saving['dollars'])}"
    return Card(f"saving-{rank}", title, saving["evidence"], contents, True, is_target=True)


def _searches_card(result: Savings) -> Card:
    def found(search: SavingSearch) -> str:
        counts = join_present(
            ", ",
            f"{search['listed']:,} listed" if search["listed"] else None,
            f"{search['unlisted']:,} too small" if search["unlisted"] else None,
        )
        is_examined = search["examinedShare"] or not search["advice"]
        return counts or ("nothing" if is_examined else "not examined")

    columns: Columns[SavingSearch] = {
        "Kind": lambda search: WORDING[search["kind"]].name,
        "Found": found,
        "Cost examined": lambda s: "" if (share := s["examinedShare"]) is None else percent(share),
    }
    kinds_by_advice: dict[str, list[str]] = {}
    for search in result["searches"]:
        if search["advice"]:
            kinds_by_advice.setdefault(search["advice"], []).append(WORDING[search["kind"]].name)
    notes = [
        Note(f"{' and '.join(kinds).capitalize()}: {advice}")
        for advice, kinds in kinds_by_advice.items()
    ]
    subtitle = (
        f"Savings under {dollars(result['minDollars'])} are not listed. That limit is 1% of the"
        " cost, and at least $1. For seats it is $1."
    )
    table = Table.of(result["searches"], columns, text_columns=2)
    return Card("examined", "What was examined", subtitle, [table, *notes], is_wide=True)
