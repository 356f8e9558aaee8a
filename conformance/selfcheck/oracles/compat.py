"""The oracles of the ops in `reference/ops/compat`, which are torch's own ops."""

from typing import Any

import torch
from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle


def _pad(x: Any, pad: Any, mode: str = "constant", value: float = 0.0) -> Any:
    """In the other modes, torch takes only one or two axes in front of the padded ones."""
    sides, kept = [int(side) for side in pad], x.ndim - len(pad) // 2
    out = F.pad(x.reshape(-1, *x.shape[kept:]), sides, mode, value)
    return out.reshape(*x.shape[:kept], *out.shape[1:])


def _unfold(x: Any, kernel_size: Any, **options: Any) -> Any:
    plain = {name: torch.as_tensor(value).tolist() for name, value in options.items()}
    return F.unfold(x, torch.as_tensor(kernel_size).tolist(), **plain)


ORACLES: dict[str, Oracle] = {
    "paddle.compat.equal": torch.equal,
    "paddle.compat.max": torch.max,
    "paddle.compat.min": torch.min,
    "paddle.compat.median": torch.median,
    "paddle.compat.nanmedian": torch.nanmedian,
    "paddle.compat.slogdet": torch.linalg.slogdet,
    "paddle.compat.sort": lambda x, stable=False, **options: torch.sort(x, stable=True, **options),
    "paddle.compat.split": lambda x, size, dim=0: torch.split(x, size, int(dim)),
    "paddle.compat.unique": lambda x, sorted=True, **options: torch.unique(x.detach(), **options),
    "paddle.compat.nn.functional.pad": _pad,
    "paddle.compat.nn.functional.linear": F.linear,
    "paddle.compat.nn.functional.unfold": _unfold,
    "paddle.compat.nn.functional.scaled_dot_product_attention": F.scaled_dot_product_attention,
}
