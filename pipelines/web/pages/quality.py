"""The Review quality tab."""

from datetime import date, timedelta

from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.times import iso
from pipelines.core.wording import dollars, duration, label, moment, number, percent
from pipelines.report import wording
from pipelines.report.aggregates import Rows
from pipelines.report.quality import REVERT_DAYS, UNREVIEWED
from pipelines.report.run_list import PAGE_SIZE, page_count
from pipelines.report.scope import MAX_DAYS
from pipelines.report.shapes.quality import Quality
from pipelines.report.shapes.report import Report
from pipelines.web.links import Links
from pipelines.web.widgets import Card, Cell, Choices, Note, Page, Table, Tile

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
    "priced": "With a priced run",
}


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
    cards = [_reverts(report, quality, links), _listed(report, links, kind, pulls, page)]
    return Page("quality", "Review quality", subtitle, _tiles(quality, links), cards)


def _list_of(links: Links, kind: str, page: int | None = None) -> str:
    return f"{links.to(PATH, list=kind, page=page)}#pull-requests"


def _tiles(quality: Quality, links: Links) -> list[Tile]:
    asides = {
        "reviewed": (quality["lateVerdicts"], "late", "with the verdict after it"),
        "atMergedHead": (quality["headUnknown"], "headUnknown", "unknown"),
    }
    shares = [
        Tile(
            kind,
            title,
            percent(tile["ratio"]),
            f"{number(tile['good'])} of {number(tile['total'])} {of_what}",
            _list_of(links, kind),
            aside=Cell(f"{count:,} {words}", _list_of(links, behind)) if count else None,
        )
        for (title, tile), kind, of_what in zip(
            wording.quality_tiles(quality),
            ("reviewed", "atMergedHead", "overridden"),
            ("merged", "reviewed", "reviewed"),
            strict=True,
        )
        for count, behind, words in [asides.get(kind, (0, "", ""))]
    ]
    wait = Tile(
        "firstReviewP50Ms",
        "Wait for the first verdict",
        duration(quality["firstReviewP50Ms"]),
        "the median, from opening",
        _list_of(links, "reviewed"),
    )
    cost = Tile(
        "dollarsPerMergedPullRequest",
        "Cost of a merged pull request",
        dollars(quality["dollarsPerMergedPullRequest"]),
        "all its runs, failed ones too",
        _list_of(links, "priced"),
    )
    return [*shares, wait, cost]


def _reverts(report: Report, quality: Quality, links: Links) -> Card:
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
        for word, title, tile in wording.reverts_by_verdict(quality)
    ]
    contents: list[Table | Note | Choices] = []
    if (recent := quality["tooRecent"]) < quality["merged"]:
        contents.append(Table(["Verdict at the merge", "Share", "Reverted", "Of"], rows))
    if recent:
        first = date.fromisoformat(report["range"]["to"]) - timedelta(89)
        text = f"Left out, as merged too lately to know: {counted(recent, 'pull request')}"
        options: list[tuple[str, str | None, bool]] = [(text, _list_of(links, "tooRecent"), False)]
        if report["range"]["days"] < 90:
            options.append(("Show 90 days", links.to(PATH, **{"from": first}), False))
        contents.append(Choices("Too recent", options))
    title = f"Reverted within {REVERT_DAYS} days"
    return Card("reverts", title, wording.REVERTS_NOTE, contents, True)


def _listed(report: Report, links: Links, kind: str, pulls: Rows, page: int) -> Card:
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
    return Card("pull-requests", title, "", [choices, table, *[paging] * (pages > 1)], True)


def _title(kind: str) -> str:
    fate, _, verdict = kind.partition("-")
    if not verdict:
        return (_TITLES | _OTHER_TITLES)[kind]
    said = "Not reviewed" if verdict == UNREVIEWED else label(verdict)
    return f"{said}, then reverted" if fate == "reverted" else f"{said}, long enough ago to know"


def _row(report: Report, pull: Json, links: Links) -> list[Cell | str]:
    last = pull["merged_at"].date() + timedelta(REVERT_DAYS)
    own = Links(links.root, {"agent": report["filters"]["agent"], "repository": pull["repository"]})
    span = {"from": last - timedelta(MAX_DAYS - 1), "to": last}
    at_another = "on another commit" if pull["is_at_merged_head"] is False else None
    return [
        Cell(
            f"{pull['repository']}#{pull['number']}",
            own.runs(**span, onPullRequest=pull["number"]),
            f"merged {moment(iso(pull['merged_at']), report['timeZone'])}",
        ),
        Cell(label(pull["verdict"]), links.run(pull["run_id"]), at_another)
        if pull["verdict"]
        else "Not reviewed",
        f"#{pull['reverted_by']}" if pull["reverted_by"] else "",
        duration(pull["first_review_ms"] and max(pull["first_review_ms"], 0)),
        dollars(None if pull["cost_usd"] is None else float(pull["cost_usd"])),
    ]
