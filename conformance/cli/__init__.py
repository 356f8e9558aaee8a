"""The command line. Each command is a module with `add_to(commands)`, and imports what is slow only to run."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from conformance.errors import ConformanceError

_COMMANDS = ("run", "check", "bugs", "show", "merge", "baseline", "releases", "ops", "selfcheck")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="conformance", description="Tells which PaddlePaddle release has which bug.", allow_abbrev=False
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        importlib.import_module(f"{__name__}.{name}").add_to(commands)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a title may hold what the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    options = parser.parse_args(argv)
    try:
        status: int = options.perform(options)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ConformanceError, OSError) as error:
        print(f"conformance: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("conformance: interrupted", file=sys.stderr)
        return 130
    return status
