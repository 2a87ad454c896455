"""The Usage tab's table of each model's tokens and dollars."""

from pipelines.answers.common import ROWS_UNFOLDED, figure, named
from pipelines.answers.links import Links
from pipelines.answers.widgets import Card, Cell, Note, Rows, Table, Tile
from pipelines.core.wording import NO_DATA, dollars, number, percent
from pipelines.report.shapes.report import Report
from pipelines.report.shapes.usage import CostWithBases, ModelSpend, Spend
from pipelines.report.wording import TOKEN_TITLES, spend_caveat, without_run_notice


def spend_card(report: Report, links: Links) -> Card:
    usage = report["usage"]
    rows: Rows = [
        [
            named(model["model"], model, links.runs(usedModel=model["model"])),
            figure(model["runs"], number, links.runs(usedModel=model["model"])),
            *(figure(model[key], number) for key in TOKEN_TITLES),
            spend_cell(model, links.runs(usedModel=model["model"], sort="-cost")),
        ]
        for model in usage["spendByModel"]
    ]
    headers = ["Model", "Runs", *TOKEN_TITLES.values(), "Cost"]
    notes = [_cost_notice(usage["cost"])]
    if usage["cost"]["unpricedTokens"]:
        notes.append(
            "To price the rest, add `[prices]` to closeout.toml. For runs that name no model,"
            " refresh with `--set model=NAME`."
        )
    notes.append(without_run_notice(usage["cost"]))
    contents: list[Table | Note] = [Table(headers, rows, fold_after=ROWS_UNFOLDED, stacks=True)]
    contents += [Note(" ".join(filter(None, notes)))] * any(notes)
    subtitle = "Each model's own tokens and dollars. A run that used two counts under both."
    return Card("spend-by-model", "Spend by model", subtitle, contents, True)


def tokens_tile(models: list[ModelSpend], href: str | None) -> Tile:
    counts = {key: sum(model[key] or 0 for model in models) for key in TOKEN_TITLES}
    if not (tokens := sum(counts.values())):
        return Tile("tokens", "Tokens", NO_DATA)
    cached = f"{percent(counts['cacheReadTokens'] / tokens)} read from the cache"
    if no_run := sum(model["withoutRun"]["tokens"] for model in models if "withoutRun" in model):
        cached += f"; includes {no_run:,} with no run"
    return Tile("tokens", "Tokens", number(tokens), cached, href)


def spend_cell(entry: Spend, href: str | None = None) -> Cell:
    spent, unpriced_runs = entry["dollars"], entry.get("runsWithoutCost", 0)
    caveat = spend_caveat(entry["unpricedTokens"], unpriced_runs, entry.get("withoutRun"))
    return Cell(dollars(spent), href if spent else None, caveat, rank=spent)


def _cost_notice(cost: CostWithBases) -> str | None:
    """Where the dollars come from."""
    sources = {
        "stated": "stated by the agents",
        "setting": "from your prices",
        "list": "from the bundled price list",
    }
    parts = [f"{dollars(v)} {sources[key]}" for key, v in cost["byBasis"].items() if v is not None]
    if not parts:
        return None
    return f"Of the cost: {', '.join(parts)}. It is no bill: Claude Code too states list prices."
