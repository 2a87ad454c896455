"""Each model's rates over time: those of ``[prices]``, else those of the bundled list."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from pipelines.core.settings import Price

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
# A gateway puts its provider before the model's name, and a cloud has names of its own.
_PROVIDERS_TO_TRY = (None, "litellm", "aws")

Prices = Mapping[str, Price | list[Price]]


class Rates(NamedTuple):
    model: str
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


def rates_of(model: str, prices: Prices, *, may_use_list: bool) -> Iterator[Rates]:
    """No two of them hold for the same day and size of call."""
    own = _own_prices(model, prices)
    for first, last in _periods((price.since or _FIRST_DAY for price in own), _END_DAY):
        price = [price for price in own if (price.since or _FIRST_DAY) <= first][-1]
        hour = price.cache_write if price.cache_write_1h is None else price.cache_write_1h
        rates = price.input, price.output, price.cache_read, price.cache_write, hour
        yield Rates(model, "setting", first, last, 0, _ANY_SIZE, *rates)
    own_from = (own[0].since or _FIRST_DAY) if own else _END_DAY
    if may_use_list and own_from > _FIRST_DAY and (listed := _listed_model(model)):
        yield from _listed_rates(model, listed, own_from)


def _own_prices(model: str, prices: Prices) -> list[Price]:
    """Of the names that fit, the model's own counts, and else the one with most letters."""
    fitting = [
        name for name in prices if re.fullmatch(".*".join(map(re.escape, name.split("*"))), model)
    ]
    if not fitting:
        return []
    entry = prices[max(fitting, key=lambda name: (name == model, len(name.replace("*", ""))))]
    return sorted(entry if isinstance(entry, list) else [entry], key=lambda p: p.since or date.min)


def _periods(starts: Iterable[date], end: date) -> Iterator[tuple[date, date]]:
    days = sorted({max(day, _FIRST_DAY) for day in starts if day < end})
    return ((first, after - timedelta(days=1)) for first, after in pairwise([*days, end]))


@cache
def _listed_model(model: str) -> Any:
    from genai_prices import Usage, calc_price  # Slow to load, and Switchboard never needs it.

    for provider in _PROVIDERS_TO_TRY:
        try:
            return calc_price(Usage(), model, provider_id=provider).model
        except LookupError:
            continue
    return None


def _listed_rates(model: str, listed: Any, end: date) -> Iterator[Rates]:
    conditions = listed.prices if isinstance(listed.prices, list) else []
    changes = (getattr(price.constraint, "start_date", _FIRST_DAY) for price in conditions)
    for first, last in _periods([_FIRST_DAY, *changes], end):
        # A few models are cheaper at night. A run has its day's rate, which is that of noon.
        price = listed.get_prices(datetime.combine(first, time(12), UTC))
        kinds = [
            next((rate for name in names if (rate := getattr(price, name)) is not None), None)
            for names in _LISTED
        ]
        tiers = sorted({tier.start + 1 for kind in kinds for tier in getattr(kind, "tiers", ())})
        for least, above in pairwise([0, *tiers, _ANY_SIZE]):
            rates = [_rate_at(kind, least) for kind in kinds]
            yield Rates(model, "list", first, last, least, above - 1, *rates)


def _rate_at(rate: Any, size: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = [rate.base, *(tier.price for tier in rate.tiers if size > tier.start)][-1]
    return None if rate is None else float(rate)
