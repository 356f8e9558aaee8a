"""The loss of connectionist temporal classification, which sums over all alignments of a label."""

from typing import Any

import numpy as np

from conformance.reference.arguments import integer
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move
from conformance.reference.contract import (
    FORMULA,
    add_trait,
    either,
    raise_unspecified,
    unspecified,
)
from conformance.reference.dtypes import FULL_FLOATS, DType
from conformance.reference.helpers.nn import floats, masked, unspecified_elements
from conformance.reference.ops.manipulation.join import stack
from conformance.reference.ops.nn.activation import log_softmax
from conformance.reference.ops.nn.loss._shared import reduced, unpadded_samples
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result


@functional(FULL_FLOATS, operands=["log_probs"], scales_gradient="norm_by_times")
def ctc_loss(
    log_probs: Tensor,
    labels: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    reduction: str = "mean",
    norm_by_times: bool = False,
    zero_infinity: bool = False,
) -> Tensor:
    """Despite their name, `log_probs` are scores that have yet to go through a softmax."""
    samples = _samples(log_probs, labels, input_lengths, label_lengths, integer(blank))
    if norm_by_times and reduction == "mean":
        norm_by_times = either(
            True, False, reason="norm_by_times with a mean, which the docstring calls needless"
        )
    losses = []
    for sample, (steps, label) in enumerate(samples):
        scores = move(lambda positions: positions[:steps, sample], log_probs)  # noqa: B023
        losses.append(_sequence_loss(scores, label, integer(blank), norm_by_times))
    loss = stack(losses)
    if zero_infinity:
        loss = masked(loss, ~xp.isinf(loss.array))
    if reduction == "mean":
        if xp.any(label_lengths.array == 0):
            unspecified("loss divided by the length of an empty label")
        loss = loss / Tensor(xp.astype(label_lengths.array, xp.float64), loss.dtype)
    return reduced(loss, reduction)


def _samples(
    scores: Tensor, labels: Tensor, input_lengths: Tensor, label_lengths: Tensor, blank: int
) -> list[tuple[int, Any]]:
    floats(scores)
    if labels.dtype is not DType.int32 or {input_lengths.dtype, label_lengths.dtype} != {DType.int64}:
        raise_unspecified("undocumented dtype")
    if (scores.ndim, labels.ndim, input_lengths.ndim, label_lengths.ndim) != (3, 2, 1, 1):
        raise_unspecified("undocumented rank")
    if not scores.size:
        raise_unspecified("no scores")
    longest, count, classes = scores.shape
    samples = unpadded_samples(labels, input_lengths, label_lengths, longest, count, classes, blank)
    add_trait("no-labels", not any(len(label) for _, label in samples))
    add_trait("empty-sample", any(not steps and not len(label) for steps, label in samples))
    return samples


def _sequence_loss(scores: Tensor, label: Any, blank: int, per_step: bool) -> Tensor:
    """Minus the log of the chance of all paths that spell `label`, once repeats are merged and blanks dropped."""
    steps = scores.shape[0]
    fits = steps >= len(label) + (label[1:] == label[:-1]).sum()
    add_trait("label-does-not-fit", not fits)
    if not steps:
        if per_step:
            unspecified("gradient divided by no steps")
        nothing = xp.from_host(np.array(0.0 if fits else np.inf))
        return result(nothing, scores.dtype, (scores, lambda g: xp.zeros_like(scores.array)))
    states = np.full(2 * len(label) + 1, blank)
    states[1::2] = label
    of_classes = log_softmax(scores).array
    logs = xp.take(of_classes, xp.from_host(states), axis=1)
    add_trait("vanishing-probability", fits and (xp.to_host(logs) < np.log(scores.dtype.limits.tiny)).any())
    before = _arrivals(logs, states)
    total = before[-1, -1]

    def rule(g: Array) -> Array:
        after = xp.flip(_arrivals(xp.flip(logs), states[::-1])[:-1])
        visits = xp.exp(before[:-1] + logs + after - total)
        share = visits @ xp.from_host(1.0 * (states[:, None] == np.arange(scores.shape[1])))
        # The shares of a step add up to 1. A kernel may know that, or sum them with their rounding.
        slope = xp.exp(of_classes) * either(1.0, xp.sum(share, axis=1, keepdims=True), reason=FORMULA) - share
        return xp.where(xp.isinf(total), 0.0, g * slope / (steps if per_step else 1))

    loss = result(-total, scores.dtype, (scores, rule))
    return (
        loss
        if fits
        else unspecified_elements(loss, xp.any(xp.isnan(logs)), "NaN score for a label that no path spells")
    )


def _arrivals(logs: Array, states: Any) -> Array:
    """The log of the chance to enter each state at each step, and at one step past the last."""
    places = np.arange(len(states))
    may_skip = xp.from_host(states != np.roll(states, 2))  # a blank, unless it parts two equal classes
    never = xp.from_host(np.full(2, -np.inf))
    rows = [xp.from_host(np.where(places < 2, 0.0, -np.inf))]
    for step in range(logs.shape[0]):
        left = xp.concat([never, rows[-1] + logs[step]])
        rows.append(xp.logaddexp(xp.logaddexp(left[2:], left[1:-1]), xp.where(may_skip, left[:-2], -np.inf)))
    return xp.stack(rows)
