from functools import partial
from typing import Any

import numpy as np
import torch

from conformance.selfcheck.adapters import Oracle, axes_of, cast_to, inexact, reduction


def _over_rows(function: Oracle, x: Any, axis: Any, keepdim: bool) -> Any:
    """torch takes one axis only, so the reduced ones become the last."""
    axes = [it % x.ndim for it in axes_of(x, axis)]
    shape = [1 if at in axes else length for at, length in enumerate(x.shape) if keepdim or at not in axes]
    rows = x.movedim(axes, list(range(-len(axes), 0))).flatten(-len(axes)) if axes else x.reshape(1)
    out = function(rows)
    return out.reshape([*out.shape[: out.ndim - rows.ndim + 1], *shape])


def _quantile(
    function: Oracle, x: Any, q: Any, axis: Any = None, keepdim: bool = False, interpolation: str = "linear"
) -> Any:
    fractions = torch.as_tensor(q, dtype=torch.float64).detach()
    return _over_rows(
        lambda rows: function(rows, fractions, -1, interpolation=interpolation), x, axis, keepdim
    )


def _median(
    lower: Oracle, middle: Oracle, x: Any, axis: Any = None, keepdim: bool = False, mode: str = "avg"
) -> Any:
    if mode == "avg":
        if x.isinf().any():
            raise ValueError("torch interpolates even a single infinity to NaN")
        return _quantile(middle, inexact(x), 0.5, axis, keepdim)
    if isinstance(axis, int):
        return lower(x, axis, keepdim)
    return _over_rows(lambda rows: lower(rows, -1).values, x, axis, keepdim)


def _scan(function: Oracle) -> Oracle:
    return lambda x, axis=None, dtype=None: function(x.flatten() if axis is None else x, axis or 0)


def _runs(
    x: Any, return_inverse: bool = False, return_counts: bool = False, axis: Any = None, dtype: Any = None
) -> Any:
    return torch.unique_consecutive(x.flatten() if axis is None else x, return_inverse, return_counts, axis)


def _isin(x: Any, test_x: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return (x.unsqueeze(-1) == test_x.flatten()).any(-1) != invert


ORACLES: dict[str, Oracle] = {
    "amax": reduction(torch.amax),
    "amin": reduction(torch.amin),
    "count_nonzero": lambda x, axis=None, keepdim=False: np.count_nonzero(
        x.detach().numpy(), tuple(axes_of(x, axis)), keepdims=keepdim
    ),
    "nanmean": reduction(torch.nanmean),
    "nansum": lambda x, axis=None, keepdim=False, dtype=None: torch.nansum(
        cast_to(x.nan_to_num(0, torch.inf, -torch.inf), dtype) if dtype else x, axes_of(x, axis), keepdim
    ),
    "median": partial(_median, torch.median, torch.quantile),
    "nanmedian": partial(_median, torch.nanmedian, torch.nanquantile),
    "quantile": partial(_quantile, torch.quantile),
    "nanquantile": partial(_quantile, torch.nanquantile),
    "kthvalue": lambda x, k, axis=None, keepdim=False: x.kthvalue(k, -1 if axis is None else axis, keepdim),
    "mode": lambda x, axis=-1, keepdim=False: x.mode(axis, keepdim),
    # Scans
    "cummax": _scan(torch.cummax),
    "cummin": _scan(torch.cummin),
    "cumprod": lambda x, dim=None, dtype=None: _scan(torch.cumprod)(cast_to(x, dtype), dim),
    "logcumsumexp": lambda x, axis=None, dtype=None: _scan(torch.logcumsumexp)(
        inexact(cast_to(x, dtype)), axis
    ),
    "diff": lambda x, n=1, axis=-1, **ends: x.diff(n, axis, **ends),
    # Lookups
    "argwhere": torch.argwhere,
    "bincount": lambda x, weights=None, minlength=0: x.bincount(weights, int(minlength)),
    "bucketize": torch.bucketize,
    "isin": _isin,
    "msort": torch.msort,
    "searchsorted": torch.searchsorted,
    "unique_consecutive": _runs,
}
