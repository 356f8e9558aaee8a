"""The oracles of the ops in `reference/ops/nn/loss`."""

from functools import partial
from itertools import combinations
from math import comb
from typing import Any

import torch
from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle, with_gradient_of
from conformance.selfcheck.oracles.nn._shared import renamed


def _smooth_l1(x: Any, y: Any, reduction: str = "mean", delta: float = 1.0, is_huber: bool = True) -> Any:
    if is_huber:
        return F.huber_loss(x, y, reduction, delta)
    return F.smooth_l1_loss(x, y, reduction=reduction, beta=delta)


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


def _focal(
    x: Any, y: Any, normalizer: Any = 1, alpha: float = 0.25, gamma: float = 2.0, reduction: str = "sum"
) -> Any:
    """torch has none, so this is the formula of the paper."""
    positive = y * alpha * (-x).sigmoid() ** gamma * F.logsigmoid(x)
    negative = (1 - y) * (1 - alpha) * x.sigmoid() ** gamma * F.logsigmoid(-x)
    losses = -positive - negative
    return _reduced(losses / torch.as_tensor(normalizer).reshape(()), reduction)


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
    loss = F.cross_entropy if use_softmax else F.nll_loss
    out = loss(flat if use_softmax else flat.log(), target, **options)
    if options.get("reduction") != "none":
        return out
    return out.reshape(rows.shape[:-1]).unsqueeze(axis) if kept else out.reshape(rows.shape[:-1])


def _with_softmax(
    x: Any, label: Any, numeric_stable_mode: bool = True, return_softmax: bool = False, **options: Any
) -> Any:
    losses = _cross_entropy(x, label, reduction="none", **options)
    return (losses, x.softmax(options.get("axis", -1))) if return_softmax else losses


def _dice(x: Any, label: Any, epsilon: float = 1e-5) -> Any:
    common = x.gather(-1, label).flatten(1).sum(1)
    return (1 - (2 * common + epsilon) / (x.flatten(1).sum(1) + label[0].numel() + epsilon)).mean()


def _cosine_embedding(x1: Any, x2: Any, label: Any, margin: float = 0, reduction: str = "mean") -> Any:
    """torch's own adds 1e-12 to the squared lengths."""
    cosine = F.cosine_similarity(x1, x2, dim=-1, eps=0)
    return _reduced(torch.where(label == 1, 1 - cosine, (cosine - margin).clamp(min=0)), reduction)


def _multi_margin(x: Any, label: Any, weight: Any = None, reduction: str = "mean", **options: Any) -> Any:
    """torch's own weight has no gradient, and is not raised to the power."""
    losses = F.multi_margin_loss(x, label, reduction="none", **options)
    losses = losses if weight is None else losses * weight[label] ** options.get("p", 1)
    return losses if reduction == "none" else getattr(losses, reduction)()


def _triplet(*inputs: Any, distance_function: Any = None, **options: Any) -> Any:
    """torch's default distance adds an epsilon."""
    distance = distance_function or partial(F.pairwise_distance, eps=0.0)
    return F.triplet_margin_with_distance_loss(*inputs, distance_function=distance, **options)


def _npair(anchor: Any, positive: Any, labels: Any, l2_reg: float = 0.002) -> Any:
    """torch has none, so this is put together from its cross entropy."""
    targets = F.normalize((labels[:, None] == labels).double(), p=1)
    penalty = (anchor.square().sum() + positive.square().sum()) / (4 * len(anchor))
    return F.cross_entropy(anchor @ positive.T, targets) + l2_reg * penalty


def _ctc(x: Any, labels: Any, steps: Any, lengths: Any, norm_by_times: bool = False, **options: Any) -> Any:
    if norm_by_times:
        x = torch.where(x.isfinite(), with_gradient_of(x / steps.clamp(min=1)[:, None], x), x)
    return F.ctc_loss(x.log_softmax(-1), labels, steps, lengths, **options)


def _transducer(
    x: Any,
    labels: Any,
    steps: Any,
    lengths: Any,
    blank: int = 0,
    fastemit_lambda: float = 0.001,
    reduction: str = "mean",
) -> Any:
    """torch has none, so this lists every path: each is a choice of the moves that emit a label."""
    emitted = torch.where(x.isfinite(), with_gradient_of(x * (1 + fastemit_lambda), x), x)
    losses = []
    for sample, (count, length) in enumerate(zip(steps.tolist(), lengths.tolist(), strict=True)):
        if comb(count - 1 + length, length) > 100:
            raise ValueError("too many paths")
        paths = []
        for emissions in combinations(range(count - 1 + length), length):
            done, total = 0, 0
            for move in range(count + length):
                if move in emissions:
                    total = total + emitted[sample, move - done, done, labels[sample, done]]
                    done += 1
                else:
                    total = total + x[sample, move - done, done, blank]
            paths.append(total)
        losses.append(-torch.stack(paths).logsumexp(0))
    return _reduced(torch.stack(losses), reduction)


def _hierarchical_sigmoid(
    x: Any,
    label: Any,
    classes: int,
    weight: Any,
    bias: Any = None,
    path_table: Any = None,
    path_code: Any = None,
) -> Any:
    """torch has none, so this adds up its binary cross entropies from each leaf to the root of a heap."""
    scores = F.linear(x, weight, None if bias is None else bias[:, 0])
    losses = []
    for sample, leaf in enumerate((label.flatten() + classes).tolist()):
        if path_table is None:
            path = [((leaf >> level + 1) - 1, leaf >> level & 1) for level in range(leaf.bit_length() - 1)]
        else:
            path = list(zip(path_table[sample].tolist(), path_code[sample].tolist(), strict=True))
        nodes, turns = torch.tensor([step for step in path if step[0] >= 0]).T
        losses.append(F.binary_cross_entropy_with_logits(scores[sample, nodes], turns.double()) * len(nodes))
    return torch.stack(losses)[:, None]


def _adaptive_softmax(
    x: Any, label: Any, head_weight: Any, tail_weights: Any, cutoffs: Any, head_bias: Any = None
) -> Any:
    layer = torch.nn.AdaptiveLogSoftmaxWithLoss(x.shape[-1], cutoffs[-1], cutoffs[:-1], 1.0, True)
    weights = {"head.weight": head_weight.T, "head.bias": head_bias}
    for cluster, pair in enumerate(tail_weights):
        weights |= {f"tail.{cluster}.{stage}.weight": weight.T for stage, weight in enumerate(pair)}
    return tuple(torch.func.functional_call(layer, weights, (x, label)))


def _reduced(losses: Any, reduction: str) -> Any:
    return losses if reduction == "none" else getattr(losses, reduction)()


ORACLES: dict[str, Oracle] = {
    "square_error_cost": lambda x, y: F.mse_loss(x, y, reduction="none"),
    "mse_loss": F.mse_loss,
    "l1_loss": F.l1_loss,
    "smooth_l1_loss": _smooth_l1,
    "binary_cross_entropy": _by_sample(_binary_entropy),
    "binary_cross_entropy_with_logits": _by_sample(F.binary_cross_entropy_with_logits),
    "sigmoid_focal_loss": _focal,
    "multi_label_soft_margin_loss": F.multilabel_soft_margin_loss,
    "log_loss": lambda x, y, epsilon=0.0001: -y * (x + epsilon).log() - (1 - y) * (1 - x + epsilon).log(),
    "kl_div": F.kl_div,
    "poisson_nll_loss": renamed(F.poisson_nll_loss, epsilon="eps"),
    "gaussian_nll_loss": renamed(F.gaussian_nll_loss, epsilon="eps"),
    "nll_loss": F.nll_loss,
    "cross_entropy": _cross_entropy,
    "softmax_with_cross_entropy": _with_softmax,
    "dice_loss": _dice,
    # torch's own overflows in the exponential.
    "soft_margin_loss": lambda x, y, reduction="mean": _reduced(-F.logsigmoid(x * y.detach()), reduction),
    "margin_ranking_loss": F.margin_ranking_loss,
    "hinge_embedding_loss": F.hinge_embedding_loss,
    "cosine_embedding_loss": _cosine_embedding,
    "multi_margin_loss": _multi_margin,
    "multi_label_margin_loss": F.multilabel_margin_loss,
    "triplet_margin_loss": renamed(F.triplet_margin_loss, epsilon="eps"),
    "triplet_margin_with_distance_loss": _triplet,
    "npair_loss": _npair,
    "ctc_loss": _ctc,
    "rnnt_loss": _transducer,
    "hsigmoid_loss": _hierarchical_sigmoid,
    "adaptive_log_softmax_with_loss": _adaptive_softmax,
}
