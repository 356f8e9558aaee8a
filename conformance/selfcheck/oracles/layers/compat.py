"""The oracles of the classes in `reference/nn/compat.py`, which are torch's own layers."""

from typing import Any

import torch
from torch import nn

from conformance.selfcheck.adapters import Oracle, TorchLayer


def _attention(*sizes: int, dropout: float = 0.0, **options: Any) -> TorchLayer:
    module = nn.MultiheadAttention(*sizes, **options)

    def forward(layer: TorchLayer, query: Any, key: Any, value: Any, **given: Any) -> Any:
        state = dict(layer.state)
        if "q_proj_bias" in state:  # torch keeps the three biases in one, whatever the sizes.
            state["in_proj_bias"] = torch.cat([state.pop(f"{part}_proj_bias") for part in "qkv"])
        if given.pop("is_causal", False):  # torch only takes this as a hint.
            axis = -2 if module.batch_first else 0
            given["attn_mask"] = torch.ones(query.shape[axis], key.shape[axis], dtype=torch.bool).triu(1)
        return torch.func.functional_call(module, state, (query, key, value), given)

    return TorchLayer(forward)


ORACLES: dict[str, Oracle] = {
    "paddle.compat.nn.AvgPool1D": nn.AvgPool1d,
    "paddle.compat.nn.AvgPool2D": nn.AvgPool2d,
    "paddle.compat.nn.AvgPool3D": nn.AvgPool3d,
    "paddle.compat.nn.Unfold": nn.Unfold,
    "paddle.compat.nn.Softmax": nn.Softmax,
    "paddle.compat.nn.Linear": lambda *features, **_: TorchLayer(
        lambda layer, x: nn.functional.linear(x, layer.weight, layer.state.get("bias"))
    ),
    "paddle.compat.nn.MultiheadAttention": _attention,
}
