import argparse
from typing import get_args

from conformance.cli import options as shared
from conformance.judge.verdicts import SYMPTOMS
from conformance.record import sources
from conformance.record.schema import Finding, Kind
from conformance.report import places, terminal
from conformance.report.extent import Extent
from conformance.usage.scan import scan
from conformance.usage.used_ops import UsedOps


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
    used = scan(options.used_by) if options.used_by else None

    def shortfall(it: sources.Source) -> int:
        it.releases(options.paddle)
        it.ops(options.op)
        uncovered = UsedOps(used, it.run, it.run.ops).uncovered if used and not options.op else ()
        return len(it.unmeasured(options.paddle)) + len(uncovered)

    source = sources.choose(sources.candidates(options.run), shortfall)
    source.announce()
    run, releases, ops = source.run, source.releases(options.paddle), set(source.ops(options.op))
    reach = None
    if used:
        in_use = set(UsedOps(used, run, run.ops).uses)
        reach = UsedOps(used, run, Extent.of(run, releases, in_use).ops)
        ops &= in_use

    def concerns(finding: Finding) -> bool:
        return finding.kind in (options.kind or [finding.kind]) and any(
            name in releases and it.symptom in (options.symptom or SYMPTOMS) and not ops.isdisjoint(it.ops)
            for name, it in finding.observations.items()
        )

    findings = [*filter(concerns, run.findings)]
    extent = Extent.of(run, releases, () if findings else ops)  # Only an empty answer needs it.
    subject = "No findings of that kind" if options.kind or options.symptom else "No findings"
    print(
        terminal.bugs(
            findings, releases, options.format, run.release_names, reach, extent.no_findings(subject)
        )
    )
    shared.remark(places.remarks(reach, options.format) + source.caveats(options.paddle))
    if findings or extent.cases:
        return 0
    if not ops:
        return shared.nothing_compared("the code uses none of these ops")
    return shared.nothing_compared("no case of these ops could be judged on these releases")
