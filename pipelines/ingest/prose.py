"""Distinguish names, codes and ids from prose, which is never stored.

A prompt or an error message can land in any field: a producer puts its message where a status
belongs, or an unquoted line break shifts the cells of a CSV row.
"""

import hashlib
import re
from functools import lru_cache

PROSE_PLACEHOLDER = "(text left out)"
MAX_ID_WORDS = 4
MAX_NAME_WORDS = 5
_MAX_QUOTED_BYTES = 36

_CODE = re.compile(r"[\w.:/$*-]{0,100}", re.ASCII)
_PLAIN_PHRASE = re.compile(r"(?=.{1,40}$)[^\W\d]+(?:[ -]\w+){0,2}")
_NUMBER_OR_DATE = re.compile(
    r"[-+$#]?[0-9][-+0-9 :.,/'etz]{0,40}(?:[ap]m|utc|[a-z]{1,3}t|[$%])?", re.IGNORECASE
)
_SHORT_WORD = re.compile(r"[\w-]+")
_SECRET = re.compile(r"(sk|rk|gh[pousr]|github_pat|xox.|glpat|closeout)[-_].{8}|AKIA|AIza")
# Chinese and Japanese have no spaces, so three of their characters count as a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,3}|[^\s\u3040-\u9fff]+")
_RUN_ID = re.compile(r"([^:]*:)(.*?)(#[0-9]+)?", re.DOTALL)


def is_quotable(value: object) -> bool:
    """Whether an error message may show the value: one short word, a number or a date."""
    text = str(value).strip()
    if _SECRET.match(text):
        return False
    is_word = _SHORT_WORD.fullmatch(text) and len(text.encode()) <= _MAX_QUOTED_BYTES
    return not isinstance(value, dict | list) and bool(is_word or _NUMBER_OR_DATE.fullmatch(text))


def is_prose(text: str, max_words: int = MAX_NAME_WORDS) -> bool:
    return len(text.strip().splitlines()) > 1 or len(_WORD.findall(text)) > max_words


def looks_like_an_id(text: str) -> bool:
    """Whether a cell of a bad row is an id, such as `T-12` or `Task 12`, rather than prose."""
    return not is_prose(text, max_words=2 if text[-1:].isdigit() else 1)


def sanitize_code(text: str) -> str:
    """Return the text if it is a code, such as a status or a commit, or else a placeholder."""
    return text if _CODE.fullmatch(text.strip()) or is_quotable(text) else PROSE_PLACEHOLDER


def sanitize_error_type(text: str) -> str:
    """Keep a code or up to three plain words (`rate limit`). Other text becomes `unclassified`."""
    is_phrase = _PLAIN_PHRASE.fullmatch(text) and not is_prose(text, max_words=3)
    is_code = (
        sanitize_code(text) != PROSE_PLACEHOLDER and text.count("/") < 2 and not _SECRET.match(text)
    )
    return text if is_phrase or is_code else "unclassified"


@lru_cache(4096)
def sanitize_name(text: str) -> str:
    """Return the name of an agent, model or person, or a placeholder if the text is prose."""
    return PROSE_PLACEHOLDER if is_prose(text) else text


def sanitize_run_id(run_id: str) -> str:
    """Replace a prose id in `producer:id#attempt` with its digest, so that the run still counts."""
    parts = _RUN_ID.fullmatch(run_id) if is_prose(run_id, MAX_ID_WORDS) else None
    return f"{parts[1]}{text_digest(parts[2])}{parts[3] or ''}" if parts else run_id


def text_digest(text: str) -> str:
    return f"text-{hashlib.sha256(text.encode()).hexdigest()[:16]}"
