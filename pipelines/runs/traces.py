"""Decide which of a trace's spans are runs, and which calls each run made."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

from msgspec import Meta

from pipelines.core.run_values import FIELDS
from pipelines.producers.adapter import branch_name
from pipelines.producers.claude_code.messages import PRODUCER as CLAUDE_CODE
from pipelines.producers.facts import Close, Id, Label, ShortText, Span, Time, Usage
from pipelines.runs.span_calls import SpanCall, calls_in_tree
from pipelines.runs.span_tree import AGENT_ROLES, Node, at_or_above, build_tree

SETTLE_MS = 5 * 60_000
_NS_PER_MS = 1_000_000


class TracedCall(NamedTuple):
    call_id: Id
    response_id: ShortText | None
    request_id: ShortText | None
    started_at: Time
    called_at: Time
    usages: tuple[Usage, ...]


class TracedClose(Close, gc=False):
    """A traced run's close with its calls. Without a run id, it holds calls that have no run."""

    calls: Annotated[
        tuple[TracedCall, ...], Meta(description="The calls, which other traces may repeat.")
    ] = ()


class TracedRun(NamedTuple):
    span: Span
    close: TracedClose
    settles_at: int | None = None


def runs_in_trace(spans: Iterable[Span]) -> Iterator[TracedRun]:
    """Yield the runs in one trace's distinct spans, then any calls that have no run."""
    tree = build_tree(spans)
    runs, subagents = _mark_runs(tree)
    calls: defaultdict[Node | None, list[SpanCall]] = defaultdict(list)
    for call in calls_in_tree(tree):
        calls[call.node.run].append(call)
    for run in runs:
        close = _build_close(run, subagents[run], calls[run])
        if not any(usage.model for call in close.calls for usage in call.usages):
            close.model = run.model_usage.model or run.stated.get("model")
        settles_at = None if run.is_anchored else run.span.end_ns // _NS_PER_MS + SETTLE_MS
        yield TracedRun(run.span, close, settles_at)
    if calls_without_run := calls[None]:
        first = min(
            (call.node for call in calls_without_run),
            key=lambda n: (n.span.start_ns, n.span.span_id),
        )
        close = _build_close(first, [], calls_without_run)
        close.run_id, close.is_final, close.outcome, close.error_type = None, False, None, None
        yield TracedRun(first.span, close)


def _mark_runs(tree: list[Node]) -> tuple[list[Node], defaultdict[Node, list[Node]]]:
    """Set each node's ``run``. Return the runs, and the agents directly below each agent."""
    above_call = at_or_above(tree, lambda span: span.role == "call")
    subagents: defaultdict[Node, list[Node]] = defaultdict(list)
    nearest_agent: dict[Node | None, Node | None] = {None: None}
    for node in tree:
        role, agent_above = node.span.role, nearest_agent[node.parent]
        # A turn without a request is a command that the model never saw.
        is_agent = role in AGENT_ROLES and (role != "turn" or node in above_call)
        nearest_agent[node] = node if is_agent else agent_above
        is_run = role == "pipeline" or (is_agent and not agent_above)
        node.run = node if is_run else node.parent and node.parent.run
        if is_agent and agent_above:
            subagents[agent_above].append(node)
    runs = [node for node in tree if node.run is node]
    # With calls and no agent, the whole trace is one run.
    roots = [node for node in tree if node.parent is None and node.is_anchored]
    if not runs and roots and None in above_call:
        runs = [min(roots, key=lambda node: node.span.parent_id is not None)]
        for node in tree:
            node.run = runs[0]
    return runs, subagents


def _deciding_span(run: Node, subagents: list[Node]) -> Span:
    """Return the span whose status is the run's outcome."""
    if run.span.outcome:
        return run.span
    deciding = [run]
    if run.span.role == "turn":
        # A turn never has a status, so its last request decides. Subagents' requests are deeper.
        deciding = [child for child in run.children if child.span.role == "call"] or deciding
    elif not run.span.agent and subagents:
        deciding = subagents
    last = max(deciding, key=lambda node: (node.span.end_ns, node.span.start_ns))
    return _deciding_span(last, []) if last is not run and last.span.role == "turn" else last.span


def _build_close(run: Node, subagents: list[Node], calls: list[SpanCall]) -> TracedClose:
    """Build a run's final close from its span, its subagents and its calls."""
    span, stated, ending = run.span, run.stated, _deciding_span(run, subagents)
    producer = span.trace_id.partition(":")[0]
    # A turn's session is the one in Claude Code's own files, which may hold the same prompt.
    session_owner = CLAUDE_CODE if span.role == "turn" else producer
    first = min(subagents, key=lambda node: node.span.start_ns, default=None)
    version = [Label("version", span.service_version[:100])] if span.service_version else []
    number = stated.get("pullRequest", "")
    return TracedClose(
        producer,
        _qualified_id(span),
        is_final=True,
        outcome=ending.outcome or "success",
        error_type=ending.error_type,
        started_at=span.start_ns // _NS_PER_MS,
        seen_at=span.end_ns // _NS_PER_MS,
        duration_ms=max(run.duration_ns, 0) // _NS_PER_MS,
        agent=stated.get("agent") or span.agent or (first.span.agent if first else None),
        default_agent=span.service,
        repository=stated.get("repository"),
        pull_request=int(number) if number.isdecimal() and len(number) <= 12 else None,
        branch=branch_name(stated.get("branch")),
        requester=stated.get("requester"),
        task=stated.get("task"),
        labels=tuple(Label(*pair) for pair in sorted(stated.items()) if pair[0] not in FIELDS),
        default_labels=tuple(version),
        conversation=span.conversation and f"{session_owner}:{span.conversation}",
        calls=tuple(map(_traced_call, calls)),
        sender=span.sender,
        is_sender_shared=span.is_sender_shared,
    )


def _traced_call(call: SpanCall) -> TracedCall:
    """Convert a call to the form that ``traced_runs`` stores."""
    span = call.node.span
    times = span.start_ns // _NS_PER_MS, span.end_ns // _NS_PER_MS
    return TracedCall(
        _qualified_id(span), call.response_id, call.request_id, *times, tuple(call.usages)
    )


def _qualified_id(span: Span) -> str:
    return f"{span.trace_id}:{span.span_id}"
