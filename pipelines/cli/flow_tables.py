"""Task flow as tables in the terminal."""

from collections.abc import Callable, Sequence

from pipelines.cli.output import complain, print_table, say
from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.wording import moment, percent
from pipelines.flow import wording
from pipelines.flow.vocabulary import CATEGORIES

_Columns = dict[str, Callable[[Json], object]]


def _agent_review(task: Json) -> str | None:
    if not (reviews := task["reviews"]):
        return None
    return f"{counted(reviews['count'], 'review')}: {wording.agent_review(reviews)}"


_TASK: _Columns = {
    "Task": wording.task_name,
    "Project": lambda task: task["projectId"],
    "Title": lambda task: task["title"],
    "Priority": wording.priority,
    "Deadline": wording.deadline,
}
_OWN: dict[str, _Columns] = {
    "ready": {"Status": lambda task: task["status"]},
    "blocked": {"Blocked by": wording.blockers},
    "review": {"Waiting": wording.review_wait, "Agent's review": _agent_review},
    "decisions": {"Waiting": wording.decision_wait, "Question": lambda task: task["question"]},
}


def print_queue(queue: str, tasks: Sequence[Json], unlisted: Json) -> None:
    if not tasks:
        say(wording.empty(queue, unlisted))
    columns = _TASK | _OWN[queue]
    rows = ([column(task) for column in columns.values()] for task in tasks)
    print_table(None, list(columns), rows, texts=len(columns))


def print_summary(state: Json) -> None:
    pulse = [(title, state["pulse"][key]) for key, title in wording.PULSE.items()]
    print_table("Pulse", ["", "Now"], pulse)
    slots = [(project["name"], wording.slots(project)) for project in state["wip"]]
    print_table("Agent slots", ["Project", "In use"], slots, texts=2)
    unblocked = [
        (wording.task_name(task), wording.blockers(task), moment(task["unblockedAt"]))
        for task in state["unblocked"]
    ]
    print_table("Unblocked", ["Task", "After", "When"], unblocked, texts=3)
    for warning in state["warnings"]:
        say()
        say(f"Warning: {warning['description']} {wording.findings(warning)}")


def print_input_faults(faults: Json, *, is_beside_json: bool) -> None:
    for line in map(" ".join, wording.input_faults(faults)):
        if is_beside_json:
            complain(f"warning: {line}")
        else:
            say()
            say(line)


def print_series(flow: Json) -> None:
    series = (flow["cumulativeFlow"], flow["reviewQueue"], flow["throughput"])
    samples = [
        (
            bands["date"],
            *(bands[category] for category in CATEGORIES),
            review["depth"],
            done["completions"],
            percent(rework["rate"]),
        )
        for bands, review, done, rework in zip(*series, flow["rework"]["points"], strict=True)
    ]
    print_table(
        f"{flow['projectId']}: {moment(flow['window']['from'])} to {moment(flow['window']['to'])}",
        ["Day", *CATEGORIES.values(), "In review", "Completed", "Rework rate"],
        samples,
    )
    classes = [
        (c["agentClass"], c["taskCount"], *(wording.hours(c[key]) for key in wording.STATISTICS))
        for c in flow["cycleTimeByAgentClass"]
    ]
    print_table("Cycle time", ["Class", "Tasks", *wording.STATISTICS.values()], classes)
    if flow["unmeasuredCompletions"]:
        say()
        say(wording.unmeasured(flow))
