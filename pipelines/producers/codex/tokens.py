"""Token counts and ids, shared by both Codex formats."""

from msgspec import Struct

from pipelines.producers.adapter import subtract_cached_input
from pipelines.producers.facts import Count, Usage

PRODUCER = "codex"


class Tokens(Struct, gc=False):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None

    def to_usage(self, model: str | None, *, is_one_call: bool) -> Usage:
        cached = self.cached_input_tokens, self.cache_write_input_tokens
        usage = Usage(model, self.input_tokens, self.output_tokens, *cached)
        return subtract_cached_input(usage._replace(is_one_call=is_one_call))


def prefixed_id(source_id: str | None) -> str:
    return f"{PRODUCER}:{source_id}"
