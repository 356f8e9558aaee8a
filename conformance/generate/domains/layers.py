from typing import Any

import numpy as np

from conformance.generate.case import Input
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.images import FEW_BOUNDARIES, operand, replaced
from conformance.generate.long_sums import (
    OF_TWO_MATRICES,
)
from conformance.generate.shapes import LONG, Shape, off_by_one
from conformance.generate.values import held
from conformance.reference.dtypes import FLOATS, DType


def _lengths(d: Draw, *ordinary: int) -> Shape:
    lengths = tuple(d.vary(length, 1, 6) for length in ordinary)
    edges = [replaced(lengths, axis, edge) for axis in range(len(lengths)) for edge in (0, 1, LONG)]
    return d.pick("lengths", lengths, *edges, pivots=[(3,) * len(lengths)])


def _parameters(d: Draw, weight: Shape, bias: Shape, dtype: DType) -> Arguments:
    weight = d.pick(
        "shape of weight", weight, invalid=[*off_by_one(weight), weight[1:], weight[:1], (2, *weight)]
    )
    other = d.pick("dtype of weight", dtype, invalid=[DType.float64])
    unfit = [d.plain("bias", shape, dtype) for shape in (*off_by_one(bias), (), (1,), (0,), (1, *bias))]
    return {
        "weight": operand(d, "weight", weight, other, FEW_BOUNDARIES),
        "bias": d.pick("bias", None, pivots=[d.plain("bias", bias, dtype)], invalid=unfit),
    }


@domain("nn.functional.linear", long_sums=OF_TWO_MATRICES)
def linear(d: Draw) -> Arguments:
    rows, features, outputs = _lengths(d, 2, 3, 4)
    batch = d.pick("batch", (rows,), (), (2, 1, rows), (0, rows), pivots=[(3, rows)])
    x = operand(d, "x", (*batch, features), d.dtype())
    return {"x": x} | _parameters(d, (features, outputs), (outputs,), x.dtype)


@domain("nn.functional.bilinear")
def bilinear(d: Draw) -> Arguments:
    rows, first, second, outputs = _lengths(d, 2, 3, 4, 5)
    x1 = operand(d, "x1", (rows, first), d.dtype())
    shape = d.pick("shape of x2", (rows, second), invalid=[(rows + 1, second), (1, second), (second,)])
    x2 = operand(d, "x2", shape, x1.dtype)
    return {"x1": x1, "x2": x2} | _parameters(d, (outputs, first, second), (1, outputs), x1.dtype)


def _ids(d: Draw, count: int, past: tuple[int, ...] = ()) -> Input:
    shape = d.shape(max_rank=4, pivots=[(5,), (2, 3, 4)])
    size = int(np.prod(shape))
    spread = np.resize(d.rng("x").permutation(max(count, 1)), size)
    invalid = [np.where(np.arange(size) == 0, stray, spread) for stray in (count, -1, -count - 1, *past)]
    ids = d.pick(
        "ids", spread, np.zeros(size), np.full(size, count - 1), pivots=[spread // 2], invalid=invalid
    )
    pivots = [] if "weight" in d.op.signature.parameters else [DType.int32]
    return Input(held(ids, d.dtype(pivots=pivots)).reshape(shape))


@domain("nn.functional.embedding")
def embedding(d: Draw) -> Arguments:
    rows, width = d.pick("table", (d.vary(4, 2, 9), 3), (1, 3), (4, 1), (LONG, 2), (4, LONG), (4, 0), (0, 3))
    shape = d.pick("shape of weight", (rows, width), invalid=[(rows,), (rows, width, 2)])
    options: list[Arguments] = [
        {"max_norm": 100.0},
        {"max_norm": 1.0, "norm_type": 1.0},
        {"scale_grad_by_freq": True},
    ]
    return {
        "x": _ids(d, rows, past=(2**30,)),
        "weight": operand(d, "weight", shape, d.dtype("dtype of weight", FLOATS, pivots=()), FEW_BOUNDARIES),
        "padding_idx": d.pick(
            "padding_idx", None, 0, -rows, pivots=[1, -1], invalid=[rows, -rows - 1, -rows - 2]
        ),
        **d.pick("options", {}, *options),
    }


@domain("nn.functional.one_hot")
def one_hot(d: Draw) -> Arguments:
    count = d.pick("classes", d.vary(4, 2, 9), 2, pivots=[1, 19])
    forms = [count + 3, d.integers(count, DType.int32)]
    return {
        "x": _ids(d, count),
        "num_classes": d.pick("num_classes", count, *forms, pivots=[-1], invalid=[0, -2]),
    }


@domain("nn.functional.sequence_mask")
def sequence_mask(d: Draw) -> Arguments:
    longest = d.pick("longest", d.vary(4, 2, 9), 1, pivots=[19])
    lengths: list[Any] = [longest, longest - 1, d.integers([longest + 1], DType.int32)]
    dtypes = ["bool", "int8", "int32", "float32", "float64"]
    return {
        "x": _ids(d, longest + 1),
        "maxlen": d.pick("maxlen", None, *lengths, pivots=[longest + 2], invalid=[0, -1]),
        "dtype": d.pick("result dtype", "int64", *dtypes, invalid=["uint8", "float16", "complex64"]),
    }
