"""Normalise text from users, and escape it for display."""

import re
import unicodedata


def normalise_id(text: str) -> str:
    """Trim and NFC-normalise an id, as the loader does."""
    return unicodedata.normalize("NFC", encodable(text).strip())


def normalise_name(text: str) -> str:
    """Normalise a case-insensitive value, such as an agent or a repository."""
    return normalise_id(text).lower()


def name_key(name: str) -> str:
    """Return a key under which `project_id`, `projectId` and `Project ID` are equal."""
    return re.sub(r"[\W_]", "", name.lower())


def encodable(text: str) -> str:
    """Replace lone surrogates, which come from non-UTF-8 arguments and cannot be stored."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """Escape control characters, so that an id cannot control the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def spreadsheet_safe(text: str) -> str:
    """Quote text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def pluralize(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
