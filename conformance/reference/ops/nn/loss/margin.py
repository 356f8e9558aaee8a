"""The losses that want the right class, or the right partner, to outscore the others."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from conformance.reference.arguments import broadcast_shape, converted, integer
from conformance.reference.backend import xp
from conformance.reference.builders import detached, move, optional_gradient, reshaped
from conformance.reference.contract import (
    FORMULA,
    add_trait,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
)
from conformance.reference.dtypes import FULL_FLOATS, FULL_REALS, WIDE_INTS, DType
from conformance.reference.helpers.nn import (
    at_least,
    batched_floats,
    floats,
    masked,
    same_shape_floats,
    unspecified_elements,
    within_range,
)
from conformance.reference.ops.linalg.products import matmul
from conformance.reference.ops.math.binary import minimum
from conformance.reference.ops.math.reduction import sum
from conformance.reference.ops.math.unary import sqrt, square
from conformance.reference.ops.nn.activation import log_sigmoid, log_softmax
from conformance.reference.ops.nn.common import pairwise_distance
from conformance.reference.ops.nn.loss._shared import reduced
from conformance.reference.ops.stat.moments import mean
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor

Distance = Callable[[Tensor, Tensor], Tensor]


@functional(FULL_FLOATS)
def soft_margin_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    input, label = batched_floats(input, _signs(label, input))
    return reduced(-log_sigmoid(label * input), reduction)


@functional(FULL_FLOATS)
def margin_ranking_loss(
    input: Tensor, other: Tensor, label: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    input, other, label = same_shape_floats(input, other, optional_gradient(label, "gradient of a label"))
    return reduced(at_least(label * (other - input) + margin, 0), reduction)


@functional(FULL_FLOATS)
def hinge_embedding_loss(
    input: Tensor, label: Tensor, margin: float = 1.0, reduction: str = "mean"
) -> Tensor:
    input, label = batched_floats(input, detached(label))
    _check_signs(label)
    return reduced(_by_sign(label, input, at_least(margin - input, 0)), reduction)


@functional(FULL_FLOATS, operands=["input1", "input2"])
def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, label: Tensor, margin: float = 0, reduction: str = "mean"
) -> Tensor:
    """The docstring's formula has the margin outside the maximum, and its example has it inside."""
    input1, input2 = same_shape_floats(input1, input2)
    if input1.ndim not in (1, 2) or label.shape not in ([1], input1.shape[:-1][:1] or [1]):
        raise_unspecified("undocumented shape")
    shape = broadcast_shape(input1.shape, input2.shape)
    input1, input2 = (move(lambda positions: np.broadcast_to(positions, shape), x) for x in (input1, input2))
    first, second = (sqrt(within_range(sum(square(x), -1))) for x in (input1, input2))
    cosine = sum(input1 * input2, -1) / (first * second)
    cosine = unspecified_elements(
        cosine, (first.array == 0) | (second.array == 0), "angle with a vector of no length"
    )
    return reduced(_by_sign(_signs(label, input1), 1 - cosine, at_least(cosine - margin, 0)), reduction)


@functional(FULL_FLOATS)
def multi_margin_loss(
    input: Tensor,
    label: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The docstring raises the weight to the power too, and torch does not."""
    classes = _labels(input, label)
    samples, count = input.shape
    if integer(p) < 1 or label.ndim != 1:
        raise_unspecified("power below 1, or label that is not a vector")
    require(label.size == samples, "not one label for each sample")
    require(((classes >= 0) & (classes < count)).all(), "label out of range")
    right = move(lambda positions: np.take_along_axis(positions, classes[:, None], 1), input)
    hinges = at_least(margin - right + input, 0) ** p
    # A kernel may sum over every class, and take the label's own term off again.
    own = either(0.0, max(margin, 0.0) ** p, reason=FORMULA)
    losses = (sum(masked(hinges, xp.from_host(classes[:, None] != np.arange(count)), own), 1) - own) / count
    if weight is None:
        return reduced(losses, reduction)
    if weight.ndim != 1 or xp.any(weight.array < 0):
        raise_unspecified("weight that is negative, or not a vector")
    require(weight.size == count, "not one weight for each class")
    weight = optional_gradient(floats(input, weight)[1], "gradient of a loss's weight")
    return reduced(losses * move(lambda positions: positions[classes], weight) ** p, reduction)


@functional(FULL_FLOATS)
def multi_label_margin_loss(input: Tensor, label: Tensor, reduction: str = "mean") -> Tensor:
    """A row of `label` lists classes up to its first -1. One that is listed twice counts twice."""
    classes = _labels(input, label)
    samples, count = input.shape
    require(label.shape[:-1] == [samples], "not one row of labels for each sample")
    listed = np.logical_and.accumulate(classes != -1, axis=1)
    known = (classes >= -1) & (classes < count)
    require(known[listed].all(), "label out of range")
    if label.shape != input.shape:
        may_refuse("label of another shape")
    if not known.all():
        may_refuse("label out of range after the end of its list")
    add_trait("no-labels", not listed.any())
    others = ~(listed[:, :, None] & (classes[:, :, None] == np.arange(count))).any(1)
    right = move(lambda positions: np.take_along_axis(positions, classes * listed, 1)[:, :, None], input)
    hinges = at_least(1 - right + reshaped(input, [samples, 1, count]), 0)
    pairs = xp.from_host(listed[:, :, None] & others[:, None, :])
    return reduced(sum(masked(hinges, pairs), [1, 2]) / count, reduction)


@functional(FULL_FLOATS, operands=["input", "positive", "negative"])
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
    input, positive, negative = batched_floats(input, positive, negative)
    if margin <= 0:
        may_refuse("margin that is not positive")
    distance = partial(pairwise_distance, p=p, epsilon=epsilon)
    far = _distance_to_negative(distance, input, positive, negative, swap)
    return reduced(at_least(distance(input, positive) - far + margin, 0), reduction)


@functional(FULL_FLOATS, operands=["input", "positive", "negative"])
def triplet_margin_with_distance_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    distance_function: Distance | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    input, positive, negative = batched_floats(input, positive, negative)
    require(margin >= 0, "negative margin")
    distance = distance_function or partial(pairwise_distance, epsilon=0.0)
    near = distance(input, positive)
    far = _distance_to_negative(distance, input, positive, negative, swap)
    if xp.any((near.array < 0) | (far.array < 0)):
        may_refuse("negative distance")
    return reduced(at_least(near - far + margin, 0), reduction)


@functional(FULL_FLOATS, operands=["anchor", "positive"])
def npair_loss(anchor: Tensor, positive: Tensor, labels: Tensor, l2_reg: float = 0.002) -> Tensor:
    """Only the docstring's example tells that the penalty is a quarter of the mean squared lengths."""
    anchor, positive = floats(anchor, positive)
    if anchor.ndim != 2 or anchor.shape != positive.shape or labels.ndim != 1 or not anchor.size:
        raise_unspecified("undocumented shape, or no pairs")
    if labels.dtype not in FULL_FLOATS | {DType.int64}:
        raise_unspecified("undocumented dtype")
    require(labels.size == anchor.shape[0], "not one label for each sample")
    scores = within_range(matmul(anchor, positive, transpose_y=True))
    classes = xp.to_host(labels.array)
    if not (xp.all(xp.isfinite(scores.array)) and np.isfinite(classes).all()):
        raise_unspecified("similarity or label that is not finite")
    add_trait("distant-scores", (np.ptp(xp.to_host(scores.array), axis=1) > 50).any())
    alike = classes[:, None] == classes
    targets = Tensor(xp.from_host(alike / alike.sum(1, keepdims=True)), anchor.dtype)
    lengths = mean(sum(square(anchor), 1)) + mean(sum(square(positive), 1))
    return lengths * l2_reg / 4 - mean(sum(targets * log_softmax(scores), 1))


def _signs(label: Tensor, input: Tensor) -> Tensor:
    if label.dtype not in FULL_REALS:
        raise_unspecified("undocumented dtype")
    _check_signs(label)
    return detached(converted(label, input.dtype))


def _check_signs(label: Tensor) -> None:
    if not xp.all((label.array == -1) | (label.array == 1)):
        unspecified("label other than -1 and 1")


def _by_sign(label: Tensor, alike: Tensor, unlike: Tensor) -> Tensor:
    return masked(alike, label.array > 0) + masked(unlike, label.array < 0)


def _distance_to_negative(
    distance: Distance, anchor: Tensor, positive: Tensor, negative: Tensor, swap: bool
) -> Tensor:
    """With `swap`, the positive stands in for the anchor where it lies nearer to the negative."""
    far = distance(anchor, negative)
    return minimum(far, distance(positive, negative)) if swap else far


def _labels(scores: Tensor, label: Tensor) -> Any:
    """Checks the scores and the label, and returns the label on the host."""
    floats(scores)
    if scores.ndim != 2 or not scores.shape[1] or label.dtype not in WIDE_INTS:
        raise_unspecified("scores that are no matrix of classes, or label that is not of integers")
    if not scores.size:
        may_refuse("empty batch")
    if not xp.all(xp.isfinite(scores.array)):
        unspecified("score that is not finite, whose hinge may count as zero or as NaN")
    return xp.to_host(label.array)
