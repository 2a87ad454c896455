"""A message of the model's API, as both of Claude Code's formats hold it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from pipelines.producers.billing import mode_word
from pipelines.producers.facts import Call, Count, Usage, Word

PRODUCER = "claude-code"

# The usage of these iterations is in the message's own counts. That of any other is billed on top.
_INCLUDED_ITERATIONS = (None, "message", "fallback_message")
# A UUID, or a long stretch of letters with digits, as providers put in their ids.
_RANDOM_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}|(?=[A-Za-z]{0,40}[1-9])[A-Za-z0-9]{16}")


class CacheCreation(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class ServerToolUse(Struct, gc=False):
    web_search_requests: Count | None = None


class ApiUsage(Struct, gc=False):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None
    server_tool_use: ServerToolUse | None = None
    speed: Word | None = None
    service_tier: Word | None = None
    inference_geo: Word | None = None
    iterations: "list[Iteration] | None" = None

    def of(self, model: str | None, *, is_one_call: bool) -> Usage:
        return Usage(
            model,
            self.input_tokens,
            self.output_tokens,
            self.cache_read_input_tokens,
            self.cache_creation_input_tokens,
            self.cache_creation.ephemeral_1h_input_tokens if self.cache_creation else None,
            is_one_call=is_one_call,
            speed=mode_word(self.speed),
            service_tier=mode_word(self.service_tier),
            inference_geo=mode_word(self.inference_geo),
            web_searches=(self.server_tool_use and self.server_tool_use.web_search_requests)
            or None,
        )

    def extra_usage(self, main: Usage) -> Iterator[tuple[str, Usage]]:
        """Billed work that the message's own counts leave out, each with a suffix for its id."""
        seen: list[str] = []
        for step in self.iterations or ():
            if step.type in _INCLUDED_ITERATIONS:
                continue
            kind = "advice" if step.type == "advisor_message" else "compaction"
            seen.append(kind)
            usage = step.of(step.model or main.model, is_one_call=True)._replace(
                speed=None if kind == "advice" else main.speed,
                service_tier=main.service_tier,
                inference_geo=main.inference_geo,
            )
            yield f":{kind}:{seen.count(kind)}", usage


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


class _Response(NamedTuple):
    serial: int  # How many earlier responses in the file had its id.
    input_size: int
    has_stopped: bool
    user_lines: int


class Calls:
    """Collects a file's model calls. One response is written as several lines, which share its id.

    Some gateways give every response the same id. Without a request id, responses are then told
    apart by the size of their input, which grows with the conversation.
    """

    def __init__(self) -> None:
        self.user_lines = 0  # Prompts and tool results so far.
        self._responses: dict[str, _Response] = {}
        self._calls: dict[tuple[str, str | None, int], tuple[int, Call]] = {}

    def __bool__(self) -> bool:
        return bool(self._calls)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(call_id for call_id, _, _ in self._calls))

    def add(self, line: int, call: Call, message: Message) -> None:
        serial = 0
        if call.request_id is None:
            is_random = bool(_RANDOM_ID.search(call.call_id))
            serial = self._serial(call, message, is_random)
            call.may_share_id = serial > 0 or not is_random
        self._keep_largest(line, call, serial)
        for suffix, usage in message.usage.extra_usage(call.usage) if message.usage else ():
            extra = replace(call, call_id=call.call_id + suffix, usage=usage)
            self._keep_largest(line, extra, serial)

    def take(self) -> list[tuple[int, Call]]:
        """The calls that were added since the last time, each with its line."""
        calls, self._calls = self._calls, {}
        return list(calls.values())

    def _serial(self, call: Call, message: Message, is_random: bool) -> int:
        size, serial = call.usage.tokens - (call.usage.output_tokens or 0), 0
        if last := self._responses.get(call.call_id):
            # A response's first lines can hold a provisional count.
            is_over = last.has_stopped or (not is_random and last.user_lines < self.user_lines)
            serial = last.serial + (is_over and 0 < last.input_size != size > 0)
        has_stopped = message.stop_reason is not None
        self._responses[call.call_id] = _Response(serial, size, has_stopped, self.user_lines)
        return serial

    def _keep_largest(self, line: int, call: Call, serial: int) -> None:
        key = call.call_id, call.request_id, serial
        if key not in self._calls or _extent(call.usage) > _extent(self._calls[key][1].usage):
            self._calls[key] = line, call


def _extent(usage: Usage) -> tuple[int, int, bool]:
    return usage.tokens, usage.web_searches or 0, usage.speed is not None


def named(own_id: str) -> str:
    return f"{PRODUCER}:{own_id}"
