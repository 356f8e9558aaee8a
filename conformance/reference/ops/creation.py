from collections.abc import Sequence
from fractions import Fraction
from math import ceil, isfinite
from typing import Any

import numpy as np

from conformance.reference.arguments import Integers, converted, integers
from conformance.reference.backend import xp
from conformance.reference.call_forms import (
    loose_lengths,
)
from conformance.reference.contract import (
    FORMULA,
    InvalidArgument,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
)
from conformance.reference.dtypes import (
    BOOL,
    COMPLEX,
    FLOATS,
    HALVES,
    INEXACT,
    INTS,
    DType,
    Scalar,
    as_dtype,
    rounded,
)
from conformance.reference.places import as_place
from conformance.reference.registry import moving, op
from conformance.reference.tensor import Tensor, result

Number = Scalar | Tensor

_WIDE = frozenset({DType.int32, DType.int64, DType.float32, DType.float64})
_FILLABLE = _WIDE | BOOL | {DType.float16}
_LONGEST_RANGE = 10**7
_DEFAULTS = {DType.float64: DType.float32, DType.complex128: DType.complex64}


@moving(method=False, keywords="device", operands=["data"])
def to_tensor(data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True) -> Tensor:
    """Arrays and tensors keep their dtype, and Python floats become float32."""
    try:
        values = np.asarray(_plain(data))
    except ValueError:
        raise InvalidArgument("ragged list") from None
    require(values.dtype.kind in "biufc", "data that is not numbers")
    own = as_dtype(values.dtype)
    values = values.view(own.storage).astype(own.wide)
    if not isinstance(data, Tensor | np.ndarray | np.generic):
        own = _DEFAULTS.get(own, own)
    dtype = own if dtype is None else as_dtype(dtype)
    return _leaf(xp.from_host(values), dtype, place, not stop_gradient)


@moving(
    method=False,
    also=["asarray"],
    keywords=dict.fromkeys(["as_tensor", "asarray"], "device"),
    operands=["data"],
)
def as_tensor(data: Any, dtype: Any = None, place: Any = None, requires_grad: bool = False) -> Tensor:
    return to_tensor(data, dtype, place, not requires_grad)


@op(method=False, signed_zeros=True, keywords="device size out")
def full(
    shape: Integers, fill_value: Number, dtype: Any = None, *, place: Any = None, requires_grad: bool = False
) -> Tensor:
    lengths, value = integers(shape), _number(fill_value)
    require(all(length >= 0 for length in lengths), "negative length")
    if dtype is None and isinstance(value, bool | complex):
        unspecified("dtype that follows from a bool or a complex number")
    dtype = DType.float32 if dtype is None else as_dtype(dtype)
    if dtype not in _FILLABLE:
        may_refuse("undocumented dtype")
    if dtype is DType.bool and value not in (0, 1):
        may_refuse("value outside the range of the dtype")
    element = cast(to_tensor(np.asarray(value)), dtype).array
    if dtype in FLOATS and isfinite(abs(value)) and abs(value) > float(dtype.limits.max):
        unspecified("value outside the range of the dtype")
    return _leaf(xp.broadcast_to(element, tuple(lengths)), dtype, place, requires_grad)


@op(method=False, signed_zeros=True, keywords="device out", rewrite=loose_lengths(0))
def ones(shape: Integers, dtype: Any = None, *, place: Any = None, requires_grad: bool = False) -> Tensor:
    return full(shape, 1.0, dtype, place=place, requires_grad=requires_grad)


@op(method=False, signed_zeros=True, keywords="device size out", rewrite=loose_lengths(0))
def zeros(shape: Integers, dtype: Any = None, *, place: Any = None, requires_grad: bool = False) -> Tensor:
    return full(shape, 0.0, dtype, place=place, requires_grad=requires_grad)


@op(_FILLABLE, method=False, signed_zeros=True, keywords="input device")
def full_like(
    x: Tensor, fill_value: Scalar, dtype: Any = None, *, place: Any = None, requires_grad: bool = False
) -> Tensor:
    return full(
        x.shape, fill_value, x.dtype if dtype is None else dtype, place=place, requires_grad=requires_grad
    )


@op(_FILLABLE, method=False, signed_zeros=True, keywords="input device")
def ones_like(x: Tensor, dtype: Any = None, *, place: Any = None, requires_grad: bool = False) -> Tensor:
    return full_like(x, 1, dtype, place=place, requires_grad=requires_grad)


@op(_FILLABLE, method=False, signed_zeros=True, keywords="input device")
def zeros_like(x: Tensor, dtype: Any = None, *, place: Any = None, requires_grad: bool = False) -> Tensor:
    return full_like(x, 0, dtype, place=place, requires_grad=requires_grad)


@op(_WIDE, method=False, keywords="device out")
def arange(
    start: Number = 0,
    end: Number | None = None,
    step: Number = 1,
    dtype: Any = None,
    *,
    place: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Without a dtype, integers give int64, as in the docstring's examples."""
    given = (0, start, step) if end is None else (start, end, step)
    first, last, stride = numbers = [_number(bound) for bound in given]
    require(
        all(not isinstance(number, complex) and isfinite(number) for number in numbers),
        "bound that is not finite",
    )
    require(stride != 0, "step of zero")
    if dtype is None and any(isinstance(bound, Tensor) and bound.dtype is DType.float64 for bound in given):
        unspecified("dtype that follows from a float64 tensor")
    default = DType.int64 if all(isinstance(number, int) for number in numbers) else DType.float32
    dtype = default if dtype is None else as_dtype(dtype)
    if dtype not in _WIDE:
        unspecified("undocumented dtype")
    if dtype in INTS and any(
        number % 1 or not dtype.limits.min <= number <= dtype.limits.max for number in numbers
    ):
        unspecified("bound that the dtype cannot hold")
    count = _length(first, last, stride, exact=dtype in INTS)
    if count > _LONGEST_RANGE:
        raise_unspecified("range that may not fit in memory")
    positions = xp.from_host(np.arange(count))
    if dtype in INTS:
        return _leaf(int(first) + positions * int(stride), dtype, place, requires_grad)
    terms = xp.from_host(np.where(np.arange(count), float(stride), float(first)))
    values = either(
        first + xp.astype(positions, xp.float64) * stride, xp.cumulative_sum(terms), reason=FORMULA
    )
    return _leaf(values, dtype, place, requires_grad)


@op(_WIDE, method=False, keywords="device out")
def range(
    start: Number = 0,
    end: Number | None = None,
    step: Number = 1,
    dtype: Any = None,
    *,
    place: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The end is included, as the docstring's formula and examples have it, though its text does not."""
    options = {"dtype": dtype or DType.float32, "place": place, "requires_grad": requires_grad}
    without_end = arange(start, end, step, **options)
    first, last, stride = map(_number, (0, start, step) if end is None else (start, end, step))
    steps = (Fraction(last) - Fraction(first)) / Fraction(stride)
    if steps < 0:
        unspecified("step that leads away from the end")
    return without_end if steps % 1 else arange(first, last + stride, stride, **options)


@moving(in_place=True)
def cast(x: Tensor, dtype: Any) -> Tensor:
    dtype = as_dtype(dtype)
    if x.dtype in COMPLEX and dtype not in COMPLEX:
        unspecified("complex number cast to a real dtype")
    if dtype in HALVES:  # processors convert to 16 bits from float32 only
        x = either(x, converted(x, DType.float32), reason="rounding to 16 bits by way of float32")
    return result(rounded(x.array, dtype), dtype, (x, lambda g: g))


@moving(module=None)
def astype(x: Tensor, dtype: Any) -> Tensor:
    return x if as_dtype(dtype) is x.dtype else cast(x, dtype)


@op(_FILLABLE, method=False, signed_zeros=True)
def assign(x: Any, output: Tensor | None = None) -> Tensor:
    if not isinstance(x, Tensor):
        if isinstance(x, Scalar):
            unspecified("shape of a Python number")
        x = to_tensor(np.asarray(x))
        if x.dtype not in _FILLABLE - {DType.float64}:
            unspecified("data of a dtype that the docstring does not promise to keep")
    copy = result(x.array, x.dtype, (x, lambda g: g))
    return copy if output is None else output.become(copy)


@op(_WIDE | INEXACT)
def add_n(inputs: Tensor | Sequence[Tensor]) -> Tensor:
    terms = [inputs] if isinstance(inputs, Tensor) else inputs
    require(terms, "empty list of tensors")
    if len({bool(x.size) for x in terms}) > 1:
        unspecified("an empty tensor, which may be left out unchecked")
    require(all(x.shape == terms[0].shape for x in terms), "tensors of different shapes")
    if len({x.dtype for x in terms}) > 1:
        unspecified("tensors of different dtypes")
    total = xp.sum(xp.stack([x.array for x in terms]), axis=0)
    return result(total, terms[0].dtype, *((x, lambda g: g) for x in terms))


@op(_WIDE)
def sums(input: Tensor | Sequence[Tensor]) -> Tensor:
    if not isinstance(input, list):
        may_refuse("terms that are not in a list")
    return add_n(input)


def _leaf(values: Any, dtype: DType, place: Any, requires_grad: bool) -> Tensor:
    tensor = Tensor(rounded(values, dtype), dtype)
    tensor.place, tensor.stop_gradient = as_place(place), not requires_grad
    return tensor


def _number(value: Any) -> Any:
    number = value.item() if isinstance(value, Tensor | np.generic) else value
    require(isinstance(number, Scalar), "value that is not a number")
    return number


def _length(first: float, last: float, stride: float, exact: bool) -> int:
    """The docstring warns that rounding may decide whether a range of floats takes its last step."""
    steps = (Fraction(last) - Fraction(first)) / Fraction(stride)
    if not exact and any(float(np.float32(number)) != number for number in (first, last, stride)):
        rounding = 4 * float(DType.float32.limits.eps) * max(abs(first), abs(last))
        if abs((steps - round(steps)) * stride) <= rounding:
            unspecified("length that depends on rounding")
        return max(ceil((last - first) / stride), 0)
    return max(ceil(steps), 0)


def _plain(data: Any) -> Any:
    if isinstance(data, list | tuple):
        return [_plain(item) for item in data]
    return data.numpy() if isinstance(data, Tensor) else data
