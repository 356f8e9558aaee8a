import argparse

from conformance.cli import options as shared
from conformance.errors import ConformanceError, suggestion
from conformance.report import terminal


def add_to(commands: shared.Commands) -> None:
    examples = "show pow-swaps-operands\nshow pow-swaps-operands --repro > repro.py"
    parser = shared.command(commands, "show", perform, "describe one finding", examples)
    parser.add_argument("id", metavar="ID")
    parser.add_argument("--repro", action="store_true", help="print only a script that shows it")
    shared.add_run(parser)


def perform(options: argparse.Namespace) -> int:
    run = shared.read_run(options)
    findings = {finding.id: finding for finding in run.findings}
    if options.id not in findings:
        raise ConformanceError(f"This run has no finding {options.id}.{suggestion(options.id, findings)}")
    finding = findings[options.id]
    print(finding.repro.rstrip() if options.repro else terminal.finding(finding, run.release_names))
    return 0
