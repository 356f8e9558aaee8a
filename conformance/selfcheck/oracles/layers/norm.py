"""The oracles of the classes in `reference/nn/norm.py`."""

from typing import Any

import torch
from torch.nn import functional as F
from torch.nn.utils.spectral_norm import SpectralNorm

from conformance.selfcheck.adapters import Oracle, TorchLayer
from conformance.selfcheck.oracles.layers._shared import layer_over
from conformance.selfcheck.oracles.nn.norm import ORACLES as OF_OPS


def _affine(layer: TorchLayer) -> dict[str, Any]:
    """The parameters that a case has loaded. Those that it has not are ones and zeros, and change nothing."""
    return {"weight" if key == "scale" else key: value for key, value in layer.state.items()}


def _layer_norm(shape: Any, epsilon: float = 1e-5, **_: Any) -> TorchLayer:
    return TorchLayer(lambda layer, x: OF_OPS["layer_norm"](x, shape, epsilon, **_affine(layer)))


def _group_norm(
    groups: int, channels: int, epsilon: float = 1e-5, data_format: str = "NCHW", **_: Any
) -> TorchLayer:
    options = {"epsilon": epsilon, "data_format": data_format}
    return TorchLayer(lambda layer, x: OF_OPS["group_norm"](x, groups, **options, **_affine(layer)))


def _instance_norm(channels: int, epsilon: float = 1e-5, **_: Any) -> TorchLayer:
    return TorchLayer(lambda layer, x: F.instance_norm(x, eps=epsilon, **_affine(layer)))


def _spectral_norm(
    shape: list[int], dim: int = 0, power_iters: int = 1, eps: float = 1e-12, **_: Any
) -> TorchLayer:
    def forward(layer: TorchLayer, x: Any) -> Any:
        holder = torch.nn.Module()
        holder.weight_orig, holder.weight_u, holder.weight_v = (
            x,
            layer.weight_u.clone(),
            layer.weight_v.clone(),
        )
        return SpectralNorm("weight", power_iters, dim, eps).compute_weight(holder, do_power_iteration=True)

    return TorchLayer(forward)


ORACLES: dict[str, Oracle] = {
    "LayerNorm": _layer_norm,
    "GroupNorm": _group_norm,
    **{f"InstanceNorm{rank}D": _instance_norm for rank in (1, 2, 3)},
    "LocalResponseNorm": layer_over(OF_OPS["local_response_norm"]),
    "SpectralNorm": _spectral_norm,
}
