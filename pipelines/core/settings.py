"""Read and validate ``closeout.toml``."""

import os
import re
import tomllib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, TypeVar
from zoneinfo import available_timezones

import msgspec

from pipelines.core.agent_folders import LOCAL_VARIABLE, agent_paths
from pipelines.core.digest_settings import Digest
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.goals import (
    DIMENSIONS,
    Budget,
    LabelRule,
    Matching,
    Objective,
    refuse_shared_names,
)
from pipelines.core.plans import Cost, Plan, check_plan_names
from pipelines.core.run_values import normalise_values
from pipelines.core.section import Section
from pipelines.core.text import normalise_id, normalise_name
from pipelines.core.vocabulary import (
    EVERY_AGENT,
    OUTCOMES,
    REVIEW_AGENT,
    SETUP_REASONS,
    SWITCHBOARD,
)
from pipelines.core.zones import UTC_ZONE, canonical_zone

Rate = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Url = Annotated[str, msgspec.Meta(pattern=r"^https?://[^\s<>|]+$")]
PositiveId = Annotated[int, msgspec.Meta(gt=0, le=2**63 - 1)]
Hours = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Repository = Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9_-]+/(?!\.\.?\Z)[A-Za-z0-9_.-]+\Z")]
ReasonClass = Literal["design", "defect", "failure"]
M = TypeVar("M", bound=Matching)


class Price(Section, frozen=True, rename="camel"):
    """Dollars per million tokens. A token kind without a rate stays unpriced."""

    input: Rate | None = None
    output: Rate | None = None
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = msgspec.field(default=None, name="cacheWrite1h")
    since: date | None = msgspec.field(default=None, name="from")
    mode: str = ""  # "fast", "priority", "flex" or "batch". Empty is the standard rate.
    web_searches: Rate | None = None  # Dollars per thousand searches.


class Runs(Section, frozen=True):
    review_agents: tuple[str, ...] = (REVIEW_AGENT,)


class Input(Section, frozen=True):
    """A file or folder that every refresh reads in place."""

    path: Annotated[str, msgspec.Meta(min_length=1)]
    set: dict[str, str | int | float] | None = None
    columns: dict[str, str] = {}
    outcomes: dict[str, str] = {}
    time_zone: str | None = None

    def __post_init__(self) -> None:
        normalise_values(self.set or {})
        for outcome in self.outcomes.values():
            if outcome not in (choices := (*OUTCOMES, "running")):
                raise ValueError(
                    f"outcomes names `{outcome}`, which is not one of {', '.join(choices)}"
                )
        if self.time_zone is not None and self.time_zone not in available_timezones():
            raise ValueError(f"time_zone `{self.time_zone}` is not a zone like Europe/Berlin")


class ReportSettings(Section, frozen=True):
    """Settings that apply when a report is read, and so need no refresh."""

    restored_is_warm: bool = True
    reason_class: dict[str, ReasonClass] = {}
    default_agent: str | None = None
    time_zone: str = UTC_ZONE

    def __post_init__(self) -> None:
        try:
            msgspec.structs.force_setattr(self, "time_zone", canonical_zone(self.time_zone))
        except ValueError as error:
            raise ValueError(f"time_zone {error}") from None
        for reason in self.reason_class:
            if reason not in SETUP_REASONS:
                raise ValueError(f"reason_class names `{reason}`, which is not a setup reason")


class Alerts(Section, frozen=True):
    webhook_url: Url | None = None
    public_url: Url | None = None


class RunStore(Section, frozen=True):
    url: Url
    store_key: str = "runs:default"


class AnalyticsEngine(Section, frozen=True):
    account_id: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9]+\Z")]
    # The API has no bound parameters, so the name goes into the SQL as it is.
    dataset: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z_][A-Za-z0-9_]*\Z")]
    api_url: Url = "https://api.cloudflare.com/client/v4"


class GitHub(Section, frozen=True):
    repositories: Annotated[list[Repository], msgspec.Meta(min_length=1)]
    workflows: list[str] = []
    issues: bool = False
    ready_labels: list[str] = []
    api_url: Url = "https://api.github.com"


class AnthropicCosts(Section, frozen=True):
    api_url: Url = "https://api.anthropic.com"


class OpenAiCosts(Section, frozen=True):
    api_url: Url = "https://api.openai.com"


class Sources(Section, frozen=True):
    run_store: RunStore | None = None
    analytics_engine: AnalyticsEngine | None = None
    github: GitHub | None = None
    anthropic_costs: AnthropicCosts | None = None
    openai_costs: OpenAiCosts | None = None


class Delivery(Section, frozen=True):
    app_id: PositiveId
    api_url: Url = "https://api.github.com"
    review_check: str | None = None
    installations: dict[str, PositiveId] = {}
    # Only these producers' verdicts are delivered: sending a run must not approve a commit.
    producers: tuple[str, ...] = (SWITCHBOARD,)


class DeadlineHours(Section, frozen=True, rename="upper"):
    urgent: Hours = 4
    high: Hours = 24
    medium: Hours = 72
    low: Hours = 168


class Flow(Section, frozen=True):
    agent_domain: str = "constellation.local"
    agent_wip_limit: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 3
    deadline_hours: DeadlineHours = DeadlineHours()
    cancelled_blocks: bool = True


class BoardSettings(Section, frozen=True):
    # The tenant becomes part of a PostgreSQL schema name.
    tenant: Annotated[str, msgspec.Meta(pattern=r"\A[a-z0-9_-]{1,50}\Z")] = "default"
    repositories: tuple[Repository, ...] = ()


class ClickHouse(Section, frozen=True):
    url: str
    site: Annotated[str, msgspec.Meta(pattern=r"\A[a-z0-9][a-z0-9_.-]{0,62}\Z")] | None = None
    allow_unreplicated: bool = False  # Send to one node of a cluster, though others get no rows.

    def __post_init__(self) -> None:
        # The URL may not hold a password, because backups copy it and messages print it.
        if not re.fullmatch(
            r"chdb:///[^?#]+|https?://([^\s:@/]+@)?[^\s@/?#]+(/[^\s/?#@]*)?", self.url
        ):
            raise ValueError(
                "url must look like https://user@host:8443/database or chdb:///folder."
                " The password goes in CLOSEOUT_CLICKHOUSE_PASSWORD"
            )


class Publish(Section, frozen=True):
    parquet_dir: Annotated[str, msgspec.Meta(min_length=1)] | None = None


class Query(Section, frozen=True):
    readable: tuple[Annotated[str, msgspec.Meta(min_length=1)], ...] = ()


class Dagster(Section, frozen=True):
    keep_days: Annotated[float, msgspec.Meta(ge=0, le=36_500)] = 14


class Retention(Section, frozen=True):
    requester_days: Annotated[int, msgspec.Meta(ge=1, le=9_000)] | None = None


class People(Section, frozen=True):
    labels: tuple[str, ...] = ()  # Further columns of people.csv to store, as labels.
    silent_days: Annotated[int, msgspec.Meta(ge=1, le=9_000)] = 7

    def __post_init__(self) -> None:
        for name in self.label_names:
            if name in ("", "id", "aliases", *DIMENSIONS):
                raise ValueError(f"labels names `{name}`, which cannot be a label")

    @property
    def label_names(self) -> list[str]:
        return list(dict.fromkeys(["team", "cost_centre", *map(normalise_name, self.labels)]))


class Settings(Section, frozen=True):
    folder: DataFolder
    report: ReportSettings = ReportSettings()
    names: dict[str, str] = {}
    prices: dict[str, Price | list[Price]] = {}
    flow: Flow = Flow()
    alerts: Alerts = Alerts()
    sources: Sources = Sources()
    publish: Publish = Publish()
    delivery: Delivery | None = None
    cost: Cost = Cost()
    plans: dict[str, Plan] = {}
    runs: Runs = Runs()
    inputs: tuple[Input, ...] = ()
    query: Query = Query()
    dagster: Dagster = Dagster()
    labels: tuple[LabelRule, ...] = ()
    objectives: tuple[Objective, ...] = ()
    budgets: tuple[Budget, ...] = ()
    retention: Retention = Retention()
    board: BoardSettings = BoardSettings()
    clickhouse: ClickHouse | None = None
    people: People = People()
    digest: Digest = Digest()
    # These two are not in the file. See `with_people` and `for_sender`.
    person_ids: dict[str, str] = {}
    only_requester: str | None = None

    def __post_init__(self) -> None:
        refuse_shared_names(self.objectives, "objectives")
        refuse_shared_names(self.budgets, "budgets")
        check_plan_names(self.plans)
        for path in self.readable_folders:
            if self.folder.root.is_relative_to(path):
                raise ValueError(f"[query] readable names {path}, which holds the data folder")

    @property
    def readable_folders(self) -> list[Path]:
        """The folders in which users' SQL may read files."""
        return [self._absolute_path(path).resolve() for path in self.query.readable]

    def _absolute_path(self, configured: str) -> Path:
        """Expand ``~``, and start a relative path at the data folder."""
        return self.folder.root / os.path.expanduser(configured)  # noqa: PTH111 (Path's raises for ~nobody)

    @property
    def site(self) -> str | None:
        """The name under which this folder sends its rows to ClickHouse."""
        return self.clickhouse.site if self.clickhouse else None

    @property
    def shows_delivery(self) -> bool:
        return (self.delivery is not None or self.folder.is_demo) and not self.only_requester

    @property
    def default_agent(self) -> str | None:
        agent = normalise_name(self.report.default_agent or "")
        return EVERY_AGENT if agent == "all" else agent or None

    @property
    def input_paths(self) -> dict[Path, Input]:
        local = agent_paths() if os.environ.get(LOCAL_VARIABLE) else []
        configured = {self._absolute_path(entry.path): entry for entry in self.inputs}
        return {path: Input(str(path)) for path in local} | configured

    def missing_inputs(self) -> list[str]:
        """Return an error message for each input path that does not exist."""
        return [f"The input {p} does not exist." for p in self.input_paths if not p.exists()]

    @property
    def parquet_dir(self) -> Path | None:
        chosen = self.publish.parquet_dir
        return self._absolute_path(chosen) if chosen else None

    def person_id(self, requester: str) -> str:
        """Return the id of the person who has this alias, or the text itself if nobody has."""
        return self.person_ids.get(requester.lower(), requester)

    def with_people(self, person_ids: dict[str, str], names: Mapping[str, str]) -> "Settings":
        """Return a copy in which each alias is its person's id. ``[names]`` beats ``names``."""
        known = msgspec.structs.replace(self, person_ids=person_ids)

        def resolve(entry: M) -> M:
            match = {n: known.person_id(v) if n == "requester" else v for n, v in entry.patterns}
            return msgspec.structs.replace(entry, match=match)

        return msgspec.structs.replace(
            known,
            names={**names, **{known.person_id(k): v for k, v in self.names.items()}, **self.names},
            labels=tuple(map(resolve, self.labels)),
            objectives=tuple(map(resolve, self.objectives)),
            budgets=tuple(map(resolve, self.budgets)),
        )

    def for_sender(self, user_id: str) -> "Settings":
        """Return a copy that reads only this user's runs, and names no other person or goal."""
        own = self.person_id(user_id)
        return msgspec.structs.replace(
            self,
            only_requester=own,
            person_ids={alias: key for alias, key in self.person_ids.items() if key == own},
            names={key: name for key, name in self.names.items() if key.lower() == own.lower()},
            objectives=(),
            budgets=(),
        )

    def without_external_io(self) -> "Settings":
        """Return a copy that computes the same figures but fetches and sends nothing."""
        return msgspec.structs.replace(
            self,
            alerts=Alerts(),
            digest=Digest(),
            sources=Sources(),
            publish=Publish(),
            delivery=None,
            inputs=(),
            clickhouse=None,
        )


def load_settings(directory: Path | str | None = None) -> Settings:
    """Read a data folder's settings, or return the defaults if it has no ``closeout.toml``."""
    folder = DataFolder.locate(directory)
    file = folder.settings_file
    try:
        tables = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
        if "folder" in tables:
            raise ValueError("unknown field `folder`; use --dir or CLOSEOUT_DIR")
        if internal := tables.keys() & {"person_ids", "only_requester"}:
            raise ValueError(f"unknown field `{min(internal)}`")
        settings = msgspec.convert({**tables, "folder": folder}, Settings)
    except UnicodeDecodeError as error:
        raise CloseoutError(f"{file} is not UTF-8; save it as UTF-8.") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise CloseoutError(f"{file}: {str(error).replace('$.', '')}") from error
    return msgspec.structs.replace(
        settings,
        names={normalise_id(key): name for key, name in settings.names.items()},
        prices={normalise_id(model): price for model, price in settings.prices.items()},
    )
