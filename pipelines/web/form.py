"""The form above a page. It is a plain GET, so its state is the URL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from pipelines.answers.links import Links, several
from pipelines.answers.widgets import Choices
from pipelines.core.errors import BadParameterError
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.zones import local, zone_named
from pipelines.report.choices import FilterChoices
from pipelines.report.engines import SITE
from pipelines.report.hours import MOST_DAYS_BY_HOUR
from pipelines.report.scope import ALL_TIME, FILTERS, first_day_of_history

PRESET_DAYS = (7, 30, 90)
_OFFERED_ZONES = (
    *("UTC", "America/Los_Angeles", "America/New_York", "America/Sao_Paulo", "Europe/London"),
    *("Europe/Berlin", "Asia/Kolkata", "Asia/Singapore", "Asia/Tokyo", "Australia/Sydney"),
)
# The Back button can bring a page back with what was last typed in its form, above figures that
# are not for those values. No header or attribute keeps every browser from that.
RESET_SCRIPT = (
    'addEventListener("pageshow",e=>e.persisted&&document.querySelector(".filters").reset())'
)


@dataclass(frozen=True)
class Field:
    name: str
    kind: str  # date, text or select
    value: str
    options: Sequence[tuple[str, str]] = ()  # Each value, and what it is called.
    is_mistaken: bool = False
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
    mistake: str | None


def filter_form(
    choices: FilterChoices,
    names: Mapping[str, str],
    values: Mapping[str, object],
    links: Links,
    path: str,
    hidden: Mapping[str, str],
    mistake: BadParameterError | None = None,
    own: Sequence[Field] = (),
) -> Filters:
    """``hidden`` is the rest of the view, which the form and the presets keep.

    ``own`` are the page's own fields, which come first.
    """
    mistaken = mistake.parameter if mistake else None
    shown = {"agent": choices.default_agent, **{key: str(v) for key, v in values.items() if v}}
    fields = [day_field(name, shown.get(name, ""), mistake) for name in ("from", "to")]
    fields += [
        _filter_field(name, shown.get(name, ""), choices.values[name], names, name == mistaken)
        for name in FILTERS
        if choices.values[name] or name in shown
    ]
    if sites := choices.values[SITE]:
        fields.append(_filter_field(SITE, links.carried.get(SITE, ""), sites, {}, mistaken == SITE))
    known = [(pair, "") for pair in choices.values["label"]]
    labels = [*several(links.carried.get("label") or shown.get("label")), *[""] * bool(known)]
    fields += [Field("label", "text", one, known, mistaken == "label") for one in labels]
    zone = links.carried.get("tz") or shown.get("tz", "")
    zones = [(name, "") for name in dict.fromkeys([choices.time_zone, *_OFFERED_ZONES])]
    fields.append(Field("tz", "text", zone, zones, mistaken == "tz", choices.time_zone))
    zone = _zone_or(zone, choices.time_zone)
    today = local(choices.clock, zone).date()
    presets = []
    for days in PRESET_DAYS:
        span = {"from": str(today - timedelta(days - 1)), "to": str(today)}
        kept = {**hidden, **({"interval": None} if days > MOST_DAYS_BY_HOUR else {}), **span}
        presets.append((f"{days} days", links.to(path, **kept), span.items() <= shown.items()))
    ever = {"from": str(first_day_of_history(choices.history_start, today, zone)), "to": str(today)}
    kept = {**hidden, "interval": None, "from": ALL_TIME, "to": None}
    is_chosen = ever.items() <= shown.items() and not any(chosen for *_, chosen in presets)
    presets.append(("All time", links.to(path, **kept), is_chosen))
    action = Links(links.root).to(path)
    return Filters(
        action,
        Choices("Range", presets),
        [*own, *fields],
        {k: v for k, v in hidden.items() if k not in [field.name for field in own]},
        clear=action if links.carried or hidden else None,
        mistake=str(mistake) if mistake else None,
    )


def day_field(name: str, day: str, mistake: BadParameterError | None) -> Field:
    # A date field shows what is no date as empty, and the mistake would be lost.
    kind = "date" if _fits_a_date_field(day) else "text"
    return Field(name, kind, day, is_mistaken=mistake is not None and mistake.parameter == name)


def _filter_field(
    name: str, value: str, known: Sequence[str], names: Mapping[str, str], is_mistaken: bool
) -> Field:
    if name in ("repository", "requester"):
        return Field(name, "text", value, [(key, names.get(key, "")) for key in known], is_mistaken)
    everything = {EVERY_AGENT: "All agents"} if name == "agent" else {"": "All"}
    options = {**{key: names.get(key, key) for key in (*everything, *known, value)}, **everything}
    return Field(name, "select", value, list(options.items()), is_mistaken)


def _zone_or(typed: str, usual: str) -> str:
    try:
        return zone_named(typed or usual)
    except ValueError:
        return usual


def _fits_a_date_field(text: str) -> bool:
    try:
        return not text or str(date.fromisoformat(text)) == text
    except ValueError:
        return False
