"""A message of the model's API, as both of Claude Code's formats hold it."""

from msgspec import Struct

from pipelines.producers.facts import Count, Usage, Word

PRODUCER = "claude-code"


class CacheCreation(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class ApiUsage(Struct, gc=False):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None
    iterations: "list[Iteration] | None" = None

    @property
    def advice(self) -> list[Usage]:
        """What an advisor model used, which the message's own counts leave out."""
        if not self.iterations:
            return []
        asked = (one for one in self.iterations if one.type == "advisor_message")
        return [one.of(one.model, is_one_call=True) for one in asked]

    def of(self, model: str | None, *, is_one_call: bool) -> Usage:
        return Usage(
            model,
            self.input_tokens,
            self.output_tokens,
            self.cache_read_input_tokens,
            self.cache_creation_input_tokens,
            self.cache_creation.ephemeral_1h_input_tokens if self.cache_creation else None,
            is_one_call=is_one_call,
        )


class Iteration(ApiUsage, gc=False):
    type: str | None = None
    model: Word | None = None


class Block(Struct, gc=False):
    type: str | None = None
    text: str | None = None


class Message(Struct, gc=False):
    id: Word | None = None
    model: Word | None = None
    stop_reason: str | None = None
    usage: ApiUsage | None = None
    content: str | list[Block] | None = None

    @property
    def is_from_a_model(self) -> bool:
        return self.model != "<synthetic>"


def named(own_id: str) -> str:
    return f"{PRODUCER}:{own_id}"
