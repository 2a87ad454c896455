"""``closeout flow``."""

from collections.abc import Callable
from typing import Annotated

import typer

from pipelines.cli.flow_tables import print_input_faults, print_queue, print_series, print_summary
from pipelines.cli.options import AsJson, Directory, command_group
from pipelines.cli.output import print_json
from pipelines.core.errors import BadParameterError
from pipelines.core.folder import DataFolder
from pipelines.flow import wording
from pipelines.flow.blocker_names import name_blockers
from pipelines.flow.caveats import unlisted
from pipelines.flow.queues import QUEUES, queue_page, read_summary
from pipelines.flow.series import read_series
from pipelines.flow.snapshot import known_project, open_flow

app = command_group("What agents can start, what waits on people, and how work moves.")


def _queue_command(queue: str) -> Callable[..., None]:
    def command(
        project: Annotated[str | None, typer.Option(metavar="ID", help="By default all.")] = None,
        as_json: AsJson = False,
        directory: Directory = None,
    ) -> None:
        folder = DataFolder.locate(directory)
        with open_flow(folder) as snapshot:
            chosen = None if project is None else known_project(snapshot, project)
            page = queue_page(snapshot, folder, queue, chosen)
            if as_json:
                print_json(page["items"])
            else:
                if queue == "blocked":
                    name_blockers(snapshot, page["items"])
                print_queue(queue, page["items"], unlisted(snapshot, chosen))
        print_input_faults(page, is_beside_json=as_json)

    return command


for _queue in QUEUES:
    app.command(_queue, help=wording.MEANINGS[_queue])(_queue_command(_queue))


@app.command()
def summary(as_json: AsJson = False, directory: Directory = None) -> None:
    """The pulse, each project's slots, the tasks unblocked in the last 30 days, and warnings."""
    folder = DataFolder.locate(directory)
    state = read_summary(folder)
    if as_json:
        print_json(state)
    else:
        with open_flow(folder) as snapshot:
            name_blockers(snapshot, state["unblocked"])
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
    flow = read_series(DataFolder.locate(directory), project, *typed)
    if as_json:
        print_json(flow)
    else:
        print_series(flow)


def _once(name: str, values: list[str] | None) -> str | None:
    if values and len(values) > 1:
        raise BadParameterError(name, "is given more than once")
    return values[0] if values else None
