"""Goes by how a script ends and what it prints: groups the releases by that, and concludes what it can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from operator import itemgetter

from conformance.check.results import Conclusion
from conformance.check.script import agreement
from conformance.check.script.agreement import Agreement, ScriptRuns, vacuous_reason
from conformance.check.script.judge import ScriptJudge
from conformance.check.script.result import CUT_OFF, TIMED_OUT
from conformance.check.script.source import asserts_something
from conformance.judge.verdicts import Verdict
from conformance.report.matrix import ranges

_NOTHING_TO_COMPARE_WITH = "the reference gives no verdict, and there is no other release to compare with"
_DRIFT = (
    "The numbers that the script prints after its first optimizer step differ between releases. That is put down to"
    " rounding that piles up, since the runs start alike and no call is wrong."
)


@dataclass
class ReleaseGroup:
    """Releases on which the script does the same. The fields are the keys of a group in JSON."""

    releases: list[str]
    verdict: Verdict
    outcome: str
    output: str


@dataclass
class CheckedOutput:
    """What follows from the endings and the outputs alone."""

    reference: ReleaseGroup  # It has no releases.
    groups: list[ReleaseGroup]
    conclusion: Conclusion
    is_silent: bool  # whether the status is 2 only for want of something to compare
    notes: list[str]  # on what was left out of the comparison


class OutputChecker:
    """Gets each release's verdict, and compares the releases with each other where that is not enough."""

    def __init__(self, judge: ScriptJudge, runs: Mapping[str, ScriptRuns], source: str) -> None:
        self.judge = judge
        self.source = source
        self.runs = runs
        self.some_release_finishes = any(own.first.finished for own in runs.values())
        self.cut_off = [name for name, own in runs.items() if own.first.error == CUT_OFF]
        # Those of the runs that finish can be costly, and wait for what the calls show.
        self.verdicts = {name: self._verdict(own) for name, own in runs.items() if not own.first.finished}
        self.notes: list[str] = []
        self.groups: list[ReleaseGroup] = []
        self._is_silent = False
        self._drifts_from: Mapping[str, int] = {}

    def check(
        self,
        is_settled: bool,
        symptoms: Mapping[str, Verdict],
        drifts_from: Mapping[str, int],
        overtaken: Sequence[str],
    ) -> CheckedOutput:
        """Takes in what the script's calls have shown.

        Args:
            is_settled: Whether they decide the exit status, so that further runs are not worth their time.
            symptoms: For each release with a wrong call, its symptom. Its output need not be judged.
            drifts_from: For each release, after how many bytes its output may differ by rounding alone.
            overtaken: The releases on which the script fails sooner than it is cut off on another.
        """
        self._drifts_from = drifts_from
        known = {**symptoms, **self.verdicts}
        self.verdicts = {name: known.get(name) or self._verdict(own) for name, own in self.runs.items()}
        self.notes += self.judge.notes
        for release, runs in self.runs.items():
            if group := self._group_for(release, may_rerun=not is_settled):
                group.releases.append(release)
            else:
                first = runs.first
                self.groups.append(
                    ReleaseGroup([release], self.verdicts[release], first.outcome, first.stdout.text)
                )
        if is_settled:
            conclusion = Conclusion(1, "a call is to blame")
        else:
            conclusion = self._conclusion_from_verdicts(overtaken) or self._conclusion_from_agreement()
        notes = [note for note in dict.fromkeys(self.notes) if note]
        return CheckedOutput(self._reference_group(), self.groups, conclusion, self._is_silent, notes)

    def _verdict(self, runs: ScriptRuns) -> Verdict:
        if runs.name in self.cut_off:
            return Verdict.UNSPECIFIED
        goes_on_elsewhere = bool(self.cut_off) and runs.first.error != TIMED_OUT
        return self.judge.verdict(runs, self.some_release_finishes or goes_on_elsewhere)

    def _reference_group(self) -> ReleaseGroup:
        if reason := self.judge.skip_reason:
            return ReleaseGroup([], Verdict.SKIPPED, f"does not judge this script: {reason}", "")
        return ReleaseGroup([], Verdict.PASS, self.judge.expected.outcome, self.judge.expected.stdout.text)

    def _group_for(self, release: str, may_rerun: bool) -> ReleaseGroup | None:
        """Returns the existing group that the release belongs to, if there is one."""
        runs, verdict = self.runs[release], self.verdicts[release]
        candidates = [
            group for group in self.groups if group.verdict is verdict and group.outcome == runs.first.outcome
        ]
        for group in candidates:
            if verdict is Verdict.PASS or release in self.cut_off:
                return group
            leader = self.runs[group.releases[0]]
            if not agreement.compare_so_far(leader, runs, self.source, self.judge.precision).difference:
                return group
        # Further runs are worth their time only where the exit status may depend on them.
        if may_rerun and verdict is Verdict.UNSPECIFIED and runs.first.finished:
            for group in candidates:
                compared = self._compare(group.releases[0], release)
                if not (compared.difference or compared.obstacle):
                    return group
        return None

    def _compare(self, one: str, other: str) -> Agreement:
        if self._only_drift_apart(one, other):
            self.notes.append(_DRIFT)
            return Agreement(obstacle="they print other numbers once they train", is_silent=True)
        compared = agreement.compare(self.runs[one], self.runs[other], self.source, self.judge.precision)
        self.notes.append(compared.note)
        return compared

    def _only_drift_apart(self, one: str, other: str) -> bool:
        """Whether the runs differ, but only in numbers that they print after the first step of an optimizer."""
        if not (self._drifts_from and self.runs[one].first.finished and self.runs[other].first.finished):
            return False
        first, second = self.runs[one].first.stdout, self.runs[other].first.stdout
        if first.words != second.words or not first.first_difference(second, self.judge.precision):
            return False
        early, also_early = first.up_to(self._drifts_from[one]), second.up_to(self._drifts_from[other])
        return not early.first_difference(also_early, self.judge.precision)

    def _conclusion_from_verdicts(self, overtaken: Sequence[str]) -> Conclusion | None:
        """Returns None if the verdicts alone do not settle the exit status."""
        if errors := [release for release, verdict in self.verdicts.items() if verdict is Verdict.ERROR]:
            where = self._describe(errors)
            return Conclusion(
                2, f"the script cannot run to its end on {where}, and nothing shows that Paddle is at fault"
            )
        for group in self.groups:
            if group.verdict.is_symptom:
                return Conclusion(1, f"{group.verdict} on {self._describe(group.releases)}")
        if self.cut_off and overtaken:
            goes_on, fails = self._describe(self.cut_off), self._describe(overtaken)
            return Conclusion(
                1, f"the releases disagree: the script goes on with {goes_on} and fails on {fails}"
            )
        if len(self.cut_off) == len(self.runs):
            self._is_silent = True
            return Conclusion(2, "the script was cut off, so its output was not compared")
        if not self.some_release_finishes:
            expected = self.judge.expected
            if not expected.finished and not self.judge.skip_reason:
                return Conclusion(2, f"the script is at fault: the contract forbids line {expected.line}")
            return Conclusion(2, "the script finishes on no release, so there is nothing to compare")
        if set(self.verdicts.values()) == {Verdict.PASS}:
            where = self._describe(list(self.runs))
            return Conclusion(0, f"the script does on {where} what it does on the reference")
        return None

    def _conclusion_from_agreement(self) -> Conclusion:
        if len(self.runs) == 1:
            [runs] = self.runs.values()
            if self.judge.skip_reason and asserts_something(self.source):
                return Conclusion(0, "the script's own assertions hold")
            reason = vacuous_reason(runs.first.stdout, self.source) or _NOTHING_TO_COMPARE_WITH
            self._is_silent = runs.first.finished and not self.judge.blames_numpy
            return Conclusion(2, f"nothing could be judged on {runs.name}: {reason}")
        obstacles = []
        for one, other in self._pairs_to_compare():
            compared = self._compare(one, other)
            if compared.difference:
                return Conclusion(1, f"the releases disagree: {compared.difference}")
            if compared.obstacle:
                obstacles.append(
                    (compared.is_silent, f"{one} and {other} could not be compared: {compared.obstacle}")
                )
        if obstacles:
            self._is_silent, reason = min(obstacles, key=itemgetter(0))
            return Conclusion(2, reason)
        return Conclusion(0, "the releases agree on the script's output, though they may be wrong alike")

    def _pairs_to_compare(self) -> list[tuple[str, str]]:
        """The first release of each group meets those of the other groups, and the unjudged ones of its own."""
        pairs = list(combinations([group.releases[0] for group in self.groups], 2))
        for group in self.groups:
            leader, *others = group.releases
            if group.verdict is not Verdict.PASS:
                pairs += [(leader, other) for other in others]
        return pairs

    def _describe(self, releases: Sequence[str]) -> str:
        return ranges(releases, list(self.runs))
