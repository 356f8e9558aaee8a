"""The command line. Each command is a module with `add_to(commands)`, and imports what is slow only to run."""

import argparse
import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence

from conformance.cli.streams import tolerant_streams
from conformance.errors import ConformanceError, suggestion
from conformance.system import require_linux

_COMMANDS = (
    "run",
    "check",
    "bugs",
    "show",
    "diff",
    "report",
    "triage",
    "merge",
    "baseline",
    "releases",
    "ops",
    "selfcheck",
    "completion",
)
_QUERIES = ("bugs", "show", "diff")
_LINUX_ONLY = ("run", "check")
_EXAMPLES = """examples:
  conformance bugs --paddle 2.6.2 --op pow         which bugs a release has
  conformance diff 2.6.2 3.3.1 --used-by src       what an upgrade breaks
  conformance check model.py                       your script on each release
  conformance run --paddle mine=.venv/bin/python   measure your own build

`conformance COMMAND --help` has more."""


class _PrintVersion(argparse.Action):
    """argparse's own action needs the version at start-up, and looking it up would slow every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"{parser.prog} {version('conformance')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(1_000_000)  # or a third of the time to read a large record goes to collections
    atexit.register(gc.freeze)  # This spares the collections at exit, which free nothing that matters.
    with tolerant_streams():
        return _run_command(list(sys.argv[1:] if argv is None else argv))


def _run_command(arguments: list[str]) -> int:
    if (
        arguments[:1] and arguments[0] in _QUERIES
    ):  # Or pydantic opens every installed package to seek plugins.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    options = _parse(arguments)
    try:
        if arguments[0] in _LINUX_ONLY:
            require_linux(f"`{arguments[0]}`")
        status: int = options.perform(options)
        sys.stdout.flush()
    except (ConformanceError, OSError) as error:
        print(f"conformance: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("conformance: interrupted", file=sys.stderr)
        return 130
    return status


def _parse(arguments: list[str]) -> argparse.Namespace:
    """argparse cannot hand what follows `--` to a script whose name has options after it."""
    command = arguments[0] if arguments else ""
    end = arguments.index("--") if "--" in arguments else 0
    if command != "check" or not any(word.endswith(".py") for word in arguments[:end]):
        return _parser(command).parse_args(arguments)
    options = _parser(command).parse_args(arguments[:end])
    options.arguments = arguments[end + 1 :]
    return options


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="conformance",
        description="Tells which PaddlePaddle release has which bug.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [command] if command in _COMMANDS else _COMMANDS:
        importlib.import_module(f"{__name__}.{name}").add_to(commands)
    if "_ARGCOMPLETE" in os.environ:  # The shell asks what may come next.
        from conformance.cli.completion import complete

        complete(parser, commands.choices.values())
    if command not in _COMMANDS and (hint := suggestion(command, _COMMANDS)):
        parser.error(f"there is no command {command}.{hint}")
    return parser
