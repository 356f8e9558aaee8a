import argparse
from collections.abc import Collection, Sequence
from pathlib import Path

from conformance.cli import options as shared
from conformance.compare.diff import upgrade
from conformance.errors import ConformanceError
from conformance.judge.verdicts import Verdict
from conformance.record import sources
from conformance.record.schema import Run
from conformance.record.sources import Lacking, Source
from conformance.report import places
from conformance.report.changes import changes
from conformance.report.extent import JUDGED, Extent
from conformance.report.tables import counted, first_few
from conformance.usage.scan import scan
from conformance.usage.used_ops import UsedOps

Sides = tuple[Source, Source]


def add_to(commands: shared.Commands) -> None:
    examples = """
        diff 2.6.2 3.3.1
        diff 2.6.2 latest --used-by src
        diff 3.3.1 mine --op 'log*'
        diff mine mine --run last-week --run today --format markdown
    """
    parser = shared.command(
        commands, "diff", perform, "tell what an upgrade breaks, changes and fixes", examples
    )
    parser.add_argument("old", metavar="OLD", help="a version, or the name that a run gave to your own build")
    parser.add_argument("new", metavar="NEW", help="the same, or latest")
    shared.add_op(parser)
    shared.add_used_by(parser)
    parser.add_argument(
        "--run",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help=f"the run to read, or twice for OLD's and NEW's; {shared.RUN_DEFAULT}",
    )
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    used = scan(options.used_by) if options.used_by else None

    def shortfall(sides: Sides) -> int:
        before, after = sides
        _release(before, options.old), _release(after, options.new)
        ops = _shared_ops(sides, options.op)
        uncovered = UsedOps(used, before.run, ops).uncovered if used and not options.op else ()
        return len(before.unmeasured([options.old])) + len(after.unmeasured([options.new])) + len(uncovered)

    before, after = sides = sources.choose(_candidates(options.run), shortfall)
    old, new = _release(before, options.old), _release(after, options.new)
    for source, purpose in {before: f" for {old}", after: f" for {new}" * (before != after)}.items():
        source.announce(purpose)
    found = upgrade(before.run, old, after.run, new, _shared_ops(sides, options.op))
    if not found.shared_cases:
        raise ConformanceError(f"{old} and {new} ran no case in common, so nothing can be compared.")

    def running(ops: Collection[str]) -> set[str]:
        """An op that both releases lack has shared cases, but none that could differ."""
        verdicts = (*JUDGED, Verdict.UNSPECIFIED)
        return {
            *Extent.of(before.run, [old], ops, verdicts).ops,
            *Extent.of(after.run, [new], ops, verdicts).ops,
        }

    reach = None
    if used:
        in_use = UsedOps(used, before.run, before.run.ops if options.op else found.ops).uses
        reach = UsedOps(used, before.run, running(in_use))
        found = upgrade(before.run, old, after.run, new, set(found.ops) & set(reach.uses))
    if not any(found.sections().values()):
        found = upgrade(before.run, old, after.run, new, running(found.ops))
    print(changes(found, options.format, reach))
    caveats = (
        before.caveats([options.old]) + after.caveats([options.new]) + _mismatches(before.run, after.run)
    )
    shared.remark(places.remarks(reach, options.format) + caveats)
    if found.shared_cases:
        return 0
    if used:
        return shared.nothing_compared(f"the code uses no op that was run on {old} and {new}")
    return shared.nothing_compared(f"neither {old} nor {new} can run a case of these ops")


def _candidates(given: Sequence[Path]) -> list[Sides]:
    """One run for both sides if possible, but two that were given are both meant."""
    if len(given) > 2:
        raise ConformanceError("--run can be given at most twice: for OLD and for NEW.")
    if len(given) == 2:
        (first,), (second,) = map(sources.candidates, given)
        return [(first, second), (second, first)]
    own = sources.candidates(given[0] if given else None)
    others = sources.recorded() if given else own[1:]
    return [(it, it) for it in own] + [pair for it in others for pair in ((it, own[0]), (own[0], it))]


def _release(source: Source, word: str) -> str:
    release, *more = source.releases([word])
    if more:
        raise ConformanceError(f"{word} stands for {1 + len(more)} releases, and each side of a diff is one.")
    return release


def _shared_ops(sides: Sides, globs: Sequence[str]) -> set[str]:
    before, after = sides
    if not (ops := set(before.ops(globs)) & set(after.ops(globs))):
        raise Lacking(f"There is no op that both {before.label} and {after.label} have.")
    return ops


def _mismatches(before: Run, after: Run) -> list[str]:
    """What else differs between two runs, and may pass for a difference between their releases."""
    settings = {
        "the version of conformance": (before.tool, after.tool),
        "the contract": (before.contract, after.contract),
        "--device": (before.settings.device, after.settings.device),
        "--env": (before.settings.env, after.settings.env),
    }
    notes = [f"The runs also differ in {name}." for name, (one, other) in settings.items() if one != other]
    if alone := sorted(set(before.ops) ^ set(after.ops)):
        notes.append(
            f"Not compared, since only one run has them: {counted(len(alone), 'op')} ({first_few(alone, 3)})."
        )
    return notes
