"""What a move from one release to another breaks, changes and fixes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from pydantic import BaseModel

from conformance.compare.classify import Note, losses, other_changes
from conformance.compare.saved_models import model_changes
from conformance.compare.sides import BaselineSide, CaseGroup, RunSide, Side, shared_cases
from conformance.compare.tally import CauseTally
from conformance.compare.worsening import State
from conformance.judge.verdicts import Aspect, Verdict
from conformance.record import saved_models
from conformance.record.common_apis import is_common
from conformance.record.order import HARM
from conformance.record.ranges import CASES_BEYOND_LUCK
from conformance.record.schema import Change, Replay, Run, Section
from conformance.releases.launch import limits_processor
from conformance.releases.table import is_numbered

_SECTION_RANKS = {section: rank for rank, section in enumerate(Section)}
_NOTE_RANKS: dict[str, int] = {note: rank for rank, note in enumerate(Note)}


class Diff(BaseModel, defer_build=True):
    """The changes from one release to another, by section. This is the JSON of `conformance diff`."""

    old: str
    new: str
    shared_cases: int  # those that both releases ran, which are all that is compared
    ops: list[str]  # those with a shared case
    stops_working: list[Change]
    new_bugs: list[Change]
    behaves_differently: list[Change]
    fixed: list[Change]
    environment: list[Change]  # what comes or goes with the processor, the kind of wheel or NumPy
    uncertain: list[Change]  # what may be chance, and so counts in no section

    def sections(self) -> dict[Section, list[Change]]:
        return {section: getattr(self, section) for section in Section}

    def counts(self) -> dict[Section, int]:
        return {section: len(changes) for section, changes in self.sections().items()}

    def listed(self) -> list[Change]:
        """The changes of all sections."""
        return [change for changes in self.sections().values() for change in changes]

    def only(self, is_wanted: Callable[[Change], bool]) -> Self:
        lists = {
            key: list(filter(is_wanted, getattr(self, key))) for key in (*map(str, Section), "uncertain")
        }
        return self.model_copy(update=lists)


class Fact(NamedTuple):
    """Something that may hold of a cause in a comparison."""

    text: str
    op: str = ""  # if it holds in only one


class Comparison:
    """Compares the cases that two releases share, and groups those that differ into changes.

    `classify` looks at one pair of outcomes. This class adds what only the whole can tell: whether a change may be
    chance, whether a cause is gone from every case, and whether the environment is the reason. `replays` are the
    gate's, and overrule any guess about chance.
    """

    def __init__(
        self,
        old: Side,
        new: RunSide,
        ops: Collection[str] | None = None,
        replays: Iterable[Replay] = (),
    ) -> None:
        self.old, self.new = old, new
        replays_by_op = defaultdict(list)
        for replay in replays:
            replays_by_op[replay.op].append(replay)
        self.shared_cases = 0
        self.groups_by_op: dict[str, Sequence[CaseGroup]] = {}  # It has each op with a shared case.
        for op in new.run.coverage:
            if ops is None or op in ops:
                shared = shared_cases(op, old, new, replays_by_op[op])
                if shared.total:
                    self.shared_cases += shared.total
                    self.groups_by_op[op] = shared.groups
        self.groups = [group for groups in self.groups_by_op.values() for group in groups]
        self.platform_differences: dict[Aspect, str] = {}
        if old.platform and new.platform:
            self.platform_differences = old.platform.differences(new.platform)

    def diff(self, further: Sequence[Change] = ()) -> Diff:
        """`further` changes come from something other than cases."""
        changes = self._merged(part for part in [*self.parts, *further] if part.status != "uncertain")
        listed = {(change.section, change.cause) for change in changes}
        uncertain = self._merged(part for part in self.parts if (part.section, part.cause) not in listed)
        sections = {
            section.value: [change for change in changes if change.section is section] for section in Section
        }
        return Diff(
            old=self.old.release,
            new=self.new.release,
            shared_cases=self.shared_cases,
            ops=sorted(self.groups_by_op),
            uncertain=uncertain,
            **sections,
        )

    def regressions(self, further: Sequence[Change] = ()) -> list[Change]:
        """The confirmed changes of the diff, each with only its confirmed cases."""
        return self._merged(part for part in [*self.parts, *further] if part.status == "confirmed")

    @cached_property
    def is_same_build(self) -> bool:
        """A published release does not change, unless --env sets more than limits on the processor."""
        differing = {name for name, _ in self.old.env.items() ^ self.new.env.items()}
        only_limits = all(map(limits_processor, differing))
        return self.old.release == self.new.release and is_numbered(self.new.release) and only_limits

    @cached_property
    def old_causes(self) -> set[str]:
        """The causes that the old release shows in the compared cases, or that its baseline file lists."""
        if isinstance(self.old, BaselineSide):
            return self.old.causes
        return set(self._old_cases_by_cause)

    @cached_property
    def intermittent(self) -> set[str]:
        """The old release's causes that come and go. One that does so on any release may look steady by luck."""
        on_both_sides = self.old.causes & self.new.causes
        on_any_release = self.old.ever_intermittent | self.new.ever_intermittent
        return self.old.intermittent | (on_both_sides & on_any_release) | {*self.old.lucky, *self.new.lucky}

    @cached_property
    def tallies(self) -> dict[str, CauseTally]:
        """By op."""
        return {op: CauseTally.of(groups) for op, groups in self.groups_by_op.items()}

    @cached_property
    def _old_cases_by_cause(self) -> dict[str, int]:
        cases: dict[str, int] = {}
        for tally in self.tallies.values():
            for cause, count in tally.old_cases.items():
                cases[cause] = cases.get(cause, 0) + count
        return cases

    @cached_property
    def _remaining_causes(self) -> set[str]:
        return set().union(*(tally.remaining for tally in self.tallies.values()))

    def facts(self) -> Iterator[tuple[Fact, Iterable[str]]]:
        """All that `parts_of` knows of causes from the whole, with the causes of which each holds.

        Two comparisons in one run that agree on these make the same parts of a group without a replay.
        """
        resolved = self.old_causes - self._remaining_causes
        yield Fact("old"), self.old_causes
        yield Fact("intermittent"), self.intermittent
        yield Fact("gone"), filter(self._is_gone, resolved)
        yield Fact("gone beyond luck"), filter(self._is_gone_beyond_luck, resolved & self.intermittent)
        for op, tally in self.tallies.items():
            if tally.flickering:
                yield Fact("flickers", op), tally.flickering
        for name, side in (("old", self.old), ("new", self.new)):
            for cause in self.new.shared_causes:
                yield Fact(f"is {side.findings[cause].id} on the {name} side"), [cause]
        for aspect, difference in self.platform_differences.items():
            yield Fact(f"goes with {difference}"), self.new.causes_by_environment[aspect]

    @cached_property
    def parts(self) -> list[Change]:
        """The changes of each group of cases, before those with one cause are merged."""
        # The outcomes of one run are shared objects, so this leaves out the failures that did not change.
        changed = [group for group in self.groups if group.old is not group.new or group.replay]
        return [part for group in changed for part in self.parts_of(group)]

    def parts_of(self, group: CaseGroup) -> list[Change]:
        """A case counts once in a change, in however many facets it shows the cause."""
        flickering = self.tallies[group.op].flickering if group.op in self.tallies else set()
        changes = self._changes(group, flickering)
        return list({(part.section, part.cause, part.status): part for part in changes}.values())

    def _changes(self, group: CaseGroup, flickering: set[str]) -> Iterator[Change]:
        for change in losses(group, self.old, self.new):
            if group.is_regression:
                _confirm(change, group)
            elif self._may_be_chance(change, flickering) or self._is_no_news(change, group):
                change.status = "uncertain"
            yield self._allowing_for_platform(change, group, Note.ENVIRONMENT)
        for change in other_changes(group, self.old, self.new):
            if change.section is Section.FIXED and not self._is_gone(change.cause):
                continue
            if self._may_be_chance(change, flickering) and not self._is_gone_beyond_luck(change.cause):
                change.status = "uncertain"
            is_resolved = change.note in (Note.NONE, Note.WAS_WRONG, Note.NOW_REFUSED)
            note = Note.GONE_WITH_ENVIRONMENT if is_resolved else Note.ENVIRONMENT
            yield self._allowing_for_platform(change, group, note)

    def _may_be_chance(self, change: Change, flickering: set[str]) -> bool:
        if change.cause in self.intermittent:
            return True
        if change.symptom is Verdict.CRASH and self.is_same_build and change.cause in self.old.causes:
            return True  # Whether a known stray access kills the process depends on what lies there.
        return change.cause in flickering and change.section is not Section.STOPS_WORKING

    def _is_gone_beyond_luck(self, cause: str) -> bool:
        """A baseline file does not count a cause's cases, so against one this never holds."""
        is_gone = cause not in self._remaining_causes and cause not in self.new.lucky
        return is_gone and self._old_cases_by_cause.get(cause, 0) >= CASES_BEYOND_LUCK

    def _is_no_news(self, change: Change, group: CaseGroup) -> bool:
        """A new cause is always news. An old one is so only where it steadily spoils a call that was fine."""
        if group.replay and group.replay.result == "baseline_too":
            return not self._follows_processor(group)
        if change.symptom and change.cause not in self.old_causes:
            return False
        if group.replay and group.replay.result == "chance":
            return True
        never_worked = change.note in (Note.NEVER_WORKED, Note.NOT_IN_BASELINE)
        return change.section is Section.NEW_BUGS and (never_worked or _survived_by_luck(group))

    def _is_gone(self, cause: str) -> bool:
        """A cause is not fixed while a case shows it, nor if its witness merely stopped showing it."""
        if cause in self._remaining_causes:
            return False
        if isinstance(self.old, BaselineSide) and not self._compares_all_ops_of(cause, self.old):
            return False
        name = self.old.findings[cause].id if cause in self.old.findings else cause
        finding = self.new.findings_by_id.get(name) or self.new.findings.get(name)
        return not finding or self.new.release not in (*finding.affected, *finding.absent, *finding.masked)

    def _compares_all_ops_of(self, cause: str, old: BaselineSide) -> bool:
        coverage = self.new.run.coverage
        ops = old.baseline.findings[cause].split()
        has_every_mode = not self.new.run.settings.modes
        return has_every_mode and all(op in coverage and old.baseline.knows(op, coverage[op]) for op in ops)

    def _follows_processor(self, group: CaseGroup) -> bool:
        """Whether the old release, replayed on another processor than its own, now ends the cases the same way."""
        baseline_too = group.replay is not None and group.replay.result == "baseline_too"
        return baseline_too and Aspect.PROCESSOR in self.platform_differences

    def _allowing_for_platform(self, change: Change, group: CaseGroup, note: Note) -> Change:
        """Moves a change to the environment's section if a difference between the platforms explains it."""
        if not self.platform_differences or change.section is Section.ENVIRONMENT:
            return change
        finding = self.new.findings.get(change.cause) or self.old.findings.get(change.cause)
        if finding and finding.environment in self.platform_differences:
            reason = self.platform_differences[finding.environment]
        elif self._follows_processor(group):
            reason = self.platform_differences[Aspect.PROCESSOR]
        elif self.is_same_build and _has_turned(group) and not _may_not_repeat(change):
            reason = " or ".join(self.platform_differences.values())
        else:
            return change
        change.section, change.note = Section.ENVIRONMENT, note
        change.title = f"{finding.title if finding else change.title}, which goes with {reason}"
        if change.status == "confirmed":  # It repeats, but it is no regression of Paddle's.
            change.status = "recorded"
        return change

    def _merged(self, parts: Iterable[Change]) -> list[Change]:
        """One change for each section and cause, in the order in which they are shown."""
        alike = defaultdict(list)
        for part in parts:
            alike[part.section, part.cause].append(part)
        changes = sorted(map(_merge, alike.values()), key=self._display_order)
        for change in changes:
            change.note = change.note.format(old=self.old.release)
            change.title = change.title.replace("{old}", self.old.release)
        return changes

    def _display_order(self, change: Change) -> tuple[int, bool, int, int, int, bool, int, str]:
        """The order of findings, but for the notes, which put a regression before a bug in a new API."""
        assert change.section
        finding = self.new.findings_by_id.get(change.finding) or self.old.findings.get(change.cause)
        return (
            _SECTION_RANKS[change.section],
            finding is not None and finding.same_in_torch,
            change.input.rank,
            _NOTE_RANKS[change.note],
            HARM[change.symptom or Verdict.REJECTS_VALID],
            not any(map(is_common, change.ops)),
            -change.cases,
            change.cause,
        )


def comparison(
    old_run: Run, old: str, new_run: Run, new: str, ops: Collection[str] | None = None
) -> Comparison:
    """Compares two recorded releases over `ops`, or else all that they share, with what a gate has settled."""
    old_side, new_side = RunSide(old_run, old), RunSide(new_run, new)
    return Comparison(old_side, new_side, ops, _stored_replays(old_side, new_side))


def diff(old_run: Run, old: str, new_run: Run, new: str, ops: Collection[str] | None = None) -> Diff:
    of_models = model_changes(old_run, old, new_run, new) if ops is None or saved_models.OP in ops else []
    return comparison(old_run, old, new_run, new, ops).diff(of_models)


def _stored_replays(old: RunSide, new: RunSide) -> list[Replay]:
    # A user's build in another run may be another build than the one that the gate replayed.
    if old.release == new.release or not (old.run is new.run or is_numbered(old.release)):
        return []
    gates = [gate for gate in new.run.gates if gate.baseline == old.release and gate.release == new.release]
    return [replay for gate in gates for replay in gate.replays]


def _confirm(change: Change, group: CaseGroup) -> None:
    change.status = "confirmed"
    if change.note in (Note.NEVER_WORKED, Note.NOT_IN_BASELINE):
        change.note = Note.FAILS_WORSE if group.old_state is State.FAILS else Note.NONE


def _may_not_repeat(change: Change) -> bool:
    return change.status == "uncertain" or (change.symptom is Verdict.CRASH and change.status != "confirmed")


def _has_turned(group: CaseGroup) -> bool:
    """Whether the old side knows the cases, and they do not simply fail on both sides."""
    return group.old_state is not None and not (group.old_state is State.FAILS and group.new.blames)


def _survived_by_luck(group: CaseGroup) -> bool:
    """On input that has no right result, a kernel may corrupt the heap and yet survive."""
    if not group.old or not group.old.returned or group.new.verdict is not Verdict.CRASH:
        return False
    return group.old.verdict in (Verdict.UNSPECIFIED, Verdict.ACCEPTS_INVALID)


def _merge(parts: Sequence[Change]) -> Change:
    """The plainest part gives the title, the example and the status. A confirmed one goes before all others."""
    plainest = min(
        parts,
        key=lambda part: (
            part.status != "confirmed",
            not part.example,
            part.input.rank,
            _NOTE_RANKS[part.note],
            -part.cases,
            part.ops,
            part.example,
            part.title,
        ),
    )
    symptoms = [part.symptom for part in parts if part.symptom]
    totals = {
        "symptom": min(symptoms, key=lambda symptom: symptom.rank, default=None),
        "note": min((part.note for part in parts), key=_NOTE_RANKS.__getitem__),
        "ops": sorted({op for part in parts for op in part.ops}),
        "cases": sum(part.cases for part in parts),
    }
    return plainest.model_copy(update=totals)
