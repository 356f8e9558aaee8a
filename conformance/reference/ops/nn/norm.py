"""Normalisation over batches, layers, instances, groups and neighbouring channels."""

from collections.abc import Sequence
from math import prod

import numpy as np

from conformance.reference import invariants
from conformance.reference.arguments import integer, integers
from conformance.reference.backend import xp
from conformance.reference.builders import detached, move, reshaped
from conformance.reference.contract import (
    FORMULA,
    add_trait,
    either,
    may_refuse,
    raise_unspecified,
    require,
    unspecified,
)
from conformance.reference.dtypes import FLOATS, FULL_FLOATS, DType, rounded
from conformance.reference.helpers.nn import (
    at_least,
    channel_axis,
    floats,
    masked,
    maybe_float32,
    within_range,
)
from conformance.reference.ops.linalg.norms import norm
from conformance.reference.ops.stat.moments import mean
from conformance.reference.registry import functional
from conformance.reference.tensor import Tensor


@functional(FULL_FLOATS, invariants=invariants.of_batch_norm)
def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-05,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
) -> Tensor:
    """Where it takes the statistics of the batch, it also moves the running ones toward them."""
    along = channel_axis(data_format, x)
    shape = _of_channels(x, along)
    centre, variance = (detached(_parameter(running, x, shape)) for running in (running_mean, running_var))
    if not training if use_global_stats is None else use_global_stats:
        return _affine(_in_deviations(x, centre, variance, epsilon), weight, bias, shape)
    if x.size == x.shape[along]:
        may_refuse("statistics of a single value")
    add_trait("one-value-per-channel", x.size == x.shape[along])
    if not x.size:
        unspecified("statistics of an empty batch")
    out, centre, variance = _standardised(x, [axis for axis in range(x.ndim) if axis != along], epsilon)
    for running, found in ((running_mean, centre), (running_var, variance)):
        moved = momentum * running.array + (1 - momentum) * xp.reshape(found.array, tuple(running.shape))
        running.array = rounded(moved, running.dtype)
    return _affine(out, weight, bias, shape)


@functional(FLOATS, also=["paddle.layer_norm"], keywords="input eps")
def layer_norm(
    x: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    epsilon: float = 1e-05,
) -> Tensor:
    shape = integers(normalized_shape)
    if not shape:
        raise_unspecified("no axis to normalise")
    require(x.shape[-len(shape) :] == shape, "shape that is not the end of the input's")
    return _affine(_standardised(x, list(range(-len(shape), 0)), epsilon)[0], weight, bias, shape)


@functional(FULL_FLOATS)
def instance_norm(
    x: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.9,
    eps: float = 1e-05,
    data_format: str = "NCHW",
) -> Tensor:
    """The running statistics are documented as obsolete."""
    if channel_axis(data_format, x) != 1 or not use_input_stats or x.ndim == 2:
        raise_unspecified("channels last, running statistics, or no axis to normalise")
    if prod(x.shape[2:]) == 1:
        may_refuse("statistics of a single value")
    return _affine(_standardised(x, list(range(2, x.ndim)), eps)[0], weight, bias, _of_channels(x, 1))


@functional(FULL_FLOATS, also=["paddle.group_norm"], keywords="input eps")
def group_norm(
    x: Tensor,
    num_groups: int,
    epsilon: float = 1e-05,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    data_format: str = "NCHW",
) -> Tensor:
    along, groups = channel_axis(data_format, x), integer(num_groups)
    require(groups > 0 and x.shape[along] % groups == 0, "groups that do not divide the channels")
    if data_format == "NC":
        may_refuse("undocumented data format")
    if not x.shape[along]:
        may_refuse("no channels")
    grouped = reshaped(x, [*x.shape[:along], groups, x.shape[along] // groups, *x.shape[along + 1 :]])
    out = _standardised(grouped, [axis for axis in range(1, grouped.ndim) if axis != along], epsilon)[0]
    return _affine(reshaped(out, x.shape), weight, bias, _of_channels(x, along))


@functional({DType.float16, DType.float32})
def local_response_norm(
    x: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0, data_format: str = "NCHW"
) -> Tensor:
    """alpha scales the mean square of the window, as in Caffe and torch. The docstring's formula omits that."""
    [x] = floats(x)
    along = channel_axis(data_format, x)
    require(x.ndim >= 3 and integer(size) > 0, "rank below 3 or an empty window")
    if not x.size:
        may_refuse("input with no elements")
    if len(data_format) != x.ndim:
        may_refuse("data format of another rank")
    if min(alpha, beta, k) <= 0:
        unspecified("parameter that is not positive")
    window = np.arange(x.shape[along])[:, None] + np.arange(size) - size // 2
    inside = (window >= 0) & (window < x.shape[along])
    near = move(lambda positions: positions.take(window * inside, along), x)
    near = masked(near, xp.from_host(inside.reshape(*inside.shape, *[1] * (x.ndim - 1 - along))))
    return x / (k + alpha * mean(near * near, along + 1)) ** beta


@functional(FULL_FLOATS, keywords="input dim eps out")
def normalize(x: Tensor, p: float = 2, axis: int = 1, epsilon: float = 1e-12) -> Tensor:
    [x] = floats(x)
    if not x.ndim and integer(axis) == 1:
        may_refuse("default axis, which a 0-dim tensor lacks")
        axis = 0
    return x / at_least(norm(x, p, integer(axis), keepdim=True), maybe_float32(epsilon))


def _of_channels(x: Tensor, along: int) -> list[int]:
    """The shape in which one number for each channel broadcasts against `x`."""
    return [x.shape[along]] + [1] * (x.ndim - 1 - along)


def _parameter(vector: Tensor, x: Tensor, shape: Sequence[int]) -> Tensor:
    vector = floats(x, vector)[1]
    require(vector.size == prod(shape), "parameter of another length")
    if vector.ndim != 1:
        may_refuse("parameter that is not a vector")
    return reshaped(vector, shape)


def _affine(x: Tensor, weight: Tensor | None, bias: Tensor | None, shape: Sequence[int]) -> Tensor:
    x = x if weight is None else x * _parameter(weight, x, shape)
    return x if bias is None else x + _parameter(bias, x, shape)


def _in_deviations(x: Tensor, centre: Tensor, variance: Tensor, epsilon: float) -> Tensor:
    if epsilon < 0 or xp.any(variance.array < 0):
        unspecified("negative epsilon or variance")
    scale = (variance + maybe_float32(epsilon)) ** -0.5
    return either((x - centre) * scale, x * scale - centre * scale, reason=FORMULA)


def _standardised(x: Tensor, axes: list[int], epsilon: float) -> tuple[Tensor, Tensor, Tensor]:
    """Returns x in standard deviations from its mean, and then that mean and the variance."""
    [x] = floats(x)
    if not prod(x.shape[axis] for axis in axes):
        may_refuse("statistics of no values")
    centre = mean(x, axes, keepdim=True)
    variance = mean(within_range((x - centre) * (x - centre)), axes, keepdim=True)
    return _in_deviations(x, centre, variance, epsilon), centre, variance
