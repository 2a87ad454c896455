"""The Shapley split, against its definition."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.report.spending.why.shapley import FACTORS, Sums, split_change

KINDS = ("input", "output", "cache_read", "cache_write")
FIVE = FACTORS[:5]

_KINDS = st.dictionaries(
    st.sampled_from(KINDS), st.tuples(st.integers(1, 10**7), st.floats(0, 1e-4)), min_size=1
)
# The runs, and each model's tokens and price by kind.
PERIODS = st.tuples(
    st.integers(1, 500), st.dictionaries(st.sampled_from("abc"), _KINDS, min_size=1)
)


def sums(runs, models, other=0):
    rows = []
    for name, kinds in models.items():
        tokens = {f"{kind}_tokens": kinds.get(kind, (0, 0))[0] for kind in KINDS}
        paid = {
            f"{kind}_usd": n * price for kind in KINDS for n, price in [kinds.get(kind, (0, 0))]
        }
        totals = {
            "tokens": sum(tokens.values()),
            "dollars": sum(paid.values()) + other / len(models),
        }
        rows.append({"model": name, "runs": runs / len(models), **tokens, **paid, **totals})
    return Sums(rows)


def factor_values(period, other_period):
    (runs, own), (_, other) = period, other_period
    size = {name: sum(n for n, _ in kinds.values()) for name, kinds in (other | own).items()}
    tokens = sum(size[name] for name in own)
    return {
        "runs": runs,
        "tokensPerRun": tokens / runs,
        "modelMix": {name: size[name] / tokens for name in own},
        "cacheUse": {
            (name, kind): n / size[name]
            for name, kinds in (other | own).items()
            for kind, (n, _) in kinds.items()
        },
        "prices": {
            (name, kind): price
            for models in (other, own)
            for name, kinds in models.items()
            for kind, (_, price) in kinds.items()
        },
    }


def cost(of):
    mix = of["cacheUse"].items()
    price = sum(of["modelMix"].get(key[0], 0) * share * of["prices"][key] for key, share in mix)
    return of["runs"] * of["tokensPerRun"] * price


@settings(max_examples=40)
@given(PERIODS, PERIODS, st.floats(0, 100))
def test_each_share_is_the_mean_effect_over_the_120_orders(before, after, other):
    expected, new = dict.fromkeys(FIVE, 0), factor_values(after, before)
    for order in permutations(FIVE):
        values = factor_values(before, after)
        for factor in order:
            changed = values | {factor: new[factor]}
            expected[factor] += (cost(changed) - cost(values)) / 120
            values = changed
    then, now = sums(*before), sums(*after, other)

    split = split_change(then, now)

    assert split == pytest.approx(expected | {"other": other}, abs=1e-6)
    assert sum(split.values()) == pytest.approx(now["dollars"] - then["dollars"], abs=1e-6)


def with_one_change(factor, runs, models, by):
    """Only this factor differs. A new model or kind appears where the factor allows one."""
    first, tokens = min(models), sum(n for kinds in models.values() for n, _ in kinds.values())

    def scaled(kinds, count=1, price=1):
        return {kind: (n * count, p * price) for kind, (n, p) in kinds.items()}

    if factor in ("runs", "tokensPerRun"):
        return runs * (by if factor == "runs" else 1), {m: scaled(k, by) for m, k in models.items()}
    if factor == "modelMix":
        kept = {name: scaled(kinds, 1 / by) for name, kinds in models.items()}
        return runs, kept | {"new": {"output": (tokens * (1 - 1 / by), 7e-5)}}
    if factor == "cacheUse":
        price = models[first].get("cache_read", (0, 3e-7))[1]
        return runs, models | {
            first: {"cache_read": (sum(n for n, _ in models[first].values()), price)}
        }
    return runs, models | {first: scaled(models[first], price=by)}


@pytest.mark.parametrize("factor", FIVE)
@settings(max_examples=15)
@given(period=PERIODS, by=st.floats(1.1, 9), is_reversed=st.booleans())
def test_the_only_factor_that_changed_gets_the_whole_change(factor, period, by, is_reversed):
    both = [sums(*period), sums(*with_one_change(factor, *period, by))]
    before, after = reversed(both) if is_reversed else both
    expected = dict.fromkeys(FACTORS, 0) | {factor: after["dollars"] - before["dollars"]}
    assert split_change(before, after) == pytest.approx(expected, abs=1e-6)
