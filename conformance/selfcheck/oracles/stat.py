"""The oracles of the ops in `reference/ops/stat`."""

from functools import partial
from typing import Any

import numpy as np
import torch

from conformance.selfcheck.adapters import Oracle, axes_of, inexact, reduction


def _with_correction(function: Oracle) -> Oracle:
    return lambda x, axis=None, unbiased=None, keepdim=False, correction=1: function(
        x, axes_of(x, axis), correction=correction if unbiased is None else int(unbiased), keepdim=keepdim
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


def _quantile(
    function: Oracle, x: Any, q: Any, axis: Any = None, keepdim: bool = False, interpolation: str = "linear"
) -> Any:
    fractions = torch.as_tensor(q, dtype=torch.float64).detach()
    return _over_rows(
        lambda rows: function(rows, fractions, -1, interpolation=interpolation), x, axis, keepdim
    )


def _histogram(x: Any, bins: int = 100, min: float = 0, max: float = 0, **options: Any) -> Any:
    if options:
        return torch.histogram(x, bins, range=(min, max) if min or max else None, **options).hist
    return torch.histc(x.double(), bins, min, max)


def _histogramdd(
    x: Any, bins: Any = 10, ranges: Any = None, density: bool = False, weights: Any = None
) -> Any:
    """NumPy, since torch places a point on an edge by arithmetic and not by comparison."""
    totals, edges = np.histogramdd(
        x.detach().reshape(-1, x.shape[-1]).numpy(),
        bins
        if isinstance(bins, int)
        else [edges if isinstance(edges, int) else edges.detach().numpy() for edges in bins],
        ranges and list(zip(ranges[::2], ranges[1::2], strict=True)),
        density,
        None if weights is None else weights.detach().reshape(-1).numpy(),
    )
    return [totals, *edges]


def _over_rows(function: Oracle, x: Any, axis: Any, keepdim: bool) -> Any:
    """torch takes one axis only, so the reduced ones become the last."""
    axes = [dim % x.ndim for dim in axes_of(x, axis)]
    shape = [1 if dim in axes else length for dim, length in enumerate(x.shape) if keepdim or dim not in axes]
    rows = x.movedim(axes, list(range(-len(axes), 0))).flatten(-len(axes)) if axes else x.reshape(1)
    out = function(rows)
    return out.reshape([*out.shape[: out.ndim - rows.ndim + 1], *shape])


ORACLES: dict[str, Oracle] = {
    "mean": reduction(lambda x, axes, keepdim: inexact(x).mean(axes, keepdim)),
    "nanmean": reduction(torch.nanmean),
    "var": _with_correction(torch.var),
    "std": _with_correction(torch.std),
    "median": partial(_median, torch.median, torch.quantile),
    "nanmedian": partial(_median, torch.nanmedian, torch.nanquantile),
    "quantile": partial(_quantile, torch.quantile),
    "nanquantile": partial(_quantile, torch.nanquantile),
    "bincount": lambda x, weights=None, minlength=0: x.bincount(weights, int(minlength)),
    "histogram": _histogram,
    "histogram_bin_edges": lambda x, bins=100, min=0, max=0: np.histogram_bin_edges(
        x.detach().numpy(), bins, (min, max) if min or max else None
    ),
    "histogramdd": _histogramdd,
}
