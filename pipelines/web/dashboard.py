"""What every route needs: the current settings, cached reports, and the frame around a page."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from fastapi import Request
from fastapi.responses import HTMLResponse

from pipelines.answers import notices
from pipelines.answers.links import Links
from pipelines.answers.spending.questions import QUESTIONS, WHY_PATH, Question
from pipelines.answers.widgets import Banner, Button, Cell, Choices, Form, Page
from pipelines.board.callers import Caller
from pipelines.core.errors import BadParameterError, CloseoutError, NotFoundError
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings, load_settings
from pipelines.core.zones import UTC_ZONE, canonical_zone
from pipelines.flow.exports import has_flow
from pipelines.flow.queues import Queues
from pipelines.operations.boards import open_board, open_queues, open_tokens
from pipelines.report.build import read_report
from pipelines.report.choices import FilterChoices, filter_choices, week_hides_latest_load
from pipelines.report.data_quality import Freshness, freshness
from pipelines.report.delivery import delivery_inputs
from pipelines.report.engines import DUCKDB, open_folder_runs, open_runs
from pipelines.report.gauges import Gauge, published_gauges
from pipelines.report.people import with_people
from pipelines.report.scope import ALL_TIME, Selection
from pipelines.report.senders import Senders, list_senders, sender_contacts
from pipelines.report.shapes.report import Report
from pipelines.report.sites import PER_SITE_PAGES_NOTICE, SiteState, site_states_from_pointers
from pipelines.sites.client import open_clickhouse
from pipelines.sites.manifests import Pointer, read_pointers
from pipelines.warehouse.connection import Connection, Readable
from pipelines.warehouse.snapshots import REVIEWS_PART
from pipelines.web.access import caller_of
from pipelines.web.form import Field, Filters, filter_form
from pipelines.web.parameters import SELECTION, Parameters
from pipelines.web.render import Frame, render

if TYPE_CHECKING:
    from pipelines.board.board import Board
    from pipelines.board.token_store import TokenStore

REPORTS_CACHED = 64
_OWN_TABS = {
    "/metrics/overview": "Overview",
    WHY_PATH: "Spend",
    "/metrics": "Usage",
    "/metrics/health": "System health",
}
_BOARD_TABS = {"/flow": "Flow", "/board": "Board"}
_SHARED_BY_TABS = {
    "/metrics/overview": ("by",),
    "/metrics": ("by", "interval"),
    "/metrics/health": ("interval",),
}


@dataclass(frozen=True)
class CachedReport:
    report: Report
    body: bytes
    etag: str


class Dashboard:
    """The server's state. Each request gets a shallow copy, which shares the caches."""

    request: Request

    def __init__(
        self, folder: DataFolder, root_path: str, now: Callable[[], datetime], engine: str = DUCKDB
    ) -> None:
        self.folder, self.root_path, self.now = folder, root_path, now
        self.engine, self.shows_all_sites, self.query = engine, engine != DUCKDB, Parameters()
        self._cached_answer = lru_cache(REPORTS_CACHED)(self._answer)
        self._cached_spend = lru_cache(REPORTS_CACHED)(self._spend_answer)
        self._cached_choices = lru_cache(REPORTS_CACHED)(self._choices)
        self._cached_gauges = lru_cache(1)(self._gauges)

    @cached_property
    def settings(self) -> Settings:
        """Read for each request, so that a changed setting shows without a restart."""
        return self._settings_for(self.viewer.own_requester)

    @property
    def viewer(self) -> Caller:
        return caller_of(self.request)

    @property
    def path(self) -> str:
        """The request's path, without the root path."""
        return str(self.request.scope["path"]).removeprefix(self.root_path)

    @property
    def address(self) -> str:
        """The path and the query, encoded, to come back to after signing in."""
        query = self.request.scope["query_string"].decode("latin-1")
        return f"{quote(self.path)}?{query}".removesuffix("?")

    def runs(self) -> AbstractContextManager[Readable]:
        return open_runs(self.settings, self.engine)

    def require_own_folder(self) -> None:
        if self.shows_all_sites:
            raise NotFoundError(f"This dashboard is of all sites. {PER_SITE_PAGES_NOTICE}")

    def own_snapshot(self) -> AbstractContextManager[Connection]:
        self.require_own_folder()
        return open_folder_runs(self.settings)

    def board(self) -> "Board":
        return open_board(self.settings, self.now)

    def tokens(self) -> "TokenStore":
        return open_tokens(self.settings, self.now)

    def queues(self) -> AbstractContextManager[Queues]:
        self.require_own_folder()
        return open_queues(self.folder, self.viewer, self.now)

    def answer(self, selection: Selection) -> CachedReport:
        return self._cached_answer(selection, self.viewer.own_requester, self._data_version())

    def spend_answer(self, question: Question) -> Any:
        selection, own_requester = self.query.selection(), self.viewer.own_requester
        return self._cached_spend(question, selection, own_requester, self._data_version())

    @property
    def choices(self) -> FilterChoices:
        return self._cached_choices(self.viewer.own_requester, self._data_version())

    @property
    def shows_senders(self) -> bool:
        has_any = self.folder.has_tokens or self.folder.people.exists()
        return has_any and self.viewer.may_read_runs and not self.shows_all_sites

    def senders(self) -> Senders:
        self.require_own_folder()
        return list_senders(self.settings, sender_contacts(self.settings), self.now())

    def first_page(self) -> str:
        """Return the Overview's URL, for all time if the last week would hide the latest load."""
        with suppress(CloseoutError), self.runs() as snapshot:
            week = Selection().scope_in(snapshot, self.settings)
            if not self.shows_all_sites and week_hides_latest_load(snapshot, week.from_at):
                return f"/metrics/overview?from={ALL_TIME}"
        return "/metrics/overview"

    def published_metrics(self) -> list[Gauge]:
        return self._cached_gauges(self._data_version())

    def links(self, query: Parameters | None = None) -> Links:
        """Return links that keep the range, the filters and any parameters that tabs share."""
        query, zone = self.query if query is None else query, UTC_ZONE
        with suppress(CloseoutError, ValueError):  # The page itself reports a bad zone or setting.
            zone = self.settings.report.time_zone
            zone = canonical_zone(query.get("tz") or zone)
        by_page = {path: query.only(names) for path, names in _SHARED_BY_TABS.items()}
        return Links(self.root_path, query.only(SELECTION), zone=zone, by_page=by_page)

    def form(
        self,
        values: Mapping[str, object],
        error: BadParameterError | None = None,
        *own: Field,
    ) -> Filters:
        """Build the filter form with ``values``. It keeps the other parameters, except `page`."""
        hidden, names = self.query.without(*SELECTION, "page"), self.settings.names
        return filter_form(self.choices, names, values, self.links(), self.path, hidden, error, own)

    def problems(self, fresh: Freshness | None, zone: str) -> list[Banner]:
        """Return banners about failed refreshes, silent sites and stale data."""
        stale = notices.stale_banners(fresh, self.now(), zone) if fresh else []
        if self.viewer.own_requester:  # The others are for whoever runs the server.
            return []
        if self.shows_all_sites:
            return [*notices.silent_site_banners(self._site_states(), self.now()), *stale]
        return [*notices.failure_banners(self.folder, zone), *stale]

    def show(
        self,
        page: Page,
        links: Links | None = None,
        *,
        fresh: Freshness | None = None,
        filters: Filters | None = None,
        selected: str | None = None,
        sub_tabs: Choices | None = None,
        as_json: str | None = None,
        status: int = 200,
    ) -> HTMLResponse:
        """Render a page in its frame. ``as_json`` overrides the URL of the "As JSON" link."""
        links, tabs, banners, api = links or self.links(), _BOARD_TABS, [], "/api/flow"
        if self.viewer.own_requester:
            tabs, api = _OWN_TABS, "/metrics.json"
            banners = [Banner("info", "These pages show only your own runs.")]
        elif self.viewer.may_read_runs:
            fresh, tabs, api = fresh or self._freshness(), self._tabs(), "/metrics.json"
            banners = self.problems(fresh, links.zone)
            banners += notices.all_sites_banners(self._site_states())
        openapi = Links(self.root_path).to("/openapi.json")
        current = WHY_PATH if self.path in (q.path for q in QUESTIONS) else self.path
        current = "/board" if current.startswith("/board/") else current
        frame = Frame(
            tabs=[(title, links.to(tab), tab == current) for tab, title in tabs.items()],
            banners=banners,
            account=self._account(),
            filters=filters,
            selected=selected,
            sub_tabs=sub_tabs,
            zone=links.zone,
            refreshed_at=fresh["refreshedAt"] if fresh else None,
            footer_links={"As JSON": as_json or links.to(api), "OpenAPI": openapi},
        )
        return HTMLResponse(render(frame, page), status)

    @cached_property
    def _sites(self) -> dict[str, Pointer]:
        with open_clickhouse(self.settings) as client:
            return read_pointers(client)

    def _site_states(self) -> list[SiteState]:
        with suppress(CloseoutError):  # The page itself says that ClickHouse does not answer.
            return site_states_from_pointers(self._sites) if self.shows_all_sites else []
        return []

    def _account(self) -> Cell | Form | None:
        links = Links(self.root_path)
        if self.viewer.user_id:
            who = f"{self.viewer.name}, {self.viewer.role}"
            return Form(links.to("/sign-out"), [Button("Sign out")], note=who)
        sign_in = Cell("Sign in", links.to("/sign-in", next=self.address))
        return sign_in if self.folder.has_tokens else None

    def _tabs(self) -> dict[str, str]:
        tabs = {**_OWN_TABS, "/metrics/compare": "Compare"}
        with suppress(CloseoutError):  # The page itself reports broken settings.
            if self.choices.has_review_quality:
                tabs["/metrics/quality"] = "Review quality"
        if self.shows_all_sites:
            return tabs
        tabs["/metrics/data"] = "Data"
        if self.shows_senders:
            tabs["/senders"] = "Senders"
        with suppress(CloseoutError):
            if self.settings.shows_delivery:
                tabs["/metrics/delivery"] = "Delivery"
        if self.folder.has_board:
            return tabs | _BOARD_TABS
        return tabs | ({"/flow": "Flow"} if has_flow(self.folder) else {})

    def _freshness(self) -> Freshness | None:
        with suppress(CloseoutError), self.runs() as snapshot:
            return freshness(snapshot)
        return None

    def _data_version(self) -> tuple[object, ...]:
        """Return a cache key that changes with each new snapshot or change of settings."""
        if self.shows_all_sites:
            return repr(self.settings), *(pointer.token for pointer in self._sites.values())
        paths = [self.folder.snapshot(REVIEWS_PART), *delivery_inputs(self.folder)]
        statuses = [path.stat() if path.exists() else None for path in paths]
        return repr(self.settings), *(s and (s.st_ino, s.st_ctime_ns, s.st_size) for s in statuses)

    # These run on the shared instance, where ``self.settings`` would be cached for ever.
    def _settings_for(self, own_requester: str | None) -> Settings:
        settings = with_people(load_settings(self.folder.root))
        return settings.for_sender(own_requester) if own_requester else settings

    def _choices(self, own_requester: str | None, _data_version: object) -> FilterChoices:
        settings = self._settings_for(own_requester)
        with open_runs(settings, self.engine) as snapshot:
            return filter_choices(snapshot, settings)

    def _spend_answer(
        self, question: Question, selection: Selection, own_requester: str | None, _version: object
    ) -> Any:
        return question.read(self._settings_for(own_requester), selection, self.engine)

    def _gauges(self, _data_version: object) -> list[Gauge]:
        return published_gauges(load_settings(self.folder.root), self.engine)

    def _answer(
        self, selection: Selection, own_requester: str | None, _data_version: object
    ) -> CachedReport:
        report = read_report(self._settings_for(own_requester), selection, self.engine)
        body = json.dumps(report, separators=(",", ":")).encode()
        return CachedReport(report, body, f'"{hashlib.sha256(body).hexdigest()[:32]}"')


def is_own_view(path: str) -> bool:
    """Whether a sender's personal token may open the path, which then shows only its own runs."""
    others = ("/metrics.json", "/runs", "/runs.json", "/runs.csv", "/mcp", "/openapi.json")
    spend = (q.path + end for q in QUESTIONS if q.is_for_senders for end in ("", ".json"))
    is_listed = path.rstrip("/") in (*_OWN_TABS, *spend, *others)
    return is_listed or path.startswith(("/runs/", "/api/runs/"))


def dashboard_of(request: Request) -> Dashboard:
    dashboard: Dashboard = copy(request.app.state.dashboard)
    dashboard.request = request
    return dashboard
