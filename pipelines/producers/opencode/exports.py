"""Reads ``opencode export``, and the list of messages that OpenCode's server returns."""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from pipelines.core.json import Json
from pipelines.producers.adapter import (
    Adapter,
    Session,
    convert_each,
    convert_to_struct,
    make_line_decoder,
    require_value,
)
from pipelines.producers.opencode.messages import Message, SessionInfo, session_facts


class _Record(Struct, gc=False):
    """An export, which has `messages`, or a single message, which has `parts`."""

    info: dict[str, Any]
    messages: list[object] | None = None
    parts: list[object] | None = None


def _recognises(record: Json) -> bool:
    info = record.get("info")
    if not isinstance(info, dict) or record.keys().isdisjoint(("messages", "parts")):
        return False
    return str(info.get("sessionID") or info.get("id")).startswith("ses")


_decode = make_line_decoder(_Record, _recognises)


class _Export(Session):
    def __init__(self) -> None:
        super().__init__()
        self._sessions: dict[str, SessionInfo] = {}
        self._messages: defaultdict[str, dict[str, tuple[int, Message]]] = defaultdict(dict)

    def read(self, number: int, line: bytes) -> bool:
        record = _decode(line)
        if record is None:
            return False
        session_id = None
        if record.messages is None:
            items: list[object] = [{"info": record.info, "parts": record.parts}]
        else:
            session = convert_to_struct(record.info, SessionInfo)
            self._sessions[session.id], session_id, items = session, session.id, record.messages

        def add(message: Message) -> None:
            messages = self._messages[require_value(session_id or message.session_id, "sessionID")]
            messages[require_value(message.id, "id")] = number, message

        convert_each(map(_flatten, items), Message, add)
        return True

    def end(self) -> None:
        for session_id, messages in self._messages.items():
            session = self._sessions.get(session_id) or SessionInfo(session_id)
            self.facts += session_facts(session, messages.values())


def _flatten(item: object) -> object:
    """Return version 1's `{info, parts}` as one object, which version 2's messages already are."""
    if isinstance(item, dict) and isinstance(item.get("info"), dict):
        return item["info"] | {"parts": item.get("parts") or []}
    return item


OPENCODE_EXPORT = Adapter("OpenCode export", _recognises, session=_Export)
