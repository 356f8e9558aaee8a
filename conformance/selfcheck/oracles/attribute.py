"""The oracles of the ops in `reference/ops/attribute`."""

import torch

from conformance.selfcheck.adapters import Oracle

ORACLES: dict[str, Oracle] = {
    "is_tensor": torch.is_tensor,
    "is_complex": torch.is_complex,
    "is_floating_point": torch.is_floating_point,
    "is_integer": lambda x: x.dtype == torch.int64,
    "is_empty": lambda x: x.numel() == 0,
    "shape": lambda x: torch.tensor(x.shape, dtype=torch.int64),
    "rank": torch.Tensor.dim,
    "numel": torch.numel,
    "broadcast_shape": lambda x, y: list(torch.broadcast_shapes(x, y)),
    "broadcast_shapes": lambda shapes: list(torch.broadcast_shapes(*shapes)),
}
