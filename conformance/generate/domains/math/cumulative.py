"""The inputs of the ops in `reference/ops/math/cumulative.py`."""

from conformance.generate.domains._shared import (
    accumulator_dtype,
    index_dtype,
    length_of,
    resized,
    tensor_with_few_pairings,
)
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.images import operand
from conformance.generate.long_sums import OF_A_VECTOR


@domain("cumsum", long_sums=OF_A_VECTOR)
def cumsum(d: Draw) -> Arguments:
    x = d.tensor()
    return {"x": x, "axis": d.axis(x.ndim, ordinary=None)} | accumulator_dtype(d)


@domain("cumprod")
def cumprod(d: Draw) -> Arguments:
    x = tensor_with_few_pairings(d)
    dtype = d.pick("result dtype", None, "float32", "float64", "int64")
    return {"x": x, "dim": d.axis(x.ndim), "dtype": dtype}


@domain("cummax", "cummin")
def running_extreme(d: Draw) -> Arguments:
    x = d.tensor(dtype=d.dtype(pair_with=()))
    return {"x": x, "axis": d.axis(x.ndim, None)} | index_dtype(d)


@domain("logcumsumexp")
def logcumsumexp(d: Draw) -> Arguments:
    x = tensor_with_few_pairings(d)
    return {"x": x, "axis": d.axis(x.ndim, None), "dtype": d.pick("result dtype", None, "float32", "float64")}


@domain("diff")
def diff(d: Draw) -> Arguments:
    x = tensor_with_few_pairings(d, min_rank=1)
    axis = d.axis(x.ndim)
    n = d.pick("n", 1, 2, 3, min(length_of(x.shape, axis), 5) + 1, invalid=[0, -1])
    before, after, nothing = (
        d.plain(f"end {count}", resized(x.shape, axis, count), x.dtype) for count in (1, 2, 0)
    )
    misfit = d.plain("misfit", [length + 1 for length in x.shape], x.dtype)
    others = [{"prepend": before}, {"append": after}, {"prepend": nothing}]
    ends = d.pick("ends", {}, *others, pair_with=[others[0] | others[1]], invalid=[{"append": misfit}])
    return {"x": x, "n": n, "axis": axis} | ends


@domain("trapezoid", long_sums=OF_A_VECTOR)
@domain("cumulative_trapezoid")
def integrand(d: Draw) -> Arguments:
    y = operand(d, "y", d.shape(pair_with=[(2, 3, 4)]), d.dtype())
    axis = d.axis(y.ndim)
    length = y.shape[axis] if axis in range(-y.ndim, y.ndim) else 1
    whole, vector, longer = (
        {"x": d.plain("x", shape, y.dtype)} for shape in (y.shape, (length,), (length + 1,))
    )
    steps: list[Arguments] = [{"dx": step} for step in (2.0, 0.1, -0.5, 0.0, d.plain("dx", (), y.dtype))]
    spacing = d.pick("spacing", {}, *steps, whole, pair_with=[vector], invalid=[longer, vector | steps[0]])
    return {"y": y, "axis": axis} | spacing
