import argparse
from typing import get_args

from conformance import sources
from conformance.cli import options as shared
from conformance.judge.verdicts import SYMPTOMS
from conformance.report import places, terminal
from conformance.run.record import Finding, Kind
from conformance.usage.reach import Reach
from conformance.usage.survey import survey


def add_to(commands: shared.Commands) -> None:
    examples = """
        bugs --paddle 2.4.2 --op pow
        bugs --paddle '>=3.0' --symptom crash --symptom wrong-value
        bugs --paddle 2.6.2 --used-by src
        bugs --kind untriaged --format json
    """
    parser = shared.command(commands, "bugs", perform, "list which release has which bug", examples)
    shared.add_paddle(parser)
    shared.add_op(parser)
    for name, words in {"symptom": [it.value for it in SYMPTOMS], "kind": get_args(Kind)}.items():
        parser.add_argument(
            f"--{name}",
            action="append",
            default=[],
            choices=words,
            metavar=name.upper(),
            help="only these: %(choices)s; repeatable",
        )
    shared.add_used_by(parser)
    shared.add_run(parser)
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    used = survey(options.used_by) if options.used_by else None

    def shortfall(it: sources.Source) -> int:
        it.releases(options.paddle)
        it.ops(options.op)
        uncovered = Reach(used, it.run, it.run.ops).uncovered if used and not options.op else ()
        return len(it.unmeasured(options.paddle)) + len(uncovered)

    source = sources.choose(sources.candidates(options.run), shortfall)
    source.announce()
    run, releases, ops = source.run, source.releases(options.paddle), set(source.ops(options.op))
    reach = Reach(used, run, run.ops) if used else None
    if reach:
        ops &= set(reach.uses)

    def concerns(finding: Finding) -> bool:
        return finding.kind in (options.kind or [finding.kind]) and any(
            name in releases and it.symptom in (options.symptom or SYMPTOMS) and not ops.isdisjoint(it.ops)
            for name, it in finding.observations.items()
        )

    print(
        terminal.bugs([*filter(concerns, run.findings)], releases, options.format, run.release_names, reach)
    )
    shared.remark(places.remarks(reach, options.format) + source.caveats(options.paddle))
    return 0
