"""What the weekly summary says, as plain text, as Slack's markup and as HTML."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from html import escape
from urllib.parse import urlencode

from pipelines.core.settings import Settings
from pipelines.core.text import pluralize, printable
from pipelines.core.wording import dollars, join_present, spend_caveat
from pipelines.notify.webhook import link, message, quote_for_message
from pipelines.report.aggregates import Aggregates
from pipelines.report.alerts import wording
from pipelines.report.alerts.wording import Quoted
from pipelines.report.engines import open_runs
from pipelines.report.goals.budgets import ReportedBudget, evaluate_budget
from pipelines.report.people import with_people
from pipelines.report.scope import ONE_DAY, Scope
from pipelines.report.senders import Senders, list_senders, sender_contacts
from pipelines.report.spending.savings import Savings, savings, top_saving
from pipelines.report.spending.why import Why, why, why_sentence
from pipelines.report.usage import UsageTotals, usage_totals
from pipelines.warehouse.snapshots import refresh_clock

MAX_LISTED = 10


@dataclass(frozen=True)
class Summary:
    """One week's figures. Each form of the message is written from these."""

    settings: Settings
    week: Scope
    usage: UsageTotals
    why: Why
    budgets: Sequence[ReportedBudget]
    senders: Senders
    savings: Savings

    @property
    def title(self) -> str:
        return f"agents' spend from {self.week.days[0]} to {self.week.days[-1]}"

    def as_text(self) -> str:
        parts = ["\n".join([heading, *lines]) for heading, lines in self._sections(_in_quotes)]
        return join_present("\n\n", f"Closeout: {self.title}", *parts, self._url)

    def as_slack(self) -> str:
        sections = self._sections(quote_for_message)
        parts = ("\n".join([f"*{heading}*", *lines]) for heading, lines in sections)
        return message(f"{self.title}.", *parts, link(self.settings.alerts.public_url, self._path))

    def as_html(self) -> str:
        parts = [f"<h2>Closeout: {escape(self.title)}</h2>"]
        for heading, lines in self._sections(_in_quotes):
            parts.append(f"<h3>{heading}</h3><p>{'<br>'.join(map(escape, lines))}</p>")
        if self._url:
            parts.append(f'<p><a href="{escape(self._url)}">Open the dashboard</a></p>')
        return "\n".join(parts)

    @property
    def _path(self) -> str:
        return f"/spend/why?{urlencode({**self.week.span, 'agent': 'all'})}"

    @property
    def _url(self) -> str | None:
        base = self.settings.alerts.public_url
        return base and base.rstrip("/") + self._path

    def _sections(self, quoted: Quoted) -> list[tuple[str, list[str]]]:
        """Return each heading and its lines. All users' text goes through ``quoted``."""
        names_people = self.settings.digest.name_people
        saving = top_saving(self.savings, names_people, quoted)
        sections = {
            "Spend": [self._spend_line()],
            "Why it moved": [why_sentence(self.why, names_people, quoted)],
            "Budgets": list(self._budget_lines(quoted)),
            "Silent senders": list(self._sender_lines(quoted)),
            "Top saving": [saving] if saving else [],
        }
        return [(heading, lines) for heading, lines in sections.items() if lines]

    def _spend_line(self) -> str:
        cost, runs = self.usage["cost"], pluralize(self.usage["runs"], "run")
        if cost["dollars"] is None:
            return f"No cost was recorded, for {runs}."
        caveat = spend_caveat(cost["unpricedTokens"], cost["unpricedRuns"], cost.get("withoutRun"))
        return join_present("; ", f"{dollars(cost['dollars'])} for {runs}", caveat) + "."

    def _budget_lines(self, quoted: Quoted) -> Iterator[str]:
        # A budget for one person is usually named after that person.
        personal = {b.name for b in self.settings.budgets if "requester" in dict(b.patterns)}
        hidden = set() if self.settings.digest.name_people else personal
        named = [budget for budget in self.budgets if budget["name"] not in hidden]
        named.sort(key=lambda b: -(b["projected"] or b["spent"]) / b["dollarsAMonth"])
        for budget in named[:MAX_LISTED]:
            month = f"{date.fromisoformat(budget['range']['from']):%B}"
            course = f", on course for {dollars(budget['projected'])}" * bool(budget["projected"])
            yield (
                f"{quoted(budget['name'])}: {dollars(budget['spent'])} of"
                f" {dollars(budget['dollarsAMonth'])} in {month}{course}."
                f" {wording.budget_state(budget)}."
            )
        rest = [b for b in self.budgets if b not in named[:MAX_LISTED]]
        if rest:
            kind = "Personal" if len(named) <= MAX_LISTED else "Other"
            over = sum(map(wording.needs_attention, rest))
            yield f"{kind} budgets that are over or heading over: {over:,} of {len(rest):,}."

    def _sender_lines(self, quoted: Quoted) -> Iterator[str]:
        everyone = self.senders["senders"]
        if not (silent := [row["name"] or row["sender"] for row in everyone if row["isSilent"]]):
            yield from ["None."] * bool(everyone)
            return
        yield (
            f"{len(silent):,} of {len(everyone):,} sent nothing for"
            f" {pluralize(self.senders['silentDays'], 'day')}, so the total may be too low."
        )
        if self.settings.digest.name_people:
            more = f" and {len(silent) - MAX_LISTED:,} more" * (len(silent) > MAX_LISTED)
            yield f"{', '.join(map(quoted, silent[:MAX_LISTED]))}{more}."


def last_week(settings: Settings, clock: datetime) -> Scope:
    """Return the last whole week, Monday to Sunday in the report's time zone, for all agents."""
    scope = Scope(clock, clock, time_zone=settings.report.time_zone, rules=settings.labels)
    today = scope.day_of(clock)
    sunday = today - today.isoweekday() * ONE_DAY
    return scope.over(sunday - 6 * ONE_DAY, sunday)


def read_summary(settings: Settings, now: datetime) -> Summary:
    """Read the last week that was over both by ``now`` and by the last refresh."""
    settings = with_people(settings)
    with open_runs(settings) as snapshot:
        clock = min(now, refresh_clock(snapshot))
        scope = last_week(settings, clock)
        week = Aggregates(snapshot, scope)
        return Summary(
            settings,
            scope,
            usage_totals(week),
            why(snapshot, settings, scope),
            [evaluate_budget(week, budget, settings) for budget in settings.budgets],
            list_senders(settings, sender_contacts(settings), clock),
            savings(snapshot, settings, scope),
        )


def _in_quotes(text: str) -> str:
    return wording.in_quotes(printable(text))
