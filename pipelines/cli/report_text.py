"""The report as readable tables."""

from pipelines.cli.output import print_table, say
from pipelines.report import wording
from pipelines.report.alerts.wording import explanation, headline, incidents
from pipelines.report.delivery import STATES as DELIVERY_STATES
from pipelines.report.figures import Json
from pipelines.report.wording import duration, label, number, percent
from pipelines.runs.vocabulary import STATES
from pipelines.text import counted

MOST_ROWS = 15


def print_report(report: Json) -> None:
    span, filters = report["range"], report["filters"]
    chosen = ", ".join(f"{name} {value}" for name, value in filters.items() if value)
    say(f"{span['from']} to {span['to']} (UTC), {chosen}. Refreshed {report['refreshedAt']}.")
    if notice := wording.sampling_notice(report):
        say(notice)
    for alert in incidents(report["alerts"]):
        say(f"ALERT: {headline(alert)} {explanation(alert)}".strip())
    if report["usage"]["runs"] or any(report["usage"]["verdicts"].values()):
        _print_health(report)
        _print_usage(report["usage"])
    else:
        _print_nothing_here(report["available"])
    say()
    if sent := report.get("delivery"):
        states = ", ".join(f"{sent[state]:,} {state}" for state in DELIVERY_STATES)
        say(f"Verdicts owed to GitHub: {sent['owed']:,}; {states}.")
    if failed := report["system"]["failedWrites"]:
        say(
            f"Rows the store failed to write: {number(failed['run'])} run,"
            f" {number(failed['review'])} review. {wording.FAILED_WRITES_NOTE}"
        )
    say(f"{state_counts(report['data'])} {number(report['data']['quarantined'])} in quarantine.")


def state_counts(data: Json) -> str:
    states = ", ".join(f"{data[state]:,} {state}" for state in STATES)
    return f"Runs by state: {states}; {counted(data['conflicts'], 'conflict')}."


def _print_nothing_here(available: list[Json]) -> None:
    if not available:
        say("No runs yet. Put event files in the inbox, or run `closeout refresh FILE`.")
        return
    say("No runs match. Choose among these with --agent, --from and --to.")
    rows = [(a["agent"], a["from"], a["to"], number(a["runs"])) for a in available]
    print_table("Agents with runs", ["Agent", "From", "To", "Runs"], rows, texts=3)


def _print_health(report: Json) -> None:
    system = report["system"]
    print_table(
        "System health",
        ["", "Share", "Count", "Of"],
        [
            (wording.TILE_TITLES[key], percent(t["ratio"]), number(t["good"]), number(t["total"]))
            for key, t in system["tiles"].items()
        ],
    )
    say(
        f"Unclassified errors: {system['unclassified']:,}."
        f" Outcome not recorded: {system['outcomeNotRecorded']:,}."
        f" First fully recorded day: {system['firstFullyRecordedDay'] or 'none in this range'}."
    )
    print_table(
        "By day",
        ["Day", "Runs", "Run success rate", "Warm-start share"],
        [
            (
                day["day"],
                number(used["runs"]),
                percent(day["runSuccessRate"]["ratio"]),
                percent(day["warmStartShare"]["ratio"]),
            )
            for day, used in zip(system["byDay"], report["usage"]["byDay"], strict=True)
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
        ],
    )
    print_table(
        "What a cold start costs, over a warm one",
        ["Workspace", "Runs", "Extra duration", "Extra time to ready"],
        [
            (
                label(c["workspace"]),
                number(c["runs"]),
                duration(c["extraMs"]),
                duration(c["extraReadyMs"]),
            )
            for c in system["coldStartCost"]
        ],
    )


def _print_usage(usage: Json) -> None:
    print_table(
        "Usage",
        ["", "Value"],
        [
            ("Runs", number(usage["runs"])),
            ("Succeeded", number(usage["succeeded"])),
            ("Total time", duration(usage["wallMs"])),
            ("Median duration of a success", duration(usage["duration"]["p50Ms"])),
            ("95th percentile", duration(usage["duration"]["p95Ms"])),
            ("Cost", wording.dollars(usage["cost"]["dollars"])),
            ("Cost of a review", wording.dollars(usage["cost"]["dollarsPerReview"])),
            ("Unpriced tokens", number(usage["cost"]["unpricedTokens"])),
            ("Pull requests", number(usage["pullRequests"])),
            *((label(word), number(count)) for word, count in usage["verdicts"].items()),
            *((f"Findings, {word}", number(count)) for word, count in usage["findings"].items()),
        ],
    )
    print_table(
        _top("Requesters", usage["byRequester"]),
        ["Requester", "Runs", "Succeeded", "Total time", "Median", "95th percentile"],
        [
            (
                r.get("name", r["requester"]),
                number(r["runs"]),
                number(r["succeeded"]),
                *(duration(r[key]) for key in ("wallMs", "p50Ms", "p95Ms")),
            )
            for r in usage["byRequester"][:MOST_ROWS]
        ],
    )
    for title, key in (("Repositories", "repository"), ("Models", "model")):
        entries = usage[f"by{key.title()}"]
        print_table(
            _top(title, entries),
            [key.title(), "Runs", "Run success rate", "Warm-start share", "Cost"],
            [
                (
                    entry.get("name", entry[key]),
                    number(entry["runs"]),
                    percent(entry["runSuccessRate"]["ratio"]),
                    percent(entry["warmStartShare"]["ratio"]),
                    wording.dollars(entry["cost"]["dollars"]),
                )
                for entry in entries[:MOST_ROWS]
            ],
        )
    print_table(
        "Surfaces",
        ["Surface", "Runs", "Median", "95th percentile"],
        [
            (s["surface"], number(s["runs"]), duration(s["p50Ms"]), duration(s["p95Ms"]))
            for s in usage["bySurface"]
        ],
    )
    print_table(
        "Reviews per pull request",
        ["Reviews", "Pull requests"],
        [(r["reviews"], number(r["pullRequests"])) for r in usage["reviewsPerPullRequest"] or []],
    )


def _top(title: str, entries: list[Json]) -> str:
    if len(entries) <= MOST_ROWS:
        return title
    return f"{title}: the top {MOST_ROWS} of {len(entries):,} (--json has all)"
