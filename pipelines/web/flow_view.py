"""The view on the Flow tab and task pages, which keep the other tabs' range and filters."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from pipelines.answers.links import Links
from pipelines.core.times import iso
from pipelines.core.zones import day_start
from pipelines.flow.queues import QUEUES
from pipelines.flow.wording import STATISTICS
from pipelines.web.parameters import SELECTION
from pipelines.web.site import Site

WINDOW = {
    "from": "ISO 8601. By default 30 days before `to`.",
    "to": "ISO 8601; a day is included. By default, and at most, the last refresh's clock.",
    "interval": "`day` or `week`.",
}
VIEW = {
    **dict.fromkeys(SELECTION, "Kept for the other tabs."),
    "tz": SELECTION["tz"],
    "project": "Adds its own queues and charts.",
    **WINDOW,
    "statistic": ", ".join(STATISTICS),
    "all": f"The queue to list whole: {', '.join(QUEUES)} or unblocked.",
}
_ALL_TIME = "1970-01-01T00:00:00Z"  # The series then keep their latest intervals.


def view_links(site: Site, asked: Mapping[str, str]) -> tuple[Links, Links]:
    """Links within Flow, and links to the other tabs, which take only days as their range."""
    tabs = site.links({name: asked[name] for name in asked if name in SELECTION})
    days = {}
    for end in ("from", "to"):
        with suppress(KeyError, ValueError, OverflowError):
            at = datetime.fromisoformat(asked[end])
            days[end] = str((at.astimezone(ZoneInfo(tabs.zone)) if at.tzinfo else at).date())
    return tabs.carrying(asked), tabs.carrying(days)


def window_of(asked: Mapping[str, str], zone: str) -> dict[str, str]:
    """The parameters of the series. A day is a day in the reader's time zone."""
    window = {name: asked[name] for name in WINDOW if name in asked}
    if window.get("from", "").lower() == "all":
        window["from"] = _ALL_TIME
    # The series report a value that is neither a day nor a time.
    with suppress(KeyError, ValueError, OverflowError):
        window["from"] = iso(day_start(date.fromisoformat(window["from"]), zone))
    with suppress(KeyError, ValueError, OverflowError):
        next_day = date.fromisoformat(window["to"]) + timedelta(days=1)
        window["to"] = iso(day_start(next_day, zone) - timedelta.resolution)
    return window
