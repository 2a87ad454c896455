"""`GET /metrics/prometheus`."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from pipelines.report import gauges
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.web.review_routes import site_of

PATH = "/metrics/prometheus"

router = APIRouter()


@router.get(PATH, response_class=Response)
def prometheus(request: Request) -> Response:
    """Each agent's last 7 days, objectives, budgets, freshness, quarantine and the backlog."""
    site = site_of(request)
    last = read_last_refresh(site.folder)
    has_failed = gauges.Gauge("last_refresh_failed", bool(last and last.failures))
    own = [] if site.is_of_sites else [has_failed]  # This folder's says nothing of the sites'.
    registry, families = CollectorRegistry(), {}
    for name, value, labels in (*site.published_metrics(), *own):
        if name not in families:
            families[name] = Gauge(f"closeout_{name}", gauges.HELP[name], labels, registry=registry)
        (families[name].labels(**labels) if labels else families[name]).set(value or 0)
    return Response(generate_latest(registry), media_type="text/plain; version=0.0.4")
