"""The cases of the classes in `reference/nn/conv.py`."""

from conformance.generate.domains.layers._shared import (
    attr_for,
    channel_position,
    constructor_arguments,
    op_arguments,
)
from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.inputs import Input
from conformance.generate.layer_cases import layer_case
from conformance.generate.objects import ObjectCase


@class_domain("nn.Conv1D", "nn.Conv2D", "nn.Conv3D")
def convolution(d: Draw) -> ObjectCase:
    given = op_arguments(d)
    arguments, x = _filters(d, given)
    mode = d.pick("padding_mode", "zeros", "reflect", "replicate", "circular")
    if mode != "zeros":
        arguments |= {"padding_mode": mode, "padding": d.pick("width of padding", 1, 2)}
    arguments |= d.pick("keywords of torch", {}, {"bias": False}, {"dtype": str(x.dtype)})
    return layer_case(d, arguments, {"x": x})


@class_domain("nn.Conv1DTranspose", "nn.Conv2DTranspose", "nn.Conv3DTranspose")
def transposed_convolution(d: Draw) -> ObjectCase:
    given = op_arguments(d)
    arguments, x = _filters(d, given)
    return layer_case(d, arguments, {"x": x}, {"output_size": given.get("output_size")})


def _filters(d: Draw, given: Arguments) -> tuple[Arguments, Input]:
    """Returns the constructor's arguments and the input. A group for each channel leads to a kernel of its own."""
    arguments = constructor_arguments(d, given)
    arguments.pop("bias", None)
    along = channel_position(given["data_format"])
    if along == 1:
        del arguments["data_format"]
    channels, kernel = given["x"].shape[along], list(given["weight"].shape[2:])
    groups = d.pick("depthwise", given["groups"], channels)
    return arguments | {
        "in_channels": channels,
        "out_channels": 3 * groups,
        "kernel_size": kernel[0] if len(set(kernel)) == 1 else kernel,
        "groups": groups,
        "bias_attr": attr_for(given),
    }, given["x"]
