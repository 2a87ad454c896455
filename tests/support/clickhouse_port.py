"""A stand-in for ClickHouse's HTTP port. The embedded engine answers the queries."""

import base64
import re
import tempfile
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import chdb

from tests.support.loopback import Reply

PASSWORD = "correct horse"
_OF_THE_PORT = re.compile(
    r"query|query_id|database|wait_end_of_query|client_protocol_version|param_.*"
    r"|.*http.*|insert_quorum.*"
)


def refusal(code, name, status=500):
    text = f"Code: {code}. DB::Exception: Refused. ({name})"
    return Reply(status, text, {"X-ClickHouse-Exception-Code": code})


class ClickHousePort:
    def __init__(self, folder):
        self._folder = str(folder)
        self.queries = []  # Each with the parameters of its URL.
        self.spoil = lambda _sql, reply: reply
        self.is_replicated, self.busy_inserts = False, 0
        self.pretends = {}  # Parts of a query, each with the SQL that the engine runs in its place.

    def answer(self, request):
        login = base64.b64encode(f"closeout:{PASSWORD}".encode()).decode()
        if request.headers["Authorization"] != f"Basic {login}":
            return refusal(516, "AUTHENTICATION_FAILED", 403)
        options, body = dict(parse_qsl(urlsplit(request.path).query, True)), request.body
        sql = options.get("query") or body.decode()
        self.queries.append((sql, options))
        if self.busy_inserts and sql.startswith("INSERT"):
            self.busy_inserts -= 1
            return refusal(286, "UNSATISFIED_QUORUM_FOR_PREVIOUS_WRITE")
        if self.is_replicated and "system.databases" in sql:
            return Reply(body="Replicated\n")
        sql = sql.replace("ReplicatedMerge", "Merge")
        for real, pretended in self.pretends.items():
            sql = sql.replace(real, pretended)
        try:
            reply = Reply(body=self._run(sql, options, body))
        except RuntimeError as error:
            reply = Reply(500, str(error))
        return self.spoil(sql, reply)

    def _run(self, sql, options, rows):
        bound = {k.removeprefix("param_"): v for k, v in options.items() if k.startswith("param_")}
        own = ", ".join(f"{k} = '{v}'" for k, v in options.items() if not _OF_THE_PORT.fullmatch(k))
        named = re.search(r"FORMAT (\w+)\s*$", sql)
        with closing(chdb.connect(self._folder)) as engine, tempfile.NamedTemporaryFile() as file:
            if own:
                engine.query(f"set {own}")
            if sql.startswith("INSERT"):
                file.write(rows)
                file.flush()
                sql = sql.replace("FORMAT", f"from infile '{file.name}' FORMAT")
            return engine.query(sql, named[1] if named else "TSV", params=bound).bytes()
