"""The functions of dense layers, and the encodings of integers that feed them."""

from typing import Any

import numpy as np

from conformance.reference.arguments import Integer, converted, integer
from conformance.reference.backend import xp
from conformance.reference.contract import may_refuse, raise_unspecified, require, require_room, unspecified
from conformance.reference.dtypes import BOOL, FLOATS, HALVES, INTS, WIDE_INTS, DType, as_dtype, rounded
from conformance.reference.ops.arithmetic import add, multiply
from conformance.reference.ops.linalg import matmul, norm
from conformance.reference.ops.reduction import reshaped, sum
from conformance.reference.patterns import move
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result
from conformance.reference.windows import Positions, move_among, note_empty

_MASKS = BOOL | WIDE_INTS | (FLOATS - HALVES) | {DType.int8}


@functional(FLOATS, operands=["x", "weight"])
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    note_empty(x, weight)
    if weight.ndim != 2 or x.ndim < 2:
        may_refuse("input without a batch axis, or weight that is not a matrix")
    out = matmul(x, weight)
    return _biased(out, bias, out.shape[-1:])


@functional(FLOATS - HALVES, operands=["x1", "x2", "weight"])
def bilinear(x1: Tensor, x2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    note_empty(x1, x2, weight)
    if x1.dtype is not x2.dtype or not x1.ndim == x2.ndim == 2:
        raise_unspecified("inputs that are not matrices of one dtype")
    require(x1.shape[0] == x2.shape[0], "batches of different sizes")
    require(weight.shape[1:] == [x1.shape[1], x2.shape[1]], "weight for other numbers of features")
    if any(xp.any(xp.isinf(x.array) if weight.size else ~xp.isfinite(x.array)) for x in (x1, x2, weight)):
        unspecified("operand that is not finite, where the order of the products matters")
    out = move(np.transpose, sum(multiply(matmul(x1, weight), x2), -1, x1.dtype))
    return _biased(out, bias, [1, weight.shape[0]])


@functional(WIDE_INTS, keywords="input", operands=["x", "weight"])
def embedding(
    x: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    sparse: bool = False,
    scale_grad_by_freq: bool = False,
) -> Tensor:
    note_empty(x, weight)
    if not weight.size or weight.dtype not in FLOATS:
        unspecified("table that holds no floats")
    if sparse and not weight.stop_gradient:
        unspecified("gradient that is not a dense tensor")
    require(weight.ndim == 2, "weight of another rank")
    rows = weight.shape[0]
    ids = _ids(x, rows)
    require(padding_idx is None or -rows <= integer(padding_idx) < rows, "padding index out of range")
    require_room(ids.size, weight.shape[1])
    kept = ids != (-1 if padding_idx is None else padding_idx % rows)
    if max_norm:
        _renorm(weight, ids, max_norm, norm_type)
    if scale_grad_by_freq:
        uses = xp.from_host(np.bincount(ids.reshape(-1), minlength=rows).clip(1)[:, None])
        weight = result(weight.array, weight.dtype, (weight, lambda g: g / uses))
    return move_among(0, lambda at: at[ids] * kept[..., None], weight)


@functional(WIDE_INTS, keywords="input")
def one_hot(x: Tensor, num_classes: Integer = -1) -> Tensor:
    note_empty(x)
    if not x.ndim:
        may_refuse("0-dim ids")
    count = integer(num_classes)
    if count == -1:
        count = _largest(x) + 1
    elif not x.size and count <= 0:
        raise_unspecified("no classes")
    require_room(x.size, count)
    return result(xp.from_host(1.0 * (_ids(x, count)[..., None] == np.arange(count))), DType.float32)


@functional(WIDE_INTS)
def sequence_mask(x: Tensor, maxlen: Integer | None = None, dtype: Any = "int64") -> Tensor:
    note_empty(x)
    length = _largest(x) if maxlen is None else integer(maxlen)
    if length <= 0 or x.dtype not in INTS | FLOATS:
        raise_unspecified("mask without a length")
    if as_dtype(dtype) not in _MASKS or not x.ndim:
        may_refuse("0-dim lengths, or an undocumented dtype of the mask")
    if x.size and _largest(x) > length:
        may_refuse("length above maxlen")
    require_room(x.size, length)
    mask = result(xp.from_host(np.arange(length)) < x.array[..., None], DType.bool)
    return converted(mask, as_dtype(dtype))


def _biased(out: Tensor, bias: Tensor | None, documented: list[int]) -> Tensor:
    if bias is None:
        return out
    if bias.dtype is not out.dtype:
        unspecified("bias of another dtype")
    if bias.shape == documented:
        return add(out, bias)
    if not (bias.size and out.size):
        raise_unspecified("bias of another shape, where it or the result has no elements")
    require(
        bias.ndim != len(documented) or 1 in (bias.size, *documented[-1:]),
        "bias for another number of features",
    )
    may_refuse("bias of another shape that broadcasts")
    biased = add(out, bias)
    if biased.shape != out.shape:
        unspecified("bias larger than the result")
    return biased


def _renorm(weight: Tensor, ids: Positions, max_norm: float, order: float) -> None:
    """Shortens the rows that are looked up, in the table itself."""
    norms = reshaped(norm(weight, order, 1), [weight.shape[0], 1]).array
    within = (norms <= max_norm) | xp.from_host(~np.isin(np.arange(weight.shape[0]), ids)[:, None])
    if xp.any(~within & ~xp.isfinite(norms)):
        unspecified("row to shorten whose norm is not finite")
    weight.array = rounded(xp.where(within, weight.array, max_norm / norms * weight.array), weight.dtype)


def _ids(x: Tensor, count: int) -> Positions:
    require(x.dtype in INTS, "index that is not of integers")
    ids: Positions = xp.to_host(x.array)
    require(((ids >= 0) & (ids < count)).all(), "index out of range")
    return ids


def _largest(x: Tensor) -> int:
    if not x.size or x.dtype not in INTS | FLOATS or not xp.all(xp.isfinite(x.array)):
        raise_unspecified("no largest element")
    return int(xp.max(x.array))
