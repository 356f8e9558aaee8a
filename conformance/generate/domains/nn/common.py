"""The inputs of the ops in `reference/ops/nn/common.py`."""

from math import inf
from typing import Any

import numpy as np

from conformance.generate import images
from conformance.generate.domains.nn._shared import UNIT, functional, vector_batches
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.images import FEW_BOUNDARIES, operand, replaced
from conformance.generate.inputs import Input
from conformance.generate.long_sums import OF_TWO_MATRICES, WIDE, LongSum
from conformance.generate.shapes import LONG, Shape, off_by_one
from conformance.generate.values import cast
from conformance.reference.dtypes import FLOATS, DType
from conformance.reference.helpers.windows import formats


@domain("nn.functional.linear", long_sums=OF_TWO_MATRICES)
def linear(d: Draw) -> Arguments:
    rows, features, outputs = _layer_lengths(d, 2, 3, 4)
    batch = d.pick("batch", (rows,), (), (2, 1, rows), (0, rows), pair_with=[(3, rows)])
    x = operand(d, "x", (*batch, features), d.dtype())
    return {"x": x} | _parameters(d, (features, outputs), (outputs,), x.dtype)


@domain("nn.functional.bilinear")
def bilinear(d: Draw) -> Arguments:
    rows, first, second, outputs = _layer_lengths(d, 2, 3, 4, 5)
    x1 = operand(d, "x1", (rows, first), d.dtype())
    shape = d.pick("shape of x2", (rows, second), invalid=[(rows + 1, second), (1, second), (second,)])
    x2 = operand(d, "x2", shape, x1.dtype)
    return {"x1": x1, "x2": x2} | _parameters(d, (outputs, first, second), (1, outputs), x1.dtype)


@domain("nn.functional.embedding")
def embedding(d: Draw) -> Arguments:
    rows, width = d.pick(
        "table", (d.length(4, 2, 9), d.length(3)), (1, 3), (4, 1), (LONG, 2), (4, LONG), (4, 0), (0, 3)
    )
    shape = d.pick("shape of weight", (rows, width), invalid=[(rows,), (rows, width, 2)])
    options: list[Arguments] = [
        {"max_norm": 100.0},
        {"max_norm": 1.0, "norm_type": 1.0},
        {"scale_grad_by_freq": True},
    ]
    return {
        "x": _ids(d, rows, past=(2**30,)),
        "weight": operand(
            d, "weight", shape, d.dtype("dtype of weight", FLOATS, pair_with=()), FEW_BOUNDARIES
        ),
        "padding_idx": d.pick(
            "padding_idx", None, 0, -rows, pair_with=[1, -1], invalid=[rows, -rows - 1, -rows - 2]
        ),
        **d.pick("options", {}, *options),
    }


@domain("nn.functional.one_hot")
def one_hot(d: Draw) -> Arguments:
    count = d.pick("classes", d.length(4, 2, 9), 2, pair_with=[1, 19])
    forms = [count + 3, d.integers(count, DType.int32)]
    return {
        "x": _ids(d, count),
        "num_classes": d.pick("num_classes", count, *forms, pair_with=[-1], invalid=[0, -2]),
    }


@functional("label_smooth")
def label_smooth(d: Draw) -> Arguments:
    dtype = d.dtype()
    label = d.tensor("label", d.shape(min_rank=1), dtype, UNIT)
    classes = (1, *label.shape)[-1]
    shape = d.pick(
        "prior", None, (classes,), pair_with=[(1, classes)], invalid=[(1, classes + 1), (1, classes - 1)]
    )
    return {
        "label": label,
        "prior_dist": shape and d.plain("prior", shape, dtype, UNIT),
        "epsilon": d.pick("epsilon", 0.25, 0.1, 0.0, 1.0, invalid=[-0.5, 1.5]),
    }


@domain("nn.functional.sequence_mask")
def sequence_mask(d: Draw) -> Arguments:
    longest = d.pick("longest", d.length(4, 2, 9), 1, pair_with=[19])
    lengths: list[Any] = [longest, longest - 1, d.integers([longest + 1], DType.int32)]
    dtypes = ["bool", "int8", "int32", "float32", "float64"]
    return {
        "x": _ids(d, longest + 1),
        "maxlen": d.pick("maxlen", None, *lengths, pair_with=[longest + 2], invalid=[0, -1]),
        "dtype": d.pick("result dtype", "int64", *dtypes, invalid=["uint8", "float16", "complex64"]),
    }


@functional("gather_tree")
def gather_tree(d: Draw) -> Arguments:
    dtype = d.dtype()
    steps, n, width = d.length(4, 1, 6), d.length(2, 1, 4), d.length(3, 1, 5)
    edges = [(1, n, width), (steps, 1, width), (steps, n, 1), (1, 1, 1), (LONG, 1, 2), (2, 1, LONG)]
    edges += [(0, n, width), (steps, 0, width), (steps, n, 0)]
    shape = d.pick("shape", (steps, n, width), *edges, invalid=[(), (steps, width), (steps, n, width, 2)])
    steps, width = (shape[0], shape[-1]) if shape else (1, 1)
    links = d.rng("parents").integers(max(width, 1), size=shape)
    at_the_end = np.arange(links.size).reshape(shape) == links.size - 1
    invalid = [np.where(at_the_end, stray, links) for stray in (width, -1, 2**30)]
    invalid += [np.resize(links, unfit) for unfit in (shape[1:], (steps + 1, *shape[1:]), (1, *shape[1:]))]
    links = d.pick("parents", links, np.zeros(shape), np.full(shape, width - 1), invalid=invalid)
    own = d.pick("dtype of parents", dtype, invalid=[DType.int32, DType.float32])
    return {"ids": d.tensor("ids", shape, dtype), "parents": Input(cast(links, own))}


@domain("nn.functional.pad")
def pad(d: Draw) -> Arguments:
    mode = d.pick(
        "mode of padding", "constant", pair_with=["reflect", "replicate", "circular"], invalid=["mirror"]
    )
    rank, last = d.pick("layout", (2, False), (2, True), (1, False), (1, True), (3, False), (3, True))
    value = d.pick("value", 0.0, 2, 0.1, -np.inf, np.nan, 2**24 + 1) if mode == "constant" else 0.0
    if mode == "constant" and d.flag("any rank"):
        x = images.operand(d, "x", d.shape(pair_with=()), d.dtype(pair_with=()))
        every = [1, 2, 0, 1, 1, 0] * 2
        sides = d.pick(
            "sides", every[: 2 * x.ndim], every[:2], (0, 0), invalid=[every[:3], every[: 2 * x.ndim + 2]]
        )
        return {"x": x, "pad": sides, "value": value, "pad_from_left_axis": d.pick("order", True, False)}
    lengths = images.spatial_lengths(d, (2, 3, 4)[-rank:])
    return {
        "x": images.images(
            d,
            d.pick("channels", 2, 1, 0),
            lengths,
            last,
            d.dtype(pair_with=[DType.float64] if mode == "constant" else []),
        ),
        "pad": _sides(d, lengths),
        "mode": mode,
        "value": value,
        "data_format": d.pick(
            "data format", formats(rank)[last] if last or rank != 2 else None, invalid=["CHWN"]
        ),
    }


@domain("nn.functional.zeropad2d")
def zeropad2d(d: Draw) -> Arguments:
    last, lengths = images.is_channels_last(d), images.spatial_lengths(d, (3, 4))
    x = images.images(d, d.pick("channels", 2, 0, 5, pair_with=[1, 3]), lengths, last, d.dtype())
    return {"x": x, "padding": _sides(d, lengths, 1)} | images.format_argument(d, 2, last)


@functional("cosine_similarity", long_sums=[LongSum(WIDE, WIDE)])
def cosine_similarity(d: Draw) -> Arguments:
    given = vector_batches(d, "x1", "x2")
    return given | {"axis": d.axis(given["x1"].ndim), "eps": d.pick("eps", 1e-8, 1e-3)}


@functional("pairwise_distance")
def pairwise_distance(d: Draw) -> Arguments:
    return vector_batches(d, "x", "y") | {
        "p": d.pick("p", 2.0, 3, 0.5, 0, -1.0, inf, -inf, pair_with=[1.0]),
        "epsilon": d.pick("epsilon", 1e-6, 0.0, 0.25),
        "keepdim": d.pick("keepdim", False, True),
    }


def _layer_lengths(d: Draw, *ordinary: int) -> Shape:
    lengths = tuple(d.length(length, 1, 6) for length in ordinary)
    edges = [replaced(lengths, axis, edge) for axis in range(len(lengths)) for edge in (0, 1, LONG)]
    return d.pick("lengths", lengths, *edges, pair_with=[(3,) * len(lengths)])


def _parameters(d: Draw, weight: Shape, bias: Shape, dtype: DType) -> Arguments:
    weight = d.pick(
        "shape of weight", weight, invalid=[*off_by_one(weight), weight[1:], weight[:1], (2, *weight)]
    )
    other = d.pick("dtype of weight", dtype, invalid=[DType.float64])
    unfit = [d.plain("bias", shape, dtype) for shape in (*off_by_one(bias), (), (1,), (0,), (1, *bias))]
    return {
        "weight": operand(d, "weight", weight, other, FEW_BOUNDARIES),
        "bias": d.pick("bias", None, pair_with=[d.plain("bias", bias, dtype)], invalid=unfit),
    }


def _ids(d: Draw, count: int, past: tuple[int, ...] = ()) -> Input:
    shape = d.shape(max_rank=4, pair_with=[(5,), (2, 3, 4)])
    size = int(np.prod(shape))
    spread = np.resize(d.rng("x").permutation(max(count, 1)), size)
    invalid = [np.where(np.arange(size) == 0, stray, spread) for stray in (count, -1, -count - 1, *past)]
    ids = d.pick(
        "ids", spread, np.zeros(size), np.full(size, count - 1), pair_with=[spread // 2], invalid=invalid
    )
    pair_with = [] if "weight" in d.op.signature.parameters else [DType.int32]
    return Input(cast(ids, d.dtype(pair_with=pair_with)).reshape(shape))


def _sides(d: Draw, lengths: Shape, *others: Any) -> Any:
    """Two paddings for each of the axes, last axis first."""
    usual = [d.vary(width, 0, 2) for width in (1, 2, 0, 1, 1, 0)][: 2 * len(lengths)]
    widest = [[max(n + more, 0) for n in lengths[::-1] for _ in "ab"] for more in (-1, 0, 1)]
    forms = [tuple(usual), [0] * len(usual), *widest[:2], d.integers(usual, DType.int32), *others]
    invalid = [widest[2], [-1, *usual[1:]], [-9] * len(usual), usual[1:], [1] * (len(usual) + 6), []]
    return d.pick("pad", usual, *forms, invalid=invalid)
