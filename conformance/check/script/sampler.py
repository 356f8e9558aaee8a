"""Runs a script on the reference again and again, to learn what else a right Paddle might print."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from conformance.check.script.agreement import ScriptRuns
from conformance.check.script.bound import Sample
from conformance.check.script.result import ScriptResult
from conformance.check.script.runner import ScriptRunner
from conformance.check.script.stdout import Stdout, steady_parts
from conformance.judge.tolerance import SAMPLES
from conformance.reference.dtypes import DType
from conformance.worker.script import PLAIN


class _SampleRuns(NamedTuple):
    exact: ScriptResult
    noisy: ScriptResult


class Sampler:
    """The samples of a script at one precision. Each is made when it is first asked for, and then kept.

    As for a call, a sample is a run under another interpretation of the contract, with rounding errors. If the
    interpretation changed anything, there is a second run without them, to tell the two effects apart.
    """

    def __init__(self, runner: ScriptRunner, reference: ScriptRuns, precision: DType) -> None:
        self.precision = precision
        self._runner = runner
        self._reference = reference
        self._runs: dict[int, _SampleRuns] = {}  # by the number of the interpretation

    @cached_property
    def is_steady(self) -> bool:
        """Whether the clock, rounding and ties change nothing but numbers in what the script does."""
        self._reference.second()
        expected, _ = steady_parts(self._reference.stdouts, [self._reference.first.stdout])
        return self._reference.ends_alike and all(sample is not None for sample in self.samples(expected))

    def samples(self, expected: Stdout) -> Iterator[Sample | None]:
        """Yields samples with the gaps of `expected`, and stops with None at one that took another way."""
        for interpretation in range(1, SAMPLES + 1):
            runs = self._run(interpretation)
            exact, noisy = (run.stdout.without(expected.gaps) for run in runs)
            ends_alike = all(run.error == self._reference.first.error for run in runs)
            if not (ends_alike and exact.words == noisy.words == expected.words):
                yield None
                return
            yield Sample(exact, noisy, runs.exact.has_open_elements, runs.exact.has_validators)

    def _run(self, interpretation: int) -> _SampleRuns:
        if interpretation not in self._runs:
            noisy = self._runner.on_reference(PLAIN, interpretation, noise=self.precision)
            exact = self._reference.first
            if noisy.made_choices:
                exact = self._runner.on_reference(PLAIN, interpretation)
            self._runs[interpretation] = _SampleRuns(exact, noisy)
        return self._runs[interpretation]
