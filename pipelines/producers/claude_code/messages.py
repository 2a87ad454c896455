"""Collects model calls from the API messages that both Claude Code formats contain."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from pipelines.ingest.prose import sanitize_name
from pipelines.producers.billing import billing_mode
from pipelines.producers.facts import Call, Count, ShortText, Usage

PRODUCER = "claude-code"

# The message's own counts include these kinds of iteration. Any other kind is billed on top.
_INCLUDED_ITERATIONS = (None, "message", "fallback_message")
# Providers' ids contain a UUID, or a long string of letters and digits.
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
    speed: ShortText | None = None
    service_tier: ShortText | None = None
    inference_geo: ShortText | None = None
    iterations: "list[Iteration] | None" = None

    def to_usage(self, model: str | None, *, is_one_call: bool) -> Usage:
        searches = self.server_tool_use.web_search_requests if self.server_tool_use else None
        return Usage(
            model and sanitize_name(model),
            self.input_tokens,
            self.output_tokens,
            self.cache_read_input_tokens,
            self.cache_creation_input_tokens,
            self.cache_creation.ephemeral_1h_input_tokens if self.cache_creation else None,
            is_one_call=is_one_call,
            speed=billing_mode(self.speed),
            service_tier=billing_mode(self.service_tier),
            inference_geo=billing_mode(self.inference_geo),
            web_searches=searches or None,
        )

    def extra_usage(self, main: Usage) -> Iterator[tuple[str, Usage]]:
        """Yield an id suffix and usage for billed work that the message's counts leave out."""
        seen: list[str] = []
        for step in self.iterations or ():
            if step.type in _INCLUDED_ITERATIONS:
                continue
            kind = "advice" if step.type == "advisor_message" else "compaction"
            seen.append(kind)
            usage = step.to_usage(step.model or main.model, is_one_call=True)._replace(
                speed=None if kind == "advice" else main.speed,
                service_tier=main.service_tier,
                inference_geo=main.inference_geo,
            )
            yield f":{kind}:{seen.count(kind)}", usage


class Iteration(ApiUsage, gc=False):
    type: str | None = None
    model: ShortText | None = None


class Block(Struct, gc=False):
    type: str | None = None
    text: str | None = None


class Message(Struct, gc=False):
    id: ShortText | None = None
    model: ShortText | None = None
    stop_reason: str | None = None
    usage: ApiUsage | None = None
    content: str | list[Block] | None = None

    @property
    def is_from_a_model(self) -> bool:
        return self.model != "<synthetic>"

    def billed_usage(self) -> Usage | None:
        if self.usage is None or not self.is_from_a_model:
            return None
        return self.usage.to_usage(self.model, is_one_call=True)


class _Response(NamedTuple):
    """The last line read for a response id."""

    serial: int  # How many earlier responses in the file had its id.
    first_line_id: str | None
    usage: Usage
    stop_reason: str | None
    user_lines: int
    run: int


class Calls:
    """Collects a file's model calls. One response is written as several lines, which share its id.

    Some gateways give every response the same id. A response is then identified by its first line.
    """

    def __init__(self) -> None:
        self.user_lines = 0  # Prompts and tool results so far.
        self._run = 0
        self._responses: dict[tuple[str, str | None], _Response] = {}
        self._calls: dict[tuple[str, str | None, int], tuple[int, Call]] = {}

    def __bool__(self) -> bool:
        return bool(self._calls)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(call_id for call_id, _, _ in self._calls))

    def add(self, line: int, line_id: str | None, call: Call, message: Message) -> None:
        """Record one line of a response, with any advisor or compaction calls in it."""
        key = call.call_id, call.request_id
        is_unique_id = call.request_id is not None or bool(_RANDOM_ID.search(call.call_id))
        if (last := self._responses.get(key)) is None:
            # A file that begins with an answer may have been cut inside it.
            serial, first_line_id = 0, line_id if self.user_lines or self._responses else None
        elif self._is_new_response(last, call.usage, message.stop_reason, is_unique_id):
            serial, first_line_id = last.serial + 1, line_id
        else:
            serial, first_line_id = last[:2]
        self._responses[key] = _Response(
            serial, first_line_id, call.usage, message.stop_reason, self.user_lines, self._run
        )
        if serial or not is_unique_id:
            call.may_share_id, call.first_line_id = True, first_line_id
        self._keep_largest(line, call, serial)
        for suffix, usage in message.usage.extra_usage(call.usage) if message.usage else ():
            extra = replace(call, call_id=call.call_id + suffix, usage=usage, thread=suffix)
            self._keep_largest(line, extra, serial)

    def take(self) -> list[tuple[int, Call]]:
        """Remove and return the finished run's calls, each with its line number."""
        calls, self._calls, self._run = self._calls, {}, self._run + 1
        return list(calls.values())

    def _is_new_response(
        self, last: _Response, usage: Usage, stop_reason: str | None, is_unique_id: bool
    ) -> bool:
        """Whether a line starts a new response that reuses the id of ``last``.

        A response's first lines can hold a provisional count, and tools can interrupt it.
        """
        has_other_input = 0 < _input_tokens(last.usage) != _input_tokens(usage) > 0
        if is_unique_id:
            return last.stop_reason is not None and has_other_input
        if last.run < self._run:
            return True
        is_interrupted = last.user_lines < self.user_lines
        if last.stop_reason is None:
            return is_interrupted and has_other_input
        has_other_end = (stop_reason, usage.tokens) != (last.stop_reason, last.usage.tokens)
        return has_other_input or (is_interrupted and has_other_end)

    def _keep_largest(self, line: int, call: Call, serial: int) -> None:
        key = call.call_id, call.request_id, serial
        if key not in self._calls or _completeness(call.usage) > _completeness(
            self._calls[key][1].usage
        ):
            self._calls[key] = line, call


def _input_tokens(usage: Usage) -> int:
    return usage.tokens - (usage.output_tokens or 0)


def _completeness(usage: Usage) -> tuple[int, int, bool]:
    """Return a sort key that ranks the most complete copy of a call highest."""
    return usage.tokens, usage.web_searches or 0, usage.speed is not None


def prefixed_id(source_id: str | None) -> str:
    return f"{PRODUCER}:{source_id}"
