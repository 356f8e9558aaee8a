import argparse
from typing import get_args

from conformance.api import record as api_record
from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.record import sources
from conformance.record.ranges import range_in
from conformance.record.schema import Finding, Kind
from conformance.record.search import Search
from conformance.report import usages
from conformance.report.extent import Extent
from conformance.report.findings import Listing
from conformance.usage.scan import scan
from conformance.usage.used_ops import UsedOps


def add_to(commands: shared.Commands) -> None:
    examples = """
        bugs --paddle 2.4.2 --op pow
        bugs --paddle '>=3.0' --symptom crash --symptom wrong-value
        bugs --regressed-in 3.0.0 --input ordinary --all
        bugs --search 'F.layer_norm 2.6.2'
        bugs --paddle 2.6.2 --used-by src
        bugs --kind untriaged --format json
    """
    parser = shared.command(commands, "bugs", perform, "list which release has which bug", examples)
    shared.add_paddle(parser)
    shared.add_op(parser)
    shared.add_list_options(parser)
    shared.add_choices(parser, "--kind", "KIND", get_args(Kind))
    add = parser.add_argument
    shared.add_mode(parser)
    for turn, verb in {"regressed": "brought", "fixed": "fixed"}.items():
        add(
            f"--{turn}-in",
            action="append",
            default=[],
            metavar="P",
            help=f"only those that this release {verb}",
        )
    add("--search", default="", metavar="TEXT", help="APIs in any spelling, releases, and words of a title")
    shared.add_used_by(parser)
    shared.add_run(parser)
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    scanned = scan(options.used_by) if options.used_by else None
    named_releases = [*options.paddle, *options.regressed_in, *options.fixed_in]

    def shortfall(candidate: sources.Source) -> int:
        # These two raise if the run has nothing of what was asked for.
        candidate.releases(named_releases)
        candidate.ops(options.op, with_steps=True)
        missing = len(candidate.unmeasured(named_releases))
        if scanned and not options.op:
            missing += len(UsedOps(scanned, candidate.run_on([]), candidate.without_findings.ops).uncovered)
        return missing

    source = sources.choose(sources.candidates(options.run), shortfall)
    source.announce()
    releases, ops = source.releases(options.paddle), set(source.ops(options.op, with_steps=True))
    used = None
    if scanned:
        outline = source.run_on([])
        api = api_record.completed(api_record.read(source.path), releases[-1:]).get(releases[-1])
        in_use = set(UsedOps(scanned, outline, outline.ops, api).uses)
        used = UsedOps(scanned, outline, Extent.of(source.without_findings, releases, in_use).ops, api)
        ops &= in_use

    selection = _Selection(options, source, releases, ops)
    run = source.run_with(
        lambda outline: not (selection.releases.isdisjoint(outline.affected) or ops.isdisjoint(outline.ops))
    )
    findings = [finding for finding in run.findings if selection.has(finding)]
    extent = Extent.of(run, releases, () if findings else ops)  # Only an empty answer needs it.
    if_empty = extent.no_findings("No findings of that kind" if selection.has_filters else "No findings")
    listing = Listing(run, releases, selection.ops_in_view, used)
    print(listing.text(findings, options.format, if_empty, options.all))
    shared.remark(usages.remarks(used, options.format) + source.caveats(options.paddle))
    if findings or extent.cases:
        return 0
    if not ops:
        return shared.nothing_compared("the code uses none of these ops")
    return shared.nothing_compared("no case of these ops could be judged on these releases")


class _Selection:
    """Tells which findings the options ask for, among those of some `releases` and `ops`."""

    def __init__(
        self, options: argparse.Namespace, source: sources.Source, releases: list[str], ops: set[str]
    ) -> None:
        self.options, self.run, self.releases, self.ops = options, source.without_findings, set(releases), ops
        self.regressed_in = set(source.releases(options.regressed_in) if options.regressed_in else ())
        self.fixed_in = set(source.releases(options.fixed_in) if options.fixed_in else ())
        spellings = source.spellings if options.search else {}
        self.search = Search(options.search, self.run.release_names, spellings)
        # Marks and histories speak of the ops that were named.
        self.ops_in_view = ops & set().union(*self.search.ops.values()) or ops
        if unknown := self.search.unknown_releases:
            raise ConformanceError(f"There is no release {unknown[0]} in {source.label}.")

    @property
    def has_filters(self) -> bool:
        names = ("kind", "symptom", "input", "mode", "regressed_in", "fixed_in", "search")
        return any(getattr(self.options, name) for name in names)

    def has(self, finding: Finding) -> bool:
        options = self.options
        return (
            (not options.kind or finding.kind in options.kind)
            and (not options.input or finding.input in options.input)
            and (not options.mode or any(mode in finding.modes for mode in options.mode))
            and self._was_observed(finding)
            and (not options.search or self.search.matches(finding))
            and self._has_turned(finding)
        )

    def _was_observed(self, finding: Finding) -> bool:
        return any(
            release in self.releases
            and (not self.options.symptom or seen.symptom in self.options.symptom)
            and not self.ops.isdisjoint(seen.ops)
            for release, seen in finding.observations.items()
        )

    def _has_turned(self, finding: Finding) -> bool:
        if not self.regressed_in and not self.fixed_in:
            return True
        span = range_in(finding, self.run, self.ops_in_view)
        turns = [(self.regressed_in, span.regressed_in), (self.fixed_in, span.fixed_in)]
        return all(not wanted.isdisjoint(found) for wanted, found in turns if wanted)
