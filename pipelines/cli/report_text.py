"""The report as readable tables."""

from collections.abc import Sized

from pipelines.cli.answers_text import (
    print_breakdown,
    print_goals,
    print_hours,
    print_quality,
    print_queue,
    spend_text,
    with_caveat,
)
from pipelines.cli.output import print_table, say
from pipelines.core.text import counted
from pipelines.core.times import utc_now
from pipelines.core.vocabulary import STATES
from pipelines.core.wording import dollars, duration, label, number, percent
from pipelines.report import wording
from pipelines.report.alerts.wording import ending, explanation, headline, incidents, recovery
from pipelines.report.delivery import STATES as DELIVERY_STATES
from pipelines.report.shapes.report import DataCounts, Report
from pipelines.report.shapes.usage import ModelSpend, Usage
from pipelines.report.sites import LEFT_OUT, shared_runs_notice, silent_sites

MOST_ROWS = 15
MOST_EMPTY_DAYS = 31  # A longer range lists only the days that have something.


def print_report(report: Report) -> None:
    span, zone, chosen = report["range"], report["timeZone"], wording.chosen_filters(report)
    say(f"{span['from']} to {span['to']} ({zone}), {chosen}. Refreshed {report['refreshedAt']}.")
    _print_sites(report)
    if notice := wording.sampling_notice(report):
        say(notice)
    for alert in incidents(report["alerts"]):
        state = f"{ending(alert)}: {healthy} Before:" if (healthy := recovery(alert)) else "ALERT:"
        say(f"{state} {headline(alert)} {explanation(alert)}".strip())
    print_goals(report)
    if wording.has_figures(report):
        _print_health(report)
        _print_usage(report)
        print_hours(report)
    else:
        _print_nothing_here(report)
    if report["quality"] and report["has"]["verdicts"]:
        print_quality(report["quality"])
    say()
    if others := wording.other_agents(report):
        say(f"{others} `--agent all` shows every agent.")
    if counts := report["pullRequests"]:
        say(f"Pull requests: {wording.pull_request_counts(counts)}")
    if outside := wording.runs_outside_notice(report):
        say(f"{outside} `--from all` shows all time.")
    if sent := report.get("delivery"):
        states = ", ".join(f"{sent[state]:,} {state}" for state in DELIVERY_STATES)
        say(f"Verdicts for GitHub: {sent['owed']:,}; {states}.")
    if failed := report["system"]["failedWrites"]:
        say(
            f"Rows the store failed to write: {number(failed['run'])} run,"
            f" {number(failed['review'])} review. {wording.FAILED_WRITES_NOTE}"
        )
    say(f"{state_counts(report['data'])} {number(report['data']['quarantined'])} in quarantine.")


def _print_sites(report: Report) -> None:
    if sites := report.get("sites"):
        say(f"From the sites {', '.join(one['site'] for one in sites)}. {LEFT_OUT}")
        shared = shared_runs_notice(report.get("sharedRuns"))
        for warning in filter(None, [*silent_sites(sites, utc_now()), shared]):
            say(f"WARNING: {warning}")


def state_counts(data: DataCounts) -> str:
    states = ", ".join(f"{n:,} {key}" for key, n in data.items() if key in STATES and n) or "none"
    return f"Runs by state: {states}; {counted(data['conflicts'], 'conflict')}."


def _print_nothing_here(report: Report) -> None:
    if not (available := report["available"]):
        say("No runs yet. Put event files in the inbox, or run `closeout refresh FILE`.")
        return
    for notice in wording.unknown_filter_notices(report["unknownFilters"]):
        say(notice)
    say("No runs match. Choose among these with --agent, --from and --to.")
    if latest := report["latestRange"]:
        say(f"The latest range that has runs: --from {latest['from']} --to {latest['to']}")
    rows = [(a["agent"], a["from"], a["to"], number(a["runs"])) for a in available]
    print_table("Agents with runs", ["Agent", "From", "To", "Runs"], rows, texts=3)


def _print_health(report: Report) -> None:
    system = report["system"]
    print_table(
        "System health",
        ["", "Share", "Count", "Of"],
        [
            (wording.TILE_TITLES[key], percent(t["ratio"]), number(t["good"]), number(t["total"]))
            for key in wording.tiles_of(report)
            for t in [system["tiles"][key]]
        ],
    )
    has_workspaces = report["has"]["workspaces"]
    unsaid = system["outcomeNotRecorded"]
    if unsaid and not has_workspaces:
        say(f"Left without an ending, and so with no outcome: {counted(unsaid, 'run')}.")
    if has_workspaces:
        say(
            f"Unclassified errors: {system['unclassified']:,}."
            f" Outcome not recorded: {system['outcomeNotRecorded']:,}."
            f" First fully recorded day: {system['firstFullyRecordedDay'] or 'none in this range'}."
        )
    print_table(
        "By day",
        ["Day", "Runs", "Run success rate", "Warm-start share" if has_workspaces else None, "Cost"],
        [
            (
                day["day"],
                number(used["runs"]),
                percent(day["runSuccessRate"]["ratio"]),
                percent(day["warmStartShare"]["ratio"]),
                with_caveat(
                    dollars(spent["dollars"]), wording.spend_caveat(0, 0, spent.get("withoutRun"))
                ),
            )
            for day, used, spent in zip(
                system["byDay"], report["usage"]["byDay"], report["spendByDay"], strict=True
            )
            if used["runs"] or spent["dollars"] or report["range"]["days"] <= MOST_EMPTY_DAYS
        ],
    )
    print_table(
        "Setup reasons",
        ["Reason", "Word", "Class", "Runs"],
        [
            (label(r["reason"]), r["reason"], wording.CLASS_TITLES[r["class"]], number(r["runs"]))
            for r in system["setupReasons"]
        ],
        texts=3,
    )
    print_table(
        "Error types",
        ["Error", "Word", "Runs"],
        [(label(e["errorType"]), e["errorType"], number(e["runs"])) for e in system["errorTypes"]],
        texts=2,
    )
    print_table(
        "Workspaces",
        ["Workspace", "Runs", "Median duration", "Median time to ready"],
        [
            (
                label(w["workspace"]),
                number(w["runs"]),
                duration(w["p50Ms"]),
                duration(w["p50ReadyMs"]),
            )
            for w in system["byWorkspace"]
            if has_workspaces
        ],
    )
    print_table(
        "What a cold start costs, over a warm one",
        ["Workspace", "Runs", "Extra duration", "Extra time to ready"],
        [
            (
                label(c["workspace"]),
                number(c["runs"]),
                with_caveat(duration(c["extraMs"]), wording.cold_start_caveat(system, c)),
                duration(c["extraReadyMs"]),
            )
            for c in system["coldStartCost"]
        ],
    )
    if notice := wording.cold_start_notice(system):
        say(notice)


def _print_usage(report: Report) -> None:
    usage, cost = report["usage"], report["usage"]["cost"]
    timed = sum(bar["runs"] for bar in usage["histogram"])
    successes = wording.part_of(usage["duration"]["runs"], usage["succeeded"], "successes")
    figures = [
        ("Runs", number(usage["runs"])),
        ("Succeeded", number(usage["succeeded"])),
        (
            with_caveat("Total time", wording.part_of(timed, usage["runs"], "runs")),
            duration(usage["wallMs"]),
        ),
        (
            with_caveat("Median duration of a success", successes),
            duration(usage["duration"]["p50Ms"]),
        ),
        (with_caveat("95th percentile", successes), duration(usage["duration"]["p95Ms"])),
        (with_caveat("Cost", wording.total_caveat(cost)), dollars(cost["dollars"])),
        (_average("run", cost["unpricedRuns"]), dollars(cost["dollarsPerRun"])),
        ("Unpriced tokens", number(cost["unpricedTokens"])),
    ]
    if report["has"]["verdicts"]:
        figures += [
            (_average("review", cost["unpricedReviews"]), dollars(cost["dollarsPerReview"])),
            ("Pull requests", number(usage["pullRequests"])),
            *((label(word), number(count)) for word, count in usage["verdicts"].items()),
            *((f"Findings, {word}", number(count)) for word, count in usage["findings"].items()),
        ]
    print_table("Usage", ["", "Value"], figures)
    for notice in filter(None, [wording.cost_notice(cost), wording.without_run_notice(cost)]):
        say(notice)
    print_queue(usage["queue"])
    if report["by"] != "agent" or len(report["breakdown"]) > 1:
        print_breakdown(report)
    _print_spend(usage["spendByModel"])
    _print_dimensions(usage, has_workspaces=report["has"]["workspaces"])


def _average(noun: str, unpriced: int) -> str:
    return ", ".join(filter(None, [f"Cost of a {noun}", wording.left_out(unpriced, noun)]))


def _print_spend(models: list[ModelSpend]) -> None:
    print_table(
        _top("Spend by model", models),
        ["Model", "Runs", *wording.TOKEN_TITLES.values(), "Cost"],
        [
            (
                model.get("name", model["model"]),
                number(model["runs"]),
                *(number(model[key]) for key in wording.TOKEN_TITLES),
                spend_text(model),
            )
            for model in models[:MOST_ROWS]
        ],
    )


def _print_dimensions(usage: Usage, *, has_workspaces: bool) -> None:
    requesters, repositories = usage["byRequester"], usage["byRepository"]
    has_requesters = wording.is_recorded(entry["requester"] for entry in requesters)
    has_repositories = wording.is_recorded(entry["repository"] for entry in repositories)
    has_surfaces = wording.is_recorded(entry["surface"] for entry in usage["bySurface"])
    print_table(
        _top("Requesters", requesters),
        ["Requester", "Runs", "Succeeded", "Total time", "Median", "95th percentile", "Cost"],
        [
            (
                r.get("name", r["requester"]),
                number(r["runs"]),
                number(r["succeeded"]),
                *(duration(r[key]) for key in ("wallMs", "p50Ms", "p95Ms")),
                spend_text(r["cost"]),
            )
            for r in requesters[:MOST_ROWS]
            if has_requesters
        ],
    )
    print_table(
        _top("Repositories", repositories),
        [
            "Repository",
            "Runs",
            "Run success rate",
            "Warm-start share" if has_workspaces else None,
            "Cost",
        ],
        [
            (
                entry.get("name", entry["repository"]),
                number(entry["runs"]),
                percent(entry["runSuccessRate"]["ratio"]),
                percent(entry["warmStartShare"]["ratio"]),
                spend_text(entry["cost"]),
            )
            for entry in repositories[:MOST_ROWS]
            if has_repositories
        ],
    )
    print_table(
        "Surfaces",
        ["Surface", "Runs", "Median", "95th percentile", "Cost"],
        [
            (
                s["surface"],
                number(s["runs"]),
                duration(s["p50Ms"]),
                duration(s["p95Ms"]),
                spend_text(s["cost"]),
            )
            for s in usage["bySurface"]
            if has_surfaces
        ],
    )
    print_table(
        "Reviews per pull request",
        ["Reviews", "Pull requests"],
        [(r["reviews"], number(r["pullRequests"])) for r in usage["reviewsPerPullRequest"] or []],
    )


def _top(title: str, entries: Sized) -> str:
    if len(entries) <= MOST_ROWS:
        return title
    return f"{title}: the top {MOST_ROWS} of {len(entries):,} (--json has all)"
