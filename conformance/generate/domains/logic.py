"""The inputs of the ops in `reference/ops/logic.py`."""

from dataclasses import replace

import numpy as np

from conformance.generate import values
from conformance.generate.domains._shared import any_values, two_operands
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.reference.dtypes import FLOATS, DType

domain(
    "equal",
    "not_equal",
    "less_than",
    "less_equal",
    "greater_than",
    "greater_equal",
    "logical_and",
    "logical_or",
    "logical_xor",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
)(two_operands)
domain("logical_not", "bitwise_not")(any_values)


@domain("equal_all")
def equal_all(d: Draw) -> Arguments:
    """One answer stands for all elements, so y is x with one difference at most."""
    x = d.tensor()
    wide = x.wide.reshape(-1)
    last = np.arange(wide.size) == wide.size - 1
    other = values.ordinary(d.rng("y"), wide.shape, x.dtype)
    step = values.near(np.repeat(wide, 4), (4 * wide.size,), x.dtype)[1::4]
    with np.errstate(all="ignore"):
        elements = [
            np.where(last, step, wide),
            np.where(last, other, wide),
            np.where(last[::-1], other, wide),
        ]
        elements += [np.where(last, special, wide) for special in (np.inf, np.nan) if x.dtype in FLOATS]
    near, *changed = (Input(values.cast(array, x.dtype).reshape(x.shape)) for array in elements)
    reshaped = [Input(x.values.reshape(-1)), Input(x.values[None]), Input(np.stack([x.values] * 2))]
    wider = Input(values.cast(x.wide, DType.float64))
    return {"x": x, "y": d.pick("y", replace(x), *changed, *reshaped, pair_with=[near], invalid=[wider])}


@domain("allclose")
def allclose(d: Draw) -> Arguments:
    rtol, atol = d.pick(
        "tolerances", (1e-5, 1e-8), (0.0, 0.0), (0.0, 4.0), (1e-12, 0.0), pair_with=[(0.5, 0.0)]
    )
    arguments = equal_all(d)
    y, ratio = arguments["y"], d.pick("ratio", 1.0, 1 + 5e-6, 1 + 2e-5, 0.6, 1.8)
    with np.errstate(all="ignore"):
        arguments["y"] = Input(values.cast(y.wide * ratio, y.dtype))
    return arguments | {"rtol": rtol, "atol": atol, "equal_nan": d.flag("equal_nan")}


@domain("isclose")
def isclose(d: Draw) -> Arguments:
    dtype = d.dtype(pair_with=[DType.complex64])
    x = d.tensor("x", d.shape(pair_with=[]), dtype)
    ratios = np.resize([1, 1 + 5e-6, 1 + 2e-5, 0.6, 1.8], x.shape)
    with np.errstate(all="ignore"):
        near, opposite = (Input(values.cast(x.wide * ratio, dtype)) for ratio in (ratios, -1))
    others = [opposite, Input(values.cast(np.full(x.shape, np.inf), dtype)), d.plain("y", x.shape[1:], dtype)]
    rtol, atol = d.pick(
        "tolerances", (1e-5, 1e-8), (0.0, 0.0), (0.0, 4.0), (1e-12, 0.0), pair_with=[(0.5, 0.0)]
    )
    y = d.pick("y", near, *others, pair_with=[replace(x)], invalid=[d.plain("y", (7,), dtype)])
    return {"x": x, "y": y, "rtol": rtol, "atol": atol, "equal_nan": d.flag("equal_nan")}
