"""The command line of `closeout push`."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from pipelines.client.server import TOKEN_VARIABLE, Server, server_url
from pipelines.client.state import (
    FOLDER_VARIABLE,
    SentFiles,
    listing_digest,
    read_private,
    schedule_file,
)
from pipelines.client.versions import client_version, facts_digest
from pipelines.core.agent_folders import describe_agents, find_agents
from pipelines.core.errors import CloseoutError
from pipelines.core.fingerprints import digest_of
from pipelines.core.run_values import (
    FIELDS,
    Edits,
    describe_changes,
    parse_edits,
    parse_set_options,
)
from pipelines.core.text import pluralize, printable
from pipelines.sources.bearer import Token

PROBLEMS_SHOWN = 20


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {printable(message)}. See --help.\n")


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        "closeout push",
        description="Send the runs on this machine to a Closeout server. Only ids, times, outcomes"
        f" and usage are sent. Set {TOKEN_VARIABLE} first.",
        allow_abbrev=False,
    )
    add, mode = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("url", metavar="URL", nargs="?", default="", help="The address of the server.")
    add("paths", metavar="PATH", nargs="*", help="What to read. Default: the agents' folders.")
    fills = f"Fill in a value that the files lack: {', '.join(FIELDS)}, branch, or a label."
    fills += " Repeatable."
    add("--set", metavar="KEY=VALUE", action="append", default=[], help=fills)
    add("--unset", metavar="KEY", action="append", default=[], help="Undo an earlier --set.")
    add("--all", action="store_true", help="Also send the files that have not changed.")
    mode("--dry-run", action="store_true", help="Print what would be sent, and send nothing.")
    mode("--schedule", action="store_true", help="Push now and then every hour.")
    mode("--unschedule", action="store_true", help="Remove the hourly push and its token.")
    add("--review", metavar="JSON", default="", help="The run's verdict, or its review as JSON.")
    add(
        "--job-status",
        choices=("success", "failure", "cancelled", "timed_out"),
        help="In GitHub Actions, the outcome to count if the agent wrote no output.",
    )
    add("--saved", help=argparse.SUPPRESS)  # The scheduler passes the client's folder.
    return parser.parse_intermixed_args(arguments)


def main() -> None:
    """Run the client, whose only command is `push`."""
    try:
        if sys.argv[1:] == ["--version"]:
            _say(f"closeout {client_version()} (the push client)")
        elif sys.argv[1:2] in (["push"], ["--help"]):
            run_push(sys.argv[2:] if sys.argv[1] == "push" else ["--help"])
        else:
            raise CloseoutError("This is the push client. Its only command is `closeout push`.")
    except BrokenPipeError:
        # A reader such as `head` closed the pipe. Silence the interpreter's last flush too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (CloseoutError, OSError) as error:
        sys.exit(printable(f"error: {error}"))
    except KeyboardInterrupt:
        sys.exit(130)


def run_push(arguments: Sequence[str]) -> None:
    """Run `closeout push` with its arguments. Raises CloseoutError if anything was not sent."""
    options = _parse(arguments)
    if options.saved:
        options = _restore_scheduled(options.saved)
    if options.unschedule:
        from pipelines.client.schedule import remove

        _say(remove())
        return
    edits = parse_edits(parse_set_options(options.set), options.unset)
    url = server_url(options.url)
    sent = SentFiles(url, client_version())
    if options.all:
        sent.forget_files()
    if options.dry_run:
        _push(options, edits, sent, lambda: _print_body)
        return
    scheduled = read_private(schedule_file())
    saved_token = scheduled.get("token", "") if scheduled.get("url") == url else ""

    def connect() -> Callable[[bytes], Any]:
        token = Token(TOKEN_VARIABLE, "The receiver", saved_token)
        server = Server(url, token)
        sent.facts_digest = sent.facts_digest or facts_digest()
        # Another token may be another sender, of whom the server has nothing yet.
        history = digest_of(server.check_in(client_version(), sent.facts_digest), token.secret)
        if history != sent.history:
            sent.forget_files()
            sent.history = history
        if options.schedule:
            _schedule(options, url, token.secret)
        return server.send

    _push(options, edits, sent, connect)


def _push(
    options: argparse.Namespace,
    edits: Edits,
    sent: SentFiles,
    connect: Callable[[], Callable[[bytes], Any]],
) -> None:
    """Find the files, send those that changed, and print the result."""
    say, listing = _warn if options.dry_run else _say, ""
    if not options.paths:
        found = find_agents()
        for sentence in describe_agents(found):
            say(sentence)
        roots = [path for paths in found.values() for path in paths]
        send, listing = connect(), listing_digest(roots, edits)
        if listing == sent.listing and not (options.job_status or options.review):
            say("Nothing has changed since the last push.")
            return

    from pipelines.client.sending import Push, agents_files

    push = Push(edits, options.job_status, options.review)
    if options.paths:
        files, send = push.named_files(options.paths), connect()
    else:
        files = agents_files(roots)
    sent.listing = ""
    try:
        push.send_files(files, sent, send, repeats_problems=bool(options.paths))
        sent.listing = "" if push.has_unread_files else listing
    finally:
        if not options.dry_run:
            sent.save()
    counts = f"{pluralize(push.facts, 'fact')} from {pluralize(push.files, 'file')}"
    skipped = f" Skipped {pluralize(push.unchanged, 'unchanged file')}." if push.unchanged else ""
    say(f"{'Would send' if options.dry_run else 'Sent'} {counts}.{skipped}")
    for sentence in describe_changes(push.changes, "run"):
        say(sentence)
    if options.paths and not (push.facts or push.unchanged or push.problems):
        raise CloseoutError("These paths hold nothing to send. `closeout inspect` shows why.")
    for problem in push.problems[:PROBLEMS_SHOWN]:
        _warn(f"  {problem}")
    if push.problems:
        count = pluralize(len(push.problems), "problem")
        raise CloseoutError(f"Some data was not sent: {count}, as above.")


def _schedule(options: argparse.Namespace, url: str, token: str) -> None:
    from pipelines.client.schedule import install

    paths = (str(Path(path).expanduser().absolute()) for path in options.paths if path)
    values = (f"--{name}={value}" for name in ("set", "unset") for value in getattr(options, name))
    _say(install(url, token, [*paths, *values]))


def _restore_scheduled(folder: str) -> argparse.Namespace:
    """Return the options of the scheduled push, and restore its environment."""
    os.environ[FOLDER_VARIABLE] = folder
    if not (saved := read_private(schedule_file())):
        raise CloseoutError("No push is scheduled. Run `closeout push URL --schedule`.")
    os.environ.update({**saved["environment"], TOKEN_VARIABLE: saved["token"]})
    return _parse([saved["url"], *saved["arguments"]])


def _print_body(body: bytes) -> dict[str, Any]:
    sys.stdout.buffer.write(body)
    return {}


def _say(line: str) -> None:
    print(printable(line), flush=True)


def _warn(line: str) -> None:
    print(printable(line), file=sys.stderr)
