"""What every route needs: today's settings, cached reports, and the frame around a page."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from fastapi.responses import HTMLResponse

from pipelines.answers.common import (
    all_sites_banners,
    failure_banners,
    silent_site_banners,
    stale_banners,
)
from pipelines.answers.links import Links
from pipelines.answers.widgets import Banner, Button, Cell, Form, Page
from pipelines.board.callers import ANONYMOUS, Caller
from pipelines.core.errors import BadParameterError, CloseoutError, NotFoundError
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings, load_settings
from pipelines.core.zones import UTC_ZONE, zone_named
from pipelines.flow.exports import has_flow
from pipelines.flow.queues import Queues
from pipelines.operations.boards import open_board, open_queues
from pipelines.report.build import freshness, read_report
from pipelines.report.choices import FilterChoices, filter_choices
from pipelines.report.delivery import delivery_inputs
from pipelines.report.engines import DUCKDB, open_runs
from pipelines.report.gauges import Gauge, published_gauges
from pipelines.report.history import week_hides_latest_load
from pipelines.report.scope import ALL_TIME, Selection
from pipelines.report.shapes.report import Freshness, Report
from pipelines.report.shapes.sites import SiteState
from pipelines.report.sites import LEFT_OUT, states_of
from pipelines.sites.client import connected
from pipelines.sites.manifests import Pointer, read_pointers
from pipelines.warehouse.connection import Readable
from pipelines.warehouse.snapshots import REVIEWS_PART
from pipelines.web.form import Field, Filters, filter_form
from pipelines.web.parameters import SELECTION
from pipelines.web.render import Frame, render

if TYPE_CHECKING:
    from pipelines.board.board import Board

REPORTS_CACHED = 64
_SHARED_BY_TABS = {
    "/metrics/overview": ("by",),
    "/metrics": ("by", "interval"),
    "/metrics/health": ("interval",),
}


@dataclass(frozen=True)
class Answer:
    report: Report
    body: bytes
    etag: str


class Site:
    def __init__(
        self, folder: DataFolder, root_path: str, now: Callable[[], datetime], engine: str = DUCKDB
    ) -> None:
        self.folder, self.root_path, self.now = folder, root_path, now
        self.viewer, self.engine, self.is_of_sites = ANONYMOUS, engine, engine != DUCKDB
        self._address = "/"  # Of the request, to come back to after signing in.
        self._pointers: dict[str, Pointer] | None = None  # Read once for a request.
        self._cached_answer = lru_cache(REPORTS_CACHED)(self._answer)
        self._cached_choices = lru_cache(1)(self._choices)
        self._cached_gauges = lru_cache(1)(lambda _version: published_gauges(self.settings, engine))

    @property
    def settings(self) -> Settings:
        """Read each time, so that a changed judgement shows without a restart."""
        return load_settings(self.folder.root)

    def seen_by(self, viewer: Caller, address: str = "/") -> "Site":
        """With the same caches."""
        own = copy(self)
        own.viewer, own._address = viewer, address
        return own

    def runs(self) -> AbstractContextManager[Readable]:
        return open_runs(self.settings, self.engine)

    def require_own_folder(self) -> None:
        if self.is_of_sites:
            raise NotFoundError(f"This dashboard is of all sites. {LEFT_OUT}")

    def board(self) -> "Board":
        return open_board(self.settings, self.now)

    def queues(self) -> AbstractContextManager[Queues]:
        self.require_own_folder()
        return open_queues(self.folder, self.viewer, self.now)

    def answer(self, selection: Selection) -> Answer:
        return self._cached_answer(selection, self._version())

    @property
    def choices(self) -> FilterChoices:
        return self._cached_choices(self._version())

    def first_page(self) -> str:
        """The Overview, of all time when its usual week would hide what was just loaded."""
        with suppress(CloseoutError), self.runs() as snapshot:
            week = Selection().scope_in(snapshot, self.settings)
            if not self.is_of_sites and week_hides_latest_load(snapshot, week.from_at):
                return f"/metrics/overview?from={ALL_TIME}"
        return "/metrics/overview"

    def published_metrics(self) -> list[Gauge]:
        return self._cached_gauges(self._version())

    def links(self, parameters: Mapping[str, str]) -> Links:
        """They keep the view: the range and filters everywhere, the rest where a tab takes it."""
        zone = UTC_ZONE
        with suppress(CloseoutError, ValueError):  # The page itself reports a bad zone or setting.
            zone = self.settings.report.time_zone
            zone = zone_named(parameters.get("tz") or zone)
        by_page = {
            path: {name: parameters[name] for name in names if name in parameters}
            for path, names in _SHARED_BY_TABS.items()
        }
        carried = {k: v for k, v in parameters.items() if k in SELECTION}
        return Links(self.root_path, carried, zone=zone, by_page=by_page)

    def form(
        self,
        path: str,
        parameters: Mapping[str, str],
        values: Mapping[str, object],
        mistake: BadParameterError | None = None,
        own: Sequence[Field] = (),
    ) -> Filters:
        """It shows ``values``, and keeps the other ``parameters`` of the view, but for its page."""
        hidden = {k: v for k, v in parameters.items() if k not in (*SELECTION, "page")}
        names, links = self.settings.names, self.links(parameters)
        return filter_form(self.choices, names, values, links, path, hidden, mistake, own)

    def notices(self, fresh: Freshness | None, zone: str) -> list[Banner]:
        """What is wrong with the data folder, whatever the view."""
        return [
            *(
                silent_site_banners(self._site_states(), self.now())
                if self.is_of_sites
                else failure_banners(self.folder, zone)
            ),
            *(stale_banners(fresh, self.now(), zone) if fresh else []),
        ]

    def show(
        self,
        page: Page,
        path: str,
        links: Links,
        *,
        fresh: Freshness | None = None,
        filters: Filters | None = None,
        selected: str | None = None,
        as_json: str | None = None,
        status: int = 200,
    ) -> HTMLResponse:
        """``as_json`` is this view's address in the API, where that is not the report's."""
        sees_runs = self.viewer.may_read_runs
        fresh = fresh or (self._freshness() if sees_runs else None)
        frame = Frame(
            tabs=[
                (title, links.to(tab), tab == path)
                for tab, title in (self._tabs() if sees_runs else {"/flow": "Flow"}).items()
            ],
            banners=[*self.notices(fresh, links.zone), *all_sites_banners(self._site_states())]
            if sees_runs
            else [],
            account=self._account(),
            filters=filters,
            selected=selected,
            zone=links.zone,
            refreshed_at=fresh["refreshedAt"] if fresh else None,
            footer_links={
                "As JSON": as_json or links.to("/metrics.json" if sees_runs else "/api/flow"),
                "OpenAPI": Links(self.root_path).to("/openapi.json"),
            },
        )
        return HTMLResponse(render(frame, page), status)

    def _sites(self) -> dict[str, Pointer]:
        if self._pointers is None:
            with connected(self.settings) as client:
                self._pointers = read_pointers(client)
        return self._pointers

    def _site_states(self) -> list[SiteState]:
        with suppress(CloseoutError):  # The page itself says that ClickHouse does not answer.
            return states_of(self._sites()) if self.is_of_sites else []
        return []

    def _account(self) -> Cell | Form | None:
        links = Links(self.root_path)
        if self.viewer.user_id:
            who = f"{self.viewer.name}, {self.viewer.role}"
            return Form(links.to("/sign-out"), [Button("Sign out")], note=who)
        return (
            Cell("Sign in", links.to("/sign-in", next=self._address))
            if self.folder.has_board
            else None
        )

    def _tabs(self) -> dict[str, str]:
        tabs = {
            "/metrics/overview": "Overview",
            "/metrics": "Usage",
            "/metrics/health": "System health",
            "/metrics/compare": "Compare",
        }
        with suppress(CloseoutError):  # Broken settings are what this page is about to say.
            if self.choices.has_review_quality:
                tabs["/metrics/quality"] = "Review quality"
        if self.is_of_sites:
            return tabs
        tabs["/metrics/data"] = "Data"
        with suppress(CloseoutError):
            if self.settings.shows_delivery:
                tabs["/metrics/delivery"] = "Delivery"
        return tabs | ({"/flow": "Flow"} if has_flow(self.folder) else {})

    def _freshness(self) -> Freshness | None:
        with suppress(CloseoutError), self.runs() as snapshot:
            return freshness(snapshot)
        return None

    def _version(self) -> tuple[object, ...]:
        """Changes whenever a snapshot is published or the settings are saved."""
        if self.is_of_sites:
            return repr(self.settings), *(pointer.token for pointer in self._sites().values())
        paths = [self.folder.snapshot(REVIEWS_PART), *delivery_inputs(self.folder)]
        statuses = [path.stat() if path.exists() else None for path in paths]
        return (
            repr(self.settings),
            *(s and (s.st_ino, s.st_ctime_ns, s.st_size) for s in statuses),
        )

    def _choices(self, _version: object) -> FilterChoices:
        with self.runs() as snapshot:
            return filter_choices(snapshot, self.settings)

    def _answer(self, selection: Selection, _version: object) -> Answer:
        report = read_report(self.settings, selection, self.engine)
        body = json.dumps(report, separators=(",", ":")).encode()
        return Answer(report, body, f'"{hashlib.sha256(body).hexdigest()[:32]}"')
