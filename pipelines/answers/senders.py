"""The list of senders: whose data is arriving, and whose is missing."""

from pipelines.answers.links import NO_LINKS, Links
from pipelines.answers.widgets import Card, Cell, Columns, Page, Table
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED
from pipelines.core.wording import format_time
from pipelines.report.scope import ALL_TIME
from pipelines.report.senders import Sender, Senders
from pipelines.report.shapes.report import Report

PATH = "/senders"
_NOBODY = (
    "Nobody is expected to send. List your team in people.csv, or make a token with"
    " `closeout token create --user ID --role sender`."
)


def senders_page(listed: Senders, links: Links = NO_LINKS) -> Page:
    def time(instant: str | None) -> str:
        return format_time(instant, links.zone) if instant else "never"

    def last_run(row: Sender) -> Cell:
        href = links.runs(requester=row["sender"], agent=EVERY_AGENT, **{"from": ALL_TIME})
        return Cell(time(row["lastRunAt"]), href if row["lastRunAt"] else None)

    columns: Columns[Sender] = {
        "Sender": lambda row: Cell(row["sender"], note=row["name"]),
        "Team": lambda row: row["labels"].get("team", ""),
        "Silent": lambda row: Cell("yes", tone="caution") if row["isSilent"] else "no",
        "Last seen": lambda row: time(row["lastSeenAt"]),
        "Last run": last_run,
        "Agents": lambda row: ", ".join(row["agents"]),
        "Token": lambda row: row["token"] or "none",
        "Client": lambda row: row["clientVersion"] or "",
    }
    rows = listed["senders"]
    table = Table.of(rows, columns, text_columns=len(columns), empty=_NOBODY, stacks=True)
    subtitle = (
        f"{sum(row['isSilent'] for row in rows):,} of {len(rows):,} silent, which means no contact"
        f" for {pluralize(listed['silentDays'], 'day')}."
    )
    return Page("senders", "Senders", subtitle, cards=[Card("senders", "", "", [table], True)])


def silent_notice(listed: Senders, report: Report, links: Links) -> Cell | None:
    """Say how many silent senders the report's total is missing, within its filters on people."""
    requester, wanted = report["filters"]["requester"], dict[str, set[str]]()
    for label in report["labels"]:
        wanted.setdefault(label["name"], set()).add(label["value"])
    of_people = {name for row in listed["senders"] for name in row["labels"]}.intersection(wanted)
    count = sum(
        row["isSilent"]
        and (requester or row["sender"]).lower() == row["sender"].lower()
        and all(row["labels"].get(name, NOT_RECORDED) in wanted[name] for name in of_people)
        for row in listed["senders"]
    )
    text = f"Missing from the total: {pluralize(count, 'silent sender')}"
    return Cell(text, Links(links.root).to(PATH), tone="caution") if count else None
