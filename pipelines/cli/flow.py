"""The ``closeout flow`` commands, which show task queues and change tasks."""

from collections.abc import Callable
from typing import Annotated

import typer

from pipelines.answers.flow import input_banners, pulse_page
from pipelines.answers.flow_charts import series_page
from pipelines.answers.flow_queues import MEANINGS, Queue, queue_table
from pipelines.cli import tasks
from pipelines.cli.board_client import local_caller
from pipelines.cli.options import AsJson, Command, Directory, command_group
from pipelines.cli.output import print_answer, print_line, warn
from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.text import normalise_id
from pipelines.flow.series import read_series
from pipelines.operations.boards import open_queues

app = command_group()
_TO_HELP = "The end, inclusive. The default and latest value is the last refresh."


def _queue_command(queue: str) -> Callable[..., None]:
    def command(
        project: Annotated[
            str | None, typer.Option(metavar="ID", help="List only this project.")
        ] = None,
        as_json: AsJson = False,
        directory: Directory = None,
    ) -> None:
        folder = DataFolder.locate(directory)
        with open_queues(folder, caller := local_caller(folder)) as source:
            chosen = None if project is None else source.project(project)
            page = source.page(queue, chosen)
            if queue == "blocked" and not as_json:
                source.name_blockers(page["items"])
            queue_rows = Queue(queue, chosen, page, source.unlisted(chosen), caller)
        print_answer(page["items"], as_json, lambda _: queue_table(queue_rows))
        _print_input_warnings(page, as_json)

    return command


def _print_input_warnings(state: Json, as_json: bool) -> None:
    for banner in input_banners(state):
        if as_json:
            warn(f"{banner.title} {banner.text}")
        else:
            print_line()
            print_line(f"{banner.title} {banner.text}")


for _queue, _meaning in MEANINGS.items():
    app.command(_queue, help=_meaning)(_queue_command(_queue))
for _command in tasks.COMMANDS:
    app.command()(_command)


@app.command()
def summary(as_json: AsJson = False, directory: Directory = None) -> None:
    """Show task counts, agent slots, unblocked tasks and warnings."""
    folder = DataFolder.locate(directory)
    with open_queues(folder, local_caller(folder)) as source:
        state = source.summary()
        if not as_json:
            source.name_blockers(state["unblocked"])
    print_answer(state, as_json, pulse_page)
    _print_input_warnings(state, as_json)


@app.command(cls=Command)
def metrics(
    project: Annotated[str, typer.Argument(metavar="PROJECT", help="The project's id.")],
    from_time: Annotated[
        str | None,
        typer.Option("--from", metavar="TIME", help="The start. Default: 30 days before --to."),
    ] = None,
    to_time: Annotated[str | None, typer.Option("--to", metavar="TIME", help=_TO_HELP)] = None,
    interval: Annotated[str | None, typer.Option(metavar="UNIT", help="`day` or `week`.")] = None,
    as_json: AsJson = False,
    directory: Directory = None,
) -> None:
    """Show a project's statuses, rework, throughput and cycle time."""
    folder = DataFolder.locate(directory)
    local_caller(folder).require_project(normalise_id(project))
    print_answer(read_series(folder, project, from_time, to_time, interval), as_json, series_page)
