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

_COMPARE = SELECTION | BY | {"a": "The value to compare with.", "b": "The one judged."}

router = Routes()


@router.page(PATH, _COMPARE)
def compare(site: Dashboard) -> Response:
    """Two values of a label, side by side. By default two versions of one agent."""
    labels, settings = site.choices.label_names, site.settings
    selection = site.asked.selection(by="version" if "version" in labels else "model")
    found, mistake = None, None
    with site.runs() as snapshot:
        by, scope = comparison.compared_scope(snapshot, settings, selection)
        values, fresh = comparison.values_in(snapshot, scope, by), freshness(snapshot)
        stale = _stale_values(site, snapshot, scope, by, values)
        sent = {} if stale else site.asked
        a, b = comparison.likely_pair(values, sent.get("a"), sent.get("b"))
        try:
            found = comparison.compare(snapshot, settings, selection, a, b) if a and b else None
        except BadParameterError as error:
            mistake = error  # Shown beside the values that there are.
    known = [(row["value"], settings.names.get(row["value"], "")) for row in values]
    names = [(name, name) for name in dict.fromkeys([*labels, *DIMENSIONS])]
    sides = [Field(side, "text", value, known, "Choose") for side, value in (("a", a), ("b", b))]
    view = site.links().carrying({"agent": scope.agent}).pinned_to(scope.span)
    page = compare_page(found, by, values, scope, view)
    notice = Banner("info", f"No run in this view has the {by} {' or '.join(sorted(stale))}.")
    own = [Field("by", "select", by, names), *sides]
    return site.show(
        replace(page, banners=[notice, *page.banners]) if stale else page,
        fresh=fresh,
        filters=site.form({**scope.span, **scope.filters}, mistake, *own),
        selected=filters_in_words(scope.filters, settings.names, labels=scope.label_filters),
        as_json=view.to(f"{PATH}.json", by=by, a=a, b=b) if found else None,
        status=400 if mistake else 200,
    )


def _stale_values(
    site: Dashboard, snapshot: Readable, scope: Scope, by: str, values: Rows
) -> set[str]:
    """The form sends the last pair along when the reader changes `by`, the range or a filter."""
    pair, settings = site.asked.only(("a", "b")), site.settings
    sent = [comparison.value_named(by, s, pair[s], snapshot, settings) for s in sorted(pair)]
    missing = set(sent) - {row["value"] for row in values}
    if not missing or len(values) >= comparison.MOST_VALUES:
        return set()
    if len(missing) == len(sent):  # They are values of another name.
        return missing
    ever = comparison.values_in(
        snapshot, scope.unfiltered().history_until(refresh_clock(snapshot)), by
    )
    return missing if missing <= {row["value"] for row in ever} else set()


@router.reads(f"{PATH}.json", _COMPARE, Comparison)
def comparison_as_json(site: Dashboard) -> Comparison:
    """As `closeout compare --json` gives it. `by` is `version` by default."""
    selection, (a, b) = site.asked.selection(by="version"), (site.asked.get(s, "") for s in "ab")
    return comparison.read_comparison(site.settings, selection, a, b, site.engine)
