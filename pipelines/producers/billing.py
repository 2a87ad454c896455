"""Normalises the speed, service tier and region that decide a call's price."""

from functools import lru_cache

_STANDARD = {"", "standard", "default", "auto", "normal", "on_demand", "global", "not_available"}


@lru_cache
def billing_mode(value: str | None) -> str | None:
    """Return a speed, service tier or region in lower case, or None for the standard rate."""
    mode = (value or "").strip().lower()
    return None if mode in _STANDARD else mode
