"""`paddle.nn.initializer`: objects that give a parameter its first values."""

from dataclasses import dataclass
from math import prod, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference import draws
from conformance.reference.backend import xp
from conformance.reference.classes import api_class
from conformance.reference.contract import note_draw, require, require_specified
from conformance.reference.dtypes import rounded
from conformance.reference.rng import generator
from conformance.reference.tensor import Tensor

Shape = tuple[int, ...]
Values = NDArray[Any]

_fixed = api_class(module="paddle.nn.initializer")
_random = api_class(module="paddle.nn.initializer", is_random=True)


class Initializer:
    """Fills the tensor that it is called with."""

    def __call__(self, param: Tensor, block: object = None) -> None:
        stream = generator().bit_generator.state
        param.array = rounded(xp.from_host(self.values(tuple(param.shape))), param.dtype)
        param.storage.version += 1
        param.storage.is_drawn = generator().bit_generator.state != stream

    def values(self, shape: Shape) -> Values:
        raise NotImplementedError


@_fixed
@dataclass
class Constant(Initializer):
    value: float = 0.0

    def values(self, shape: Shape) -> Values:
        return np.full(shape, float(self.value))


@_fixed
@dataclass
class Assign(Initializer):
    value: Any
    name: str | None = None

    def values(self, shape: Shape) -> Values:
        values = np.asarray(self.value.tolist() if isinstance(self.value, Tensor) else self.value)
        require_specified(values.size == prod(shape), "value of another size than the parameter")
        return values.reshape(shape)


@_fixed
@dataclass
class Dirac(Initializer):
    """Makes the kernel with which a convolution passes on as many channels of each group as it can."""

    groups: int = 1
    name: str | None = None

    def values(self, shape: Shape) -> Values:
        require(3 <= len(shape) <= 5, "parameter that is no kernel")
        require(self.groups > 0 and shape[0] % self.groups == 0, "channels that the groups do not divide")
        kernel: Any = np.zeros(shape)
        centre = [length // 2 for length in shape[2:]]
        kernel[:, :, *centre] = np.tile(np.eye(shape[0] // self.groups, shape[1]), (self.groups, 1))
        return np.asarray(kernel)


@_fixed
@dataclass
class Bilinear(Initializer):
    """Makes the kernel with which a transposed convolution interpolates."""

    def values(self, shape: Shape) -> Values:
        require(len(shape) == 4 and shape[2] == shape[3], "parameter that is no square kernel")
        factor = (shape[3] + 1) // 2
        centre = factor - (1 + factor % 2) / 2
        tent = 1 - np.abs(np.arange(shape[3]) - centre) / factor
        return np.broadcast_to(np.outer(tent, tent), shape)


@_random
@dataclass
class Normal(Initializer):
    mean: float = 0.0
    std: float = 1.0
    name: str | None = None

    def values(self, shape: Shape) -> Values:
        _note_law("norm", loc=self.mean, scale=self.std)
        return self.mean + self.std * generator().standard_normal(shape)


@_random
@dataclass
class TruncatedNormal(Initializer):
    mean: float = 0.0
    std: float = 1.0
    a: float = -2.0
    b: float = 2.0
    name: str | None = None

    def values(self, shape: Shape) -> Values:
        from scipy.special import ndtr, ndtri

        a, b = ((end - self.mean) / self.std for end in (self.a, self.b))
        _note_law("truncnorm", a=a, b=b, loc=self.mean, scale=self.std)
        low, high = ndtr(a), ndtr(b)
        return np.asarray(self.mean + self.std * ndtri(generator().uniform(low, high, shape)))


@_random
@dataclass
class Uniform(Initializer):
    low: float = -1.0
    high: float = 1.0
    name: str | None = None

    def values(self, shape: Shape) -> Values:
        require(self.low <= self.high, "empty range")
        _note_law("uniform", loc=self.low, scale=self.high - self.low)
        return generator().uniform(self.low, self.high, shape)


@dataclass
class _Xavier(Initializer):
    fan_in: float | None = None
    fan_out: float | None = None
    gain: float = 1.0
    name: str | None = None

    def deviation(self, shape: Shape) -> float:
        fan_in, fan_out = _fans(shape)
        total = (self.fan_in or fan_in) + (self.fan_out or fan_out)
        return self.gain * sqrt(2 / max(total, 1e-300))


@_random
class XavierNormal(_Xavier):
    def values(self, shape: Shape) -> Values:
        return Normal(0.0, self.deviation(shape)).values(shape)


@_random
class XavierUniform(_Xavier):
    def values(self, shape: Shape) -> Values:
        return _centred_uniform(self.deviation(shape), shape)


@dataclass
class _Kaiming(Initializer):
    fan_in: float | None = None
    negative_slope: float = 0.0
    nonlinearity: str = "relu"
    mode: str = "fan_in"

    def __post_init__(self) -> None:
        require(self.mode in ("fan_in", "fan_out"), "unknown mode")
        require(self.mode == "fan_in" or self.fan_in is None, "fan_in in the mode fan_out")

    def deviation(self, shape: Shape) -> float:
        fan_in, fan_out = _fans(shape)
        fan = (self.fan_in or fan_in) if self.mode == "fan_in" else fan_out
        return calculate_gain(self.nonlinearity, self.negative_slope) / sqrt(fan or 1)


@_random
class KaimingNormal(_Kaiming):
    def values(self, shape: Shape) -> Values:
        return Normal(0.0, self.deviation(shape)).values(shape)


@_random
class KaimingUniform(_Kaiming):
    def values(self, shape: Shape) -> Values:
        return _centred_uniform(self.deviation(shape), shape)


@_random
@dataclass
class Orthogonal(Initializer):
    gain: float = 1.0
    name: str | None = None

    def values(self, shape: Shape) -> Values:
        require(len(shape) >= 2, "parameter that is no matrix")
        note_draw(draws.Orthogonal(self.gain), is_initial=True)
        rows, columns = shape[0], prod(shape[1:])
        q, r = np.linalg.qr(generator().standard_normal((max(rows, columns), min(rows, columns))))
        q = q * np.sign(np.diag(r))
        return np.asarray(self.gain * (q.T if rows < columns else q).reshape(shape))


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    slope = 0.01 if param is None else param
    gains = {"tanh": 5 / 3, "relu": sqrt(2), "leaky_relu": sqrt(2 / (1 + slope**2)), "selu": 3 / 4}
    gains |= {"sigmoid": 1, "linear": 1}
    for rank in (1, 2, 3):
        gains |= {f"conv{rank}d": 1, f"conv{rank}d_transpose": 1, f"conv_transpose{rank}d": 1}
    require(nonlinearity in gains, "unknown nonlinearity")
    return gains[nonlinearity]


_global_initializers: dict[str, Initializer | None] = {}


def set_global_initializer(weight_init: Initializer | None, bias_init: Initializer | None = None) -> None:
    _global_initializers.update(weight=weight_init, bias=bias_init)


def global_initializer(is_bias: bool) -> Initializer | None:
    return _global_initializers.get("bias" if is_bias else "weight")


def _fans(shape: Shape) -> tuple[int, int]:
    """A matrix is laid out as [in, out], and a kernel as [out, in, ...]."""
    if len(shape) <= 2:
        return (shape[0], shape[-1]) if shape else (1, 1)
    window = prod(shape[2:])
    return shape[1] * window, shape[0] * window


def _centred_uniform(deviation: float, shape: Shape) -> Values:
    reach = sqrt(3) * abs(deviation)
    return Uniform(-reach, reach).values(shape)


def _note_law(law: str, **parameters: float) -> None:
    note_draw(draws.Independent(law, parameters), is_initial=True)
