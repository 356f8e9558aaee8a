"""The oracles of the ops in `reference/ops/nn/norm`."""

from typing import Any

from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle, listed
from conformance.selfcheck.oracles.nn._shared import channels_second, renamed


def _batch_norm(
    x: Any, mean: Any, var: Any, training: bool = False, epsilon: float = 1e-5, **options: Any
) -> Any:
    """Also returns the running statistics. torch's momentum is the complement, and its variance is unbiased."""
    trains = not options.pop("use_global_stats", not training)
    share, count = 1 - options.pop("momentum", 0.9), x.numel() // max(mean.numel(), 1)
    kept = var.detach() * (1 - share)
    mean, var = mean.detach().clone(), var.detach().clone()
    out = channels_second(F.batch_norm)(x, mean, var, training=trains, momentum=share, eps=epsilon, **options)
    return out, mean, kept + (var - kept) * (count - 1) / count if trains else var


def _layer_norm(x: Any, shape: Any, epsilon: float = 1e-5, **affine: Any) -> Any:
    shaped = {name: vector.reshape(listed(shape)) for name, vector in affine.items()}
    return F.layer_norm(x, listed(shape), eps=epsilon, **shaped)


ORACLES: dict[str, Oracle] = {
    "batch_norm": _batch_norm,
    "layer_norm": _layer_norm,
    "instance_norm": channels_second(F.instance_norm),
    "group_norm": channels_second(renamed(F.group_norm, epsilon="eps")),
    "local_response_norm": channels_second(F.local_response_norm),
    "normalize": renamed(F.normalize, axis="dim", epsilon="eps"),
}
