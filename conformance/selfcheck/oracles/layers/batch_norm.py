"""The oracles of the classes in `reference/nn/batch_norm.py`."""

from typing import Any

import torch
import torch.nn.functional as F

from conformance.selfcheck.adapters import Oracle, TorchLayer


def _batch_norm(
    channels: int,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NC",
    use_global_stats: bool | None = None,
    **_: Any,
) -> TorchLayer:
    along = 1 if data_format[1] == "C" else -1

    def forward(layer: TorchLayer, x: Any) -> Any:
        x, affine = x.movedim(along, 1), (layer.state.get("weight"), layer.state.get("bias"))
        if not layer.training if use_global_stats is None else use_global_stats:
            return F.batch_norm(x, layer._mean, layer._variance, *affine, eps=epsilon).movedim(1, along)
        # Paddle keeps the biased variance, and torch the unbiased one.
        variance, mean = torch.var_mean(x.detach().transpose(0, 1).flatten(1), 1, correction=0)
        layer.state["_mean"] = mean.lerp(layer._mean, momentum)
        layer.state["_variance"] = variance.lerp(layer._variance, momentum)
        return F.batch_norm(x, None, None, *affine, training=True, eps=epsilon).movedim(1, along)

    return TorchLayer(forward, _mean=torch.zeros(channels), _variance=torch.ones(channels))


def _synchronised(channels: int, **options: Any) -> TorchLayer:
    """It always has a weight and a bias, though it may not train them."""
    layer = _batch_norm(channels, **options)
    layer.state |= {"weight": torch.ones(channels).double(), "bias": torch.zeros(channels).double()}
    return layer


def _old_batch_norm(
    channels: int,
    act: str | None = None,
    data_layout: str = "NCHW",
    use_global_stats: bool = False,
    trainable_statistics: bool = False,
    **options: Any,
) -> TorchLayer:
    always_global = True if use_global_stats else False if trainable_statistics else None
    layer = _batch_norm(channels, data_format=data_layout, use_global_stats=always_global, **options)
    normalise, activate = layer.forward, getattr(F, act) if act else torch.nn.Identity()
    layer.forward = lambda layer, x: activate(normalise(layer, x))
    return layer


ORACLES: dict[str, Oracle] = {
    **dict.fromkeys(["BatchNorm1D", "BatchNorm2D", "BatchNorm3D"], _batch_norm),
    "SyncBatchNorm": _synchronised,
    "BatchNorm": _old_batch_norm,
}
