"""The options that several commands share."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from conformance.report.tables import FORMATS
from conformance.run import record

Commands = Any  # what `add_subparsers` returns
LAST_RUN = Path("reports", "latest")


def command(
    commands: Commands, name: str, perform: Callable[[argparse.Namespace], int], summary: str, examples: str
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="examples:\n"
        + "\n".join(f"  conformance {line.strip()}" for line in examples.strip().splitlines()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(perform=perform)
    return parser


def add_paddle(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--paddle",
        action="append",
        default=[],
        metavar="P",
        help="a version, a range such as '>=3.0', latest, all, or NAME=PATH of a Python or a wheel; repeatable",
    )


def add_op(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--op", action="append", default=[], metavar="GLOB", help="only these ops; repeatable"
    )


def add_running(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--cases",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="more known causes, as TOML files",
    )
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add(
        "--env", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="set in every release"
    )
    add("-j", "--jobs", type=at_least(1), default=min(os.cpu_count() or 1, 8), metavar="N")


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="table")


def add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run", type=Path, metavar="DIR", help=f"the run to read (default: {LAST_RUN})")


def read_run(options: argparse.Namespace) -> record.Run:
    run = record.read(options.run or LAST_RUN)
    if not options.run:
        print(f"Reading the run of {run.date} in {LAST_RUN}.", file=sys.stderr)
    return run


def at_least(minimum: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return number


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip(), value
