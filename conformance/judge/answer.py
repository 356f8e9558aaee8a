"""One output or gradient of the reference, and the values that are valid in its place."""

from functools import cached_property

import numpy as np

from conformance.generate.inputs import Values
from conformance.judge.noise import absolute_error, relative_error
from conformance.reference.dtypes import INEXACT, DType
from conformance.worker.protocol import Packed, unpack

_MARGIN = 2  # The tolerance is so many times the widest deviation among the samples.
_DTYPES = {np.dtype("uint16" if dtype is DType.bfloat16 else dtype.value).str: dtype for dtype in DType}


def widened(packed: Packed) -> Values:
    """The elements as bool, int64, float64 or complex128; text stays text."""
    values: Values = unpack(packed)
    dtype = dtype_of(packed)
    with np.errstate(invalid="ignore"):  # Uninitialised memory may hold a signalling NaN.
        return values.view(dtype.storage).astype(dtype.wide) if dtype else values


def dtype_of(packed: Packed) -> DType | None:
    """Returns None for text."""
    return _DTYPES.get(packed.dtype)


def distance(a: Values, b: Values) -> Values:
    """Zero for the same infinity or NaN, and infinite for different ones."""
    if a.dtype.kind not in "fc" and b.dtype.kind not in "fc":
        return np.where(a == b, 0.0, np.inf)
    if a.dtype.kind == "c" or b.dtype.kind == "c":
        return np.asarray(np.hypot(distance(a.real, b.real), distance(a.imag, b.imag)))
    gap = np.asarray(np.abs(a - b))
    if np.isfinite(gap).all():
        return gap
    gap = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0.0, gap)
    return np.where(np.isnan(gap), np.inf, gap)


def largest_finite(values: Values) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


class Answer:
    """One tensor that the reference gave, and the values that are valid in place of each of its elements.

    An element is valid if it lies between `lowest` and `highest`, give or take its `tolerance`. The range comes
    from other interpretations of the contract, and the tolerance from rounding. Both grow as the reference is sampled.
    `useful_tolerance` leaves out the samples that stray too far to prove anything.
    """

    def __init__(self, packed: Packed) -> None:
        self.packed = packed
        self.samples = 0  # how many runs with rounding errors have gone into the tolerance
        self.rounds = False  # whether any inexact arithmetic went into the answer

    @cached_property
    def values(self) -> Values:
        return widened(self.packed)

    @cached_property
    def largest(self) -> float:
        return largest_finite(self.values)

    @cached_property
    def tolerance(self) -> Values:
        """It is infinite where any value is valid."""
        return np.zeros(self.packed.shape)

    @cached_property
    def useful_tolerance(self) -> Values:
        return np.zeros(self.packed.shape)

    @cached_property
    def lowest(self) -> Values:
        return self.values

    @cached_property
    def highest(self) -> Values:
        return self.values

    def allow(self, error: Values) -> None:
        """Takes in an error that is known beforehand, such as that of printing a number."""
        self.tolerance = np.maximum(self.tolerance, error)
        self.useful_tolerance = np.maximum(self.useful_tolerance, error)

    def widen_by_reading(self, other: Packed | None, has_open_elements: bool = False) -> None:
        """Takes in the exact answer under another interpretation. It is None if that interpretation refuses the input."""
        if other is None or not other.has_type_of(self.packed):
            self.tolerance = np.full(self.packed.shape, np.inf)
        elif other != self.packed:
            values = widened(other)
            is_open = np.isinf(distance(values, self.values))
            if self.values.dtype.kind in "ib" and not has_open_elements:
                is_open = np.zeros_like(is_open)
            self.tolerance = np.where(is_open, np.inf, self.tolerance)
            if dtype_of(other):
                values = np.where(is_open, self.values, values)
                self.lowest = _by_part(np.minimum, self.lowest, values)
                self.highest = _by_part(np.maximum, self.highest, values)

    def widen_by_rounding(self, exact: Packed | None, noisy: Packed | None, useful: float | Values) -> None:
        """Takes in how far rounding moved the answer of one interpretation. `useful` is the widest useful tolerance."""
        if (
            exact is None
            or noisy is None
            or not (exact.has_type_of(noisy) and exact.has_type_of(self.packed))
        ):
            self.tolerance = np.full(self.packed.shape, np.inf)
        elif noisy != exact:
            self.widen(_MARGIN * distance(widened(noisy), widened(exact)), useful)

    def widen(self, tolerance: Values, useful: float | Values) -> None:
        """Takes in an error that may be too large to prove anything."""
        self.tolerance = np.maximum(self.tolerance, tolerance)
        self.useful_tolerance = np.maximum(self.useful_tolerance, np.where(tolerance <= useful, tolerance, 0))

    def nearest(self, observed: Values) -> Values:
        """The point of the valid range that is closest to each observed element."""
        if self.lowest is self.values or observed.dtype.kind == "U":
            return self.values
        inside = _by_part(np.minimum, _by_part(np.maximum, observed, self.lowest), self.highest)
        return np.where(np.isfinite(observed) & np.isfinite(self.values), inside, self.values)

    def bound(self, precision: DType, useful_only: bool = False) -> Values:
        """How far each element may lie outside its range. An answer that rounds gets at least one operation's error."""
        tolerance = self.useful_tolerance if useful_only else self.tolerance
        if not self.rounds or dtype_of(self.packed) not in INEXACT:
            return tolerance
        size = np.maximum(np.abs(self.lowest), np.abs(self.highest))
        return np.asarray(np.maximum(tolerance, _error_of_one_operation(size, precision)))

    def is_within_one_rounding(self, observed: Values, precision: DType) -> bool:
        """Whether `observed` is inside the least bound that the answer has if it rounds at all."""
        if dtype_of(self.packed) not in INEXACT or observed.dtype.kind not in "fc":
            return False
        allowed = _error_of_one_operation(np.abs(self.values), precision)
        return bool((distance(observed, self.values) <= allowed).all())


def _error_of_one_operation(size: Values, precision: DType) -> Values:
    finite_size = np.where(np.isfinite(size), size, 0)
    return np.asarray(finite_size * relative_error(precision) + absolute_error(precision))


def _by_part(extreme: np.ufunc, a: Values, b: Values) -> Values:
    """Complex numbers have no order, so their parts are taken apart."""
    if not (np.iscomplexobj(a) or np.iscomplexobj(b)):
        return np.asarray(extreme(a, b))
    both = np.array(extreme(a.real, b.real), np.complex128)
    both.imag = extreme(a.imag, b.imag)
    return both
