"""Format figures and labels, in the same way for the terminal and the dashboard."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from pipelines.core.text import pluralize
from pipelines.core.vocabulary import (
    ERROR_TYPES,
    OTHER_ERROR_TYPES,
    OUTCOMES,
    SETUP_REASONS,
    STATES,
    WORKSPACES,
)
from pipelines.core.zones import UTC_ZONE

NO_DATA = "no data"
VERDICT_TITLES = {
    "approved": "Approved",
    "changes_requested": "Changes requested",
    "commented": "Commented",
}

LABELS = {
    **STATES,
    **OUTCOMES,
    **WORKSPACES,
    **SETUP_REASONS,
    **ERROR_TYPES,
    **OTHER_ERROR_TYPES,
    **VERDICT_TITLES,
}


def label(value: str) -> str:
    """Return the display label of a vocabulary value, or the value itself if it has none."""
    return LABELS.get(value, value)


def number(value: float | None) -> str:
    return NO_DATA if value is None else f"{value:,}"


def dollars(value: float | None) -> str:
    if value is None:
        return NO_DATA
    return f"${value:,.2f}" if value >= 0.01 or not value else f"${value:.4f}"


def format_time(instant: str | None, zone: str = UTC_ZONE) -> str:
    """Format an ISO 8601 time in the zone, to the minute."""
    if not instant:
        return NO_DATA
    at = datetime.fromisoformat(instant)
    return f"{at.replace(tzinfo=at.tzinfo or UTC).astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M %Z}"


def percent(ratio: float | None) -> str:
    return NO_DATA if ratio is None else f"{ratio:.1%}"


def duration(milliseconds: float | None) -> str:
    """Format a duration in its two largest units, such as ``9m 05s``."""
    if milliseconds is None:
        return NO_DATA
    if milliseconds < 0:
        return f"-{duration(-milliseconds)}"
    if 0 < milliseconds < 1000:
        return f"{milliseconds:.0f}ms"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours:,}h {minutes:02}m"
    return f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def hours(value: float | None) -> str:
    """Format a number of hours, such as ``3d 4h``."""
    if value is None:
        return NO_DATA
    if value < 1:
        return f"{round(value * 60)}m"
    if value < 48:
        return duration(value * 3_600_000)
    days, rest = divmod(round(value), 24)
    return f"{days:,}d {rest}h"


def join_present(separator: str, *parts: str | None) -> str:
    """Join the parts that are not empty."""
    return separator.join(filter(None, parts))


def unattributed_notice(data: Mapping[str, Any]) -> str | None:
    """Return a notice of the tokens that belong to no run, or None if there are none."""
    if not data["unattributedTokens"]:
        return None
    return (
        f"{data['unattributedTokens']:,} tokens belong to no known run. They are in the spend"
        " totals, but not in per-run figures."
    )


def unpriced_note(count: int, noun: str) -> str:
    return f"leaves out {pluralize(count, noun)} with no cost" if count else ""


def coverage_note(part: int, whole: int, noun: str) -> str:
    """Return a note such as "from 8 of 10 runs" if a figure covers only some runs."""
    return f"from {part:,} of {whole:,} {noun}" if 0 < part < whole else ""


def spend_caveat(unpriced_tokens: int, unpriced_runs: int, no_run: Mapping[str, Any] | None) -> str:
    """Describe what a dollar total leaves out, and how much of it belongs to no run."""
    unpriced = f"{pluralize(unpriced_tokens, 'token')} unpriced" if unpriced_tokens else None
    spent = no_run["dollars"] if no_run else None
    included = f"includes {dollars(spent)} with no run" if spent else None
    return join_present("; ", unpriced_note(unpriced_runs, "run"), unpriced, included)


def state_counts(data: Mapping[str, Any]) -> str:
    states = ", ".join(f"{n:,} {key}" for key, n in data.items() if key in STATES and n) or "none"
    return f"Runs by state: {states}; {pluralize(data['conflicts'], 'conflict')}."
