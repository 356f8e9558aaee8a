"""The oracles of the ops in `reference/ops/creation`."""

from typing import Any

import torch

from conformance.selfcheck.adapters import Oracle, cast_to, listed, with_gradient_of


def _full_of(value: Any) -> Oracle:
    return lambda shape, dtype=None: torch.full(listed(shape), value)


def _diag(x: Any, offset: int = 0, padding_value: float = 0) -> Any:
    out = x.diag(offset)
    return out.masked_fill(torch.ones_like(x).diag(offset) == 0, padding_value)


def _vander(x: Any, n: int | None = None, increasing: bool = False) -> Any:
    """Torch's own is a cumulative product, whose second derivative is lost to cancellation at a tiny element."""
    table = torch.linalg.vander(x, N=n)
    if x.requires_grad:
        table = with_gradient_of(torch.stack([x**power for power in range(table.shape[1])], 1), table)
    return table if increasing else table.flip(1)


def _meshgrid(inputs: Any, indexing: str = "ij") -> Any:
    return torch.meshgrid(*inputs, indexing=indexing)


ORACLES: dict[str, Oracle] = {
    "to_tensor": lambda data, dtype=None, stop_gradient=True: cast_to(torch.as_tensor(data), dtype),
    "as_tensor": lambda data, dtype=None: cast_to(torch.as_tensor(data), dtype),
    "from_numpy": torch.from_numpy,
    "assign": torch.as_tensor,
    "clone": torch.clone,
    "detach": torch.detach,
    "empty": lambda shape, **_: torch.zeros(listed(shape)),
    "empty_like": lambda x, **_: torch.zeros(x.shape),
    "full": lambda shape, value, dtype=None: cast_to(torch.as_tensor(value).reshape(()), dtype).expand(
        listed(shape)
    ),
    "full_like": lambda x, value, dtype=None: cast_to(
        torch.as_tensor(value), dtype or str(x.dtype).removeprefix("torch.")
    ).expand(x.shape),
    "ones": _full_of(1),
    "ones_like": lambda x, dtype=None: torch.ones_like(x),
    "zeros": _full_of(0),
    "zeros_like": lambda x, dtype=None: torch.zeros_like(x),
    "arange": lambda start=0, end=None, step=1, dtype=None: torch.arange(
        *((0, start) if end is None else (start, end)), step
    ),
    "range": lambda start=0, end=None, step=1, dtype=None: torch.range(
        *((0, start) if end is None else (start, end)), step
    ),
    "linspace": lambda start, stop, num, dtype=None, **_: cast_to(
        torch.linspace(float(start), float(stop), int(num)), dtype
    ),
    "logspace": lambda start, stop, num, base=10.0, dtype=None: torch.logspace(
        float(start), float(stop), int(num), float(base)
    ),
    "eye": lambda rows, num_columns=None, **_: torch.eye(
        int(rows), int(rows if num_columns is None else num_columns)
    ),
    "tril": torch.tril,
    "triu": torch.triu,
    "tril_indices": lambda row, col, offset=0, dtype=None: torch.tril_indices(row, col, offset),
    "triu_indices": lambda row, col=None, offset=0, dtype=None: torch.triu_indices(
        row, row if col is None else col, offset
    ),
    "diag": _diag,
    "diagflat": torch.diagflat,
    "diag_embed": torch.diag_embed,
    "block_diag": lambda inputs: torch.block_diag(*inputs),
    "vander": _vander,
    "meshgrid": _meshgrid,
    "cartesian_prod": lambda x: torch.cartesian_prod(*x),
    "combinations": torch.combinations,
}
