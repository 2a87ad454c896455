"""Two synthetic months of sessions, in which a test can plant causes of a change in spend."""

import math
import random
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import polars as pl

from pipelines.models.sql_files import model_sql
from pipelines.report.scope import Selection
from pipelines.report.spending.why import why
from pipelines.warehouse.frames import append
from tests.support.memory import Memory

SONNET, OPUS, HAIKU = "claude-sonnet-4-6", "claude-opus-4-6", "claude-haiku-4-5"
INPUT_RATES = {SONNET: 3, OPUS: 5, HAIKU: 1}
MULTIPLES = {"input": 1, "output": 5, "cache_read": 0.1, "cache_write": 1.25}
TEAMS = ("payments", "search", "web", "platform")


def at(month, day, hour=0):
    return datetime.fromisoformat(f"2026-{month:02}-{day:02}T{hour:02}:00")


AUGUST, SEPTEMBER, OCTOBER = (at(month, 1) for month in (8, 9, 10))


@dataclass(frozen=True)
class Session:
    id: str
    at: datetime
    team: str
    person: str
    repository: str
    model: str
    runs: int
    size: float  # Input tokens of each run, cached or not.
    hit_rate: float
    agent: str = "bot"
    price: float | None = 1  # Times the list price.
    has_tokens: bool = True  # If not, its runs state only their dollars.
    pull_request: int | None = None  # If set, its runs share this in place of a session.

    @property
    def tokens(self):
        missed = self.size * (1 - self.hit_rate)
        counts = (missed / 4, self.size / 100, self.size - missed, missed * 3 / 4)
        return dict(zip(MULTIPLES, map(round, counts), strict=True))


def steady_months(seed, per_day=1.0, spread=0.8):
    """August and September for twelve people, whose sessions vary in every way."""
    rng = random.Random(seed)
    days = [AUGUST + timedelta(n) for n in range(61)]
    return [
        Session(
            f"{team}-{member}-{day:%j}-{turn}",
            day + timedelta(hours=rng.uniform(0, 23)),
            team,
            f"{team}-{member}",
            f"acme/{team if rng.random() < 0.8 else 'shared'}",
            SONNET if team == "payments" else rng.choice([SONNET, SONNET, OPUS, HAIKU]),
            rng.randint(1, 3),
            400_000 * math.exp(rng.gauss(0, spread)),
            rng.uniform(0.85, 0.97),
        )
        for team in TEAMS
        for member in "abc"
        for day in days
        for turn in range(6)
        if rng.random() < per_day / 6 * (1 if day.weekday() < 5 else 0.1)
    ]


def in_september(sessions, where=lambda _: True, **changes):
    return [replace(s, **changes) if s.at >= SEPTEMBER and where(s) else s for s in sessions]


def with_three_causes(sessions):
    sessions = in_september(sessions, lambda s: s.team == "payments", model=OPUS)
    sessions = in_september(sessions, lambda s: s.person == "search-a", hit_rate=0.12)
    runaway = {"id": "runaway", "runs": 40, "size": 3e6, "hit_rate": 0.9, "model": SONNET}
    return [*sessions, replace(sessions[-1], at=at(9, 15), **runaway)]


class Tables:
    """The published tables in memory, filled straight from sessions, which is quick."""

    def __init__(self, root):
        memory = Memory(root)
        memory.load()
        self.settings, self.connection = memory.settings, memory.build().connection
        by_agent = model_sql("data_quality", "runs_by_agent")
        self.connection.execute(
            f"drop table runs_by_agent; create view runs_by_agent as {by_agent}"
        )

    def fill(self, sessions, clock=OCTOBER):
        self.connection.execute("truncate runs; truncate run_usage; truncate run_labels")
        self.connection.execute("update refresh_clock set clock_at = ?", [clock])
        rows = [_row(s) | {"run_id": f"{s.id}:{n}"} for s in sessions for n in range(s.runs)]
        for table in ("runs", "run_usage", "run_labels") if rows else ():
            names = set(self.connection.table(table).columns)
            append(
                self.connection,
                table,
                pl.DataFrame(rows, sorted(names & rows[0].keys()), infer_schema_length=None),
            )
        return self

    def why(self, **selection):
        scope = Selection(**selection or {"month": "2026-09"}).scope_in(
            self.connection, self.settings
        )
        return why(self.connection, self.settings, scope)


def _row(s):
    tokens, rate = s.tokens, s.price and s.price * INPUT_RATES[s.model] / 1e6
    paid = {f"{kind}_usd": rate and n * MULTIPLES[kind] * rate for kind, n in tokens.items()}
    split = {f"{kind}_tokens": count for kind, count in tokens.items()} | paid
    return {
        **(split if s.has_tokens else dict.fromkeys(split)),
        **{
            "cost_usd": rate and sum(paid.values()),
            "unpriced_tokens": 0 if rate else sum(tokens.values()),
        },
        **{"finished_at": s.at, "finished_on": s.at.date(), "weight": 1, "producer": "custom"},
        **{"agent": s.agent, "requester": s.person, "repository": s.repository, "model": s.model},
        **{"conversation_id": None if s.pull_request else s.id},
        **{"pull_request_number": s.pull_request},
        **{"name": "team", "value": s.team, "source": "run"},
    }
