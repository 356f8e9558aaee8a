"""The cases of the classes in `reference/nn/norm.py`."""

from conformance.generate import images
from conformance.generate.domains.layers._shared import (
    attr_for,
    channel_position,
    constructor_arguments,
    op_arguments,
    over_its_op,
)
from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase

class_domain("nn.LocalResponseNorm")(over_its_op)


@class_domain("nn.LayerNorm")
def layer_norm(d: Draw) -> ObjectCase:
    given = op_arguments(d)
    switches = [{"elementwise_affine": False}, {"bias": False}]
    return layer_case(d, _affine(d, given, *switches), {"x": given["x"]})


@class_domain("nn.GroupNorm")
def group_norm(d: Draw) -> ObjectCase:
    given = op_arguments(d)
    channels = given["x"].shape[channel_position(given["data_format"])]
    return layer_case(d, _affine(d, given, {"affine": False}) | {"num_channels": channels}, {"x": given["x"]})


@class_domain("nn.InstanceNorm1D", "nn.InstanceNorm2D", "nn.InstanceNorm3D")
def instance_norm(d: Draw) -> ObjectCase:
    """In evaluation too, it takes the statistics of its input."""
    rank = images.rank_of(d)
    lengths = d.pick("lengths", (2, 2, 3)[-rank:], invalid=[(2,) * (rank + 1)])
    attr = d.pick("affine", None, False)
    arguments = {
        "num_features": 3,
        "epsilon": d.pick("epsilon", 1e-5, 0.5),
        "momentum": d.pick("momentum", 0.9, 0.25),
        "weight_attr": attr,
        "bias_attr": attr,
    }
    modes = d.pick("modes", ["train"], ["eval"], ["train", "eval"])
    return layer_case(d, arguments, {"x": d.plain("x", (2, 3, *lengths), layer_dtype(d))}, modes=modes)


@class_domain("nn.SpectralNorm")
def spectral_norm(d: Draw) -> ObjectCase:
    x = d.plain("x", d.pick("shape", (3, 4), (2, 3, 2), (2, 3, 1, 2), (2, 3, 1, 2, 2)), layer_dtype(d))
    arguments = {
        "weight_shape": list(x.shape),
        "dim": d.pick("dim", 0, 1),
        "power_iters": d.pick("power_iters", 1, 3),
        "eps": d.pick("eps", 1e-12, 1e-3),
        "dtype": str(x.dtype),
    }
    return layer_case(d, arguments, {"x": x})


def _affine(d: Draw, given: Arguments, *switches: Arguments) -> Arguments:
    """The constructor's arguments, with each of the ways to leave out a parameter."""
    arguments = constructor_arguments(d, given)
    arguments.pop("bias", None)
    arguments |= {"weight_attr": attr_for(given, "weight"), "bias_attr": attr_for(given)}
    return arguments | d.pick("keywords of torch", {}, *switches, {"dtype": str(given["x"].dtype)})
