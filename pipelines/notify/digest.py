"""Sends the weekly summary, once to each destination."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import sha256

from pipelines.core.digest_settings import WEBHOOK, Mail
from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.notify.digest_text import Summary, last_week, read_summary
from pipelines.notify.mail import RefusedError, open_smtp, send_mail
from pipelines.notify.outbox import Outbox, open_outbox, post_with_retry
from pipelines.notify.webhook import NoAnswerError
from pipelines.report.scope import Scope
from pipelines.warehouse.snapshots import open_snapshot, refresh_clock

SUBJECT = "digest"
# By then Sunday's last runs have arrived, or have been counted without an ending.
SCHEDULED_AFTER = timedelta(hours=8)


@dataclass
class Sending:
    sent_to: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def reason_to_wait(settings: Settings, now: datetime) -> str | None:
    """Say why the schedule should not send now, or return None if it should."""
    week = last_week(settings, now)
    if now < week.until_at + SCHEDULED_AFTER:
        return "The summary is sent from 08:00 on Monday."
    try:
        _require_whole_week(settings, week)
    except CloseoutError as error:
        return str(error)
    with open_outbox(settings.folder) as outbox:
        return None if _unsent(outbox, settings, week) else "Last week's summary has been sent."


def send_digest(settings: Settings, now: datetime) -> Sending:
    """Send last week's summary to each destination that has not had it."""
    if not settings.digest.destinations:
        raise CloseoutError(
            f"Set [digest] webhook or [digest.mail] in {settings.folder.settings_file} first."
            " --dry-run prints the summary."
        )
    _require_whole_week(settings, last_week(settings, now))
    summary, sending = read_summary(settings, now), Sending()
    with open_outbox(settings.folder) as outbox:  # Its lock makes overlapping runs take turns.
        unsent = _unsent(outbox, settings, summary.week)
        if WEBHOOK in unsent:
            with _noting_errors(sending), _once(outbox, summary.week, WEBHOOK, sending):
                if not (url := settings.alerts.webhook_url):
                    raise CloseoutError("[digest] webhook needs [alerts] webhook_url.")
                post_with_retry(url, summary.as_slack())
        if (mail := settings.digest.mail) and (addresses := [a for a in unsent if a != WEBHOOK]):
            with _noting_errors(sending):
                _send_mails(outbox, mail, addresses, summary, sending)
    return sending


def _send_mails(
    outbox: Outbox, mail: Mail, addresses: list[str], summary: Summary, sending: Sending
) -> None:
    """Send each reader a message of their own, so that one refusal can be retried alone."""
    parts = f"Closeout: {summary.title}", summary.as_text(), summary.as_html()
    with open_smtp(mail) as server:
        for address in addresses:
            # Two data folders may mail one reader, whose mailbox must keep both messages.
            key = sha256(f"{address} {parts[1]}".encode()).hexdigest()[:32]
            with (
                _noting_errors(sending, RefusedError),
                _once(outbox, summary.week, address, sending),
            ):
                send_mail(server, mail.sender, address, key, *parts)


def _require_whole_week(settings: Settings, week: Scope) -> None:
    with open_snapshot(settings.folder) as snapshot:
        if refresh_clock(snapshot) < week.until_at:
            raise CloseoutError(
                f"The last refresh was before the week ended on {week.days[-1]}. Refresh first."
            )


def _unsent(outbox: Outbox, settings: Settings, week: Scope) -> list[str]:
    destinations = settings.digest.destinations
    return [name for name in destinations if not outbox.has_message(SUBJECT, _marker(week, name))]


@contextmanager
def _once(outbox: Outbox, week: Scope, destination: str, sending: Sending) -> Iterator[None]:
    """Record the message before the block sends it, so that a kill cannot lead to a second copy."""
    marker = _marker(week, destination)
    outbox.note_sent(SUBJECT, marker)
    try:
        yield
    except Exception as error:
        if not isinstance(error, NoAnswerError):
            outbox.remove(SUBJECT, marker)
        raise
    sending.sent_to.append(destination)


def _marker(week: Scope, destination: str) -> str:
    """Name a week and a destination. The outbox outlives the settings, so it gets no address."""
    return f"{week.days[0]} {sha256(f'{week.days[0]} {destination}'.encode()).hexdigest()[:12]}"


@contextmanager
def _noting_errors(sending: Sending, kind: type[CloseoutError] = CloseoutError) -> Iterator[None]:
    try:
        yield
    except kind as error:
        sending.errors.append(str(error))
