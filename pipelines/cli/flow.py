"""``closeout flow``."""

from collections.abc import Callable
from typing import Annotated

import typer

from pipelines.cli import tasks
from pipelines.cli.board_client import local_caller
from pipelines.cli.flow_tables import print_input_faults, print_queue, print_series, print_summary
from pipelines.cli.options import AsJson, Directory, command_group
from pipelines.cli.output import print_json
from pipelines.core.errors import BadParameterError
from pipelines.core.folder import DataFolder
from pipelines.core.text import tidy_id
from pipelines.flow import wording
from pipelines.flow.queues import QUEUES
from pipelines.flow.series import read_series
from pipelines.operations.boards import open_queues

app = command_group("What agents can start, what waits on people, and how work moves.")


def _queue_command(queue: str) -> Callable[..., None]:
    def command(
        project: Annotated[str | None, typer.Option(metavar="ID", help="By default all.")] = None,
        as_json: AsJson = False,
        directory: Directory = None,
    ) -> None:
        folder = DataFolder.locate(directory)
        with open_queues(folder, local_caller(folder)) as source:
            chosen = None if project is None else source.project(project)
            page = source.page(queue, chosen)
            if as_json:
                print_json(page["items"])
            else:
                if queue == "blocked":
                    source.name_blockers(page["items"])
                print_queue(queue, page["items"], source.unlisted(chosen))
        print_input_faults(page, is_beside_json=as_json)

    return command


for _queue in QUEUES:
    app.command(_queue, help=wording.MEANINGS[_queue])(_queue_command(_queue))
for _command in tasks.COMMANDS:
    app.command()(_command)


@app.command()
def summary(as_json: AsJson = False, directory: Directory = None) -> None:
    """The pulse, each project's slots, the tasks unblocked in the last 30 days, and warnings."""
    folder = DataFolder.locate(directory)
    with open_queues(folder, local_caller(folder)) as source:
        state = source.summary()
        if as_json:
            print_json(state)
        else:
            source.name_blockers(state["unblocked"])
            print_summary(state)
    print_input_faults(state, is_beside_json=as_json)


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
        typer.Option(
            "--to",
            metavar="TIME",
            help="By default, and at most, the last refresh. A day is included.",
        ),
    ] = None,
    interval: Annotated[list[str] | None, typer.Option(help="day or week.")] = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """A project's cumulative flow, review queue, rework, throughput and cycle time."""
    typed = [_once("from", from_time), _once("to", to_time), _once("interval", interval)]
    folder = DataFolder.locate(directory)
    local_caller(folder).require_project(tidy_id(project))
    flow = read_series(folder, project, *typed)
    if as_json:
        print_json(flow)
    else:
        print_series(flow)


def _once(name: str, values: list[str] | None) -> str | None:
    if values and len(values) > 1:
        raise BadParameterError(name, "is given more than once")
    return values[0] if values else None
