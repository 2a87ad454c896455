"""Printing helpers. They escape control characters, which text from events can contain."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pipelines.core.agent_folders import agent_paths, describe_agents, find_agents
from pipelines.core.text import printable

if TYPE_CHECKING:
    from pipelines.answers.widgets import Page, Table

T = TypeVar("T")


def print_line(line: str = "") -> None:
    print(printable(line))


def print_error(line: str) -> None:
    print(printable(line), file=sys.stderr)


def warn(*warnings: str) -> None:
    for warning in warnings:
        print_error(f"warning: {warning}")


def announce_agents() -> list[Path]:
    """Say which agents `--local` found, and return their files and folders."""
    for sentence in describe_agents(find_agents()):
        print_error(sentence)
    return agent_paths()


def print_waiting() -> None:
    print_error("Another refresh holds the warehouse; waiting for it to finish.")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_answer(data: T, as_json: bool, lay_out: "Callable[[T], Page | Table]") -> None:
    if as_json:
        print_json(data)
    else:
        from pipelines.cli.terminal import draw  # Imported here, so that --json starts sooner.

        draw(lay_out(data))
