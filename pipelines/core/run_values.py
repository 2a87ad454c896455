"""Fields and labels that the user supplies for a file's runs, with ``--set`` or ``[[inputs]]``."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from pipelines.core.errors import CloseoutError
from pipelines.core.text import name_key, normalise_id, normalise_name, pluralize

MAX_LABELS = 16
MAX_LABEL_LENGTH = 100
FIELDS = ("agent", "repository", "requester", "model", "task", "pullRequest")

# What `--set` and `--unset` ask for: each name's new value, or None to remove it.
Edits = Mapping[str, str | None]
Change = tuple[str, str | None, str | None]  # A name, its value before, and its value after.

_EARLIER_VALUES_SHOWN = 3
_FIELDS_BY_SPELLING = {name_key(name): name for name in FIELDS}


def normalise_values(raw: Mapping[str, object]) -> dict[str, str]:
    """Normalise field and label names and values, and drop empty values. Raises ValueError."""
    values = {}
    for key, item in raw.items():
        name = _canonical_name(key)
        value = (normalise_name if name in ("agent", "repository") else normalise_id)(str(item))
        if not value:
            continue
        if name == "pullRequest":
            value = _parse_pull_request_number(value)
        check_label(name, value)
        values[name] = value
    if len(values.keys() - FIELDS) > MAX_LABELS:
        raise ValueError(f"there are over {MAX_LABELS} labels")
    return dict(sorted(values.items()))


def parse_edits(values: Mapping[str, str] | None, unset: Iterable[str] = ()) -> Edits:
    """Check the arguments of ``--set`` and ``--unset``, and normalise their names and values."""
    values, removed = values or {}, sorted(map(_canonical_name, unset))
    try:
        edits = normalise_values(values)
    except ValueError as error:
        raise CloseoutError(f"--set: {error}.") from None
    # An empty value usually comes from a shell variable that is not set.
    if empty := [key for key, value in values.items() if not normalise_values({key: value})]:
        raise CloseoutError(
            f"--set {empty[0]}= has an empty value. To remove a value, use --unset {empty[0]}."
        )
    if not all(0 < len(name) <= MAX_LABEL_LENGTH and "=" not in name for name in removed):
        raise CloseoutError("--unset needs the name of a field or a label, like --unset team.")
    if both := edits.keys() & removed:
        raise CloseoutError(f"--set and --unset both name {min(both)}. Use one of them.")
    return {**edits, **dict.fromkeys(removed)}


def parse_set_options(pairs: list[str] | None, unset: list[str] | None = None) -> dict[str, str]:
    """Validate --set and --unset, and return the --set values as typed."""
    if bare := [pair for pair in pairs or () if "=" not in pair]:
        raise CloseoutError(f"--set {bare[0]!r} has no value; write it like team=payments.")
    values = dict(pair.split("=", 1) for pair in pairs or ())
    parse_edits(values, unset or ())
    return values


def apply_edits(values: Mapping[str, str], edits: Edits) -> dict[str, str]:
    """Return the values with the edits applied. An edit of None removes a value."""
    return {name: value for name, value in sorted({**values, **edits}.items()) if value}


def changes_between(before: Mapping[str, str], after: Mapping[str, str]) -> set[Change]:
    changes = ((name, before.get(name), after.get(name)) for name in {*before, *after})
    return {(name, old, new) for name, old, new in changes if old != new}


def describe_changes(changes: Counter[Change], noun: str) -> list[str]:
    """Return a sentence for each new value. ``noun`` is what ``changes`` counts: file or run."""
    by_result: defaultdict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)
    for (name, before, after), count in changes.items():
        by_result[name, after or ""][before] += count
    sentences = []
    for (name, after), earlier in sorted(by_result.items()):
        action = f"Set {name}={after} for" if after else f"Removed {name} from"
        old = sorted(filter(None, earlier))
        more = " and others" if len(old) > _EARLIER_VALUES_SHOWN else ""
        was = f" (was {', '.join(old[:_EARLIER_VALUES_SHOWN])}{more})" if old else ""
        sentences.append(f"{action} {pluralize(earlier.total(), noun)}{was}.")
    return sentences


def _canonical_name(key: str) -> str:
    return _FIELDS_BY_SPELLING.get(name_key(key)) or normalise_name(key)


def check_label(name: str, value: str) -> None:
    if not name:
        raise ValueError("a label has no name")
    if max(len(name), len(value)) > MAX_LABEL_LENGTH:
        raise ValueError(f"`{name[:40]}` or its value is over {MAX_LABEL_LENGTH} characters")


def _parse_pull_request_number(text: str) -> str:
    digits = text.removeprefix("#")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 12 and int(digits)):
        raise ValueError(f"pullRequest is {text[:40]!r}, which is not a pull request number")
    return str(int(digits))
