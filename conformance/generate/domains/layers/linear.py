"""The cases of the classes in `reference/nn/linear.py`."""

from conformance.generate.draw import Draw, class_domain
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase


@class_domain("nn.Linear")
def linear(d: Draw) -> ObjectCase:
    dtype = layer_dtype(d)
    inner, outer = d.pick("features", (d.vary(3, 1, 9), d.vary(4, 1, 9)), (1, 1), (3, 3), (17, 9))
    batch = d.pick("batch", (d.vary(2, 1, 5),), (), (1,), (2, 3), (2, 1, 2), (0,))
    width = d.pick("width", inner, invalid=[inner + 1])
    arguments = {
        "in_features": inner,
        "out_features": outer,
        "bias_attr": d.pick("bias", None, pair_with=[False]),
    }
    return layer_case(d, arguments, {"x": d.plain("x", (*batch, width), dtype)})
