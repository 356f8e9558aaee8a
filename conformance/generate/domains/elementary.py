import numpy as np

from conformance.generate.domains import unary
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import LONG

domain("tan", "asinh", "sinc", "rad2deg", "deg2rad", "frac", "frexp", "sgn", "positive")(unary.signed)
domain("signbit", "isposinf", "isneginf")(unary.signed)
domain("log2", "log10")(unary.positive)
domain("atanh")(unary.within_one)


@domain("acosh")
def above_one(d: Draw) -> Arguments:
    return {"x": d.tensor(span=(1.0, 4.0))}


@domain("trunc")
def named_input(d: Draw) -> Arguments:
    return {"input": d.tensor()}


@domain("logit")
def probabilities(d: Draw) -> Arguments:
    x = d.tensor(dtype=d.dtype(), shape=d.shape(pivots=[(2, LONG)]), span=(0.0, 1.0))
    return {"x": x, "eps": d.pick("eps", None, 0.0, 1e-8, 1e-3, 0.5, pivots=[0.2], invalid=[0.7, -0.1])}


@domain("nan_to_num")
def replacements(d: Draw) -> Arguments:
    others = [(0.0, 7.0, None), (0.0, None, -7.0), (np.nan, np.inf, -np.inf), (3, 0, 0), (0.0, -np.inf, 5.0)]
    numbers = d.pick("numbers", (0.0, None, None), *others, pivots=[(0.1, 1e30, -2.5)])
    return {"x": d.tensor()} | dict(zip(("nan", "posinf", "neginf"), numbers, strict=True))
