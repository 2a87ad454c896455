"""Each answer about spend, against the plain report on the same runs."""

import shutil
from random import Random

import msgspec

from pipelines.answers.spending.questions import QUESTIONS
from pipelines.demo.pull_requests import pull_request, revert
from pipelines.demo.synthetic import HOUR_MS, MINUTE_MS, stamp, write_rows
from pipelines.producers.bundles import as_lines, make_bundles
from pipelines.producers.facts import Call, Close, Usage
from pipelines.report.build import read_report
from pipelines.report.scope import Selection
from tests.benchmarks.measure import call, line, medians
from tests.benchmarks.records import DAY_MS, END_MS
from tests.support.folder import Folder

PEOPLE, REPOSITORIES, RUNS_A_SESSION, CALLS_A_RUN = 200, 40, 10, 5
MODELS = ("claude-sonnet-4-6", "claude-opus-4-6")
DAYS = 2 * 89  # So that the period before has runs too.
WHOLE, HALF = Selection("2026-07-13", "2026-10-09"), Selection("2026-08-27", "2026-10-09")
SETTINGS = """
[plans.max]
dollars_a_month = 200
agents = ["claude-code"]

[cost]
discount = { anthropic = 0.1 }
"""


def session(random, number, at_ms):
    """The facts of one session, on a branch of its own. Some of its pauses outlast the cache."""
    conversation, model, context = f"claude-code:s{number}", random.choice(MODELS), 0
    for prompt in range(RUNS_A_SESSION):
        run_id, started_at, cached = f"{conversation}-{prompt}", at_ms, context
        if random.random() < 0.1:
            at_ms, cached = at_ms + 10 * MINUTE_MS, 0
        for index in range(CALLS_A_RUN):
            at_ms, context = at_ms + MINUTE_MS, context + random.randint(1_000, 9_000)
            usage = Usage(model, 9, 900, cached, context - cached, is_one_call=True)
            yield Call(f"{run_id}:{index}", usage, None, run_id, conversation, at_ms)
            cached = context
        yield Close(
            "claude-code",
            run_id,
            outcome="success" if random.random() < 0.95 else "error",
            started_at=started_at,
            seen_at=at_ms,
            agent="claude-code",
            repository=f"acme/repository-{number % REPOSITORIES}",
            branch=f"work-{number}",
            requester=f"person-{number % PEOPLE}",
            conversation=conversation,
        )


def pull_requests(random, number, branch, opened):
    """One pull request of any fate, and its revert if it has one."""
    repository, chance = f"acme/repository-{number % REPOSITORIES}", random.random()
    number, ended = number // REPOSITORIES + 1, opened + 6 * HOUR_MS if chance > 0.05 else None
    pull = pull_request(random, repository, number, branch, opened, ended, END_MS)
    yield pull | {"merged_at": None} if chance < 0.15 else pull
    if chance > 0.97:
        yield revert(random, repository, number + 1_000_000, number, ended, END_MS)


def write_inputs(bench, folder):
    """Add developers' sessions, people, a bill, and the pull requests of sessions and reviews."""
    random, reviewed, sessions = Random(1), bench.size(5_000) * REPOSITORIES, bench.size(20_000)
    start, pulls = END_MS - DAYS * DAY_MS, []
    for number in range(reviewed):
        opened = END_MS - random.randint(DAY_MS, 89 * DAY_MS)
        pulls += pull_requests(random, number, f"change-{number}", opened)
    with (folder.inbox / "sessions.jsonl").open("wb") as file:
        for number in range(reviewed, reviewed + sessions):
            at_ms = random.randint(start, END_MS - 3 * HOUR_MS)
            file.write(as_lines(list(make_bundles(session(random, number, at_ms)))))
            if random.random() < 0.9:
                pulls += pull_requests(random, number, f"work-{number}", at_ms + HOUR_MS)
    write_rows(folder.inbox / "pulls.jsonl", pulls)
    results = [{"amount": "40000", "currency": "USD", "model": m, "description": m} for m in MODELS]
    days = [
        {"starting_at": stamp(at), "ending_at": stamp(at + DAY_MS), "results": results}
        for at in range(start, END_MS, DAY_MS)
    ]
    folder.write("bill.json", msgspec.json.encode({"data": days, "has_more": False}))
    people = (
        {"id": f"person-{n}", "team": f"team-{n % 12}", "plan": "" if n % 5 else "max"}
        for n in range(PEOPLE)
    )
    write_rows(folder.root / "people.csv", list(people))
    rules = (
        f'[[labels]]\nmatch = {{ repository = "*{n}" }}\nset = {{ team = "team-{n}" }}\n'
        for n in range(10)
    )
    folder.configure(SETTINGS + "".join(rules))


def spend(bench):
    """On the million, with a tenth as many runs of developers in each of the two periods."""
    folder = Folder(shutil.copytree(bench.million.root, bench.work / "spend"))
    write_inputs(bench, folder)
    bench.refresh("spend", afresh=False)
    settings, questions = folder.settings, {question.name: question for question in QUESTIONS}

    def ask(name, selection=WHOLE):
        return questions[name].read(settings, selection, "duckdb")

    assert ask("work")["byFate"]["merged"]
    assert ask("why")["before"]
    assert ask("reconcile")["billed"]
    assert ask("savings")["savings"]
    plain, plain_half, why_half, *costs = medians(
        bench.repeats + 2,
        lambda: call(read_report, settings, WHOLE),
        lambda: call(read_report, settings, HALF),
        lambda: call(ask, "why", HALF),
        *(lambda name=name: call(ask, name) for name in questions),
    )
    for name, cost in zip(questions, costs, strict=True):
        work = f"`{name}` for 89 days of {bench.size(1_100_000):,} runs, against the plain report"
        line(work, cost, plain, 6 if name == "savings" else 2)
    line(
        "`why` for the last 44 of those days, which have a full period before",
        why_half,
        plain_half,
        2,
    )
