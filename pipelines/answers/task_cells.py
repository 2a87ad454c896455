"""A task's fields as cells, for the queues and for the task's own page."""

import json
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

from pipelines.answers.links import Links
from pipelines.answers.widgets import Button, Cell, Form
from pipelines.board.callers import Caller
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.wording import format_time, hours, label
from pipelines.flow.pull_requests import pull_request_name

SHORT_COMMIT = 7


def name(task: Json) -> str:
    return str(task["key"] or task["id"])


def priority(task: Json) -> str:
    return str(task["priority"]).title()


def link(task: Json, links: Links) -> str | None:
    return links.run(task["id"], "/tasks")


def board(project_id: str, links: Links, **search: object) -> str | None:
    return links.to(f"/board/{quote(project_id, safe='')}", **search)


def sign_in_link(task: Json, links: Links) -> str | None:
    return Links(links.root).to("/sign-in", next=link(task, replace(links, root="")))


def title_cell(task: Json, href: str | None, remark: str) -> Cell:
    note = f"{name(task)} · {remark}" if task["title"] else remark
    return Cell(task["title"] or name(task), href, note)


def deadline(task: Json, zone: str) -> Cell:
    if task["breached"]:
        return Cell(f"{hours(task['overdueMinutes'] / 60)} overdue", tone="overdue")
    return Cell(format_time(task["deadline"], zone))


def blockers(task: Json) -> str:
    pairs = zip(task["blockerNames"], task["blockerStatuses"], strict=True)
    return ", ".join(f"{name} ({status})" for name, status in pairs)


def review_wait(task: Json) -> Cell:
    note = "since creation" if task["reviewWaitFromCreation"] else None
    return Cell(hours(task["reviewWaitMinutes"] / 60), note=note)


def question(task: Json) -> Cell:
    """Show a question with its options. Options that are not a JSON list stay as written."""
    options = task["options"] or ""
    with suppress(ValueError, RecursionError):
        listed = json.loads(options)
        if isinstance(listed, list) and all(isinstance(option, str) for option in listed):
            options = " · ".join(listed)
    return Cell(task["question"] or "", note=options)


def pull_request(task: Json) -> Cell:
    address = task["prLink"] or ""
    # Anyone can type in that field, so only a web address becomes a link.
    if not address.lower().startswith(("https://", "http://")):
        return Cell(address or "none")
    return Cell(pull_request_name(address) or address, address)


def agent_review(task: Json, links: Links) -> Cell:
    if not (reviews := task["reviews"]):
        return Cell("none")
    # Nothing but the pull request narrows the list, so that it holds every review that is counted.
    chosen = {key: reviews[key] for key in ("repository", "pullRequest")}
    runs = Links(links.root).runs(**chosen, **{"from": "all", "agent": EVERY_AGENT})
    findings = pluralize(reviews["openFindings"]["total"], "open finding")
    verdict = f"{label(reviews['lastVerdict'])}, {findings}"
    if head := reviews["lastHead"]:
        verdict += f", on {head[:SHORT_COMMIT]}"
    return Cell(pluralize(reviews["count"], "review"), runs, note=verdict)


def slots(project: Json) -> Cell:
    limit = f" of {project['limit']:,}" if project["limit"] else ", no limit"
    in_use = f"{project['inProgress']:,}{limit}"
    return Cell(f"{in_use}, at cap", tone="held") if project["atCap"] else Cell(in_use)


def claim_button(task: Json, project: Json | None, viewer: Caller, links: Links) -> Form | Cell:
    if not viewer.has("member"):
        return Cell("Sign in to claim", sign_in_link(task, links))
    button, note = Button("Claim", label=f"Claim {name(task)}"), None
    if project and project["atCap"]:  # People have no limit.
        button = Button("At cap", label=button.label, is_disabled=viewer.is_agent)
        note = None if viewer.is_agent else "You can still claim it."
    return Form(link(task, links), [button], {"do": "claim"}, note=note)
