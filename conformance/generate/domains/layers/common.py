"""The cases of the classes in `reference/nn/common.py`."""

from conformance.generate.domains.layers._shared import (
    attr_for,
    constructor_arguments,
    op_arguments,
    over_its_op,
)
from conformance.generate.draw import Draw, class_domain
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase

class_domain("nn.Unflatten", "nn.CosineSimilarity", "nn.PairwiseDistance")(over_its_op)


@class_domain("nn.Identity")
def identity(d: Draw) -> ObjectCase:
    return layer_case(d, d.pick("ignored", {}, {"width": 3}), {"x": d.plain("x", (2, 3), layer_dtype(d))})


@class_domain("nn.Flatten")
def flatten(d: Draw) -> ObjectCase:
    """Its default keeps the batch, which that of its op does not."""
    arguments = {"start_axis": d.pick("start", 1, 0, -2), "stop_axis": d.pick("stop", -1, 2)}
    return layer_case(d, arguments, {"x": d.plain("x", (2, 3, 2, 2), layer_dtype(d))})


@class_domain("nn.Bilinear")
def bilinear(d: Draw) -> ObjectCase:
    given = op_arguments(d)
    outputs, first, second = given["weight"].shape
    arguments = {
        "in1_features": first,
        "in2_features": second,
        "out_features": outputs,
        "bias_attr": attr_for(given),
    }
    return layer_case(d, arguments, {"x1": given["x1"], "x2": given["x2"]})


@class_domain("nn.Embedding")
def embedding(d: Draw) -> ObjectCase:
    given = op_arguments(d, kept=["table", "ids"])
    rows, width = given["weight"].shape
    arguments = constructor_arguments(d, given) | {"num_embeddings": rows, "embedding_dim": width}
    arguments |= d.pick("table", {}, {"_freeze": True}, {"dtype": str(given["weight"].dtype)})
    return layer_case(d, arguments, {"x": given["x"]}, dtype=given["weight"].dtype)
