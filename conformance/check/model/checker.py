"""Finds inputs that a model takes, runs it in each setup, and holds the results against those of one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

from tqdm import tqdm

from conformance.check.model.results import CheckedModel, Setup
from conformance.check.model.samples import Feeder, Guess, Sample, nudged
from conformance.errors import ConformanceError
from conformance.judge.model_outputs import Agreement, Comparison, compare, has_numbers
from conformance.judge.model_verdicts import ModelResult, ModelVerdict
from conformance.reference.dtypes import DType
from conformance.releases.select import Release
from conformance.run.client import Worker
from conformance.run.model_calls import Attempt, confirmed
from conformance.worker.protocol import Call, Limits, Packed, pack
from conformance.worker.saved_models import predict

_FORMAT_NOTE = (
    "Releases before 3.0 cannot read a .json model. To deploy on them, export a .pdmodel from one of them."
)


class _Expected(NamedTuple):
    """The outputs for one sample, and those of further runs, which show how steady they are."""

    outputs: Sequence[Packed]
    repeats: list[Sequence[Packed]]
    nudged: list[Sequence[Packed]]

    def compare(self, position: int, observed: Packed, precision: DType) -> Comparison:
        repeats = [outputs[position] for outputs in self.repeats]
        moved = [outputs[position] for outputs in self.nudged]
        return compare(self.outputs[position], observed, precision, repeats, moved)


class _Basis(NamedTuple):
    """The results that all others are held against."""

    setup: Setup
    guess: Guess
    expected: list[_Expected]  # for each sample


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
            if attempt.fails_to_load or (attempt.failure and attempt.failure.verdict is ModelVerdict.HANG):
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
        if attempt.failure and attempt.failure.verdict is ModelVerdict.REFUSED:
            self._notes.append(
                f"A second sample was left out, since {setup} refuses it while {attempt.failure.detail}"
            )
            guess = guess._replace(samples=guess.samples[: len(attempt.outputs)])
        samples = guess.samples[: len(attempt.outputs)]
        precision = self.feeder.model.precision
        repeats = [self._attempt(worker, onednn, [sample, sample]).outputs for sample in samples]
        moved = [self._attempt(worker, onednn, nudged(sample, precision)).outputs for sample in samples]
        return _Basis(setup, guess, list(map(_Expected, attempt.outputs, repeats, moved)))

    def _results_on(self, release: Release, guess: Guess, basis: _Basis | None) -> dict[Setup, ModelResult]:
        setups = [Setup(release.name, onednn) for onednn in (False, True)]
        try:
            with self._worker(release) as worker:
                return {
                    setup: confirmed(partial(self._result, worker, setup, guess, basis)) for setup in setups
                }
        except ConformanceError as error:
            return dict.fromkeys(setups, ModelResult(ModelVerdict.ERROR, str(error)))

    def _result(self, worker: Worker, setup: Setup, guess: Guess, basis: _Basis | None) -> ModelResult:
        attempt = self._attempt(worker, setup.onednn, guess.samples)
        if attempt.failure:
            return attempt.failure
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

    def _comparisons(self, attempt: Attempt, basis: _Basis) -> Iterator[Comparison]:
        """One for each output of each sample."""
        for number, (expected, observed) in enumerate(zip(basis.expected, attempt.outputs, strict=False)):
            if len(observed) != len(expected.outputs):
                yield Comparison(
                    Agreement.DIFFERS, f"{len(observed)} outputs and not {len(expected.outputs)}"
                )
                continue
            of_sample = " of the second sample" if number else ""
            for position, output in enumerate(observed):
                agreement, detail = expected.compare(position, output, self.feeder.model.precision)
                yield Comparison(agreement, f"output {position}{of_sample} {detail}")

    def _attempt(self, worker: Worker, onednn: bool, samples: Sequence[Sample]) -> Attempt:
        packed = [{name: pack(array) for name, array in sample.items()} for sample in samples]
        limits = Limits(self.timeout, self.timeout)
        return Attempt.of(worker, Call(predict, (self.feeder.model.files, onednn, packed), limits))

    @contextmanager
    def _worker(self, release: Release) -> Iterator[Worker]:
        with release.in_use() as python, Worker(python, env=self.env) as worker:
            yield worker
