"""Who spends what: the Usage tab's tables of agents and of models."""

from pipelines.core.text import counted
from pipelines.core.wording import NO_DATA, dollars, duration, number, percent, unattributed_notice
from pipelines.report.shapes.report import Report
from pipelines.report.shapes.usage import AgentUsage, ModelSpend, Spend
from pipelines.report.wording import TOKEN_TITLES, cost_notice
from pipelines.web.links import Links
from pipelines.web.pages.common import ROWS_UNFOLDED, bar, figure, named
from pipelines.web.widgets import Card, Cell, Note, Rows, Table, Tile


def agents_card(agents: list[AgentUsage], links: Links) -> Card:
    rows: Rows = [
        [
            named(agent["value"], agent, links.to("/metrics", agent=agent["value"])),
            bar(agent["runs"], [agents[0]["runs"]], "volume", links.runs(agent=agent["value"])),
            figure(agent["runSuccessRate"]["ratio"], percent),
            *(figure(agent[key], duration) for key in ("p50Ms", "p95Ms")),
            _spend(agent),
            figure(agent["dollarsPerSuccess"], dollars),
        ]
        for agent in agents
    ]
    headers = ["Agent", "Runs", "Success", "Median", "95th", "Cost", "For a success"]
    subtitle = (
        "Durations are those of successes. The cost for a success includes failed runs,"
        " and leaves out runs that are not wholly priced."
    )
    table = Table(headers, rows, fold_after=ROWS_UNFOLDED, stacks=True)
    return Card("by-agent", "Agents", subtitle, [table], True)


def spend_card(report: Report, links: Links) -> Card:
    usage = report["usage"]
    rows: Rows = [
        [
            named(model["model"], model, links.runs(usedModel=model["model"])),
            figure(model["runs"], number, links.runs(usedModel=model["model"])),
            *(figure(model[key], number) for key in TOKEN_TITLES),
            _spend(model),
        ]
        for model in usage["spendByModel"]
    ]
    headers = ["Model", "Runs", *TOKEN_TITLES.values(), "Cost"]
    notes = [cost_notice(usage["cost"])]
    if usage["cost"]["unpricedTokens"]:
        notes.append(
            "To price the rest, add `[prices]` to closeout.toml. For runs that name no model,"
            " refresh with `--set model=NAME`."
        )
    notes.append(unattributed_notice(report["data"]))
    contents: list[Table | Note] = [Table(headers, rows, fold_after=ROWS_UNFOLDED, stacks=True)]
    contents += [Note(" ".join(filter(None, notes)))] * any(notes)
    subtitle = "Each model's own tokens and dollars. A run that used two counts under both."
    return Card("spend-by-model", "Spend by model", subtitle, contents, True)


def tokens_tile(models: list[ModelSpend], href: str | None) -> Tile:
    counts = {key: sum(model[key] or 0 for model in models) for key in TOKEN_TITLES}
    if not (tokens := sum(counts.values())):
        return Tile("tokens", "Tokens", NO_DATA)
    cached = f"{percent(counts['cacheReadTokens'] / tokens)} read from the cache"
    return Tile("tokens", "Tokens", number(tokens), cached, href)


def _spend(entry: Spend) -> Cell:
    tokens = entry["unpricedTokens"]
    note = f"{counted(tokens, 'token')} unpriced" if tokens else None
    return Cell(dollars(entry["dollars"]), note=note, rank=entry["dollars"])
