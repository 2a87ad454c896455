"""Which of a trace's spans are runs, and whose tokens each one has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pipelines.core.given import FIELDS
from pipelines.producers.facts import Close, Label, Span, Usage

SETTLE_MS = 5 * 60_000
_NS_PER_MS = 1_000_000


@dataclass(frozen=True)
class TracedRun:
    span: Span
    close: Close  # Without a run id, it holds the tokens that belong to no run yet.
    settles_at: int | None = None


@dataclass(eq=False)
class _Node:
    span: Span
    parent: "_Node | None" = None
    top: "_Node" = field(init=False)  # By the spans' own parents, before any is adopted.
    is_anchored: bool = False  # Its ancestry reaches a root or a remote parent.
    run: "_Node | None" = None  # The nearest run at or above it.
    agent: "_Node | None" = None  # The nearest agent at or above it.
    model: str | None = None
    has_usage_below: bool = False
    has_failed_call_below: bool = False
    children: list["_Node"] = field(default_factory=list)
    subagents: list["_Node"] = field(default_factory=list)

    def ancestry(self) -> Iterator["_Node"]:
        node: _Node | None = self
        while node:
            yield node
            node = node.parent

    @property
    def tokens(self) -> int:
        return self.span.usage.tokens if self.span.usage else 0


def runs_of(spans: Iterable[Span]) -> Iterator[TracedRun]:
    """Takes the spans of one trace, each once, in any order."""
    nodes = _tree(sorted(spans, key=lambda s: (s.start_ns, -s.end_ns, s.span_id)))
    runs = _mark_runs(nodes)
    bills: defaultdict[_Node | None, list[Usage]] = defaultdict(list)
    for node in _innermost_with_usage(nodes):
        if node.span.usage:
            bills[node.run].append(node.span.usage._replace(model=node.model))
    for run in runs:
        settles_at = None if run.is_anchored else run.span.end_ns // _NS_PER_MS + SETTLE_MS
        yield TracedRun(run.span, _close(run, bills[run]), settles_at)
    if strays := bills[None]:
        yield TracedRun(nodes[0].span, Close(_producer(nodes[0].span), None, usage=tuple(strays)))


def _tree(spans: list[Span]) -> list[_Node]:
    """Each node after its parent."""
    by_id = {span.span_id: _Node(span) for span in spans}
    for node in by_id.values():
        if parent := by_id.get(node.span.parent_id or ""):
            _attach(node, parent)
    nodes = _from_the_top(by_id.values())  # Spans whose parents form a circle are never reached.
    for node in nodes:
        node.top = node.parent.top if node.parent else node
        node.is_anchored = node.top.span.parent_id is None or node.top.span.has_remote_parent
    _adopt_orphans(nodes)
    return _from_the_top(nodes)


def _attach(node: _Node, parent: _Node) -> None:
    if node.parent:
        node.parent.children.remove(node)
    node.parent = parent
    parent.children.append(node)


def _from_the_top(nodes: Iterable[_Node]) -> list[_Node]:
    ordered = [node for node in nodes if node.parent is None]
    for node in ordered:
        ordered += node.children
    return ordered


def _adopt_orphans(nodes: list[_Node]) -> None:
    """An agent or a call whose ancestry breaks off belongs to an agent that encloses it in time."""
    agents = [node for node in nodes if node.span.role == "agent"]
    has_role_above: set[_Node | None] = set()
    for node in nodes:
        if node.span.role or node.parent in has_role_above:
            is_outermost = node.parent not in has_role_above
            has_role_above.add(node)
            if is_outermost and node.top.span.parent_id and (host := _host(node, agents)):
                _attach(node, host)


def _host(orphan: _Node, agents: list[_Node]) -> _Node | None:
    own = orphan.span
    around = (
        agent
        for agent in agents
        if agent.span.start_ns <= own.start_ns <= own.end_ns <= agent.span.end_ns
        # Two that wait for the same parent ran side by side.
        and agent.top.span.parent_id != orphan.top.span.parent_id
        and orphan not in agent.ancestry()
    )
    return min(around, key=lambda agent: agent.span.end_ns - agent.span.start_ns, default=None)


def _mark_runs(nodes: list[_Node]) -> list[_Node]:
    for node in nodes:
        above, role = node.parent or _Node(node.span), node.span.role
        node.agent = node if role == "agent" else above.agent
        node.run = (
            node if role == "pipeline" or (role == "agent" and not above.agent) else above.run
        )
        node.model = (node.span.usage and node.span.usage.model) or above.model
        if role == "agent" and above.agent:
            above.agent.subagents.append(node)
    runs = [node for node in nodes if node.run is node]
    # With calls and no agent, the whole trace is one run.
    roots = [node for node in nodes if node.parent is None and node.is_anchored]
    if not runs and roots and any(node.span.role == "call" for node in nodes):
        runs = [min(roots, key=lambda node: node.span.parent_id is not None)]
        for node in nodes:
            node.run = runs[0]
    return runs


def _innermost_with_usage(nodes: list[_Node]) -> Iterator[_Node]:
    """A wrapper repeats its children's figures."""
    for node in reversed(nodes):
        # An agent's own figure can be that of its earlier runs, so it is no stand-in for a failure.
        is_doubtful = node.span.role == "agent" and node.has_failed_call_below
        if node.tokens and not node.has_usage_below and not is_doubtful:
            yield node
        if parent := node.parent:
            has_failed = node.span.role == "call" and node.span.outcome is not None
            parent.has_usage_below |= node.has_usage_below or bool(node.tokens)
            parent.has_failed_call_below |= node.has_failed_call_below or has_failed


def _close(run: _Node, bill: list[Usage]) -> Close:
    span = ending = run.span
    first = min(run.subagents, key=lambda node: node.span.start_ns, default=None)
    if not span.agent and not span.outcome and run.subagents:
        ending = max(run.subagents, key=lambda node: node.span.end_ns).span
    stated = {name: value for node in [*run.ancestry()][::-1] for name, value in node.span.stated}
    version = [Label("version", span.service_version[:100])] if span.service_version else []
    number = stated.get("pullRequest", "")
    return Close(
        _producer(span),
        f"{span.trace_id}:{span.span_id}",
        is_final=True,
        outcome=ending.outcome or "success",
        error_type=ending.error_type,
        started_at=span.start_ns // _NS_PER_MS,
        seen_at=span.end_ns // _NS_PER_MS,
        duration_ms=max(span.end_ns - span.start_ns, 0) // _NS_PER_MS,
        agent=stated.get("agent") or span.agent or (first.span.agent if first else None),
        default_agent=span.service,
        model=None if any(usage.model for usage in bill) else run.model or stated.get("model"),
        repository=stated.get("repository"),
        pull_request=int(number) if number.isdecimal() and len(number) <= 12 else None,
        requester=stated.get("requester"),
        task=stated.get("task"),
        labels=tuple(Label(*pair) for pair in sorted(stated.items()) if pair[0] not in FIELDS),
        default_labels=tuple(version),
        usage=tuple(bill),
        conversation=span.conversation and f"{_producer(span)}:{span.conversation}",
    )


def _producer(span: Span) -> str:
    return span.trace_id.partition(":")[0]
