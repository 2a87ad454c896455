"""What someone says of a file's runs that the file does not: ``--set``, or ``set`` of an input."""

from collections.abc import Mapping

from pipelines.core.text import spelling, tidy_id, tidy_word

MOST_LABELS = 16
LONGEST_LABEL = 100
FIELDS = ("agent", "repository", "requester", "model", "task", "pullRequest")

_FIELDS_BY_SPELLING = {spelling(name): name for name in FIELDS}


def given_values(typed: Mapping[str, object]) -> dict[str, str]:
    """Fields under their own names, and labels. An empty value is left out. Raises ValueError."""
    values = {}
    for key, item in typed.items():
        name = _FIELDS_BY_SPELLING.get(spelling(key)) or tidy_word(key)
        value = (tidy_word if name in ("agent", "repository") else tidy_id)(str(item))
        if not value:
            continue
        if name == "pullRequest":
            value = _pull_request(value)
        check_label(name, value)
        values[name] = value
    if len(values.keys() - FIELDS) > MOST_LABELS:
        raise ValueError(f"there are over {MOST_LABELS} labels")
    return dict(sorted(values.items()))


def check_label(name: str, value: str) -> None:
    if not name:
        raise ValueError("a label has no name")
    if max(len(name), len(value)) > LONGEST_LABEL:
        raise ValueError(f"`{name[:40]}` or its value is over {LONGEST_LABEL} characters")


def _pull_request(text: str) -> str:
    digits = text.removeprefix("#")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 12 and int(digits)):
        raise ValueError(f"pullRequest is {text[:40]!r}, which is no pull request's number")
    return str(int(digits))
