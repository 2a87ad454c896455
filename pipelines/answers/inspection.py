"""The output of `closeout inspect`."""

from pipelines.answers.widgets import Card, Page, Table
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.wording import dollars, number, unattributed_notice

PROBLEMS_SHOWN = 20
_FILE_COLUMNS = {"runs": "Runs", "accepted": "Facts", "ignored": "Ignored", "quarantined": "Bad"}
_AGENT_COLUMNS = {"runs": "Runs", "succeeded": "Succeeded", "tokens": "Tokens"}


def inspection_page(inspection: Json) -> Page:
    files = [
        [file["file"], file["format"] or "none", *(number(file[key]) for key in _FILE_COLUMNS)]
        for file in inspection["files"]
    ]
    agents = [
        [
            a["agent"],
            a["from"],
            a["to"],
            *(number(a[k]) for k in _AGENT_COLUMNS),
            dollars(a["dollars"]),
        ]
        for a in inspection["agents"]
    ]
    notes = [
        f"{pluralize(inspection['provisional'], 'run')} not closed yet,"
        f" {pluralize(inspection['pullRequests'], 'pull request')},"
        f" {pluralize(inspection['passedOver'], 'file')} skipped.",
        *filter(None, [unattributed_notice(inspection)]),
        *map("  {file}:{line}: {reason}".format_map, inspection["problems"][:PROBLEMS_SHOWN]),
    ]
    for unknown in inspection["unknownWords"][:PROBLEMS_SHOWN]:
        kind = unknown["vocabulary"].replace("_", " ")
        times = pluralize(unknown["occurrences"], "time")
        notes.append(f'  warning: unknown {kind} "{unknown["word"]}", seen {times}')
    by_agent = Table(
        ["Agent", "From", "To", *_AGENT_COLUMNS.values(), "Cost"], agents, text_columns=3
    )
    bills = [
        [b["provider"], b["account"], b["from"], b["to"], number(b["days"]), dollars(b["dollars"])]
        for b in inspection["bills"]
    ]
    by_account = Table(["Provider", "Account", "From", "To", "Days", "Billed"], bills, 4)
    cards = [
        Card(
            "files",
            "",
            "",
            [Table(["File", "Format", *_FILE_COLUMNS.values()], files, text_columns=2)],
        ),
        Card("agents", "The runs that they would give", "", [by_agent]),
        Card("bills", "The bills that they would give", "", [by_account]),
        Card.of_notes("", *notes),
    ]
    return Page("inspection", "", cards=cards)
