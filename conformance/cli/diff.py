import argparse
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from conformance.api import record as api_record
from conformance.api.changes import ApiChange, Apis, api_changes
from conformance.cli import options as shared
from conformance.cli.remembered import remembered_api_changes, remembered_diff
from conformance.compare import saved_models
from conformance.compare.diff import Diff, comparison, diff
from conformance.errors import ConformanceError
from conformance.judge.verdicts import Verdict
from conformance.record import sources
from conformance.record.input_class import InputClass
from conformance.record.schema import Change, Run
from conformance.record.sources import Lacking, Source
from conformance.report.changes import changes
from conformance.report.extent import JUDGED, Extent
from conformance.report.tables import counted, first_few

if TYPE_CHECKING:
    from conformance.usage.scan import Scan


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

    @cached_property
    def apis(self) -> Apis | None:
        """None unless the API of both releases is known."""
        records = {source: api_record.read(source.path) for source in set(self.runs)}
        old = api_record.completed(records[self.runs.old], [self.old]).get(self.old)
        new = api_record.completed(records[self.runs.new], [self.new]).get(self.new)
        return Apis(old, new) if old and new else None

    @cached_property
    def api_changes(self) -> list[ApiChange] | None:
        def compare() -> list[ApiChange] | None:
            return api_changes(*self.apis) if self.apis else None

        record = api_record.path_beside(self.runs.old.path)
        if self.runs.old.is_recorded and self.runs.new.is_recorded and record.is_file():
            return remembered_api_changes(record, self.old, self.new, compare)
        return compare()

    def runnable(self, ops: Collection[str]) -> frozenset[str]:
        """An op that both releases lack has shared cases, but none that could differ."""
        verdicts = (*JUDGED, Verdict.UNSPECIFIED)
        on_old = Extent.of(self.old_run, [self.old], ops, verdicts)
        return on_old.ops | Extent.of(self.new_run, [self.new], ops, verdicts).ops


class _Filter:
    """Tells which changes the options ask for. Any ordinary call can meet one of the API, which has no symptom."""

    def __init__(self, options: argparse.Namespace, source: Source, ops: Collection[str]) -> None:
        self._inputs, self._symptoms = options.input or list(InputClass), options.symptom
        self._apis = {api for op in ops for api in (op, *source.spellings[op])} if options.op else None

    def is_in_view(self, change: Change | ApiChange) -> bool:
        """Whether --op leaves it. The results of other ops were not compared in the first place."""
        return isinstance(change, Change) or self._apis is None or change.api in self._apis

    def is_wanted(self, change: Change | ApiChange) -> bool:
        if isinstance(change, ApiChange):
            return InputClass.ORDINARY in self._inputs and not self._symptoms
        return change.input in self._inputs and (not self._symptoms or change.symptom in self._symptoms)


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
    scanned = None
    if options.used_by:  # A plain diff starts sooner without these.
        from conformance.usage.scan import scan
        from conformance.usage.used_ops import UsedOps

        scanned = scan(options.used_by)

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
    ops = _shared_ops(runs, options.op)
    found = upgrade.diff(ops)
    if not found.shared_cases:
        raise ConformanceError(f"{old} and {new} ran no case in common, so nothing can be compared.")
    asked = _Filter(options, runs.old, ops)
    if scanned:
        return _answer_for_project(options, upgrade, found, asked, scanned)
    return _answer(options, upgrade, found, asked)


def _answer(options: argparse.Namespace, upgrade: _Upgrade, found: Diff, asked: _Filter) -> int:
    if not found.listed():
        found = upgrade.diff(upgrade.runnable(found.ops))
    in_api = list(filter(asked.is_in_view, upgrade.api_changes or ()))
    wanted, wanted_in_api = found.only(asked.is_wanted), list(filter(asked.is_wanted, in_api))
    filtered_out = len(found.listed()) + len(in_api) - len(wanted.listed()) - len(wanted_in_api)
    print(changes(wanted, options.format, wanted_in_api, options.all, filtered_out))
    shared.remark(_caveats(options, upgrade, found, knows_apis=upgrade.api_changes is not None))
    if found.shared_cases:
        return 0
    return shared.nothing_compared(f"neither {upgrade.old} nor {upgrade.new} can run a case of these ops")


def _answer_for_project(
    options: argparse.Namespace, upgrade: _Upgrade, whole: Diff, asked: _Filter, scanned: "Scan"
) -> int:
    from conformance.report import impact as report
    from conformance.report import usages
    from conformance.usage.impact import impact
    from conformance.usage.used_ops import UsedOps

    old_run, apis = upgrade.old_run, upgrade.apis
    old_api = apis.old if apis else None
    in_use = UsedOps(scanned, old_run, old_run.ops if options.op else whole.ops, old_api).uses
    used = UsedOps(scanned, old_run, upgrade.runnable(in_use), old_api)
    ops = set(whole.ops) & set(used.uses)
    found = upgrade.diff(ops)
    compared = comparison(old_run, upgrade.old, upgrade.new_run, upgrade.new, ops)
    in_view = impact(used, found, compared, apis).only(asked.is_in_view, with_rare=False)
    wanted = in_view.only(asked.is_wanted, with_rare=bool(set(options.input) - {InputClass.ORDINARY}))
    filtered_out = in_view.size - wanted.size
    print(report.impact(found, wanted, options.format, options.all, filtered_out))
    shared.remark(
        usages.remarks(used, options.format) + _caveats(options, upgrade, found, knows_apis=bool(apis))
    )
    if found.shared_cases or in_view.api_changes:
        return 0
    return shared.nothing_compared(f"the code uses no op that was run on {upgrade.old} and {upgrade.new}")


def _caveats(options: argparse.Namespace, upgrade: _Upgrade, found: Diff, knows_apis: bool) -> list[str]:
    runs = upgrade.runs
    notes = runs.old.caveats([options.old]) + runs.new.caveats([options.new])
    if not knows_apis:
        notes.append(
            "Names and signatures were not compared, since the API of a release is not recorded."
            " `conformance run --update` records it."
        )
    old_run, new_run = runs.old.without_findings, runs.new.without_findings
    notes += saved_models.caveats(old_run, upgrade.old, new_run, upgrade.new, found.ops)
    return notes + _mismatches(old_run, new_run)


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
