"""The Compare tab."""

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
    FEWEST_RUNS,
    TITLES,
    Compared,
    ComparedMetric,
    name_of,
)
from pipelines.report.figures import Rows
from pipelines.report.scope import Scope

PATH = "/metrics/compare"
_TONES = {"better": "success", "worse": "error", "unclear": "cancellation"}
# How each metric is shown, and how a list is narrowed to the runs behind it.
_METRICS: dict[ComparedMetric, tuple[Formatter, dict[str, str]]] = {
    "runSuccessRate": (percent, {"ending": "any"}),
    "p50Ms": (duration, {"outcome": "success"}),
    "dollarsPerSuccess": (dollars, {"sort": "-cost"}),
}
_TOO_FEW = (
    "It takes two. Widen the range, or compare by another label."
    " `closeout refresh PATH --set version=2` gives runs a version."
)
_METHOD = (
    "The dot is B less A, the bar its 95% interval, and the upright line no difference. A verdict"
    " needs more than a bar that clears the line, since three are given at once. Runs of one pull"
    " request or conversation count as related. Whatever else differs between the two, such as"
    " the week in which they ran, is part of the difference."
)


def compare_page(
    found: Comparison | None, by: str, values: Rows, scope: Scope, links: Links
) -> Page:
    subtitle = range_in_words(scope.span, scope.time_zone)
    choosing = _values(found, by, values, scope, links)
    if found is None:
        return Page("compare", "Compare", subtitle, cards=[choosing])
    differences = _differences(found, links, Note(_METHOD))
    return Page("compare", "Compare", subtitle, (), [differences, choosing], [_banner(found)])


def differences_page(found: Comparison, names: Mapping[str, str]) -> Page:
    """For the terminal."""
    chosen = filters_in_words(found["filters"], names, labels=found["labels"])
    title = heading(found["range"], found["timeZone"], chosen)
    return Page("compare", title, "", (), [_differences(found, NO_LINKS)], [_banner(found)])


def _banner(found: Comparison) -> Banner:
    if verdicts := {found[metric]["verdict"] for metric in TITLES} - {"unclear"}:
        return Banner("warning" if "worse" in verdicts else "recovered", found["summary"])
    return Banner("info", found["summary"])


def _differences(found: Comparison, links: Links, *notes: Note) -> Card:
    sides = (f"{side.upper()}: {name_of(found[side])}" for side in ("a", "b"))
    headers = ["Figure", "Verdict", *sides, "Difference", "95% interval"]
    table = Table(headers, [_row(found, metric, links) for metric in TITLES], 2, stacks=True)
    return Card("differences", "B against A", _basis(found), [table, *notes], True)


def _row(found: Comparison, metric: ComparedMetric, links: Links) -> list[Cell | str]:
    compared, drawn = found[metric], None
    tone, (show, narrowing) = _TONES[compared["verdict"]], _METRICS[metric]
    interval = " to ".join(_signed(metric, end) for end in compared["interval"] or []) or NO_DATA
    if compared["interval"] and compared["difference"] is not None:
        low, high = compared["interval"]
        reach = 1.1 * max(abs(low), abs(high))
        drawn = (low / reach, compared["difference"] / reach, high / reach)

    def figure(side: Literal["a", "b"]) -> Cell:
        """Only a figure without the weighting can be found again in a list of runs."""
        href = links.narrowed(found["by"], found[side]["value"]).runs(**narrowing)
        fair, plain = (show(one[side]) for one in (compared, compared["plain"]))
        rows = pluralize(compared["runsA" if side == "a" else "runsB"], "run")
        if fair == plain:
            return Cell(fair, href, f"from {rows}")
        return Cell(fair, note=f"from {rows}", basis=Cell(f"{plain} unweighted", href))

    return [
        TITLES[metric],
        Cell(compared["verdict"].title(), note=_remarks(metric, compared), tone=tone),
        figure("a"),
        figure("b"),
        _signed(metric, compared["difference"]),
        Cell(interval, tone=tone if drawn else None, interval=drawn),
    ]


def _values(found: Comparison | None, by: str, values: Rows, scope: Scope, links: Links) -> Card:
    chosen = {"a": found["a"]["value"], "b": found["b"]["value"]} if found else {}

    def choice(side: str, other: str, value: str) -> Cell:
        if chosen.get(side) == value:
            return Cell(f"Is {side.upper()}")
        others = (row["value"] for row in values if row["value"] != value)
        partner = chosen.get(other) if chosen.get(other) != value else chosen[side]
        pair = {side: value, other: partner or next(others, None)}
        return Cell(f"Take as {side.upper()}", links.to(PATH, by=by, **pair))

    columns: Columns[Json] = {
        "Value": lambda row: Cell(row["value"]),
        "Mostly of agent": lambda row: Cell(row["agent"]),
        "First run in the range": lambda row: Cell(
            format_time(iso(row["first_at"]), scope.time_zone)
        ),
        "Runs": lambda row: Cell(number(row["runs"]), links.narrowed(by, row["value"]).runs()),
        "A": lambda row: choice("a", "b", row["value"]),
        "B": lambda row: choice("b", "a", row["value"]),
    }
    empty = "No run in this view."
    table = Table.of(values, columns, texts=3, empty=empty, fold_after=ROWS_UNFOLDED, stacks=True)
    subtitle = "Choose two." if len(values) > 1 else _TOO_FEW
    return Card("values", f"Values of {by}", subtitle, [table], True)


def _signed(metric: ComparedMetric, value: float | None) -> str:
    if value is None:
        return NO_DATA
    size = abs(value)
    text = f"{size * 100:.1f} points" if metric == "runSuccessRate" else _METRICS[metric][0](size)
    return ("+" if value > 0 else "\N{MINUS SIGN}" if value < 0 else "") + text


def _remarks(metric: ComparedMetric, compared: Compared) -> str:
    """Why it is unclear, and what the mix of repositories did."""
    plain, said = compared["plain"], []
    if compared["difference"] is None:
        return "One side has no run that this figure can rest on."
    if compared["sharesNoRepository"]:
        return "The two share no repository, so this difference may be that of their repositories."
    if min(compared["runsA"], compared["runsB"]) < FEWEST_RUNS:
        said.append(f"A verdict needs {FEWEST_RUNS} runs a side.")
    if more := compared["moreRuns"]:
        said.append(f"About {pluralize(more, 'more run')} would settle a difference of this size.")
    if compared["mixChangesVerdict"]:
        said.append(
            "The mix of repositories changes the verdict: taken plainly, the difference is"
            f" {_signed(metric, plain['difference'])}, and {plain['verdict']}."
        )
    return " ".join(said)


def _basis(comparison: Comparison) -> str:
    """Which runs the figures rest on."""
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
