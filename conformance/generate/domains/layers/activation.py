"""The cases of the classes in `reference/nn/activation.py`."""

from functools import partial

from conformance.generate.domains.layers._shared import (
    op_arguments,
    over_its_op,
)
from conformance.generate.draw import Draw, class_domain
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase

class_domain(
    *("nn.ReLU", "nn.ReLU6", "nn.LeakyReLU", "nn.ThresholdedReLU", "nn.ELU", "nn.CELU", "nn.SELU", "nn.GELU"),
    *(
        "nn.Sigmoid",
        "nn.LogSigmoid",
        "nn.Tanh",
        "nn.Softplus",
        "nn.Softsign",
        "nn.Swish",
        "nn.Silu",
        "nn.Mish",
    ),
    *(
        "nn.Hardswish",
        "nn.Hardtanh",
        "nn.Hardshrink",
        "nn.Softshrink",
        "nn.Tanhshrink",
        "nn.GLU",
        "nn.Maxout",
    ),
)(over_its_op)
class_domain("nn.Hardsigmoid")(partial(over_its_op, kept=["slope offset"]))
class_domain("nn.Softmax", "nn.LogSoftmax")(partial(over_its_op, kept=["result dtype"]))


@class_domain("nn.Softmax2D")
def softmax_2d(d: Draw) -> ObjectCase:
    shape = d.pick("shape", (2, 3, 2, 4), (3, 2, 4), invalid=[(2, 3), (2, 3, 2, 1, 2)])
    return layer_case(d, {}, {"x": d.plain("x", shape, layer_dtype(d))})


@class_domain("nn.PReLU")
def prelu(d: Draw) -> ObjectCase:
    given = op_arguments(d, kept=["span of weight"])
    arguments = {
        "num_parameters": given["weight"].values.size,
        "init": d.pick("init", 0.25, pair_with=[-0.5]),
        "data_format": given["data_format"],
    }
    return layer_case(d, arguments, {"x": given["x"]})
