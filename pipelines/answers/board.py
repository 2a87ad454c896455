"""A project's board, with a column for each status, and the banner of work that waits."""

from dataclasses import replace

from pipelines.answers import task_cells as cell
from pipelines.answers.flow import MAX_PROJECT_BUTTONS
from pipelines.answers.links import Links
from pipelines.answers.task_forms import Posted, add_form
from pipelines.answers.widgets import (
    Banner,
    Button,
    Card,
    Cell,
    Choices,
    Content,
    Entry,
    Form,
    Page,
    Table,
)
from pipelines.board.callers import NOBODY, Caller
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.wording import hours, join_present

MAX_SEARCH_LENGTH = 200
_HEADERS = ("Task", "Assignee", "Blockers", "Question", "Pull request")


def waiting_banner(work: Json, viewer: Caller, links: Links) -> Banner:
    questions, reviews = work["questions"], work["reviews"]
    total = questions["total"] + reviews["total"]
    title = f"Waiting on {'you' if viewer.has('manager') else 'a manager'}: {total:,}"
    counts = f"{pluralize(questions['total'], 'question')}, {pluralize(reviews['total'], 'review')}"
    items = []
    for verb, queue, card in (("Answer", questions, "decisions"), ("Review", reviews, "review")):
        for task in queue["newest"]:
            about = _brief(task.get("question") or task["title"] or "", 60)
            text = join_present(": ", f"{verb} {cell.name(task)}", about)
            items.append(Cell(text, cell.link(task, links)))
        if more := queue["total"] - len(queue["newest"]):
            items.append(Cell(f"{more:,} more", f"{links.to('/flow', all=card)}#{card}"))
    source = links.to("/waiting")
    if not total:
        return Banner("info", title, source=source)
    return Banner("warning", title, f"({counts})", items, source)


def board_page(
    project: Json, search: dict[str, str], viewer: Caller, links: Links, posted: Posted
) -> Page:
    """Build the board. ``search`` has the page's own parameters, which ``links`` do not carry."""
    project_id, columns = project["projectId"], project["columns"]
    here, kept = cell.board(project_id, links, **search), links.with_params(search)
    people = {"": "Anyone", NOBODY: "Nobody", **project["assignees"]}
    entries = [
        Entry("q", "Search by key or title", MAX_SEARCH_LENGTH, "search", search.get("q", "")),
        Entry("assignee", "Assignee", 0, "select", search.get("assignee", ""), people),
    ]
    address = cell.board(project_id, Links(links.root))
    forms = [Form(address, [Button("Search")], links.carried, entries, method="get")]
    if viewer.has("member"):
        forms.append(posted.refill(add_form(here, project, viewer), "add"))
    boards = [
        (other["name"], cell.board(other["projectId"], links), other["projectId"] == project_id)
        for index, other in enumerate(project["all"])
        if index < MAX_PROJECT_BUTTONS or other["projectId"] == project_id
    ]
    if len(boards) < len(project["all"]):
        boards.append(("All projects", f"{links.to('/flow', project=None)}#slots", False))
    more = [("Queues and charts", links.to("/flow", project=project_id), False)]
    if search:
        more.insert(0, ("Show the whole board", cell.board(project_id, links), False))
    if not viewer.has("member"):
        sign_in = cell.board(project_id, replace(kept, root=""))
        more.append(("Sign in to add tasks", Links(links.root).to("/sign-in", next=sign_in), False))
    jumps = [(f"{c['name']} {c['total']:,}", f"#column-{c['sort_order']}", False) for c in columns]
    total = pluralize(sum(column["total"] for column in columns), "task")
    subtitle = f"{total}{' found' if search else ''}."
    subtitle += f" Agent tasks in progress: {cell.slots(project).text}."
    return Page(
        "board",
        project["name"],
        subtitle,
        cards=[*posted.unsent(forms), *(_column(c, project_id, links, search) for c in columns)],
        banners=posted.banners(),
        actions=[Choices("Project", boards), Choices("Views", more), Choices("Columns", jumps)],
        forms=forms,
    )


def _column(column: Json, project_id: str, links: Links, search: dict[str, str]) -> Card:
    tasks, total, page = column["tasks"], column["total"], column["page"]
    rows = [_task_row(task, links) for task in tasks]
    turns: dict[str, int] = {}
    if "status" in search and page > 1:
        turns["Previous"] = page - 1
    if column["offset"] + len(tasks) < total:
        turns |= {"Next": page + 1} if "status" in search else {f"Show all {total:,}": 1}
    alone = search | {"status": column["name"]}
    pages = [
        (text, cell.board(project_id, links.with_params(alone), page=number), False)
        for text, number in turns.items()
    ]
    table = Table(_HEADERS, rows, text_columns=len(_HEADERS), empty="No tasks.")
    contents: list[Content] = [table, Choices("Pages", pages)] if pages else [table]
    key = f"column-{column['sort_order']}"
    return Card(
        key, column["name"], pluralize(total, "task") if total else "", contents, is_target=True
    )


def _task_row(task: Json, links: Links) -> list[Cell | str]:
    remark = f"{cell.priority(task)} · {hours(task['ageMinutes'] / 60).split()[0]} old"
    assignee = task["assigneeName"] or task["assignee"] or ""
    blockers = ", ".join(
        f"{cell.name(b)} ({b['status']})" if b["status"] else "a task in another project"
        for b in task["blockers"]
    )
    question = task["question"]
    return [
        cell.title_cell(task, cell.link(task, links), remark),
        assignee if task["agentClass"] == "human" else assignee.partition("@")[0],
        Cell(f"Blocked by {blockers}", tone="overdue") if blockers else "",
        Cell(f"Asks: {_brief(question, 140)}", tone="caution") if question else "",
        cell.pull_request(task) if task["prLink"] else "",
    ]


def _brief(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
