"""The range and filters that a reader chose, in words, and what the choice leaves out."""

from collections.abc import Iterable, Mapping, Sequence

from pipelines.answers.links import Links
from pipelines.answers.widgets import Banner, Cell
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.report.choices import UnknownFilter
from pipelines.report.figures import Span
from pipelines.report.scope import FILTERS, FilterName, Filters, LabelFilter
from pipelines.report.shapes.report import Report


def range_in_words(span: Span, zone: str) -> str:
    return f"{span['from']} to {span['to']}, {zone}."


def heading(span: Span, zone: str, filters: str) -> str:
    """The first line in the terminal."""
    return f"{span['from']} to {span['to']} ({zone}), {filters}."


def chosen_filters(report: Report) -> str:
    return filters_in_words(report["filters"], report["names"], labels=report["labels"])


def filters_in_words(
    filters: Filters,
    names: Mapping[str, str],
    keys: Iterable[FilterName] = FILTERS,
    labels: Iterable[LabelFilter] = (),
) -> str:
    words = [
        "all agents"
        if (key, value) == ("agent", EVERY_AGENT)
        else f"{key} {f'{names[value]} ({value})' if value in names else value}"
        for key in keys
        if (value := filters[key])
    ]
    either: dict[str, list[str]] = {}
    for one in labels:
        either.setdefault(one["name"], []).append(one["value"])
    return ", ".join([*words, *(f"{name} {' or '.join(v)}" for name, v in either.items())])


def other_agents(report: Report) -> str | None:
    """So that one agent's figures do not pass for the whole team's."""
    span, chosen = report["range"], report["filters"]["agent"]
    others = [
        entry
        for entry in report["available"]
        if chosen not in (EVERY_AGENT, entry["agent"])
        and entry["from"] <= span["to"]
        and entry["to"] >= span["from"]
    ]
    return f"This leaves out {pluralize(len(others), 'other agent')}." if others else None


def runs_outside_notice(report: Report) -> str | None:
    """So that a week's figures do not pass for everything that was loaded."""
    agent, *others = report["filters"].values()
    if any(others) or report["labels"] or report["allTime"]["from"] >= report["range"]["from"]:
        return None
    ever = sum(one["runs"] for one in report["available"] if agent in (EVERY_AGENT, one["agent"]))
    outside = ever - report["usage"]["runs"]
    return f"This range leaves out {outside:,} of {pluralize(ever, 'run')}." if outside else None


def unknown_filter_notice(unknown: UnknownFilter) -> str:
    notice, close = f"No run has the {unknown['name']} {unknown['value']}.", unknown["suggestions"]
    return f"{notice} Did you mean {' or '.join(close)}?" if close else notice


def suggestion_banners(unknown: Sequence[UnknownFilter], links: Links, path: str) -> list[Banner]:
    def offers(name: str, values: list[str]) -> list[Cell]:
        return [Cell(f"Show {value}", links.narrowed(name, value).to(path)) for value in values]

    return [
        Banner("info", unknown_filter_notice(one), links=offers(one["name"], one["suggestions"]))
        for one in unknown
    ]
