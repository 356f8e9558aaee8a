import argparse
from collections.abc import Sequence

from conformance.cli import options as shared
from conformance.record import sources
from conformance.record.schema import Finding
from conformance.report.detail import detail


def add_to(commands: shared.Commands) -> None:
    examples = """
        show pow-swaps-operands
        show pow-swaps-operands --repro > repro.py
        show pow-swaps-operands --format markdown > bug-report.md
    """
    parser = shared.command(commands, "show", perform, "describe one finding", examples)
    parser.add_argument("id", metavar="ID")
    parser.add_argument("--repro", action="store_true", help="print only a script that shows it")
    shared.add_run(parser)
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    def shortfall(candidate: sources.Source) -> int:
        candidate.findings(options.id)  # This raises if the run lacks it.
        return 0

    source = sources.choose(sources.candidates(options.run), shortfall)
    source.announce()
    finding, *others = source.findings(options.id)
    run = source.run_with(lambda other: other.cause == finding.cause)
    print(finding.repro.rstrip() if options.repro else detail(finding, run, options.format))
    name = options.id.strip()
    if finding.id != name:
        shared.remark([f"{name} is now {_ids([finding, *others])}."])
    elif others:
        shared.remark([f"Parts of {name} are now {_ids(others)}."])
    return 0


def _ids(findings: Sequence[Finding]) -> str:
    *first, last = (finding.id for finding in findings)
    return f"{', '.join(first)} and {last}" if first else last
