"""The From and To fields of a project's charts, and the usual windows."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from pipelines.answers.links import Links
from pipelines.answers.widgets import Choices
from pipelines.core.errors import BadParameterError
from pipelines.core.json import Json
from pipelines.core.times import iso
from pipelines.core.wording import moment
from pipelines.web.form import Filters, day_field

_ENDS = ("from", "to")
_CLEARED = (*_ENDS, "interval", "statistic")
_PRESETS = {"30 days": (30, "day"), "90 days": (90, "day"), "26 weeks": (182, "week")}


def window_form(
    window: Json | None,
    asked: Mapping[str, str],
    clock: str,
    links: Links,
    mistake: BadParameterError | None,
) -> Filters:
    """After a mistake there is no ``window``, and the fields hold what was ``asked``."""
    bare = Links(links.root)
    days = {
        end: moment(window[end], links.zone)[:10] if window else asked.get(end, "") for end in _ENDS
    }
    return Filters(
        action=bare.to("/flow"),
        presets=_presets(window, clock, links),
        fields=[day_field(end, day, mistake) for end, day in days.items()],
        hidden={name: value for name, value in links.carried.items() if name not in _ENDS},
        clear=links.to("/flow", **dict.fromkeys(_CLEARED)) if asked.keys() & _CLEARED else None,
        mistake=str(mistake) if mistake else None,
    )


def _presets(window: Json | None, clock: str, links: Links) -> Choices:
    """Each ends at the last refresh, as on the other tabs."""
    shown = window and (window["from"], window["to"], window["interval"])

    def option(title: str, days: int, interval: str) -> tuple[str, str | None, bool]:
        start = iso(datetime.fromisoformat(clock.removesuffix("Z")) - timedelta(days))
        link = links.to("/flow", interval=interval, **{"from": start, "to": None})
        return title, link, (start, clock, interval) == shown

    return Choices("Window", [option(title, *span) for title, span in _PRESETS.items()])
