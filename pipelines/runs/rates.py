"""Each model's rates over time: those of ``[prices]``, else those of the bundled list."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from pipelines.core.settings import Price
from pipelines.producers.billing import billing_mode
from pipelines.runs.price_list import listed_model, listed_prices, plain_name

_FIRST_DAY, _END_DAY = date(2000, 1, 1), date(2101, 1, 1)
_ANY_SIZE = 2**62
# Each kind's name in the list, and the kind whose rate it has when the list gives it none.
_LISTED = (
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
    """What chooses a call's rates, besides its day and its size. Unstated words are empty."""

    model: str
    provider: str = ""
    speed: str = ""
    service_tier: str = ""
    inference_geo: str = ""

    @property
    def mode(self) -> str:
        """Empty for the standard rate."""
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


def rates_of(tariff: RateKey, prices: Prices, *, may_use_list: bool) -> Iterator[Rates]:
    """The rates for each period and call size. An unknown mode or region has no rates."""
    factor = _REGION_FACTORS.get(billing_mode(tariff.inference_geo))
    if factor is None:
        return
    own = _own_prices(tariff, prices)
    listed = listed_model(tariff.model, tariff.provider) if may_use_list else None
    changes = [*(price.since or _FIRST_DAY for price in own), *_changes_of(listed)]
    for first, last in _periods([_FIRST_DAY, *changes]):
        # A few models are cheaper at night. A run has its day's rate, which is that of noon.
        noon = datetime.combine(first, time(12), UTC)
        search = listed and _rate_at(listed.get_prices(noon).web_searches_kcount, 0)
        if in_force := [price for price in own if (price.since or _FIRST_DAY) <= first]:
            basis, kinds = "setting", _own_kinds(in_force[-1])
            search = search if in_force[-1].web_searches is None else in_force[-1].web_searches
        elif price := listed and listed_prices(listed, tariff.mode, noon):
            basis, kinds = "list", _listed_kinds(price)
        else:
            continue
        tiers = sorted({tier.start + 1 for kind in kinds for tier in getattr(kind, "tiers", ())})
        for least, above in pairwise([0, *tiers, _ANY_SIZE]):
            rates = [(rate := _rate_at(kind, least)) and rate * factor for kind in kinds]
            yield Rates._make((basis, first, last, least, above - 1, *rates, search))


def _own_prices(tariff: RateKey, prices: Prices) -> list[Price]:
    """The model's exact name wins, and otherwise the longest pattern that matches it."""
    names = tariff.model, plain_name(tariff.model)
    fitting = {}
    for pattern, entry in prices.items():
        listed = entry if isinstance(entry, list) else [entry]
        in_mode = [price for price in listed if (billing_mode(price.mode) or "") == tariff.mode]
        regex = ".*".join(map(re.escape, pattern.split("*")))
        if in_mode and any(re.fullmatch(regex, name) for name in names):
            fitting[pattern] = sorted(in_mode, key=lambda price: price.since or date.min)
    best = max(fitting, key=lambda name: (name in names, len(name.replace("*", ""))), default="")
    return fitting.get(best, [])


def _own_kinds(price: Price) -> list[Any]:
    hour = price.cache_write if price.cache_write_1h is None else price.cache_write_1h
    return [price.input, price.output, price.cache_read, price.cache_write, hour]


def _listed_kinds(price: Any) -> list[Any]:
    return [
        next((rate for name in names if (rate := getattr(price, name)) is not None), None)
        for names in _LISTED
    ]


def _changes_of(listed: Any) -> list[date]:
    """The days on which the list's prices for a model change."""
    if listed is None:
        return []
    dated = listed.prices if isinstance(listed.prices, list) else []
    conditions = (*dated, *(listed.price_variants or ()))
    return [getattr(price.constraint, "start_date", _FIRST_DAY) for price in conditions]


def _periods(starts: Iterable[date]) -> Iterator[tuple[date, date]]:
    days = sorted({max(day, _FIRST_DAY) for day in starts if day < _END_DAY})
    return ((first, after - timedelta(days=1)) for first, after in pairwise([*days, _END_DAY]))


def _rate_at(rate: Any, size: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = [rate.base, *(tier.price for tier in rate.tiers if size > tier.start)][-1]
    return None if rate is None else float(rate)
