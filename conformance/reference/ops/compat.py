"""`paddle.compat`: ops that Paddle has under torch's names, with torch's signatures and meanings."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from conformance.nested import map_instances
from conformance.reference.arguments import (
    Integer,
    Integers,
    axis_of,
    existing_axis,
    integer,
    integers,
    promote,
)
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move, reshaped
from conformance.reference.contract import either, may_refuse, raise_unspecified, require, unspecified
from conformance.reference.dtypes import (
    ALL,
    COMPLEX,
    FLOATS,
    FULL_FLOATS,
    FULL_INEXACT,
    FULL_REALS,
    REALS,
    WIDE_REALS,
    DType,
)
from conformance.reference.helpers import ties
from conformance.reference.helpers.elements import reals
from conformance.reference.helpers.ranking import SEVERAL_NANS, TopK, as_rows, at_ranks, in_order
from conformance.reference.ops.linalg import functions
from conformance.reference.ops.logic import equal_all
from conformance.reference.ops.manipulation import join
from conformance.reference.ops.math import binary, reduction
from conformance.reference.ops.nn import attention, common, conv
from conformance.reference.ops.search import lookup
from conformance.reference.ops.stat import quantiles
from conformance.reference.registry import op, tensors_in
from conformance.reference.tensor import Tensor, result

_compat = partial(op, module="paddle.compat", method=False)
_functional = partial(op, module="paddle.compat.nn.functional", method=False)
_EXTREME_DTYPES = FULL_REALS | {DType.uint8}


class Slogdet(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


@_compat(ALL - {DType.bfloat16})
def equal(input: Tensor, other: Tensor) -> bool:
    """Tensors of different dtypes are compared in the dtype that they promote to."""
    return bool(equal_all(*promote([input, other])))


@_compat(_EXTREME_DTYPES, keywords="out")
def max(
    input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False, *, other: Tensor | None = None
) -> Tensor | TopK:
    return _extreme((reduction.amax, reduction.max), binary.maximum, xp.argmax, input, dim, keepdim, other)


@_compat(_EXTREME_DTYPES, keywords="out")
def min(
    input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False, *, other: Tensor | None = None
) -> Tensor | TopK:
    return _extreme((reduction.amin, reduction.min), binary.minimum, xp.argmin, input, dim, keepdim, other)


@_compat(WIDE_REALS, keywords="out")
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | TopK:
    return quantiles.median(input, dim, keepdim, mode="min")


@_compat(WIDE_REALS, keywords="out")
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | TopK:
    return quantiles.nanmedian(input, dim, keepdim, mode="min")


@_compat(FULL_INEXACT, keywords="out")
def slogdet(x: Tensor) -> Slogdet:
    both = functions.slogdet(x)
    return Slogdet(both[0], both[1].real() if x.dtype in COMPLEX else both[1])


@_compat(REALS - {DType.int8}, keywords="out")
def sort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> TopK:
    values, indices = in_order(input, dim, descending, stable)
    if stable or not input.ndim:
        return TopK(values, indices)
    source, ranked = ties.on_host(reals(input)), ties.on_host(reals(values))
    along = axis_of(dim, input.ndim)

    def are_valid(_: ties.Values, indices: ties.Values) -> ties.Mask:
        return ties.points_at(indices, source, ranked, along) & ties.are_distinct(indices, along)

    return TopK(values, ties.judged_by(indices, input.shape, are_valid))


@_compat(ALL - COMPLEX - {DType.int16}, operands=["tensor"], signed_zeros=True)
def split(
    tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: Integer = 0
) -> tuple[Tensor, ...]:
    """A number is the length of each part but the last, and not a count of parts."""
    length = tensor.shape[existing_axis(dim, tensor)]
    if isinstance(split_size_or_sections, list | tuple):
        sections = integers(split_size_or_sections)
        require(all(section >= 0 for section in sections), "negative section")
    else:
        size = integer(split_size_or_sections)
        require(size > 0 or size == length == 0, "size that is not positive")
        whole, rest = divmod(length, size or 1)
        sections = [size] * whole if whole and not rest else [*[size] * whole, rest]
    return tuple(join.split(tensor, sections, dim))


@_compat(FULL_REALS)
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Tensor | tuple[Tensor, ...]:
    if return_inverse and dim is None and input.ndim != 1:
        unspecified("inverse of a flattened tensor, which is flat in paddle.unique and not in torch")
    return lookup.unique(input, return_inverse=return_inverse, return_counts=return_counts, axis=dim)


@_functional(FULL_REALS | COMPLEX, complex_specials=True)
def pad(input: Tensor, pad: Integers, mode: str = "constant", value: float = 0.0) -> Tensor:
    """The pairs of `pad` always start at the last axis."""
    sides = integers(pad)
    require(len(sides) % 2 == 0 and len(sides) <= 2 * input.ndim, "not two paddings for each axis")
    padded_axes = len(sides) // 2
    if mode != "constant":
        require(2 <= input.ndim <= 5, "rank that only constant padding takes")
        require(padded_axes < input.ndim and padded_axes <= 3, "more padded axes than the mode takes")
    elif isinstance(pad, Tensor) and (padded_axes > 3 or input.ndim > 5):
        may_refuse("tensor of paddings for more than three axes, or for a rank above 5")
    # With two axes in front of the padded ones, the ordinary op pads just those.
    kept, lengths = input.shape[: input.ndim - padded_axes], input.shape[input.ndim - padded_axes :]
    planes = reshaped(input, [*([1] * (4 if padded_axes > 3 else 1)), int(np.prod(kept)), *lengths])
    out = common.pad(planes, sides, mode, value)
    return reshaped(out, [*kept, *out.shape[out.ndim - padded_axes :]])


@_functional(FLOATS, operands=["input", "weight"])
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """The weight has a row for each output, and the input needs no batch axis."""
    require(input.ndim, "0-dim tensor")
    out = common.linear(reshaped(input, [1, *input.shape]), move(np.transpose, weight), bias)
    return reshaped(out, out.shape[1:])


@_functional(FULL_FLOATS)
def unfold(
    input: Tensor, kernel_size: Integers, dilation: Integers = 1, padding: Integers = 0, stride: Integers = 1
) -> Tensor:
    if len(integers(padding)) == 4:
        unspecified("four paddings, which only the ordinary op documents")
    options = [kernel_size, stride, padding, dilation]
    if tensors_in(options):
        may_refuse("tensor where a number or a list is documented")
    return conv.unfold(input, *map_instances(options, Tensor, Tensor.tolist))


@_functional(FLOATS, operands=["query", "key", "value"])
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """The heads come before the positions, and a causal mask is aligned with the first key."""
    require(attn_mask is None or not is_causal, "mask beside is_causal")
    if not query.ndim == key.ndim == value.ndim in (3, 4):
        raise_unspecified("undocumented rank")
    if is_causal:
        attn_mask = Tensor(xp.from_host(np.tri(query.shape[-2], key.shape[-2], dtype=bool)), DType.bool)
    query, key, value = map(_heads_and_positions_swapped, (query, key, value))
    out = attention.scaled_dot_product_attention(
        query, key, value, attn_mask, dropout_p, scale=scale, enable_gqa=enable_gqa
    )
    return _heads_and_positions_swapped(out)


def _heads_and_positions_swapped(x: Tensor) -> Tensor:
    return move(lambda positions: positions.swapaxes(-2, -3), x)


def _extreme(
    of_all: Sequence[Callable[[Tensor], Tensor]],
    of_two: Callable[[Tensor, Tensor], Tensor],
    find: Callable[..., Array],
    x: Tensor,
    dim: int | Tensor | None,
    keepdim: bool,
    other: Tensor | None,
) -> Tensor | TopK:
    """Along an axis, the first extreme element is the result and gets the whole gradient, as documented."""
    if isinstance(dim, Tensor):
        dim, other = None, dim
    require(dim is None or other is None, "axis beside a second tensor")
    if dim is None:
        require(not keepdim, "keepdim without an axis")
        if other is not None:
            return of_two(x, other)
        return either(*of_all, reason="gradient that equal extremes share, as in torch, or each get")(x)
    require(not x.ndim or x.shape[axis_of(dim, x.ndim)], "reduction over no elements")
    rows, shape = as_rows(x, dim, keepdim)
    if (np.isnan(ties.on_host(reals(rows))).sum(1) > 1).any():
        unspecified(SEVERAL_NANS)
    index = find(reals(rows), axis=1, keepdims=True)
    return TopK(reshaped(at_ranks(rows, index), shape), reshaped(result(index, DType.int64), shape))
