"""Arrange a trace's spans as a tree, even when parents are missing or form a cycle."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from pipelines.producers.facts import Span, Usage

AGENT_ROLES = ("agent", "turn")


@dataclass(eq=False)
class Node:
    span: Span
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    # These two follow the spans' own parents, and do not change when an orphan is adopted.
    missing_ancestor: str | None = None  # The id at which its ancestry breaks off.
    is_anchored: bool = True  # Its ancestry reaches a root or another process.
    # These three come from the nearest span at or above it that is a run or has the value.
    run: "Node | None" = None
    model_usage: Usage = field(default_factory=Usage)
    stated: dict[str, str] = field(default_factory=dict)

    @property
    def duration_ns(self) -> int:
        return self.span.end_ns - self.span.start_ns


def build_tree(spans: Iterable[Span]) -> list[Node]:
    """Link one trace's distinct spans, in any order, and return the nodes, parents first."""
    nodes = sorted(map(Node, spans), key=_outermost_first)
    by_id = {node.span.span_id: node for node in nodes}
    for node in nodes:
        node.parent = by_id.get(node.span.parent_id or "")
    tree = _parents_first(nodes)
    for node in tree:
        if parent := node.parent:
            node.missing_ancestor, node.is_anchored = parent.missing_ancestor, parent.is_anchored
        elif node.span.parent_id and node.span.parent_id not in by_id:
            node.missing_ancestor = node.span.parent_id
            node.is_anchored = node.span.has_remote_parent
    if orphans := _orphans(tree):
        _adopt_orphans(nodes, orphans)
        tree = _parents_first(nodes)
    for node in tree:
        above, usage = node.parent or node, node.span.usage
        node.model_usage = usage if usage and usage.model else above.model_usage
        node.stated = above.stated | dict(node.span.stated)
    return tree


def at_or_above(tree: list[Node], is_wanted: Callable[[Span], bool]) -> set[Node | None]:
    """Return the wanted nodes and all their ancestors, including None, the parent of a root."""
    matches: set[Node | None] = set()
    for node in reversed(tree):
        if node in matches or is_wanted(node.span):
            matches |= {node, node.parent}
    return matches


def _outermost_first(node: Node) -> tuple[int, int, bool, bool, str]:
    """Return a sort key that puts a span before the spans that it encloses in time."""
    span = node.span
    is_agent = span.role in AGENT_ROLES
    return span.start_ns, -span.end_ns, not is_agent, span.parent_id is not None, span.span_id


def _parents_first(nodes: list[Node]) -> list[Node]:
    """Set each node's children, and return the nodes in breadth-first order."""
    _break_cycles(nodes)
    children: defaultdict[Node | None, list[Node]] = defaultdict(list)
    for node in nodes:
        children[node.parent].append(node)
    for node in (ordered := children[None]):
        node.children = children[node]
        ordered += node.children
    return ordered


def _break_cycles(nodes: list[Node]) -> None:
    """Make the outermost span of each cycle a root, including a span that is its own parent."""
    visited: set[Node] = set()
    for start in nodes:
        path: list[Node] = []
        node: Node | None = start
        while node and node not in visited:
            visited.add(node)
            path.append(node)
            node = node.parent
        if node and node in path:
            min(path[path.index(node) :], key=_outermost_first).parent = None


def _orphans(tree: list[Node]) -> set[Node]:
    """Return the outermost agents and calls below each span that has not arrived."""
    with_role: set[Node | None] = set()  # A role of their own, or above them.
    for node in tree:
        if node.span.role or node.parent in with_role:
            with_role.add(node)
    return {n for n in tree if n.span.role and n.missing_ancestor and n.parent not in with_role}


def _adopt_orphans(nodes: list[Node], orphans: set[Node]) -> None:
    """Attach each orphan to the shortest agent span that encloses it in time, if any."""
    started = _StartedAgents(node.span.end_ns for node in nodes)
    for node in nodes:
        if node in orphans:
            node.parent = started.shortest_around(node) or node.parent
        if node.span.role in AGENT_ROLES:
            started.add(node)


class _StartedAgents:
    """Finds the shortest agent that ends at or after a time, in logarithmic time.

    It is a Fenwick tree over the end times, latest first. Two spans that wait for the same ancestor
    ran side by side, so neither adopts the other. Each slot therefore keeps two agents with
    different missing ancestors, and at least one of them can adopt any orphan.
    """

    def __init__(self, ends: Iterable[int]) -> None:
        self._negated_ends = sorted({-end for end in ends})
        self._slots: list[list[Node]] = [[] for _ in range(len(self._negated_ends) + 1)]

    def add(self, agent: Node) -> None:
        slot = self._slot_of(agent)
        while slot < len(self._slots):
            first, *others = sorted([agent, *self._slots[slot]], key=lambda n: n.duration_ns)
            unrelated = [n for n in others if n.missing_ancestor != first.missing_ancestor]
            self._slots[slot] = [first, *unrelated[:1]]
            slot += slot & -slot

    def shortest_around(self, orphan: Node) -> Node | None:
        """Return the shortest agent that encloses the orphan and can adopt it, or None."""
        slot, agents = self._slot_of(orphan), []
        while slot:
            agents += self._slots[slot]
            slot -= slot & -slot
        unrelated = (a for a in agents if a.missing_ancestor != orphan.missing_ancestor)
        return min(unrelated, key=lambda agent: agent.duration_ns, default=None)

    def _slot_of(self, node: Node) -> int:
        """Return the position of the node's end time, counting from 1 for the latest."""
        return bisect_left(self._negated_ends, -node.span.end_ns) + 1
