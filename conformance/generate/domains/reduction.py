from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import ALONG_EACH_AXIS, OF_A_VECTOR


@domain("max", "min", "all", "any")
@domain("logsumexp", long_sums=ALONG_EACH_AXIS)
def reduction(d: Draw) -> Arguments:
    x = d.tensor()
    return {"x": x, "axis": d.axes(x.ndim), "keepdim": d.pick("keepdim", False, True)}


def _result_dtype(d: Draw) -> Arguments:
    return {"dtype": d.pick("result dtype", None, "float32", "float64", "int32", "int64")}


@domain("sum", "mean", long_sums=ALONG_EACH_AXIS)
@domain("prod")
def with_dtype(d: Draw) -> Arguments:
    return reduction(d) | _result_dtype(d)


@domain("cumsum", long_sums=OF_A_VECTOR)
def running(d: Draw) -> Arguments:
    x = d.tensor()
    return {"x": x, "axis": d.axis(x.ndim, ordinary=None)} | _result_dtype(d)


@domain("std", long_sums=ALONG_EACH_AXIS)
def deviation(d: Draw) -> Arguments:
    return reduction(d) | {"unbiased": d.flag("unbiased", True)}


@domain("var", long_sums=ALONG_EACH_AXIS)
def variance(d: Draw) -> Arguments:
    corrections = [{"correction": correction} for correction in (0, 2, 0.5, 7)]
    corrections.append({"unbiased": False, "correction": 2})
    return reduction(d) | d.pick(
        "divisor", {}, {"unbiased": True}, *corrections, pivots=[{"unbiased": False}]
    )
