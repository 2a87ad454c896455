"""One Claude Code prompt, as each of its sources records it."""

from pipelines.core.times import from_ms, iso
from tests.support.cases import SECRET, content_of
from tests.support.events import T0


class Prompt:
    """Two requests of the main thread, which cost $0.25 each, and a title that only logs have."""

    def __init__(self, name, *, session=None, at=0, size=100, has_ids=True):
        self.name, self.session, self.at, self.has_ids = name, session or name, at, has_ids
        self.inputs = {1: size, 2: 2 * size}

    def _request_id(self, number):
        return f"req_{self.name}_{number}" if self.has_ids else None

    def _time(self, seconds):
        return iso(from_ms(T0 + 1000 * (self.at + seconds)))

    def _message(self, number, output):
        return {
            "id": f"msg_01ABCDEFGHJKLMNP_{self.name}_{number}",
            "model": "big",
            "stop_reason": "end_turn" if number == 2 else "tool_use",
            "usage": {"input_tokens": self.inputs[number], "output_tokens": output},
        }

    def logs(self):
        def event(name, seconds, **attributes):
            ids = {"session.id": self.session, "prompt.id": f"{self.name}-prompt"}
            common = {"event": name, "at": self.at + seconds, "user.email": "kim@example.com"}
            return {"logs": [common | ids | attributes], "resource": {"team": "logged"}}

        def request(number, tokens, source):
            figures = {"input_tokens": tokens, "output_tokens": 10, "cost_usd": 0.25}
            ids = {"request_id": self._request_id(number), "query_source": source}
            return event("api_request", 4 * number, model="big", **figures, **ids)

        uuid = {"message.uuid": f"{self.name}-uuid"} if self.has_ids else {}
        return content_of(
            [
                event("user_prompt", 0, prompt=SECRET, **uuid),
                request(0, 7, "generate_session_title"),
                *(request(number, tokens, "sdk") for number, tokens in self.inputs.items()),
                event("assistant_response", 8, response=SECRET, query_source="sdk"),
            ]
        )

    def transcript(self, answers=2, *, is_cancelled=False):
        def line(kind, seconds, message, **more):
            common = {"type": kind, "sessionId": self.session, "timestamp": self._time(seconds)}
            return common | {"message": message} | more

        interruption = line("user", 8, {"content": "[Request interrupted by user]"})
        return content_of(
            [
                line("user", 0, {"content": SECRET}, uuid=f"{self.name}-uuid"),
                *(
                    line("assistant", 4 * n, self._message(n, 10), requestId=self._request_id(n))
                    for n in range(1, answers + 1)
                ),
                *[interruption] * is_cancelled,
            ]
        )

    def cut_stream(self):
        return content_of(
            {
                "type": "assistant",
                "session_id": self.session,
                "uuid": f"{self.name}-line-{number}",
                "timestamp": self._time(4 * number),
                "request_id": self._request_id(number),
                "message": self._message(number, 1),
            }
            for number in self.inputs
        )

    def result(self):
        tokens = sum(self.inputs.values())
        totals = {"inputTokens": tokens + 7, "outputTokens": 30, "costUSD": 0.75}
        result = {"type": "result", "subtype": "success", "session_id": self.session}
        result |= {"uuid": f"{self.name}-result", "duration_ms": 8100}
        result |= {"usage": {"input_tokens": tokens, "output_tokens": 20}}
        return content_of([result | {"modelUsage": {"big": totals}}])

    def stream(self):
        return self.cut_stream() + self.result()

    def trace(self):
        trace = int.from_bytes(self.name.encode()[-16:])
        turn = {"trace": trace, "id": 1, "name": "claude_code.interaction"}
        spans = [turn | {"at": [self.at, self.at + 8], "is": {"session.id": self.session}}]
        for number, tokens in self.inputs.items():
            attributes = {"model": "big", "input_tokens": tokens, "output_tokens": 10}
            attributes |= {"request_id": self._request_id(number) or ""}
            span = {"trace": trace, "id": 1 + number, "parent": 1, "is": attributes}
            times = [self.at + 4 * number - 3, self.at + 4 * number]
            spans.append(span | {"name": "claude_code.llm_request", "at": times})
        return content_of([{"spans": spans}])
