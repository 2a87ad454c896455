"""``closeout flow``."""

from collections.abc import Callable
from typing import Annotated

import typer

from pipelines.cli.options import AsJson, Directory, command_group
from pipelines.cli.output import print_json, print_table, say
from pipelines.flow import wording
from pipelines.flow.queues import QUEUES, read_queue, read_summary
from pipelines.flow.series import read_series
from pipelines.flow.vocabulary import CATEGORIES
from pipelines.folder import DataFolder
from pipelines.report.scope import BadParameterError
from pipelines.report.wording import moment, percent

app = command_group("What agents can start, what waits on people, and how work moves.")


def _queue_command(queue: str) -> Callable[..., None]:
    def command(
        project: Annotated[str | None, typer.Option(metavar="ID", help="By default all.")] = None,
        as_json: AsJson = False,
        directory: Directory = None,
    ) -> None:
        tasks = read_queue(DataFolder.locate(directory), queue, project)
        if as_json:
            print_json(tasks)
        elif not tasks:
            say(wording.EMPTY[queue])
        else:
            heading, describe = wording.OWN_COLUMN[queue]
            rows = [
                (
                    t["key"] or t["id"],
                    t["projectId"],
                    t["title"],
                    t["priority"],
                    wording.deadline(t),
                    describe(t),
                )
                for t in tasks
            ]
            print_table(
                None, ["Task", "Project", "Title", "Priority", "Deadline", heading], rows, texts=6
            )

    return command


for _queue in QUEUES:
    app.command(_queue, help=wording.MEANINGS[_queue])(_queue_command(_queue))


@app.command()
def summary(as_json: AsJson = False, directory: Directory = None) -> None:
    """The pulse, each project's slots, and the tasks unblocked in the last 30 days."""
    state = read_summary(DataFolder.locate(directory))
    if as_json:
        print_json(state)
        return
    print_table(
        "Pulse", ["", "Now"], [(title, state["pulse"][key]) for key, title in wording.PULSE.items()]
    )
    print_table(
        "Agent slots", ["Project", "In use"], [(p["name"], wording.slots(p)) for p in state["wip"]]
    )
    unblocked = [
        (t["key"] or t["id"], t["blockerId"], moment(t["unblockedAt"])) for t in state["unblocked"]
    ]
    print_table("Unblocked", ["Task", "By", "When"], unblocked, texts=3)


@app.command()
def metrics(
    project: Annotated[str, typer.Argument(help="The project's id.")],
    # Lists, so that a repeated option can be refused.
    from_time: Annotated[
        list[str] | None,
        typer.Option("--from", metavar="TIME", help="By default 30 days before --to."),
    ] = None,
    to_time: Annotated[
        list[str] | None,
        typer.Option("--to", metavar="TIME", help="By default, and at most, the last refresh."),
    ] = None,
    interval: Annotated[list[str] | None, typer.Option(help="day or week.")] = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """A project's cumulative flow, review queue, rework, throughput and cycle time."""
    typed = [_once("from", from_time), _once("to", to_time), _once("interval", interval)]
    flow = read_series(DataFolder.locate(directory), project, *typed)
    if as_json:
        print_json(flow)
        return
    points = zip(
        flow["cumulativeFlow"],
        flow["reviewQueue"],
        flow["throughput"],
        flow["rework"]["points"],
        strict=True,
    )
    print_table(
        f"{flow['projectId']}: {moment(flow['window']['from'])} to {moment(flow['window']['to'])}",
        ["Day", *CATEGORIES.values(), "In review", "Completed", "Rework rate"],
        [
            (
                bands["date"],
                *(bands[c] for c in CATEGORIES),
                review["depth"],
                done["completions"],
                percent(rework["rate"]),
            )
            for bands, review, done, rework in points
        ],
    )
    print_table(
        "Cycle time",
        ["Class", "Tasks", *wording.STATISTICS.values()],
        [
            (
                c["agentClass"],
                c["taskCount"],
                *(wording.hours(c[key]) for key in wording.STATISTICS),
            )
            for c in flow["cycleTimeByAgentClass"]
        ],
    )
    say(f"\nCompletions without a known start: {flow['unmeasuredCompletions']:,}.")


def _once(name: str, values: list[str] | None) -> str | None:
    if values and len(values) > 1:
        raise BadParameterError(name, "is given more than once")
    return values[0] if values else None
