"""The report's answers to a lead's questions, as readable tables."""

from pipelines.cli.output import print_table, say
from pipelines.core.text import counted
from pipelines.core.wording import dollars, duration, number, percent
from pipelines.report import wording
from pipelines.report.goals import wording as goals
from pipelines.report.quality import REVERT_DAYS
from pipelines.report.shapes.quality import Quality
from pipelines.report.shapes.report import Report
from pipelines.report.shapes.usage import Queue, Spend


def with_caveat(text: str, caveat: str) -> str:
    return f"{text} ({caveat})" if caveat else text


def spend_text(spend: Spend) -> str:
    return with_caveat(dollars(spend["dollars"]), wording.row_caveat(spend))


def print_goals(report: Report) -> None:
    for objective in report["objectives"]:
        if burn := objective["alert"]:
            say(f"ALERT: {goals.burn_headline(objective, burn)} {goals.burn_causes(burn)}".strip())
    for budget in report["budgets"]:
        if goals.needs_attention(budget):
            say(f"{'ALERT' if budget['alert'] else 'WARNING'}: {goals.budget_headline(budget)}")
    print_table(
        "Objectives, whatever the range and filters",
        ["Objective", "Promise", "State", "Since", "Attained", "Allowance left", "Burn, 24 hours"],
        [
            (
                one["name"],
                goals.promise(one),
                goals.objective_state(one),
                one["range"]["from"],
                percent(one["attained"]["ratio"]),
                percent(one["budgetLeft"]),
                goals.burn_rate(next(r["rate"] for r in one["burnRates"] if r["hours"] == 24)),
            )
            for one in report["objectives"]
        ],
        texts=4,
    )
    print_table(
        "Budgets, this month",
        ["Budget", "State", "A month", "Spent", "Projected"],
        [
            (
                one["name"],
                goals.budget_state(one),
                dollars(one["dollarsAMonth"]),
                with_caveat(dollars(one["spent"]), goals.budget_caveat(one)),
                dollars(one["projected"]),
            )
            for one in report["budgets"]
        ],
        texts=2,
    )
    for goal in (*report["objectives"], *report["budgets"]):
        if goal["problem"]:
            say(f"{goal['name']}: {goal['problem']}")


def print_breakdown(report: Report) -> None:
    by = report["by"]
    print_table(
        "Agents" if by == "agent" else f"By {by}",
        [
            by.capitalize(),
            "Runs",
            "Run success rate",
            "Median",
            "95th percentile",
            "Cost",
            "For a success",
        ],
        [
            (
                wording.row_name(row),
                number(row["runs"]),
                percent(row["runSuccessRate"]["ratio"]),
                *(duration(row[key]) for key in ("p50Ms", "p95Ms")),
                spend_text(row),
                with_caveat(
                    dollars(row["dollarsPerSuccess"]),
                    wording.part_of(row["whollyPricedRuns"], row["runs"], "runs"),
                ),
            )
            for row in report["breakdown"]
        ],
    )


def print_queue(queue: Queue) -> None:
    print_table(
        f"Queued and working, of {counted(queue['runs'], 'run')} with a time of request",
        ["", "Median", "95th percentile"],
        [
            (stage.title(), duration(queue[stage]["p50Ms"]), duration(queue[stage]["p95Ms"]))
            for stage in ("queued", "worked")
            if queue["runs"]
        ],
    )


def print_hours(report: Report) -> None:
    hours = zip(report["usage"].get("byHour", []), report["system"].get("byHour", []), strict=True)
    warm = "Warm-start share" if report["has"]["workspaces"] else None
    print_table(
        "By hour, where there were runs",
        ["Hour", "Runs", "Run success rate", warm, "Cost"],
        [
            (
                wording.moment(used["at"], report["timeZone"]),
                number(used["runs"]),
                *(percent(health[key]["ratio"]) for key in ("runSuccessRate", "warmStartShare")),
                dollars(used["dollars"]),
            )
            for used, health in hours
            if used["runs"]
        ],
    )


def print_quality(quality: Quality) -> None:
    if not quality["merged"]:
        return
    reverts = wording.reverts_by_verdict(quality)
    tiles = [
        *wording.quality_tiles(quality),
        *((f"Reverted: {title.lower()}", tile) for _, title, tile in reverts),
    ]
    print_table(
        f"Review quality, of {counted(quality['merged'], 'merged pull request')}",
        ["", "Share", "Count", "Of"],
        [(name, percent(t["ratio"]), number(t["good"]), number(t["total"])) for name, t in tiles],
    )
    say(
        f"Median wait for the first verdict: {duration(quality['firstReviewP50Ms'])}."
        f" Reverted after more than {REVERT_DAYS} days: {quality['revertedLater']:,}."
        f" Merged too lately to know of a revert: {quality['tooRecent']:,}."
    )
    say(f"Cost of a merged pull request: {with_caveat(*wording.pull_request_cost(quality))}.")
    say(wording.REVERTS_NOTE)
