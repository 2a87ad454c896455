"""Stand-ins for the two services, with their quirks, to put behind a loopback server."""

import re
from collections import defaultdict

from pipelines.core.times import from_ms
from tests.support.events import as_analytics_row
from tests.support.loopback import Reply

TOKEN = "hush/4f9Kq2-Zr81xWm7"
ACCOUNT = "0123456789abcdef0123456789abcdef"
QUERY = re.compile(
    r"SELECT \* FROM \w+ WHERE timestamp >= toDateTime\((\d+)\)"
    r" AND timestamp < toDateTime\((\d+)\) FORMAT JSON"
)


class Service:
    def __init__(self):
        self.url = None
        self.requests = []
        self._faults = defaultdict(list)

    def fail(self, *replies, route="", after=0):
        """Stand in for the next answers on a route. One that is a function gets the request."""
        self._faults[route] += [self.answer] * after + list(replies)

    def __call__(self, request):
        self.requests.append(request)
        if request.method != "POST":
            return Reply(405, {"error": "POST only"})
        if "Content-Length" not in request.headers:
            return Reply(411, {"error": "length required"})
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply(401, {"error": f"unknown {request.headers['Authorization']}"})
        for route, faults in self._faults.items():
            if faults and request.path.endswith(route):
                fault = faults.pop(0)
                return fault(request) if callable(fault) else fault
        return self.answer(request)


class RunStore(Service):
    def __init__(self):
        super().__init__()
        self.records, self.live, self.page_size = {}, [], 200

    @property
    def toml(self):
        return f'[sources.run_store]\nurl = "{self.url}/"\nstore_key = "runs:team"\n'

    def put(self, *records):
        self.records |= {record["id"]: record for record in records}

    def answer(self, request):
        body = request.json
        if body.get("storeKey") != "runs:team" or body.get("limit", 0) > 200:
            return Reply(400, {"error": "bad body"})
        if request.path == "/runs/live":
            return Reply(body={"runs": [{"runId": id, "system": "PROSE"} for id in self.live]})
        if request.path == "/runs/metrics-health":
            return Reply(body={"failedWrites": {"run": 2, "review": 0, "last": "PROSE"}})
        if request.path == "/runs/list":
            return Reply(body=self._page(body))
        return Reply(404, {"error": "no such route"})

    def _page(self, body):
        before = (body.get("before", float("inf")), body.get("beforeId", ""))
        places = sorted(((r["finishedAt"], id) for id, r in self.records.items()), reverse=True)
        remaining = [place for place in places if place < before]
        shown = remaining[: min(body["limit"], self.page_size)]
        page = {"items": [self.records[id] for _, id in shown]}
        if len(remaining) > len(shown):
            page["nextBefore"] = {"finishedAt": shown[-1][0], "id": shown[-1][1]}
        return page


class AnalyticsEngine(Service):
    def __init__(self):
        super().__init__()
        self.rows = []
        self.samples_above = float("inf")  # Seconds of window.

    @property
    def toml(self):
        return (
            f'[sources.analytics_engine]\naccount_id = "{ACCOUNT}"\n'
            f'dataset = "run_metrics"\napi_url = "{self.url}/client/v4"\n'
        )

    @property
    def windows(self):
        return [tuple(map(int, QUERY.fullmatch(r.body.decode()).groups())) for r in self.requests]

    def put(self, written_ms, point, weight=1):
        written = {"timestamp": f"{from_ms(written_ms):%Y-%m-%d %H:%M:%S}"}
        self.rows.append((written_ms // 1000, as_analytics_row(point, weight) | written))

    def answer(self, request):
        if request.path != f"/client/v4/accounts/{ACCOUNT}/analytics_engine/sql":
            return Reply(404, "no such route")
        if not (query := QUERY.fullmatch(request.body.decode())):
            return Reply(422, "Input was invalid")
        start, stop = map(int, query.groups())
        rows = [row for second, row in self.rows if start <= second < stop]
        if stop - start > self.samples_above:
            rows = [row | {"_sample_interval": row["_sample_interval"] * 10} for row in rows[::10]]
        data = [{key: str(value) for key, value in row.items()} for row in rows]
        return Reply(body={"meta": [], "data": data, "rows": len(data)})
