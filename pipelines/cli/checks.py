"""The ``closeout checks`` commands. Each prints a one-word result, and exits 0 unless misused."""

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
ExecutionId = Annotated[
    str, typer.Argument(metavar="ID", help="Your id for this run of the check.")
]


def _run_and_print(directory: Directory, execution_id: str, call: Callable[[Checks], str]) -> None:
    with open_checks(load_settings(directory)) as checks:
        print_line(result := call(checks))
        if result in ("undelivered", "refused") and (reason := checks.last_error(execution_id)):
            print_error(reason)


@app.command("open")
def open_check(
    execution_id: ExecutionId,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The check's name on GitHub.")
    ],
    repo: Annotated[str, typer.Option(metavar="OWNER/NAME", help="The repository.")],
    sha: Annotated[str, typer.Option(metavar="COMMIT", help="The commit's SHA.")],
    installation: Annotated[
        int, typer.Option(metavar="ID", help="The GitHub App's installation id.")
    ],
    directory: Directory = None,
) -> None:
    """Create a queued check on a commit."""
    _run_and_print(
        directory,
        execution_id,
        lambda c: c.open(execution_id, name=name, repo=repo, sha=sha, installation=installation),
    )


@app.command()
def position(
    execution_id: ExecutionId,
    place: Annotated[int, typer.Argument(metavar="N", help="The position, starting at 1.")],
    directory: Directory = None,
) -> None:
    """Show the queue position on GitHub, if the API quota allows."""
    _run_and_print(directory, execution_id, lambda checks: checks.position(execution_id, place))


@app.command()
def start(execution_id: ExecutionId, directory: Directory = None) -> None:
    """Mark the check as running."""
    _run_and_print(directory, execution_id, lambda checks: checks.start(execution_id))


@app.command()
def conclude(
    execution_id: ExecutionId,
    status: Annotated[
        Literal["success", "failure", "skipped", "cancelled"],
        typer.Argument(metavar="STATUS", help="The verdict."),
    ],
    summary: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Markdown for the check's page.")
    ] = None,
    directory: Directory = None,
) -> None:
    """Record the check's verdict and send it to GitHub."""
    _run_and_print(
        directory, execution_id, lambda checks: checks.conclude(execution_id, status, summary)
    )


@app.command()
def sweep(as_of: AsOf = None, directory: Directory = None) -> None:
    """Retry the verdicts that have not reached GitHub."""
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
