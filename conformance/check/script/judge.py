"""The verdict on one release's runs of a script, against the reference's."""

import os
import re
from functools import cached_property

from conformance.check.script.agreement import (
    ScriptRuns,
    left_out_note,
    numpy_difference,
    precision_of_inputs,
    vacuous_reason,
)
from conformance.check.script.bound import judge_numbers
from conformance.check.script.result import KILLED, NOT_RUN, TIMED_OUT, ScriptResult
from conformance.check.script.runner import ScriptRunner
from conformance.check.script.sampler import Sampler
from conformance.check.script.source import branches_on_version, named_dtypes
from conformance.check.script.stdout import Stdout, steady_parts
from conformance.judge.exceptions import judge_lack, judge_refusal, symptom_of_death
from conformance.judge.tolerance import NO_USEFUL_BOUND, coarsest_float
from conformance.judge.verdicts import Verdict
from conformance.reference.dtypes import DType
from conformance.worker import processor
from conformance.worker.protocol import HANG
from conformance.worker.script import NATIVE_EXIT

_DEATHS = {TIMED_OUT, KILLED, NATIVE_EXIT}
_SYNTAX_ERRORS = {"SyntaxError", "IndentationError", "TabError"}
_FAULTS_OF_THE_SCRIPT = {"NameError", "FileNotFoundError"}  # unless it finishes on another release
_FROM_A_KERNEL = re.compile(r"\(at \S+:\d+\)|<built-in function")


class ScriptJudge:
    """Runs a script on the reference, and holds one release at a time against that.

    The reference's first run gives the expected result. Further runs are made only when a release differs from
    it: one with a distorted clock, to learn what varies by itself, and samples, to learn what else is valid.
    """

    def __init__(self, runner: ScriptRunner, source: str, skip_reason: str = "") -> None:
        """With a `skip_reason`, the reference does not run at all."""
        self._runner = runner
        self._source = source
        not_run = ScriptResult(Stdout(""), NOT_RUN, skip_reason=skip_reason) if skip_reason else None
        self._reference = ScriptRuns("the reference", runner.on_reference, not_run)
        self._samplers: dict[DType, Sampler] = {}
        self.expected = self._reference.first
        self.notes: list[str] = []
        self.blames_numpy = False  # whether a release got other inputs from its NumPy

    @property
    def skip_reason(self) -> str:
        """Why the reference does not judge this script. It is empty if the reference does."""
        if self.expected.skip_reason or self.expected.error in ("", "InvalidArgument"):
            return self.expected.skip_reason
        return self.expected.outcome

    @cached_property
    def precision(self) -> DType:
        """The coarsest float dtype among the tensors of the reference's run."""
        return coarsest_float(self._dtypes)

    def verdict(self, runs: ScriptRuns, some_release_finishes: bool) -> Verdict:
        result = runs.first
        if result.error in _DEATHS:
            return self._judge_death(result, some_release_finishes)
        if result.error == NOT_RUN or result.error in _SYNTAX_ERRORS:
            return Verdict.ERROR
        if result.error in _FAULTS_OF_THE_SCRIPT:
            return Verdict.UNSPECIFIED if some_release_finishes else Verdict.ERROR
        if lack := self._judge_lack(result):
            return lack
        if self.skip_reason:
            return Verdict.UNSPECIFIED if result.finished or some_release_finishes else Verdict.ERROR
        return self._confirmed_verdict(runs)

    @cached_property
    def _dtypes(self) -> set[DType]:
        used = set(map(DType, self.expected.tensor_dtypes))
        if self.expected.finished and not self.skip_reason:
            return used
        # The releases run code that the reference did not. It may use the default dtype, or any that is named.
        return used | {DType.float32} | named_dtypes(self._source)

    def _judge_death(self, result: ScriptResult, some_release_finishes: bool) -> Verdict:
        """Unlike a call, a script can die by its own doing."""
        if result.error == TIMED_OUT:
            is_just_slow = not (some_release_finishes or self.expected.finished)
            return Verdict.ERROR if is_just_slow else symptom_of_death(HANG)
        is_killed_from_outside = result.message == "SIGKILL"  # as when memory runs out
        if is_killed_from_outside or result.outcome == self.expected.outcome:
            return Verdict.ERROR
        return symptom_of_death(result.message)

    def _judge_lack(self, result: ScriptResult) -> Verdict | None:
        if result.finished:
            return None
        # A call imports nothing. A repro of version 0.1.0 exits with 77 where the release lacks what it needs.
        if (result.failed_import or "").startswith("paddle.") or result.outcome == "exits with 77":
            return Verdict.ABSENT
        if result.failed_import == "paddle" and result.message.startswith("cannot import name"):
            return Verdict.ABSENT
        lack = judge_lack(
            result.exception,
            valid_input=self.expected.finished,
            uses_bfloat16=DType.bfloat16 in self._dtypes,
            processor=processor.features({**os.environ, **self._runner.script.env}),
        )
        return lack.verdict if lack else None

    def _confirmed_verdict(self, runs: ScriptRuns) -> Verdict:
        """A symptom stands only if NumPy does not explain it, and a fresh process shows it again."""
        verdict = self._judge_run(runs.first, self.precision)
        if not verdict.is_symptom:
            return verdict
        precision = precision_of_inputs(runs, self._reference, self.precision)
        if note := numpy_difference(runs, self._reference):
            self.notes.append(note)
            self.blames_numpy = True
            verdict = self._judge_run(runs.first, precision, compare_dtypes=False)
            return Verdict.UNSPECIFIED if verdict.is_symptom else verdict
        if precision is not self.precision:
            verdict = self._judge_run(runs.first, precision)
        if verdict.is_symptom and not self._judge_run(runs.second(), precision).is_symptom:
            return Verdict.UNSPECIFIED
        return verdict

    def _judge_run(self, result: ScriptResult, precision: DType, compare_dtypes: bool = True) -> Verdict:
        sampler = self._samplers.setdefault(precision, Sampler(self._runner, self._reference, precision))
        verdict = self._judge_ending(result)
        if verdict is Verdict.PASS:
            return self._judge_stdout(result.stdout, sampler, compare_dtypes)
        return Verdict.UNSPECIFIED if verdict.is_symptom and not sampler.is_steady else verdict

    def _judge_ending(self, result: ScriptResult) -> Verdict:
        """Goes by how the two runs end, whatever they print."""
        is_valid = self.expected.finished
        if result.finished:
            return Verdict.PASS if is_valid else Verdict.ACCEPTS_INVALID
        if result.fails_own_check:
            return Verdict.WRONG_VALUE if is_valid else Verdict.UNSPECIFIED
        if is_valid:  # An older Python may raise too.
            is_refusal = result.passed_through_paddle or bool(_FROM_A_KERNEL.search(result.message))
        else:  # Lines run in any order, so an exception on another one tells nothing of the invalid line.
            is_refusal = result.line == self.expected.line
        if not is_refusal:
            return Verdict.UNSPECIFIED
        judgement = judge_refusal(result.exception, valid_input=is_valid, may_refuse=self.expected.may_refuse)
        return judgement.verdict

    def _judge_stdout(self, observed: Stdout, sampler: Sampler, compare_dtypes: bool) -> Verdict:
        expected = self.expected.stdout
        if not _passes_without_samples(expected, observed, sampler.precision):
            self._reference.second()
            expected, observed = steady_parts(self._reference.stdouts, [observed])
            self.notes.append(left_out_note(expected))
        if not compare_dtypes:
            expected, observed = expected.without_dtypes(), observed.without_dtypes()
        if not _passes_without_samples(expected, observed, sampler.precision):
            verdict = self._judge_difference(expected, observed, sampler)
            if verdict is not Verdict.PASS:
                return verdict
        proves_nothing = self.expected.finished and vacuous_reason(expected, self._source)
        return Verdict.UNSPECIFIED if proves_nothing else Verdict.PASS

    def _judge_difference(self, expected: Stdout, observed: Stdout, sampler: Sampler) -> Verdict:
        if branches_on_version(self._source):
            return Verdict.UNSPECIFIED
        if expected.words != observed.words:
            verdict = expected.symptom(observed, self._source)
            return verdict if verdict.is_symptom and sampler.is_steady else Verdict.UNSPECIFIED
        verdict = judge_numbers(expected, observed, sampler.precision, sampler.samples(expected))
        if verdict is Verdict.UNSPECIFIED:
            self.notes.append(f"A number differs from the reference's, but it has {NO_USEFUL_BOUND}.")
        return verdict


def _passes_without_samples(expected: Stdout, observed: Stdout, precision: DType) -> bool:
    return expected.words == observed.words and judge_numbers(expected, observed, precision) is Verdict.PASS
