"""The cases of the classes in `reference/nn/dropout.py`."""

from dataclasses import replace

from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase, new
from conformance.generate.samples import spread
from conformance.generate.shapes import Shape
from conformance.generate.values import Span


@class_domain("nn.Dropout")
def dropout(d: Draw) -> ObjectCase:
    arguments = {
        "p": _rate(d),
        "axis": d.pick("axis", None, 0, [0, 1]),
        "mode": d.pick("mode", "upscale_in_train", "downscale_in_infer"),
    }
    case = _case(d, arguments, (70, 80))
    if not d.pick("inplace", False, True):
        return case
    # What counts is the tensor written to, and a leaf may not be.
    constructor = new(d.op.name, inplace=True, **arguments)
    return replace(case, constructor=constructor, steps=(*case.steps, "y = x.clone()\nlayer(y)"), result="y")


@class_domain("nn.Dropout2D", "nn.Dropout3D")
def of_channels(d: Draw) -> ObjectCase:
    image = "HW" if d.op.name.endswith("2D") else "DHW"
    layout = d.pick("layout", f"NC{image}", f"N{image}C")
    shape = tuple({"N": 40, "C": 50, "D": 1}.get(axis, 2) for axis in layout)
    return _case(d, {"p": _rate(d), "data_format": layout}, shape)


@class_domain("nn.AlphaDropout", "nn.FeatureAlphaDropout")
def self_normalizing(d: Draw) -> ObjectCase:
    return _case(d, {"p": _rate(d)}, (50, 60, 2))


@class_domain("nn.RReLU")
def rrelu(d: Draw) -> ObjectCase:
    arguments = {"lower": d.pick("lower", 1 / 8, 0.25), "upper": d.pick("upper", 1 / 3, 0.75)}
    return _case(d, arguments, (70, 80), (-3.0, 0.7))


def _rate(d: Draw) -> float:
    return d.pick("p", 0.5, 0.125, 0.0, 1.0, invalid=[1.5])


def _case(d: Draw, arguments: Arguments, shape: Shape, span: Span = (0.6, 3.1)) -> ObjectCase:
    x = spread(shape, layer_dtype(d), span)
    return layer_case(d, arguments, {"x": x}, modes=[d.pick("training", "train", pair_with=["eval"])])
