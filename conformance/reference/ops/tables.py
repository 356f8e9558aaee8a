"""Tensors made by a rule: blank, evenly spaced, triangular, or combined from the elements of others."""

import itertools
from collections.abc import Callable, Sequence
from math import comb, isfinite
from typing import Any

import numpy as np

from conformance.reference.arguments import Integer, Integers, constant, converted, integer
from conformance.reference.backend import Array, xp
from conformance.reference.call_forms import (
    loose_lengths,
)
from conformance.reference.contract import (
    FORMULA,
    anything_where,
    either,
    may_refuse,
    raise_unspecified,
    require,
    require_room,
    unspecified,
)
from conformance.reference.dtypes import (
    BOOL,
    COMPLEX,
    FLOATS,
    HALVES,
    INEXACT,
    INTS,
    WIDE_INTS,
    DType,
    as_dtype,
)
from conformance.reference.ops.creation import Number, zeros
from conformance.reference.ops.reduction import numbers
from conformance.reference.ops.shape import require_one_dtype
from conformance.reference.patterns import move
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result
from conformance.reference.windows import Positions, move_among

_WIDE = WIDE_INTS | (FLOATS - HALVES)


@op(method=False, keywords="device out", rewrite=loose_lengths(0))
def empty(shape: Integers, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    if isinstance(shape, Tensor) and shape.dtype not in WIDE_INTS:
        unspecified("undocumented dtype")
    blank = zeros(shape, dtype)
    return _leaf(
        anything_where(xp.ones_like(blank.array, dtype=xp.bool), blank.array, "uninitialised memory"),
        blank.dtype,
        requires_grad,
    )


@op(_WIDE | BOOL | {DType.float16}, method=False, keywords="input device")
def empty_like(x: Tensor, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    return empty(x.shape, x.dtype if dtype is None else dtype, requires_grad=requires_grad)


@op(_WIDE, method=False, keywords="device end steps out", aliases={"end": "stop", "steps": "num"})
def linspace(
    start: Number, stop: Number, num: Integer, dtype: Any = None, *, requires_grad: bool = False
) -> Tensor:
    if isinstance(num, float) or (isinstance(num, Tensor) and num.dtype not in INTS):
        unspecified("count that is not of an integer type")
    if isinstance(num, Tensor) and num.dtype is not DType.int32:
        may_refuse("count in a tensor that is not of int32")
    dtype, count = _dtype_among(_WIDE, dtype), integer(num)
    require(count >= 0, "negative count")
    require_room(count)
    first, last = _bound(start, dtype), _bound(stop, dtype)
    steps, gaps = xp.from_host(np.arange(count)), max(count - 1, 1)
    if dtype not in INEXACT:
        if first % 1 or last % 1 or (last - first) % gaps or max(abs(first), abs(last)) > 2**52:
            raise_unspecified("evenly spaced values that have to be rounded to integers")
        return _leaf(int(first) + steps * (int(last - first) // gaps), dtype, requires_grad)
    low, high = constant(first, dtype).array, constant(last, dtype).array
    step = (high - low) / gaps
    if count > 1:
        values = either(low + steps * step, high - (gaps - steps) * step, reason=FORMULA)
    else:
        values = low + steps
    return _leaf(values, dtype, requires_grad)


@op(_WIDE, method=False)
def logspace(start: Number, stop: Number, num: Integer, base: Number = 10.0, dtype: Any = None) -> Tensor:
    dtype = _dtype_among(_WIDE, dtype)
    radix = _bound(base, dtype)
    if dtype not in FLOATS or radix <= 0:
        unspecified("powers that are rounded to integers, or of a base that is not positive")
    exponents = linspace(start, stop, num, dtype if dtype in FLOATS else DType.float64)
    return result(constant(radix, exponents.dtype).array ** exponents.array, dtype)


@op(WIDE_INTS, method=False, keywords="device m n out", aliases={"n": "num_rows", "m": "num_columns"})
def eye(
    num_rows: Integer, num_columns: Integer | None = None, dtype: Any = None, *, requires_grad: bool = False
) -> Tensor:
    dtype = _dtype_among(_WIDE | COMPLEX | {DType.float16}, dtype)
    rows, columns = _lengths(num_rows, num_columns)
    return _leaf(xp.from_host(np.eye(rows, columns, dtype=dtype.wide)), dtype, requires_grad)


@op(method=False)
def tril_indices(row: int, col: int | None, offset: int = 0, dtype: Any = "int64") -> Tensor:
    if col is None:
        may_refuse("no number of columns, which the docstring requires")
    return _triangle(np.tril_indices, row, col, offset, dtype)


@op(method=False)
def triu_indices(row: int, col: int | None = None, offset: int = 0, dtype: Any = "int64") -> Tensor:
    return _triangle(np.triu_indices, row, col, offset, dtype)


@op(_WIDE | COMPLEX)
def vander(x: Tensor, n: int | None = None, increasing: bool = False) -> Tensor:
    require(x.ndim == 1, "operand that is not a vector")
    _, count = _lengths(x.size, n)
    degrees = xp.from_host(np.arange(count))
    powers = xp.where(degrees > 0, numbers(x)[:, None], 1).cumprod(1)

    def rule(g: Array) -> Array:
        return xp.sum(g[:, 1:] * degrees[1:] * xp.conj(powers[:, :-1]), axis=1)

    table = result(powers, x.dtype, (x, rule))
    return table if increasing else move(np.fliplr, table)


@op(INEXACT | WIDE_INTS, method=False)
def cartesian_prod(x: Sequence[Tensor]) -> Tensor:
    """One vector stays a vector, as in the docstring's example."""
    require_one_dtype(x)
    require(all(vector.ndim == 1 for vector in x), "operand that is not a vector")
    require_room(len(x), *(vector.size for vector in x))
    shape = (-1, len(x)) if len(x) > 1 else (-1,)
    return move(lambda *at: np.stack(np.meshgrid(*at, indexing="ij"), -1).reshape(shape), *x)


@op(_WIDE | {DType.float16}, method=False)
def combinations(x: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    require(x.ndim == 1, "operand that is not a vector")
    require(integer(r) >= 0, "negative count")
    if not r:
        unspecified("combinations of no elements, on which itertools and torch differ")
        return move(lambda at: at[:0], x)
    require_room(r, comb(x.size + r - 1 if with_replacement else x.size, r))
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    chosen = np.array(list(choose(range(x.size), r)), np.int64).reshape(-1, r)
    return move(lambda at: at[chosen], x)


@op(complex_specials=True)
def block_diag(inputs: Sequence[Tensor]) -> Tensor:
    if isinstance(inputs, Tensor) or len({x.dtype for x in inputs}) > 1:
        raise_unspecified("blocks that are not a list of one dtype")
    require_one_dtype(inputs)
    require(all(x.ndim <= 2 for x in inputs), "rank above 2")

    def arrange(*positions: Positions) -> Positions:
        blocks = [np.atleast_2d(at) for at in positions]
        ends = np.cumsum([at.shape[1] for at in blocks])
        require_room(sum(map(len, blocks)), int(ends[-1]))
        margins = [(end - at.shape[1], ends[-1] - end) for at, end in zip(blocks, ends, strict=True)]
        return np.concatenate(
            [np.pad(at, [(0, 0), margin]) for at, margin in zip(blocks, margins, strict=True)]
        )

    return move_among(0, arrange, *inputs)


def _triangle(indices: Callable[..., Any], row: int, col: int | None, offset: int, dtype: Any) -> Tensor:
    rows, columns = _lengths(row, col)
    found = result(xp.from_host(np.array(indices(rows, integer(offset), columns), np.int64)), DType.int64)
    return converted(found, _dtype_among(WIDE_INTS, dtype))


def _lengths(rows: Integer, columns: Integer | None) -> tuple[int, int]:
    lengths = integer(rows), integer(rows if columns is None else columns)
    require(min(lengths) >= 0, "negative length")
    require_room(*lengths)
    return lengths


def _dtype_among(documented: frozenset[DType], dtype: Any) -> DType:
    found = DType.float32 if dtype is None else as_dtype(dtype)
    if found not in documented:
        unspecified("undocumented dtype")
    return found


def _bound(value: Any, dtype: DType) -> Any:
    number = value.item() if isinstance(value, Tensor) else value
    if isinstance(number, complex) or not isfinite(number):
        raise_unspecified("bound that is not a finite real number")
    if dtype in FLOATS | INTS and abs(number) > float(dtype.limits.max):
        raise_unspecified("bound that the dtype cannot hold")
    return number


def _leaf(values: Array, dtype: DType, requires_grad: bool) -> Tensor:
    tensor = Tensor(values, dtype)
    tensor.stop_gradient = not requires_grad
    return tensor
