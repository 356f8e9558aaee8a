"""The cases of the classes in `reference/nn/batch_norm.py`."""

from conformance.generate.domains.layers._shared import channel_position
from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.inputs import Input
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase
from conformance.generate.shapes import Shape


@class_domain("nn.BatchNorm1D")
def batch_norm_1d(d: Draw) -> ObjectCase:
    layouts = [("NLC", (2, 3, 4)), ("NC", (5, 4)), ("NCL", (5, 4)), ("NCL", (1, 4, 3))]
    return _batch_norm(d, *d.pick("layout", ("NCL", (2, 4, 3)), *layouts, invalid=[("NCL", (2, 4, 3, 2))]))


@class_domain("nn.BatchNorm2D", "nn.SyncBatchNorm")
def batch_norm_2d(d: Draw) -> ObjectCase:
    return _batch_norm(d, *_images(d))


@class_domain("nn.BatchNorm3D")
def batch_norm_3d(d: Draw) -> ObjectCase:
    layout = d.pick(
        "layout", ("NCDHW", (2, 3, 2, 1, 2)), ("NDHWC", (2, 2, 1, 2, 3)), invalid=[("NCDHW", (2, 3, 2, 2))]
    )
    return _batch_norm(d, *layout)


@class_domain("nn.BatchNorm")
def old_batch_norm(d: Draw) -> ObjectCase:
    layout, shape = _images(d, ("NCHW", (5, 3)), ("NCHW", (2, 3, 4)))
    x = d.plain("x", shape, layer_dtype(d))
    arguments = {
        "num_channels": shape[channel_position(layout)],
        "act": d.pick("act", None, "relu", "sigmoid"),
        "is_test": d.pick("is_test", False, True),
        **_constants(d),
        "param_attr": d.pick("weight", None, False),
        "bias_attr": d.pick("bias", None, False),
        "dtype": str(x.dtype),
        "data_layout": layout,
        "use_global_stats": d.pick("use_global_stats", False, True),
        "trainable_statistics": d.pick("trainable_statistics", False, True),
    }
    return _in_modes(d, arguments, x)


def _images(d: Draw, *others: tuple[str, Shape]) -> tuple[str, Shape]:
    return d.pick("layout", ("NCHW", (2, 3, 2, 2)), ("NHWC", (2, 2, 2, 3)), ("NCHW", (1, 3, 2, 3)), *others)


def _batch_norm(d: Draw, layout: str, shape: Shape) -> ObjectCase:
    x = d.plain("x", shape, layer_dtype(d))
    arguments = {
        "num_features": shape[channel_position(layout)],
        **_constants(d),
        "weight_attr": d.pick("weight", None, False),
        "bias_attr": d.pick("bias", None, False),
        "data_format": layout,
    }
    if "use_global_stats" in d.op.signature.parameters:
        arguments["use_global_stats"] = d.pick("use_global_stats", None, True, False)
    return _in_modes(d, arguments, x)


def _constants(d: Draw) -> Arguments:
    return {"momentum": d.pick("momentum", 0.9, 0.25, 0.0), "epsilon": d.pick("epsilon", 1e-05, 0.5)}


def _in_modes(d: Draw, arguments: Arguments, x: Input) -> ObjectCase:
    modes = d.pick("modes", ["train"], ["train", "train", "eval"], ["eval", "train"], pair_with=[["eval"]])
    return layer_case(d, arguments, {"x": x}, modes=modes, spans={"_variance": (0.5, 2.0)})
