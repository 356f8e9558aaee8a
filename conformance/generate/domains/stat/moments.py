"""The inputs of the ops in `reference/ops/stat/moments.py`."""

from conformance.generate.domains._shared import along_axes, along_axes_with_dtype, along_axes_with_nans
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import ALONG_EACH_AXIS

domain("mean", long_sums=ALONG_EACH_AXIS)(along_axes_with_dtype)
domain("nanmean", long_sums=ALONG_EACH_AXIS)(along_axes_with_nans)


@domain("var", long_sums=ALONG_EACH_AXIS)
def var(d: Draw) -> Arguments:
    corrections = [{"correction": correction} for correction in (0, 2, 0.5, 7)]
    corrections.append({"unbiased": False, "correction": 2})
    return along_axes(d) | d.pick(
        "divisor", {}, {"unbiased": True}, *corrections, pair_with=[{"unbiased": False}]
    )


@domain("std", long_sums=ALONG_EACH_AXIS)
def std(d: Draw) -> Arguments:
    return along_axes(d) | {"unbiased": d.flag("unbiased", True)}
