from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.draw import Arguments, Draw, domain
from conformance.reference.dtypes import ALL, DType

_FILL_VALUES = [0.1, -2.5, -0.0, 0, 3, True, 2**24 + 1, 2**53 + 1, 1e-30, 1e300, np.inf, -np.inf, np.nan]
_IN_NUMPY = [dtype for dtype in DType if dtype not in (DType.float32, DType.bfloat16)]
_RANGES: list[tuple[Any, Any, Any]] = [
    *[(5, None, 1), (0, None, 1), (-3, None, 1), (2.5, None, 1), (3, 3, 1), (5, 1, 1), (1, 5, -1)],
    *[(0, 6, 3), (0, 7, 3), (0, 1, 5), (-7, 3, 4), (6, 0, -3), (-1, -8, -2), (0, 1031, 1)],
    *[(0.0, 5.0, 1.0), (0, 1, 0.25), (0.5, 4, 1), (1, -1.1, -0.3), (0, 6.65, 0.1), (0, 1, 0.1)],
    *[(2**24, 2**24 + 5, 1), (2**53, 2**53 + 5, 1), (0, 2**53 + 1, 2**52), (1 - 2**31, 2**31 - 1, 2**30)],
]


@domain("to_tensor")
def data(d: Draw) -> Arguments:
    source = d.tensor("data", dtype=d.dtype(among=ALL - {DType.bfloat16}))
    values = source.as_sent
    forms = [values.tolist(), source] if values.size else [source]
    scalars = [2.0, 3, True, 1.5j, 0.1, 2**40 + 1, (1, 2.5), [True, 2], [], [[], []]]
    return {
        "data": d.pick("form", values, *scalars, pivots=forms, invalid=[[[1, 2], [3]], "text", None]),
        "dtype": d.pick("result dtype", None, *map(str, DType), invalid=["no_such_dtype"]),
    }


@domain("as_tensor")
def plain_data(d: Draw) -> Arguments:
    """It is another front for to_tensor, whose domain has the boundary values."""
    source = d.plain("data", d.shape(pivots=[]), d.pick("dtype", DType.float32, *_IN_NUMPY))
    return {
        "data": d.pick("form", source.as_sent, 0.1, 3, True, pivots=[source.as_sent.tolist(), source]),
        "dtype": d.pick("result dtype", None, *map(str, DType), invalid=["no_such_dtype"]),
    }


@domain("ones", "zeros")
def shaped(d: Draw) -> Arguments:
    shape = list(d.shape())
    forms = [tuple(shape), d.integers(shape, DType.int32), [d.integers(length) for length in shape]]
    forms += [[*shape[:1], *(d.integers(length, DType.int32) for length in shape[1:])]]
    invalid = [[-1, *shape], [*shape, -2], [2.5], d.integers([-1, 2]), d.integers([2, 3], DType.float32)]
    return {
        "shape": d.pick("form", shape, *forms, pivots=[d.integers(shape)], invalid=invalid),
        "dtype": _result_dtype(d),
        "requires_grad": d.pick("requires_grad", False, True),
    }


@domain("full")
def filled(d: Draw) -> Arguments:
    tensors = [d.plain("fill", (), DType.float32), d.plain("fill", (), DType.float64), d.integers(2**53 + 1)]
    invalid = [d.plain("fill", (2,), DType.float32), d.plain("fill", (0,), DType.float32), None]
    return shaped(d) | {"fill_value": d.pick("fill", 2.0, *_FILL_VALUES, *tensors, invalid=invalid)}


@domain("ones_like", "zeros_like")
def like(d: Draw) -> Arguments:
    dtype = d.dtype()
    x = d.plain("x", d.shape(), dtype)
    spoilt = Input(np.full(x.shape, np.nan if dtype.kind > 1 else 0, dtype.storage))
    return {
        "x": d.pick("values", x, spoilt),
        "dtype": _result_dtype(d),
        "requires_grad": d.pick("requires_grad", False, True),
    }


@domain("full_like")
def filled_like(d: Draw) -> Arguments:
    return like(d) | {"fill_value": d.pick("fill", 2.0, *_FILL_VALUES, invalid=[None])}


@domain("arange", "range")
def interval(d: Draw) -> Arguments:
    ordinary = (d.vary(1, -9, 9), d.vary(8, -9, 40), d.vary(2, 1, 5))
    invalid = [(0, 5, 0), (0, 5, 0.0), (0, np.inf, 1), (np.nan, 5, 1), (0, 5, np.nan)]
    bounds: tuple[Any, ...] = d.pick("range", ordinary, *_RANGES, invalid=invalid)
    if d.flag("as tensors"):
        bounds = tuple(None if bound is None else Input(np.array(bound, type(bound))) for bound in bounds)
    dtypes = ["int32", "int64", "float32", "float64"]
    dtype = d.pick("result dtype", None, pivots=dtypes, invalid=["bool", "uint8", "float16", "complex64"])
    return dict(zip(("start", "end", "step"), bounds, strict=True)) | {"dtype": dtype}


@domain("cast", "Tensor.astype")
def conversion(d: Draw) -> Arguments:
    x = d.tensor()
    pivots = ["int32", "bool"]
    others = [str(dtype) for dtype in DType if dtype not in ("float64", *pivots)]
    return {
        "x": x,
        "dtype": d.pick("result dtype", "float64", *others, pivots=pivots, invalid=["no_such_dtype"]),
    }


@domain("assign")
def source(d: Draw) -> Arguments:
    x = d.tensor()
    return {"x": d.pick("form", x, x.as_sent.tolist(), 3, 2**40 + 1, True, 2.5, (1, 2), pivots=[x.as_sent])}


@domain("add_n", "sums")
def terms(d: Draw) -> Arguments:
    x = d.tensor()
    y = d.tensor("y", x.shape, x.dtype)
    many = [x, y, *(d.plain(f"term {at}", x.shape, x.dtype) for at in range(3))]
    unlike = [d.plain("y", shape, x.dtype) for shape in ((4,), x.shape[1:], x.shape[::-1])]
    invalid = [[], *([x, other] for other in unlike), [x, d.plain("y", x.shape, DType.int32)]]
    (name,) = d.op.signature.parameters
    return {name: d.pick("list", [x, y], (x, y), [x], x, many[:3], many, invalid=invalid)}


def _result_dtype(d: Draw) -> str | None:
    pivots = ["int64", "float64"]
    others = [str(dtype) for dtype in DType if dtype not in pivots]
    return d.pick("result dtype", None, *others, pivots=pivots, invalid=["no_such_dtype"])
