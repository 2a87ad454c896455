"""The System health tab: that something happened, why, and what it cost."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from pipelines.answers.charts import chart
from pipelines.answers.common import change, count_row, figure, report_page, tone
from pipelines.answers.links import Links
from pipelines.answers.periods import Period, interval_choices, periods, unit_of
from pipelines.answers.widgets import Card, Cell, Note, Page, Rows, Series, Table, Tile
from pipelines.core.settings import ReasonClass
from pipelines.core.text import counted
from pipelines.core.vocabulary import NOT_RECORDED, WORKSPACES
from pipelines.core.wording import duration, label, number, percent
from pipelines.report import wording
from pipelines.report.cold_starts import FEWEST_STARTS
from pipelines.report.ratios import SUCCESS_RATE
from pipelines.report.shapes.alerts import Metric
from pipelines.report.shapes.report import Report
from pipelines.report.shapes.system import ColdStartCost, Health, System, TileKey, WorkspaceTiming

_DailyShare = Literal["warmStartShare", "runSuccessRate"]
# Each tile's colour, what a rise means, and how its good and its total are narrowed to runs.
_TILES: dict[TileKey, tuple[str, str, dict[str, str], str]] = {
    "runSuccessRate": ("success", "better", {"outcome": "success"}, "recorded, not cancelled"),
    "warmStartShare": ("resident", "better", {"start": "warm"}, "warm and cold starts"),
    "lostAtSetup": ("none", "worse", {"workspace": "none"}, "runs"),
    "reviewsWithVerdict": ("volume", "better", {"verdict": "any"}, "runs"),
}
_OUT_OF = {"warmStartShare": {"start": "any"}, "runSuccessRate": {"ending": "any"}}
# The kinds of bad data that make each share look better than it is.
_ALSO_MARKED: dict[_DailyShare, list[Metric]] = {
    "warmStartShare": ["quarantinedShare"],
    "runSuccessRate": ["outcomeRecordedShare"],
}
_CLASS_TITLES: dict[ReasonClass, str] = {
    "defect": "Defect",
    "failure": "Failure",
    "design": "By design",
}


def health_page(report: Report, links: Links) -> Page:
    actions = interval_choices(report, links, "/metrics/health")
    system, links = report["system"], links.pinned_to(report["range"])
    successes = _daily_share(report, "runSuccessRate", "Cancelled runs are left out.", links)
    tiles = [_tile(report, key, links) for key in wording.tiles_of(report)]
    if report["has"]["workspaces"]:
        of_what = "Of runs that asked for a warm start and got a workspace."
        cards = [
            _daily_share(report, "warmStartShare", of_what, links),
            _workspaces_by_day(report, links),
            _setup_reasons(system, links),
            _cold_start_cost(system, links),
            _error_types(system, links),
            successes,
            _outcomes(report, links),
            completeness_card(system, links),
        ]
    else:
        cards = [
            replace(successes, is_wide=True),
            _outcomes(report, links),
            _error_types(system, links),
        ]
        tiles += _outcome_tiles(system["outcomes"], links)[: 4 - len(tiles)]
    page = Page("health", "System health", "", tiles, cards, actions=actions)
    return report_page(page, report, links, "/metrics/health")


def _outcome_tiles(outcomes: dict[str, int], links: Links) -> list[Tile]:
    wrong = sorted(outcomes.keys() - {*SUCCESS_RATE.counted, *SUCCESS_RATE.left_out})
    counts = ", ".join(f"{label(word).lower()}: {number(outcomes[word])}" for word in wrong)
    return [
        Tile(
            "wentWrong",
            "Went wrong",
            number(sum(outcomes[word] for word in wrong)),
            counts or "no errors, failures or timeouts",
            links.runs(ending="bad"),
            tone="error",
        ),
        *(
            Tile(
                key,
                title,
                number(outcomes.get(word, 0)),
                detail,
                links.runs(outcome=word),
                tone=tone(word),
            )
            for key, word, title, detail in (
                ("cancelled", "cancellation", "Cancelled", "stopped by someone"),
                ("noOutcome", NOT_RECORDED, "No outcome", "left without an ending"),
            )
        ),
    ]


def _tile(report: Report, key: TileKey, links: Links) -> Tile:
    tile, (colour, up_is, narrowing, of_what) = report["system"]["tiles"][key], _TILES[key]
    unclassified = Cell(
        f"{number(report['system']['unclassified'])} unclassified",
        links.runs(errorType="unclassified"),
    )
    return Tile(
        key,
        wording.TILE_TITLES[key],
        percent(tile["ratio"]),
        f"{number(tile['good'])} of {number(tile['total'])} {of_what}",
        links.runs(**narrowing),
        change(report, key, is_share=True, up_is=up_is),
        aside=unclassified if key == "runSuccessRate" and report["has"]["workspaces"] else None,
        tone=colour,
    )


def _daily_share(report: Report, key: _DailyShare, subtitle: str, links: Links) -> Card:
    title, (colour, _, narrowing, _) = wording.TILE_TITLES[key], _TILES[key]
    data = [
        period.datum(
            [tile["ratio"]],
            key,
            *_ALSO_MARKED[key],
            href=period.links.runs(**_OUT_OF[key]),
            hrefs=[period.links.runs(**narrowing)],
            detail=f"{number(tile['good'])} of {number(tile['total'])}" if tile["total"] else "",
        )
        for period, entry in _by_period(report, links)
        for tile in [entry[key]]
    ]
    drawn = chart(
        "line",
        unit_of(report).title(),
        [Series(title, colour)],
        data,
        show=percent,
        show_axis="{:.0%}".format,
        top=1,
        detail_heading="Runs",
    )
    unit = unit_of(report)
    return Card(f"{key}-by-day", f"{title} each {unit}", subtitle, [drawn], unit == "hour")


def _workspaces_by_day(report: Report, links: Links) -> Card:
    used = {entry["workspace"] for entry in report["system"]["byWorkspace"]}
    workspaces = [word for word in (*WORKSPACES, NOT_RECORDED) if word in used]
    data = [
        period.datum(
            [entry["byWorkspace"].get(word, 0) for word in workspaces],
            "lostAtSetup",
            "setupRecordedShare",
            "noRuns",
            href=period.links.runs(),
            hrefs=[period.links.runs(workspace=word) for word in workspaces],
        )
        for period, entry in _by_period(report, links)
    ]
    unit = unit_of(report)
    drawn = chart("columns", unit.title(), [Series(label(w), tone(w)) for w in workspaces], data)
    subtitle = f"Runs each {unit}, by workspace."
    return Card("workspaces-by-day", "How runs started", subtitle, [drawn], unit == "hour")


def _by_period(report: Report, links: Links) -> Iterable[tuple[Period, Health]]:
    system = report["system"]
    entries: Sequence[Health] = system["byHour"] if "byHour" in system else system["byDay"]
    return zip(periods(report, links), entries, strict=True)


def _setup_reasons(system: System, links: Links) -> Card:
    counts = [entry["runs"] for entry in system["setupReasons"]]
    tables = [
        Table(
            [title, "Runs"],
            [
                count_row(
                    Cell(
                        label(entry["reason"]), links.runs(reason=entry["reason"]), entry["reason"]
                    ),
                    entry["runs"],
                    counts,
                    f"class-{word}",
                )
                for entry in system["setupReasons"]
                if entry["class"] == word
            ],
            empty=f"{title}: none.",
            fold_after=4,
        )
        for word, title in _CLASS_TITLES.items()
    ]
    subtitle = "Why a run got a cold start, or no workspace at all."
    return Card("setup-reasons", "Setup reasons", subtitle, tables, is_wide=True, is_abreast=True)


def _cold_start_cost(system: System, links: Links) -> Card:
    def runs(entry: ColdStartCost | WorkspaceTiming) -> list[Cell]:
        word, href = entry["workspace"], links.runs(workspace=entry["workspace"], duration="known")
        return [Cell(label(word), href, tone=tone(word)), figure(entry["runs"], number, href)]

    def extra(milliseconds: float | None) -> str:
        return ("+" if (milliseconds or 0) > 0 else "") + duration(milliseconds)

    extras: Rows = [
        [
            *runs(entry),
            *(
                figure(entry[key], extra, note=_cold_start_caveat(system, entry))
                for key in ("extraReadyMs", "extraMs", "totalExtraMs")
            ),
        ]
        for entry in system["coldStartCost"]
    ]
    medians: Rows = [
        [*runs(e), duration(e["p50ReadyMs"]), duration(e["p50Ms"])] for e in system["byWorkspace"]
    ]
    return Card(
        "cold-start-cost",
        "What a cold start costs",
        "Medians, less those of a warm start. “In all” is the extra duration times the runs.",
        [
            Table(
                ["Extra", "Runs", "Time to ready", "Duration", "In all"],
                extras,
                empty="No cold starts.",
                caption=_cold_start_notice(system),
            ),
            Table(["Medians", "Runs", "Time to ready", "Duration"], medians),
        ],
    )


def _error_types(system: System, links: Links) -> Card:
    counts = [entry["runs"] for entry in system["errorTypes"]]
    rows: Rows = [
        count_row(
            Cell(label(word), links.runs(errorType=word), word), entry["runs"], counts, "error"
        )
        for entry in system["errorTypes"]
        for word in [entry["errorType"]]
    ]
    table = Table(
        ["Error type", "Runs"],
        rows,
        empty="No run in this range names an error type.",
        fold_after=7,
    )
    return Card("error-types", "Error types", "Why a run did not succeed.", [table])


def _outcomes(report: Report, links: Links) -> Card:
    system = report["system"]
    counts = list(system["outcomes"].values())
    rows: Rows = [
        count_row(Cell(label(word), links.runs(outcome=word)), runs, counts, tone(word))
        for word, runs in system["outcomes"].items()
    ]
    subtitle = "A review that requests changes is still a success." * report["has"]["verdicts"]
    return Card("outcomes", "Outcomes", subtitle, [Table(["Outcome", "Runs"], rows)])


def completeness_card(system: System, links: Links) -> Card:
    failed = system["failedWrites"] or {"run": None, "review": None}
    rows: Rows = [
        ["First fully recorded day", system["firstFullyRecordedDay"] or "none in this range"],
        [
            Cell("Runs without an outcome", links.runs(outcome=NOT_RECORDED)),
            figure(system["outcomeNotRecorded"], number, links.runs(outcome=NOT_RECORDED)),
        ],
    ]
    unwritten = [[f"{kind.title()} rows", number(failed[kind])] for kind in ("run", "review")]
    note = Note(
        "Failed writes are a running count, whatever the range."
        " A row that is dropped after the store accepted it cannot be seen."
    )
    subtitle = "What these figures may be missing."
    tables = [
        Table(["In this range", "Value"], rows),
        Table(["The store failed to write", "Rows"], unwritten),
    ]
    return Card(
        "completeness", "Completeness", subtitle, [*tables, note], is_wide=True, is_abreast=True
    )


def _cold_start_notice(system: System) -> str | None:
    """Which warm starts a cold start is measured against."""
    warm = system["coldStartBaseline"]
    if not system["coldStartCost"]:
        return None
    if not warm:
        return "No run with these filters ever had a warm start to measure against."
    starts = counted(warm["runs"], "warm start")
    doubt = " That is too few to rely on." * (warm["runs"] < FEWEST_STARTS)
    if warm["isInRange"]:
        return f"Measured against this range's {starts}.{doubt}"
    days = (
        f"on {warm['to']}" if warm["from"] == warm["to"] else f"from {warm['from']} to {warm['to']}"
    )
    return (
        "This range has too few warm starts, so cold starts are measured against the latest ones:"
        f" {starts} {days}.{doubt}"
    )


def _cold_start_caveat(system: System, cost: ColdStartCost) -> str:
    warm = system["coldStartBaseline"]
    if warm and warm["runs"] < FEWEST_STARTS:
        return f"against only {counted(warm['runs'], 'warm start')}"
    return f"from only {counted(cost['runs'], 'run')}" * (cost["runs"] < FEWEST_STARTS)
