import argparse
from pathlib import Path

from conformance.cli import options as shared
from conformance.cli.run import print_run
from conformance.record import sources


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands,
        "triage",
        perform,
        "group a run's failures again by the case files, with no Paddle",
        """
        triage
        triage --run reports/nightly --cases my-cases
        """,
    )
    add = parser.add_argument
    add(
        "--run",
        type=Path,
        default=sources.LAST_RUN,
        metavar="DIR",
        help="the run to triage (default: %(default)s)",
    )
    add_cases(parser)
    add("--out", type=Path, metavar="DIR", help="write the outputs here, and leave the run as it is")
    shared.add_format(parser)


def add_cases(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cases",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="more known causes, in place of the folders that the run was given; repeatable",
    )


def perform(options: argparse.Namespace) -> int:
    from conformance.pipeline.stored_runs import triage_again

    [source] = sources.candidates(options.run)
    run = triage_again(source.path, options.cases, options.out)
    return print_run(run, options.out or options.run, options.format)
