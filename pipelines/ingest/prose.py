"""Tell names, codes and ids from prose, which is never stored.

A prompt or an error message can land in any field: a producer puts its message where a status
belongs, or an unquoted line break shifts the cells of a CSV row.
"""

import hashlib
import re
from functools import lru_cache

LEFT_OUT = "(text left out)"
MOST_WORDS_IN_AN_ID = 4
MOST_WORDS_IN_A_NAME = 5
_MOST_QUOTED_BYTES = 36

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
    """Whether a reason may show the value: one short word, a number or a date."""
    text = str(value).strip()
    if _SECRET.match(text):
        return False
    is_word = _SHORT_WORD.fullmatch(text) and len(text.encode()) <= _MOST_QUOTED_BYTES
    return not isinstance(value, dict | list) and bool(is_word or _NUMBER_OR_DATE.fullmatch(text))


def is_prose(text: str, most_words: int = MOST_WORDS_IN_A_NAME) -> bool:
    return len(text.strip().splitlines()) > 1 or len(_WORD.findall(text)) > most_words


def looks_like_an_id(text: str) -> bool:
    """For a cell of a bad row, which may be a piece of a sentence: `T-12` or `Task 12`."""
    return not is_prose(text, most_words=2 if text[-1:].isdigit() else 1)


def sanitize_code(text: str) -> str:
    """A status, a commit or the like, which has no spaces."""
    return text if _CODE.fullmatch(text.strip()) or is_quotable(text) else LEFT_OUT


def kept_error_type(text: str) -> str:
    """A code, or up to three plain words such as `rate limit`."""
    is_phrase = _PLAIN_PHRASE.fullmatch(text) and not is_prose(text, most_words=3)
    is_code = sanitize_code(text) != LEFT_OUT and text.count("/") < 2 and not _SECRET.match(text)
    return text if is_phrase or is_code else "unclassified"


@lru_cache(4096)
def sanitize_name(text: str) -> str:
    """The name of an agent, a model, a person or the like."""
    return LEFT_OUT if is_prose(text) else text


def sanitize_run_id(run_id: str) -> str:
    """In `producer:id#attempt`, an id that is prose becomes a digest, so the run still counts."""
    parts = _RUN_ID.fullmatch(run_id) if is_prose(run_id, MOST_WORDS_IN_AN_ID) else None
    return f"{parts[1]}{text_digest(parts[2])}{parts[3] or ''}" if parts else run_id


def text_digest(text: str) -> str:
    return f"text-{hashlib.sha256(text.encode()).hexdigest()[:16]}"
