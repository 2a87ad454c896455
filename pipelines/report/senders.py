"""List who sends runs, and who should send but is silent."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated, TypedDict

from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.times import from_ms, iso, utc_now
from pipelines.report.figures import Instant, describe
from pipelines.report.people import people_at, with_people
from pipelines.warehouse.connection import records
from pipelines.warehouse.snapshots import NothingPublishedError, open_snapshot

if TYPE_CHECKING:
    from pipelines.board.token_store import Contact

# A run that is dated in the future must not hide a silence.
_LAST_RUNS = """
    select
        lower(requester) as requester,
        max(finished_at) as last_run_at,
        list(distinct coalesce(agent, 'unknown')) as agents
    from runs
    where requester is not null and finished_at < ?::timestamp + interval 1 day
    group by 1
"""


class Sender(TypedDict):
    sender: Annotated[str, describe("The person's id, or else the token's user.")]
    name: str | None
    labels: Annotated[dict[str, str], describe("The person's labels today, such as `team`.")]
    token: Annotated[str | None, describe("`personal`, `shared` or `revoked`. Null without one.")]
    lastSeenAt: Annotated[
        Instant | None, describe("The token's last contact. Without a token, the last run.")
    ]
    lastRunAt: Instant | None
    agents: list[str]
    clientVersion: str | None
    isSilent: bool


class Senders(TypedDict):
    silentDays: Annotated[int, describe("The days without contact after which one is silent.")]
    senders: Annotated[list[Sender], describe("The silent ones first.")]


def sender_contacts(settings: Settings) -> dict[str, "Contact"]:
    """Return the last contact of each user who has a sender's token, by user id in lower case."""
    if not settings.folder.has_tokens:
        return {}
    from pipelines.board.store import open_token_store  # It loads SQLAlchemy.
    from pipelines.board.token_store import TokenStore

    return TokenStore(settings, open_token_store(settings), utc_now).contacts()


def list_senders(settings: Settings, contacts: Mapping[str, "Contact"], now: datetime) -> Senders:
    """List each user with a sender's token, and each current person in ``people.csv``."""
    settings, current = with_people(settings), people_at(settings.folder, now)
    by_sender: defaultdict[str, list[Contact]] = defaultdict(list, {key: [] for key in current})
    for user_id, contact in contacts.items():
        by_sender[settings.person_id(user_id)].append(contact)
    last_runs = _last_runs(settings, now) if by_sender else {}
    senders = [
        _describe_sender(key, own, last_runs.get(key.lower(), {}), current, settings, now)
        for key, own in by_sender.items()
    ]
    return {
        "silentDays": settings.people.silent_days,
        "senders": sorted(senders, key=lambda row: (not row["isSilent"], row["sender"].lower())),
    }


def _last_runs(settings: Settings, now: datetime) -> dict[str, Json]:
    with suppress(NothingPublishedError), open_snapshot(settings.folder) as snapshot:
        return {row["requester"]: row for row in records(snapshot, _LAST_RUNS, [now])}
    return {}


def _describe_sender(
    sender: str,
    contacts: list["Contact"],
    runs: Json,
    current: Mapping[str, Json],
    settings: Settings,
    now: datetime,
) -> Sender:
    live, last_run = [c for c in contacts if not c.is_revoked], runs.get("last_run_at")
    latest = max(contacts, key=lambda c: c.last_seen_at or from_ms(0), default=None)
    # Runs that CI sends in a person's name must not hide that the person's own client is broken.
    signs_of_life = [latest.last_seen_at if latest else None, None if live else last_run]
    last_seen = max(filter(None, signs_of_life), default=None)
    is_in_file = sender.lower() in settings.person_ids
    is_expected = sender in current if is_in_file else bool(live)
    is_recent = last_seen and now - last_seen < timedelta(settings.people.silent_days)
    kind = "shared" if all(contact.is_shared for contact in live) else "personal"
    return {
        "sender": sender,
        "name": settings.names.get(sender),
        "labels": current[sender]["labels"] if sender in current else {},
        "token": kind if live else "revoked" if contacts else None,
        "lastSeenAt": iso(last_seen) if last_seen else None,
        "lastRunAt": iso(last_run) if last_run else None,
        "agents": sorted(runs.get("agents", ())),
        "clientVersion": latest.client_version if latest else None,
        "isSilent": is_expected and not is_recent,
    }
