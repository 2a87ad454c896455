"""A small data folder with something of every kind that a figure can trip over."""

from pipelines.core.times import from_ms, iso
from tests.support.events import (
    DAY,
    HOUR,
    MINUTE,
    T0,
    as_analytics_row,
    own_run,
    review_point,
    run_point,
)

SETTINGS = """
[names]
"Ada@example.com" = "Ada"

[prices.priced]
input = 1
output = 5

[[labels]]
match = { agent = "review" }
set = { team = "t0" }

[[objectives]]
name = "Succeeds"
metric = "runSuccessRate"
target = 0.95

[[objectives]]
name = "Quick"
match = { agent = "coder" }
under_minutes = 1.5
target = 0.5

[[budgets]]
name = "Helper"
match = { model = "helper" }
dollars_a_month = 1

[[budgets]]
name = "Everything"
dollars_a_month = 5000
"""
LATE_EVENING = T0 - 13 * HOUR  # It is the next day east of UTC.


def _coding_run(n):
    """Eight teams and eight models, so that a chart has "All others". `helper` is never main."""
    usage = [{"model": f"m{n % 8}", "inputTokens": 1000 * (n + 1), "dollars": n + 1}]
    usage += [{"model": "helper", "outputTokens": 70, "dollars": 0.25}] * (n % 2)
    usage += [{"model": "unlisted", "inputTokens": 9}] * (n == 3)
    run = own_run(
        n,
        "error" if n % 5 == 4 else "success",
        LATE_EVENING if n % 3 else T0,
        (1 + n % 2) * MINUTE,
        agent="coder",
        repository="acme/api" if n % 4 else "acme/web",
        requester="Ada@example.com" if n % 2 else "bo",
        surface="ide",
        labels={"team": f"t{n % 8}"} if n < 11 else {},
        usage=usage if n != 6 else [],
        **({"pullRequest": 1 + n % 2} if n % 4 else {}),
        **({"errorType": "Timeout"} if n == 4 else {}),
    )
    if n == 5:
        del run["startedAt"]
    return run | ({"requestedAt": run["startedAt"] - n * 1000} if n < 3 else {})


def pull_request(number, merged, body=""):
    return {
        "url": f"https://api.github.example/repos/acme/api/pulls/{number}",
        "number": number,
        "state": "closed",
        "created_at": iso(from_ms(merged - 30 * HOUR)),
        "updated_at": iso(from_ms(merged)),
        "merged_at": iso(from_ms(merged)),
        "head": {"ref": "work", "sha": "a" * 40},
        "base": {"ref": "main"},
        "body": body,
    }


def answer_without_a_prompt(at=LATE_EVENING, name="a"):
    """A transcript's line of 400,000 tokens, which cost $0.80 at the price of `priced`."""
    usage = {"input_tokens": 300_000, "output_tokens": 100_000}
    message = {"id": f"msg_{name}", "role": "assistant", "model": "priced", "usage": usage}
    ids = {"sessionId": "s", "uuid": name, "parentUuid": "lost", "requestId": f"req_{name}"}
    return {"type": "assistant", "timestamp": iso(from_ms(at)), "message": message, **ids}


def fill(folder):
    folder.configure(SETTINGS)
    verdict = {"repository": "acme/api", "pullRequest": 1, "review": {"verdict": "approved"}}
    runs = [
        *map(_coding_run, range(12)),
        own_run("judged", at=T0 - HOUR, agent="critic", dollars=0.5, **verdict),
        own_run("gave-up", "cancellation", agent="critic", dollars=0.75),
        own_run(
            "old", at=T0 - 400 * DAY, agent="coder", repository="acme/api", pullRequest=1, dollars=2
        ),
    ]
    cold = {"workspace": "sandbox_fresh", "setup_reason": "workload_unverified"}
    points = [
        as_analytics_row(run_point("heavy", model="m1", dollars=0.25), weight=10),
        as_analytics_row(
            review_point("heavy", pull_request=2, findings=3, major=2, nit=1), weight=4
        ),
        review_point("runless", verdict="changes_requested", pull_request=3),
        run_point("cold", finished_ms=LATE_EVENING, **cold),
        run_point("nameless", repository="", requester="", width=16),
    ]
    folder.write("runs.jsonl", runs)
    folder.write("points.jsonl", points)
    folder.write("pulls.jsonl", [pull_request(number, T0 + HOUR) for number in (1, 2, 3)])
    folder.write("transcript.jsonl", [answer_without_a_prompt()])
    folder.refresh()
    return folder
