"""The losses that reach one of very many classes by several small choices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.reference.arguments import integer, integers
from conformance.reference.backend import xp
from conformance.reference.builders import move, reshaped
from conformance.reference.contract import (
    add_trait,
    may_refuse,
    raise_unspecified,
    require,
    require_specified,
    unspecified,
)
from conformance.reference.dtypes import FULL_FLOATS, WIDE_INTS, DType
from conformance.reference.helpers.nn import floats, masked
from conformance.reference.helpers.windows import may_refuse_if_empty
from conformance.reference.ops.manipulation.join import concat
from conformance.reference.ops.math.reduction import sum
from conformance.reference.ops.nn.activation import log_softmax
from conformance.reference.ops.nn.common import linear
from conformance.reference.ops.nn.loss.elementwise import binary_cross_entropy_with_logits
from conformance.reference.ops.stat.moments import mean
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor


@functional(FULL_FLOATS, operands=["input", "weight"])
def hsigmoid_loss(
    input: Tensor,
    label: Tensor,
    num_classes: int,
    weight: Tensor,
    bias: Tensor | None = None,
    path_table: Tensor | None = None,
    path_code: Tensor | None = None,
    is_sparse: bool = False,
) -> Tensor:
    input, weight = floats(input, weight)
    require_specified(input.ndim == weight.ndim == 2 and input.shape[1], "undocumented shape")
    require(weight.shape[1] == input.shape[1], "weight for another number of features")
    require(integer(num_classes) >= 2, "fewer than two classes")
    require_specified(label.dtype is DType.int64, "undocumented dtype")
    require(label.size == input.shape[0], "not one label for each sample")
    may_refuse_if_empty(input)
    if is_sparse:
        unspecified("gradient that is not a dense tensor")
    if path_table is None and path_code is None:
        require_specified(weight.shape[0] == num_classes - 1, "not one weight for each node")
        nodes, turns = _heap_paths(_classes(label, num_classes), num_classes)
    else:
        nodes, turns = _given_paths(path_table, path_code, input.shape[0], weight.shape[0])
    on_path = xp.from_host(nodes >= 0)
    add_trait("short-path", (nodes < 0).any())
    rows = masked(move(lambda positions: positions[nodes], weight), on_path[..., None])
    scores = sum(rows * move(lambda positions: positions[:, None], input), -1)
    if bias is not None:
        require_specified(bias.shape == [weight.shape[0], 1], "bias of an undocumented shape")
        scores = scores + move(lambda positions: positions[nodes, 0], floats(input, bias)[1])
    add_trait("large-score", xp.any(xp.abs(scores.array) > 40))
    targets = Tensor(xp.from_host(turns.astype(float)), input.dtype)
    losses = binary_cross_entropy_with_logits(masked(scores, on_path), targets, reduction="none")
    return sum(masked(losses, on_path), 1, keepdim=True)


@functional(FULL_FLOATS, operands=["input", "head_weight"])
def adaptive_log_softmax_with_loss(
    input: Tensor,
    label: Tensor,
    head_weight: Tensor,
    tail_weights: Sequence[Sequence[Tensor]],
    cutoffs: Sequence[int],
    head_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """`cutoffs` ends with the number of classes."""
    require_specified(label.dtype in WIDE_INTS, "label that is not of integers")
    require(label.ndim <= 1 and input.shape[:-1] == label.shape, "not one label for each sample")
    require_specified(input.ndim and input.size, "no samples")
    if not label.ndim:
        may_refuse("scores without a batch axis")
    bounds = integers(cutoffs)
    classes = _classes(label, bounds[-1])
    rows = reshaped(input, [label.size, input.shape[-1]])
    logs = adaptive_log_probabilities(rows, head_weight, tail_weights, head_bias)
    sizes = [bounds[0], *(widening.shape[1] for _, widening in tail_weights)]
    fits = head_weight.shape[1] == bounds[0] + len(tail_weights) and np.cumsum(sizes).tolist() == bounds
    require_specified(fits, "weights for other cutoffs")
    out = move(lambda positions: positions[np.arange(label.size), classes].reshape(label.shape), logs)
    add_trait("distant-scores", xp.any(logs.array < -50))
    return out, -mean(out)


def adaptive_log_probabilities(
    x: Tensor, head_weight: Tensor, tail_weights: Sequence[Sequence[Tensor]], head_bias: Tensor | None
) -> Tensor:
    """The head chooses a frequent class or a cluster, and the cluster's two matrices choose a class within it."""
    head = log_softmax(linear(x, head_weight, head_bias))
    frequent = head.shape[1] - len(tail_weights)
    parts = [head[:, :frequent]]
    for column, (narrowing, widening) in enumerate(tail_weights, frequent):
        parts.append(log_softmax(linear(linear(x, narrowing), widening)) + head[:, column : column + 1])
    return concat(parts, 1)


def _classes(label: Tensor, count: int) -> Any:
    classes = xp.to_host(label.array).reshape(-1)
    require(((classes >= 0) & (classes < count)).all(), "label out of range")
    return classes


def _heap_paths(classes: Any, count: int) -> tuple[Any, Any]:
    """The nodes above each class, padded with -1, and the turns there. The complete tree is laid out as a heap."""
    below = (classes[:, None] + count) >> np.arange((count - 1).bit_length())
    return below // 2 - 1, below % 2


def _given_paths(table: Tensor | None, code: Tensor | None, samples: int, nodes: int) -> tuple[Any, Any]:
    if table is None or code is None:
        raise_unspecified("half of a custom tree")
    require_specified(table.dtype is code.dtype is DType.int64, "undocumented dtype")
    require_specified(table.ndim == 2 and table.shape == code.shape and table.size, "undocumented shape")
    require(table.shape[0] == samples, "not one path for each sample")
    paths, turns = xp.to_host(table.array), xp.to_host(code.array)
    require((paths < nodes).all(), "node out of range")
    require_specified((paths >= 0).all() and np.isin(turns, (0, 1)).all(), "path of undocumented numbers")
    return paths, turns
