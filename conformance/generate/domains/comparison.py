from dataclasses import replace

import numpy as np

from conformance.generate import values
from conformance.generate.case import Input
from conformance.generate.draw import Arguments, Draw, domain
from conformance.reference.dtypes import FLOATS, DType


@domain("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal")
@domain("logical_and", "logical_or", "logical_xor", "bitwise_and", "bitwise_or", "bitwise_xor")
def pair(d: Draw) -> Arguments:
    return d.operands()


@domain("logical_not", "bitwise_not")
def single(d: Draw) -> Arguments:
    return {"x": d.tensor()}


@domain("equal_all")
def likeness(d: Draw) -> Arguments:
    """One answer stands for all elements, so y is x with one difference at most."""
    x = d.tensor()
    wide = x.wide.reshape(-1)
    last = np.arange(wide.size) == wide.size - 1
    other, step = (
        values.ordinary(d.rng("y"), wide.shape, x.dtype),
        values.near(np.repeat(wide, 4), (4 * wide.size,), x.dtype)[1::4],
    )
    with np.errstate(all="ignore"):
        elements = [
            np.where(last, step, wide),
            np.where(last, other, wide),
            np.where(last[::-1], other, wide),
        ]
        elements += [np.where(last, special, wide) for special in (np.inf, np.nan) if x.dtype in FLOATS]
    near, *changed = (Input(values.held(it, x.dtype).reshape(x.shape)) for it in elements)
    reshaped = [Input(x.values.reshape(-1)), Input(x.values[None]), Input(np.stack([x.values] * 2))]
    wider = Input(values.held(x.wide, DType.float64))
    return {"x": x, "y": d.pick("y", replace(x), *changed, *reshaped, pivots=[near], invalid=[wider])}


@domain("allclose")
def tolerances(d: Draw) -> Arguments:
    rtol, atol = d.pick("tolerances", (1e-5, 1e-8), (0.0, 0.0), (0.0, 4.0), (1e-12, 0.0), pivots=[(0.5, 0.0)])
    arguments = likeness(d)
    y, ratio = arguments["y"], d.pick("ratio", 1.0, 1 + 5e-6, 1 + 2e-5, 0.6, 1.8)
    with np.errstate(all="ignore"):
        arguments["y"] = Input(values.held(y.wide * ratio, y.dtype))
    return arguments | {"rtol": rtol, "atol": atol, "equal_nan": d.flag("equal_nan")}


@domain("where")
def choice(d: Draw) -> Arguments:
    form = d.pick("form", "tensors", "positions", pivots=["number"], invalid=["only x"])
    dtype = d.dtype(among=FLOATS | {DType.int32, DType.int64})
    x_shape, y_shape = d.shapes()
    shape = d.pick("shape of condition", x_shape, y_shape, (), x_shape[-1:], (2, *[1] * len(x_shape)))
    mask = d.plain("condition", shape, DType.bool)
    uniform = [Input(np.full(shape, it)) for it in (True, False)]
    condition = d.pick("condition", mask, *uniform, invalid=[d.plain("condition", shape, DType.int32)])
    if form == "positions":
        return {"condition": condition}
    x = d.tensor("x", x_shape, dtype)
    if form == "only x":
        return {"condition": condition, "x": x}
    if form == "number":
        left, right = d.pick(
            "numbers", (x, 0), (x, 0.1), (x, -np.inf), (x, 2**24 + 1), (2, x), (0.1, x), (1.0, 0.0)
        )
        return {"condition": condition, "x": left, "y": right}
    y_dtype = d.pick("dtype of y", dtype, DType.float16, DType.float64, invalid=[DType.int64])
    return {"condition": condition, "x": x, "y": d.plain("y", y_shape, y_dtype)}


@domain("isclose")
def closeness(d: Draw) -> Arguments:
    dtype = d.dtype(pivots=[DType.complex64])
    x = d.tensor("x", d.shape(pivots=[]), dtype)
    ratios = np.resize([1, 1 + 5e-6, 1 + 2e-5, 0.6, 1.8], x.shape)
    with np.errstate(all="ignore"):
        near, opposite = (Input(values.held(x.wide * it, dtype)) for it in (ratios, -1))
    others = [opposite, Input(values.held(np.full(x.shape, np.inf), dtype)), d.plain("y", x.shape[1:], dtype)]
    rtol, atol = d.pick("tolerances", (1e-5, 1e-8), (0.0, 0.0), (0.0, 4.0), (1e-12, 0.0), pivots=[(0.5, 0.0)])
    y = d.pick("y", near, *others, pivots=[replace(x)], invalid=[d.plain("y", (7,), dtype)])
    return {"x": x, "y": y, "rtol": rtol, "atol": atol, "equal_nan": d.flag("equal_nan")}
