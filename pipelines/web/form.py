"""The form above a page. It is a plain GET, so its state is the URL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from pipelines.core.errors import BadParameterError
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.report.choices import FilterChoices
from pipelines.report.scope import FILTERS
from pipelines.web.links import Links
from pipelines.web.widgets import Choices

PRESET_DAYS = (7, 30, 90)
# The Back button can bring a page back with what was last typed in its form, above figures that
# are not for those values. No header or attribute keeps every browser from that.
RESET_SCRIPT = 'addEventListener("pageshow",e=>e.persisted&&document.forms[0].reset())'


@dataclass(frozen=True)
class Field:
    name: str
    kind: str  # date, text or select
    value: str
    options: Sequence[tuple[str, str]] = ()  # Each value, and what it is called.
    is_mistaken: bool = False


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
) -> Filters:
    """``hidden`` is the rest of the view, which the form and the presets keep."""
    mistaken = mistake.parameter if mistake else None
    shown = {"agent": choices.default_agent, **{key: str(v) for key, v in values.items() if v}}
    fields = [day_field(name, shown.get(name, ""), mistake) for name in ("from", "to")]
    fields += [
        _filter_field(name, shown.get(name, ""), choices.values[name], names, name == mistaken)
        for name in FILTERS
        if choices.values[name] or name in shown
    ]
    presets = []
    for days in PRESET_DAYS:
        span = {"from": str(choices.today - timedelta(days - 1)), "to": str(choices.today)}
        is_chosen = span.items() <= shown.items()
        presets.append((f"{days} days", links.to(path, **hidden, **span), is_chosen))
    action = Links(links.root).to(path)
    return Filters(
        action,
        Choices("Range", presets),
        fields,
        hidden,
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


def _fits_a_date_field(text: str) -> bool:
    try:
        return not text or str(date.fromisoformat(text)) == text
    except ValueError:
        return False
