"""Describes the chosen range and filters, and the runs that they leave out."""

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
    """Return the first line of a report in the terminal."""
    return f"{span['from']} to {span['to']} ({zone}), {filters}."


def chosen_filters(report: Report) -> str:
    return filters_in_words(report["filters"], report["names"], labels=report["labels"])


def filters_in_words(
    filters: Filters,
    names: Mapping[str, str],
    keys: Iterable[FilterName] = FILTERS,
    labels: Iterable[LabelFilter] = (),
) -> str:
    phrases = [
        "all agents"
        if (key, value) == ("agent", EVERY_AGENT)
        else f"{key} {f'{names[value]} ({value})' if value in names else value}"
        for key in keys
        if (value := filters[key])
    ]
    values_by_label: dict[str, list[str]] = {}
    for label in labels:
        values_by_label.setdefault(label["name"], []).append(label["value"])
    return ", ".join(
        [*phrases, *(f"{name} {' or '.join(v)}" for name, v in values_by_label.items())]
    )


def other_agents(report: Report) -> str | None:
    """Say how many agents the filter omits, so one agent is not mistaken for the team."""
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
    """Say how many runs the range omits, so a week is not mistaken for all time."""
    agent, *others = report["filters"].values()
    if any(others) or report["labels"] or report["allTime"]["from"] >= report["range"]["from"]:
        return None
    total = sum(
        entry["runs"] for entry in report["available"] if agent in (EVERY_AGENT, entry["agent"])
    )
    outside = total - report["usage"]["runs"]
    return f"This range leaves out {outside:,} of {pluralize(total, 'run')}." if outside else None


def unknown_filter_notice(unknown: UnknownFilter) -> str:
    notice = f"No run has the {unknown['name']} {unknown['value']}."
    similar = unknown["suggestions"]
    return f"{notice} Did you mean {' or '.join(similar)}?" if similar else notice


def suggestion_banners(unknown: Sequence[UnknownFilter], links: Links, path: str) -> list[Banner]:
    def offers(name: str, values: list[str]) -> list[Cell]:
        return [Cell(f"Show {value}", links.narrowed(name, value).to(path)) for value in values]

    return [
        Banner(
            "info", unknown_filter_notice(entry), links=offers(entry["name"], entry["suggestions"])
        )
        for entry in unknown
    ]
