"""The cards and tiles that show spend, by day and by model."""

from collections.abc import Sequence

from pipelines.answers import cells
from pipelines.answers.cells import TOKEN_TITLES, figure_cell
from pipelines.answers.charts import chart
from pipelines.answers.links import VALUE_SEPARATOR, Links
from pipelines.answers.periods import day_period
from pipelines.answers.widgets import (
    Card,
    Choices,
    Content,
    Note,
    Rows,
    Series,
    Table,
    Tile,
    drop_empty,
)
from pipelines.core.goals import DIMENSIONS
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.core.wording import NO_DATA, dollars, join_present, number, percent, spend_caveat
from pipelines.report.cost import Cost, CostWithBases, Spend
from pipelines.report.shapes.report import Report
from pipelines.report.usage import Usage

_LABELS_OFFERED = 6
_BASES = {
    "stated": "stated by the agents",
    "setting": "from your prices",
    "list": "from the bundled price list",
}
_HOW_TO_PRICE = (
    "To price the rest, add `[prices]` to closeout.toml. For runs that name no model,"
    " refresh with `--set model=NAME`."
)


def spend_chart_card(report: Report, view: Links, path: str, labels: Sequence[str]) -> Card:
    by, days, links = report["by"], report["spendByDay"], view.pinned_to(report["range"])
    rows = {row["value"]: row for row in report["breakdown"] if "otherValues" not in row}
    positions, has_others = report["valueOrder"][by], any(day["others"] for day in days)
    charted = sorted(days[0]["byValue"], key=positions.__getitem__)
    tones = {
        v: "unknown" if v == NOT_RECORDED else cells.series_tone(positions[v]) for v in charted
    }
    series = [Series(rows[value].get("name", value), tone) for value, tone in tones.items()]
    lists = [links.spent_on(by, value) for value in charted]
    if has_others:
        series.append(Series("All others", "volume"))
        lists.append(
            links.with_params({"except": VALUE_SEPARATOR.join(f"{by}:{v}" for v in charted)})
        )
    data = [
        day_period(report, day["day"], links).datum(
            [
                None if day["dollars"] is None else amount
                for amount in (*map(day["byValue"].get, charted), *[day["others"]] * has_others)
            ],
            "dollarsPerSuccess",
            href=links.runs(**of_the_day),
            hrefs=[target.runs(**of_the_day) for target in lists],
            detail=dollars(day["dollars"]),
            note=spend_caveat(0, 0, day.get("withoutRun")),
        )
        for day in days
        for of_the_day in [{"from": day["day"], "to": day["day"], "sort": "-cost"}]
    ]
    spend_chart = chart("columns", "Day", series, data, dollars, detail_heading="All")
    shown = spend_chart if series else Note("No run in this view has a cost.")
    choices = [] if view.is_offline else [_breakdowns(report, labels, view, path)]
    caveat = total_caveat(report["usage"]["cost"])
    subtitle = caveat and f"In this range: {caveat}."
    return Card("spend", f"Spend each day, by {by}", subtitle, [*choices, shown], True)


def _breakdowns(report: Report, labels: Sequence[str], links: Links, path: str) -> Choices:
    values = cells.dimension_entries(report)
    offered = [
        n for n in DIMENSIONS if n == "model" or n not in values or cells.is_recorded(values[n])
    ]
    names = dict.fromkeys([*labels[:_LABELS_OFFERED], *offered, report["by"]])
    options = [(name, f"{links.to(path, by=name)}#spend", name == report["by"]) for name in names]
    return Choices("Break down by", options)


def spend_card(report: Report, links: Links) -> Card:
    cached = cells.cache_header(report["usage"]["spendByModel"])
    rows: Rows = [
        [
            cells.name_cell(model["model"], model, model_links.runs()),
            figure_cell(model["runs"], number, model_links.runs()),
            *(figure_cell(model[key], number) for key in TOKEN_TITLES),
            cells.spend_cell(model, model_links.runs(sort="-cost")),
            *(figure_cell(model["cacheHitRate"], percent, model_links.runs()) for _ in cached),
        ]
        for model in report["usage"]["spendByModel"]
        for model_links in [links.spent_on("model", model["model"])]
    ]
    cost = report["usage"]["cost"]
    headers = ["Model", "Runs", *TOKEN_TITLES.values(), "Cost", *cached]
    table = Table(headers, rows, fold_after=cells.ROWS_UNFOLDED, stacks=True)
    advice = _HOW_TO_PRICE if cost["unpricedTokens"] else None
    notes = join_present(" ", _cost_notice(cost), advice, without_run_notice(cost))
    subtitle = (
        "A run that used two models counts under both, with each model's own tokens and cost."
    )
    contents: list[Content] = drop_empty(table, bool(notes) and Note(notes))
    return Card("spend-by-model", "Spend by model", subtitle, contents, True)


def tokens_tile(usage: Usage, href: str | None) -> Tile:
    models, rate = usage["spendByModel"], usage["cacheHitRate"]
    if not (tokens := sum(model[key] or 0 for model in models for key in TOKEN_TITLES)):
        return Tile("tokens", "Tokens", NO_DATA)
    cached = "cache use not recorded" if rate is None else f"{percent(rate)} cache hit rate"
    if no_run := sum(model["withoutRun"]["tokens"] for model in models if "withoutRun" in model):
        cached += f"; includes {no_run:,} with no run"
    return Tile("tokens", "Tokens", number(tokens), cached, href)


def total_caveat(cost: Cost) -> str:
    return spend_caveat(cost["unpricedTokens"], cost["unpricedRuns"], cost.get("withoutRun"))


def without_run_notice(spend: Spend) -> str | None:
    if not (no_run := spend.get("withoutRun")):
        return None
    cost = "unpriced" if no_run["dollars"] is None else dollars(no_run["dollars"])
    return (
        f"Spend with no run: {pluralize(no_run['tokens'], 'token')}, {cost}."
        " Totals include this spend, and per-run figures do not."
    )


def _cost_notice(cost: CostWithBases) -> str | None:
    """Say where the prices behind the cost come from."""
    parts = [f"{dollars(v)} {_BASES[key]}" for key, v in cost["byBasis"].items() if v is not None]
    if not parts:
        return None
    return (
        f"Of the cost: {', '.join(parts)}. Your bill may differ: Claude Code reports list prices."
    )
