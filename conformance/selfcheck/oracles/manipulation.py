"""The oracles of the ops in `reference/ops/manipulation`."""

from functools import reduce
from typing import Any

import torch

from conformance.selfcheck.adapters import Oracle, axes_of, cast_to, listed

_REDUCTIONS = {"add": "sum", "mul": "prod", "multiply": "prod"}


def _for_each(function: Oracle) -> Oracle:
    return lambda inputs: [function(torch.as_tensor(value)) for value in inputs]


def _split(x: Any, sections: Any, axis: int = 0) -> Any:
    if isinstance(sections, int):
        return x.tensor_split(sections, axis)
    return x.split(
        [x.shape[axis] - sum(sections) - 1 if length == -1 else length for length in sections], axis
    )


def _sliced(x: Any, axes: Any, starts: Any, ends: Any, strides: Any = None) -> Any:
    for axis, *bounds in zip(axes, starts, ends, strides or [1] * len(axes), strict=True):
        x = x.index_select(axis, torch.tensor(range(x.shape[axis])[slice(*bounds)], dtype=torch.int64))
    return x


def _crop(x: Any, shape: Any = None, offsets: Any = None) -> Any:
    for axis, length in enumerate([-1] * x.ndim if shape is None else shape):
        start = 0 if offsets is None else int(offsets[axis])
        x = x.narrow(axis, start, x.shape[axis] - start if length == -1 else length)
    return x


def _take(x: Any, index: Any, mode: str = "raise") -> Any:
    return x.take(torch.tensor(torch.arange(x.numel()).numpy().take(index.numpy(), mode=mode)))


def _take_along(x: Any, indices: Any, axis: int, broadcast: bool = True) -> Any:
    return (x.take_along_dim if broadcast else lambda indices, dim: x.gather(dim, indices))(
        indices % x.shape[axis], axis
    )


def _assigned(x: Any, index: Any, value: Any) -> Any:
    out = x.clone()
    out[index] = value
    return out


def _fill_diagonal(x: Any, value: float, offset: int = 0, wrap: bool = False) -> Any:
    out = x.clone()
    if offset:
        out.diagonal(offset).fill_(value)
    else:
        out.fill_diagonal_(value, wrap)
    return out


def _scatter(x: Any, index: Any, updates: Any, overwrite: bool = True) -> Any:
    rows = index.reshape(-1)
    updates = updates.reshape(-1, *x.shape[1:])[: len(rows)]
    return x.index_fill(0, rows, 0).index_put((rows,), updates, accumulate=not overwrite)


def _scatter_nd_add(x: Any, index: Any, updates: Any) -> Any:
    return x.index_put(index.unbind(-1), updates, accumulate=True)


def _put_along(
    x: Any,
    indices: Any,
    values: Any,
    axis: int,
    reduce: str = "assign",
    include_self: bool = True,
    broadcast: bool = True,
) -> Any:
    if broadcast:
        indices = indices.expand(
            [-1 if dim == axis % x.ndim else length for dim, length in enumerate(x.shape)]
        )
    if broadcast or not torch.is_tensor(values):
        values = _like(x, values).expand(indices.shape)
    indices = indices % x.shape[axis]
    if reduce == "assign":
        return x.scatter(axis, indices, values)
    return x.scatter_reduce(axis, indices, values, _REDUCTIONS.get(reduce, reduce), include_self=include_self)


def _slice_scatter(x: Any, value: Any, axes: Any, starts: Any, ends: Any, strides: Any) -> Any:
    slices = {
        axis % x.ndim: slice(*bounds) for axis, *bounds in zip(axes, starts, ends, strides, strict=True)
    }
    out = x.clone()
    out[tuple(slices.get(axis, slice(None)) for axis in range(x.ndim))] = value
    return out


def _view(x: Any, shape: Any) -> Any:
    if isinstance(shape, str):
        raise TypeError("the oracle has the values of x, and not its bytes")
    return x.view(shape)


def _like(x: Any, value: Any) -> Any:
    return torch.as_tensor(value).to(x.dtype)


ORACLES: dict[str, Oracle] = {
    "reshape": lambda x, shape: x.reshape(
        [length or (x.shape[dim] if x.numel() else 0) for dim, length in enumerate(shape)]
    ),
    "flatten": lambda x, start_axis=0, stop_axis=-1: x.flatten(start_axis, stop_axis),
    "ravel": torch.ravel,
    "unflatten": torch.unflatten,
    "squeeze": lambda x, axis=None: x.squeeze(axes_of(x, axis)),
    "unsqueeze": lambda x, axis: reduce(torch.unsqueeze, sorted(listed(axis)), x),
    "atleast_1d": _for_each(torch.atleast_1d),
    "atleast_2d": _for_each(torch.atleast_2d),
    "atleast_3d": _for_each(torch.atleast_3d),
    "broadcast_to": torch.broadcast_to,
    "broadcast_tensors": lambda tensors: torch.broadcast_tensors(*tensors),
    "expand": torch.broadcast_to,
    "expand_as": torch.Tensor.expand_as,
    "tile": torch.tile,
    "repeat_interleave": lambda x, repeats, axis=None, output_size=None: x.repeat_interleave(repeats, axis),
    "transpose": torch.permute,
    "swapaxes": lambda x, axes: x.swapaxes(*axes),
    "permute": torch.permute,
    "moveaxis": lambda x, source, destination: x.movedim(listed(source), listed(destination)),
    "t": torch.t,
    "flip": lambda x, axis: x.flip(listed(axis)),
    "rot90": lambda x, k=1, axes=(0, 1): x.rot90(k, axes),
    "roll": lambda x, shifts, axis=None: x.roll(shifts, () if axis is None else axis),
    "concat": lambda x, axis=0: torch.cat(x, axis),
    "stack": lambda x, axis=0: torch.stack(x, axis),
    "hstack": torch.hstack,
    "vstack": torch.vstack,
    "dstack": torch.dstack,
    "column_stack": torch.column_stack,
    "split": _split,
    "chunk": _split,
    "tensor_split": lambda x, cuts, axis=0: x.tensor_split(cuts, axis),
    "hsplit": lambda x, cuts: x.tensor_split(cuts, min(x.ndim - 1, 1)),
    "vsplit": torch.tensor_split,
    "dsplit": lambda x, cuts: x.tensor_split(cuts, 2),
    "unbind": lambda x, axis=0: x.unbind(axis),
    "unstack": lambda x, axis=0, num=None: x.unbind(axis),
    "__getitem__": lambda x, index: x[index],
    "slice": _sliced,
    "strided_slice": _sliced,
    "narrow": torch.narrow,
    "crop": _crop,
    "diagonal": lambda x, offset=0, axis1=0, axis2=1: x.diagonal(offset, axis1, axis2),
    "gather": lambda x, index, axis=None: x[
        (slice(None),) * ((axis or 0) % x.ndim) + (index.flatten() if index.ndim else index,)
    ],
    "gather_nd": lambda x, index: (
        x.expand(*index.shape[:-1], *x.shape) if not index.shape[-1] else x[index.unbind(-1)]
    ),
    "index_select": lambda x, index, axis=0: x.index_select(axis, index),
    "index_sample": lambda x, index: x.gather(1, index),
    "take": _take,
    "take_along_axis": _take_along,
    "masked_select": torch.masked_select,
    "multiplex": lambda inputs, index: torch.stack(inputs)[index.flatten(), torch.arange(len(index))],
    "__setitem__": _assigned,
    "fill_": lambda x, value: x.clone().fill_(value),
    "zero_": lambda x: x.clone().zero_(),
    "fill_diagonal_": _fill_diagonal,
    "scatter": _scatter,
    "scatter_nd": lambda index, updates, shape: _scatter_nd_add(updates.new_zeros(shape), index, updates),
    "scatter_nd_add": _scatter_nd_add,
    "put_along_axis": _put_along,
    "scatter_add": torch.scatter_add,
    "scatter_reduce": torch.scatter_reduce,
    "index_put": lambda x, indices, value, accumulate=False: x.index_put(tuple(indices), value, accumulate),
    "index_add": lambda x, index, axis, value, alpha=1: x.index_add(axis, index, value, alpha=alpha),
    "index_fill": lambda x, index, axis, value: x.index_fill(axis, index, _like(x, value)),
    "masked_fill": lambda x, mask, value: x.masked_fill(mask, _like(x, value)),
    "masked_scatter": torch.masked_scatter,
    "slice_scatter": _slice_scatter,
    "select_scatter": torch.select_scatter,
    "diagonal_scatter": lambda x, y, offset=0, axis1=0, axis2=1: x.diagonal_scatter(y, offset, axis1, axis2),
    "cast": cast_to,
    "astype": cast_to,
    "tolist": torch.Tensor.tolist,
    "view": _view,
    "view_as": torch.Tensor.view_as,
    "as_strided": torch.as_strided,
    "paddle.unfold": torch.Tensor.unfold,
}
