"""The cases of the initializers that draw no random numbers."""

import numpy as np

from conformance.generate.draw import Draw, class_domain
from conformance.generate.objects import New, ObjectCase, new
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import DType


@class_domain("nn.initializer.Constant")
def constant(d: Draw) -> ObjectCase:
    value = d.pick("value", 0.75, 0.0, 3, -1e30, 0.1)
    return _filling(d, new(d.op.name, value=value), d.pick("shape", (2, 3), (4,), (), (0, 2)))


@class_domain("nn.initializer.Assign")
def assign(d: Draw) -> ObjectCase:
    values = d.plain("value", d.pick("shape", (2, 3), (4,), (2, 1, 2)), DType.float64).values
    value = d.pick(
        "form", values, values.tolist(), np.asfortranarray(values).astype("float32"), values.astype("int64")
    )
    return _filling(d, new(d.op.name, value=value), values.shape)


@class_domain("nn.initializer.Dirac")
def dirac(d: Draw) -> ObjectCase:
    shapes = [(2, 4, 3, 3), (6, 2, 2, 4), (4, 4, 1, 2, 3)]
    shape = d.pick("shape", (4, 3, 3), *shapes, invalid=[(4, 3)])
    return _filling(d, new(d.op.name, groups=d.pick("groups", 1, pair_with=[2], invalid=[3])), shape)


@class_domain("nn.initializer.Bilinear")
def bilinear(d: Draw) -> ObjectCase:
    """The docstring gives the kernel's length as 2 * factor - factor % 2."""
    shape = d.pick(
        "shape", (1, 1, 4, 4), (2, 1, 4, 4), (1, 2, 5, 5), (1, 1, 1, 1), (1, 1, 8, 8), invalid=[(2, 2)]
    )
    return _filling(d, new(d.op.name), shape)


def _filling(d: Draw, constructor: New, shape: Shape) -> ObjectCase:
    """The initializer fills a new parameter, in one of the ways to ask for that."""
    dtype = d.pick("dtype", "float32", pair_with=["float64"])
    keyword = d.pick(
        "way", "default_initializer=initializer", "attr=paddle.ParamAttr(initializer=initializer)"
    )
    made = f'paddle.create_parameter({list(shape)}, "{dtype}", {keyword})'
    return ObjectCase("initializer", constructor, result=f"{made}.detach()")
