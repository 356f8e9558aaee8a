from typing import Any

import torch

from conformance.selfcheck.adapters import Oracle, listed

_REDUCTIONS = {"add": "sum", "mul": "prod", "multiply": "prod"}


def _like(x: Any, value: Any) -> Any:
    return torch.as_tensor(value).to(x.dtype)


def _take(x: Any, index: Any, mode: str = "raise") -> Any:
    return x.take(torch.tensor(torch.arange(x.numel()).numpy().take(index.numpy(), mode=mode)))


def _take_along(x: Any, indices: Any, axis: int, broadcast: bool = True) -> Any:
    return (x.take_along_dim if broadcast else lambda at, dim: x.gather(dim, at))(
        indices % x.shape[axis], axis
    )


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
        indices = indices.expand([-1 if at == axis % x.ndim else length for at, length in enumerate(x.shape)])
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


def _diag(x: Any, offset: int = 0, padding_value: float = 0) -> Any:
    out = x.diag(offset)
    return out.masked_fill(torch.ones_like(x).diag(offset) == 0, padding_value)


def _crop(x: Any, shape: Any = None, offsets: Any = None) -> Any:
    for axis, length in enumerate([-1] * x.ndim if shape is None else shape):
        start = 0 if offsets is None else int(offsets[axis])
        x = x.narrow(axis, start, x.shape[axis] - start if length == -1 else length)
    return x


def _meshgrid(inputs: Any, indexing: str = "ij") -> Any:
    return torch.meshgrid(*inputs, indexing=indexing)


def _each(function: Oracle) -> Oracle:
    return lambda inputs: [function(torch.as_tensor(it)) for it in inputs]


_SAME_IN_TORCH = """
    tril triu diagflat diag_embed permute ravel narrow unflatten select_scatter scatter_add scatter_reduce
    hstack vstack dstack column_stack masked_scatter
"""

ORACLES: dict[str, Oracle] = {
    **{name: getattr(torch, name) for name in _SAME_IN_TORCH.split()},
    **{name: _each(getattr(torch, name)) for name in ("atleast_1d", "atleast_2d", "atleast_3d")},
    "crop": _crop,
    "diag": _diag,
    "diagonal": lambda x, offset=0, axis1=0, axis2=1: x.diagonal(offset, axis1, axis2),
    "diagonal_scatter": lambda x, y, offset=0, axis1=0, axis2=1: x.diagonal_scatter(y, offset, axis1, axis2),
    "dsplit": lambda x, cuts: x.tensor_split(cuts, 2),
    "hsplit": lambda x, cuts: x.tensor_split(cuts, min(x.ndim - 1, 1)),
    "vsplit": torch.tensor_split,
    "index_add": lambda x, index, axis, value, alpha=1: x.index_add(axis, index, value, alpha=alpha),
    "index_fill": lambda x, index, axis, value: x.index_fill(axis, index, _like(x, value)),
    "index_put": lambda x, indices, value, accumulate=False: x.index_put(tuple(indices), value, accumulate),
    "masked_fill": lambda x, mask, value: x.masked_fill(mask, _like(x, value)),
    "meshgrid": _meshgrid,
    "moveaxis": lambda x, source, destination: x.movedim(listed(source), listed(destination)),
    "put_along_axis": _put_along,
    "repeat_interleave": lambda x, repeats, axis=None, output_size=None: x.repeat_interleave(repeats, axis),
    "rot90": lambda x, k=1, axes=(0, 1): x.rot90(k, axes),
    "slice_scatter": _slice_scatter,
    "swapaxes": lambda x, axes: x.swapaxes(*axes),
    "take": _take,
    "take_along_axis": _take_along,
    "tensor_split": lambda x, cuts, axis=0: x.tensor_split(cuts, axis),
}
