"""The cases of the random classes in `reference/nn/initializer.py`."""

from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.layer_cases import layer_dtype
from conformance.generate.objects import ObjectCase, new
from conformance.generate.shapes import Shape

# The two fans differ in each, and so do the layouts of a matrix and of a kernel.
_SHAPES: list[Shape] = [(100, 600), (200, 30, 3, 3), (50_000,), (40, 300, 5), (2, 3)]


@class_domain("nn.initializer.Normal")
def normal(d: Draw) -> ObjectCase:
    return _case(d, {"mean": d.pick("mean", 0.0, 3.0), "std": d.pick("std", 1.0, 0.02)})


@class_domain("nn.initializer.TruncatedNormal")
def truncated_normal(d: Draw) -> ObjectCase:
    moments = {"mean": d.pick("mean", 0.0, 0.75), "std": d.pick("std", 1.0, 0.02, 3.0)}
    return _case(d, moments | {"a": d.pick("a", -2.0, -0.5), "b": d.pick("b", 2.0, 1.25)})


@class_domain("nn.initializer.Uniform")
def uniform(d: Draw) -> ObjectCase:
    return _case(d, {"low": d.pick("low", -1.0, 0.25, invalid=[2.0]), "high": d.pick("high", 1.0, 5.0)})


@class_domain("nn.initializer.XavierNormal", "nn.initializer.XavierUniform")
def xavier(d: Draw) -> ObjectCase:
    fans = {"fan_in": d.pick("fan_in", None, 7), "fan_out": d.pick("fan_out", None, 9000)}
    return _case(d, fans | {"gain": d.pick("gain", 1.0, 2.5)})


@class_domain("nn.initializer.KaimingNormal", "nn.initializer.KaimingUniform")
def kaiming(d: Draw) -> ObjectCase:
    arguments = {
        "fan_in": d.pick("fan_in", None, 7),
        "negative_slope": d.pick("slope", 0.0, 0.75),
        "nonlinearity": d.pick("nonlinearity", "relu", "tanh", "linear", pair_with=["leaky_relu"]),
        "mode": d.pick("mode", "fan_in", "fan_out", invalid=["fan"]),
    }
    return _case(d, arguments)


@class_domain("nn.initializer.Orthogonal")
def orthogonal(d: Draw) -> ObjectCase:
    return _case(d, {"gain": d.pick("gain", 1.0, 2.5)}, [(20, 30), (30, 20), (8, 8), (6, 2, 2), (4, 3, 3)])


def _case(d: Draw, arguments: Arguments, shapes: list[Shape] = _SHAPES) -> ObjectCase:
    shape, dtype = list(d.pick("shape", *shapes)), layer_dtype(d)
    result = f'paddle.create_parameter({shape}, "{dtype}", default_initializer=initializer)'
    return ObjectCase("initializer", new(d.op.name, **arguments), result=result)
