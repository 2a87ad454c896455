"""The Review quality tab."""

from datetime import date, timedelta

from pipelines.answers.common import figure
from pipelines.answers.links import Links
from pipelines.answers.widgets import Card, Cell, Choices, Note, Page, Table, Tile
from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.times import iso
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.wording import dollars, duration, label, moment, number, percent
from pipelines.report import cost
from pipelines.report.aggregates import Rows
from pipelines.report.quality import REVERT_DAYS, UNREVIEWED, first_review_median
from pipelines.report.run_list import PAGE_SIZE, page_count
from pipelines.report.scope import ALL_TIME
from pipelines.report.shapes.common import Share
from pipelines.report.shapes.quality import Quality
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
    "tooRecent": "Merged too lately to know",
    "revertedLater": f"Reverted after more than {REVERT_DAYS} days",
    "priced": "With a priced run",
}
_REVERTS_NOTE = (
    "A revert is a rare and partial sign of a miss: most faults are mended by a later change,"
    " and some reverts are no fault of the review."
)


def quality_page(report: Report, links: Links, kind: str, pulls: Rows, page: int) -> Page:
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
        cards = [Card("empty", "Nothing to judge by", "", [Note(advice)], True)]
        return Page("quality", "Review quality", subtitle, cards=cards)
    links = links.pinned_to(span)
    cards = [
        reverts_card(report, quality, links),
        _listed(report, quality, links, kind, pulls, page),
    ]
    return Page("quality", "Review quality", subtitle, quality_tiles(quality, links), cards)


def _list_of(links: Links, kind: str, page: int | None = None) -> str:
    return f"{links.to(PATH, list=kind, page=page)}#pull-requests"


def quality_tiles(quality: Quality, links: Links) -> list[Tile]:
    def share(kind: str, tile: Share, title: str, of_what: str, aside: Cell | None = None) -> Tile:
        detail = f"{number(tile['good'])} of {number(tile['total'])} {of_what}"
        return Tile(kind, title, percent(tile["ratio"]), detail, _list_of(links, kind), aside=aside)

    def aside(count: int, words: str, kind: str) -> Cell | None:
        return Cell(f"{count:,} {words}", _list_of(links, kind)) if count else None

    late = aside(quality["lateVerdicts"], "with the verdict after it", "late")
    unknown = aside(quality["headUnknown"], "unknown", "headUnknown")
    at_head = quality["reviewedAtMergedHead"]
    shares = [
        share("reviewed", quality["coverage"], "Reviewed before the merge", "merged", late),
        share("atMergedHead", at_head, "Reviewed at the merged commit", "reviewed", unknown),
        share("overridden", quality["overridden"], "Merged against the verdict", "reviewed"),
    ]
    wait = Tile(
        "firstReviewP50Ms",
        "Wait for the first verdict",
        duration(quality["firstReviewP50Ms"]),
        f"the median from opening, of {quality['coverage']['good']:,} reviewed",
        _list_of(links, "reviewed"),
    )
    spent = Tile(
        "dollarsPerMergedPullRequest",
        "Cost of a merged pull request",
        *_pull_request_cost(quality),
        _list_of(links, "priced"),
    )
    return [*shares, wait, spent]


def reverts_card(report: Report, quality: Quality, links: Links) -> Card:
    rows = [
        [
            Cell(title),
            Cell(percent(tile["ratio"])),
            Cell(
                number(tile["good"]), _list_of(links, f"reverted-{word}") if tile["good"] else None
            ),
            Cell(
                number(tile["total"]), _list_of(links, f"after-{word}") if tile["total"] else None
            ),
        ]
        for word, title, tile in _reverts_by_verdict(quality)
    ]
    contents: list[Table | Note | Choices] = []
    if (recent := quality["tooRecent"]) < quality["merged"]:
        contents.append(Table(["Verdict at the merge", "Share", "Reverted", "Of"], rows))
    if later := quality["revertedLater"]:
        text = f"Reverted after more than {REVERT_DAYS} days: {counted(later, 'pull request')}"
        link = Choices("Reverted later", [(text, _list_of(links, "revertedLater"), False)])
        contents.append(Note(text) if links.is_offline else link)
    if recent:
        first = date.fromisoformat(report["range"]["to"]) - timedelta(89)
        text = f"Left out, as merged too lately to know: {counted(recent, 'pull request')}"
        options: list[tuple[str, str | None, bool]] = [(text, _list_of(links, "tooRecent"), False)]
        if report["range"]["days"] < 90:
            options.append(("Show 90 days", links.to(PATH, **{"from": first}), False))
        contents.append(Note(text) if links.is_offline else Choices("Too recent", options))
    title = f"Reverted within {REVERT_DAYS} days"
    return Card("reverts", title, _REVERTS_NOTE, contents, True)


def _listed(
    report: Report, quality: Quality, links: Links, kind: str, pulls: Rows, page: int
) -> Card:
    pages = page_count(len(pulls), page)
    rows = [_row(report, pull, links) for pull in pulls[(page - 1) * PAGE_SIZE :][:PAGE_SIZE]]
    headers = ["Pull request", "Verdict at the merge", "Reverted by", "First verdict after", "Cost"]
    kinds = {**_TITLES, kind: _title(kind)}
    choices = Choices(
        "List", [(title, _list_of(links, k), k == kind) for k, title in kinds.items()]
    )
    paging = Choices(
        "Pages",
        [
            ("← Newer", _list_of(links, kind, page - 1) if page > 1 else None, False),
            (f"Page {page:,} of {pages:,}", None, True),
            ("Older →", _list_of(links, kind, page + 1) if page < pages else None, False),
        ],
    )
    table = Table(headers, rows, 3, "None in this view.", stacks=True)
    title = f"{_title(kind)}: {counted(len(pulls), 'pull request')}"
    contents: list[Choices | Table] = [choices, table, *[paging] * (pages > 1)]
    return Card("pull-requests", title, _summary(quality, kind, pulls), contents, True)


def _summary(quality: Quality, kind: str, pulls: Rows) -> str:
    """It repeats the figures that lead to this list."""
    said = []
    wholes = {"reviewed": (quality["merged"], "merged")} | dict.fromkeys(
        ("atMergedHead", "overridden"), (quality["coverage"]["good"], "reviewed")
    )
    whole, word = wholes.get(kind, (0, ""))
    if whole:
        said.append(f"That is {percent(len(pulls) / whole)} of the {whole:,} {word}.")
    if (wait := first_review_median(pulls)) is not None:
        said.append(f"Median wait for the first verdict: {duration(wait)}.")
    if spent := cost.dollars(pulls):
        priced = sum(pull["cost_usd"] is not None for pull in pulls)
        said.append(
            f"The runs that name them cost {dollars(spent)}, or {dollars(spent / priced)}"
            f" for each of the {priced:,} with a priced run."
        )
    return " ".join(said)


def _title(kind: str) -> str:
    fate, _, verdict = kind.partition("-")
    if not verdict:
        return (_TITLES | _OTHER_TITLES)[kind]
    said = "Not reviewed" if verdict == UNREVIEWED else label(verdict)
    return f"{said}, then reverted" if fate == "reverted" else f"{said}, long enough ago to know"


def _row(report: Report, pull: Json, links: Links) -> list[Cell | str]:
    # Its cost is that of every agent, on any day.
    view = {"from": ALL_TIME, "agent": EVERY_AGENT, "repository": pull["repository"]}
    runs = Links(links.root, view).runs(onPullRequest=pull["number"], tz=links.carried.get("tz"))
    unpriced = pull["runs_not_wholly_priced"]
    later = f"after more than {REVERT_DAYS} days" if pull["is_reverted_later"] else None
    at_another = "on another commit" if pull["is_at_merged_head"] is False else None
    return [
        Cell(
            f"{pull['repository']}#{pull['number']}",
            runs,
            f"merged {moment(iso(pull['merged_at']), report['timeZone'])}",
        ),
        Cell(label(pull["verdict"]), links.run(pull["run_id"]), at_another)
        if pull["verdict"]
        else "Not reviewed",
        Cell(f"#{pull['reverted_by']}", note=later) if pull["reverted_by"] else "",
        duration(pull["first_review_ms"] and max(pull["first_review_ms"], 0)),
        figure(
            cost.dollars([pull]),
            dollars,
            runs,
            f"{counted(unpriced, 'run')} not wholly priced" if unpriced else "",
        ),
    ]


def _pull_request_cost(quality: Quality) -> tuple[str, str]:
    """The cost of a merged pull request, unless too little is known, and what it rests on."""
    basis, mean = quality["costBasis"], quality["dollarsPerMergedPullRequest"]
    priced, unlinked = basis["pullRequests"], basis["unlinkedDollars"]
    parts = [f"{priced['good']:,} of {priced['total']:,} have a priced run that names them"]
    if unlinked:
        parts.append(f"{dollars(unlinked)} of spend names no pull request")
    if basis["runsNotWhollyPriced"]:
        parts.append(f"{counted(basis['runsNotWhollyPriced'], 'run')} not wholly priced")
    return dollars(mean) if basis["isRepresentative"] else "not known", "; ".join(parts)


def _reverts_by_verdict(quality: Quality) -> list[tuple[str, str, Share]]:
    """Each verdict, its title and its tile. Few reviewers only comment."""
    tiles = quality["revertedAfter"]
    rows = [
        ("approved", "Approved", tiles["approved"]),
        ("changes_requested", "Changes requested", tiles["changes_requested"]),
        ("commented", "Commented", tiles["commented"]),
        ("unreviewed", "Not reviewed", tiles["unreviewed"]),
    ]
    return [row for row in rows if row[0] != "commented" or row[2]["total"]]
