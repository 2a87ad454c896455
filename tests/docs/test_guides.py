"""Follows the README and each guide from top to bottom, as a reader would.

- An `sh` block is run, and must succeed.
- In a `console` block, each `$ ` command must succeed and print the lines below it. There, `...`
  matches any text, and a command that must fail ends in `# fails`.
- A block whose first line is a comment with a relative path is appended to that file.
- A `python` block is executed.

stand_ins.sh lists the programs that do not really run.
"""

import re
import time
from pathlib import Path
from random import Random

import pytest

from pipelines.demo.sessions import rollout, transcript
from pipelines.demo.synthetic import DAY_MS, HOUR_MS, write_rows
from tests.docs.terminal import Terminal

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs" / "guides").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND_AND_OUTPUT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FILE_NAME = re.compile(r"(?:#|--) (data/\S+)\n")
DIFFERS_EACH_TIME = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[\d.]+)?Z?)?"  # A day or a time.
    r"|(?<=127\.0\.0\.1:)\d+"  # A port.
    r"|─+"  # A table's rule, whose length depends on the temporary folder's name.
)


def write_sessions(home):
    """Three sessions of Claude Code and three of Codex, from the day before yesterday."""
    random, day = Random(1), (int(time.time() * 1000) // DAY_MS - 2) * DAY_MS
    for folder, session in ((".claude/projects/api", transcript), (".codex/sessions", rollout)):
        for number in (1, 2, 3):
            lines = [line for _, line in session(random, day + (8 + number) * HOUR_MS)]
            write_rows(home / folder / f"session-{number}.jsonl", lines)


def normalized(output):
    lines = (" ".join(line.split()) for line in DIFFERS_EACH_TIME.sub("X", output).splitlines())
    return "\n".join(filter(None, lines))


def matches(shown, printed):
    parts = (re.escape(part.strip()) for part in normalized(shown).split("..."))
    return re.fullmatch(".*".join(parts), normalized(printed), re.DOTALL)


def commands_in(language, text):
    """Each command, with the output that the page shows for it."""
    return COMMAND_AND_OUTPUT.findall(text) if language == "console" else [(text, "...")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_work_and_print_what_the_page_shows(page, tmp_path, request):
    text = page.read_text(encoding="utf-8")
    demo = request.getfixturevalue("demo").root if "make demo" in text else None
    with Terminal(tmp_path, demo) as terminal:
        write_sessions(terminal.home)
        for language, block in BLOCK.findall(text):
            if language in ("sh", "console"):
                for command, shown in commands_in(language, block):
                    status, printed = terminal.run(command)
                    screen = f"$ {command}\n{printed}"
                    assert bool(status) == command.endswith("# fails"), screen
                    assert matches(shown, printed), screen
            elif language == "python":
                exec(terminal.localized(block), {})
            elif name := FILE_NAME.match(block):
                with (terminal.home / name[1]).open("a") as file:
                    file.write(block)


def test_output_that_differs_from_the_page_is_noticed():
    shown = "Loaded 3 runs on 2026-12-01.\n...\nDone"
    assert matches(shown, "Loaded  3 runs on 2027-01-05.\n\nA table\nDone\n")
    assert not matches(shown, "Loaded 4 runs on 2026-12-01.\nDone")
    assert not matches(shown, "warning: new\nLoaded 3 runs on 2026-12-01.\nDone")
