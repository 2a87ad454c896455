"""The words with which a provider says how a call was billed."""

from functools import lru_cache

_STANDARD = {"", "standard", "default", "auto", "normal", "on_demand", "global", "not_available"}


@lru_cache
def billing_mode(stated: str | None) -> str | None:
    """A speed, service tier or region in lower case, or None when it means the standard rate."""
    word = (stated or "").strip().lower()
    return None if word in _STANDARD else word
