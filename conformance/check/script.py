"""Judges a user's script on each release, against the reference and against the other releases."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations

from tqdm import tqdm

from conformance.check.agreement import (
    Comparison,
    Side,
    compare,
    compare_runs,
    emptiness,
    left_out,
    numpy_difference,
)
from conformance.check.printout import Printout, steady_parts
from conformance.check.runner import KILLED, NOT_RUN, TIMED_OUT, Ending, Runner
from conformance.check.source import asserts_something, branches_on_version
from conformance.check.stand_in import precision
from conformance.files import read_source
from conformance.judge import refusals
from conformance.judge.verdicts import Verdict
from conformance.releases.select import Release
from conformance.report.matrix import ranges
from conformance.worker.script import ENDED, PLAIN

_SAMPLES = 6
_DOES_NOT_PARSE = {"SyntaxError", "IndentationError", "TabError"}
_FAULTS_OF_THE_SCRIPT = {"NameError", "FileNotFoundError"}  # unless it finishes on another release
_NOBODY_TO_ASK = "the reference gives no verdict, and there is no other release to compare with"
_FROM_A_KERNEL = re.compile(r"\(at \S+:\d+\)|<built-in function")


@dataclass
class Group:
    releases: list[str]
    verdict: Verdict
    ending: Ending

    @property
    def outcome(self) -> str:
        return (
            f"does not judge this script: {self.ending.doubt}" if self.ending.doubt else self.ending.outcome
        )

    @property
    def output(self) -> str:
        return self.ending.printout.text


@dataclass
class Assessment:
    reference: Group
    groups: list[Group]
    status: int
    reason: str  # for the status
    notes: list[str]


def check(runner: Runner, releases: Sequence[Release], jobs: int) -> Assessment:
    source = read_source(runner.path)

    def start(release: Release) -> Side:
        return Side(release.name, partial(runner.on_release, release))

    with runner.workspace(), ThreadPoolExecutor(jobs) as pool:
        try:
            started = pool.map(start, releases)
            sides = list(tqdm(started, total=len(releases), unit="release", leave=False, disable=None))
            return _Panel(_Judge(runner, source), sides).assessment()
        finally:
            runner.stop()
            pool.shutdown(cancel_futures=True)


class _Judge:
    """Holds one release at a time against the reference."""

    def __init__(self, runner: Runner, source: str) -> None:
        self.runner, self.source = runner, source
        self.reference = Side("the reference", runner.on_reference)
        self.right = self.reference.first
        self.notes: list[str] = []

    @property
    def doubt(self) -> str:
        """Why the reference does not judge this script, if it does not."""
        return self.right.doubt or (
            self.right.outcome if self.right.kind not in ("", "InvalidArgument") else ""
        )

    @property
    def answer(self) -> Group:
        """What the reference has to say."""
        if self.doubt:
            return Group([], Verdict.SKIPPED, Ending(Printout(""), doubt=self.doubt))
        return Group([], Verdict.PASS, self.right)

    def verdict(self, side: Side, some_release_finishes: bool) -> Verdict:
        ending, right = side.first, self.right
        if ending.kind == TIMED_OUT:  # If it does so everywhere, the script is simply slow.
            return Verdict.HANG if some_release_finishes or not right.kind else Verdict.ERROR
        if ending.kind in (KILLED, ENDED):  # SIGKILL comes from outside, as when memory runs out.
            is_not_paddles = ending.message == "SIGKILL" or ending.outcome == right.outcome
            return Verdict.ERROR if is_not_paddles else Verdict.CRASH
        if ending.kind == NOT_RUN or ending.kind in _DOES_NOT_PARSE:
            return Verdict.ERROR
        if ending.kind in _FAULTS_OF_THE_SCRIPT:
            return Verdict.UNSPECIFIED if some_release_finishes else Verdict.ERROR
        if (ending.module or "").startswith("paddle.") or ending.outcome == "exits with 77":
            return Verdict.ABSENT
        if ending.module == "paddle" and ending.message.startswith("cannot import name"):
            return Verdict.ABSENT
        if lack := refusals.classify_exception(f"{ending.kind}: {ending.message}", not right.kind):
            return lack
        if self.doubt:
            return Verdict.ERROR if ending.kind and not some_release_finishes else Verdict.UNSPECIFIED
        return self._confirmed(side)

    def _confirmed(self, side: Side) -> Verdict:
        """A symptom stands only if NumPy does not explain it, and a fresh process shows it again."""
        verdict = self._of_run(side.first)
        if not verdict.is_symptom:
            return verdict
        if note := numpy_difference(side, self.reference):
            self.notes.append(note)
            verdict = self._of_run(side.first, dtypes=False)
            return Verdict.UNSPECIFIED if verdict.is_symptom else verdict
        return verdict if self._of_run(side.second()).is_symptom else Verdict.UNSPECIFIED

    def _of_run(self, ending: Ending, dtypes: bool = True) -> Verdict:
        right = self.right
        both_refuse = right.kind and ending.kind and ending.line == right.line and not ending.fails_a_check
        if both_refuse or not (right.kind or ending.kind):
            return self._of_printout(ending.printout, dtypes)
        if not self._is_steady or not self.reference.ends_alike:
            return Verdict.UNSPECIFIED
        if (
            right.kind
        ):  # Lines run in any order, so only an orderly end proves that the refused one was passed.
            return Verdict.UNSPECIFIED if ending.kind else Verdict.ACCEPTS_INVALID
        if ending.fails_a_check:
            return Verdict.WRONG_VALUE
        by_paddle = ending.in_paddle or _FROM_A_KERNEL.search(ending.message)  # and not by an older Python
        return Verdict.REJECTS_VALID if by_paddle and not right.may_refuse else Verdict.UNSPECIFIED

    def _of_printout(self, printout: Printout, dtypes: bool) -> Verdict:
        right, dtype = self.right.printout, precision(self.source)
        if not right.is_like(printout, dtype):
            self.reference.second()
            right, printout = steady_parts(self.reference.printouts, [printout])
            self.notes.append(left_out(right))
        if not dtypes:
            right, printout = right.without_dtypes(), printout.without_dtypes()
        if not right.is_like(printout, dtype):
            if branches_on_version(self.source) or not self._is_steady:
                return Verdict.UNSPECIFIED
            samples = [sample.printout.without(right.gaps) for sample in self._samples]
            if not right.is_like(printout, dtype, samples):
                return right.symptom(printout, self.source)
        return Verdict.UNSPECIFIED if emptiness(right, self.source) and not self.right.kind else Verdict.PASS

    @cached_property
    def _samples(self) -> list[Ending]:
        return [self.runner.on_reference(PLAIN, number) for number in range(1, _SAMPLES + 1)]

    @cached_property
    def _is_steady(self) -> bool:
        """Whether rounding and ties change nothing but numbers in what the script does."""
        self.reference.second()
        right, _ = steady_parts(self.reference.printouts, [self.right.printout])
        return all(
            sample.kind == self.right.kind and sample.printout.without(right.gaps).words == right.words
            for sample in self._samples
        )


class _Panel:
    """Groups the releases by what came of the script, and draws the conclusion."""

    def __init__(self, judge: _Judge, sides: Sequence[Side]) -> None:
        self.judge, self.source = judge, judge.source
        self.sides = {side.name: side for side in sides}
        self.some_finish = any(not side.first.kind for side in sides)
        self.verdicts = {side.name: judge.verdict(side, self.some_finish) for side in sides}
        self.notes = list(judge.notes)
        self.groups: list[Group] = []
        for side in sides:
            if group := self._group_for(side):
                group.releases.append(side.name)
            else:
                self.groups.append(Group([side.name], self.verdicts[side.name], side.first))

    def assessment(self) -> Assessment:
        status, reason = self._failure() or self._agreement()
        notes = [note for note in dict.fromkeys(self.notes) if note]
        return Assessment(self.judge.answer, self.groups, status, reason, notes)

    def _group_for(self, side: Side) -> Group | None:
        verdict = self.verdicts[side.name]
        alike = [
            group for group in self.groups if (group.verdict, group.outcome) == (verdict, side.first.outcome)
        ]
        for group in alike:
            leader = self.sides[group.releases[0]]
            if verdict is Verdict.PASS or not compare_runs(leader, side, self.source).difference:
                return group
        # Further runs are worth their time only where the exit status may depend on them.
        if verdict is Verdict.UNSPECIFIED and not side.first.kind:
            for group in alike:
                found = self._compare(group.releases[0], side.name)
                if not (found.difference or found.obstacle):
                    return group
        return None

    def _compare(self, one: str, other: str) -> Comparison:
        found = compare(self.sides[one], self.sides[other], self.source)
        self.notes.append(found.note)
        return found

    def _failure(self) -> tuple[int, str] | None:
        """The status and its reason, where the verdicts alone settle them."""
        if errors := [name for name, verdict in self.verdicts.items() if verdict is Verdict.ERROR]:
            return (
                2,
                f"the script cannot run to its end on {self._names(errors)}, and nothing shows that Paddle is at fault",
            )
        for group in self.groups:
            if group.verdict.is_symptom:
                return 1, f"{group.verdict} on {self._names(group.releases)}"
        if not self.some_finish:
            if self.judge.right.kind and not self.judge.doubt:
                return 2, f"the script is at fault: the contract forbids line {self.judge.right.line}"
            return 2, "the script finishes on no release, so there is nothing to compare"
        return None

    def _agreement(self) -> tuple[int, str]:
        everywhere = self._names(list(self.sides))
        if set(self.verdicts.values()) == {Verdict.PASS}:
            return 0, f"the script does on {everywhere} what it does on the reference"
        if len(self.sides) == 1:
            if self.judge.doubt and asserts_something(self.source):
                return 0, "the script's own assertions hold, which is all that was checked"
            why = emptiness(self.groups[0].ending.printout, self.source) or _NOBODY_TO_ASK
            return 2, f"nothing could be judged on {everywhere}: {why}"
        pairs = list(combinations([group.releases[0] for group in self.groups], 2))
        for group in self.groups:
            if group.verdict is not Verdict.PASS:
                pairs += [(group.releases[0], name) for name in group.releases[1:]]
        obstacles = []
        for one, other in pairs:
            found = self._compare(one, other)
            if found.difference:
                return 1, f"the releases disagree: {found.difference}"
            if found.obstacle:
                obstacles.append(f"{one} and {other} could not be compared: {found.obstacle}")
        if obstacles:
            return 2, obstacles[0]
        return 0, "the releases agree with each other, which is all that was checked: they may be wrong alike"

    def _names(self, releases: Sequence[str]) -> str:
        return ranges(releases, list(self.sides))
