"""The inputs of the ops in `reference/ops/math/unary.py`."""

import numpy as np

from conformance.generate.domains._shared import any_values
from conformance.generate.domains.math._shared import positive_values
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import DType

domain(
    "abs",
    "neg",
    "positive",
    "sign",
    "sgn",
    "square",
    "reciprocal",
    "exp",
    "expm1",
    "ceil",
    "floor",
    "frac",
    "frexp",
    "isfinite",
    "isinf",
    "isposinf",
    "isneginf",
    "isnan",
    "signbit",
)(any_values)
domain("sqrt", "rsqrt", "log", "log2", "log10")(positive_values)


@domain("log1p")
def log1p(d: Draw) -> Arguments:
    return {"x": d.tensor(span=(-1.0, 3.0))}


@domain("logit")
def logit(d: Draw) -> Arguments:
    x = d.tensor(dtype=d.dtype(), shape=d.shape(pair_with=[(2, LONG)]), span=(0.0, 1.0))
    return {"x": x, "eps": d.pick("eps", None, 0.0, 1e-8, 1e-3, 0.5, pair_with=[0.2], invalid=[0.7, -0.1])}


@domain("round")
def round_(d: Draw) -> Arguments:
    return any_values(d) | {"decimals": d.pick("decimals", 0, 1, 3, 12, -2, pair_with=[-1], invalid=[0.5])}


@domain("trunc")
def trunc(d: Draw) -> Arguments:
    return {"input": d.tensor()}


@domain("scale")
def scale(d: Draw) -> Arguments:
    x = d.tensor()
    return {
        "x": x,
        "scale": d.pick(
            "scale", 2.0, 1.0, 0.0, -3, 1.5, 0.1, np.inf, _scalar_tensor(2.0), _scalar_tensor(-0.5)
        ),
        "bias": d.pick("bias", 0.0, -3, 0.5, 0.1, pair_with=[1.0]),
        "bias_after_scale": d.pick("order", True, False),
        "act": d.pick("act", None, "tanh", "sigmoid", "relu", "softmax", invalid=["no_such_activation"]),
    }


@domain("increment")
def increment(d: Draw) -> Arguments:
    dtype = d.dtype()
    shape = d.pick("shape", (1,), (1, 1), pair_with=[()], invalid=[(2,), (0,)])
    return {
        "x": d.tensor("x", shape, dtype),
        "value": d.pick("value", 1.0, 0.0, -2.0, 3, 0.5, 0.1, 2**24 + 1),
    }


@domain("clip")
def clip(d: Draw) -> Arguments:
    x = d.tensor()
    others = [(None, None), (-1.5, 2.5), (0.1, 0.7), (2, 2), (0, 0), (-np.inf, np.inf), (np.nan, 1.0)]
    others_as_tensors = [
        (_scalar_tensor(-1.5), _scalar_tensor(2.5)),
        (_scalar_tensor(-1, DType.int32), 3),
        (None, _scalar_tensor(0.5)),
    ]
    low, high = d.pick(
        "bounds",
        (-1, 2),
        *others,
        *others_as_tensors,
        pair_with=[(0, None), (None, 1)],
        edges=[(-(2**40), 2**40 + 1)],
        invalid=[(2, -1), (d.plain("min", (4,), DType.float32), None)],
    )
    return {"x": x, "min": low, "max": high}


@domain("nan_to_num")
def nan_to_num(d: Draw) -> Arguments:
    others = [(0.0, 7.0, None), (0.0, None, -7.0), (np.nan, np.inf, -np.inf), (3, 0, 0), (0.0, -np.inf, 5.0)]
    numbers = d.pick("numbers", (0.0, None, None), *others, pair_with=[(0.1, 1e30, -2.5)])
    return {"x": d.tensor()} | dict(zip(("nan", "posinf", "neginf"), numbers, strict=True))


def _scalar_tensor(value: float, dtype: DType = DType.float32) -> Input:
    return Input(np.array(value, dtype.storage))
