"""Arithmetic, reductions, shapes, indexing and creation: the ops that every release has."""

from functools import partial, reduce
from typing import Any

import numpy as np
import torch

from conformance.selfcheck.adapters import (
    Oracle,
    axes_of,
    cast_to,
    inexact,
    listed,
    reduction,
    with_gradient_of,
)


def _product(x: Any, axes: list[int], keepdim: bool) -> Any:
    last_first = sorted((axis % max(x.ndim, 1) for axis in axes), reverse=True)
    return reduce(lambda x, axis: x.prod(axis, keepdim), last_first, x)


def _spread(function: Oracle) -> Oracle:
    return lambda x, axis=None, unbiased=None, keepdim=False, correction=1: function(
        x, axes_of(x, axis), correction=correction if unbiased is None else int(unbiased), keepdim=keepdim
    )


def _norm(x: Any, p: Any = None, axis: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
    if p == "nuc" or (axis is not None and len(listed(axis)) == 2):
        return torch.linalg.matrix_norm(cast_to(x, dtype), "fro" if p is None else p, axis, keepdim)
    return torch.linalg.vector_norm(
        cast_to(x, dtype), 2 if p in (None, "fro") else p, axes_of(x, axis), keepdim
    )


def _quotient(x: Any, y: Any, rounding_mode: str | None = None) -> Any:
    return torch.div(x, _harmless(x, y), rounding_mode=rounding_mode)


def _harmless(x: Any, y: Any) -> Any:
    if x.dtype == y.dtype == torch.int64 and ((x == torch.iinfo(torch.int64).min) & (y == -1)).any():
        raise OverflowError("this division kills torch")
    return y


def _remainder(x: Any, y: Any) -> Any:
    exact = np.remainder(x.detach().numpy(), y.detach().numpy())  # torch loses the digits of a large quotient
    return with_gradient_of(torch.remainder(x, _harmless(x, y)), exact)


def _power(x: Any, y: Any) -> Any:
    if x.dtype == torch.int64 and y.is_floating_point() and not y.ndim:
        raise TypeError("the function casts such an exponent, and the operator promotes x")
    return x**y


def _round(x: Any, decimals: int = 0) -> Any:
    if x.is_complex():
        return torch.complex(_round(x.real, decimals), _round(x.imag, decimals))
    return x.round(decimals=decimals) if decimals else x.round()


def _scale(x: Any, scale: Any = 1.0, bias: Any = 0.0, bias_after_scale: bool = True, act: Any = None) -> Any:
    out = x * scale + bias if bias_after_scale else (x + bias) * scale
    out = out.trunc() if x.dtype == torch.int64 else out
    return getattr(torch, act)(out) if act else out


def _matmul(x: Any, y: Any, transpose_x: bool = False, transpose_y: bool = False) -> Any:
    return (x.mT if transpose_x and x.ndim > 1 else x) @ (y.mT if transpose_y and y.ndim > 1 else y)


def _sliced(x: Any, axes: Any, starts: Any, ends: Any, strides: Any = None) -> Any:
    for axis, *bounds in zip(axes, starts, ends, strides or [1] * len(axes), strict=True):
        x = x.index_select(axis, torch.tensor(range(x.shape[axis])[slice(*bounds)], dtype=torch.int64))
    return x


def _split(x: Any, sections: Any, axis: int = 0) -> Any:
    if isinstance(sections, int):
        return x.tensor_split(sections, axis)
    return x.split([x.shape[axis] - sum(sections) - 1 if it == -1 else it for it in sections], axis)


def _scatter(x: Any, index: Any, updates: Any, overwrite: bool = True) -> Any:
    rows = index.reshape(-1)
    updates = updates.reshape(-1, *x.shape[1:])[: len(rows)]
    return x.index_fill(0, rows, 0).index_put((rows,), updates, accumulate=not overwrite)


def _scatter_nd_add(x: Any, index: Any, updates: Any) -> Any:
    return x.index_put(index.unbind(-1), updates, accumulate=True)


def _assigned(x: Any, index: Any, value: Any) -> Any:
    out = x.clone()
    out[index] = value
    return out


def _unique(
    x: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Any = None,
    dtype: Any = None,
) -> Any:
    """torch cannot tell the first positions."""
    values = x.detach().numpy() if axis is not None else x.detach().numpy().reshape(-1)
    return np.unique(values, return_index, return_inverse, return_counts, axis, equal_nan=False)  # type: ignore[call-overload]


def _histogram(x: Any, bins: int = 100, min: float = 0, max: float = 0, **options: Any) -> Any:
    if options:
        return torch.histogram(x, bins, range=(min, max) if min or max else None, **options).hist
    return torch.histc(x.double(), bins, min, max)


def _filled(value: Any) -> Oracle:
    return lambda shape, dtype=None: torch.full(listed(shape), value)


_SAME_IN_TORCH = """
    abs acos asin atan ceil cos cosh erf exp floor log log1p neg reciprocal rsqrt sin sinh sqrt square tanh
    isfinite isinf isnan logical_and logical_not logical_or logical_xor greater_equal less_equal not_equal
    bitwise_and bitwise_not bitwise_or bitwise_xor add subtract multiply maximum minimum
    bmm clone detach inverse kron masked_select numel t
"""

ORACLES: dict[str, Oracle] = {
    **{name: getattr(torch, name) for name in _SAME_IN_TORCH.split()},
    # Elementwise
    "allclose": torch.allclose,
    "astype": cast_to,
    "cast": cast_to,
    "clip": lambda x, min=None, max=None: x.clamp(-torch.inf if min is None else min).clamp(
        max=torch.inf if max is None else max
    ),
    "divide": _quotient,
    "equal": torch.eq,
    "equal_all": torch.equal,
    "expm1": lambda x: with_gradient_of(x.exp(), x.expm1()),  # torch's own rounds to 0 below -37
    "floor_divide": partial(_quotient, rounding_mode="floor"),
    "greater_than": torch.gt,
    "increment": lambda x, value=1.0: x + value,
    "less_than": torch.lt,
    "mod": _remainder,
    "pow": _power,
    "round": _round,
    "scale": _scale,
    "sign": lambda x: torch.where(x.isnan(), x, x.sgn()),  # torch gives 0 for NaN
    "stanh": lambda x, scale_a=0.67, scale_b=1.7159: scale_b * torch.tanh(scale_a * x),
    "where": lambda condition, x=None, y=None: (
        torch.where(condition) if x is None else torch.where(condition, x, y)
    ),
    # Reductions and searches
    "add_n": lambda inputs: torch.stack(listed(inputs)).sum(0),
    "all": reduction(torch.all),
    "any": reduction(torch.any),
    "argmax": lambda x, axis=None, keepdim=False, dtype=None: x.argmax(axis, keepdim),
    "argmin": lambda x, axis=None, keepdim=False, dtype=None: x.argmin(axis, keepdim),
    "argsort": lambda x, axis=-1, descending=False, stable=False: x.argsort(
        dim=axis, descending=descending, stable=True
    ),
    "cumsum": lambda x, axis=None, dtype=None: cast_to(x.flatten() if axis is None else x, dtype).cumsum(
        axis or 0
    ),
    "dist": lambda x, y, p=2: torch.dist(x, y, p),
    "histogram": _histogram,
    "logsumexp": reduction(torch.logsumexp),
    "max": reduction(torch.amax),
    "mean": reduction(lambda x, axes, keepdim: inexact(x).mean(axes, keepdim)),
    "min": reduction(torch.amin),
    "nonzero": torch.nonzero,
    "norm": _norm,
    "prod": reduction(_product),
    "sort": lambda x, axis=-1, descending=False, stable=False: x.sort(
        dim=axis, descending=descending, stable=True
    )[0],
    "std": _spread(torch.std),
    "sum": reduction(torch.sum),
    "sums": lambda inputs: torch.stack(listed(inputs)).sum(0),
    "topk": lambda x, k, axis=None, largest=True, sorted=True: x.topk(
        k, -1 if axis is None else axis, largest
    ),
    "unique": _unique,
    "var": _spread(torch.var),
    # Linear algebra
    "addmm": torch.ops.aten.addmm,
    "cholesky": torch.linalg.cholesky,
    "cross": lambda x, y, axis=None: torch.linalg.cross(x, y, dim=x.shape.index(3) if axis is None else axis),
    "dot": lambda x, y: (x * y).sum(-1),
    "matmul": _matmul,
    "mm": torch.matmul,
    "trace": lambda x, offset=0, axis1=0, axis2=1: x.diagonal(offset, axis1, axis2).sum(-1),
    # Shapes
    "broadcast_tensors": lambda tensors: torch.broadcast_tensors(*tensors),
    "broadcast_to": torch.broadcast_to,
    "chunk": _split,
    "concat": lambda x, axis=0: torch.cat(x, axis),
    "expand": torch.broadcast_to,
    "expand_as": torch.Tensor.expand_as,
    "flatten": lambda x, start_axis=0, stop_axis=-1: x.flatten(start_axis, stop_axis),
    "flip": lambda x, axis: x.flip(listed(axis)),
    "is_empty": lambda x: x.numel() == 0,
    "rank": torch.Tensor.dim,
    "reshape": lambda x, shape: x.reshape(
        [it or (x.shape[at] if x.numel() else 0) for at, it in enumerate(shape)]
    ),
    "roll": lambda x, shifts, axis=None: x.roll(shifts, () if axis is None else axis),
    "slice": _sliced,
    "split": _split,
    "squeeze": lambda x, axis=None: x.squeeze(axes_of(x, axis)),
    "stack": lambda x, axis=0: torch.stack(x, axis),
    "strided_slice": _sliced,
    "tile": torch.tile,
    "transpose": torch.permute,
    "unbind": lambda x, axis=0: x.unbind(axis),
    "unsqueeze": lambda x, axis: reduce(torch.unsqueeze, sorted(listed(axis)), x),
    "unstack": lambda x, axis=0, num=None: x.unbind(axis),
    # Indexing
    "__getitem__": lambda x, index: x[index],
    "__setitem__": _assigned,
    "gather": lambda x, index, axis=None: x[
        (slice(None),) * ((axis or 0) % x.ndim) + (index.flatten() if index.ndim else index,)
    ],
    "gather_nd": lambda x, index: (
        x.expand(*index.shape[:-1], *x.shape) if not index.shape[-1] else x[index.unbind(-1)]
    ),
    "index_sample": lambda x, index: x.gather(1, index),
    "index_select": lambda x, index, axis=0: x.index_select(axis, index),
    "multiplex": lambda inputs, index: torch.stack(inputs)[index.flatten(), torch.arange(len(index))],
    "scatter": _scatter,
    "scatter_nd": lambda index, updates, shape: _scatter_nd_add(updates.new_zeros(shape), index, updates),
    "scatter_nd_add": _scatter_nd_add,
    # Creation
    "arange": lambda start=0, end=None, step=1, dtype=None: torch.arange(
        *((0, start) if end is None else (start, end)), step
    ),
    "assign": torch.as_tensor,
    "from_numpy": torch.from_numpy,
    "full": lambda shape, value, dtype=None: cast_to(torch.as_tensor(value).reshape(()), dtype).expand(
        listed(shape)
    ),
    "full_like": lambda x, value, dtype=None: cast_to(
        torch.as_tensor(value), dtype or str(x.dtype).removeprefix("torch.")
    ).expand(x.shape),
    "ones": _filled(1),
    "ones_like": lambda x, dtype=None: torch.ones_like(x),
    "to_tensor": lambda data, dtype=None, stop_gradient=True: cast_to(torch.as_tensor(data), dtype),
    "zeros": _filled(0),
    "zeros_like": lambda x, dtype=None: torch.zeros_like(x),
}
