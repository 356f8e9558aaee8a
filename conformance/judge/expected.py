"""What the reference says about a case, and how far from that a valid answer may lie."""

import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

import conformance.reference
from conformance.generate.case import Call, Case, Scenario, Values
from conformance.generate.traits import invalid, traits_of
from conformance.judge.noise import Noisy, absolute_error, relative_error
from conformance.judge.verdicts import Facet, Judgement
from conformance.reference import contract
from conformance.reference.backend import NumPy, using
from conformance.reference.dtypes import FLOATS, INEXACT, DType, as_dtype
from conformance.worker.execute import Packed, Report, execute, unpack

SAMPLES = 24
_MARGIN = 2  # on the widest departure among the samples


def widened(packed: Packed) -> Values:
    """The elements as bool, int64, float64 or complex128; text stays text."""
    values: Values = unpack(packed)
    dtype = dtype_of(packed)
    with np.errstate(invalid="ignore"):  # uninitialised memory may hold a signalling NaN
        return values.view(dtype.storage).astype(dtype.wide) if dtype else values


def dtype_of(packed: Packed) -> DType | None:
    return _DTYPES.get(packed[0])


_DTYPES = {np.dtype("uint16" if it is DType.bfloat16 else it.value).str: it for it in DType}


@dataclass
class Answer:
    """One output or gradient of the reference. Its slack grows as the reference is sampled."""

    packed: Packed
    slack: Values = field(init=False)  # infinite where any value is valid
    rounds: bool = False

    def __post_init__(self) -> None:
        self.slack = np.zeros(self.packed[1])

    @cached_property
    def values(self) -> Values:
        return widened(self.packed)

    def admit(self, sample: Packed | None, rounds: bool) -> None:
        self.rounds |= rounds
        if sample is None or sample[:2] != self.packed[:2]:
            self.slack = np.full(self.packed[1], np.inf)
        elif sample != self.packed:
            gap = distance(widened(sample), self.values)
            inexact = dtype_of(self.packed) in INEXACT
            self.slack = np.maximum(self.slack, _MARGIN * gap if inexact else np.where(gap, np.inf, 0))

    def bound(self, precision: DType) -> Values:
        if not self.rounds or dtype_of(self.packed) not in INEXACT:
            return self.slack
        size = np.nan_to_num(np.abs(self.values), nan=0, posinf=0)
        return np.asarray(
            np.maximum(self.slack, size * relative_error(precision) + absolute_error(precision))
        )


def distance(a: Values, b: Values) -> Values:
    """Zero for the same infinity or NaN, and infinite for different ones."""
    if a.dtype.kind not in "fc" and b.dtype.kind not in "fc":
        return np.where(a == b, 0.0, np.inf)
    if a.dtype.kind == "c" or b.dtype.kind == "c":
        return np.asarray(np.hypot(distance(a.real, b.real), distance(a.imag, b.imag)))
    gap = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0.0, np.abs(a - b))
    return np.where(np.isnan(gap), np.inf, gap)


class Expected:
    def __init__(self, case: Case, backend: NumPy | None = None) -> None:
        self.case = case
        self.fault: str | None = None  # why the contract forbids the input
        self.error: str | None = None  # a fault of the reference itself
        self.samples = 0
        self.last_judged: tuple[object, Judgement] | None = None  # a release's report, and the verdict on it
        report: Report = {}
        with using(backend or NumPy()), contract.reading() as self.reading:
            try:
                for part in self._stages():
                    report.update(part)
            except contract.InvalidArgument as refusal:
                self.fault = str(refusal)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                self.error = f"the reference failed in {place.name}: {type(error).__name__}: {error}"
        self.outputs = [Answer(packed) for packed in report.get("outputs", ())]
        self.is_sequence: bool = report.get("sequence", False)
        self.changed: list[str] = report.get("changed", [])  # inputs that the op is meant to update
        self.targets: list[int] = report.get("targets", [])
        self.grads = [packed and Answer(packed) for packed in report.get("grads", ())]

    @cached_property
    def traits(self) -> frozenset[str]:
        if isinstance(self.case, Scenario):
            return self.case.traits
        found = traits_of(self.case) | self.reading.traits
        shapes = [answer.packed[1] for answer in self.outputs]
        found.update(["0-dim-result"] * (() in shapes))
        found.update(["zero-size-result"] * ("zero-size" not in found and any(0 in it for it in shapes)))
        return frozenset(found | {invalid(self.fault)} if self.fault else found)

    @property
    def is_specified(self) -> bool:
        """Whether the contract asks for a result, and for nothing else."""
        return not (self.error or self.fault or self.reading.unspecified or self.reading.may_refuse)

    def traits_for(self, facet: Facet) -> frozenset[str]:
        """The ordinary reduction is over every axis, so its 0-dim result is special only to a shape."""
        return self.traits if facet is Facet.SHAPE else self.traits - {"0-dim-result"}

    @cached_property
    def precision(self) -> DType:
        """The coarsest float dtype that the case involves."""
        dtypes = [x.dtype for x in self.case.inputs.values()] + [dtype_of(it.packed) for it in self.outputs]
        floats = [as_dtype(dtype) for dtype in dtypes if dtype in INEXACT]
        return max(floats, key=lambda dtype: float(dtype.limits.eps), default=DType.float32)

    @cached_property
    def all_finite(self) -> bool:
        arrays = [x.wide for x in self.case.inputs.values()] + [it.values for it in self.outputs]
        arrays += [
            np.asarray(it) for it in getattr(self.case, "arguments", {}).values() if isinstance(it, float)
        ]
        return all(np.isfinite(array).all() for array in arrays if array.dtype.kind in "fc")

    def judges_sign(self, answer: Answer) -> bool:
        """Whether the sign of a zero in this output is specified."""
        return self.reading.signed_zeros and dtype_of(answer.packed) in FLOATS and isinstance(self.case, Call)

    def mismatches(self, answer: Answer, observed: Values) -> Values:
        """Where `observed` is no valid answer. The reference is sampled only as often as it takes to tell."""
        with np.errstate(all="ignore"):
            gap = distance(observed, answer.values)
            while (wrong := gap > answer.bound(self.precision)).any() and self.samples < SAMPLES:
                self._sample()
        return np.asarray(wrong)

    def gradient_mismatches(self, gradient: Answer, observed: Values) -> Values:
        """At a pole the gradient does not exist, so no value is wrong."""
        return self.mismatches(gradient, np.where(np.isfinite(gradient.values), observed, gradient.values))

    def sample_fully(self) -> None:
        with np.errstate(all="ignore"):
            while self.samples < SAMPLES:
                self._sample()

    def _stages(self) -> Iterator[Report]:
        # The mode changes no result, so the dynamic answer serves a static case too.
        job = self.case.job
        feeds = tuple(feed._replace(strided=False) for feed in job.feeds)
        return execute(conformance.reference, job._replace(static=False, feeds=feeds))

    def _sample(self) -> None:
        self.samples += 1
        backend = Noisy(self.precision, self.samples)
        with using(backend), contract.reading(self.samples):
            try:
                for part in self._stages():
                    for kind, answers in (("outputs", self.outputs), ("grads", self.grads)):
                        _admit(answers, part.get(kind, ()), backend.roundings > 0)
            except contract.InvalidArgument:  # the input is invalid to within rounding
                _admit([*self.outputs, *self.grads], [None] * (len(self.outputs) + len(self.grads)), True)


def _admit(answers: Sequence[Answer | None], samples: Sequence[Packed | None], rounds: bool) -> None:
    for answer, sample in zip(answers, samples, strict=False):
        if answer:
            answer.admit(sample, rounds)
