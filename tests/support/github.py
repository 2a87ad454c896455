"""A loopback GitHub that is as strict as the real one about Apps, quotas and check runs."""

import re
import secrets
import threading
from collections import defaultdict, deque
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from pipelines.core.times import from_ms, iso
from pipelines.delivery.clock import Clock
from tests.support.loopback import Reply, serving

APP_ID = 1234
HOUR_SECONDS = 3600
MAX_SUMMARY_BYTES = 65_535

_REPO = r"(?:/repos/(?P<repo>[^/]+/[^/]+)|/repositories/(?P<number>\d+))"
_ROUTES = {
    "mint": r"POST /app/installations/(?P<installation>\d+)/access_tokens",
    "create": rf"POST {_REPO}/check-runs",
    "update": rf"PATCH {_REPO}/check-runs/(?P<id>\d+)",
    "list": rf"GET {_REPO}/commits/(?P<sha>[^/]+)/check-runs",
}
_CONCLUSIONS = ("success", "failure", "neutral", "cancelled", "skipped", "timed_out")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


@cache
def private_key(_whose="the App's"):
    return rsa.generate_private_key(65537, 2048)


def pem(key=None):
    return (
        (key or private_key())
        .private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        .decode()
    )


def error(status, message="No", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(status, {"message": message}, named)


def lose_the_answer(_call, proceed):
    proceed()


class FakeTime:
    """It moves only when told to, or when someone sleeps."""

    def __init__(self, ms):
        self.ms, self.sleeps, self._turn = ms, [], threading.Lock()
        self.clock = Clock(lambda: self.ms / 1000, self._sleep)

    def advance(self, ms):
        with self._turn:
            self.ms += ms

    def _sleep(self, seconds):
        self.sleeps.append(seconds)
        self.advance(round(seconds * 1000))


@dataclass
class Call:
    kind: str
    installation: int | None
    at: float
    bearer: str
    parameters: dict
    body: dict
    path: str


class GitHub:
    """Installation N covers the repositories of the owner `orgN`."""

    def __init__(self, clock):
        self.url, self.limit, self.latency_seconds = None, 5000, 0
        self.checks, self.calls, self.tokens = [], [], {}
        self.archived, self.missing_commits, self.uninstalled = set(), set(), set()
        self.failing, self.hidden = set(), set()  # Repositories that answer 503, and 404.
        self.renamed = {}  # From the old name to the new.
        self.list_lag_seconds = 0
        self._landing, self._listed_from = [], {}
        self.offences = []  # What a well-behaved client never does, whatever it is answered.
        self._clock, self._turn = clock, threading.RLock()
        self._last_writes = {}
        self._quotas, self._waits, self._scripts = {}, {}, defaultdict(deque)

    def settings(self, more=""):
        return f'[delivery]\napp_id = {APP_ID}\napi_url = "{self.url}"\n{more}'

    def script(self, kind, *steps):
        """For the next calls of a kind: a Reply, or a function of the call and the true answer."""
        self._scripts[kind].extend(steps)

    def landing_late(self, seconds, reply=None):
        """A step for a create, which gets that reply (or none) and lands after so long."""

        def step(call, _proceed):
            self._landing.append((call.at + seconds, call))
            return reply

        return step

    def land(self):
        """The creates whose time has come. Each request does this first."""
        with self._turn:
            for at, call in sorted(self._landing, key=lambda entry: entry[0]):
                if at <= self._now():
                    self._landing.remove((at, call))
                    self._serve(call)

    def set_remaining(self, installation, remaining):
        self._quota(installation)["remaining"] = remaining

    def remaining(self, installation):
        return self._quota(installation)["remaining"]

    def add_check(self, repo, head_sha, name, **fields):
        check = {"id": 2**40 + len(self.checks), "app_id": APP_ID, "status": "queued"}
        self.checks.append(check | {"repo": repo, "head_sha": head_sha, "name": name} | fields)
        self._listed_from[check["id"]] = self._now() + self.list_lag_seconds
        return self.checks[-1]

    def checks_of(self, external_id):
        return [check for check in self.checks if check.get("external_id") == external_id]

    def take_calls(self):
        """The kinds of the calls since the last time, without those for a token."""
        calls, self.calls = self.calls, []
        return [call.kind for call in calls if call.kind != "mint"]

    def answer(self, request):
        if self.latency_seconds:
            self._clock.sleep(self.latency_seconds)
        self.land()
        with self._turn:
            if (call := self._admit(request)) is None:
                return error(400, "Bad request")
            step = self._scripts[call.kind].popleft() if self._scripts[call.kind] else None
        # Outside the lock, so that a step can hold one request while others go on.
        reply = step(call, lambda: self._respond(call)) if callable(step) else step
        reply = self._respond(call) if step is None else reply
        if reply and reply.status in (403, 429):
            self._note_wait(call, reply.headers)
        return reply

    def _admit(self, request):
        url, headers = urlsplit(request.path), request.headers
        line = f"{request.method} {url.path}"
        routes = [(k, m) for k, route in _ROUTES.items() if (m := re.fullmatch(route, line))]
        is_named = headers.get("User-Agent", "").startswith("closeout/")
        if not routes or not is_named or headers.get("X-GitHub-Api-Version") != "2022-11-28":
            self.offences.append(f"{line}: no such route, or a header is missing")
            return None
        ((kind, match),) = routes
        bearer = headers.get("Authorization", "").removeprefix("Bearer ")
        parameters = dict(parse_qsl(url.query)) | match.groupdict()
        holder, _ = self.tokens.get(bearer, (None, 0))
        installation = int(parameters["installation"]) if kind == "mint" else holder
        body = request.json if request.body else {}
        self.calls.append(
            call := Call(kind, installation, self._now(), bearer, parameters, body, request.path)
        )
        if call.at < self._waits.get(installation, 0):
            self.offences.append(f"{line}: sent during a wait")
        if kind in ("create", "update") and installation:
            if call.at - self._last_writes.get(installation, 0) < 1:
                self.offences.append(f"{line}: within a second of the last write")
            self._last_writes[installation] = call.at
        return call

    def _note_wait(self, call, headers):
        if "retry-after" in headers:
            self._waits[call.installation] = self._now() + int(headers["retry-after"])
        elif headers.get("x-ratelimit-remaining") == 0:
            self._waits[call.installation] = headers["x-ratelimit-reset"]

    def _respond(self, call):
        with self._turn:
            if call.kind == "mint":
                return self._mint(call)
            if self.tokens.get(call.bearer, (None, 0))[1] <= self._now():
                return error(401, "Bad credentials")
            quota = self._quota(call.installation)
            if quota["remaining"]:
                quota["remaining"] -= 1
                reply = self._serve(call)
            else:
                reply = error(403, "API rate limit exceeded")
            reply.headers |= {f"x-ratelimit-{name}": value for name, value in quota.items()}
            return reply

    def _mint(self, call):
        # PyJWT would judge the times by the machine's clock.
        options = {"verify_exp": False, "verify_iat": False, "require": ["iss", "iat", "exp"]}
        try:
            claims = jwt.decode(call.bearer, private_key().public_key(), ["RS256"], options)
        except jwt.PyJWTError:
            return error(401, "A JSON web token could not be decoded")
        now = self._now()
        if (
            str(claims["iss"]) != str(APP_ID)
            or not claims["iat"] <= now < claims["exp"] <= now + 600
        ):
            return error(401, "The JSON web token's claims are wrong")
        if call.installation in self.uninstalled:
            return error(404, "Not Found")
        token, ends_at = f"ghs_{secrets.token_hex(18)}", int(now) + HOUR_SECONDS
        self.tokens[token] = (call.installation, ends_at)
        return Reply(201, {"token": token, "expires_at": iso(from_ms(ends_at * 1000))})

    def _serve(self, call):
        number = call.parameters["number"]
        repo = [*self.renamed.values()][int(number)] if number else call.parameters["repo"].lower()
        if repo in self.renamed:
            moved = f"/repositories/{[*self.renamed].index(repo)}/{call.path.split('/', 4)[4]}"
            return error(301 if call.kind == "list" else 307, Location=self.url + moved)
        if repo in self.failing:
            return error(503)
        if repo in self.hidden or not repo.startswith(f"org{call.installation}/"):
            return error(404, "Not Found")
        return self._serve_in(repo, call)

    def _serve_in(self, repo, call):
        if call.parameters.get("sha", call.body.get("head_sha")) in self.missing_commits:
            return error(422, "No commit found for SHA")
        if call.kind == "list":
            return self._list(repo, call.parameters)
        if repo in self.archived:
            return error(403, "Repository was archived so is read-only.")
        if problem := _invalid(call):
            return error(422, f"Validation failed: {problem}")
        if call.kind == "create":
            return Reply(201, dict(self.add_check(repo, **call.body)))
        for check in self.checks:
            if (check["id"], check["repo"]) == (int(call.parameters["id"]), repo):
                check.update(call.body)
                return Reply(200, dict(check))
        return error(404, "Not Found")

    def _list(self, repo, query):
        found = [
            dict(check)
            for check in reversed(self.checks)
            if (check["repo"], check["head_sha"]) == (repo, query["sha"])
            and self._listed_from[check["id"]] <= self._now()
            and query.get("check_name", check["name"]) == check["name"]
            and int(query.get("app_id", check["app_id"])) == check["app_id"]
        ]
        if query.get("filter") != "all":
            found = list({check["name"]: check for check in reversed(found)}.values())
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        shown = found[(page - 1) * size : page * size]
        reply = Reply(200, {"total_count": len(found), "check_runs": shown})
        if page * size < len(found):
            path = f"/repos/{repo}/commits/{query['sha']}/check-runs"
            following = urlencode(query | {"page": page + 1})
            reply.headers["Link"] = f'<{self.url}{path}?{following}>; rel="next"'
        return reply

    def _quota(self, installation):
        if self._quotas.get(installation, {"reset": 0})["reset"] <= self._now():
            reset = int(self._now()) + HOUR_SECONDS
            self._quotas[installation] = {
                "limit": self.limit,
                "remaining": self.limit,
                "reset": reset,
            }
        return self._quotas[installation]

    def _now(self):
        return self._clock.real_ms() / 1000


def _invalid(call):
    body = call.body
    output = body.get("output", {"title": "", "summary": ""})
    is_finished = body.get("status") == "completed" or "completed_at" in body
    rules = {
        "name and head_sha": call.kind != "create" or (body.get("name") and body.get("head_sha")),
        "status": body.get("status", "queued") in ("queued", "in_progress", "completed"),
        "conclusion": not is_finished or body.get("conclusion") in _CONCLUSIONS,
        "title and summary": all(isinstance(output.get(key), str) for key in ("title", "summary")),
        "summary too long": len(str(output.get("summary")).encode()) <= MAX_SUMMARY_BYTES,
        "times": all(_TIMESTAMP.fullmatch(body[key]) for key in body if key.endswith("_at")),
    }
    return next((name for name, holds in rules.items() if not holds), None)


@contextmanager
def serving_github(clock):
    github = GitHub(clock)
    with serving(github.answer) as github.url:
        yield github
    assert github.offences == []
