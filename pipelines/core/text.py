"""Users' text: read one way, and kept as text wherever it is shown."""

import re
import unicodedata


def tidy_id(text: str) -> str:
    """A typed id, as the loader would have stored it."""
    return unicodedata.normalize("NFC", encodable(text).strip())


def tidy_word(text: str) -> str:
    """An agent, a repository or a vocabulary's word, whose case does not matter."""
    return tidy_id(text).lower()


def name_key(name: str) -> str:
    """`project_id`, `projectId` and `Project ID` are one name."""
    return re.sub(r"[\W_]", "", name.lower())


def encodable(text: str) -> str:
    """Without lone surrogates, as from an argument that was not UTF-8: nothing can store them."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """Spell out control characters, so that an id cannot drive the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def spreadsheet_safe(text: str) -> str:
    """Quote text that a spreadsheet would take for a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def pluralize(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
