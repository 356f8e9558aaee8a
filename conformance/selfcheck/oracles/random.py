"""The oracles of what is random. Each draws with torch, and its sample has to pass the tests that Paddle's does."""

from typing import Any

import torch
import torch.nn.functional as F
from torch.nn import init

from conformance.reference.dtypes import as_dtype
from conformance.selfcheck.adapters import Oracle, TorchLayer, listed


def _empty(shape: Any, dtype: Any = None) -> Any:
    return torch.empty(listed(shape), dtype=getattr(torch, as_dtype(dtype or "float32")))


def _uniform(shape: Any, dtype: Any = None, min: float = 0, max: float = 1, seed: int = 0) -> Any:
    """Torch 2.11 rounds some of a narrow range up to `max`, which the range leaves out."""
    sample = _empty(shape, dtype).uniform_(min, max)
    return sample.masked_fill(sample == max, min)


def _randn(shape: Any, dtype: Any = None) -> Any:
    return _empty(shape, dtype).normal_()


def _normal(mean: Any = 0.0, std: Any = 1.0, shape: Any = None) -> Any:
    model = next((x for x in (mean, std) if torch.is_tensor(x)), None)
    if model is None:
        return mean + std * _randn(shape, "complex64" if isinstance(mean, complex) else None)
    return mean + (std.reshape(model.shape) if torch.is_tensor(std) else std) * torch.randn_like(model)


def _randint(low: int = 0, high: int | None = None, shape: Any = (1,), dtype: Any = None) -> Any:
    return torch.randint(*((low,) if high is None else (low, high)), listed(shape))


def _filled(method: str) -> Oracle:
    return lambda x, *arguments: getattr(x.detach().clone(), method)(*arguments)


def _dropout(
    x: Any, p: float = 0.5, axis: Any = None, training: bool = True, mode: str = "upscale_in_train"
) -> Any:
    axes = range(x.ndim) if axis is None else [dim % x.ndim for dim in listed(axis)]
    mask = F.dropout(
        torch.ones([length if dim in axes else 1 for dim, length in enumerate(x.shape)]), p, training
    )
    return x * mask if mode == "upscale_in_train" else x * mask * (1 - p)


def _of_channels(dropout: Oracle) -> Oracle:
    def oracle(x: Any, p: float = 0.5, training: bool = True, data_format: str = "NC") -> Any:
        axis = data_format.index("C")
        return dropout(x.movedim(axis, 1), p, training).movedim(1, axis)

    return oracle


def _in_training(function: Oracle) -> Oracle:
    return lambda x, **options: function(x, **{"training": True} | options)


def _as_layer(function: Oracle) -> Oracle:
    return lambda **options: TorchLayer(lambda layer, x: function(x, training=layer.training, **options))


def _like_torch(weight: Any) -> Any:
    """Returns a view in torch's layout, which has a matrix as [out, in]."""
    return weight.T if weight.ndim == 2 else weight


def _kaiming(fill: Oracle) -> Oracle:
    return lambda negative_slope=0.0, nonlinearity="relu", mode="fan_in": (
        lambda weight: fill(_like_torch(weight), negative_slope, mode, nonlinearity)
    )


ORACLES: dict[str, Oracle] = {
    "rand": _uniform,
    "rand_like": lambda x, dtype="float32": _uniform(x.shape, dtype),
    "uniform": _uniform,
    "uniform_": lambda x, **bounds: _uniform(x.shape, **bounds),
    "randn": _randn,
    "standard_normal": _randn,
    "randn_like": lambda x, dtype=None: _randn(x.shape, dtype) if dtype else torch.randn_like(x),
    "normal": _normal,
    "normal_": lambda x, mean=0.0, std=1.0: mean + std * torch.randn_like(x),
    "log_normal": lambda mean=1.0, std=2.0, shape=None: _normal(mean, std, shape).exp(),
    "log_normal_": lambda x, mean=1.0, std=2.0: _filled("log_normal_")(x, mean, std),
    "exponential_": lambda x, lam=1.0: _filled("exponential_")(x, lam),
    "cauchy_": lambda x, loc=0, scale=1: _filled("cauchy_")(x, loc, scale),
    "geometric_": _filled("geometric_"),
    "bernoulli": lambda x, p=None: torch.bernoulli(x if p is None else torch.full_like(x, p)),
    "bernoulli_": lambda x, p=0.5: _filled("bernoulli_")(x, p),
    "binomial": lambda count, prob: torch.binomial(*torch.broadcast_tensors(count.double(), prob)),
    "poisson": torch.poisson,
    "standard_gamma": lambda x: torch.distributions.Gamma(x, 1.0).sample(),
    "randint": _randint,
    "randint_like": lambda x, **options: _randint(shape=x.shape, **options),
    "random_": lambda x, *, to, from_=0: _filled("random_")(x, from_, to),
    "randperm": lambda n, dtype=None: torch.randperm(n),
    "multinomial": lambda x, num_samples=1, replacement=False: torch.multinomial(x, num_samples, replacement),
    "dropout": _dropout,
    "dropout1d": _in_training(F.dropout1d),
    "dropout2d": _of_channels(F.dropout2d),
    "dropout3d": _of_channels(F.dropout3d),
    "alpha_dropout": _in_training(F.alpha_dropout),
    "feature_alpha_dropout": _in_training(F.feature_alpha_dropout),
    "rrelu": _in_training(F.rrelu),
    "gumbel_softmax": lambda x, temperature=1.0, hard=False, axis=-1: F.gumbel_softmax(
        x, temperature, hard, dim=axis
    ),
    "Dropout": _as_layer(_dropout),
    "Dropout2D": _as_layer(_of_channels(F.dropout2d)),
    "Dropout3D": _as_layer(_of_channels(F.dropout3d)),
    "AlphaDropout": _as_layer(F.alpha_dropout),
    "FeatureAlphaDropout": _as_layer(F.feature_alpha_dropout),
    "RReLU": _as_layer(F.rrelu),
    "Normal": lambda **moments: lambda weight: init.normal_(weight, **moments),
    "TruncatedNormal": lambda **options: lambda weight: init.trunc_normal_(weight, **options),
    "Uniform": lambda low=-1.0, high=1.0: lambda weight: init.uniform_(weight, low, high),
    "XavierNormal": lambda gain=1.0: lambda weight: init.xavier_normal_(weight, gain),
    "XavierUniform": lambda gain=1.0: lambda weight: init.xavier_uniform_(weight, gain),
    "KaimingNormal": _kaiming(init.kaiming_normal_),
    "KaimingUniform": _kaiming(init.kaiming_uniform_),
    "Orthogonal": lambda gain=1.0: lambda weight: init.orthogonal_(weight, gain),
}
