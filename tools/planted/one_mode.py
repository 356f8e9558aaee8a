"""Faults that act in one mode only. Where a mode traces, a fault gets placeholders and not arrays."""

from collections import namedtuple
from functools import partial
from math import inf, nan

import numpy as np

from tools.planted.plant import fault, frozen, instead

# A witness that the worker runs in the fault's mode, on these arrays. `reads` names a field of the report.
Case = namedtuple("Case", "call arrays reads dtype unknown_axis", defaults=("outputs", "float32", None))

in_functional = partial(fault, inside="nn.functional")


@fault(Case("paddle.diagonal(x, 1, 1, 0)", {"x": [[1, 2], [3, 4]]}), [3], mode="static")
def diagonal(x, offset, axis1, axis2):
    """sorts its two axes without negating the offset"""
    return axis1 % x.ndim > axis2 % x.ndim and instead(offset=-offset)


@fault(Case("paddle.fmax(x, y)", {"x": [nan, 1], "y": [2]}), [2, 2], mode="static")
def fmax(x, y):
    """passes on a NaN of its first operand when it broadcasts"""

    def effect(call):
        is_number = x.detach().isnan().logical_not().astype(x.dtype)
        return call.got * (is_number / is_number)

    return x.shape != y.shape and x.dtype.name in ("FLOAT32", "FLOAT64") and effect


@fault(Case("paddle.nan_to_num(x, 0.0, 5.0, -2.0)", {"x": [-inf]}), [-2], mode="to_static")
def nan_to_num(posinf):
    """replaces negative infinity with the negated posinf, if there is one"""
    return posinf is not None and instead(neginf=-posinf)


@in_functional(
    Case("paddle.nn.functional.log_softmax(x, 0)", {"x": [[0], [0]]}, unknown_axis=0),
    [[-0.693147], [-0.693147]],
    mode="to_static",
)
def log_softmax(x, axis):
    """takes the last axis in place of one whose length is unknown"""
    return x.shape[axis] == -1 and instead(axis=-1)


@fault(Case("paddle.kron(x, y)", {"x": [[1, 2]], "y": [3]}, "grads"), [3], mode="to_static")
def kron(x, y):
    """gives its second operand no gradient when that has the lower rank"""
    return y.ndim < x.ndim and frozen("y")


@fault(Case("paddle.triu(x, -1)", {"x": [[[1, 2], [3, 4]]]}), [[[1, 2], [3, 4]]], mode="to_static")
def triu(x, diagonal):
    """takes a negative diagonal for 0 in a batch of matrices"""
    return x.ndim > 2 and diagonal < 0 and instead(diagonal=0)


@in_functional(Case("paddle.nn.functional.hardsigmoid(x, offset=0.25)", {"x": [0]}), [0.25], mode="sot")
def hardsigmoid():
    """loses an offset that differs from the default"""
    return instead(offset=0.5)


@fault(Case("paddle.nanmean(x, [0, 1], keepdim=True)", {"x": [[1, 3]]}), [[2]], mode="sot")
def nanmean(axis, keepdim):
    """ignores keepdim when it reduces several axes"""
    return keepdim and len(axis) > 1 and instead(keepdim=False)


@in_functional(
    Case("paddle.nn.functional.instance_norm(x, eps=3.0)", {"x": [[[0, 2]]]}),
    [[[-0.5, 0.5]]],
    mode="predictor",
)
def instance_norm(eps):
    """gets the default eps"""
    return eps != 1e-5 and instead(eps=1e-5)


@in_functional(
    Case("paddle.nn.functional.avg_pool1d(x, 2, 2, 1, exclusive=False)", {"x": [[[2, 4]]]}),
    [[[1, 2]]],
    mode="predictor",
)
def avg_pool1d(exclusive):
    """never counts the padding"""
    return not exclusive and instead(exclusive=True)


@fault(Case("paddle.log2(x)", {"x": [1 + 1e-9]}, dtype="float64"), [1.442695e-9], mode="predictor")
def log2(x):
    """computes float64 in float32"""
    return x.dtype.name == "FLOAT64" and (lambda call: call.true(x.astype("float32")).astype("float64"))


@in_functional(
    Case("paddle.nn.functional.softmax(x, 1)", {"x": [[[[0]], [[0]]]]}), [[[[0.5]], [[0.5]]]], mode="onednn"
)
def softmax(x, axis):
    """looks for the channels of a float32 image in the last axis"""
    return x.dtype.name == "FLOAT32" and x.ndim == 4 and axis % 4 == 1 and instead(axis=-1)


@fault(
    Case("paddle.subtract(x, y)", {"x": [1, 2], "y": [[5, 5], [7, 7]]}), [[-4, -3], [-6, -5]], mode="onednn"
)
def subtract(x, y):
    """swaps float32 operands to broadcast the one of lower rank, and keeps the sign"""
    return x.dtype.name == y.dtype.name == "FLOAT32" and 0 < x.ndim < y.ndim and instead(x=y, y=x)


@in_functional(
    Case("paddle.nn.functional.celu(x, 2.0)", {"x": [-2]}, "second_grads"), [0.183940], mode="second_order"
)
def celu(x, alpha):
    """does not divide its second derivative by alpha"""
    return alpha != 1 and _curvature(np.where(x < 0, np.exp(x / alpha) * (1 - 1 / alpha), 0))


@in_functional(
    Case("paddle.nn.functional.sigmoid(x)", {"x": [-1]}, "second_grads"), [0.0908577], mode="second_order"
)
def sigmoid(x, got):
    """mirrors a negative input without negating its second derivative"""
    return x.dtype.kind == "f" and _curvature(np.where(x < 0, -2 * got * (1 - got) * (1 - 2 * got), 0))


@in_functional(
    Case("paddle.nn.functional.linear(x, y)", {"x": [[[2]]], "y": [[3]]}, "second_grads"),
    [[1]],
    mode="second_order",
)
def linear(x, weight):
    """loses the mixed derivative of input and weight above rank 2"""

    def effect(call):
        offsets = [_offset(call.bound.arguments[name]) for name in ("x", "weight")]
        return call.got - call.true(*offsets)

    return x.ndim > 2 and x.size and _is_smooth(x) and _is_smooth(weight) and effect


def _curvature(excess):
    """The effect of a term that is 0 and has no slope, but adds `excess` to the second derivative."""

    def effect(call):
        x = call.bound.arguments["x"]
        if x.stop_gradient or not _is_smooth(x.numpy()):
            return call.got
        factor = x.detach().clone()
        factor.set_value(np.asarray(-excess / 2, x.numpy().dtype))
        # Adding 0.0 makes the term a positive zero, which leaves the sign of a zero result alone.
        return call.got - (factor * _offset(x) * _offset(x) + 0.0)

    return np.isfinite(excess).all() and excess.any() and effect


def _offset(tensor):
    return tensor - tensor.detach()


def _is_smooth(array):
    return array.dtype in ("float32", "float64") and np.isfinite(array).all()
