import argparse
from typing import get_args

from conformance.cli import options as shared
from conformance.judge.verdicts import SYMPTOMS
from conformance.record import sources
from conformance.record.schema import Finding, Kind
from conformance.report import usages
from conformance.report.extent import Extent
from conformance.report.findings import bugs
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
    for name, words in {"symptom": [symptom.value for symptom in SYMPTOMS], "kind": get_args(Kind)}.items():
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
    scanned = scan(options.used_by) if options.used_by else None

    def shortfall(candidate: sources.Source) -> int:
        # These two raise if the run has nothing of what was asked for.
        candidate.releases(options.paddle)
        candidate.ops(options.op)
        missing = len(candidate.unmeasured(options.paddle))
        if scanned and not options.op:
            missing += len(UsedOps(scanned, candidate.run, candidate.run.ops).uncovered)
        return missing

    source = sources.choose(sources.candidates(options.run), shortfall)
    source.announce()
    run, releases, ops = source.run, source.releases(options.paddle), set(source.ops(options.op))
    used = None
    if scanned:
        in_use = set(UsedOps(scanned, run, run.ops).uses)
        used = UsedOps(scanned, run, Extent.of(run, releases, in_use).ops)
        ops &= in_use

    def is_wanted(finding: Finding) -> bool:
        if options.kind and finding.kind not in options.kind:
            return False
        symptoms = options.symptom or SYMPTOMS
        return any(
            release in releases and observation.symptom in symptoms and not ops.isdisjoint(observation.ops)
            for release, observation in finding.observations.items()
        )

    findings = [finding for finding in run.findings if is_wanted(finding)]
    extent = Extent.of(run, releases, () if findings else ops)  # Only an empty answer needs it.
    if_empty = extent.no_findings(
        "No findings of that kind" if options.kind or options.symptom else "No findings"
    )
    print(bugs(findings, releases, options.format, run.release_names, used, if_empty))
    shared.remark(usages.remarks(used, options.format) + source.caveats(options.paddle))
    if findings or extent.cases:
        return 0
    if not ops:
        return shared.nothing_compared("the code uses none of these ops")
    return shared.nothing_compared("no case of these ops could be judged on these releases")
