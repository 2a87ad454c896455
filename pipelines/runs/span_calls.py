"""The model calls of one trace, each once, although nested spans repeat each other's figures."""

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


def calls_of(tree: list[Node]) -> list[SpanCall]:
    """Takes a tree whose runs are marked."""
    below: defaultdict[Node | None, list[SpanCall]] = defaultdict(list)
    above_failed_call = at_or_above(tree, lambda span: span.role == "call" and bool(span.outcome))
    for node in reversed(tree):
        span, calls = node.span, below.pop(node, [])
        # An agent's own figure can be that of its earlier runs, so it is no stand-in for a failure.
        if span.usage and (calls or span.role != "agent" or node not in above_failed_call):
            own = SpanCall(node, _billed(node, span.usage), span.response_id, span.request_id)
            calls = _combined(own, calls)
        # The shorter list is copied, or a deep trace would take quadratic time.
        shorter, below[node.parent] = sorted((calls, below[node.parent]), key=len)
        below[node.parent] += shorter
    return below[None]


def _billed(node: Node, usage: Usage) -> list[Usage]:
    """A usage without a model has that of the nearest span above it, with its provider."""
    above = node.parent.model_usage if node.parent else Usage()
    return [
        u if u.model else u._replace(model=above.model, provider=u.provider or above.provider)
        for u in (usage, *node.span.extra_usage)
        if u.tokens or u.cost_usd or u.web_searches
    ]


def _combined(own: SpanCall, inner: list[SpanCall]) -> list[SpanCall]:
    """The innermost figures count, with whatever only the span around them states."""
    if not (own.usages or own.response_id) or _adds_nothing(own, inner):
        return inner
    if not inner:
        return [own] if own.usages else []
    inner_usages = [usage for call in inner for usage in call.usages]
    if _is_another_response(own, inner):
        return [own, *inner]
    if _tokens(inner_usages) and not _is_same_response(own, inner):
        cost = _cost_to_share(own.usages, inner_usages)
        for call in inner if cost else ():
            call.usages = _with_cost(call.usages, cost, _tokens(inner_usages))
        return inner

    # Without a response id, a larger figure may be a running total.
    is_comparable = own.response_id or _tokens(inner_usages) in (0, _tokens(own.usages))
    kept, other = inner_usages, own.usages
    if is_comparable and _detail(own.usages) > _detail(inner_usages):
        kept, other = other, kept
    own.usages = _completed(kept, other)
    own.response_id = inner[0].response_id or own.response_id
    own.request_id = inner[0].request_id or own.request_id
    return [own]


def _adds_nothing(own: SpanCall, inner: list[SpanCall]) -> bool:
    """An agent's figures only sum up those below it. Its cost counts where they state none."""
    if own.node.span.role == "call" or not any(_tokens(call.usages) for call in inner):
        return False
    return not _has_cost(own.usages) or any(_has_cost(call.usages) for call in inner)


def _is_another_response(own: SpanCall, inner: list[SpanCall]) -> bool:
    """Some SDKs run tools inside a call's span, and a tool can make calls of its own."""
    return bool(
        own.response_id
        and own.usages
        and all(call.response_id not in (None, own.response_id) for call in inner)
        and _output_tokens([own]) != _output_tokens(inner)
    )


def _is_same_response(own: SpanCall, inner: list[SpanCall]) -> bool:
    if own.node.span.role != "call" or any(call.node.run is not own.node.run for call in inner):
        return False
    has_own_id = (call.response_id in (None, own.response_id) for call in inner)
    return len(inner) == 1 or (own.response_id is not None and all(has_own_id))


def _completed(usages: list[Usage], other: list[Usage]) -> list[Usage]:
    """Adds the pricing modes, searches and cost that only another span of the call states."""
    for mode in _MODES:
        word = next(filter(None, (getattr(usage, mode) for usage in other)), None)
        usages = [u if getattr(u, mode) else u._replace(**{mode: word}) for u in usages]  # type: ignore[arg-type]
    if not any(usage.web_searches for usage in usages):
        searches = sum(usage.web_searches or 0 for usage in other)
        usages[0] = usages[0]._replace(web_searches=searches or None)
    cost = _cost_to_share(other, usages)
    return _with_cost(usages, cost, _tokens(usages)) if cost else usages


def _cost_to_share(source: list[Usage], targets: list[Usage]) -> float:
    """The stated cost of ``source``, if it is for the same tokens and ``targets`` state none."""
    is_for_them = _tokens(targets) > 0 and _tokens(source) in (0, _tokens(targets))
    if not is_for_them or _has_cost(targets):
        return 0
    return sum(usage.cost_usd or 0 for usage in source)


def _with_cost(usages: list[Usage], cost: float, all_tokens: int) -> list[Usage]:
    return [usage._replace(cost_usd=cost * usage.tokens / all_tokens) for usage in usages]


def _detail(usages: list[Usage]) -> tuple[int, int, int]:
    cached = sum((u.cache_read_tokens or 0) + (u.cache_write_tokens or 0) for u in usages)
    return _tokens(usages), cached, sum(usage.cache_write_1h_tokens or 0 for usage in usages)


def _has_cost(usages: list[Usage]) -> bool:
    return any(usage.cost_usd for usage in usages)


def _tokens(usages: Iterable[Usage]) -> int:
    return sum(usage.tokens for usage in usages)


def _output_tokens(calls: Iterable[SpanCall]) -> int:
    return sum(usage.output_tokens or 0 for call in calls for usage in call.usages)
