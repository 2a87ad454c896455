"""The filter form above a page. It uses GET, so the URL holds its state."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from pipelines.answers.flow import ChosenProject
from pipelines.answers.links import Links, split_values
from pipelines.answers.widgets import Choices
from pipelines.core.errors import BadParameterError
from pipelines.core.times import iso
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.wording import format_time
from pipelines.core.zones import local
from pipelines.report.choices import FilterChoices
from pipelines.report.engines import SITE
from pipelines.report.scope import ALL_TIME, FILTERS, MAX_DAYS_BY_HOUR, first_day_of_history

PRESET_DAYS = (7, 30, 90)
_ENDS = ("from", "to")
_WINDOWS = {"30 days": (30, "day"), "90 days": (90, "day"), "26 weeks": (182, "week")}
_OFFERED_ZONES = (
    *("UTC", "America/Los_Angeles", "America/New_York", "America/Sao_Paulo", "Europe/London"),
    *("Europe/Berlin", "Asia/Kolkata", "Asia/Singapore", "Asia/Tokyo", "Australia/Sydney"),
)


@dataclass(frozen=True)
class Field:
    name: str
    kind: str  # date, text or select
    value: str
    options: Sequence[tuple[str, str]] = ()  # Each value, and what it is called.
    placeholder: str = "All"

    @property
    def title(self) -> str:
        return {"tz": "Time zone", "by": "Compare by"}.get(self.name, self.name.title())


@dataclass(frozen=True)
class Filters:
    action: str | None
    presets: Choices
    fields: Sequence[Field]
    hidden: Mapping[str, str]
    clear: str | None
    bad_parameter: BadParameterError | None


def filter_form(
    choices: FilterChoices,
    names: Mapping[str, str],
    values: Mapping[str, object],
    links: Links,
    path: str,
    hidden: Mapping[str, str],
    error: BadParameterError | None = None,
    page_fields: Sequence[Field] = (),
) -> Filters:
    """Build the form for the report's range and filters.

    ``hidden`` has the other parameters, which the form and the presets keep. ``page_fields`` come
    before the shared fields.
    """
    shown = {"agent": choices.default_agent, **{key: str(v) for key, v in values.items() if v}}
    fields = [_day_field(name, shown.get(name, "")) for name in _ENDS]
    if month := links.carried.get("month") or shown.get("month"):
        # Its two days would lose the comparison with the month before.
        fields = (
            [*fields, Field("month", "text", month)] if error else [Field("month", "month", month)]
        )
    fields += [
        _filter_field(name, shown.get(name, ""), choices.values[name], names)
        for name in FILTERS
        if choices.values[name] or name in shown
    ]
    if sites := choices.values[SITE]:
        fields.append(_filter_field(SITE, links.carried.get(SITE, ""), sites, {}))
    known = [(pair, "") for pair in choices.values["label"]]
    labels = [*split_values(links.carried.get("label") or shown.get("label")), *[""] * bool(known)]
    fields += [Field("label", "text", label, known) for label in labels]
    zone = links.carried.get("tz") or shown.get("tz", "")
    zones = [(name, "") for name in dict.fromkeys([choices.time_zone, *_OFFERED_ZONES])]
    fields.append(Field("tz", "text", zone, zones, choices.time_zone))
    today, presets = local(choices.clock, links.zone).date(), []
    for days in PRESET_DAYS:
        span = {"from": str(today - timedelta(days - 1)), "to": str(today)}
        kept = {**hidden, **({"interval": None} if days > MAX_DAYS_BY_HOUR else {}), **span}
        is_chosen = not month and span.items() <= shown.items()
        presets.append((f"{days} days", links.to(path, **kept), is_chosen))
    last_month = f"{today.replace(day=1) - timedelta(1):%Y-%m}"
    kept = {**hidden, **dict.fromkeys(("interval", *_ENDS)), "month": last_month}
    presets.append(("Last month", links.to(path, **kept), month == last_month))
    all_time = {
        "from": str(first_day_of_history(choices.history_start, today, links.zone)),
        "to": str(today),
    }
    kept = {**hidden, "interval": None, "from": ALL_TIME, "to": None}
    is_chosen = all_time.items() <= shown.items() and not any(chosen for *_, chosen in presets)
    presets.append(("All time", links.to(path, **kept), is_chosen))
    action = Links(links.root).to(path)
    clear = action if links.carried or hidden else None
    hidden = {
        name: v for name, v in hidden.items() if name not in [field.name for field in page_fields]
    }
    return Filters(action, Choices("Range", presets), [*page_fields, *fields], hidden, clear, error)


def window_form(
    chosen: ChosenProject, clock: str, query: Mapping[str, str], links: Links
) -> Filters:
    """Build the form for a project's charts. After an error, it shows ``query`` as typed."""
    window = chosen.series["window"] if chosen.series else {}
    days = {
        e: format_time(window[e], links.zone)[:10] if window else query.get(e, "") for e in _ENDS
    }
    presets = []
    for title, (length, interval) in _WINDOWS.items():  # Each ends at the last refresh.
        start = iso(datetime.fromisoformat(clock.removesuffix("Z")) - timedelta(length))
        link = links.to("/flow", interval=interval, **{"from": start, "to": None})
        preset = {"from": start, "to": clock, "interval": interval}
        presets.append((title, link, preset.items() <= window.items()))
    window_names = dict.fromkeys([*_ENDS, "interval", "statistic"])
    return Filters(
        action=Links(links.root).to("/flow"),
        presets=Choices("Window", presets),
        fields=[_day_field(end, day) for end, day in days.items()],
        hidden={name: value for name, value in links.carried.items() if name not in _ENDS},
        clear=links.to("/flow", **window_names) if query.keys() & window_names else None,
        bad_parameter=chosen.bad_parameter,
    )


def _day_field(name: str, day: str) -> Field:
    """Build a date field, or a text field for an invalid date, which a date field would hide."""
    with suppress(ValueError):
        if not day or str(date.fromisoformat(day)) == day:
            return Field(name, "date", day)
    return Field(name, "text", day)


def _filter_field(name: str, value: str, known: Sequence[str], names: Mapping[str, str]) -> Field:
    if name in ("repository", "requester"):
        return Field(name, "text", value, [(key, names.get(key, "")) for key in known])
    everything = {EVERY_AGENT: "All agents"} if name == "agent" else {"": "All"}
    options = {**{key: names.get(key, key) for key in (*everything, *known, value)}, **everything}
    return Field(name, "select", value, list(options.items()))
