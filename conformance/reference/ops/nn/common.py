"""Dense layers, encodings of integers, padding, and distances between vectors."""

import builtins
from typing import Any

import numpy as np

from conformance.reference.arguments import (
    Integer,
    Integers,
    axis_of,
    broadcast_shape,
    converted,
    integer,
    integers,
)
from conformance.reference.backend import xp
from conformance.reference.builders import move, optional_gradient, reshaped
from conformance.reference.contract import (
    add_trait,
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
    FLOATS_BUT_BFLOAT,
    FULL_FLOATS,
    FULL_REALS,
    INTS,
    REALS,
    WIDE_INTS,
    DType,
    as_dtype,
    rounded,
)
from conformance.reference.helpers.indexing import Positions
from conformance.reference.helpers.nn import (
    at_least,
    floats,
    maybe_float32,
    same_shape_floats,
    smoothed_label,
)
from conformance.reference.helpers.windows import Pads, formats, may_refuse_if_empty, move_among
from conformance.reference.ops.linalg.norms import norm
from conformance.reference.ops.linalg.products import matmul
from conformance.reference.ops.math.binary import add, multiply
from conformance.reference.ops.math.reduction import sum
from conformance.reference.registry import functional
from conformance.reference.tensor import SPARSE, Tensor, result

_MASK_DTYPES = BOOL | FULL_REALS | {DType.int8}
_NUMPY_MODES: dict[str, Any] = {
    "constant": "constant",
    "reflect": "reflect",
    "replicate": "edge",
    "circular": "wrap",
}


@functional(FLOATS, operands=["x", "weight"])
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    may_refuse_if_empty(x, weight)
    if weight.ndim != 2 or x.ndim < 2:
        may_refuse("input without a batch axis, or weight that is not a matrix")
    out = matmul(x, weight)
    return _biased(out, bias, out.shape[-1:])


@functional(FULL_FLOATS, operands=["x1", "x2", "weight"])
def bilinear(x1: Tensor, x2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    may_refuse_if_empty(x1, x2, weight)
    if x1.dtype is not x2.dtype or not x1.ndim == x2.ndim == 2:
        raise_unspecified("inputs that are not matrices of one dtype")
    require(x1.shape[0] == x2.shape[0], "batches of different sizes")
    require(weight.shape[1:] == [x1.shape[1], x2.shape[1]], "weight for other numbers of features")
    if any(xp.any(xp.isinf(x.array) if weight.size else ~xp.isfinite(x.array)) for x in (x1, x2, weight)):
        unspecified("operand that is not finite, where the order of the products matters")
    out = move(np.transpose, sum(multiply(matmul(x1, weight), x2), -1, x1.dtype))
    return _biased(out, bias, [1, weight.shape[0]])


@functional(WIDE_INTS, keywords="input", operands=["x", "weight"], scales_gradient="scale_grad_by_freq")
def embedding(
    x: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    sparse: bool = False,
    scale_grad_by_freq: bool = False,
) -> Tensor:
    may_refuse_if_empty(x, weight)
    if not weight.size or weight.dtype not in FLOATS:
        unspecified("table that holds no floats")
    if sparse and not weight.stop_gradient:
        weight.node.is_sparse = True
        if not weight.is_leaf:
            unspecified(SPARSE)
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
    return move_among(0, lambda positions: positions[ids] * kept[..., None], weight)


@functional(WIDE_INTS, keywords="input")
def one_hot(x: Tensor, num_classes: Integer = -1) -> Tensor:
    may_refuse_if_empty(x)
    if not x.ndim:
        may_refuse("0-dim ids")
    count = integer(num_classes)
    if count == -1:
        count = _largest(x) + 1
    elif not x.size and count <= 0:
        raise_unspecified("no classes")
    require_room(x.size, count)
    return result(xp.from_host(1.0 * (_ids(x, count)[..., None] == np.arange(count))), DType.float32)


@functional(FLOATS_BUT_BFLOAT)
def label_smooth(label: Tensor, prior_dist: Tensor | None = None, epsilon: float = 0.1) -> Tensor:
    [label] = floats(label)
    if not (0 <= epsilon <= 1 and label.ndim and label.shape[-1]):
        raise_unspecified("epsilon that is no weight, or no classes")
    if prior_dist is None:
        return smoothed_label(label, epsilon, -1)
    if prior_dist.size == 1 != label.shape[-1]:
        raise_unspecified("prior that may be broadcast")
    require(prior_dist.size == label.shape[-1], "not one prior for each class")
    if prior_dist.shape != [1, prior_dist.size]:
        may_refuse("prior that is not a matrix of one row")
    prior = optional_gradient(floats(label, prior_dist)[1], "gradient of a prior")
    return label * (1 - epsilon) + reshaped(prior, [prior.size]) * epsilon


@functional(WIDE_INTS)
def sequence_mask(x: Tensor, maxlen: Integer | None = None, dtype: Any = "int64") -> Tensor:
    may_refuse_if_empty(x)
    length = _largest(x) if maxlen is None else integer(maxlen)
    if length <= 0 or x.dtype not in REALS:
        raise_unspecified("mask without a length")
    if as_dtype(dtype) not in _MASK_DTYPES or not x.ndim:
        may_refuse("0-dim lengths, or an undocumented dtype of the mask")
    if x.size and _largest(x) > length:
        may_refuse("length above maxlen")
    require_room(x.size, length)
    mask = result(xp.from_host(np.arange(length)) < x.array[..., None], DType.bool)
    return converted(mask, as_dtype(dtype))


@functional(WIDE_INTS, operands=["ids"])
def gather_tree(ids: Tensor, parents: Tensor) -> Tensor:
    require(ids.ndim == 3, "ids not of rank 3")
    require(parents.shape == ids.shape, "parents of another shape")
    if parents.dtype is not ids.dtype or ids.dtype not in WIDE_INTS:
        raise_unspecified("undocumented dtype")
    links = xp.to_host(parents.array)
    steps, _, width = ids.shape
    if not ids.size:
        may_refuse("beam search with no elements")
    if ((links < 0) | (links >= width)).any():
        may_refuse("parent out of range that no path follows")
    beams = np.broadcast_to(np.arange(width), links.shape).copy()
    for step in range(steps - 1, 0, -1):
        beams[step - 1] = np.take_along_axis(links[step], beams[step], 1)
        require(((beams[step - 1] >= 0) & (beams[step - 1] < width)).all(), "parent out of range")
    return move(lambda positions: np.take_along_axis(positions, beams, 2), ids)


@functional(FULL_REALS | COMPLEX, complex_specials=True, keywords="input")
def pad(
    x: Tensor,
    pad: Integers,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
) -> Tensor:
    require(mode in _NUMPY_MODES, "unknown mode")
    may_refuse_if_empty(x)
    sides = integers(pad)
    if not sides or min(sides) < 0 or isinstance(pad, int):
        raise_unspecified("padding that is negative, or no list of lengths")
    require(len(sides) % 2 == 0 and len(sides) <= 2 * x.ndim, "not two paddings for each axis")
    given = list(zip(sides[::2], sides[1::2], strict=True))
    if mode != "constant" or isinstance(pad, Tensor) or len(given) == x.ndim - 2:
        pads = _spatial_pads(x, given, data_format)
    elif len(given) == x.ndim and pad_from_left_axis:
        pads = given
    else:
        pads = [(0, 0)] * (x.ndim - len(given)) + given[::-1]
    widest = [(max(both), n) for both, n in zip(pads, x.shape, strict=True) if any(both)]
    if mode != "constant" and any(not n for _, n in widest):
        raise_unspecified("no elements to repeat")
    require(mode != "reflect" or all(width < n for width, n in widest), "padding as long as the axis")
    add_trait("wraps-twice", mode == "circular" and any(width > n for width, n in widest))
    value = value.item() if isinstance(value, Tensor) else value
    if x.dtype in INTS and (value % 1 != 0 or abs(value) > x.dtype.limits.max):
        raise_unspecified("value that the dtype cannot hold")
    require_room(*(n + builtins.sum(both) for both, n in zip(pads, x.shape, strict=True)))
    return move_among(value, lambda positions: np.pad(positions, pads, _NUMPY_MODES[mode]), x)


@functional(FULL_REALS | {DType.float16})
def zeropad2d(x: Tensor, padding: Integers, data_format: str = "NCHW") -> Tensor:
    sides = [padding] * 4 if isinstance(padding, int) else integers(padding)
    if x.ndim != 4 or len(sides) != 4:
        raise_unspecified("not the four sides of an image")
    return pad(x, sides, data_format=data_format)


@functional(FULL_FLOATS, operands=["x1", "x2"])
def cosine_similarity(x1: Tensor, x2: Tensor, axis: int = 1, eps: float = 1e-8) -> Tensor:
    x1, x2 = same_shape_floats(x1, x2)
    if not x1.ndim or (x1.ndim != x2.ndim and not -min(x1.ndim, x2.ndim) <= integer(axis) < 0):
        raise_unspecified("axis that is not the same one in both operands")
    shape = broadcast_shape(x1.shape, x2.shape)
    along = axis_of(axis, len(shape))
    first, second = (
        norm(move(lambda positions: np.broadcast_to(positions, shape), x), 2, along) for x in (x1, x2)
    )
    lengths = either(
        at_least(first * second, eps),
        at_least(first, eps) * at_least(second, eps),
        reason="eps as a bound on the product of the lengths, or on each",
    )
    return sum(x1 * x2, along) / lengths


@functional(FLOATS_BUT_BFLOAT)
def pairwise_distance(
    x: Tensor, y: Tensor, p: float = 2.0, epsilon: float = 1e-6, keepdim: bool = False
) -> Tensor:
    x, y = same_shape_floats(x, y)
    if x.ndim not in (1, 2):
        may_refuse("undocumented rank")
    return norm(x - y + maybe_float32(epsilon), p, -1, keepdim)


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


def _ids(x: Tensor, count: int) -> Positions:
    require(x.dtype in INTS, "index that is not of integers")
    ids: Positions = xp.to_host(x.array)
    require(((ids >= 0) & (ids < count)).all(), "index out of range")
    return ids


def _renorm(weight: Tensor, ids: Positions, max_norm: float, order: float) -> None:
    """Shortens the rows that are looked up, in the table itself."""
    norms = reshaped(norm(weight, order, 1), [weight.shape[0], 1]).array
    within = (norms <= max_norm) | xp.from_host(~np.isin(np.arange(weight.shape[0]), ids)[:, None])
    if xp.any(~within & ~xp.isfinite(norms)):
        unspecified("row to shorten whose norm is not finite")
    weight.array = rounded(xp.where(within, weight.array, max_norm / norms * weight.array), weight.dtype)


def _largest(x: Tensor) -> int:
    if not x.size or x.dtype not in REALS or not xp.all(xp.isfinite(x.array)):
        raise_unspecified("no largest element")
    return int(xp.max(x.array))


def _spatial_pads(x: Tensor, given: Pads, data_format: str | None) -> Pads:
    if len(given) != x.ndim - 2 or x.ndim > 5:
        raise_unspecified("padding that is not for each spatial axis of a batch of images")
    layout = (data_format or "").upper()
    require(layout in ("", *formats(x.ndim - 2)), "unknown data format")
    return [(0, 0), *given[::-1], (0, 0)] if layout.endswith("C") else [(0, 0), (0, 0), *given[::-1]]
