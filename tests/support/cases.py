"""The adapters' cases: synthetic files, and the rows that they must give."""

import json
from pathlib import Path

import yaml

from tests.support.events import T0

CASES = {
    path.stem: {
        name: case
        for name, case in yaml.load(path.read_text(), yaml.CSafeLoader).items()
        if name != "shapes"
    }
    for path in sorted((Path(__file__).parents[1] / "producers" / "cases").glob("*.yml"))
}
SECRET = "SECRET"


def content_of(listed):
    """Text is the file itself. In a list, each item is a line."""
    if isinstance(listed, str):
        return listed.encode()
    return "".join(f"{json.dumps(_record(item))}\n" for item in listed).encode()


def _record(item):
    if "spans" in item:
        return export_request(item["spans"])
    return logs_request(**item) if "logs" in item else item


def files_of(*cases):
    """Several cases' files, each case in a folder of its own."""
    return {
        f"{number}/{name}": content_of(listed)
        for number, case in enumerate(cases)
        for name, listed in case["files"].items()
    }


def export_request(spans):
    resource = {
        "attributes": _attributes({"service.name": "desk-service", "service.version": "1.0"})
    }
    scope = {
        "spans": [
            _span(**{"attributes" if k == "is" else k: v for k, v in s.items()}) for s in spans
        ]
    }
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [scope]}]}


def logs_request(logs, resource=None, scope="com.anthropic.claude_code.events"):
    """Each log has an `event`, a time `at` in seconds, and otherwise attributes."""
    records = [
        {
            "timeUnixNano": str(round(T0 + 1000 * log["at"]) * 10**6),
            "body": {"stringValue": SECRET},
            "attributes": _attributes(
                {"event.name" if k == "event" else k: v for k, v in log.items() if v is not None}
            ),
        }
        for log in logs
    ]
    resource = {"attributes": _attributes({"service.name": "claude-code", **(resource or {})})}
    scopes = [{"scope": {"name": scope}, "logRecords": records}]
    return {"resourceLogs": [{"resource": resource, "scopeLogs": scopes}]}


def _span(trace, id, at, parent=None, attributes=None, fails=None, flags=256, name=SECRET):
    start, end = (str((T0 + 1000 * seconds) * 10**6) for seconds in at)
    exception = _attributes({"exception.type": fails, "exception.message": SECRET})
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{id:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "flags": flags,
        "startTimeUnixNano": start,
        "endTimeUnixNano": end,
        "attributes": _attributes(attributes or {}),
        "status": {"code": 2, "message": SECRET} if fails else {},
        "events": [{"name": "exception", "attributes": exception}] if fails else [],
    }


def _attributes(values):
    return [{"key": key, "value": _value(value)} for key, value in values.items()]


def _value(value):
    if isinstance(value, bool | float):
        return {"boolValue" if isinstance(value, bool) else "doubleValue": value}
    return {"intValue" if isinstance(value, int) else "stringValue": str(value)}
