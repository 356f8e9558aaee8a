"""Finds inputs that a model takes, runs it in each setup, and holds the results against those of one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

from tqdm import tqdm

from conformance.check.model.agreement import Agreement, Comparison, compare, has_numbers
from conformance.check.model.results import CheckedModel, ModelResult, ModelVerdict, Setup
from conformance.check.model.samples import Feeder, Guess, Sample, nudged
from conformance.errors import ConformanceError
from conformance.judge.refusals import normalize_message
from conformance.releases.select import Release
from conformance.run.client import Worker
from conformance.worker.protocol import HANG, Call, Limits, Packed, Report, Stage, pack
from conformance.worker.saved_models import predict

_NO_PREDICTOR = "No module named 'paddle.inference'"
_FORMAT_NOTE = (
    "Releases before 3.0 cannot read a .json model. To deploy on them, export a .pdmodel from one of them."
)


class _Attempt(NamedTuple):
    """What one Predictor did with some samples."""

    outputs: list[Sequence[Packed]]  # for each sample that it finished
    failure: Report | None

    @property
    def fails_to_load(self) -> bool:
        return self.failure is not None and self.failure.stage is Stage.INPUTS


class _Basis(NamedTuple):
    """The results that all others are held against."""

    setup: Setup
    guess: Guess
    outputs: list[Sequence[Packed]]  # for each sample
    wobbles: list[list[Sequence[Packed]]]  # for each sample, the outputs of each repetition and nudge


@dataclass
class ModelChecker:
    """Carries out `conformance check MODEL`."""

    feeder: Feeder
    releases: Sequence[Release]
    timeout: float  # in seconds, for each Predictor
    env: Mapping[str, str] = field(default_factory=dict)
    jobs: int = 1
    _notes: list[str] = field(default_factory=list)

    def check(self) -> CheckedModel:
        first_guess = next(self.feeder.guesses())
        self._notes = self.feeder.caveats()
        basis = self._find_basis(onednn=False) or self._find_basis(onednn=True)
        guess = basis.guess if basis else first_guess
        results: dict[Setup, ModelResult] = {}
        with ThreadPool(self.jobs) as pool:
            by_release = pool.imap(lambda release: self._results_on(release, guess, basis), self.releases)
            for found in tqdm(
                by_release, total=len(self.releases), unit="release", leave=False, disable=None
            ):
                results |= found
        model = self.feeder.model
        if model.path.suffix == ".json" and any(release.name.startswith("2.") for release in self.releases):
            self._notes.append(_FORMAT_NOTE)
        return CheckedModel(model, guess, basis.setup if basis else None, results, self._notes)

    def _find_basis(self, onednn: bool) -> _Basis | None:
        """The newest release checks its inputs best, so it is asked first which guess is valid."""
        for release in reversed(self.releases):
            # A release that does not start gets its verdict later.
            with suppress(ConformanceError), self._worker(release) as worker:
                if basis := self._basis_on(worker, onednn):
                    return basis
        return None

    def _basis_on(self, worker: Worker, onednn: bool) -> _Basis | None:
        """Takes the first guess that gives numbers, or else the first that runs at all."""
        runnable = []
        for guess in self.feeder.guesses():
            attempt = self._attempt(worker, onednn, guess.samples)
            if attempt.fails_to_load or (attempt.failure and attempt.failure.death == HANG):
                break
            if attempt.outputs and has_numbers(attempt.outputs[0]):
                runnable = [(guess, attempt)]
                break
            if attempt.outputs and not runnable:
                runnable = [(guess, attempt)]
        if not runnable:
            return None
        [(guess, attempt)] = runnable
        setup = Setup(worker.name, onednn)
        if attempt.failure and attempt.failure.error:
            self._notes.append(
                f"A second sample was left out, since {setup} takes it for invalid:"
                f" {self._failure(attempt, guess.samples).detail}"
            )
            guess = guess._replace(samples=guess.samples[: len(attempt.outputs)])
        precision = self.feeder.model.precision
        wobbles = [
            self._attempt(worker, onednn, [sample, sample, *nudged(sample, precision)]).outputs
            for sample in guess.samples[: len(attempt.outputs)]
        ]
        return _Basis(setup, guess, attempt.outputs, wobbles)

    def _results_on(self, release: Release, guess: Guess, basis: _Basis | None) -> dict[Setup, ModelResult]:
        setups = [Setup(release.name, onednn) for onednn in (False, True)]
        try:
            with self._worker(release) as worker:
                return {setup: self._confirmed(worker, setup, guess, basis) for setup in setups}
        except ConformanceError as error:
            return dict.fromkeys(setups, ModelResult(ModelVerdict.ERROR, str(error)))

    def _confirmed(self, worker: Worker, setup: Setup, guess: Guess, basis: _Basis | None) -> ModelResult:
        """A crash or a difference must show again in a fresh process."""
        result = self._result(worker, setup, guess, basis)
        if result.verdict not in (ModelVerdict.CRASH, ModelVerdict.DIFFERS):
            return result
        for _ in range(2):
            if self._result(worker, setup, guess, basis).verdict is result.verdict:
                return result
        return ModelResult(ModelVerdict.UNSPECIFIED, f"only one of three runs gave this: {result.detail}")

    def _result(self, worker: Worker, setup: Setup, guess: Guess, basis: _Basis | None) -> ModelResult:
        attempt = self._attempt(worker, setup.onednn, guess.samples)
        if attempt.failure:
            return self._failure(attempt, guess.samples)
        if not basis:
            return ModelResult(ModelVerdict.UNSPECIFIED, "the model runs only by chance")
        if setup == basis.setup:
            return ModelResult(ModelVerdict.BASIS, "the others are compared with this")
        comparisons = list(self._comparisons(attempt, basis))
        details: dict[Agreement, str] = {}
        for comparison in comparisons:
            details.setdefault(comparison.agreement, comparison.detail)
        if Agreement.DIFFERS in details:
            return ModelResult(ModelVerdict.DIFFERS, details[Agreement.DIFFERS])
        if Agreement.AGREES not in details:
            return ModelResult(ModelVerdict.UNSPECIFIED, details[Agreement.OPEN])
        if Agreement.OPEN in details:
            return ModelResult(ModelVerdict.AGREES, f"left out: {details[Agreement.OPEN]}")
        return ModelResult(ModelVerdict.AGREES)

    def _comparisons(self, attempt: _Attempt, basis: _Basis) -> Iterator[Comparison]:
        """One for each output of each sample."""
        by_sample = zip(basis.outputs, attempt.outputs, basis.wobbles, strict=False)
        for number, (expected, observed, wobbles) in enumerate(by_sample):
            if len(observed) != len(expected):
                yield Comparison(Agreement.DIFFERS, f"{len(observed)} outputs and not {len(expected)}")
                continue
            for position, output in enumerate(observed):
                moved = [outputs[position] for outputs in wobbles]
                agreement, detail = compare(expected[position], output, self.feeder.model.precision, moved)
                yield Comparison(
                    agreement, f"output {position}{' of the second sample' if number else ''} {detail}"
                )

    def _attempt(self, worker: Worker, onednn: bool, samples: Sequence[Sample]) -> _Attempt:
        packed = [{name: pack(array) for name, array in sample.items()} for sample in samples]
        limits = Limits(self.timeout, self.timeout)
        reports = worker.call(Call(predict, (self.feeder.model.files, onednn, packed), limits))
        failures = [report for report in reports if report.error or report.death]
        outputs = [
            report.outputs for report in reports if report.outputs is not None and report not in failures
        ]
        return _Attempt(outputs, failures[0] if failures else None)

    def _failure(self, attempt: _Attempt, samples: Sequence[Sample]) -> ModelResult:
        report = attempt.failure
        assert report
        if _NO_PREDICTOR in report.error:
            return ModelResult(ModelVerdict.SKIPPED, "paddle.inference came with 2.0")
        if report.stage is Stage.WORKER:
            return ModelResult(ModelVerdict.ERROR, report.error)
        when = "loading"
        if not attempt.fails_to_load:
            when = "running the second sample" if 0 < len(attempt.outputs) < len(samples) else "running"
        if report.death == HANG:
            return ModelResult(ModelVerdict.HANG, f"{when}: no end within {self.timeout:g} s (see --timeout)")
        if report.death:
            return ModelResult(ModelVerdict.CRASH, f"{when}: {report.death}")
        return ModelResult(ModelVerdict.REFUSED, f"{when}: {normalize_message(report.error)}")

    @contextmanager
    def _worker(self, release: Release) -> Iterator[Worker]:
        with release.in_use() as python, Worker(python, env=self.env) as worker:
            yield worker
