"""What `closeout inspect` found in some files."""

from pipelines.answers.widgets import Card, Page, Table
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.wording import dollars, number, unattributed_notice

PROBLEMS_SHOWN = 20
_OF_FILES = {"runs": "Runs", "accepted": "Facts", "ignored": "Ignored", "quarantined": "Bad"}
_OF_AGENTS = {"runs": "Runs", "succeeded": "Succeeded", "tokens": "Tokens"}


def inspection_page(found: Json) -> Page:
    files = [
        [file["file"], file["format"] or "none", *(number(file[key]) for key in _OF_FILES)]
        for file in found["files"]
    ]
    agents = [
        [a["agent"], a["from"], a["to"], *(number(a[k]) for k in _OF_AGENTS), dollars(a["dollars"])]
        for a in found["agents"]
    ]
    notes = [
        f"{pluralize(found['provisional'], 'run')} not closed yet,"
        f" {pluralize(found['pullRequests'], 'pull request')},"
        f" {pluralize(found['passedOver'], 'file')} passed over.",
        *filter(None, [unattributed_notice(found)]),
        *map("  {file}:{line}: {reason}".format_map, found["problems"][:PROBLEMS_SHOWN]),
    ]
    for word in found["unknownWords"][:PROBLEMS_SHOWN]:
        kind, times = word["vocabulary"].replace("_", " "), pluralize(word["occurrences"], "time")
        notes.append(f'  warning: unknown {kind} "{word["word"]}", seen {times}')
    by_agent = Table(["Agent", "From", "To", *_OF_AGENTS.values(), "Cost"], agents, texts=3)
    cards = [
        Card("files", "", "", [Table(["File", "Format", *_OF_FILES.values()], files, texts=2)]),
        Card("agents", "The runs that they would give", "", [by_agent]),
        Card.of_notes("", *notes),
    ]
    return Page("inspection", "", cards=cards)
