"""Filters whose value no run ever had, and what the reader may have meant."""

from collections.abc import Mapping
from difflib import get_close_matches

from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED
from pipelines.report.aggregates import Aggregates
from pipelines.report.shapes.report import UnknownFilter

MOST_SUGGESTIONS = 3
_MOST_COMPARED = 5000
_VALUES = f"""
    select chosen from {{}} group by chosen
    order by chosen = $typed desc, count(*) desc, chosen limit {_MOST_COMPARED}
"""


def unknown_filters(aggregates: Aggregates, names: Mapping[str, str]) -> list[UnknownFilter]:
    """It reads the whole history, so ask only when a view is empty."""
    scope, unknown = aggregates.scope, list[UnknownFilter]()
    everything = aggregates.of(scope.unfiltered().history_until(aggregates.clock))
    for name, typed in (*scope.filters.items(), *scope.labels):
        if not isinstance(typed, str) or typed in (EVERY_AGENT, NOT_RECORDED):
            continue
        rows = everything.ask(_VALUES.format("scoped_runs"), name, typed=typed)
        rows += everything.ask_without_run(_VALUES.format("scoped_spend"), name, typed=typed)
        known = [row["chosen"] for row in rows if row["chosen"] != NOT_RECORDED]
        if typed not in known:
            similar = _similar(typed.lower(), known, names)
            unknown.append({"name": name, "value": typed, "suggestions": similar})
    return unknown


def _similar(typed: str, known: list[str], names: Mapping[str, str]) -> list[str]:
    spellings = {
        text.lower(): value for value in known for text in (value, names.get(value, value))
    }
    close = get_close_matches(typed, spellings, MOST_SUGGESTIONS, cutoff=0.7)
    holding = [text for text in spellings if typed in text]
    return list(dict.fromkeys(spellings[text] for text in (*close, *holding)))[:MOST_SUGGESTIONS]
