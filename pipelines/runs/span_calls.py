"""Find each model call in a trace once, although nested spans repeat each other's usage."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from pipelines.producers.facts import Usage
from pipelines.runs.span_tree import Node, at_or_above

_MODES = ("provider", "speed", "service_tier", "inference_geo")


@dataclass
class SpanCall:
    node: Node  # The outermost span that describes it.
    usages: list[Usage]
    response_id: str | None
    request_id: str | None


def calls_in_tree(tree: list[Node]) -> list[SpanCall]:
    """Return the distinct model calls in a tree whose nodes already have their ``run``."""
    below: defaultdict[Node | None, list[SpanCall]] = defaultdict(list)
    above_failed_call = at_or_above(tree, lambda span: span.role == "call" and bool(span.outcome))
    for node in reversed(tree):
        span, calls = node.span, below.pop(node, [])
        # If all its calls failed, ignore an agent's usage: it can be that of earlier runs.
        if span.usage and (calls or span.role != "agent" or node not in above_failed_call):
            outer = SpanCall(
                node, _billable_usages(node, span.usage), span.response_id, span.request_id
            )
            calls = _merge_with_inner_calls(outer, calls)
        # The shorter list is copied, or a deep trace would take quadratic time.
        shorter, below[node.parent] = sorted((calls, below[node.parent]), key=len)
        below[node.parent] += shorter
    return below[None]


def _billable_usages(node: Node, usage: Usage) -> list[Usage]:
    """Return a span's non-empty usages. A missing model is inherited from the spans above."""
    above = node.parent.model_usage if node.parent else Usage()
    return [
        u if u.model else u._replace(model=above.model, provider=u.provider or above.provider)
        for u in (usage, *node.span.extra_usage)
        if u.tokens or u.cost_usd or u.web_searches
    ]


def _merge_with_inner_calls(outer: SpanCall, inner: list[SpanCall]) -> list[SpanCall]:
    """Return the distinct calls among a span and the calls nested in it.

    The innermost usage counts, plus any details that only the outer span reports.
    """
    if not (outer.usages or outer.response_id) or _adds_nothing(outer, inner):
        return inner
    if not inner:
        return [outer] if outer.usages else []
    inner_usages = [usage for call in inner for usage in call.usages]
    if _is_another_response(outer, inner):
        return [outer, *inner]
    if _tokens(inner_usages) and not _is_same_response(outer, inner):
        cost = _cost_to_share(outer.usages, inner_usages)
        for call in inner if cost else ():
            call.usages = _spread_cost(call.usages, cost, _tokens(inner_usages))
        return inner

    # Without a response id, a larger figure may be a running total.
    is_comparable = outer.response_id or _tokens(inner_usages) in (0, _tokens(outer.usages))
    kept, other = inner_usages, outer.usages
    if is_comparable and _detail_rank(outer.usages) > _detail_rank(inner_usages):
        kept, other = other, kept
    outer.usages = _fill_missing_details(kept, other)
    outer.response_id = inner[0].response_id or outer.response_id
    outer.request_id = inner[0].request_id or outer.request_id
    return [outer]


def _adds_nothing(outer: SpanCall, inner: list[SpanCall]) -> bool:
    """Return whether an agent's span only sums its inner calls, and adds no cost that they lack."""
    if outer.node.span.role == "call" or not any(_tokens(call.usages) for call in inner):
        return False
    return not _has_cost(outer.usages) or any(_has_cost(call.usages) for call in inner)


def _is_another_response(outer: SpanCall, inner: list[SpanCall]) -> bool:
    """Return whether the outer span is a separate model call from the inner ones.

    Some SDKs run tools inside a call's span, and a tool can make calls of its own.
    """
    return bool(
        outer.response_id
        and outer.usages
        and all(call.response_id not in (None, outer.response_id) for call in inner)
        and _output_tokens([outer]) != _output_tokens(inner)
    )


def _is_same_response(outer: SpanCall, inner: list[SpanCall]) -> bool:
    """Return whether the outer span and the inner calls describe a single model call."""
    if outer.node.span.role != "call" or any(call.node.run is not outer.node.run for call in inner):
        return False
    has_own_id = (call.response_id in (None, outer.response_id) for call in inner)
    return len(inner) == 1 or (outer.response_id is not None and all(has_own_id))


def _fill_missing_details(usages: list[Usage], other: list[Usage]) -> list[Usage]:
    """Return ``usages`` with the pricing modes, searches and cost that only ``other`` reports."""
    for mode in _MODES:
        value = next(filter(None, (getattr(usage, mode) for usage in other)), None)
        usages = [u if getattr(u, mode) else u._replace(**{mode: value}) for u in usages]  # type: ignore[arg-type]
    if not any(usage.web_searches for usage in usages):
        searches = sum(usage.web_searches or 0 for usage in other)
        usages[0] = usages[0]._replace(web_searches=searches or None)
    cost = _cost_to_share(other, usages)
    return _spread_cost(usages, cost, _tokens(usages)) if cost else usages


def _cost_to_share(source: list[Usage], targets: list[Usage]) -> float:
    """Return the cost of ``source`` if ``targets`` have the same tokens and no cost, else 0."""
    is_same_usage = _tokens(targets) > 0 and _tokens(source) in (0, _tokens(targets))
    if not is_same_usage or _has_cost(targets):
        return 0
    return sum(usage.cost_usd or 0 for usage in source)


def _spread_cost(usages: list[Usage], cost: float, all_tokens: int) -> list[Usage]:
    """Return the usages, each with a share of ``cost`` in proportion to its tokens."""
    return [usage._replace(cost_usd=cost * usage.tokens / all_tokens) for usage in usages]


def _detail_rank(usages: list[Usage]) -> tuple[int, int, int]:
    """Return a sort key that prefers more tokens, then more detail about caching."""
    cached = sum((u.cache_read_tokens or 0) + (u.cache_write_tokens or 0) for u in usages)
    return _tokens(usages), cached, sum(usage.cache_write_1h_tokens or 0 for usage in usages)


def _has_cost(usages: list[Usage]) -> bool:
    return any(usage.cost_usd for usage in usages)


def _tokens(usages: Iterable[Usage]) -> int:
    return sum(usage.tokens for usage in usages)


def _output_tokens(calls: Iterable[SpanCall]) -> int:
    return sum(usage.output_tokens or 0 for call in calls for usage in call.usages)
