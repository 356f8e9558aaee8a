"""Activations, normalisations and losses."""

from typing import Any

import torch
from torch.nn import functional

from conformance.selfcheck.adapters import Oracle, cast_to, inexact, listed


def _channels_second(function: Oracle) -> Oracle:
    def oracle(x: Any, *args: Any, data_format: str = "NCHW", **options: Any) -> Any:
        if data_format[1] == "C":
            return function(x, *args, **options)
        return function(x.movedim(-1, 1), *args, **options).movedim(1, -1)

    return oracle


def _batch_norm(
    x: Any, mean: Any, var: Any, training: bool = False, epsilon: float = 1e-5, **options: Any
) -> Any:
    """With the running statistics. torch's momentum is the complement, and its running variance is unbiased."""
    trains = not options.pop("use_global_stats", not training)
    share, count = 1 - options.pop("momentum", 0.9), x.numel() // max(mean.numel(), 1)
    kept = var.detach() * (1 - share)
    mean, var = mean.detach().clone(), var.detach().clone()
    out = _channels_second(functional.batch_norm)(
        x, mean, var, training=trains, momentum=share, eps=epsilon, **options
    )
    return out, mean, kept + (var - kept) * (count - 1) / count if trains else var


def _layer_norm(x: Any, shape: Any, epsilon: float = 1e-5, **affine: Any) -> Any:
    shaped = {name: vector.reshape(listed(shape)) for name, vector in affine.items()}
    return functional.layer_norm(x, listed(shape), eps=epsilon, **shaped)


def _cross_entropy(
    x: Any, label: Any, soft_label: bool = False, axis: int = -1, use_softmax: bool = True, **options: Any
) -> Any:
    if (soft_label or "label_smoothing" in options) and "weight" in options:
        raise TypeError("torch weighs each class, and Paddle each sample")
    if not use_softmax and (soft_label or "label_smoothing" in options):
        raise TypeError("torch takes probabilities only with hard labels")
    kept = label.ndim == x.ndim
    rows = x.movedim(axis, -1)
    flat = rows.reshape(-1, rows.shape[-1])
    target = label.movedim(axis, -1).reshape(flat.shape) if soft_label else label.reshape(-1).long()
    loss = functional.cross_entropy if use_softmax else functional.nll_loss
    out = loss(flat if use_softmax else flat.log(), target, **options)
    if options.get("reduction") != "none":
        return out
    return out.reshape(rows.shape[:-1]).unsqueeze(axis) if kept else out.reshape(rows.shape[:-1])


def _with_softmax(
    x: Any, label: Any, numeric_stable_mode: bool = True, return_softmax: bool = False, **options: Any
) -> Any:
    losses = _cross_entropy(x, label, reduction="none", **options)
    return (losses, x.softmax(options.get("axis", -1))) if return_softmax else losses


def _attention(*inputs: Any, enable_gqa: bool = True, training: bool = True, **options: Any) -> Any:
    options.pop("dropout_p", None)
    if options.get("is_causal"):
        options.pop("attn_mask", None)
    query, key, value = (x.transpose(-2, -3) for x in inputs)
    out = functional.scaled_dot_product_attention(query, key, value, enable_gqa=enable_gqa, **options)
    return out.transpose(-2, -3)


def _reduced(losses: Any, reduction: str) -> Any:
    return losses if reduction == "none" else getattr(losses, reduction)()


def _focal(
    x: Any, y: Any, normalizer: Any = 1, alpha: float = 0.25, gamma: float = 2.0, reduction: str = "sum"
) -> Any:
    """torch has none, so this is the formula of the paper."""
    positive = y * alpha * (-x).sigmoid() ** gamma * functional.logsigmoid(x)
    negative = (1 - y) * (1 - alpha) * x.sigmoid() ** gamma * functional.logsigmoid(-x)
    losses = -positive - negative
    return _reduced(losses / torch.as_tensor(normalizer).reshape(()), reduction)


def _by_sample(function: Oracle) -> Oracle:
    """torch broadcasts a vector of weights along the last axis."""

    def oracle(x: Any, y: Any, weight: Any = None, **options: Any) -> Any:
        if weight is not None and weight.shape == x.shape[:1]:
            weight = weight.reshape(weight.shape + (1,) * (x.ndim - 1))
        return function(x, y, weight=weight, **options)

    return oracle


def _binary_entropy(x: Any, y: Any, weight: Any = None, reduction: str = "mean") -> Any:
    """torch's own bounds the logarithms and the gradient."""
    losses = -torch.xlogy(y, x) - torch.special.xlog1py(1 - y, -x)
    return _reduced(losses if weight is None else losses * weight, reduction)


def _cosine_embedding(x1: Any, x2: Any, label: Any, margin: float = 0, reduction: str = "mean") -> Any:
    """torch's own adds 1e-12 to the squared lengths."""
    cosine = functional.cosine_similarity(x1, x2, dim=-1, eps=0)
    return _reduced(torch.where(label == 1, 1 - cosine, (cosine - margin).clamp(min=0)), reduction)


def _dice(x: Any, label: Any, epsilon: float = 1e-5) -> Any:
    common = x.gather(-1, label).flatten(1).sum(1)
    return (1 - (2 * common + epsilon) / (x.flatten(1).sum(1) + label[0].numel() + epsilon)).mean()


def _smoothed(label: Any, prior_dist: Any = None, epsilon: float = 0.1) -> Any:
    prior = 1 / label.shape[-1] if prior_dist is None else prior_dist.flatten()
    return (1 - epsilon) * label + epsilon * prior


def _smooth_l1(x: Any, y: Any, reduction: str = "mean", delta: float = 1.0, is_huber: bool = True) -> Any:
    if is_huber:
        return functional.huber_loss(x, y, reduction, delta)
    return functional.smooth_l1_loss(x, y, reduction=reduction, beta=delta)


def _swiglu(x: Any, y: Any = None) -> Any:
    gate, content = x.chunk(2, -1) if y is None else (x, y)
    return functional.silu(gate) * content


def _renamed(function: Oracle, **names: str) -> Oracle:
    return lambda *args, **options: function(
        *args, **{names.get(key, key): value for key, value in options.items()}
    )


_AS_NAMED = """
    relu relu6 leaky_relu elu celu mish softplus softsign tanhshrink silu mse_loss l1_loss nll_loss
    kl_div margin_ranking_loss hinge_embedding_loss
"""
_WITH_EPS = "pairwise_distance triplet_margin_loss poisson_nll_loss gaussian_nll_loss"

ORACLES: dict[str, Oracle] = {
    **{name: getattr(functional, name) for name in _AS_NAMED.split()},
    **{name: _renamed(getattr(functional, name), epsilon="eps") for name in _WITH_EPS.split()},
    "sigmoid": lambda x: inexact(x).sigmoid(),
    "log_sigmoid": functional.logsigmoid,
    # torch overflows in 6 * x, and multiplies minus infinity by 0.
    "hardswish": lambda x: torch.where(x >= 3, x, functional.hardswish(x.clamp(min=-4))),
    "swish": functional.silu,
    "gelu": lambda x, approximate=False: functional.gelu(
        x, approximate="tanh" if approximate in (True, "tanh") else "none"
    ),
    "selu": lambda x, scale=None, alpha=None: (
        functional.selu(x) if scale is None else scale * functional.elu(x, alpha)
    ),
    "hardtanh": _renamed(functional.hardtanh, min="min_val", max="max_val"),
    "hardsigmoid": lambda x, slope=0.1666667, offset=0.5: (slope * x + offset).clamp(0, 1),
    "hardshrink": _renamed(functional.hardshrink, threshold="lambd"),
    "softshrink": _renamed(functional.softshrink, threshold="lambd"),
    "thresholded_relu": lambda x, threshold=1.0, value=0.0: functional.threshold(x, threshold, value),
    "prelu": _channels_second(functional.prelu),
    "glu": _renamed(functional.glu, axis="dim"),
    "swiglu": _swiglu,
    "maxout": lambda x, groups, axis=1: x.unflatten(axis, (-1, groups)).amax(axis % 4 + 1),
    "softmax": lambda x, axis=-1, dtype=None: cast_to(x, dtype).softmax(axis),
    "paddle.softmax": lambda x, dim=None, dtype=None: functional.softmax(cast_to(x, dtype), dim),
    "log_softmax": lambda x, axis=-1, dtype=None: cast_to(x, dtype).log_softmax(axis),
    "scaled_dot_product_attention": _attention,
    "cross_entropy": _cross_entropy,
    "softmax_with_cross_entropy": _with_softmax,
    "label_smooth": _smoothed,
    "batch_norm": _batch_norm,
    "layer_norm": _layer_norm,
    "instance_norm": _channels_second(functional.instance_norm),
    "group_norm": _channels_second(_renamed(functional.group_norm, epsilon="eps")),
    "local_response_norm": _channels_second(functional.local_response_norm),
    "normalize": _renamed(functional.normalize, axis="dim", epsilon="eps"),
    "cosine_similarity": _renamed(functional.cosine_similarity, axis="dim"),
    "square_error_cost": lambda x, y: functional.mse_loss(x, y, reduction="none"),
    "smooth_l1_loss": _smooth_l1,
    "binary_cross_entropy": _by_sample(_binary_entropy),
    "binary_cross_entropy_with_logits": _by_sample(functional.binary_cross_entropy_with_logits),
    "cosine_embedding_loss": _cosine_embedding,
    "sigmoid_focal_loss": _focal,
    "multi_label_soft_margin_loss": functional.multilabel_soft_margin_loss,
    # torch's own overflows in the exponential.
    "soft_margin_loss": lambda x, y, reduction="mean": _reduced(
        -functional.logsigmoid(x * y.detach()), reduction
    ),
    "log_loss": lambda x, y, epsilon=1e-4: -y * (x + epsilon).log() - (1 - y) * (1 - x + epsilon).log(),
    "dice_loss": _dice,
}
