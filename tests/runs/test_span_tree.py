from hypothesis import given
from hypothesis import strategies as st

from pipelines.producers.facts import Span, Usage
from pipelines.runs.span_tree import build_tree
from pipelines.runs.traces import runs_in_trace

TIMES = st.tuples(st.integers(0, 9), st.integers(0, 9)).map(sorted)


@given(st.lists(st.tuples(st.sampled_from([None, "a", "b", "c"]), TIMES), max_size=12))
def test_an_orphan_goes_to_the_shortest_agent_around_it_that_waits_for_another_parent(drawn):
    agents = [
        Span("otel:1", str(n), 10 * start, 10 * end + 9, parent, role="agent")
        for n, (parent, (start, end)) in enumerate(drawn)
    ]
    call = Span("otel:1", "call", 44, 55, "a", role="call")
    around = [a for a in agents if a.start_ns < 44 and a.end_ns > 55 and a.parent_id != "a"]

    (node,) = (node for node in build_tree([call, *agents]) if node.span is call)

    shortest = min((agent.end_ns - agent.start_ns for agent in around), default=None)
    assert (node.parent and node.parent.duration_ns) == shortest


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans(), TIMES), max_size=8), st.randoms())
def test_whatever_their_parents_no_call_is_lost_and_order_plays_no_part(drawn, random):
    spans = []
    for n, (parent, is_agent, (start, end)) in enumerate(drawn):
        role = "agent" if is_agent else None
        spans.append(Span("otel:1", str(n), start, end, str(parent), role=role))
        spans.append(
            Span("otel:1", f"call{n}", start, end, str(n), role="call", usage=Usage("m", 1))
        )

    runs = list(runs_in_trace(spans))

    assert sum(len(run.close.calls) for run in runs) == len(drawn)
    assert list(runs_in_trace(random.sample(spans, len(spans)))) == runs
