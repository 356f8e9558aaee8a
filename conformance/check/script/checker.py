"""Runs a script on each release, groups the releases by the outcome, and draws the conclusion."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from conformance.check.results import Conclusion
from conformance.check.script import agreement
from conformance.check.script.agreement import Agreement, ScriptRuns, vacuous_reason
from conformance.check.script.judge import ScriptJudge
from conformance.check.script.runner import Script, ScriptRunner
from conformance.check.script.source import asserts_something
from conformance.files import read_source
from conformance.judge.verdicts import Verdict
from conformance.releases.select import Release
from conformance.report.matrix import ranges

_NOTHING_TO_COMPARE_WITH = "the reference gives no verdict, and there is no other release to compare with"


@dataclass
class ReleaseGroup:
    """Releases on which the script does the same. The fields are the keys of a group in JSON."""

    releases: list[str]
    verdict: Verdict
    outcome: str
    output: str


@dataclass
class CheckedScript:
    """All that a check of a script found."""

    path: Path
    releases: list[str]
    reference: ReleaseGroup  # It has no releases.
    groups: list[ReleaseGroup]
    conclusion: Conclusion
    notes: list[str]  # on what was left out of the comparison
    missing_modules: list[str]


def check_script(script: Script, releases: Sequence[Release], jobs: int) -> CheckedScript:
    source = read_source(script.path)
    with (
        TemporaryDirectory(prefix="conformance-") as scratch,
        ThreadPoolExecutor(jobs) as pool,
        closing(ScriptRunner(script, Path(scratch))) as runner,
    ):

        def run_once(release: Release) -> ScriptRuns:
            return ScriptRuns(release.name, partial(runner.on_release, release))

        try:
            started = pool.map(run_once, releases)
            all_runs = list(tqdm(started, total=len(releases), unit="release", leave=False, disable=None))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return _ScriptChecker(ScriptJudge(runner, source), all_runs, source).result(script.path)


class _ScriptChecker:
    """Gets each release's verdict, and compares the releases with each other where that is not enough."""

    def __init__(self, judge: ScriptJudge, all_runs: Sequence[ScriptRuns], source: str) -> None:
        self.judge = judge
        self.source = source
        self.runs = {runs.name: runs for runs in all_runs}
        self.some_release_finishes = any(runs.first.finished for runs in all_runs)
        self.verdicts = {runs.name: judge.verdict(runs, self.some_release_finishes) for runs in all_runs}
        self.notes = list(judge.notes)
        self.groups: list[ReleaseGroup] = []
        for release, runs in self.runs.items():
            if group := self._group_for(release):
                group.releases.append(release)
            else:
                first = runs.first
                self.groups.append(
                    ReleaseGroup([release], self.verdicts[release], first.outcome, first.stdout.text)
                )

    def result(self, path: Path) -> CheckedScript:
        conclusion = self._conclusion_from_verdicts() or self._conclusion_from_agreement()
        return CheckedScript(
            path,
            releases=list(self.runs),
            reference=self._reference_group(),
            groups=self.groups,
            conclusion=conclusion,
            notes=[note for note in dict.fromkeys(self.notes) if note],
            missing_modules=sorted({runs.first.missing_module for runs in self.runs.values()} - {""}),
        )

    def _reference_group(self) -> ReleaseGroup:
        if reason := self.judge.skip_reason:
            return ReleaseGroup([], Verdict.SKIPPED, f"does not judge this script: {reason}", "")
        return ReleaseGroup([], Verdict.PASS, self.judge.expected.outcome, self.judge.expected.stdout.text)

    def _group_for(self, release: str) -> ReleaseGroup | None:
        """Returns the existing group that the release belongs to, if there is one."""
        runs, verdict = self.runs[release], self.verdicts[release]
        candidates = [
            group for group in self.groups if group.verdict is verdict and group.outcome == runs.first.outcome
        ]
        for group in candidates:
            if verdict is Verdict.PASS:
                return group
            leader = self.runs[group.releases[0]]
            if not agreement.compare_so_far(leader, runs, self.source, self.judge.precision).difference:
                return group
        # Further runs are worth their time only where the exit status may depend on them.
        if verdict is Verdict.UNSPECIFIED and runs.first.finished:
            for group in candidates:
                compared = self._compare(group.releases[0], release)
                if not (compared.difference or compared.obstacle):
                    return group
        return None

    def _compare(self, one: str, other: str) -> Agreement:
        compared = agreement.compare(self.runs[one], self.runs[other], self.source, self.judge.precision)
        self.notes.append(compared.note)
        return compared

    def _conclusion_from_verdicts(self) -> Conclusion | None:
        """Returns None if the verdicts alone do not settle the exit status."""
        if errors := [release for release, verdict in self.verdicts.items() if verdict is Verdict.ERROR]:
            where = self._describe(errors)
            return Conclusion(
                2, f"the script cannot run to its end on {where}, and nothing shows that Paddle is at fault"
            )
        for group in self.groups:
            if group.verdict.is_symptom:
                return Conclusion(1, f"{group.verdict} on {self._describe(group.releases)}")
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
                return Conclusion(0, "the script's own assertions hold, which is all that was checked")
            reason = vacuous_reason(runs.first.stdout, self.source) or _NOTHING_TO_COMPARE_WITH
            return Conclusion(2, f"nothing could be judged on {runs.name}: {reason}")
        obstacles = []
        for one, other in self._pairs_to_compare():
            compared = self._compare(one, other)
            if compared.difference:
                return Conclusion(1, f"the releases disagree: {compared.difference}")
            if compared.obstacle:
                obstacles.append(f"{one} and {other} could not be compared: {compared.obstacle}")
        if obstacles:
            return Conclusion(2, obstacles[0])
        return Conclusion(
            0, "the releases agree with each other, which is all that was checked: they may be wrong alike"
        )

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
