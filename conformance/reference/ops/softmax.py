"""softmax, and the ops that are built on it or that pick a class from its result."""

import math
from typing import Any

import numpy as np

from conformance.reference.arguments import axis_of, broadcast_shape, converted
from conformance.reference.backend import Array, xp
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
from conformance.reference.dtypes import FLOATS, WIDE_INTS, DType, as_dtype
from conformance.reference.network import (
    FLOATS_BUT_BFLOAT,
    FULL_FLOATS,
    fixed,
    floats,
    masked,
    opened,
    optional_gradient,
    within_range,
)
from conformance.reference.ops.linalg import matmul
from conformance.reference.ops.losses import reduced
from conformance.reference.ops.reduction import reshaped, squeezed, sum
from conformance.reference.patterns import apply, move
from conformance.reference.registry import functional, op
from conformance.reference.tensor import Tensor, result

_INFINITE_PEAK = "softmax of a row whose largest element is infinite"
_IGNORED = -100  # the default of `ignore_index`


@functional(FLOATS, in_place=True, keywords="out")
def softmax(x: Tensor, axis: int = -1, dtype: Any = None) -> Tensor:
    x, peak, axes = _with_peak(x, axis, dtype)
    powers = xp.exp(x.array - peak)
    out = unspecified_where(xp.isinf(peak), powers / xp.sum(powers, axis=axes, keepdims=True), _INFINITE_PEAK)
    return result(out, x.dtype, (x, lambda g: out * (g - xp.sum(g * out, axis=axes, keepdims=True))))


def _as_in_torch(input: Tensor, dim: int | None = None, dtype: Any = None) -> Tensor:
    return softmax(input, int(input.ndim not in (0, 1, 3)) if dim is None else dim, dtype)


_as_in_torch.__name__ = "softmax"
op(FLOATS, keywords="out")(_as_in_torch)


@functional(FULL_FLOATS)
def log_softmax(x: Tensor, axis: int = -1, dtype: Any = None) -> Tensor:
    x, peak, axes = _with_peak(x, axis, dtype)
    shifted = x.array - peak
    logs = shifted - xp.log(xp.sum(xp.exp(shifted), axis=axes, keepdims=True))
    out = unspecified_where(xp.isinf(peak), logs, _INFINITE_PEAK)
    return result(out, x.dtype, (x, lambda g: g - xp.exp(out) * xp.sum(g, axis=axes, keepdims=True)))


@functional(FLOATS, operands=["query", "key", "value"])
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    training: bool = True,
    backend: str | None = None,
    scale: float | None = None,
    enable_gqa: bool = True,
) -> Tensor:
    """The axes are batch, position, head and feature. Several heads of the query may share one of the key."""
    query, key, value = floats(query, key, value)
    if dropout_p and training:
        unspecified("dropout is random")
    if not (query.ndim == key.ndim == value.ndim in (3, 4)):
        raise_unspecified("undocumented rank")
    if 0 in key.shape[-3:] + query.shape[-2:]:
        raise_unspecified("attention without keys, heads or features")
    if not query.size:
        may_refuse("attention without queries")
    if key.shape != value.shape or query.shape[:-3] != key.shape[:-3]:
        raise_unspecified("key and value of different shapes, or batches of different sizes")
    heads, shared = query.shape[-2], key.shape[-2]
    if heads == 1 < shared:
        raise_unspecified("single head that may be broadcast")
    require(heads % shared == 0 if enable_gqa else heads == shared, "heads that do not match")
    q, k, v = (
        move(lambda at: at.repeat(heads // at.shape[-2], -2).swapaxes(-2, -3), x) for x in (query, key, value)
    )
    factor = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
    scores = either(
        matmul(q * factor, k, transpose_y=True), matmul(q, k, transpose_y=True) * factor, reason=FORMULA
    )
    if not (xp.all(xp.isfinite(scores.array)) and xp.all(xp.isfinite(v.array))):
        unspecified("score or value that is not finite, which attention may skip or multiply by zero")
    out = matmul(softmax(_within_sight(within_range(scores), attn_mask, is_causal)), v)
    return move(lambda at: at.swapaxes(-2, -3), out)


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
        target = _smoothed(_distribution(label, input, along), label_smoothing, along)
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
        target = _smoothed(Tensor(xp.from_host(hot.astype(float)), input.dtype), label_smoothing, along)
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
    return (losses, fixed(softmax(logits, axis))) if return_softmax else losses


@functional(FLOATS_BUT_BFLOAT)
def label_smooth(label: Tensor, prior_dist: Tensor | None = None, epsilon: float = 0.1) -> Tensor:
    [label] = floats(label)
    if not (0 <= epsilon <= 1 and label.ndim and label.shape[-1]):
        raise_unspecified("epsilon that is no weight, or no classes")
    if prior_dist is None:
        return _smoothed(label, epsilon, -1)
    if prior_dist.size == 1 != label.shape[-1]:
        raise_unspecified("prior that may be broadcast")
    require(prior_dist.size == label.shape[-1], "not one prior for each class")
    if prior_dist.shape != [1, prior_dist.size]:
        may_refuse("prior that is not a matrix of one row")
    prior = optional_gradient(floats(label, prior_dist)[1], "gradient of a prior")
    return label * (1 - epsilon) + reshaped(prior, [prior.size]) * epsilon


def _smoothed(label: Tensor, epsilon: float, along: int) -> Tensor:
    return label * (1 - epsilon) + epsilon / label.shape[along] if epsilon else label


def _with_peak(x: Tensor, axis: int, dtype: Any) -> tuple[Tensor, Array, tuple[int, ...]]:
    """`x` in the dtype asked for, its largest elements along the axis, and that axis if there is one."""
    [x] = floats(converted(x, as_dtype(dtype or x.dtype)))
    axes = (axis_of(axis, x.ndim),)[: x.ndim]
    return x, xp.max(x.array, axis=axes, keepdims=True) if x.size else x.array, axes


def _within_sight(scores: Tensor, mask: Tensor | None, is_causal: bool) -> Tensor:
    """The docstring has `is_causal` override a mask."""
    if is_causal:
        queries, keys = scores.shape[-2:]
        offset = either(0, keys - queries, reason="causal mask aligned with the first key or with the last")
        return masked(scores, xp.from_host(np.tri(queries, keys, offset, dtype=bool)), -math.inf)
    if mask is None:
        return scores
    if list(broadcast_shape(mask.shape, scores.shape)) != scores.shape:
        raise_unspecified("mask larger than the scores")
    if mask.dtype is DType.bool:
        return masked(scores, mask.array, -math.inf)
    return scores + floats(scores, mask)[1]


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
    return opened(
        logs, (probabilities.array <= 0) | xp.isinf(logs.array), "probability that no softmax gives"
    )


def _distribution(label: Tensor, input: Tensor, along: int) -> Tensor:
    require(label.shape == input.shape, "soft label of another shape")
    label = floats(input, label)[1]
    totals = xp.to_host(label.array).sum(along)
    if not (np.abs(totals - 1) <= input.shape[along] * float(label.dtype.limits.eps)).all():
        unspecified("soft labels that do not add up to 1")
    return fixed(label)


def _classes(label: Tensor, input: Tensor, along: int, ignore_index: int) -> tuple[Any, Array]:
    """The labels on the host, with an axis of length 1 for the classes, and which of them count."""
    if label.dtype not in WIDE_INTS | FULL_FLOATS:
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


def _picked(x: Tensor, classes: Any, counted: Array, along: int) -> Tensor:
    return masked(move(lambda at: np.take_along_axis(at, classes, along), x), counted)


def _class_weights(weight: Tensor, input: Tensor, along: int) -> Tensor:
    if weight.ndim != 1:
        raise_unspecified("weight that is not a vector")
    require(weight.size == input.shape[along], "not one weight for each class")
    return optional_gradient(floats(input, weight)[1], "gradient of a loss's weight")


def _shares(weight: Tensor | None, input: Tensor, along: int, classes: Any, counted: Array) -> Tensor:
    """How much each sample counts."""
    if weight is None:
        return Tensor(xp.astype(counted, xp.float64), input.dtype)
    return masked(move(lambda at: at[classes], _class_weights(weight, input, along)), counted)


def _soft_shares(weight: Tensor, target: Tensor, along: int) -> Tensor:
    """How much each sample counts, where its label is a distribution."""
    weights = reshaped(_class_weights(weight, target, along), [weight.size] + [1] * (target.ndim - 1 - along))
    return sum(target * weights, along, keepdim=True)


def _weighted(losses: Tensor, shares: Tensor, reduction: str) -> Tensor:
    losses = losses * reshaped(shares, losses.shape)
    if reduction != "mean":
        return reduced(losses, reduction)
    total = sum(shares)
    if total.array == 0:
        unspecified("mean in which no sample counts")
    return sum(losses) / total
