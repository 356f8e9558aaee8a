"""The oracles of the functions in `reference/nn/utils.py`."""

from typing import Any

import torch
from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle, TorchLayer


def _weight_norm(base: TorchLayer, name: str = "weight", dim: int | None = 0) -> TorchLayer:
    def whole(state: dict[str, Any]) -> Any:
        direction, axis = state[f"{name}_v"], -1 if dim is None else dim
        lengths = state[f"{name}_g"].reshape(torch.norm_except_dim(direction, 2, axis).shape)
        return direction * lengths / torch.norm_except_dim(direction, 2, axis)

    def forward(layer: TorchLayer, x: Any) -> Any:
        base.state[name] = whole(layer.state)
        return base(x)

    weight = base.state[name]
    lengths = torch.norm_except_dim(weight, 2, -1 if dim is None else dim)
    return TorchLayer(
        forward, **{f"{name}_v": weight, f"{name}_g": lengths if dim is None else lengths.flatten()}
    )


def _spectral_norm(
    base: TorchLayer, n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> TorchLayer:
    def forward(layer: TorchLayer, x: Any) -> Any:
        weight, state = layer.weight_orig, layer.state
        # The length of u tells which axis is the default for this kind of layer.
        matrix = weight.movedim(weight.shape.index(len(layer.weight_u)) if dim is None else dim, 0).flatten(1)
        for _ in range(n_power_iterations if layer.training else 0):
            state["weight_v"] = F.normalize(layer.weight_u @ matrix.detach(), dim=0, eps=eps)
            state["weight_u"] = F.normalize(matrix.detach() @ layer.weight_v, dim=0, eps=eps)
        base.state |= state | {"weight": weight / (layer.weight_u @ matrix @ layer.weight_v)}
        return base(x)

    return TorchLayer(forward)


ORACLES: dict[str, Oracle] = {
    "weight_norm": _weight_norm,
    "spectral_norm": _spectral_norm,
    "clip_grad_norm_": torch.nn.utils.clip_grad_norm_,
    "clip_grad_value_": torch.nn.utils.clip_grad_value_,
    "parameters_to_vector": torch.nn.utils.parameters_to_vector,
    "vector_to_parameters": torch.nn.utils.vector_to_parameters,
}
