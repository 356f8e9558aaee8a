"""The loss of an RNN transducer, which sums over all ways to interleave a label with blanks."""

from typing import Any

import numpy as np

from conformance.reference.arguments import integer
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move
from conformance.reference.contract import require, require_specified, unspecified
from conformance.reference.dtypes import FULL_FLOATS, WIDE_INTS, DType
from conformance.reference.helpers.nn import floats
from conformance.reference.ops.manipulation.join import stack
from conformance.reference.ops.nn.loss._shared import reduced, unpadded_samples
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor, result


@functional(FULL_FLOATS, scales_gradient="fastemit_lambda")
def rnnt_loss(
    input: Tensor,
    label: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    fastemit_lambda: float = 0.001,
    reduction: str = "mean",
) -> Tensor:
    """`input` holds logarithms of probabilities. The lengths are int64 in the docstring, and int32 in its example."""
    floats(input)
    has_dtypes = label.dtype is DType.int32 and {input_lengths.dtype, label_lengths.dtype} <= WIDE_INTS
    require_specified(has_dtypes, "undocumented dtype")
    ranks = (input.ndim, label.ndim, input_lengths.ndim, label_lengths.ndim)
    require_specified(ranks == (4, 2, 1, 1), "undocumented rank")
    require_specified(input.size and label.size, "no scores or no labels")
    count, longest, places, classes = input.shape
    require(places == label.shape[1] + 1, "not one more place than labels")
    samples = unpadded_samples(label, input_lengths, label_lengths, longest, count, classes, integer(blank))
    losses = [
        _sequence_loss(input, sample, steps, symbols, blank, fastemit_lambda)
        for sample, (steps, symbols) in enumerate(samples)
    ]
    return reduced(stack(losses), reduction)


def _sequence_loss(logs: Tensor, sample: int, steps: int, label: Any, blank: int, fastemit: float) -> Tensor:
    """A path goes through a lattice: a blank takes it to the next step, and a label to the next place."""
    require_specified(steps, "sequence of no steps")
    length = len(label)
    blanks = move(lambda positions: positions[sample, :steps, : length + 1, blank], logs)
    emissions = move(lambda positions: positions[sample, :steps][:, np.arange(length), label], logs)
    if not (xp.all(xp.isfinite(blanks.array)) and xp.all(xp.isfinite(emissions.array))):
        unspecified("logarithm of a probability that is not finite")
    before = _arrivals(blanks.array[:-1], emissions.array)
    after = xp.flip(_arrivals(xp.flip(blanks.array[:-1]), xp.flip(emissions.array))) + blanks.array[-1, -1]
    total = before[-1, -1] + blanks.array[-1, -1]

    def blank_rule(g: Array) -> Array:
        """A path ends with a blank from the last node."""
        ends = xp.from_host(np.where(np.arange(length + 1) == length, 0.0, -np.inf)[None])
        return -g * xp.exp(before + blanks.array + xp.concat([after[1:], ends]) - total)

    def emission_rule(g: Array) -> Array:
        """FastEmit leaves the loss as it is, and strengthens the gradient of the labels."""
        return -g * (1 + fastemit) * xp.exp(before[:, :-1] + emissions.array + after[:, 1:] - total)

    return result(-total, logs.dtype, (blanks, blank_rule), (emissions, emission_rule))


def _arrivals(down: Array, right: Array) -> Array:
    """The log of the chance to reach each node from the first, given those of the moves down and to the right."""
    entering = xp.from_host(np.where(np.arange(down.shape[1]) == 0, 0.0, -np.inf))
    rows: list[Array] = []
    for step in range(right.shape[0]):
        if rows:
            entering = rows[-1] + down[step - 1]
        row = [entering[0]]
        for place in range(right.shape[1]):
            row.append(xp.logaddexp(entering[place + 1], row[-1] + right[step, place]))
        rows.append(xp.stack(row))
    return xp.stack(rows)
