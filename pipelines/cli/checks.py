"""``closeout checks``. Each prints its result word, and exits 0 unless the call is wrong."""

from collections.abc import Callable
from typing import Annotated, Literal

import typer

from pipelines.cli.options import AsOf, Directory, command_group, parse_time_option
from pipelines.cli.output import print_error, print_line
from pipelines.core.settings import load_settings
from pipelines.core.times import to_ms
from pipelines.delivery.checks import Checks, open_checks
from pipelines.delivery.clock import Clock

app = command_group()
ExecutionId = Annotated[str, typer.Argument(metavar="ID", help="The execution's id.")]


def _call(directory: Directory, execution_id: str, call: Callable[[Checks], str]) -> None:
    with open_checks(load_settings(directory)) as checks:
        print_line(result := call(checks))
        if result in ("undelivered", "refused") and (why := checks.last_error(execution_id)):
            print_error(why)


@app.command("open")
def open_check(
    execution_id: ExecutionId,
    name: Annotated[str, typer.Option(help="The check's name.")],
    repo: Annotated[str, typer.Option(help="owner/name")],
    sha: Annotated[str, typer.Option(help="The commit.")],
    installation: Annotated[int, typer.Option(help="The App's installation id.")],
    directory: Directory = None,
) -> None:
    """Record a queued execution, and create its check."""
    _call(
        directory,
        execution_id,
        lambda c: c.open(execution_id, name=name, repo=repo, sha=sha, installation=installation),
    )


@app.command()
def position(
    execution_id: ExecutionId,
    place: Annotated[int, typer.Argument(metavar="N", help="From 1.")],
    directory: Directory = None,
) -> None:
    """Show the place in the queue, when the quota allows."""
    _call(directory, execution_id, lambda checks: checks.position(execution_id, place))


@app.command()
def start(execution_id: ExecutionId, directory: Directory = None) -> None:
    """Mark the execution running."""
    _call(directory, execution_id, lambda checks: checks.start(execution_id))


@app.command()
def conclude(
    execution_id: ExecutionId,
    status: Annotated[Literal["success", "failure", "skipped", "cancelled"], typer.Argument()],
    summary: Annotated[str | None, typer.Option(help="Markdown for the check's page.")] = None,
    directory: Directory = None,
) -> None:
    """Record the verdict, and deliver it."""
    _call(directory, execution_id, lambda checks: checks.conclude(execution_id, status, summary))


@app.command()
def sweep(as_of: AsOf = None, directory: Directory = None) -> None:
    """Deliver the verdicts that are still owed."""
    clock = Clock().set_to(to_ms(at)) if (at := parse_time_option(as_of)) else Clock()
    with open_checks(load_settings(directory), clock) as checks:
        tick = checks.sweep()
    if tick.was_already_running:
        print_line("skipped: another sweep is under way")
        return
    print_line(
        f"{tick.delivered} delivered, {tick.undelivered} undelivered, {tick.refused} refused"
    )
    if tick.withdrawn:
        print_line(f"{tick.withdrawn} withdrawn")
    for problem in (*tick.problems, *tick.not_attempted_reasons):
        print_error(problem)
