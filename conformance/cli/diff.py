import argparse
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from conformance.cli import options as shared
from conformance.compare import saved_models
from conformance.compare.diff import Diff, diff
from conformance.compare.remembered import remembered_diff
from conformance.errors import ConformanceError
from conformance.judge.verdicts import Verdict
from conformance.record import sources
from conformance.record.input_class import InputClass
from conformance.record.schema import Change, Run
from conformance.record.sources import Lacking, Source
from conformance.report import usages
from conformance.report.changes import changes
from conformance.report.extent import JUDGED, Extent
from conformance.report.tables import counted, first_few
from conformance.usage.scan import scan
from conformance.usage.used_ops import UsedOps


class _Runs(NamedTuple):
    """The runs that OLD and NEW are read from, which may be one."""

    old: Source
    new: Source


@dataclass
class _Upgrade:
    """The move from release `old` to `new`. It reads the coverage of its runs only if it has to."""

    runs: _Runs
    old: str
    new: str

    @cached_property
    def old_run(self) -> Run:
        return self.runs.old.run_on([self.old, self.new])

    @cached_property
    def new_run(self) -> Run:
        return self.old_run if self.runs.new == self.runs.old else self.runs.new.run_on([self.new])

    def diff(self, ops: Collection[str]) -> Diff:
        def compare() -> Diff:
            return diff(self.old_run, self.old, self.new_run, self.new, ops)

        source = self.runs.old
        if source.is_recorded and source == self.runs.new and len(ops) == len(source.without_findings.ops):
            return remembered_diff(source.path, self.old, self.new, compare)
        return compare()

    def runnable(self, ops: Collection[str]) -> frozenset[str]:
        """An op that both releases lack has shared cases, but none that could differ."""
        verdicts = (*JUDGED, Verdict.UNSPECIFIED)
        on_old = Extent.of(self.old_run, [self.old], ops, verdicts)
        return on_old.ops | Extent.of(self.new_run, [self.new], ops, verdicts).ops


def add_to(commands: shared.Commands) -> None:
    examples = """
        diff 2.6.2 3.3.1
        diff 2.6.2 latest --used-by src
        diff 2.6.2 3.3.1 --input ordinary --symptom wrong-value --all
        diff 3.3.1 mine --op 'log*'
        diff mine mine --run last-week --run today --format markdown
    """
    parser = shared.command(
        commands, "diff", perform, "tell what an upgrade breaks, changes and fixes", examples
    )
    parser.add_argument("old", metavar="OLD", help="a version, or the name that a run gave to your own build")
    parser.add_argument("new", metavar="NEW", help="the same, or latest")
    shared.add_op(parser)
    shared.add_list_options(parser)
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
    scanned = scan(options.used_by) if options.used_by else None

    def shortfall(runs: _Runs) -> int:
        # These three raise if the runs have nothing of what was asked for.
        _release(runs.old, options.old)
        _release(runs.new, options.new)
        ops = _shared_ops(runs, options.op)
        missing = len(runs.old.unmeasured([options.old])) + len(runs.new.unmeasured([options.new]))
        if scanned and not options.op:
            missing += len(UsedOps(scanned, runs.old.run_on([]), ops).uncovered)
        return missing

    runs = sources.choose(_candidates(options.run), shortfall)
    old, new = _release(runs.old, options.old), _release(runs.new, options.new)
    if runs.old == runs.new:
        runs.old.announce()
    else:
        runs.old.announce(f" for {old}")
        runs.new.announce(f" for {new}")

    upgrade = _Upgrade(runs, old, new)
    found = upgrade.diff(_shared_ops(runs, options.op))
    if not found.shared_cases:
        raise ConformanceError(f"{old} and {new} ran no case in common, so nothing can be compared.")
    used = None
    if scanned:
        old_run = upgrade.old_run
        in_use = UsedOps(scanned, old_run, old_run.ops if options.op else found.ops).uses
        used = UsedOps(scanned, old_run, upgrade.runnable(in_use))
        found = upgrade.diff(set(found.ops) & set(used.uses))
    if not found.listed():
        found = upgrade.diff(upgrade.runnable(found.ops))
    if scanned:
        found = found.only(lambda change: saved_models.concerns(change, {api for api, _ in scanned.uses}))

    def is_wanted(change: Change) -> bool:
        return change.input in (options.input or InputClass) and (
            not options.symptom or change.symptom in options.symptom
        )

    wanted = found.only(is_wanted)
    filtered_out = len(found.listed()) - len(wanted.listed())
    print(changes(wanted, options.format, used, options.all, filtered_out))
    caveats = (
        runs.old.caveats([options.old])
        + runs.new.caveats([options.new])
        + saved_models.caveats(runs.old.without_findings, old, runs.new.without_findings, new, found.ops)
        + _mismatches(runs.old.without_findings, runs.new.without_findings)
    )
    shared.remark(usages.remarks(used, options.format) + caveats)
    if found.shared_cases:
        return 0
    if scanned:
        return shared.nothing_compared(f"the code uses no op that was run on {old} and {new}")
    return shared.nothing_compared(f"neither {old} nor {new} can run a case of these ops")


def _candidates(given: Sequence[Path]) -> list[_Runs]:
    """One run for both sides if possible, but two that were given are both meant."""
    if len(given) > 2:
        raise ConformanceError("--run can be given at most twice: for OLD and for NEW.")
    if len(given) == 2:
        (first,), (second,) = map(sources.candidates, given)
        if first == second:
            return [_Runs(first, first)]
        return [_Runs(first, second), _Runs(second, first)]
    singles = sources.candidates(given[0] if given else None)
    preferred = singles[0]
    candidates = [_Runs(source, source) for source in singles]
    for other in sources.recorded() if given else singles[1:]:
        candidates += [_Runs(other, preferred), _Runs(preferred, other)]
    return candidates


def _release(source: Source, word: str) -> str:
    release, *more = source.releases([word])
    if more:
        raise ConformanceError(f"{word} stands for {1 + len(more)} releases, and each side of a diff is one.")
    return release


def _shared_ops(runs: _Runs, globs: Sequence[str]) -> set[str]:
    if not (ops := set(runs.old.ops(globs)) & set(runs.new.ops(globs))):
        raise Lacking(f"There is no op that both {runs.old.label} and {runs.new.label} have.")
    return ops


def _mismatches(old: Run, new: Run) -> list[str]:
    """What else differs between two runs, and may pass for a difference between their releases."""
    settings = {
        "the version of conformance": (old.tool, new.tool),
        "the contract": (old.contract, new.contract),
        "--mode": (old.settings.modes, new.settings.modes),
        "--device": (old.settings.device, new.settings.device),
        "--env": (old.settings.env, new.settings.env),
    }
    notes = [f"The runs also differ in {name}." for name, (one, other) in settings.items() if one != other]
    if unshared := sorted(set(old.ops) ^ set(new.ops)):
        notes.append(
            f"Not compared, since only one run has them: {counted(len(unshared), 'op')} ({first_few(unshared, 3)})."
        )
    return notes
