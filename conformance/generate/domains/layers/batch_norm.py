"""The cases of the classes in `reference/nn/batch_norm.py`."""

from conformance.generate.draw import Draw, class_domain
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase
from conformance.generate.shapes import Shape


@class_domain("nn.BatchNorm1D")
def batch_norm_1d(d: Draw) -> ObjectCase:
    layouts = [("NLC", (2, 3, 4)), ("NC", (5, 4)), ("NCL", (5, 4)), ("NCL", (1, 4, 3))]
    return _batch_norm(d, *d.pick("layout", ("NCL", (2, 4, 3)), *layouts, invalid=[("NCL", (2, 4, 3, 2))]))


def _batch_norm(d: Draw, layout: str, shape: Shape) -> ObjectCase:
    x = d.plain("x", shape, layer_dtype(d))
    arguments = {
        "num_features": shape[1] if layout[1] == "C" else shape[-1],
        "momentum": d.pick("momentum", 0.9, 0.25, 0.0),
        "epsilon": d.pick("epsilon", 1e-05, 0.5),
        "weight_attr": d.pick("weight", None, False),
        "bias_attr": d.pick("bias", None, False),
        "data_format": layout,
        "use_global_stats": d.pick("use_global_stats", None, True, False),
    }
    modes = d.pick("modes", ["train"], ["train", "train", "eval"], ["eval", "train"], pair_with=[["eval"]])
    return layer_case(d, arguments, {"x": x}, modes=modes, spans={"_variance": (0.5, 2.0)})
