"""The Compare tab: the success rate, duration and cost of two versions or models."""

from collections.abc import Mapping
from typing import Literal

from pipelines.answers.cells import ROWS_UNFOLDED
from pipelines.answers.charts import Formatter
from pipelines.answers.links import NO_LINKS, Links
from pipelines.answers.selection import filters_in_words, heading, range_in_words
from pipelines.answers.widgets import Banner, Card, Cell, Columns, Note, Page, Table
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.times import iso
from pipelines.core.wording import NO_DATA, dollars, duration, format_time, number, percent
from pipelines.report.comparing.comparison import Comparison
from pipelines.report.comparing.verdicts import (
    MIN_RUNS,
    TITLES,
    Compared,
    ComparedMetric,
    name_of,
)
from pipelines.report.figures import Rows
from pipelines.report.scope import Scope

PATH = "/metrics/compare"
_TONES = {"better": "success", "worse": "error", "unclear": "cancellation"}
# How each metric is shown, and the filters that list its runs.
_METRICS: dict[ComparedMetric, tuple[Formatter, dict[str, str]]] = {
    "runSuccessRate": (percent, {"ending": "any"}),
    "p50Ms": (duration, {"outcome": "success"}),
    "dollarsPerSuccess": (dollars, {"sort": "-cost"}),
}
_TOO_FEW = (
    "A comparison needs two values. Widen the range, or compare by another label."
    " `closeout refresh PATH --set version=2` gives runs a version."
)
_METHOD = (
    "The dot is B minus A, the bar is its 95% interval, and the vertical line marks no difference."
    " Three figures are tested at once, so a bar that just clears the line is not enough for a"
    " verdict. Runs of one pull request or conversation count as related. Anything else that"
    " differs between A and B, such as the week they ran in, also affects the result."
)


def compare_page(
    comparison: Comparison | None, by: str, values: Rows, scope: Scope, links: Links
) -> Page:
    subtitle = range_in_words(scope.span, scope.time_zone)
    picker = _values_card(comparison, by, values, scope, links)
    if comparison is None:
        return Page("compare", "Compare", subtitle, cards=[picker])
    differences = _differences_card(comparison, links, Note(_METHOD))
    return Page("compare", "Compare", subtitle, (), [differences, picker], [_banner(comparison)])


def differences_page(comparison: Comparison, names: Mapping[str, str]) -> Page:
    """Build the comparison for the terminal."""
    chosen = filters_in_words(comparison["filters"], names, labels=comparison["labels"])
    title = heading(comparison["range"], comparison["timeZone"], chosen)
    return Page(
        "compare", title, "", (), [_differences_card(comparison, NO_LINKS)], [_banner(comparison)]
    )


def _banner(comparison: Comparison) -> Banner:
    if verdicts := {comparison[metric]["verdict"] for metric in TITLES} - {"unclear"}:
        return Banner("warning" if "worse" in verdicts else "recovered", comparison["summary"])
    return Banner("info", comparison["summary"])


def _differences_card(comparison: Comparison, links: Links, *notes: Note) -> Card:
    sides = (f"{side.upper()}: {name_of(comparison[side])}" for side in ("a", "b"))
    headers = ["Figure", "Verdict", *sides, "Difference", "95% interval"]
    table = Table(headers, [_row(comparison, metric, links) for metric in TITLES], 2, stacks=True)
    return Card("differences", "B against A", _describe_runs(comparison), [table, *notes], True)


def _row(comparison: Comparison, metric: ComparedMetric, links: Links) -> list[Cell | str]:
    compared, interval_bar = comparison[metric], None
    tone, (show, filters) = _TONES[compared["verdict"]], _METRICS[metric]
    interval = " to ".join(_signed(metric, end) for end in compared["interval"] or []) or NO_DATA
    if compared["interval"] and compared["difference"] is not None:
        low, high = compared["interval"]
        reach = 1.1 * max(abs(low), abs(high))
        interval_bar = (low / reach, compared["difference"] / reach, high / reach)

    def figure(side: Literal["a", "b"]) -> Cell:
        """Link only an unweighted figure, since a list of runs cannot reproduce the other."""
        href = links.narrowed(comparison["by"], comparison[side]["value"]).runs(**filters)
        weighted, plain = (show(figures[side]) for figures in (compared, compared["plain"]))
        rows = pluralize(compared["runsA" if side == "a" else "runsB"], "run")
        if weighted == plain:
            return Cell(weighted, href, f"from {rows}")
        return Cell(weighted, note=f"from {rows}", basis=Cell(f"{plain} unweighted", href))

    return [
        TITLES[metric],
        Cell(compared["verdict"].title(), note=_remarks(metric, compared), tone=tone),
        figure("a"),
        figure("b"),
        _signed(metric, compared["difference"]),
        Cell(interval, tone=tone if interval_bar else None, interval=interval_bar),
    ]


def _values_card(
    comparison: Comparison | None, by: str, values: Rows, scope: Scope, links: Links
) -> Card:
    chosen = {"a": comparison["a"]["value"], "b": comparison["b"]["value"]} if comparison else {}

    def choice(side: str, other: str, value: str) -> Cell:
        if chosen.get(side) == value:
            return Cell(f"Is {side.upper()}")
        others = (row["value"] for row in values if row["value"] != value)
        partner = chosen.get(other) if chosen.get(other) != value else chosen[side]
        pair = {side: value, other: partner or next(others, None)}
        return Cell(f"Use as {side.upper()}", links.to(PATH, by=by, **pair))

    columns: Columns[Json] = {
        "Value": lambda row: Cell(row["value"]),
        "Main agent": lambda row: Cell(row["agent"]),
        "First run in the range": lambda row: Cell(
            format_time(iso(row["first_at"]), scope.time_zone)
        ),
        "Runs": lambda row: Cell(number(row["runs"]), links.narrowed(by, row["value"]).runs()),
        "A": lambda row: choice("a", "b", row["value"]),
        "B": lambda row: choice("b", "a", row["value"]),
    }
    empty = "No run in this view."
    table = Table.of(
        values, columns, text_columns=3, empty=empty, fold_after=ROWS_UNFOLDED, stacks=True
    )
    subtitle = "Choose two." if len(values) > 1 else _TOO_FEW
    return Card("values", f"Values of {by}", subtitle, [table], True)


def _signed(metric: ComparedMetric, value: float | None) -> str:
    if value is None:
        return NO_DATA
    size = abs(value)
    text = f"{size * 100:.1f} points" if metric == "runSuccessRate" else _METRICS[metric][0](size)
    return ("+" if value > 0 else "\N{MINUS SIGN}" if value < 0 else "") + text


def _remarks(metric: ComparedMetric, compared: Compared) -> str:
    """Explain an unclear verdict, and any effect of the mix of repositories."""
    plain, remarks = compared["plain"], []
    if compared["difference"] is None:
        return "One side has no run with data for this figure."
    if compared["sharesNoRepository"]:
        return "The two share no repository, so this difference may be that of their repositories."
    if min(compared["runsA"], compared["runsB"]) < MIN_RUNS:
        remarks.append(f"A verdict needs {MIN_RUNS} runs a side.")
    if more := compared["moreRuns"]:
        remarks.append(
            f"About {pluralize(more, 'more run')} would settle a difference of this size."
        )
    if compared["mixChangesVerdict"]:
        remarks.append(
            "The mix of repositories changes the verdict: without weighting, the difference is"
            f" {_signed(metric, plain['difference'])}, and {plain['verdict']}."
        )
    return " ".join(remarks)


def _describe_runs(comparison: Comparison) -> str:
    """Say which runs were compared, and how they were weighted."""
    a, b, shared = comparison["a"], comparison["b"], comparison["sharedRepositories"]
    runs = f"{pluralize(a['runs'], 'run')} of {name_of(a)}, and {b['runs']:,} of {name_of(b)}."
    if a["agents"] != b["agents"] and comparison["by"] != "agent":
        agents = " against ".join(", ".join(side["agents"][:5]) for side in (a, b))
        runs += f" They are not of the same agents ({agents}), which may be the real difference."
    if not shared:
        return runs
    elsewhere = a["runsElsewhere"] + b["runsElsewhere"]
    left_out = f" That leaves out {pluralize(elsewhere, 'run')} on others." if elsewhere else ""
    return f"{runs} Each repository that both ran on has the same weight on both sides.{left_out}"
