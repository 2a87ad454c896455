"""The routes of the Overview, Compare and Review quality tabs."""

from collections.abc import Mapping
from dataclasses import replace

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, JSONResponse

from pipelines.answers.compare import compare_page
from pipelines.answers.links import Links
from pipelines.answers.overview import overview_page
from pipelines.answers.quality import quality_page
from pipelines.answers.widgets import Banner, Page
from pipelines.core.errors import BadParameterError
from pipelines.core.goals import DIMENSIONS
from pipelines.core.settings import Settings
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.build import freshness
from pipelines.report.comparing.comparison import (
    MOST_VALUES,
    compare,
    compared_scope,
    likely_pair,
    read_comparison,
    value_named,
    values_in,
)
from pipelines.report.quality import KINDS, merged_pull_requests
from pipelines.report.run_list import whole_number
from pipelines.report.scope import Scope
from pipelines.report.shapes.comparison import Comparison
from pipelines.report.shapes.report import Report
from pipelines.report.wording import filters_in_words
from pipelines.warehouse.connection import Readable
from pipelines.warehouse.snapshots import refresh_clock
from pipelines.web.form import Field
from pipelines.web.parameters import documented, read_parameters, selection_of
from pipelines.web.review_routes import FORMS, report_tab, site_of

OVERVIEW, COMPARE, QUALITY = "/metrics/overview", "/metrics/compare", "/metrics/quality"

router = APIRouter()


@router.get(OVERVIEW, response_class=HTMLResponse, **documented(FORMS[OVERVIEW]))
def overview(request: Request) -> HTMLResponse:
    """Is anything wrong, and what does it cost?"""
    site = site_of(request)
    labels = site.choices.label_names

    def page(report: Report, links: Links) -> Page:
        return overview_page(report, links, site.notices(report, links.zone), labels)

    by = "team" if "team" in labels else "agent"
    return report_tab(request, OVERVIEW, page, by=by)


@router.get(COMPARE, response_class=HTMLResponse, **documented(FORMS[COMPARE]))
def comparison(request: Request) -> HTMLResponse:
    """Two values of a label, side by side. By default two versions of one agent."""
    site, parameters = site_of(request), read_parameters(request, FORMS[COMPARE])
    labels, settings = site.choices.label_names, site.settings
    selection = selection_of({"by": "version" if "version" in labels else "model"} | parameters)
    found, mistake = None, None
    with site.runs() as snapshot:
        by, scope = compared_scope(snapshot, settings, selection)
        values, fresh = values_in(snapshot, scope, by), freshness(snapshot)
        a, b, notice = _pair_in_view(snapshot, scope, by, values, parameters, settings)
        try:
            found = compare(snapshot, settings, selection, a, b) if a and b else None
        except BadParameterError as error:
            mistake = error  # Shown beside the values that there are.
    known = [(row["value"], settings.names.get(row["value"], "")) for row in values]
    own = [
        Field("by", "select", by, [(name, name) for name in dict.fromkeys([*labels, *DIMENSIONS])]),
        *(
            Field(side, "text", value, known, bool(mistake and mistake.parameter == side), "Choose")
            for side, value in (("a", a), ("b", b))
        ),
    ]
    links = site.links(parameters)
    view = links.carrying({"agent": scope.agent}).pinned_to(scope.span)
    page = compare_page(found, by, values, scope, view)
    return site.show(
        replace(page, banners=[*[Banner("info", notice)] * bool(notice), *page.banners]),
        COMPARE,
        links,
        fresh=fresh,
        filters=site.form(COMPARE, parameters, {**scope.span, **scope.filters}, mistake, own),
        selected=filters_in_words(scope.filters, settings.names, labels=scope.label_filters),
        as_json=view.to(f"{COMPARE}.json", by=by, a=a, b=b) if found else None,
        status=400 if mistake else 200,
    )


def _pair_in_view(
    snapshot: Readable,
    scope: Scope,
    by: str,
    values: Rows,
    parameters: Mapping[str, str],
    settings: Settings,
) -> tuple[str, str, str]:
    """The two values to compare, and a notice when they are not the ones that were sent.

    The form sends the last pair along when the reader changes `by`, the range or a filter.
    """
    sent = {
        s: value_named(by, s, parameters[s], snapshot, settings) for s in "ab" if s in parameters
    }
    missing = set(sent.values()) - {row["value"] for row in values}
    if missing and len(values) < MOST_VALUES:
        ever = scope.unfiltered().history_until(refresh_clock(snapshot))
        is_of_another_name = len(missing) == len(sent)
        if is_of_another_name or missing <= {row["value"] for row in values_in(snapshot, ever, by)}:
            notice = f"No run in this view has the {by} {' or '.join(sorted(missing))}."
            return *likely_pair(values, None, None), notice
    return *likely_pair(values, parameters.get("a"), parameters.get("b")), ""


@router.get(f"{COMPARE}.json", **documented(FORMS[COMPARE], Comparison))
def comparison_as_json(request: Request) -> JSONResponse:
    """As `closeout compare --json` gives it. `by` is `version` by default."""
    parameters = {"by": "version"} | read_parameters(request, FORMS[COMPARE])
    a, b = (parameters.get(side, "") for side in ("a", "b"))
    site = site_of(request)
    return JSONResponse(read_comparison(site.settings, selection_of(parameters), a, b, site.engine))


@router.get(QUALITY, response_class=HTMLResponse, **documented(FORMS[QUALITY]))
def review_quality(request: Request) -> HTMLResponse:
    """What became of the pull requests that were reviewed."""
    site, parameters = site_of(request), read_parameters(request, FORMS[QUALITY])
    number = whole_number("page", parameters.get("page", "1"), least=1)
    if (kind := parameters.get("list", "reverted")) not in KINDS:
        raise BadParameterError("list", f"is {kind[:40]!r}, not one of {', '.join(KINDS)}")
    with site.runs() as snapshot:
        scope = selection_of(parameters).scope_in(snapshot, site.settings)
        has_any = site.choices.has_review_quality
        pulls = merged_pull_requests(Aggregates(snapshot, scope)) if has_any else []

    def page(report: Report, links: Links) -> Page:
        return quality_page(report, links, kind, list(filter(KINDS[kind], pulls)), number)

    return report_tab(request, QUALITY, page, filtered_by=["agent", "repository"])
