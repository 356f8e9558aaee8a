"""The inputs of the ops in `reference/ops/nn/norm.py`."""

from math import inf, prod
from typing import Any

from conformance.generate.domains.nn._shared import functional, per_channel_vector, shape_and_layout
from conformance.generate.draw import Arguments, Draw
from conformance.generate.long_sums import TERMS, LongSum, Placeholder
from conformance.generate.shapes import LONG
from conformance.generate.values import SIGNED
from conformance.reference.dtypes import DType

_OTHER_IMAGES = [(2, 4, 2, 1, 3), (1, 4, 1, 1), (2, 4, LONG), (1, 2 * LONG, 2)]


@functional("batch_norm")
def batch_norm(d: Draw) -> Arguments:
    given, channels = _normalised(d, (5, 4), (1, 4))
    modes = [(True, True), (False, False), (False, True), (True, False)]
    training, use_global_stats = d.pick("mode of use", (True, None), *modes, pair_with=[(False, None)])
    return given | {
        "running_mean": per_channel_vector(d, "running_mean", channels, given["x"].dtype, SIGNED),
        "running_var": per_channel_vector(d, "running_var", channels, given["x"].dtype),
        "training": training,
        "use_global_stats": use_global_stats,
        "epsilon": _epsilon(d),
    }


@functional("layer_norm", long_sums=[LongSum(Placeholder((1, TERMS)), [TERMS])])
def layer_norm(d: Draw) -> Arguments:
    x = d.tensor()
    last = list(x.shape[-1:])
    wrong = [[], [2], [1, *x.shape]]
    shape: Any = d.pick("normalized", last, *last, x.shape, pair_with=[list(x.shape[-2:])], invalid=wrong)
    length = shape if isinstance(shape, int) else prod(shape)
    return {"x": x, "normalized_shape": shape, "epsilon": _epsilon(d)} | _affine(d, length, x.dtype)


@functional("instance_norm")
def instance_norm(d: Draw) -> Arguments:
    return _normalised(d)[0] | {"eps": _epsilon(d)}


@functional("group_norm")
def group_norm(d: Draw) -> Arguments:
    given, channels = _normalised(d, (5, 4))
    groups = d.pick("groups", 2, 1, channels, invalid=[0, -2, 3, channels + 1])
    return given | {"num_groups": groups, "epsilon": _epsilon(d)}


@functional("local_response_norm")
def local_response_norm(d: Draw) -> Arguments:
    dtype = d.dtype()
    shape, layout = shape_and_layout(d, (2, 4, 2, 3), *_OTHER_IMAGES, (2, 4), pair_with=[(2, 5, 3)])
    alpha, beta, k = d.pick("constants", (0.5, 0.75, 1.0), (0.1, 2.0, 0.5), pair_with=[(1e-4, 0.75, 1.0)])
    size = d.pick("size", 3, 1, 4, 9, pair_with=[2], invalid=[0, -1])
    return {
        "x": d.tensor("x", shape, dtype),
        "size": size,
        "alpha": alpha,
        "beta": beta,
        "k": k,
        "data_format": layout,
    }


@functional("normalize")
def normalize(d: Draw) -> Arguments:
    x = d.tensor()
    return {
        "x": x,
        "p": d.pick("p", 2, 1, 3, 0.5, 1.5, inf),
        "axis": d.axis(x.ndim, min(1, x.ndim - 1)),
        "epsilon": d.pick("epsilon", 1e-12, 4.0),
    }


def _normalised(d: Draw, *more_shapes: tuple[int, ...]) -> tuple[Arguments, int]:
    """Returns the arguments that the norms share, and the number of channels."""
    dtype = d.dtype()
    shape, layout = shape_and_layout(d, (2, 4, 2, 3), *_OTHER_IMAGES, *more_shapes, pair_with=[(3, 4, 5)])
    channels = (*shape, 1, 1)[1] if layout[1] == "C" else (1, *shape)[-1]
    return {"x": d.tensor("x", shape, dtype), "data_format": layout} | _affine(d, channels, dtype), channels


def _epsilon(d: Draw) -> float:
    return d.pick("epsilon", 1e-5, 0.0, 2.0**-10, 0.5, invalid=[-1.0])


def _affine(d: Draw, length: int, dtype: DType) -> Arguments:
    names = d.pick("affine", ["weight", "bias"], ["weight"], ["bias"], pair_with=[[]])
    return {name: per_channel_vector(d, name, length, dtype, SIGNED) for name in names}
