"""The Review quality tab: which merged pull requests were reviewed, and later reverted."""

from datetime import date, timedelta

from pipelines.answers.cells import figure_cell, out_of, page_choices
from pipelines.answers.links import Links
from pipelines.answers.widgets import Card, Cell, Choices, Content, Note, Page, Rows, Table, Tile
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.times import iso
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.wording import dollars, duration, format_time, label, number, percent
from pipelines.report import cost
from pipelines.report.figures import Share
from pipelines.report.quality import REVERT_DAYS, UNREVIEWED, Quality, first_review_median
from pipelines.report.run_list import PAGE_SIZE, page_count
from pipelines.report.scope import ALL_TIME
from pipelines.report.shapes.report import Report

PATH = "/metrics/quality"
_TITLES = {
    "reverted": "Reverted",
    "overridden": "Merged against the verdict",
    "reviewed": "Reviewed",
    "merged": "All",
}
_OTHER_TITLES = {
    "atMergedHead": "Reviewed at the merged commit",
    "headUnknown": "Reviewed at an unknown commit",
    "late": "Merged while the review ran",
    "tooRecent": "Merged too recently to know",
    "revertedLater": f"Reverted after more than {REVERT_DAYS} days",
    "priced": "With a priced run",
}
_REVERTS_NOTE = (
    "Reverts are a weak sign of missed bugs: most bugs are fixed without a revert,"
    " and some reverts are not the review's fault."
)


def quality_page(report: Report, links: Links, kind: str, pulls: list[Json], page: int) -> Page:
    span, quality = report["range"], report["quality"]
    subtitle = (
        f"Pull requests merged from {span['from']} to {span['to']}, {report['timeZone']}."
        " Of the filters, only the agent and the repository apply."
    )
    if not (quality and quality["merged"]):
        advice = (
            "No pull request was merged in this view."
            if quality
            else "No pull request is loaded for this view. Add `[sources.github]` to closeout.toml,"
            " or refresh with what `gh pr list --json` writes."
        )
        cards = [Card.of_notes("Nothing to judge by", advice)]
        return Page("quality", "Review quality", subtitle, cards=cards)
    links = links.pinned_to(span)
    listed = _pull_requests_card(report, quality, links, kind, pulls, page)
    cards = [reverts_card(report, quality, links), listed]
    return Page("quality", "Review quality", subtitle, quality_tiles(quality, links), cards)


def _list_url(links: Links, kind: str, page: int | None = None) -> str:
    return f"{links.to(PATH, list=kind, page=page)}#pull-requests"


def quality_tiles(quality: Quality, links: Links) -> list[Tile]:
    def share(kind: str, tile: Share, title: str, of_what: str, aside: Cell | None = None) -> Tile:
        detail = f"{out_of(tile)} {of_what}"
        return Tile(
            kind, title, percent(tile["ratio"]), detail, _list_url(links, kind), aside=aside
        )

    def aside(count: int, text: str, kind: str) -> Cell | None:
        return Cell(f"{count:,} {text}", _list_url(links, kind)) if count else None

    late = aside(quality["lateVerdicts"], "got their verdict after it", "late")
    unknown = aside(quality["headUnknown"], "unknown", "headUnknown")
    at_head = quality["reviewedAtMergedHead"]
    wait = duration(quality["firstReviewP50Ms"])
    median = f"the median from opening, of {quality['coverage']['good']:,} reviewed"
    reviewed = _list_url(links, "reviewed")
    return [
        share("reviewed", quality["coverage"], "Reviewed before the merge", "merged", late),
        share("atMergedHead", at_head, "Reviewed at the merged commit", "reviewed", unknown),
        share("overridden", quality["overridden"], "Merged against the verdict", "reviewed"),
        Tile("firstReviewP50Ms", "Wait for the first verdict", wait, median, reviewed),
        _cost_tile(quality, _list_url(links, "priced")),
    ]


def reverts_card(report: Report, quality: Quality, links: Links) -> Card:
    rows: Rows = [
        [
            _verdict_title(verdict),
            percent(share["ratio"]),
            figure_cell(share["good"], number, _list_url(links, f"reverted-{verdict}")),
            figure_cell(share["total"], number, _list_url(links, f"after-{verdict}")),
        ]
        for verdict in ("approved", "changes_requested", "commented", "unreviewed")
        for share in [quality["revertedAfter"][verdict]]
        if verdict != "commented" or share["total"]  # Few reviewers only comment.
    ]
    contents: list[Content] = []
    if (recent := quality["tooRecent"]) < quality["merged"]:
        contents.append(Table(["Verdict at the merge", "Share", "Reverted", "Of"], rows))
    if later := quality["revertedLater"]:
        text = f"Reverted after more than {REVERT_DAYS} days: {pluralize(later, 'pull request')}"
        link = Choices.single("Reverted later", text, _list_url(links, "revertedLater"))
        contents.append(Note(text) if links.is_offline else link)
    if recent:
        first = date.fromisoformat(report["range"]["to"]) - timedelta(89)
        text = f"Left out, as merged too recently to know: {pluralize(recent, 'pull request')}"
        options: list[tuple[str, str | None, bool]] = [(text, _list_url(links, "tooRecent"), False)]
        if report["range"]["days"] < 90:
            options.append(("Show 90 days", links.to(PATH, **{"from": first}), False))
        contents.append(Note(text) if links.is_offline else Choices("Too recent", options))
    title = f"Reverted within {REVERT_DAYS} days"
    return Card("reverts", title, _REVERTS_NOTE, contents, True)


def _pull_requests_card(
    report: Report, quality: Quality, links: Links, kind: str, pulls: list[Json], page: int
) -> Card:
    pages = page_count(len(pulls), page)
    rows = [_row(report, pull, links) for pull in pulls[(page - 1) * PAGE_SIZE :][:PAGE_SIZE]]
    headers = ["Pull request", "Verdict at the merge", "Reverted by", "First verdict after", "Cost"]
    kinds = {**_TITLES, kind: _title(kind)}
    lists = Choices("List", [(title, _list_url(links, k), k == kind) for k, title in kinds.items()])
    table = Table(headers, rows, 3, "None in this view.", stacks=True)
    title = f"{_title(kind)}: {pluralize(len(pulls), 'pull request')}"
    pager = page_choices(page, pages, lambda other: _list_url(links, kind, other))
    return Card(
        "pull-requests", title, _summary(quality, kind, pulls), [lists, table, *pager], True
    )


def _summary(quality: Quality, kind: str, pulls: list[Json]) -> str:
    """Repeat the figures that link to this list."""
    sentences = []
    denominators = {"reviewed": (quality["merged"], "merged")} | dict.fromkeys(
        ("atMergedHead", "overridden"), (quality["coverage"]["good"], "reviewed")
    )
    denominator, noun = denominators.get(kind, (0, ""))
    if denominator:
        sentences.append(
            f"That is {percent(len(pulls) / denominator)} of the {denominator:,} {noun}."
        )
    if (wait := first_review_median(pulls)) is not None:
        sentences.append(f"Median wait for the first verdict: {duration(wait)}.")
    if spent := cost.dollars(pulls):
        priced = sum(pull["cost_usd"] is not None for pull in pulls)
        sentences.append(
            f"Their runs cost {dollars(spent)}, or {dollars(spent / priced)}"
            f" for each of the {priced:,} with a priced run."
        )
    return " ".join(sentences)


def _title(kind: str) -> str:
    prefix, _, verdict = kind.partition("-")
    if not verdict:
        return (_TITLES | _OTHER_TITLES)[kind]
    title = _verdict_title(verdict)
    return (
        f"{title}, then reverted" if prefix == "reverted" else f"{title}, long enough ago to know"
    )


def _row(report: Report, pull: Json, links: Links) -> list[Cell | str]:
    # Its cost is that of every agent, on any day.
    view = {"from": ALL_TIME, "agent": EVERY_AGENT}
    name = f"{pull['repository']}#{pull['number']}"
    runs = Links(links.root, view).runs(onPullRequest=name, tz=links.carried.get("tz"))
    unpriced, reverted_by = pull["runs_not_wholly_priced"], pull["reverted_by"]
    caveat = f"{pluralize(unpriced, 'run')} not wholly priced" if unpriced else ""
    merged = f"merged {format_time(iso(pull['merged_at']), report['timeZone'])}"
    later = f"after more than {REVERT_DAYS} days" if pull["is_reverted_later"] else None
    at_another = "on another commit" if pull["is_at_merged_head"] is False else None
    verdict = pull["verdict"] and Cell(
        label(pull["verdict"]), links.run(pull["run_id"]), at_another
    )
    return [
        Cell(name, runs, merged),
        verdict or "Not reviewed",
        Cell(f"#{reverted_by}", note=later) if reverted_by else "",
        duration(pull["first_review_ms"] and max(pull["first_review_ms"], 0)),
        figure_cell(cost.dollars([pull]), dollars, runs, caveat),
    ]


def _cost_tile(quality: Quality, href: str) -> Tile:
    """Show the mean cost of a merged pull request, if enough is known, with its caveats."""
    basis, mean = quality["costBasis"], quality["dollarsPerMergedPullRequest"]
    priced, unlinked = basis["pullRequests"], basis["unlinkedDollars"]
    parts = [f"{priced['good']:,} of {priced['total']:,} have a priced run"]
    if unlinked:
        parts.append(f"{dollars(unlinked)} of spend is tied to no pull request")
    if basis["runsNotWhollyPriced"]:
        parts.append(f"{pluralize(basis['runsNotWhollyPriced'], 'run')} not wholly priced")
    value = dollars(mean) if basis["isRepresentative"] else "not known"
    title = "Cost of a merged pull request"
    return Tile("dollarsPerMergedPullRequest", title, value, "; ".join(parts), href)


def _verdict_title(verdict: str) -> str:
    return "Not reviewed" if verdict == UNREVIEWED else label(verdict)
