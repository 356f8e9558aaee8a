"""What the reference says about a case, and how far from that a valid answer may lie."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

import numpy as np

import conformance.reference
from conformance.generate.case import Case
from conformance.generate.inputs import Values
from conformance.generate.traits import traits_with_result
from conformance.judge.answer import Answer, distance, dtype_of, largest_finite
from conformance.judge.noise import Noisy, RoundingProbe
from conformance.judge.tolerance import NO_USEFUL_BOUND, SAMPLES, check_bound, coarsest_float, useful_share
from conformance.judge.verdicts import Facet, Judgement
from conformance.reference import contract
from conformance.reference.backend import NumPy, using
from conformance.reference.dtypes import FLOATS, INEXACT, DType
from conformance.worker.modes import execute, plainest
from conformance.worker.protocol import Packed, Report, describe_error, pack

_DEFAULT_BACKEND = NumPy()
_MOST_KEPT_ELEMENTS = 1000


class Comparison(NamedTuple):
    """How one tensor from a release stands to the reference's answer."""

    wrong: Values  # a mask of the elements that are not valid
    excuse: str = ""  # why the others are valid, if rounding alone does not explain them
    proven: bool = True  # whether the bound was tight enough to have caught an error


class Promised(NamedTuple):
    """The gradients that a release must give."""

    targets: list[int]  # the positions of the outputs that pass one back
    inputs: list[bool]  # for each input that asks for one


class Summary(NamedTuple):
    """The little about a reference answer that is needed for every case, even one whose verdict is known."""

    invalid_reason: str | None  # why the contract forbids the input
    reference_error: str | None  # a fault of the reference itself
    unspecified: str | None
    may_refuse: str | None
    traits: frozenset[str] | None = None  # None until they have been asked for


class Bounds(NamedTuple):
    """What sampling has found for one case."""

    complete: dict[int, Answer]  # the small answers that have all their samples, by position
    choices: set[str]  # the reasons for which other interpretations gave other answers


class _ReferenceRun:
    """One run of a case on the reference, under the usual interpretation and without rounding errors."""

    def __init__(self, case: Case, backend: NumPy, sampled: Mapping[int, Answer]) -> None:
        self.report = Report()
        invalid_reason = reference_error = None
        with using(backend), contract.interpretation() as self.interpretation:
            try:
                for report in _execute(case):
                    self.report = report
            except contract.InvalidArgument as refusal:
                invalid_reason = str(refusal)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                reference_error = f"the reference failed in {place.name}: {describe_error(error)}"
        self.summary = Summary(
            invalid_reason, reference_error, self.interpretation.unspecified, self.interpretation.may_refuse
        )
        self.outputs = [
            sampled.get(position) or Answer(packed)
            for position, packed in enumerate(self.report.outputs or ())
        ]
        self.grads = [
            sampled.get(position) or (Answer(packed) if packed else None)
            for position, packed in enumerate(self.report.grads or (), len(self.outputs))
        ]
        self.validators = {}
        if case.is_single_call and self.interpretation.validators:
            with using(backend):
                self.validators = dict(self._validated())

    def _validated(self) -> Iterator[tuple[Answer, contract.Validator]]:
        """Of several outputs, two may hold the same elements, so there the very tensor must have been returned."""
        for validator, (position, answer) in product(self.interpretation.validators, enumerate(self.outputs)):
            returned = self.interpretation.outputs[position : position + 1]
            is_that_output = len(self.outputs) == 1 or any(output is validator.output for output in returned)
            if is_that_output and pack(validator.output) == answer.packed:
                yield answer, validator


class Expected:
    """The reference's answer to one case: its outputs and gradients, or why the contract has none.

    It does not depend on any release. The reference runs only when something is asked of it. Error bounds take up
    to `max_samples` more runs, so they are worked out only when a result differs from the answer, and only as far as it
    takes to tell.
    """

    def __init__(self, case: Case, backend: NumPy | None = None, max_samples: int = SAMPLES) -> None:
        self.case = case
        self.max_samples = max_samples
        self.judgements: dict[bytes, Judgement] = {}  # of the reports seen so far, by their digests
        self.bounds = Bounds({}, set())  # Those of an earlier run may be assigned to it.
        self.backend = backend or _DEFAULT_BACKEND

    @cached_property
    def _run(self) -> _ReferenceRun:
        return _ReferenceRun(self.case, self.backend, self.bounds.complete)

    @cached_property
    def summary(self) -> Summary:
        """That of an earlier run may be assigned to it."""
        return self._run.summary

    @property
    def has_summary(self) -> bool:
        return "summary" in vars(self)

    @property
    def invalid_reason(self) -> str | None:
        return self.summary.invalid_reason

    @property
    def reference_error(self) -> str | None:
        return self.summary.reference_error

    @property
    def interpretation(self) -> contract.Interpretation:
        return self._run.interpretation

    @property
    def outputs(self) -> list[Answer]:
        return self._run.outputs

    @property
    def grads(self) -> list[Answer | None]:
        return self._run.grads

    @property
    def is_sequence(self) -> bool:
        return self._run.report.is_sequence

    @property
    def changed(self) -> list[str]:
        """The inputs that the op is meant to update."""
        return list(self._run.report.changed)

    @property
    def targets(self) -> list[int]:
        """The positions of the outputs that pass a gradient back."""
        return list(self._run.report.targets)

    @property
    def traits(self) -> frozenset[str]:
        traits = self.summary.traits
        if traits is None:
            shapes = [answer.packed.shape for answer in self.outputs]
            traits = traits_with_result(self.case, self.interpretation.traits, shapes, self.invalid_reason)
            self.summary = self.summary._replace(traits=traits)
        return traits

    @property
    def is_specified(self) -> bool:
        """Whether the contract asks for a result, and for nothing else."""
        summary = self.summary
        return not (
            summary.reference_error or summary.invalid_reason or summary.unspecified or summary.may_refuse
        )

    @property
    def is_all_open(self) -> bool:
        """Whether any value will do in each element of the result."""
        self.sample_fully(*self.outputs)
        return all(answer.tolerance.size and np.isinf(answer.tolerance).all() for answer in self.outputs)

    def traits_for(self, facet: Facet) -> frozenset[str]:
        return facet.relevant(self.traits)

    @cached_property
    def precision(self) -> DType:
        """The coarsest float dtype that the case involves."""
        of_inputs = [x.dtype for x in self.case.inputs.values()]
        return coarsest_float([*of_inputs, *(dtype_of(answer.packed) for answer in self.outputs)])

    @cached_property
    def all_finite(self) -> bool:
        """Whether no input and no output is NaN or infinite. Only then is there a gradient to judge."""
        arrays = [x.wide for x in self.case.inputs.values()] + [answer.values for answer in self.outputs]
        arrays.append(np.array(self.case.floats))
        return all(np.isfinite(array).all() for array in arrays if array.dtype.kind in "fc")

    def judges_sign(self, answer: Answer) -> bool:
        """Whether the sign of a zero in this output is specified."""
        return (
            self.interpretation.signed_zeros
            and dtype_of(answer.packed) in FLOATS
            and self.case.is_single_call
        )

    def has_validator(self, answer: Answer) -> bool:
        """Whether this output has too many valid answers to list, and so a test of its own."""
        return answer in self._run.validators

    def compare(self, answer: Answer, observed: Values, outputs: Sequence[Values] = ()) -> Comparison:
        """`outputs` are all that the release returned, in the shapes of ours, since validity may hinge on them."""
        with np.errstate(all="ignore"):
            if validator := self._run.validators.get(answer):
                outputs = outputs or [observed if own is answer else own.values for own in self.outputs]
                is_usual = not distance(observed, answer.values).any()
                return Comparison(~validator.is_valid(outputs), "" if is_usual else validator.reason)
            return self._compare_within_bounds(answer, observed)

    def compare_gradient(self, gradient: Answer, observed: Values) -> Comparison:
        """At a pole the gradient does not exist, so no value is wrong."""
        return self.compare(gradient, np.where(np.isfinite(gradient.values), observed, gradient.values))

    def mismatches(self, answer: Answer, observed: Values, outputs: Sequence[Values] = ()) -> Values:
        return self.compare(answer, observed, outputs).wrong

    def gradient_mismatches(self, gradient: Answer, observed: Values) -> Values:
        return self.compare_gradient(gradient, observed).wrong

    @cached_property
    def promised(self) -> Promised:
        """None stands for a gradient of zeros, so one that may be all zero is not promised."""
        targets, grads = self.targets, self.grads
        if self.interpretation.optional_gradient:
            with self._using(NumPy()), contract.interpretation(promised_gradients_only=True):
                report = self._rerun()
            targets, given = list(report.targets), _padded(report.grads or (), len(grads))
            grads = [answer if packed else None for answer, packed in zip(grads, given, strict=True)]
        needed = [
            answer is not None and bool(self.gradient_mismatches(answer, np.zeros_like(answer.values)).any())
            for answer in grads
        ]
        return Promised(targets if any(needed) else [], needed)

    def sample_fully(self, *answers: Answer) -> None:
        """Completes the bounds of these answers, or else of all."""
        with np.errstate(all="ignore"):
            for answer in answers or filter(None, [*self.grads, *self.outputs]):
                while self.sample(answer):
                    pass

    def _compare_within_bounds(self, answer: Answer, observed: Values) -> Comparison:
        if not answer.samples and answer.is_within_one_rounding(observed, self.precision) and self._rounds:
            return Comparison(np.zeros(answer.packed.shape, bool))
        wrong, proven = check_bound(answer, observed, self.precision, partial(self.sample, answer))
        if not proven:
            return Comparison(wrong, self.interpretation.open_elements or NO_USEFUL_BOUND, proven=False)
        useful = answer.bound(self.precision, useful_only=True)
        if self.bounds.choices and (distance(observed, answer.values) > useful).any():
            excuse = min(self.bounds.choices, key=lambda reason: (reason == contract.FORMULA, reason))
            return Comparison(wrong, excuse)
        return Comparison(wrong)

    @cached_property
    def _rounds(self) -> bool:
        """Whether the first sample would do any inexact arithmetic. An op that only moves elements must be exact."""
        try:
            with self._using(RoundingProbe(self.precision)), contract.interpretation(1):
                self._rerun()
        except RoundingProbe.Rounded:
            return True
        return False

    def _using(self, backend: NumPy) -> AbstractContextManager[None]:
        """Further runs are on NumPy. They take the name of the first run's device, or they would refuse CUDA places."""
        backend.device = self.backend.device
        return using(backend)

    def _rerun(self, backward: bool = True) -> Report:
        """The report is empty if the input is invalid under the current interpretation, or to within rounding."""
        try:
            for report in _execute(self.case):
                if report.outputs is not None and not backward:
                    break
        except contract.InvalidArgument:
            return Report()
        return report

    def sample(self, sought: Answer) -> bool:
        """Runs the case under the next interpretation of the contract, with rounding errors and, if need be, without."""
        if sought.samples >= self.max_samples:
            return False
        number = sought.samples + 1
        # One sample mostly settles every answer. A wrong output takes them all, and has no use for the backward pass.
        backward = number == 1 or sought not in self.outputs
        answers = [*self.outputs, *self.grads]
        backend = Noisy(self.precision, number)
        with self._using(backend), contract.interpretation(number) as interpretation:
            noisy = self._in_order(self._rerun(backward))
        exact = [answer.packed if answer else None for answer in answers]
        if interpretation.choices:
            with self._using(NumPy()), contract.interpretation(number) as interpretation:
                exact = self._in_order(self._rerun(backward))
            self.bounds.choices.update(interpretation.choices)
        for position, (answer, under_reading, with_noise) in enumerate(
            zip(answers, exact, noisy, strict=True)
        ):
            if answer and answer.samples < number and (backward or answer in self.outputs):
                answer.samples = number
                answer.rounds |= backend.roundings > 0
                answer.widen_by_reading(under_reading, bool(interpretation.open_elements))
                answer.widen_by_rounding(under_reading, with_noise, self.useful_tolerance(answer))
                if number == self.max_samples and answer.values.size <= _MOST_KEPT_ELEMENTS:
                    self.bounds.complete[position] = answer
        return True

    def _in_order(self, report: Report) -> list[Packed | None]:
        """The report's tensor for each of our outputs and gradients, or None where it has none."""
        return _padded(report.outputs or (), len(self.outputs)) + _padded(report.grads or (), len(self.grads))

    def useful_tolerance(self, answer: Answer) -> float:
        """An answer near 0, as a residual is, takes its scale from the inputs."""
        if dtype_of(answer.packed) not in INEXACT:
            return 0
        return max(answer.largest, self._scale_of_inputs) * useful_share(self.precision)

    @cached_property
    def _scale_of_inputs(self) -> float:
        return min(1, max((largest_finite(x.wide) for x in self.case.inputs.values()), default=1) or 1)


def _execute(case: Case) -> Iterator[Report]:
    return execute(conformance.reference, plainest(case.job))


def _padded(tensors: Sequence[Packed | None], length: int) -> list[Packed | None]:
    return [tensors[index] if index < len(tensors) else None for index in range(length)]
