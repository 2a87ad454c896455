"""The Compare tab."""

from typing import Literal

from pipelines.core.text import counted
from pipelines.core.times import iso
from pipelines.core.wording import moment, number
from pipelines.report.aggregates import Rows
from pipelines.report.comparing import wording
from pipelines.report.scope import Scope
from pipelines.report.shapes.comparison import ComparedMetric, Comparison
from pipelines.web.links import Links
from pipelines.web.pages.common import ROWS_UNFOLDED
from pipelines.web.widgets import Banner, Card, Cell, Note, Page, Table

PATH = "/metrics/compare"
_TONES = {"better": "success", "worse": "error", "unclear": "cancellation"}
_BEHIND: dict[ComparedMetric, dict[str, str]] = {
    "runSuccessRate": {"ending": "any"},
    "p50Ms": {"outcome": "success"},
    "dollarsPerSuccess": {"sort": "-cost"},
}
_METHOD = (
    "The dot is B less A, the bar its 95% interval, and the upright line no difference. A verdict"
    " needs more than a bar that clears the line, since three are given at once. Runs of one pull"
    " request or conversation count as related. Whatever else differs between the two, such as"
    " the week in which they ran, is part of the difference."
)


def compare_page(
    found: Comparison | None, by: str, values: Rows, scope: Scope, links: Links
) -> Page:
    subtitle = f"{scope.span['from']} to {scope.span['to']}, {scope.time_zone}."
    choosing = _values(found, by, values, scope, links)
    if found is None:
        return Page("compare", "Compare", subtitle, cards=[choosing])
    verdicts = {found[metric]["verdict"] for metric in wording.TITLES} - {"unclear"}
    banner = Banner("info", found["summary"])
    if verdicts:
        banner = Banner("warning" if "worse" in verdicts else "recovered", found["summary"])
    headers = [
        "Figure",
        "Verdict",
        *(f"{s.upper()}: {wording.name_of(found[s])}" for s in ("a", "b")),
    ]
    table = Table(
        [*headers, "Difference", "95% interval"],
        [_row(found, metric, links) for metric in wording.TITLES],
        texts=2,
        stacks=True,
    )
    card = Card("differences", "B against A", wording.basis(found), [table, Note(_METHOD)], True)
    return Page("compare", "Compare", subtitle, cards=[card, choosing], banners=[banner])


def _row(found: Comparison, metric: ComparedMetric, links: Links) -> list[Cell | str]:
    compared, drawn = found[metric], None
    tone = _TONES[compared["verdict"]]
    if compared["interval"] and compared["difference"] is not None:
        low, high = compared["interval"]
        reach = 1.1 * max(abs(low), abs(high))
        drawn = (low / reach, compared["difference"] / reach, high / reach)

    def figure(side: Literal["a", "b"]) -> Cell:
        """Only a figure without the weighting can be found again in a list of runs."""
        href = links.narrowed(found["by"], found[side]["value"]).runs(**_BEHIND[metric])
        fair, plain = (wording.SHOW[metric](one[side]) for one in (compared, compared["plain"]))
        rows = counted(compared["runsA" if side == "a" else "runsB"], "run")
        if fair == plain:
            return Cell(fair, href, f"from {rows}")
        return Cell(fair, note=f"from {rows}", basis=Cell(f"{plain} unweighted", href))

    return [
        wording.TITLES[metric],
        Cell(compared["verdict"].title(), note=wording.remarks(metric, compared), tone=tone),
        figure("a"),
        figure("b"),
        wording.signed(metric, compared["difference"]),
        Cell(wording.interval(metric, compared), tone=tone if drawn else None, interval=drawn),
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

    rows = [
        [
            Cell(row["value"]),
            Cell(row["agent"]),
            Cell(moment(iso(row["first_at"]), scope.time_zone)),
            Cell(number(row["runs"]), links.narrowed(by, row["value"]).runs()),
            choice("a", "b", row["value"]),
            choice("b", "a", row["value"]),
        ]
        for row in values
    ]
    headers = ["Value", "Mostly of agent", "First run in the range", "Runs", "A", "B"]
    table = Table(headers, rows, 3, "No run in this view.", fold_after=ROWS_UNFOLDED, stacks=True)
    subtitle = (
        "Choose two."
        if len(values) > 1
        else "It takes two. Widen the range, or compare by another"
        " label. `closeout refresh PATH --set version=2` gives runs a version."
    )
    return Card("values", f"Values of {by}", subtitle, [table], True)
