"""The routes of the Compare tab."""

from dataclasses import replace

from fastapi import Response

from pipelines.answers.compare import PATH, compare_page
from pipelines.answers.selection import filters_in_words
from pipelines.answers.widgets import Banner
from pipelines.core.errors import BadParameterError
from pipelines.core.goals import DIMENSIONS
from pipelines.report.comparing import comparison
from pipelines.report.comparing.comparison import Comparison
from pipelines.report.data_quality import freshness
from pipelines.report.figures import Rows
from pipelines.report.scope import Scope
from pipelines.warehouse.connection import Readable
from pipelines.warehouse.snapshots import refresh_clock
from pipelines.web.dashboard import Dashboard
from pipelines.web.form import Field
from pipelines.web.parameters import BY, SELECTION
from pipelines.web.routing import Routes

_COMPARE = SELECTION | BY | {"a": "The baseline value.", "b": "The value to compare with `a`."}

router = Routes()


@router.page(PATH, _COMPARE)
def compare(dashboard: Dashboard) -> Response:
    """Two values of a label, side by side. By default two versions of one agent."""
    labels, settings = dashboard.choices.label_names, dashboard.settings
    selection = dashboard.query.selection(by="version" if "version" in labels else "model")
    result, pair_error = None, None
    with dashboard.runs() as snapshot:
        by, scope = comparison.compared_scope(snapshot, settings, selection)
        values, fresh = comparison.values_in(snapshot, scope, by), freshness(snapshot)
        stale = _stale_values(dashboard, snapshot, scope, by, values)
        sent = {} if stale else dashboard.query
        a, b = comparison.likely_pair(values, sent.get("a"), sent.get("b"))
        try:
            result = comparison.compare(snapshot, settings, selection, a, b) if a and b else None
        except BadParameterError as error:
            pair_error = error  # Shown beside the available values.
    options = [(row["value"], settings.names.get(row["value"], "")) for row in values]
    names = [(name, name) for name in dict.fromkeys([*labels, *DIMENSIONS])]
    sides = [Field(side, "text", value, options, "Choose") for side, value in (("a", a), ("b", b))]
    view = dashboard.links().with_params({"agent": scope.agent}).pinned_to(scope.span)
    page = compare_page(result, by, values, scope, view)
    notice = Banner("info", f"No run in this view has the {by} {' or '.join(sorted(stale))}.")
    own_fields = [Field("by", "select", by, names), *sides]
    return dashboard.show(
        replace(page, banners=[notice, *page.banners]) if stale else page,
        fresh=fresh,
        filters=dashboard.form({**scope.span, **scope.filters}, pair_error, *own_fields),
        selected=filters_in_words(scope.filters, settings.names, labels=scope.label_filters),
        as_json=view.to(f"{PATH}.json", by=by, a=a, b=b) if result else None,
        status=400 if pair_error else 200,
    )


def _stale_values(
    dashboard: Dashboard, snapshot: Readable, scope: Scope, by: str, values: Rows
) -> set[str]:
    """Return the values of `a` and `b` that are left over from the reader's previous view.

    The form resends the last pair when the reader changes `by`, the range or a filter.
    """
    pair, settings = dashboard.query.only(("a", "b")), dashboard.settings
    sent = [comparison.resolve_value(by, s, pair[s], snapshot, settings) for s in sorted(pair)]
    missing = set(sent) - {row["value"] for row in values}
    if not missing or len(values) >= comparison.MAX_VALUES:
        return set()
    if len(missing) == len(sent):  # Both belong to the previous `by`.
        return missing
    ever = comparison.values_in(
        snapshot, scope.unfiltered().history_until(refresh_clock(snapshot)), by
    )
    return missing if missing <= {row["value"] for row in ever} else set()


@router.reads(f"{PATH}.json", _COMPARE, Comparison)
def comparison_as_json(dashboard: Dashboard) -> Comparison:
    """The output of `closeout compare --json`. `by` defaults to `version`."""
    selection = dashboard.query.selection(by="version")
    a, b = (dashboard.query.get(side, "") for side in "ab")
    return comparison.read_comparison(dashboard.settings, selection, a, b, dashboard.engine)
