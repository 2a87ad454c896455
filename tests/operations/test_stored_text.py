"""The upgrade removes prose from spans and calls, in their rows and in received lines alike."""

import msgspec
import pytest

from pipelines.operations.stored_text import TextRemover, line_without_prose
from pipelines.producers.bundles import decode_bundle
from pipelines.producers.fact_tables import FACT_TABLES, as_frame
from pipelines.producers.facts import Call, Label, Span, Usage

PROMPT = "please rewrite the secret plan for the launch next week"
AT_NS = 1_790_000_000 * 10**9
USAGE = Usage(PROMPT, input_tokens=5)
LABELS = (Label("topic", PROMPT), Label("team", "core"))
FACTS = [
    Span("otel:t", "s", AT_NS, AT_NS, agent=PROMPT, usage=USAGE, stated=LABELS),
    Call("c", USAGE),
]


@pytest.mark.parametrize("fact", FACTS, ids=["span", "call"])
def test_a_row_and_its_received_line_lose_the_same_text(fact):
    kind = type(fact)
    row = TextRemover().change_for(FACT_TABLES[kind].table.name, {})(as_frame(kind, [fact]))
    line = line_without_prose(msgspec.json.encode({"closeoutFacts": 1, "facts": [fact]}), {})

    assert b"secret" not in line
    assert row.to_dicts() == as_frame(kind, decode_bundle(line).facts).to_dicts()
    assert row["usage"][0]["input_tokens"] == 5
