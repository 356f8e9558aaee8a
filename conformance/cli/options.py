"""The options that several commands share."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from conformance.judge.verdicts import SYMPTOMS
from conformance.record import sources
from conformance.record.input_class import InputClass
from conformance.report.tables import FORMATS, printable

Commands = Any  # what `add_subparsers` returns
LAST_RUN = sources.LAST_RUN
RUN_DEFAULT = f"by default {LAST_RUN} if it has what is asked for, or else `{sources.RECORDED}`"


def command(
    commands: Commands, name: str, perform: Callable[[argparse.Namespace], int], summary: str, examples: str
) -> argparse.ArgumentParser:
    """Adds a command. `perform` returns its exit status, and `examples` has one command line on each line."""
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


def add_mode(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mode",
        type=_mode,
        action="append",
        default=[],
        help="only this mode, such as dynamic, static, to_static or onednn; repeatable",
    )


def add_choices(parser: argparse.ArgumentParser, name: str, metavar: str, words: Iterable[str]) -> None:
    parser.add_argument(
        name,
        action="append",
        default=[],
        choices=list(map(str, words)),
        metavar=metavar,
        help="only these: %(choices)s; repeatable",
    )


def add_list_options(parser: argparse.ArgumentParser) -> None:
    """Adds what the lists of `bugs` and `diff` share."""
    add_choices(parser, "--input", "CLASS", InputClass)
    add_choices(parser, "--symptom", "SYMPTOM", SYMPTOMS)
    parser.add_argument("--all", action="store_true", help="list everything, and not just one screen")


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
        "--env",
        type=_environment_variable,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set in every release",
    )
    add("-j", "--jobs", type=at_least(1), default=min(os.cpu_count() or 1, 8), metavar="N")


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="table")


def add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run", type=Path, metavar="DIR", help=f"the run to read; {RUN_DEFAULT}")


def add_used_by(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--used-by",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="only what this folder, Python file, notebook, trace or file of saved calls uses; it is never run",
    )


def remark(notes: Iterable[str]) -> None:
    """Prints notes on stderr. They follow the results even where both streams go to one place."""
    sys.stdout.flush()
    for note in notes:
        print(printable(note), file=sys.stderr)


def nothing_compared(reason: str) -> int:
    """Says why an answer is empty, and returns the exit status."""
    remark([f"conformance: nothing was compared, since {reason}."])
    return 2


def at_least(minimum: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return number


def _environment_variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip(), value


def _mode(name: str) -> str:
    from conformance.worker.modes import Mode  # It imports NumPy, which other queries do without.

    modes = [mode.value for mode in Mode]
    if name not in modes:
        raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(modes)}")
    return name
