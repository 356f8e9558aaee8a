from conformance.generate.domains.joining import length_of, resized
from conformance.generate.domains.search import index_dtype
from conformance.generate.domains.statistics import sample
from conformance.generate.draw import Arguments, Draw, domain


@domain("cumprod")
def running_product(d: Draw) -> Arguments:
    x = sample(d)
    dtype = d.pick("result dtype", None, "float32", "float64", "int64")
    return {"x": x, "dim": d.axis(x.ndim), "dtype": dtype}


@domain("cummax", "cummin")
def running_extreme(d: Draw) -> Arguments:
    x = d.tensor(dtype=d.dtype(pivots=()))
    return {"x": x, "axis": d.axis(x.ndim, None)} | index_dtype(d)


@domain("logcumsumexp")
def running_logarithm(d: Draw) -> Arguments:
    x = sample(d)
    return {"x": x, "axis": d.axis(x.ndim, None), "dtype": d.pick("result dtype", None, "float32", "float64")}


@domain("diff")
def differences(d: Draw) -> Arguments:
    x = sample(d, min_rank=1)
    axis = d.axis(x.ndim)
    n = d.pick("n", 1, 2, 3, min(length_of(x.shape, axis), 5) + 1, invalid=[0, -1])
    before, after, nothing = (d.plain(f"end {it}", resized(x.shape, axis, it), x.dtype) for it in (1, 2, 0))
    misfit = d.plain("misfit", [length + 1 for length in x.shape], x.dtype)
    others = [{"prepend": before}, {"append": after}, {"prepend": nothing}]
    ends = d.pick("ends", {}, *others, pivots=[others[0] | others[1]], invalid=[{"append": misfit}])
    return {"x": x, "n": n, "axis": axis} | ends
