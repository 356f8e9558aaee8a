"""The inputs of the ops in `reference/ops/nn/activation.py`."""

from typing import Any

from conformance.generate.domains.nn._shared import functional, shape_and_layout
from conformance.generate.draw import Arguments, Draw, DrawArguments, domain
from conformance.generate.long_sums import OF_A_VECTOR
from conformance.generate.shapes import LONG, Shape
from conformance.generate.values import SIGNED, Span
from conformance.reference.dtypes import DType

_WIDE_SPAN: Span = (-8.0, 8.0)  # reaches past every corner
_PAIRED_SHAPES = [(2, LONG), (2, 3, 4)]


@functional("relu", "relu6", "hardswish", "swish", "mish", "tanhshrink")
def real(d: Draw) -> Arguments:
    dtype = d.dtype()
    return {"x": d.tensor("x", d.shape(pair_with=[*_PAIRED_SHAPES, (5,), (1031,)]), dtype, _WIDE_SPAN)}


def _with_options(names: str, ordinary: Any, paired: Any, *others: Any, invalid: Any = ()) -> DrawArguments:
    """The values of the named parameters go together."""

    def arguments(d: Draw) -> Arguments:
        dtype = d.dtype()
        x = d.tensor(
            "x", d.shape(pair_with=_PAIRED_SHAPES[: 1 if len(d.op.dtypes) > 3 else 2]), dtype, _WIDE_SPAN
        )
        chosen = d.pick(names, ordinary, *others, pair_with=[paired], invalid=invalid)
        return {"x": x} | dict(zip(names.split(), chosen if " " in names else [chosen], strict=True))

    return arguments


functional("hardtanh")(
    _with_options("min max", (-1.0, 1.0), (0.5, 3.0), (0, 6), (-2.7, -0.1), invalid=[(1.0, -1.0)])
)
functional("hardsigmoid")(
    _with_options("slope offset", (0.1666667, 0.5), (0.25, 0.5), (0.2, 0.1), (-0.5, 1.0))
)
functional("leaky_relu")(_with_options("negative_slope", 0.01, 0.25, 0.0, 1.0, 2.5, -0.5))


@functional("prelu")
def prelu(d: Draw) -> Arguments:
    dtype = d.dtype()
    shape, layout = shape_and_layout(
        d, (2, 3, 2, 2), (2, 3, 4), (2, 3, 2, 1, 2), (1, LONG, 2), pair_with=[(2, 3)]
    )
    x = d.tensor("x", shape, dtype)
    channels = (*shape, 1, 1)[1] if layout[1] == "C" else (1, *shape)[-1]
    weights = d.pick(
        "shape of weight", (channels,), (), pair_with=[(1,)], invalid=[(channels + 1,), (1, 1), (0,)]
    )
    # A single weight has only one sign, and the everyday slope is small and positive.
    span = d.pick("span of weight", (0.0, 1.0), SIGNED, (-3.0, 0.0))
    return {"x": x, "weight": d.plain("weight", weights, dtype, span), "data_format": layout}


functional("elu")(_with_options("alpha", 1.0, 0.5, 0.0, 0.1, 2, -1.5))
functional("celu")(_with_options("alpha", 1.0, 0.5, 0.1, 2, -1.5, invalid=[0.0]))
functional("selu")(
    _with_options(
        "scale alpha",
        (1.0507009873554805, 1.6732632423543772),
        (1.5, 2.0),
        (2.0, 0.0),
        invalid=[(1.0, 1.0), (1.5, -1.0)],
    )
)
functional("hardshrink", "softshrink")(_with_options("threshold", 0.5, 2.0, 0.0, 0.1, 1, invalid=[-1.0]))
functional("thresholded_relu")(
    _with_options("threshold value", (1.0, 0.0), (2.0, -1.5), (0.0, 0.0), (-1.0, 0.1))
)


@functional("sigmoid", "silu", "softsign", "log_sigmoid")
def real_or_complex(d: Draw) -> Arguments:
    dtype = d.dtype(pair_with=[DType.float64, DType.complex64])
    return {"x": d.tensor("x", d.shape(), dtype, _WIDE_SPAN)}


functional("softplus")(
    _with_options(
        "beta threshold", (1, 20), (2.0, 5.0), (0.1, 20), (1, 200), (-2.0, 5.0), invalid=[(0.0, 20)]
    )
)
functional("gelu")(_with_options("approximate", False, True, "tanh", "none", invalid=["erf"]))


@functional("glu")
def glu(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), d.shape(min_rank=1)
    axis = d.axis(len(shape))
    return {"x": d.tensor("x", d.pick("length", _even(shape, axis), invalid=[shape]), dtype), "axis": axis}


@functional("swiglu")
def swiglu(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), d.shape(min_rank=1, pair_with=_PAIRED_SHAPES[:1])
    if d.flag("in one tensor"):
        return {"x": d.tensor("x", _even(shape, -1), dtype)}
    other = d.pick("shape of y", shape, invalid=[None, shape[1:], shape[::-1]])
    x = d.tensor("x", shape, dtype)
    return {"x": x, "y": None if other is None else d.plain("y", other, dtype)}


@functional("maxout")
def maxout(d: Draw) -> Arguments:
    dtype = d.dtype()
    others = [(1, 6, 1, 1), (1, 6, LONG, 1), (2, 6, 3)]
    shape, layout = shape_and_layout(d, (2, 6, 2, 3), *others, pair_with=[(1, 12, 3, 6)])
    axis = d.pick("axis", 1, invalid=[0, 2, 4]) if layout[1] == "C" else d.pick("axis", 3, -1)
    groups = d.pick("groups", 2, 1, 6, pair_with=[3], invalid=[0, -2, 4, 7])
    return {"x": d.tensor("x", shape, dtype), "groups": groups, "axis": axis}


@functional("softmax", long_sums=OF_A_VECTOR)
@functional("log_softmax")
def softmax(d: Draw) -> Arguments:
    x = d.tensor()
    return {"x": x, "axis": d.axis(x.ndim), "dtype": d.pick("result dtype", None, "float32", "float64")}


@domain("softmax")
def softmax_as_in_torch(d: Draw) -> Arguments:
    x = d.tensor()
    return {"input": x, "dim": d.axis(x.ndim, None), "dtype": d.pick("result dtype", None, "float64")}


def _even(shape: Shape, axis: Any) -> Shape:
    return tuple(n + n % 2 if axis in (dim, dim - len(shape)) else n for dim, n in enumerate(shape))
