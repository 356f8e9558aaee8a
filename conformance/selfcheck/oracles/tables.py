from typing import Any

import numpy as np
import torch

from conformance.selfcheck.adapters import Oracle, cast_to, listed


def _vander(x: Any, n: int | None = None, increasing: bool = False) -> Any:
    table = torch.linalg.vander(x, N=n)
    return table if increasing else table.flip(1)


def _integral(function: Oracle) -> Oracle:
    return lambda y, x=None, dx=1.0, axis=-1: function(
        y, torch.arange(y.shape[axis]) * dx if x is None else x, dim=axis
    )


def _histogramdd(
    x: Any, bins: Any = 10, ranges: Any = None, density: bool = False, weights: Any = None
) -> Any:
    """NumPy, since torch places a point on an edge by arithmetic and not by comparison."""
    totals, edges = np.histogramdd(
        x.detach().reshape(-1, x.shape[-1]).numpy(),
        bins
        if isinstance(bins, int)
        else [it if isinstance(it, int) else it.detach().numpy() for it in bins],
        ranges and list(zip(ranges[::2], ranges[1::2], strict=True)),
        density,
        None if weights is None else weights.detach().reshape(-1).numpy(),
    )
    return [totals, *edges]


def _view(x: Any, shape: Any) -> Any:
    if isinstance(shape, str):
        raise TypeError("the oracle has the values of x, and not its bytes")
    return x.view(shape)


ORACLES: dict[str, Oracle] = {
    "empty": lambda shape, **_: torch.zeros(listed(shape)),
    "empty_like": lambda x, **_: torch.zeros(x.shape),
    "linspace": lambda start, stop, num, dtype=None, **_: cast_to(
        torch.linspace(float(start), float(stop), int(num)), dtype
    ),
    "logspace": lambda start, stop, num, base=10.0, dtype=None: torch.logspace(
        float(start), float(stop), int(num), float(base)
    ),
    "eye": lambda rows, num_columns=None, **_: torch.eye(
        int(rows), int(rows if num_columns is None else num_columns)
    ),
    "tril_indices": lambda row, col, offset=0, dtype=None: torch.tril_indices(row, col, offset),
    "triu_indices": lambda row, col=None, offset=0, dtype=None: torch.triu_indices(
        row, row if col is None else col, offset
    ),
    "vander": _vander,
    "cartesian_prod": lambda x: torch.cartesian_prod(*x),
    "combinations": torch.combinations,
    "block_diag": lambda inputs: torch.block_diag(*inputs),
    "trapezoid": _integral(torch.trapezoid),
    "cumulative_trapezoid": _integral(torch.cumulative_trapezoid),
    "reduce_as": lambda x, target: x.sum_to_size(target.shape),
    "histogram_bin_edges": lambda x, bins=100, min=0, max=0: np.histogram_bin_edges(
        x.detach().numpy(), bins, (min, max) if min or max else None
    ),
    "histogramdd": _histogramdd,
    "view": _view,
    "view_as": torch.Tensor.view_as,
    "as_strided": torch.as_strided,
    "paddle.unfold": torch.Tensor.unfold,
}
