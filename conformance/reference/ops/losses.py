"""The losses that compare each element with its label, and those that compare embeddings."""

import math

import numpy as np

from conformance.reference.arguments import broadcast_shape, converted
from conformance.reference.backend import Array, xp
from conformance.reference.contract import either, give_up, may_refuse, open_where, require, unspecified
from conformance.reference.dtypes import FLOATS, WIDE_INTS, DType
from conformance.reference.network import (
    FLOATS_BUT_BFLOAT,
    FULL_FLOATS,
    at_least,
    fixed,
    floats,
    masked,
    opened,
    paired,
    roughly,
    within_range,
)
from conformance.reference.ops.activation import log_one_plus_exp, log_sigmoid, logistic, sigmoid
from conformance.reference.ops.normalisation import pairwise_distance
from conformance.reference.ops.reduction import mean, reshaped, sum
from conformance.reference.ops.unary import abs, exp, log, minimum, sqrt, square
from conformance.reference.patterns import apply, operands
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor

_LOWEST_LOG = -100  # at which kernels of binary cross entropy stop


@functional({DType.float32})
def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    input, label = paired(input, label)
    return square(input - label)


@functional(FULL_FLOATS)
def mse_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    return reduced(square_error_cost(input, label), reduction)


@functional(FULL_FLOATS | WIDE_INTS)
def l1_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    if input.shape != label.shape or input.dtype is not label.dtype:
        may_refuse()
    input, label = operands(input, label)
    return reduced(abs(input - label), reduction)


@functional(FULL_FLOATS)
def smooth_l1_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", delta: float = 1.0, is_huber: bool = True
) -> Tensor:
    input, label = paired(input, label)
    if delta <= 0:
        give_up("delta that is not positive")

    def huber(gap: Array) -> Array:
        return xp.where(xp.abs(gap) < delta, gap * gap / 2, delta * (xp.abs(gap) - delta / 2))

    losses = apply(huber, [input - label], input.dtype, lambda g, out, gap: g * xp.clip(gap, -delta, delta))
    return reduced(losses if is_huber else losses / delta, reduction)


@functional(FLOATS_BUT_BFLOAT)
def binary_cross_entropy(
    input: Tensor, label: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    input, label = paired(input, label)

    def entropy(x: Array, y: Array) -> Array:
        hit, miss = xp.log(x), either(xp.log1p(-x), xp.log(1 - x))
        out = -y * xp.clip(hit, _LOWEST_LOG, None) - (1 - y) * xp.clip(miss, _LOWEST_LOG, None)
        return open_where((hit < _LOWEST_LOG) | (miss < _LOWEST_LOG), out)

    def rule(g: Array, out: Array, x: Array, y: Array) -> Array:
        spread = x * (1 - x)
        return g * (x - y) / either(spread, xp.clip(spread, 1e-12, None))

    losses = apply(entropy, [_probabilities(input), _probabilities(label)], input.dtype, rule)
    return reduced(_scaled(losses, weight), reduction)


@functional(FULL_FLOATS)
def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    logit, label = paired(logit, fixed(label))
    label = _probabilities(label)
    emphasis = label * 0 + 1 if pos_weight is None else 1 - label + _scaled(label, fixed(pos_weight))
    if pos_weight is not None:  # of a soft label's loss, it may scale the whole or the positive part
        _note_unless_among(label, 0, 1)
    if xp.any(xp.isinf(logit.array)):
        unspecified("the documented formulas differ at an infinite logit")

    def entropy(x: Array, y: Array, emphasis: Array) -> Array:
        return x - x * y + emphasis * log_one_plus_exp(-x)

    def rule(g: Array, out: Array, x: Array, y: Array, emphasis: Array) -> Array:
        return g * either(emphasis * logistic(x) - (emphasis - 1 + y), 1 - y - emphasis * logistic(-x))

    losses = apply(entropy, [logit, label, emphasis], logit.dtype, rule)
    return reduced(_scaled(losses, weight), reduction)


@functional(FULL_FLOATS)
def sigmoid_focal_loss(
    logit: Tensor,
    label: Tensor,
    normalizer: Tensor | None = None,
    alpha: float = 0.25,
    gamma: float = 2.0,
    reduction: str = "sum",
) -> Tensor:
    logit, label = paired(logit, fixed(label))
    _note_unless_among(label, 0, 1)
    _note_unless_batched(logit)
    if not 0 <= alpha <= 1 or gamma < 0:
        unspecified("alpha or gamma out of range")
    hit = label * sigmoid(logit) + (1 - label) * (1 - sigmoid(logit))
    miss = either(1 - hit, sigmoid((1 - 2 * label) * logit))
    losses = binary_cross_entropy_with_logits(logit, label, reduction="none") * miss**gamma
    losses = losses * (label * alpha + (1 - label) * (1 - alpha))
    if normalizer is not None:
        require(normalizer.ndim <= 1, "normalizer that is a matrix")
        if normalizer.size != 1:
            give_up("normalizer of other than one element")
        losses = losses / reshaped(floats(logit, normalizer)[1], [])
    return reduced(losses, reduction)


@functional(FULL_FLOATS)
def multi_label_soft_margin_loss(
    input: Tensor, label: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    if input.ndim != 2:
        unspecified("the docstring does not say which axis holds the classes")
    return reduced(mean(binary_cross_entropy_with_logits(input, label, weight, "none"), -1), reduction)


@functional({DType.float32})
def log_loss(input: Tensor, label: Tensor, epsilon: float = 1e-4) -> Tensor:
    input, label = paired(input, fixed(label))
    if input.shape[1:] != [1]:
        may_refuse()
    input = _probabilities(input)
    return -label * log(input + epsilon) - (1 - label) * log(1 - input + epsilon)


@functional(FULL_FLOATS)
def kl_div(input: Tensor, label: Tensor, reduction: str = "mean", log_target: bool = False) -> Tensor:
    input, label = paired(input, fixed(label))
    if log_target:
        losses = opened(exp(label) * (label - input), xp.isinf(label.array))
    else:
        possible = label.array != 0
        losses = label * (log(masked(label, possible, 1.0)) - input)
        losses = opened(losses, (label.array < 0) | (~possible & ~xp.isfinite(input.array)))
    if reduction == "batchmean":
        return sum(losses) / [*input.shape, 1][0]
    return reduced(losses, reduction)


@functional(FLOATS)
def poisson_nll_loss(
    input: Tensor,
    label: Tensor,
    log_input: bool = True,
    full: bool = False,
    epsilon: float = 1e-8,
    reduction: str = "mean",
) -> Tensor:
    input, label = paired(input, fixed(label))
    require(epsilon > 0, "epsilon that is not positive")
    losses = exp(input) - label * input if log_input else input - label * log(input + roughly(epsilon))
    if full:
        losses = losses + masked(label * log(label) - label + 0.5 * log(2 * math.pi * label), label.array > 1)
    return reduced(losses, reduction)


@functional(FULL_FLOATS)
def gaussian_nll_loss(
    input: Tensor,
    label: Tensor,
    variance: Tensor,
    full: bool = False,
    epsilon: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    if variance.shape != input.shape and variance.shape == input.shape[:-1]:
        variance = reshaped(variance, [*variance.shape, 1])
    if variance.shape not in (input.shape, [*input.shape[:-1], 1]):
        give_up("variance of a shape that the docstring both allows and forbids")
    input, label, variance = floats(*paired(input, label), variance)
    require(not xp.any(variance.array < 0), "negative variance")
    if not xp.all(variance.array > 0):
        may_refuse()
    # Below epsilon, the gradient may pass the bound as if it were not there.
    floored = at_least(variance, roughly(epsilon))
    floored = either(floored, fixed(floored) + (variance - fixed(variance)))
    losses = 0.5 * (log(floored) + square(input - label) / floored)
    return reduced(losses + math.log(2 * math.pi) / 2 if full else losses, reduction)


@functional(FULL_FLOATS)
def soft_margin_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    """The documented formula overflows, and torch's with it."""
    input, label = paired(input, _signs(label, input))

    within_range(exp(-label * input))
    return reduced(-log_sigmoid(label * input), reduction)


@functional(FULL_FLOATS)
def margin_ranking_loss(
    input: Tensor, other: Tensor, label: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    input, other, label = paired(input, other, label)
    _note_unless_batched(input)
    return reduced(at_least(label * (other - input) + margin, 0), reduction)


@functional(FULL_FLOATS)
def hinge_embedding_loss(
    input: Tensor, label: Tensor, margin: float = 1.0, reduction: str = "mean"
) -> Tensor:
    input, label = paired(input, fixed(label))
    _note_unless_among(label, -1, 1)
    _note_unless_batched(input)
    return reduced(_by_sign(label, input, at_least(margin - input, 0)), reduction)


@functional(FULL_FLOATS)
def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, label: Tensor, margin: float = 0, reduction: str = "mean"
) -> Tensor:
    """Kernels add a trifle to the squared lengths. The docstring's margin has slipped out of the maximum."""
    input1, input2 = paired(input1, input2)
    if input1.ndim not in (1, 2) or label.shape not in ([1], input1.shape[:-1][:1] or [1]):
        give_up("undocumented shape")
    trifle = either(0.0, 1e-11)
    first, second = (sum(square(x), -1) + trifle for x in (input1, input2))
    cosine = sum(input1 * input2, -1) / sqrt(within_range(first * second))
    return reduced(_by_sign(_signs(label, input1), 1 - cosine, at_least(cosine - margin, 0)), reduction)


@functional(FULL_FLOATS)
def triplet_margin_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    epsilon: float = 1e-6,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    input, positive, negative = paired(input, positive, negative)
    if margin <= 0:
        may_refuse()
    far = pairwise_distance(input, negative, p, epsilon)
    if swap:
        far = minimum(far, pairwise_distance(positive, negative, p, epsilon))
    return reduced(at_least(pairwise_distance(input, positive, p, epsilon) - far + margin, 0), reduction)


@functional(FULL_FLOATS)
def dice_loss(input: Tensor, label: Tensor, epsilon: float = 1e-5) -> Tensor:
    """The docstring adds epsilon to the numerator in its text, and not in its example."""
    [input] = floats(input)
    require(input.ndim >= 2 and label.shape == [*input.shape[:-1], 1], "not one label for each sample")
    if label.dtype not in WIDE_INTS or not input.size:
        give_up("label that is not of integers, or no samples")
    if not xp.all(xp.isfinite(input.array)):
        unspecified("prediction that is not finite")
    classes = xp.to_host(label.array)
    require(((classes >= 0) & (classes < input.shape[-1])).all(), "label out of range")
    hot = Tensor(xp.from_host((classes == np.arange(input.shape[-1])).astype(float)), input.dtype)
    axes = list(range(1, input.ndim))
    common = 2 * sum(input * hot, axes) + either(0.0, epsilon)
    return mean(1 - common / (sum(input, axes) + sum(hot, axes) + roughly(epsilon)))


def reduced(losses: Tensor, reduction: str) -> Tensor:
    require(reduction in ("none", "mean", "sum"), "unknown reduction")
    return losses if reduction == "none" else mean(losses) if reduction == "mean" else sum(losses)


def _scaled(losses: Tensor, weight: Tensor | None) -> Tensor:
    """A vector is documented to hold a weight for each sample, and is used for each class."""
    if weight is None:
        return losses
    if losses.ndim > 1 and weight.shape == losses.shape[:1] != [1]:
        unspecified("weight that may be meant for the samples")
    if list(broadcast_shape(losses.shape, weight.shape)) != losses.shape:
        give_up("weight larger than the loss")
    return losses * floats(losses, weight)[1]


def _probabilities(x: Tensor) -> Tensor:
    if not xp.all((x.array >= 0) & (x.array <= 1)):
        unspecified("probability outside 0 to 1")
    return x


def _note_unless_batched(x: Tensor) -> None:
    if not x.ndim:
        unspecified("input without a batch")


def _note_unless_among(label: Tensor, first: int, second: int) -> None:
    if not xp.all((label.array == first) | (label.array == second)):
        unspecified(f"label other than {first} and {second}")


def _signs(label: Tensor, input: Tensor) -> Tensor:
    if label.dtype not in FULL_FLOATS | WIDE_INTS:
        give_up("undocumented dtype")
    _note_unless_among(label, -1, 1)
    return fixed(converted(label, input.dtype))


def _by_sign(label: Tensor, alike: Tensor, unlike: Tensor) -> Tensor:
    return masked(alike, label.array > 0) + masked(unlike, label.array < 0)
