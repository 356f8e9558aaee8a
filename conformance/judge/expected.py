"""What the reference says about a case, and how far from that a valid answer may lie."""

import traceback
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

import conformance.reference
from conformance.generate.case import Case, Values
from conformance.generate.traits import traits_with_result
from conformance.judge.answer import Answer, distance, dtype_of
from conformance.judge.noise import Noisy
from conformance.judge.tolerance import NO_USEFUL_BOUND, SAMPLES, check_bound, coarsest_float, useful_share
from conformance.judge.verdicts import Facet
from conformance.reference import contract
from conformance.reference.backend import NumPy, using
from conformance.reference.dtypes import FLOATS, INEXACT, DType
from conformance.worker.modes import Mode, execute
from conformance.worker.protocol import Packed, Report, describe_error, pack


class Comparison(NamedTuple):
    """How one tensor from a release stands to the reference's answer."""

    wrong: Values  # a mask of the elements that are not valid
    excuse: str = ""  # why the others are valid, if rounding alone does not explain them
    proven: bool = True  # whether the bound was tight enough to have caught an error


class Promised(NamedTuple):
    """The gradients that a release must give."""

    targets: list[int]  # the positions of the outputs that pass one back
    inputs: list[bool]  # for each input that asks for one


class Expected:
    """The reference's answer to one case: its outputs and gradients, or why the contract has none.

    It does not depend on any release. Error bounds take many more runs of the reference, so they are worked out only
    when a result differs from the answer, and only as far as it takes to tell.
    """

    def __init__(self, case: Case, backend: NumPy | None = None) -> None:
        self.case = case
        self.invalid_reason: str | None = None  # why the contract forbids the input
        self.reference_error: str | None = None  # a fault of the reference itself
        self.samples = 0  # how many runs have gone into the error bounds
        report = Report()
        with using(backend or NumPy()), contract.interpretation() as self.interpretation:
            try:
                for progress in self._execute():
                    report = progress
            except contract.InvalidArgument as refusal:
                self.invalid_reason = str(refusal)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                self.reference_error = f"the reference failed in {place.name}: {describe_error(error)}"
        self.outputs = [Answer(packed) for packed in report.outputs or ()]
        self.is_sequence = report.is_sequence
        self.changed = list(report.changed)  # the inputs that the op is meant to update
        self.targets = list(report.targets)  # the positions of the outputs that pass a gradient back
        self.grads = [Answer(packed) if packed else None for packed in report.grads or ()]
        self._choices: set[str] = set()  # the reasons for which other interpretations gave other answers
        with using(backend or NumPy()):
            self._validators = dict(self._validated()) if case.is_single_call else {}

    @cached_property
    def traits(self) -> frozenset[str]:
        shapes = [answer.packed.shape for answer in self.outputs]
        return traits_with_result(self.case, self.interpretation.traits, shapes, self.invalid_reason)

    @property
    def is_specified(self) -> bool:
        """Whether the contract asks for a result, and for nothing else."""
        return not (
            self.reference_error
            or self.invalid_reason
            or self.interpretation.unspecified
            or self.interpretation.may_refuse
        )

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
        return answer in self._validators

    def compare(self, answer: Answer, observed: Values, outputs: Sequence[Values] = ()) -> Comparison:
        """`outputs` are all that the release returned, in the shapes of ours, since validity may hinge on them."""
        with np.errstate(all="ignore"):
            if validator := self._validators.get(answer):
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
            with using(NumPy()), contract.interpretation(promised_gradients_only=True):
                report = self._rerun()
            targets, given = list(report.targets), _padded(report.grads or (), len(grads))
            grads = [answer if packed else None for answer, packed in zip(grads, given, strict=True)]
        needed = [
            answer is not None and bool(self.gradient_mismatches(answer, np.zeros_like(answer.values)).any())
            for answer in grads
        ]
        return Promised(targets if any(needed) else [], needed)

    def sample_fully(self) -> None:
        with np.errstate(all="ignore"):
            while self.samples < SAMPLES:
                self._sample()

    def _validated(self) -> Iterator[tuple[Answer, contract.Validator]]:
        """Of several outputs, two may hold the same elements, so there the very tensor must have been returned."""
        for validator, (position, answer) in product(self.interpretation.validators, enumerate(self.outputs)):
            returned = self.interpretation.outputs[position : position + 1]
            is_that_output = len(self.outputs) == 1 or any(output is validator.output for output in returned)
            if is_that_output and pack(validator.output) == answer.packed:
                yield answer, validator

    def _compare_within_bounds(self, answer: Answer, observed: Values) -> Comparison:
        wrong, proven = check_bound(answer, observed, self.precision, self._sample)
        if not proven:
            return Comparison(wrong, self.interpretation.open_elements or NO_USEFUL_BOUND, proven=False)
        useful = answer.bound(self.precision, useful_only=True)
        if self._choices and (distance(observed, answer.values) > useful).any():
            excuse = min(self._choices, key=lambda reason: (reason == contract.FORMULA, reason))
            return Comparison(wrong, excuse)
        return Comparison(wrong)

    def _execute(self) -> Iterator[Report]:
        # Neither the mode nor the layout changes a result, so the plainest ones serve for all.
        job = self.case.job
        feeds = tuple(feed._replace(strided=False) for feed in job.feeds)
        return execute(conformance.reference, job._replace(mode=Mode.DYNAMIC, feeds=feeds))

    def _rerun(self) -> Report:
        """The report is empty if the input is invalid under the current interpretation, or to within rounding."""
        try:
            *_, report = self._execute()
        except contract.InvalidArgument:
            return Report()
        return report

    def _sample(self) -> bool:
        """Runs the case under the next interpretation of the contract, with rounding errors and, if need be, without."""
        if self.samples == SAMPLES:
            return False
        self.samples += 1
        backend = Noisy(self.precision, self.samples)
        with using(backend), contract.interpretation(self.samples) as interpretation:
            noisy = self._in_order(self._rerun())
        answers = [*self.outputs, *self.grads]
        exact = [answer.packed if answer else None for answer in answers]
        if interpretation.choices:
            with using(NumPy()), contract.interpretation(self.samples) as interpretation:
                exact = self._in_order(self._rerun())
            self._choices |= interpretation.choices
        for answer, under_reading, with_noise in zip(answers, exact, noisy, strict=True):
            if answer:
                answer.rounds |= backend.roundings > 0
                answer.widen_by_reading(under_reading, bool(interpretation.open_elements))
                answer.widen_by_rounding(under_reading, with_noise, self._useful_tolerance(answer))
        return True

    def _in_order(self, report: Report) -> list[Packed | None]:
        """The report's tensor for each of our outputs and gradients, or None where it has none."""
        return _padded(report.outputs or (), len(self.outputs)) + _padded(report.grads or (), len(self.grads))

    def _useful_tolerance(self, answer: Answer) -> float:
        """An answer near 0, as a residual is, takes its scale from the inputs."""
        if dtype_of(answer.packed) not in INEXACT:
            return 0
        scale = max(_largest(answer.values), self._scale_of_inputs)
        return scale * useful_share(self.precision)

    @cached_property
    def _scale_of_inputs(self) -> float:
        return min(1, max((_largest(x.wide) for x in self.case.inputs.values()), default=1) or 1)


def _padded(tensors: Sequence[Packed | None], length: int) -> list[Packed | None]:
    return [tensors[index] if index < len(tensors) else None for index in range(length)]


def _largest(values: Values) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))
