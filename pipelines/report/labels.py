"""The labels that there are, and what someone means who types one."""

from collections.abc import Sequence

from pipelines.core.errors import BadParameterError
from pipelines.core.goals import DIMENSIONS, Pairs
from pipelines.core.settings import Settings
from pipelines.core.text import tidy_id, tidy_word
from pipelines.report.engines import SITE, sites_of
from pipelines.warehouse.connection import Readable, records

MOST_FILTERS = 16
_NAMES_OFFERED = 20


def label_names(snapshot: Readable, settings: Settings) -> list[str]:
    """Those of the rules, then the runs' own, the commonest first."""
    own = records(snapshot, "select name from run_labels group by name order by count(*) desc, 1")
    ruled = (name for rule in settings.labels for name in rule.labels)
    site = [SITE] if sites_of(snapshot) else []
    return list(dict.fromkeys([*site, *ruled, *(row["name"] for row in own)]))


def label_filters(typed: Sequence[str], snapshot: Readable, settings: Settings) -> Pairs:
    if not (texts := [text for text in map(tidy_id, typed) if text]):
        return ()
    if len(texts) > MOST_FILTERS:
        raise BadParameterError("label", f"is given {len(texts)} times; the most is {MOST_FILTERS}")
    names = label_names(snapshot, settings)
    pairs = tuple(dict.fromkeys(_pair(text, names) for text in texts))
    if sites := sites_of(snapshot):
        for value in {value for name, value in pairs if name == SITE} - sites.pointers.keys():
            raise BadParameterError(
                SITE, f"is {value[:40]!r}, not one of {', '.join(sites.pointers)}"
            )
    return pairs


def excluded_values(typed: Sequence[str], snapshot: Readable, settings: Settings) -> Pairs:
    """Each as `team:payments` or `agent:review`."""
    if len(typed) > MOST_FILTERS:
        raise BadParameterError(
            "except", f"is given {len(typed)} times; the most is {MOST_FILTERS}"
        )
    names = [*DIMENSIONS, *label_names(snapshot, settings)] if typed else []
    return tuple(_pair(tidy_id(text), names, "except") for text in typed)


def dimension_named(typed: str, snapshot: Readable, settings: Settings) -> str:
    """What to break down or compare by: a run's field, or else a label."""
    if (name := tidy_word(typed)) in DIMENSIONS:
        return name
    if name not in (names := label_names(snapshot, settings)):
        known = ", ".join([*DIMENSIONS, *names[:_NAMES_OFFERED]])
        raise BadParameterError("by", f"is {typed[:40]!r}, not one of {known}")
    return name


def _pair(text: str, names: Sequence[str], parameter: str = "label") -> tuple[str, str]:
    """A name or a value can hold the sign between them too, so the names decide where to cut."""
    cuts = [at for at, sign in enumerate(text[:200]) if sign in ":="]
    for at in reversed(cuts):
        name, value = tidy_word(text[:at]), tidy_id(text[at + 1 :])
        if name in names and value:
            return name, value
    if not cuts or tidy_word(text[: cuts[0]]) in names:
        raise BadParameterError(
            parameter, f"is {text[:40]!r}; write a name and a value, as team=web"
        )
    known = f"the labels are {', '.join(names[:_NAMES_OFFERED])}" if names else "no run has a label"
    raise BadParameterError(parameter, f"names {text[: cuts[0]][:40]!r}, but {known}")
