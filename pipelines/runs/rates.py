"""Compute each model's rates over time, from ``[prices]`` or else the bundled price list."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from pipelines.core.settings import Price
from pipelines.producers.billing import billing_mode
from pipelines.runs.price_list import base_model_name, find_list_entry, listed_prices

_FIRST_DAY, _END_DAY = date(2000, 1, 1), date(2101, 1, 1)
_MAX_CALL_SIZE = 2**62
# Each token rate's name in the price list, followed by its fallbacks.
_LIST_RATE_NAMES = (
    ("input_mtok",),
    ("output_mtok",),
    ("cache_read_mtok", "input_mtok"),
    ("cache_write_mtok", "input_mtok"),
    ("cache_write_1h_mtok", "cache_write_mtok", "input_mtok"),
)
# Anthropic charges a tenth more for every token of inference that stays in the United States.
_REGION_FACTORS = {None: 1.0, "us": 1.1}

Prices = Mapping[str, Price | list[Price]]


class RateKey(NamedTuple):
    """What selects a call's rates, besides its day and size. Missing values are empty."""

    model: str
    provider: str = ""
    speed: str = ""
    service_tier: str = ""
    inference_geo: str = ""

    @property
    def mode(self) -> str:
        """The billing mode, such as ``fast`` or ``batch``; empty for the standard rate."""
        return "+".join(
            sorted(filter(None, {billing_mode(self.speed), billing_mode(self.service_tier)}))
        )


class Rates(NamedTuple):
    cost_basis: str
    from_on: date
    to_on: date
    from_tokens: int
    to_tokens: int
    input_rate: float | None
    output_rate: float | None
    cache_read_rate: float | None
    cache_write_rate: float | None
    cache_write_1h_rate: float | None
    web_search_rate: float | None


def rates_of(key: RateKey, prices: Prices, *, may_use_list: bool) -> Iterator[Rates]:
    """Yield a model's rates for each period and call size; none for an unknown mode or region."""
    factor = _REGION_FACTORS.get(billing_mode(key.inference_geo))
    if factor is None:
        return
    configured = _configured_prices(key, prices)
    listed = find_list_entry(key.model, key.provider) if may_use_list else None
    changes = [*(price.since or _FIRST_DAY for price in configured), *_price_change_days(listed)]
    for first, last in _periods([_FIRST_DAY, *changes]):
        # A few models are cheaper at night. Every run is priced at its day's noon rate.
        noon = datetime.combine(first, time(12), UTC)
        search = listed and _rate_at(listed.get_prices(noon).web_searches_kcount, 0)
        if in_force := [price for price in configured if (price.since or _FIRST_DAY) <= first]:
            basis, token_rates = "setting", _configured_rates(in_force[-1])
            search = search if in_force[-1].web_searches is None else in_force[-1].web_searches
        elif price := listed and listed_prices(listed, key.mode, noon):
            basis, token_rates = "list", _listed_rates(price)
        else:
            continue
        tiers = {tier.start + 1 for rate in token_rates for tier in getattr(rate, "tiers", ())}
        for min_size, next_size in pairwise([0, *sorted(tiers), _MAX_CALL_SIZE]):
            rates = [(flat := _rate_at(rate, min_size)) and flat * factor for rate in token_rates]
            yield Rates._make((basis, first, last, min_size, next_size - 1, *rates, search))


def _configured_prices(key: RateKey, prices: Prices) -> list[Price]:
    """Return the model's ``[prices]``, oldest first: by exact name, else the longest pattern."""
    names = key.model, base_model_name(key.model)
    matches = {}
    for pattern, entry in prices.items():
        listed = entry if isinstance(entry, list) else [entry]
        in_mode = [price for price in listed if (billing_mode(price.mode) or "") == key.mode]
        regex = ".*".join(map(re.escape, pattern.split("*")))
        if in_mode and any(re.fullmatch(regex, name) for name in names):
            matches[pattern] = sorted(in_mode, key=lambda price: price.since or date.min)
    best = max(matches, key=lambda name: (name in names, len(name.replace("*", ""))), default="")
    return matches.get(best, [])


def _configured_rates(price: Price) -> list[Any]:
    """Return a ``[prices]`` entry's five token rates, in the order of ``Rates``."""
    hour = price.cache_write if price.cache_write_1h is None else price.cache_write_1h
    return [price.input, price.output, price.cache_read, price.cache_write, hour]


def _listed_rates(price: Any) -> list[Any]:
    """Return a list price's five token rates, in the order of ``Rates``."""
    return [
        next((rate for name in names if (rate := getattr(price, name)) is not None), None)
        for names in _LIST_RATE_NAMES
    ]


def _price_change_days(listed: Any) -> list[date]:
    """Return the days on which a model's list prices change."""
    if listed is None:
        return []
    dated = listed.prices if isinstance(listed.prices, list) else []
    conditions = (*dated, *(listed.price_variants or ()))
    return [getattr(price.constraint, "start_date", _FIRST_DAY) for price in conditions]


def _periods(starts: Iterable[date]) -> Iterator[tuple[date, date]]:
    """Return the first and last day of each period that begins on one of ``starts``."""
    days = sorted({max(day, _FIRST_DAY) for day in starts if day < _END_DAY})
    return ((first, after - timedelta(days=1)) for first, after in pairwise([*days, _END_DAY]))


def _rate_at(rate: Any, size: int) -> float | None:
    """Return a flat or tiered rate's value for a call with ``size`` input tokens."""
    if hasattr(rate, "tiers"):
        rate = [rate.base, *(tier.price for tier in rate.tiers if size > tier.start)][-1]
    return None if rate is None else float(rate)
