"""The axes, terms and shapes of reductions."""

from collections.abc import Sequence
from math import prod as product
from typing import Any

from conformance.reference.arguments import Integers, converted, reduced_axes
from conformance.reference.backend import xp
from conformance.reference.contract import may_refuse, unspecified
from conformance.reference.dtypes import COMPLEX, INTS, as_dtype
from conformance.reference.helpers.elements import numbers
from conformance.reference.tensor import Tensor


def checked_axes(axis: Integers | None, x: Tensor) -> tuple[int, ...]:
    if isinstance(axis, Tensor):
        may_refuse("tensor as an axis, which the docstring does not mention")
    return reduced_axes(axis, x.ndim)


def count_along(x: Tensor, axes: Sequence[int]) -> int:
    return product(x.shape[axis] for axis in axes)


def reduced_shape(x: Tensor, axes: Sequence[int], keepdim: bool) -> list[int]:
    return [1 if dim in axes else length for dim, length in enumerate(x.shape) if keepdim or dim not in axes]


def as_terms(x: Tensor, dtype: Any) -> Tensor:
    target = as_dtype(dtype)
    if x.dtype in COMPLEX and target not in COMPLEX:
        unspecified("complex number cast to a real dtype")
    if target in INTS and x.dtype is not target:
        values = xp.real(numbers(x))
        if not xp.all((values >= target.limits.min) & (values <= target.limits.max)):
            unspecified("term that the dtype cannot hold")
    return converted(x, target)
