"""The losses that compare each element with its label."""

import math

from conformance.reference.arguments import broadcast_shape
from conformance.reference.backend import Array, xp
from conformance.reference.builders import apply, detached, operands, optional_gradient, reshaped
from conformance.reference.contract import (
    FORMULA,
    add_trait,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import FLOATS, FLOATS_BUT_BFLOAT, FULL_FLOATS, FULL_REALS, DType
from conformance.reference.helpers.nn import (
    at_least,
    batched_floats,
    floats,
    log_one_plus_exp,
    logistic,
    masked,
    maybe_float32,
    same_shape_floats,
    unspecified_elements,
)
from conformance.reference.ops.math.reduction import sum
from conformance.reference.ops.math.unary import abs, exp, log, square
from conformance.reference.ops.nn.activation import sigmoid
from conformance.reference.ops.nn.loss._shared import reduced
from conformance.reference.ops.stat.moments import mean
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result


@functional({DType.float32})
def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    input, label = same_shape_floats(input, label)
    return square(input - label)


@functional(FULL_FLOATS)
def mse_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    return reduced(square_error_cost(input, label), reduction)


@functional(FULL_REALS)
def l1_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    if input.shape != label.shape or input.dtype is not label.dtype:
        may_refuse("label of another shape or dtype")
    input, label = operands(input, label)
    return reduced(abs(input - label), reduction)


@functional(FULL_FLOATS)
def smooth_l1_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", delta: float = 1.0, is_huber: bool = True
) -> Tensor:
    input, label = batched_floats(input, label)
    if delta <= 0:
        raise_unspecified("delta that is not positive")

    def huber(gap: Array) -> Array:
        return xp.where(xp.abs(gap) < delta, gap * gap / 2, delta * (xp.abs(gap) - delta / 2))

    losses = apply(huber, [input - label], input.dtype, lambda g, out, gap: g * xp.clip(gap, -delta, delta))
    return reduced(losses if is_huber else losses / delta, reduction)


@functional(FLOATS_BUT_BFLOAT)
def binary_cross_entropy(
    input: Tensor, label: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    input, label = batched_floats(input, label)

    def entropy(x: Array, y: Array) -> Array:
        hit = xp.where(y == 0, 0, xp.log(x))
        miss = xp.where(y == 1, 0, either(xp.log1p(-x), xp.log(1 - x), reason=FORMULA))
        is_infinite = ((x == 0) | (x == 1)) & (x != y)
        return unspecified_where(is_infinite, -y * hit - (1 - y) * miss, "certain prediction that is wrong")

    def rule(g: Array, out: Array, x: Array, y: Array) -> Array:
        return g * (x - y) / (x * (1 - x))

    losses = apply(entropy, [_probabilities(input), _probabilities(label)], input.dtype, rule)
    return reduced(_weighted_by_sample(losses, weight), reduction)


@functional(FULL_FLOATS, operands=["logit"])
def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    logit, label = batched_floats(logit, detached(label))
    label = _probabilities(label)
    if pos_weight is None:
        losses = _logistic_losses(logit, label)
    else:
        emphasis = 1 - label + _weighted(label, detached(pos_weight))
        losses = either(
            _logistic_losses(logit, label, emphasis),
            _logistic_losses(logit, label) * emphasis,
            reason="pos_weight on the positive part of a soft label's loss, or on all of it",
        )
    return reduced(_weighted_by_sample(losses, weight), reduction)


@functional(FULL_FLOATS, operands=["logit"])
def sigmoid_focal_loss(
    logit: Tensor,
    label: Tensor,
    normalizer: Tensor | None = None,
    alpha: float = 0.25,
    gamma: float = 2.0,
    reduction: str = "sum",
) -> Tensor:
    logit, label = batched_floats(logit, detached(label))
    label = _probabilities(label)
    add_trait("soft-label", xp.any((label.array > 0) & (label.array < 1)))
    if not 0 <= alpha <= 1:
        unspecified("alpha out of range")
    losses = alpha * _focal_term(logit, label, gamma) + (1 - alpha) * _focal_term(-logit, 1 - label, gamma)
    if normalizer is not None:
        require(normalizer.ndim <= 1, "normalizer that is a matrix")
        if normalizer.size != 1:
            raise_unspecified("normalizer of other than one element")
        normalizer = optional_gradient(floats(logit, normalizer)[1], "gradient of a normalizer")
        losses = losses / reshaped(normalizer, [])
    return reduced(losses, reduction)


@functional(FULL_FLOATS)
def multi_label_soft_margin_loss(
    input: Tensor, label: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    if input.ndim == 1:
        may_refuse("scores without a batch axis")
    elif input.ndim != 2:
        unspecified("rank at which the docstring does not say which axis holds the classes")
    input, label = same_shape_floats(input, detached(label))
    losses = _weighted(_logistic_losses(input, _probabilities(label)), weight)
    return reduced(mean(losses, -1), reduction)


@functional({DType.float32})
def log_loss(input: Tensor, label: Tensor, epsilon: float = 1e-4) -> Tensor:
    input, label = same_shape_floats(input, detached(label))
    if input.shape[1:] != [1]:
        may_refuse("input that is not a column")
    input = _probabilities(input)
    return -label * log(input + epsilon) - (1 - label) * log(1 - input + epsilon)


@functional(FULL_FLOATS)
def kl_div(input: Tensor, label: Tensor, reduction: str = "mean", log_target: bool = False) -> Tensor:
    input, label = batched_floats(input, detached(label))
    if log_target:
        losses = unspecified_elements(
            exp(label) * (label - input), xp.isinf(label.array), "infinite log-probability"
        )
    else:
        possible = label.array != 0
        losses = label * (log(masked(label, possible, 1.0)) - input)
        is_open = (label.array < 0) | (~possible & ~xp.isfinite(input.array))
        losses = unspecified_elements(
            losses, is_open, "negative probability, or one of zero for a score that is not finite"
        )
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
    input, label = same_shape_floats(input, optional_gradient(label, "gradient of a label"))
    require(epsilon > 0, "epsilon that is not positive")
    losses = exp(input) - label * input if log_input else input - label * log(input + maybe_float32(epsilon))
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
        if not _differs_in_a_unit_axis(variance, input):
            raise_unspecified("variance of an undocumented shape")
        may_refuse("variance of a shape that the docstring both allows and forbids")
    if not _differs_in_a_unit_axis(label, input):
        input, label = same_shape_floats(input, label)
    input, label, variance = floats(input, label, variance)
    require(not xp.any(variance.array < 0), "negative variance")
    if not xp.all(variance.array > 0):
        may_refuse("variance that is not positive")
    # The docstring's note has the gradient pass the bound as if it were not there.
    floored = result(
        at_least(variance, maybe_float32(epsilon)).array, variance.dtype, (variance, lambda g: g)
    )
    losses = 0.5 * (log(floored) + square(input - label) / floored)
    return reduced(losses + math.log(2 * math.pi) / 2 if full else losses, reduction)


def _probabilities(x: Tensor) -> Tensor:
    if not xp.all((x.array >= 0) & (x.array <= 1)):
        unspecified("probability outside 0 to 1")
    return x


def _weighted_by_sample(losses: Tensor, weight: Tensor | None) -> Tensor:
    """The documented weight has one element for each sample. Any other is broadcast."""
    if weight is not None and losses.ndim > 1 and weight.shape == losses.shape[:1]:
        add_trait("weight-for-each-sample", weight.size > 1)
        weight = reshaped(weight, [weight.size] + [1] * (losses.ndim - 1))
    return _weighted(losses, weight)


def _logistic_losses(logit: Tensor, label: Tensor, emphasis: Tensor | float = 1.0) -> Tensor:
    """`emphasis` is the sum of the weights of the positive and the negative part."""

    def entropy(x: Array, y: Array, emphasis: Array) -> Array:
        return x - x * y + emphasis * log_one_plus_exp(-x)

    def rule(g: Array, out: Array, x: Array, y: Array, emphasis: Array) -> Array:
        usual = emphasis * logistic(x) - (emphasis - 1 + y)
        return g * either(usual, 1 - y - emphasis * logistic(-x), reason=FORMULA)

    losses = apply(entropy, operands(logit, label, emphasis), logit.dtype, rule)
    return unspecified_elements(
        losses, xp.isinf(logit.array), "infinite logit, at which the documented formulas differ"
    )


def _weighted(losses: Tensor, weight: Tensor | None) -> Tensor:
    if weight is None:
        return losses
    if list(broadcast_shape(losses.shape, weight.shape)) != losses.shape:
        raise_unspecified("weight larger than the loss")
    return losses * optional_gradient(floats(losses, weight)[1], "gradient of a loss's weight")


def _focal_term(logit: Tensor, share: Tensor, gamma: float) -> Tensor:
    """The loss for the class that `logit` speaks for, which has this `share` of the label."""
    logit = masked(logit, share.array != 0)  # A term that is absent must not spread an overflow.
    miss = either(1 - sigmoid(logit), sigmoid(-logit), reason=FORMULA)
    certain = Tensor(xp.ones_like(logit.array), logit.dtype)
    return share * miss**gamma * _logistic_losses(logit, certain)


def _differs_in_a_unit_axis(x: Tensor, whole: Tensor) -> bool:
    """Whether `x` has the shape of `whole`, but for a length of 1 on one axis."""
    if x.ndim != whole.ndim:
        return False
    return [length for length, full in zip(x.shape, whole.shape, strict=True) if length != full] == [1]
