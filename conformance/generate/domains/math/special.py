"""The inputs of the ops in `reference/ops/math/special.py`."""

import numpy as np

from conformance.generate.domains._shared import any_values
from conformance.generate.domains.math._shared import dtype_and_shapes, positive_values, within_one
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG
from conformance.generate.values import POSITIVE, cast
from conformance.reference.ops.math.special import FAR_LEFT

domain("erf", "i0", "i1", "i0e", "i1e")(any_values)
domain("lgamma", "gammaln")(positive_values)
domain("erfinv")(within_one)


@domain("digamma")
def digamma(d: Draw) -> Arguments:
    """Far to the left, the derivatives take minutes in every library, except at a pole."""
    x = d.tensor(dtype=d.dtype(), shape=d.shape(pair_with=[(2, LONG)]), span=POSITIVE)
    far = x.wide.real < FAR_LEFT
    return {"x": Input(cast(np.where(far, np.round(x.wide), x.wide), x.dtype)) if far.any() else x}


@domain("polygamma")
def polygamma(d: Draw) -> Arguments:
    return digamma(d) | {"n": d.pick("n", 1, 0, 3, 7, pair_with=[2], invalid=[-1, 1.5])}


@domain("multigammaln")
def multigammaln(d: Draw) -> Arguments:
    p = d.pick("p", 2, 1, 3, 7, invalid=[0, -1])
    return {"x": d.tensor(span=(max(p - 1, 0) / 2, p + 3.0)), "p": p}


@domain("gammainc", "gammaincc")
def order_and_limit(d: Draw) -> Arguments:
    dtype, x_shape, y_shape = dtype_and_shapes(d)
    return {"x": d.tensor("x", x_shape, dtype, POSITIVE), "y": d.tensor("y", y_shape, dtype, POSITIVE)}
