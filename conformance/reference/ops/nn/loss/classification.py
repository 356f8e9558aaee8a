"""The losses that pick the score of each sample's class."""

from typing import Any

import numpy as np

from conformance.reference.arguments import axis_of
from conformance.reference.backend import Array, xp
from conformance.reference.builders import apply, detached, move, optional_gradient, reshaped, squeezed
from conformance.reference.contract import (
    add_trait,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
)
from conformance.reference.dtypes import FLOATS, FULL_FLOATS, FULL_REALS, WIDE_INTS, DType
from conformance.reference.helpers.nn import (
    floats,
    masked,
    maybe_float32,
    smoothed_label,
    unspecified_elements,
)
from conformance.reference.ops.math.reduction import sum
from conformance.reference.ops.nn.activation import log_softmax, softmax
from conformance.reference.ops.nn.loss._shared import reduced
from conformance.reference.ops.stat.moments import mean
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor

_IGNORED = -100  # the default of `ignore_index`


@functional(FULL_FLOATS)
def nll_loss(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
) -> Tensor:
    [input] = floats(input)
    require(input.ndim >= 2, "input without classes")
    if label.dtype is not DType.int64 or label.ndim == input.ndim:
        raise_unspecified("label of an undocumented dtype or rank")
    classes, counted = _classes(label, input, 1, ignore_index)
    shares = _shares(weight, input, 1, classes, counted)
    return _weighted(squeezed(-_picked(input, classes, counted, 1), [1], False), shares, reduction)


@functional(FULL_FLOATS, keywords="target")
def cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    soft_label: bool = False,
    axis: int = -1,
    use_softmax: bool = True,
    label_smoothing: float = 0.0,
) -> Tensor:
    along = _class_axis(input, axis)
    if not 0 <= label_smoothing <= 1:
        raise_unspecified("smoothing out of range")
    if soft_label and ignore_index >= 0:
        raise_unspecified("ignored class among soft labels")
    logs = log_softmax(input, along) if use_softmax else _logarithms(input)
    if label.dtype in FLOATS and (soft_label or (label_smoothing and label.shape == input.shape)):
        target = smoothed_label(_distribution(label, input, along), label_smoothing, along)
        losses = -sum(target * logs, along, keepdim=True)
        if weight is None:
            return reduced(losses, reduction)
        return _weighted(losses, _soft_shares(weight, target, along), reduction)
    if soft_label and not label_smoothing:
        raise_unspecified("soft label that is not of floats")
    classes, counted = _classes(label, input, along, ignore_index)
    add_trait("ignored-label", not xp.all(counted))
    add_trait("float-label", label.dtype in FLOATS)
    if ignore_index < 0 and ignore_index != _IGNORED and not xp.all(counted):
        may_refuse("label equal to a negative ignore_index, which is documented to ignore nothing")
    shares = _shares(weight, input, along, classes, counted)
    if label_smoothing:
        hot = classes == np.arange(input.shape[along]).reshape(-1, *[1] * (input.ndim - 1 - along))
        target = smoothed_label(Tensor(xp.from_host(hot.astype(float)), input.dtype), label_smoothing, along)
        losses = masked(-sum(target * logs, along, keepdim=True), counted)
        if weight is not None:
            soft_shares = masked(_soft_shares(weight, target, along), counted)
            shares = either(soft_shares, shares, reason="weight of a smoothed label, as a soft or a hard one")
    else:
        losses = -_picked(logs, classes, counted, along)
    return _weighted(losses if soft_label else reshaped(losses, label.shape), shares, reduction)


@functional(FULL_FLOATS, operands=["logits"])
def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Tensor | tuple[Tensor, Tensor]:
    if label.ndim != logits.ndim:
        raise_unspecified("label of another rank")
    ignored = _IGNORED if soft_label else ignore_index
    losses = cross_entropy(logits, label, None, ignored, "none", soft_label, axis)
    return (losses, detached(softmax(logits, axis))) if return_softmax else losses


@functional(FULL_FLOATS)
def dice_loss(input: Tensor, label: Tensor, epsilon: float = 1e-5) -> Tensor:
    [input] = floats(input)
    require(input.ndim >= 2 and label.shape == [*input.shape[:-1], 1], "not one label for each sample")
    if label.dtype not in WIDE_INTS or not input.size:
        raise_unspecified("label that is not of integers, or no samples")
    if xp.any(xp.isinf(input.array)):
        unspecified("infinite prediction")
    classes = xp.to_host(label.array)
    require(((classes >= 0) & (classes < input.shape[-1])).all(), "label out of range")
    hot = Tensor(xp.from_host((classes == np.arange(input.shape[-1])).astype(float)), input.dtype)
    axes = list(range(1, input.ndim))
    common = 2 * sum(input * hot, axes) + maybe_float32(epsilon)
    return mean(1 - common / (sum(input, axes) + sum(hot, axes) + maybe_float32(epsilon)))


def _classes(label: Tensor, input: Tensor, along: int, ignore_index: int) -> tuple[Any, Array]:
    """The labels on the host, with an axis of length 1 for the classes, and which of them count."""
    if label.dtype not in FULL_REALS:
        raise_unspecified("undocumented dtype")
    if not input.shape[along]:
        raise_unspecified("no classes")
    before, after = input.shape[:along], input.shape[along + 1 :]
    require(label.shape in (before + after, [*before, 1, *after]), "not one label for each sample")
    classes = xp.to_host(label.array).reshape(*before, 1, *after)
    if (classes != np.floor(classes)).any():
        raise_unspecified("hard label that is not a whole number")
    counted = classes != ignore_index
    classes = np.where(counted, classes, 0)
    require(((classes >= 0) & (classes < input.shape[along])).all(), "label out of range")
    return classes.astype(np.int64), xp.from_host(counted)


def _shares(weight: Tensor | None, input: Tensor, along: int, classes: Any, counted: Array) -> Tensor:
    """How much each sample counts."""
    if weight is None:
        return Tensor(xp.astype(counted, xp.float64), input.dtype)
    return masked(move(lambda positions: positions[classes], _class_weights(weight, input, along)), counted)


def _weighted(losses: Tensor, shares: Tensor, reduction: str) -> Tensor:
    losses = losses * reshaped(shares, losses.shape)
    if reduction != "mean":
        return reduced(losses, reduction)
    total = sum(shares)
    if total.array == 0:
        unspecified("mean in which no sample counts")
    return sum(losses) / total


def _picked(x: Tensor, classes: Any, counted: Array, along: int) -> Tensor:
    return masked(move(lambda positions: np.take_along_axis(positions, classes, along), x), counted)


def _class_axis(input: Tensor, axis: int) -> int:
    floats(input)
    require(input.ndim, "0-dim operand")
    along = axis_of(axis, input.ndim)
    if input.ndim == 1:
        may_refuse("scores without a batch axis")
    if axis < -1:
        may_refuse("axis below the documented range")
    if not input.shape[along]:
        raise_unspecified("no classes")
    return along


def _logarithms(probabilities: Tensor) -> Tensor:
    logs = apply(xp.log, [probabilities], probabilities.dtype, lambda g, out, x: g / x)
    return unspecified_elements(
        logs, (probabilities.array <= 0) | xp.isinf(logs.array), "probability that no softmax gives"
    )


def _distribution(label: Tensor, input: Tensor, along: int) -> Tensor:
    require(label.shape == input.shape, "soft label of another shape")
    label = floats(input, label)[1]
    totals = xp.to_host(label.array).sum(along)
    if not (np.abs(totals - 1) <= input.shape[along] * float(label.dtype.limits.eps)).all():
        unspecified("soft labels that do not add up to 1")
    return detached(label)


def _soft_shares(weight: Tensor, target: Tensor, along: int) -> Tensor:
    """How much each sample counts, where its label is a distribution."""
    weights = reshaped(_class_weights(weight, target, along), [weight.size] + [1] * (target.ndim - 1 - along))
    return sum(target * weights, along, keepdim=True)


def _class_weights(weight: Tensor, input: Tensor, along: int) -> Tensor:
    if weight.ndim != 1:
        raise_unspecified("weight that is not a vector")
    require(weight.size == input.shape[along], "not one weight for each class")
    return optional_gradient(floats(input, weight)[1], "gradient of a loss's weight")
