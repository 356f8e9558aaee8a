"""The two sides of a comparison, and their cases in groups that ended alike."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from conformance.compare.baseline import NOT_KNOWN, ReleaseBaseline
from conformance.compare.worsening import State, is_worse, state_of
from conformance.judge.verdicts import NO_PROCESSOR_SUPPORT, Facet, Verdict
from conformance.record.intended import before_and_after, dated_title
from conformance.record.ranges import whole_range
from conformance.record.results import Outcome, ResultMatrix
from conformance.record.schema import Finding, Platform, Replay, Run

# A mark is the one character that stands for how a case ended. This one is no outcome's mark.
NOT_SHARED = " "

NOT_TRIED = (Verdict.ERROR, Verdict.SKIPPED)
# The marks of a baseline file are the letters of its states. Each stands for the plainest outcome of its kind.
_BASELINE_OUTCOMES: Mapping[str, Outcome | None] = {
    State.DIFFERENTIATES: Outcome(verdict=Verdict.PASS, returned=True, gradient=True, judged=tuple(Facet)),
    State.WORKS: Outcome(verdict=Verdict.PASS, returned=True, gradient=False, judged=tuple(Facet)),
    State.REFUSED: Outcome(verdict=Verdict.PASS, gradient=False, judged=tuple(Facet)),
    State.ABSENT: Outcome(verdict=Verdict.ABSENT, gradient=False),
    State.FAILS: None,
    NOT_KNOWN: None,
}
_WORKS_IN_FORMAT_1 = Outcome(
    verdict=Verdict.PASS, returned=True, gradient=None, judged=(Facet.RESULT, Facet.SHAPE, Facet.DTYPE)
)


class Side(ABC):
    """One release in a comparison, with what is known of its findings and of how its cases ended."""

    release: str
    platform: Platform | None
    env: Mapping[str, str]  # what --env set
    findings: Mapping[str, Finding]  # by cause, whichever release they affect
    causes: set[str]  # those that this release has
    intermittent: set[str]  # those that come and go on this release
    ever_intermittent: set[str]  # those that come and go on this or another release
    lucky: Collection[str] = ()  # those that come and go, and that this release was spared by chance

    @abstractmethod
    def marks(self, op: str, matrix: ResultMatrix) -> str:
        """This side's mark for each case of `matrix`, which may belong to another run."""

    @abstractmethod
    def outcomes(self, op: str) -> Mapping[str, Outcome | None]:
        """By mark, for the cases that were tried. It is None where this side does not know the outcome."""

    @abstractmethod
    def examples(self, op: str, matrix: ResultMatrix) -> Mapping[int, str]:
        """The text of some cases of `matrix`, by position."""

    @abstractmethod
    def releases(self) -> Sequence[str]:
        """All those that its findings speak of."""

    def wording(self, finding: Finding) -> tuple[str, str]:
        """The dated title of an intended change, and what it did to its witness."""
        if finding.id not in self._wordings:
            releases = self.releases()
            self._wordings[finding.id] = dated_title(finding, releases), before_and_after(finding, releases)
        return self._wordings[finding.id]

    @cached_property
    def _wordings(self) -> dict[str, tuple[str, str]]:
        return {}

    def is_intended(self, cause: str) -> bool:
        return cause in self.findings and self.findings[cause].kind == "change"


class RunSide(Side):
    """A release as a run recorded it, with the whole outcome of every case."""

    def __init__(self, run: Run, release: str) -> None:
        self.run = run
        self.release = release
        self.platform = run.environment_of(release)
        self.env = run.settings.env
        self._outcomes: dict[str, Mapping[str, Outcome]] = {}
        own = [finding for finding in run.findings if release in finding.affected]
        self.findings_by_id = {finding.id: finding for finding in run.findings}
        # A cause may have several findings. The first one that affects this release speaks for it.
        self.findings = {finding.cause: finding for finding in reversed([*own, *run.findings])}
        self.shared_causes = {finding.cause for finding in run.findings if finding.id != finding.cause}
        self.causes = {finding.cause for finding in own}
        self.causes_by_environment = defaultdict(set)
        for finding in run.findings:
            self.causes_by_environment[finding.environment].add(finding.cause)
        self.intermittent = {finding.cause for finding in own if finding.observations[release].intermittent}
        self.ever_intermittent = {
            finding.cause
            for finding in own
            if any(observation.intermittent for observation in finding.observations.values())
        }
        self.lucky = {
            finding.cause
            for finding in run.findings
            if finding.intermittent and release in whole_range(finding, run.release_names).lucky
        }

    def releases(self) -> Sequence[str]:
        return self.run.release_names

    def marks(self, op: str, matrix: ResultMatrix) -> str:
        own = self.run.coverage.get(op)
        if own is None or self.release not in own.results:
            return NOT_SHARED * matrix.size
        if own.keys == matrix.keys:
            return own.results[self.release]
        mark_by_key = dict(zip(own.case_keys(), own.results[self.release], strict=True))
        return "".join(mark_by_key.get(key, NOT_SHARED) for key in matrix.case_keys())

    def outcomes(self, op: str) -> Mapping[str, Outcome]:
        if op not in self._outcomes:
            matrix = self.run.coverage.get(op, ResultMatrix(keys="", fixed=0))
            by_mark = {mark: matrix.outcome(mark) for mark in set(matrix.results.get(self.release, ""))}
            self._outcomes[op] = {
                mark: outcome for mark, outcome in by_mark.items() if outcome.verdict not in NOT_TRIED
            }
        return self._outcomes[op]

    def examples(self, op: str, matrix: ResultMatrix) -> Mapping[int, str]:
        own = self.run.coverage.get(op)
        if own is None:
            return {}
        if own.keys == matrix.keys:
            return own.examples
        own_keys = own.case_keys()
        text_by_key = {own_keys[position]: text for position, text in own.examples.items()}
        keys = enumerate(matrix.case_keys())
        return {position: text_by_key[key] for position, key in keys if key in text_by_key}


class BaselineSide(Side):
    """A release as a baseline file keeps it, which is a coarser old side than a run.

    It knows only the fixed cases. Of one that failed it knows only that, and which causes the op had.
    """

    def __init__(self, baseline: ReleaseBaseline, release: str) -> None:
        self.baseline = baseline
        self.release = release
        self.platform = baseline.platform
        self.env = {}
        self.findings = {}
        self.causes = set(baseline.findings)
        self.intermittent = self.ever_intermittent = set(baseline.intermittent)
        self.causes_by_op: dict[str, list[str]] = defaultdict(list)
        for cause, ops in baseline.findings.items():
            for op in ops.split():
                self.causes_by_op[op].append(cause)

    def releases(self) -> Sequence[str]:
        return [self.release]

    def marks(self, op: str, matrix: ResultMatrix) -> str:
        return self.baseline.states(op, matrix).ljust(matrix.size, NOT_KNOWN)

    def outcomes(self, op: str) -> Mapping[str, Outcome | None]:
        # A baseline of format 1 has no platform, and does not say which cases had a gradient.
        if not self.platform:
            return {**_BASELINE_OUTCOMES, State.WORKS: _WORKS_IN_FORMAT_1}
        return _BASELINE_OUTCOMES

    def examples(self, op: str, matrix: ResultMatrix) -> Mapping[int, str]:
        return {}


@dataclass(slots=True, eq=False)
class CaseGroup:
    """The cases of one op that ended as `old` on the old release and as `new` on the new one.

    `old` is None where a baseline file says only that they failed, or does not know them.
    """

    op: str
    old_mark: str
    new_mark: str
    old: Outcome | None
    new: Outcome
    cases: int
    example: str
    message: str  # with which the new release refuses the example, or else what it said
    replay: Replay | None = None  # what the gate found when it ran them again

    @property
    def old_state(self) -> State | None:
        """None if the old side does not know these cases."""
        if self.old:
            return state_of(self.old)
        return None if self.old_mark == NOT_KNOWN else State(self.old_mark)

    @property
    def is_worse(self) -> bool:
        """Whether the two sides alone show that the cases were fine and no longer are."""
        old_state = self.old_state
        return old_state is not None and is_worse(old_state, self.new)

    @property
    def is_regression(self) -> bool:
        return self.replay is not None and self.replay.result == "regression"


class SharedCases(NamedTuple):
    """The cases of one op that both releases tried."""

    total: int
    groups: Sequence[CaseGroup]  # of those that may matter


def shared_cases(op: str, old: Side, new: RunSide, replays: Sequence[Replay]) -> SharedCases:
    """Groups the cases of `op` by how they ended. Those of each replay are a group of their own."""
    matrix = new.run.coverage[op]
    old_marks, new_marks = old.marks(op, matrix), new.marks(op, matrix)
    shared = _group(op, old, new, old_marks, new_marks)
    if not replays:
        return shared

    groups = {(group.old_mark, group.new_mark): group for group in shared.groups}
    replayed = []
    for replay in replays:
        positions = [position for position in replay.positions if 0 <= position < matrix.size]
        replayed_marks = Counter((old_marks[position], new_marks[position]) for position in positions)
        for marks, cases in replayed_marks.items():
            if group := groups.get(marks):
                group.cases -= cases
                example = replay.example or group.example
                replayed.append(replace(group, cases=cases, example=example, replay=replay))
    not_replayed = [group for group in groups.values() if group.cases > 0]
    return SharedCases(shared.total, not_replayed + replayed)


def positions_of(group: CaseGroup, old: Side, new: RunSide) -> list[int]:
    """Where the cases that ended like those of the group are among their op's cases in the new run."""
    matrix = new.run.coverage[group.op]
    pairs = zip(old.marks(group.op, matrix), new.marks(group.op, matrix), strict=True)
    return [position for position, marks in enumerate(pairs) if marks == (group.old_mark, group.new_mark)]


def _group(op: str, old: Side, new: RunSide, old_marks: str, new_marks: str) -> SharedCases:
    matrix = new.run.coverage[op]
    old_outcomes, new_outcomes = old.outcomes(op), new.outcomes(op)
    examples = {**matrix.examples, **old.examples(op, matrix)}
    backwards = sorted(
        examples, key=matrix.example_order, reverse=True
    )  # The first of a group stands for it.
    positions = {(old_marks[position], new_marks[position]): position for position in backwards}

    total = 0
    groups = []
    for (old_mark, new_mark), cases in Counter(zip(old_marks, new_marks, strict=True)).items():
        if old_mark in old_outcomes and new_mark in new_outcomes:
            total += cases
            old_outcome, new_outcome = old_outcomes[old_mark], new_outcomes[new_mark]
            if old_outcome is None or may_matter(old_outcome, new_outcome):
                position = positions.get((old_mark, new_mark), -1)
                example, message = examples.get(position, ""), matrix.whole_message(position, new_outcome)
                groups.append(
                    CaseGroup(op, old_mark, new_mark, old_outcome, new_outcome, cases, example, message)
                )
    return SharedCases(total, groups)


def may_matter(old: Outcome, new: Outcome) -> bool:
    """Most cases fail on neither side, and end the same or had no result to lose. Leaving them out saves time."""
    if old.blames or new.blames or NO_PROCESSOR_SUPPORT in (old.reason, new.reason):
        return True
    return old.returned and old is not new
