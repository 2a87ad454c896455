"""The System health tab: how runs started and ended, and why they failed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from pipelines.answers.cells import (
    bars_table,
    change_since_previous,
    colour_class,
    figure_cell,
    out_of,
)
from pipelines.answers.charts import chart
from pipelines.answers.links import Links
from pipelines.answers.periods import Period, interval_choices, periods, unit_of
from pipelines.answers.report_page import report_page
from pipelines.answers.widgets import Card, Cell, Note, Page, Rows, Series, Table, Tile
from pipelines.core.settings import ReasonClass
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import NOT_RECORDED, WORKSPACES
from pipelines.core.wording import duration, label, number, percent
from pipelines.report.alerts.findings import Metric
from pipelines.report.figures import SUCCESS_RATE
from pipelines.report.shapes.report import Report
from pipelines.report.system import (
    MIN_WARM_STARTS,
    TILE_TITLES,
    ColdStartCost,
    Health,
    System,
    TileKey,
    WorkspaceTiming,
    tiles_that_apply,
)

_DailyShare = Literal["warmStartShare", "runSuccessRate"]
# Each tile's colour, what a rise means, the filters for its numerator, and its denominator.
_TILES: dict[TileKey, tuple[str, str, dict[str, str], str]] = {
    "runSuccessRate": ("success", "better", {"outcome": "success"}, "recorded, not cancelled"),
    "warmStartShare": ("resident", "better", {"start": "warm"}, "warm and cold starts"),
    "lostAtSetup": ("none", "worse", {"workspace": "none"}, "runs"),
    "reviewsWithVerdict": ("volume", "better", {"verdict": "any"}, "runs"),
}
# Each chart's subtitle, the filters for its denominator, and the data alert that can inflate it.
_CHARTS: dict[_DailyShare, tuple[str, dict[str, str], Metric]] = {
    "warmStartShare": (
        "Of runs that asked for a ready workspace and started, the share that got one.",
        {"start": "any"},
        "quarantinedShare",
    ),
    "runSuccessRate": ("Cancelled runs are left out.", {"ending": "any"}, "outcomeRecordedShare"),
}
_CLASS_TITLES: dict[ReasonClass, str] = {
    "defect": "Defect",
    "failure": "Failure",
    "design": "By design",
}


def health_page(report: Report, links: Links) -> Page:
    actions = interval_choices(report, links, "/metrics/health")
    system, links = report["system"], links.pinned_to(report["range"])
    successes = _daily_share(report, "runSuccessRate", links)
    outcomes, errors = _outcomes(report, links), _error_types(system, links)
    tiles = [_tile(report, key, links) for key in tiles_that_apply(report["has"])]
    if report["has"]["workspaces"]:
        starts = [_daily_share(report, "warmStartShare", links), _workspaces_by_day(report, links)]
        causes = [_setup_reasons(system, links), _cold_start_cost(system, links), errors]
        cards = [*starts, *causes, successes, outcomes, completeness_card(system, links)]
    else:
        cards = [replace(successes, is_wide=True), outcomes, errors]
        tiles += _outcome_tiles(system["outcomes"], links)[: 4 - len(tiles)]
    page = Page("health", "System health", "", tiles, cards, actions=actions)
    return report_page(page, report, links, "/metrics/health")


def _outcome_tiles(outcomes: dict[str, int], links: Links) -> list[Tile]:
    def tile(key: str, title: str, outcome: str, detail: str) -> Tile:
        count = number(outcomes.get(outcome, 0))
        return Tile(
            key, title, count, detail, links.runs(outcome=outcome), tone=colour_class(outcome)
        )

    wrong = sorted(outcomes.keys() - {*SUCCESS_RATE.counted, *SUCCESS_RATE.left_out})
    counts = ", ".join(
        f"{label(outcome).lower()}: {number(outcomes[outcome])}" for outcome in wrong
    )
    total = number(sum(outcomes[outcome] for outcome in wrong))
    detail = counts or "no errors, failures or timeouts"
    return [
        Tile("wentWrong", "Went wrong", total, detail, links.runs(ending="bad"), tone="error"),
        tile("cancelled", "Cancelled", "cancellation", "stopped by someone"),
        tile("noOutcome", "No outcome", NOT_RECORDED, "never reported an outcome"),
    ]


def _tile(report: Report, key: TileKey, links: Links) -> Tile:
    tile, (colour, rise_means, filters, of_what) = report["system"]["tiles"][key], _TILES[key]
    value, detail, aside = percent(tile["ratio"]), f"{out_of(tile)} {of_what}", None
    if key == "runSuccessRate" and report["has"]["workspaces"]:
        unclassified = number(report["system"]["unclassified"])
        aside = Cell(f"{unclassified} unclassified", links.runs(errorType="unclassified"))
    change = change_since_previous(report, key, rise_means, is_share=True)
    return Tile(key, TILE_TITLES[key], value, detail, links.runs(**filters), change, aside, colour)


def _daily_share(report: Report, key: _DailyShare, links: Links) -> Card:
    (colour, _, good, _), (subtitle, total, bad_data) = _TILES[key], _CHARTS[key]
    data = [
        period.datum(
            [entry[key]["ratio"]],
            key,
            bad_data,
            href=period.links.runs(**total),
            hrefs=[period.links.runs(**good)],
            detail=out_of(entry[key]) if entry[key]["total"] else "",
        )
        for period, entry in _by_period(report, links)
    ]
    title, unit = TILE_TITLES[key], unit_of(report)
    series = [Series(title, colour)]
    daily_chart = chart("line", unit.title(), series, data, percent, top=1, detail_heading="Runs")
    return Card(f"{key}-by-day", f"{title} each {unit}", subtitle, [daily_chart], unit == "hour")


def _workspaces_by_day(report: Report, links: Links) -> Card:
    used = {entry["workspace"] for entry in report["system"]["byWorkspace"]}
    workspaces = [workspace for workspace in (*WORKSPACES, NOT_RECORDED) if workspace in used]
    data = [
        period.datum(
            [entry["byWorkspace"].get(workspace, 0) for workspace in workspaces],
            "lostAtSetup",
            "setupRecordedShare",
            "noRuns",
            href=period.links.runs(),
            hrefs=[period.links.runs(workspace=workspace) for workspace in workspaces],
        )
        for period, entry in _by_period(report, links)
    ]
    unit = unit_of(report)
    daily_chart = chart(
        "columns", unit.title(), [Series(label(w), colour_class(w)) for w in workspaces], data
    )
    subtitle = f"Runs each {unit}, by workspace: resident (kept ready) or sandbox (started new)."
    return Card("workspaces-by-day", "How runs started", subtitle, [daily_chart], unit == "hour")


def _by_period(report: Report, links: Links) -> Iterable[tuple[Period, Health]]:
    system = report["system"]
    entries: Sequence[Health] = system["byHour"] if "byHour" in system else system["byDay"]
    return zip(periods(report, links), entries, strict=True)


def _setup_reasons(system: System, links: Links) -> Card:
    max_runs, tables = max((entry["runs"] for entry in system["setupReasons"]), default=0), []
    for kind, title in _CLASS_TITLES.items():
        runs = {e["reason"]: e["runs"] for e in system["setupReasons"] if e["class"] == kind}
        bars = [
            (Cell(label(reason), links.runs(reason=reason), reason), count, f"class-{kind}")
            for reason, count in runs.items()
        ]
        tables.append(
            bars_table([title, "Runs"], bars, max_runs, empty=f"{title}: none.", fold_after=4)
        )
    subtitle = "Why a run got no ready workspace (a cold start), or no workspace at all."
    return Card(
        "setup-reasons", "Setup reasons", subtitle, tables, is_wide=True, is_side_by_side=True
    )


def _cold_start_cost(system: System, links: Links) -> Card:
    def runs(entry: ColdStartCost | WorkspaceTiming) -> list[Cell]:
        workspace = entry["workspace"]
        href = links.runs(workspace=entry["workspace"], duration="known")
        return [
            Cell(label(workspace), href, tone=colour_class(workspace)),
            figure_cell(entry["runs"], number, href),
        ]

    def extra(milliseconds: float | None) -> str:
        return ("+" if (milliseconds or 0) > 0 else "") + duration(milliseconds)

    def extras(entry: ColdStartCost) -> list[Cell]:
        amounts = (entry["extraReadyMs"], entry["extraMs"], entry["totalExtraMs"])
        return [figure_cell(ms, extra, note=_cold_start_caveat(system, entry)) for ms in amounts]

    cold = [[*runs(entry), *extras(entry)] for entry in system["coldStartCost"]]
    medians: Rows = [
        [*runs(e), duration(e["p50ReadyMs"]), duration(e["p50Ms"])] for e in system["byWorkspace"]
    ]
    shared = ["Runs", "Time to ready", "Duration"]
    tables = [
        Table(["Extra", *shared, "In all"], cold, 1, "No cold starts.", _cold_start_notice(system)),
        Table(["Medians", *shared], medians),
    ]
    subtitle = (
        "The median time over that of a warm start. “In all” is the extra duration times the runs."
    )
    return Card("cold-start-cost", "What a cold start costs", subtitle, tables)


def _error_types(system: System, links: Links) -> Card:
    runs = {entry["errorType"]: entry["runs"] for entry in system["errorTypes"]}
    bars = [(Cell(label(w), links.runs(errorType=w), w), n, "error") for w, n in runs.items()]
    empty = "No run in this range names an error type."
    table = bars_table(["Error type", "Runs"], bars, empty=empty, fold_after=7)
    return Card("error-types", "Error types", "Why a run did not succeed.", [table])


def _outcomes(report: Report, links: Links) -> Card:
    runs = report["system"]["outcomes"]
    bars = [(Cell(label(w), links.runs(outcome=w)), n, colour_class(w)) for w, n in runs.items()]
    subtitle = "A review that requests changes is still a success." * report["has"]["verdicts"]
    return Card("outcomes", "Outcomes", subtitle, [bars_table(["Outcome", "Runs"], bars)])


def completeness_card(system: System, links: Links) -> Card:
    failed = system["failedWrites"] or {"run": None, "review": None}
    href, unrecorded = links.runs(outcome=NOT_RECORDED), system["outcomeNotRecorded"]
    rows: Rows = [
        ["First fully recorded day", system["firstFullyRecordedDay"] or "none in this range"],
        [Cell("Runs without an outcome", href), figure_cell(unrecorded, number, href)],
    ]
    unwritten = [[f"{kind.title()} rows", number(failed[kind])] for kind in ("run", "review")]
    note = Note(
        "Failed writes are the agent platform's own count, for all time."
        " A row that is dropped after the store accepted it cannot be seen."
    )
    subtitle = "What these figures may be missing."
    in_range = Table(["In this range", "Value"], rows)
    contents = (in_range, Table(["The store failed to write", "Rows"], unwritten), note)
    return Card(
        "completeness", "Completeness", subtitle, contents, is_wide=True, is_side_by_side=True
    )


def _cold_start_notice(system: System) -> str | None:
    """Say which warm starts the cold starts are measured against."""
    warm = system["coldStartBaseline"]
    if not system["coldStartCost"]:
        return None
    if not warm:
        return "No run with these filters ever had a warm start to measure against."
    starts = pluralize(warm["runs"], "warm start")
    caveat = " That is too few to rely on." * (warm["runs"] < MIN_WARM_STARTS)
    if warm["isInRange"]:
        return f"Measured against this range's {starts}.{caveat}"
    days = (
        f"on {warm['to']}" if warm["from"] == warm["to"] else f"from {warm['from']} to {warm['to']}"
    )
    return (
        "This range has too few warm starts, so cold starts are measured against the latest ones:"
        f" {starts} {days}.{caveat}"
    )


def _cold_start_caveat(system: System, cost: ColdStartCost) -> str:
    warm = system["coldStartBaseline"]
    if warm and warm["runs"] < MIN_WARM_STARTS:
        return f"against only {pluralize(warm['runs'], 'warm start')}"
    return f"from only {pluralize(cost['runs'], 'run')}" * (cost["runs"] < MIN_WARM_STARTS)
