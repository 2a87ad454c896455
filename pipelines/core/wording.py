"""Figures and words as people read them, the same in the terminal and on the pages."""

from collections.abc import Mapping

from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.vocabulary import (
    ERROR_TYPES,
    EVERY_AGENT,
    NOT_RECORDED,
    OTHER_ERROR_TYPES,
    OUTCOMES,
    SETUP_REASONS,
    STATES,
    WORKSPACES,
)

NO_DATA = "no data"
TILE_TITLES = {
    "runSuccessRate": "Run success rate",
    "warmStartShare": "Warm-start share",
    "lostAtSetup": "Lost at setup",
    "reviewsWithVerdict": "Reviews with a verdict",
}
CLASS_TITLES = {"defect": "Defect", "failure": "Failure", "design": "By design"}
VERDICT_TITLES = {
    "approved": "Approved",
    "changes_requested": "Changes requested",
    "commented": "Commented",
}
TOKEN_TITLES = {
    "inputTokens": "Input",
    "outputTokens": "Output",
    "cacheReadTokens": "Cache read",
    "cacheWriteTokens": "Cache write",
}
FAILED_WRITES_NOTE = "A row that is dropped after the store accepted it cannot be seen."

LABELS = {
    **STATES,
    **OUTCOMES,
    **WORKSPACES,
    **SETUP_REASONS,
    **ERROR_TYPES,
    **OTHER_ERROR_TYPES,
    **VERDICT_TITLES,
}


def label(word: str) -> str:
    return LABELS.get(word, word)


def number(value: float | None) -> str:
    return NO_DATA if value is None else f"{value:,}"


def dollars(value: float | None) -> str:
    if value is None:
        return NO_DATA
    return f"${value:,.2f}" if value >= 0.01 or not value else f"${value:.4f}"


def moment(instant: str | None) -> str:
    """An ISO 8601 time of the report, to the minute."""
    return f"{instant[:10]} {instant[11:16]} UTC" if instant else NO_DATA


def percent(ratio: float | None) -> str:
    return NO_DATA if ratio is None else f"{ratio:.1%}"


def duration(milliseconds: float | None) -> str:
    """The two largest units, such as ``9m 05s``."""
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


def sampling_notice(report: Json) -> str | None:
    if report["maxSampleInterval"] == 1:
        return None
    return (
        f"Some rows are sampled, standing for up to {report['maxSampleInterval']:,} runs each,"
        " so these figures are estimates."
    )


def chosen_filters(report: Json) -> str:
    return filters_in_words(report["filters"], report["names"])


def filters_in_words(filters: Mapping[str, str | None], names: Mapping[str, str]) -> str:
    return ", ".join(
        "all agents"
        if (key, value) == ("agent", EVERY_AGENT)
        else f"{key} {f'{names[value]} ({value})' if value in names else value}"
        for key, value in filters.items()
        if value
    )


def cold_start_notice(system: Json) -> str | None:
    """Says so when a cold start is not measured against the range's own warm starts."""
    warm = system["coldStartBaseline"]
    if not system["coldStartCost"] or (warm and warm["isInRange"]):
        return None
    if not warm:
        return "No run with these filters ever had a warm start to measure against."
    days = (
        f"on {warm['to']}" if warm["from"] == warm["to"] else f"from {warm['from']} to {warm['to']}"
    )
    return (
        "This range has no warm start, so cold starts are measured against the latest ones:"
        f" {counted(warm['runs'], 'warm start')} {days}."
    )


def other_agents(report: Json) -> str | None:
    """So that one agent's figures do not pass for the whole team's."""
    span, chosen = report["range"], report["filters"]["agent"]
    others = [
        entry
        for entry in report["available"]
        if chosen not in (EVERY_AGENT, entry["agent"])
        and entry["from"] <= span["to"]
        and entry["to"] >= span["from"]
    ]
    return f"This leaves out {counted(len(others), 'other agent')}." if others else None


def tiles_of(report: Json) -> list[str]:
    """The shares that the report's runs can have."""
    needs = {
        "warmStartShare": "workspaces",
        "lostAtSetup": "workspaces",
        "reviewsWithVerdict": "verdicts",
    }
    return [key for key in TILE_TITLES if key not in needs or report["has"][needs[key]]]


def is_recorded(entries: list[Json], key: str) -> bool:
    return any(entry[key] != NOT_RECORDED for entry in entries)


def cost_notice(cost: Json) -> str | None:
    """Where the dollars come from."""
    sources = {
        "stated": "stated by the agents",
        "setting": "from your prices",
        "list": "from the bundled price list",
    }
    parts = [f"{dollars(v)} {sources[key]}" for key, v in cost["byBasis"].items() if v is not None]
    if not parts:
        return None
    return f"Of the cost: {', '.join(parts)}. It is no bill: Claude Code too states list prices."


def left_out(count: int, noun: str) -> str:
    return f"leaves out {counted(count, noun)} with no cost" if count else ""


def pull_request_counts(counts: Json) -> str:
    return (
        f"{counts['opened']:,} opened, {counts['merged']:,} merged and {counts['closedUnmerged']:,}"
        f" closed unmerged in this range, of {counts['loaded']:,} loaded"
        f" ({counts['loadedMerged']:,} merged)."
    )


def unattributed_notice(data: Json) -> str | None:
    if not data["unattributedTokens"]:
        return None
    return (
        f"{data['unattributedTokens']:,} tokens belong to no known run yet, and are in no figure."
    )
