"""The demo's spend, calculated from its raw files without any of Closeout's code."""

import csv
import gzip
import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import permutations

import msgspec

KINDS = ("input", "output", "cacheRead", "cacheWrite")
# Dollars for a million tokens of each kind.
PRICES = {
    "claude-sonnet-4-6": (3, 15, 0.3, 3.75),
    "claude-opus-4-6": (5, 25, 0.5, 6.25),
    "gpt-5.5": (5, 30, 0.5, 0),
    "gpt-5.4": (2.5, 15, 0.25, 0),
    "gpt-5.4-mini": (0.75, 4.5, 0.075, 0),
}
ANTHROPIC_KEYS = ("input", "output", "cache_read_input", "cache_creation_input")


@dataclass
class Run:
    finished: datetime
    repository: str | None = None
    branch: str | None = None
    pull_request: int | None = None
    person: str | None = None
    session: str | None = None
    has_timed_out: bool = False
    model: str | None = None
    calls: list = field(default_factory=list)  # Each call's time and its tokens of each kind.
    stated: float | None = None

    @cached_property
    def tokens(self):
        return [sum(tokens[kind] for _, tokens in self.calls) for kind in range(4)]

    @cached_property
    def dollars(self):
        if self.model in PRICES:
            return (
                sum(n * price for n, price in zip(self.tokens, PRICES[self.model], strict=True))
                / 1e6
            )
        return self.stated or 0


def lines(path, having=""):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return [msgspec.json.decode(line) for line in file if having in line]


def time(value):
    if isinstance(value, int):
        return datetime.fromtimestamp(value / 1000, UTC)
    return value and datetime.fromisoformat(value)


def switchboard_runs(inbox):
    """Only terminal closes have a `record`, and the runs without one cost nothing."""
    events = (event for path in inbox.glob("*.jsonl*") for event in lines(path, '"record"'))
    for record in {event["record"]["id"]: event["record"] for event in events}.values():
        run = Run(time(record["finishedAt"]), record["repo"], pull_request=record.get("targetPr"))
        run.has_timed_out = record.get("answerOutcome") == {"ending": "time_budget"}
        for run.model, usage in record.get("usage", {}).get("byModel", {}).items():
            run.calls, run.stated = [(None, [usage[f"{k}Tokens"] for k in KINDS])], usage["usd"]
        yield run


def claude_code_runs(inbox):
    pushed = inbox / "claude-code" / "pushed.jsonl"
    given = {f["subject"]: dict(f["given"]) for bundle in lines(pushed) for f in bundle["facts"]}
    runs = []
    for path in set(pushed.parent.iterdir()) - {pushed}:
        for line in lines(path):
            at, message = time(line["timestamp"]), line["message"]
            if "promptId" in line:
                values = given[f"claude-code:{line['uuid']}"]
                runs.append(Run(at, values["repository"], line["gitBranch"]))
                runs[-1].person, runs[-1].session = values["requester"], line["sessionId"]
            runs[-1].finished = at
            if usage := message.get("usage"):
                runs[-1].model = message["model"]
                runs[-1].calls.append((at, [usage[f"{key}_tokens"] for key in ANTHROPIC_KEYS]))
    return runs


def codex_runs(inbox):
    for line in lines(inbox / "codex" / "rollouts.jsonl"):
        if line["type"] == "session_meta":
            git = line["payload"]["git"]
        elif usage := line["payload"].get("usage"):
            repository = git["repository_url"].removeprefix("https://github.example/")[:-4]
            cached = usage["cached_input_tokens"]
            tokens = [usage["input_tokens"] - cached, usage["output_tokens"], cached, 0]
            at = time(line["timestamp"])
            yield Run(at, repository, git["branch"], model="gpt-5.5", calls=[(at, tokens)])


def other_runs(inbox):
    for line in lines(inbox / "otel" / "triage.jsonl"):
        call = line["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
        model, *counts = (attribute["value"]["stringValue"] for attribute in call["attributes"])
        at = time(int(call["endTimeUnixNano"]) // 10**6)
        yield Run(at, model=model, calls=[(at, [*map(int, counts), 0, 0])])
    for row in csv.DictReader((inbox / "migrations.csv").read_text().splitlines()):
        yield Run(time(row["finishedAt"]), row["repository"], stated=float(row["dollars"]))


def read_runs(root):
    readers = (switchboard_runs, claude_code_runs, codex_runs, other_runs)
    return [run for reader in readers for run in reader(root / "inbox")]


def in_month(runs, month):
    return [run for run in runs if run.finished.month == month]


def work(root, runs):
    """Return the dollars of each fate, and the cost of a change that lasted."""
    pulls = [pull for path in (root / "inbox").glob("github/*pull*") for pull in lines(path)]
    reverted = {p["body"].removeprefix("Reverts ") for p in pulls if "body" in p and p["merged_at"]}
    fates, by_branch, begin = {}, {}, {}
    for pull in pulls:
        repository = pull["base"]["repo"]["full_name"]
        key = by_branch[repository, pull["head"]["ref"]] = f"{repository}#{pull['number']}"
        fates[key] = pull["state"]
        if pull["merged_at"]:
            fates[key] = "reverted" if key in reverted else "merged"
        begin[repository] = min(begin.get(repository, "9"), pull["created_at"])
    dollars, lasted = Counter(), set()
    for run in runs:
        if run.pull_request:
            key = f"{run.repository}#{run.pull_request}"
        else:  # The demo never uses a branch's name twice, or after its pull request has closed.
            key = by_branch.get((run.repository, run.branch))
        is_covered = run.branch and time(begin[run.repository]) - run.finished <= timedelta(30)
        fate = fates.get(key, "noPullRequest" if is_covered else "unknown")
        dollars[fate] += run.dollars
        if fate == "merged" and run.dollars:
            lasted.add(key)
    return dollars, (dollars.total() - dollars["unknown"]) / len(lasted)


def why(before, after):
    """Return each factor's mean effect over all 120 orders of changing the five."""
    periods = [_factors(before), _factors(after)]
    cells = {cell for period in periods for cell in period["prices"]}

    def cost(changed):
        def value(factor, key):
            own, other = (periods[factor in changed], periods[factor not in changed])
            return own[factor].get(key, other[factor].get(key, 0))

        shares = periods["modelMix" in changed]["modelMix"]
        price = sum(
            shares.get(cell[0], 0) * value("cacheUse", cell) * value("prices", cell)
            for cell in cells
        )
        return value("runs", None) * value("tokensPerRun", None) * price

    effects = Counter()
    for order in permutations(periods[0]):
        for place, factor in enumerate(order):
            effects[factor] += (cost(order[: place + 1]) - cost(order[:place])) / 120
    other = [sum(run.dollars for run in runs if not run.calls) for runs in (before, after)]
    return {**effects, "other": other[1] - other[0]}


def _factors(runs):
    priced = [run for run in runs if run.calls and run.dollars]
    tokens, dollars, of_model = Counter(), Counter(), Counter()
    for run in priced:
        # Switchboard's models have no list price, and their kinds cost the usual multiples.
        rates = PRICES.get(run.model, (1, 5, 0.1, 1.25))
        parts = [count * rate for count, rate in zip(run.tokens, rates, strict=True)]
        for kind, count, part in zip(KINDS, run.tokens, parts, strict=True):
            tokens[run.model, kind] += count
            dollars[run.model, kind] += run.dollars * part / sum(parts)
            of_model[run.model] += count
    return {
        "runs": {None: len(priced)},
        "tokensPerRun": {None: tokens.total() / len(priced)},
        "modelMix": {model: count / tokens.total() for model, count in of_model.items()},
        "cacheUse": {cell: count / of_model[cell[0]] for cell, count in tokens.items()},
        "prices": {cell: dollars[cell] / count for cell, count in tokens.items() if count},
    }


def people_on_a_plan(root):
    people = csv.DictReader((root / "people.csv").read_text().splitlines())
    return {person["id"] for person in people if person["plan"]}


def reconcile(root, runs):
    """Return Anthropic's billed and counted dollars, on the runs' days that have a bill."""
    report = json.loads((root / "inbox" / "anthropic-cost-report.json").read_text())
    bill = {
        time(bucket["starting_at"]).date(): sum(float(r["amount"]) for r in bucket["results"]) / 100
        for bucket in report["data"]
    }
    days, on_a_plan = bill.keys() & {run.finished.date() for run in runs}, people_on_a_plan(root)
    metered = (run for run in runs if run.session and run.person not in on_a_plan)
    counted = sum(run.dollars for run in metered if run.finished.date() in days)
    return sum(bill[day] for day in days), counted


def savings(runs):
    """Return the dollars lost to expired caches, long contexts and the time limit."""
    dollars, last_calls = Counter(), {}
    for run in runs:
        dollars["failedRuns"] += run.dollars * run.has_timed_out
        for at, (fresh, _, read, written) in run.calls if run.session else ():
            input_price, _, read_price, write_price = (p / 1e6 for p in PRICES[run.model])
            last_at, last_cached = last_calls.get(run.session, (at, 0))
            if at - last_at > timedelta(minutes=5) and read + written >= 0.9 * last_cached:
                rewritten = min(written, last_cached - read)
                dollars["expiredCache"] += rewritten * (write_price - read_price)
            last_calls[run.session] = at, read + written
            if (context := fresh + read + written) > 200_000:
                paid = fresh * input_price + read * read_price + written * write_price
                dollars["longContext"] += paid * (context - 200_000) / context
    return dollars
