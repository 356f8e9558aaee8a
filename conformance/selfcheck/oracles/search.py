"""The oracles of the ops in `reference/ops/search`."""

from typing import Any

import numpy as np
import torch

from conformance.selfcheck.adapters import Oracle


def _isin(x: Any, test_x: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return (x.unsqueeze(-1) == test_x.flatten()).any(-1) != invert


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


def _runs(
    x: Any, return_inverse: bool = False, return_counts: bool = False, axis: Any = None, dtype: Any = None
) -> Any:
    return torch.unique_consecutive(x.flatten() if axis is None else x, return_inverse, return_counts, axis)


ORACLES: dict[str, Oracle] = {
    "argmax": lambda x, axis=None, keepdim=False, dtype=None: x.argmax(axis, keepdim),
    "argmin": lambda x, axis=None, keepdim=False, dtype=None: x.argmin(axis, keepdim),
    "argsort": lambda x, axis=-1, descending=False, stable=False: x.argsort(
        dim=axis, descending=descending, stable=True
    ),
    "sort": lambda x, axis=-1, descending=False, stable=False: x.sort(
        dim=axis, descending=descending, stable=True
    )[0],
    "msort": torch.msort,
    "topk": lambda x, k, axis=None, largest=True, sorted=True: x.topk(
        k, -1 if axis is None else axis, largest
    ),
    "kthvalue": lambda x, k, axis=None, keepdim=False: x.kthvalue(k, -1 if axis is None else axis, keepdim),
    "mode": lambda x, axis=-1, keepdim=False: x.mode(axis, keepdim),
    "where": lambda condition, x=None, y=None: (
        torch.where(condition) if x is None else torch.where(condition, x, y)
    ),
    "nonzero": torch.nonzero,
    "argwhere": torch.argwhere,
    "searchsorted": torch.searchsorted,
    "bucketize": torch.bucketize,
    "isin": _isin,
    "unique": _unique,
    "unique_consecutive": _runs,
}
