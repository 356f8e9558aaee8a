"""The inputs of the ops in `reference/ops/random.py`."""

from typing import Any

import numpy as np

from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.samples import sample_dtype, sample_shape, spread
from conformance.reference.dtypes import COMPLEX, DType

_RANGES = [(-1.0, 1.0), (2, 5), (-7.5, -7.25), (0, 1e-6), (-1e6, 1e6), (1000.0, 1001.0)]
_MOMENTS = [(3.0, 1.0), (0.0, 0.02), (-2, 5), (1000.0, 0.5), (1.5, 0.0)]
_LOG_MOMENTS = [(0.0, 1.0), (-2.0, 0.25), (3, 1)]
_INTEGER_RANGES = [(2, None), (-5, 5), (3, 4), (-9, -2), (0, 1000), (-(2**31), 2**31 - 1)]
_WIDE_INTEGER_RANGES = [(0, 2**40), (-(2**62), 2**62)]


@domain("rand", "randn", "standard_normal")
def of_a_shape(d: Draw) -> Arguments:
    return {"shape": _shape(d), "dtype": _result_dtype(d)}


@domain("rand_like", "randn_like")
def like_a_tensor(d: Draw) -> Arguments:
    name = next(iter(d.op.signature.parameters))
    return {name: _to_fill(d), "dtype": d.pick("result", None, "float64", "float32", "float16")}


@domain("uniform")
def uniform(d: Draw) -> Arguments:
    return of_a_shape(d) | _range(d)


@domain("Tensor.uniform_")
def uniform_(d: Draw) -> Arguments:
    return {"x": _to_fill(d)} | _range(d)


@domain("normal", "log_normal")
def normal(d: Draw) -> Arguments:
    is_logarithmic = d.op.name == "paddle.log_normal"
    tensors = d.pick("tensors", (), ("mean",), ("std",), pair_with=[("mean", "std")])
    if not tensors:
        moments = _LOG_MOMENTS if is_logarithmic else [*_MOMENTS, (1 + 1j, 2.0), (1 - 2j, 1.0)]
        return _moments(d, moments) | {"shape": _shape(d)}
    shape, dtype = sample_shape(d), d.pick("dtype", *(own for own in DType if own in d.op.dtypes))
    real = DType.float32 if dtype in COMPLEX else dtype
    std_shape = d.pick("shape of std", shape, (int(np.prod(shape)),), invalid=[(5,)])
    given = {
        "mean": spread(shape, dtype, (-2, 3), levels=3),
        "std": spread(std_shape, real, (0.5, 2), levels=3),
    }
    return {"mean": 0.5, "std": 1.5} | {name: given[name] for name in tensors}


@domain("normal_")
def normal_(d: Draw) -> Arguments:
    x = _to_fill(d)
    return {"x": x} | ({"mean": 1 + 1j, "std": 2.0} if x.dtype in COMPLEX else _moments(d, _MOMENTS))


@domain("log_normal_")
def log_normal_(d: Draw) -> Arguments:
    return {"x": _to_fill(d)} | _moments(d, _LOG_MOMENTS)


@domain("Tensor.exponential_")
def exponential_(d: Draw) -> Arguments:
    return {"x": _to_fill(d), "lam": d.pick("lam", 1.0, 0.25, 3, 1e4, invalid=[0.0, -1.0])}


@domain("cauchy_")
def cauchy_(d: Draw) -> Arguments:
    loc, scale = d.pick("law", (0, 1), (2.5, 1), (0, 0.125), (-3, 4), invalid=[(0, -1)])
    return {"x": _to_fill(d), "loc": loc, "scale": scale}


@domain("geometric_")
def geometric_(d: Draw) -> Arguments:
    x = _to_fill(d)
    return {"x": x, "probs": d.pick("probs", 0.3, 0.01, 0.9, _chances(x), invalid=[0.0, 1.5])}


@domain("bernoulli")
def bernoulli(d: Draw) -> Arguments:
    shape, dtype = sample_shape(d), sample_dtype(d)
    span = d.pick("chances", (0.1, 0.9), (0, 1), (0.001, 0.999), invalid=[(-0.5, 1.5)])
    return {"x": spread(shape, dtype, span, levels=3), "p": d.pick("p", None, 0.25, 0.0, 1.0, invalid=[1.5])}


@domain("bernoulli_")
def bernoulli_(d: Draw) -> Arguments:
    x = _to_fill(d)
    return {"x": x, "p": d.pick("p", 0.5, 0.125, 0.0, 1.0, _chances(x), invalid=[1.5])}


@domain("binomial")
def binomial(d: Draw) -> Arguments:
    shape, dtype = sample_shape(d, large=(100, 200)), sample_dtype(d)
    counts = d.pick("counts", (2, 40), (0, 2), (100, 5000), invalid=[(-4, 4)])
    chances = d.pick("chances", (0.1, 0.7), (0, 1), (0.999, 0.001), invalid=[(-0.5, 1.5)])
    prob_shape = d.pick("shape of prob", shape, shape[-1:], ())
    prob_dtype = d.pick("dtype of prob", DType.float32, DType.float64, DType.float16)
    return {
        "count": spread(shape, dtype, counts, levels=3),
        "prob": spread(prob_shape, prob_dtype, chances, levels=3),
    }


@domain("poisson", "standard_gamma")
def of_rates(d: Draw) -> Arguments:
    """Samplers change their method with the rate: at 1 for the gamma law, and near 10 for Poisson's."""
    shape, dtype = sample_shape(d), sample_dtype(d)
    span = d.pick("rates", (0.5, 30), (0.05, 1.95), (0, 10), (1000, 1e6), invalid=[(-1, 1)])
    return {"x": spread(shape, dtype, span, levels=3)}


@domain("randint")
def randint(d: Draw) -> Arguments:
    dtype = _result_dtype(d)
    return _integer_range(d, is_wide=dtype != "int32") | {"shape": _shape(d), "dtype": dtype}


@domain("randint_like")
def randint_like(d: Draw) -> Arguments:
    x = _to_fill(d)
    bounds = {"low": 2} if x.dtype is DType.bool else _integer_range(d, is_wide=False)
    return {"x": x, **bounds, "dtype": d.pick("result", None, "float64", "int32", pair_with=["int64"])}


@domain("Tensor.random_")
def random_(d: Draw) -> Arguments:
    x = _to_fill(d)
    start, end = d.pick(
        "range", (0, 10), (-5, 5), (3, 4), (100, None), pair_with=[(0, None)], invalid=[(4, 4)]
    )
    return {"x": x, "from_": start, "to": end}


@domain("randperm")
def randperm(d: Draw) -> Arguments:
    return {"n": d.pick("n", 20_000, 1, 2, 7, 0, invalid=[-1]), "dtype": _result_dtype(d) or "int64"}


@domain("multinomial")
def multinomial(d: Draw) -> Arguments:
    """A few rows show their law by many samples, and many rows by one sample each."""
    dtype, replacement = sample_dtype(d), d.flag("replacement")
    rows = [[0.5, 0, 3, 1.5, 5], [4, 4, 1, 0, 1]]
    few = d.pick(
        "weights",
        None,
        rows,
        rows[0],
        [1.0],
        [[0, 0, 2e-30, 1e-30, 0]],
        invalid=[[1, -1, 2], [0, 0, 0], [[1, 2], [0, 0]], [1, np.nan], 1.0],
    )
    if few is None:
        x = spread((20_000, 5), dtype, (0.1, 4), form="sorted")
    else:
        x = Input(np.array(few, np.float64).astype(dtype.storage))
    many = 30_000 if replacement and few is not None else 1
    count = d.pick("samples", many, 2, 4, invalid=[-1] if replacement else [-1, 6])
    return {"x": x, "num_samples": count, "replacement": replacement}


def _shape(d: Draw) -> Any:
    shape = list(sample_shape(d))
    forms = [tuple(shape), d.integers(shape), [d.integers(length, DType.int32) for length in shape]]
    return d.pick("form", shape, *forms, invalid=[[-1, 3], [2.5]])


def _result_dtype(d: Draw) -> str | None:
    documented = [dtype.value for dtype in DType if dtype in d.op.dtypes]
    return d.pick(
        "dtype", None, *documented, invalid=[dtype.value for dtype in DType if dtype not in d.op.dtypes]
    )


def _to_fill(d: Draw) -> Input:
    shape = sample_shape(d)
    return spread(shape, sample_dtype(d), (11.1, 14.2))


def _chances(x: Input) -> Input:
    return spread(x.shape, DType.float64 if x.dtype is DType.float64 else DType.float32, (0.1, 0.6), levels=3)


def _range(d: Draw) -> Arguments:
    low, high = d.pick("range", (0, 1.0), *_RANGES, invalid=[(1.0, -1.0), (0, np.inf)])
    return {"min": low, "max": high, "seed": d.pick("seed", 0, 7)}


def _moments(d: Draw, others: list[Any]) -> Arguments:
    moments = d.pick("moments", (), *others, invalid=[(0.0, -1.0), (np.nan, 1.0)])
    return dict(zip(("mean", "std"), moments, strict=False))


def _integer_range(d: Draw, is_wide: bool) -> Arguments:
    others = _INTEGER_RANGES + _WIDE_INTEGER_RANGES if is_wide else _INTEGER_RANGES
    low, high = d.pick("range", (0, 10), *others, invalid=[(0, None), (4, 4), (5, 1)])
    return {"low": low, "high": high}
