import numpy as np

from conformance.generate.case import Input
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.values import POSITIVE
from conformance.reference.dtypes import DType


@domain("abs", "neg", "sign", "square", "reciprocal", "exp", "expm1", "erf", "ceil", "floor")
@domain("sin", "cos", "atan", "sinh", "cosh", "tanh", "isfinite", "isinf", "isnan")
def signed(d: Draw) -> Arguments:
    return {"x": d.tensor()}


@domain("sqrt", "rsqrt", "log")
def positive(d: Draw) -> Arguments:
    return {"x": d.tensor(span=POSITIVE)}


@domain("log1p")
def above_minus_one(d: Draw) -> Arguments:
    return {"x": d.tensor(span=(-1.0, 3.0))}


@domain("asin", "acos")
def within_one(d: Draw) -> Arguments:
    return {"x": d.tensor(span=(-1.0, 1.0))}


@domain("round")
def with_decimals(d: Draw) -> Arguments:
    return signed(d) | {"decimals": d.pick("decimals", 0, 1, 3, 12, -2, pivots=[-1], invalid=[0.5])}


@domain("stanh")
def with_scales(d: Draw) -> Arguments:
    a, b = d.pick(
        "scales", (0.67, 1.7159), (-2.0, 0.5), (0.0, 1.0), (1.0, 0.0), (0.1, -3.0), pivots=[(0.5, 2.0)]
    )
    return signed(d) | {"scale_a": a, "scale_b": b}


@domain("scale")
def affine(d: Draw) -> Arguments:
    x = d.tensor()
    return {
        "x": x,
        "scale": d.pick("scale", 2.0, 1.0, 0.0, -3, 1.5, 0.1, np.inf, _number(2.0), _number(-0.5)),
        "bias": d.pick("bias", 0.0, -3, 0.5, 0.1, pivots=[1.0]),
        "bias_after_scale": d.pick("order", True, False),
        "act": d.pick("act", None, "tanh", "sigmoid", "relu", "softmax", invalid=["no_such_activation"]),
    }


@domain("clip")
def bounds(d: Draw) -> Arguments:
    x = d.tensor()
    others = [(None, None), (-1.5, 2.5), (0.1, 0.7), (2, 2), (0, 0), (-np.inf, np.inf), (np.nan, 1.0)]
    others_as_tensors = [(_number(-1.5), _number(2.5)), (_number(-1, DType.int32), 3), (None, _number(0.5))]
    low, high = d.pick(
        "bounds",
        (-1, 2),
        *others,
        *others_as_tensors,
        pivots=[(0, None), (None, 1)],
        edges=[(-(2**40), 2**40 + 1)],
        invalid=[(2, -1), (d.plain("min", (4,), DType.float32), None)],
    )
    return {"x": x, "min": low, "max": high}


@domain("increment")
def counter(d: Draw) -> Arguments:
    dtype = d.dtype()
    shape = d.pick("shape", (1,), (1, 1), pivots=[()], invalid=[(2,), (0,)])
    return {
        "x": d.tensor("x", shape, dtype),
        "value": d.pick("value", 1.0, 0.0, -2.0, 3, 0.5, 0.1, 2**24 + 1),
    }


@domain("maximum", "minimum")
def pair(d: Draw) -> Arguments:
    return d.operands()


def _number(value: float, dtype: DType = DType.float32) -> Input:
    return Input(np.array(value, dtype.storage))
