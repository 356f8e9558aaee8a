"""`paddle.nn.utils`: weights that are computed from other parameters, clipping of gradients, and flat vectors."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from conformance.reference.arguments import NEGATIVE_AXIS, axis_of, require_one_dtype
from conformance.reference.autograd import no_grad
from conformance.reference.backend import xp
from conformance.reference.builders import detached, move
from conformance.reference.classes import api_class
from conformance.reference.contract import either, may_refuse, require, require_specified, unspecified
from conformance.reference.dtypes import DType, rounded
from conformance.reference.nn.conv import Conv1DTranspose, Conv2DTranspose, Conv3DTranspose
from conformance.reference.nn.layer import Layer, LayerHook
from conformance.reference.nn.linear import Linear
from conformance.reference.nn.parameter import Parameter
from conformance.reference.ops.creation.filled import zeros
from conformance.reference.ops.linalg.norms import vector_norm
from conformance.reference.ops.manipulation.join import concat
from conformance.reference.ops.nn.norm import normalize
from conformance.reference.rng import generator
from conformance.reference.tensor import Tensor

_utility = partial(api_class, module="paddle.nn.utils")
_OUTPUTS_ON_AXIS_1 = (Linear, Conv1DTranspose, Conv2DTranspose, Conv3DTranspose)


@dataclass
class _WeightNorm:
    """The hook that makes a weight from its direction `_v`, and its lengths `_g` along an axis."""

    name: str
    axis: int | None

    def __call__(self, layer: Layer, inputs: Any = ()) -> None:
        setattr(layer, self.name, self.weight(layer))

    def weight(self, layer: Layer) -> Any:
        direction, lengths = getattr(layer, f"{self.name}_v"), getattr(layer, f"{self.name}_g")
        norms = self.lengths(direction)
        require_specified(xp.all(norms.array > 0), "direction of no length")
        shape = [-1 if axis == self.axis else 1 for axis in range(direction.ndim)]
        return direction / norms.reshape(shape) * lengths.reshape(shape)

    def lengths(self, weight: Tensor) -> Tensor:
        if self.axis is None:
            return vector_norm(weight.flatten())
        return vector_norm(_as_matrix(weight, self.axis), axis=1)


@dataclass
class _SpectralNorm:
    """The hook that divides a weight by an estimate of its largest singular value, which training improves."""

    name: str
    axis: int
    iterations: int
    eps: float

    def __call__(self, layer: Layer, inputs: Any) -> None:
        weight, u, v = (getattr(layer, f"{self.name}_{part}") for part in ("orig", "u", "v"))
        matrix = _as_matrix(weight, self.axis)
        with no_grad():
            for _ in range(self.iterations if layer.training else 0):
                v.set_value(normalize(u.matmul(matrix), axis=0, epsilon=self.eps))
                u.set_value(normalize(matrix.matmul(v), axis=0, epsilon=self.eps))
        setattr(layer, self.name, weight / detached(u).dot(matrix.matmul(detached(v))))


@_utility()
def weight_norm(layer: Layer, name: str = "weight", dim: int | None = 0) -> Layer:
    weight = _take_parameter(layer, name)
    axis = None if dim is None else axis_of(dim, weight.ndim)
    if dim is not None and dim < 0:
        may_refuse(NEGATIVE_AXIS)
    if dim == -1:
        unspecified("dim of -1, which may be the last axis or stand for None")
    hook = _WeightNorm(name, axis)
    layer.add_parameter(f"{name}_v", Parameter(weight))
    layer.add_parameter(f"{name}_g", Parameter(hook.lengths(weight)))
    hook(layer)
    layer.register_forward_pre_hook(hook)
    return layer


@_utility()
def remove_weight_norm(layer: Layer, name: str = "weight") -> Layer:
    hooks = [hook for hook in layer._pre_hooks if _is_weight_norm(hook, name)]
    require(hooks, "weight without a weight norm")
    hooks[0].function(layer, ())
    hooks[0].remove()
    weight = Parameter(getattr(layer, name))
    for member in (name, f"{name}_g", f"{name}_v"):
        delattr(layer, member)
    layer.add_parameter(name, weight)
    return layer


@_utility()
def spectral_norm(
    layer: Layer,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Layer:
    require(n_power_iterations > 0, "count that is not positive")
    weight = _take_parameter(layer, name)
    if dim is None:
        dim = 1 if isinstance(layer, _OUTPUTS_ON_AXIS_1) else 0
    axis = axis_of(dim, weight.ndim)
    if dim < 0:
        may_refuse(NEGATIVE_AXIS)
    layer.add_parameter(f"{name}_orig", weight)
    setattr(layer, name, detached(weight))
    for part, length in zip("uv", _as_matrix(weight, axis).shape, strict=True):
        direction = generator().normal(size=length)
        vector = Tensor(
            rounded(xp.from_host(direction / np.linalg.norm(direction)), weight.dtype), weight.dtype
        )
        vector.storage.is_drawn = True
        layer.register_buffer(f"{name}_{part}", vector)
    layer.register_forward_pre_hook(_SpectralNorm(name, axis, n_power_iterations, eps))
    return layer


@_utility()
def clip_grad_norm_(
    parameters: Iterable[Tensor] | Tensor,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
) -> Tensor:
    """Returns the norm that all the gradients had together."""
    owners = _with_gradients(parameters)
    if not owners:
        return zeros([], DType.float32)
    require_specified(norm_type > 0 and max_norm >= 0, "order or bound that no norm has")
    total = vector_norm(concat([x.grad.flatten() for x in owners]), norm_type)
    if not total.isfinite():
        require(not error_if_nonfinite, "norm that is not finite")
        unspecified("norm that is not finite")
    guard = either(1e-6, 0.0, reason="epsilon that the docstring does not mention, and torch adds")
    if float(total) + guard > max_norm:
        for x in owners:
            x.grad = x.grad * max_norm / (total + guard)
    return total


@_utility()
def clip_grad_value_(parameters: Iterable[Tensor] | Tensor, clip_value: float) -> None:
    require_specified(clip_value >= 0, "range that is empty")
    for x in _with_gradients(parameters):
        x.grad = x.grad.clip(-clip_value, clip_value)


@_utility()
def parameters_to_vector(parameters: Iterable[Tensor], name: str | None = None) -> Tensor:
    parts = list(parameters)
    require_one_dtype(parts)
    vector = detached(concat([x.flatten() for x in parts]))
    vector.stop_gradient = False
    return vector


@_utility()
def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor], name: str | None = None) -> None:
    targets = list(parameters)
    ends = [0, *accumulate(x.size for x in targets)]
    require(vec.ndim == 1, "tensor that is not a vector")
    require(vec.size >= ends[-1], "vector with too few elements")
    require_specified(all(x.dtype is vec.dtype for x in targets), "operands of different dtypes")
    if vec.size > ends[-1]:
        may_refuse("vector with elements to spare")
    for x, (start, end) in zip(targets, pairwise(ends), strict=True):
        x.set_value(vec[start:end].reshape(x.shape))


def _take_parameter(layer: Layer, name: str) -> Any:
    require(layer._parameters.get(name) is not None, "name of no parameter")
    return layer._parameters.pop(name)


def _as_matrix(weight: Tensor, axis: int) -> Tensor:
    return move(lambda positions: np.moveaxis(positions, axis, 0).reshape(weight.shape[axis], -1), weight)


def _is_weight_norm(hook: LayerHook, name: str) -> bool:
    return isinstance(hook.function, _WeightNorm) and hook.function.name == name


def _with_gradients(parameters: Iterable[Tensor] | Tensor) -> list[Any]:
    listed: Iterable[Tensor] = [parameters] if isinstance(parameters, Tensor) else parameters
    return [x for x in listed if x.grad is not None]
