"""Choices that several domains of `nn.loss` share."""

from collections.abc import Sequence

import numpy as np

from conformance.generate.draw import Arguments, Draw
from conformance.generate.inputs import Input, Values
from conformance.generate.shapes import LONG, Shape
from conformance.generate.values import SIGNED, Span, cast, near
from conformance.reference.dtypes import DType


def loss_reduction(d: Draw, *more: str, pair_with: Sequence[str] = ("none",)) -> Arguments:
    others = [name for name in ("none", "sum", *more) if name not in pair_with]
    return {"reduction": d.pick("reduction", "mean", *others, pair_with=pair_with, invalid=["average"])}


def predictions(d: Draw, span: Span = SIGNED) -> Input:
    dtype = d.dtype(pair_with=[DType.float64])
    return d.tensor("input", d.shape(max_rank=4, pair_with=[(2, LONG)]), dtype, span)


def label_shape(d: Draw, x: Input) -> Shape:
    wrong = [x.shape[1:], x.shape[::-1], (*x.shape[:-1], 1), (0, *x.shape[1:])]
    return d.pick("shape of label", x.shape, invalid=wrong)


def cycled_tensor(elements: Sequence[float], shape: Shape, dtype: DType) -> Input:
    return Input(cast(np.resize(elements, shape), dtype))


def regression_targets(d: Draw, x: Input) -> Input:
    plain = d.plain("label", label_shape(d, x), x.dtype)
    close = Input(near(x.values, x.shape, x.dtype))
    other = d.plain("label", x.shape, DType.float64)
    return d.pick(
        "label", plain, cycled_tensor([0, 1, -1], x.shape, x.dtype), pair_with=[close], invalid=[other]
    )


def sequence_lengths(d: Draw, name: str, n: int, longest: int, dtypes: Sequence[DType]) -> Input:
    full, last = np.full(n, longest), np.arange(n) == n - 1
    lengths = d.pick(
        name,
        full,
        np.maximum(full - 1, 0),
        np.where(last, 0, full),
        np.zeros(n),
        pair_with=[np.where(last, (longest + 1) // 2, full)],
        invalid=[
            *(np.where(last, length, full) for length in (longest + 1, -1)),
            full[1:],
            np.full(n + 1, longest),
        ],
    )
    others = [dtype for dtype in (DType.int32, DType.int64) if dtype not in dtypes]
    return Input(cast(lengths, d.pick(f"dtype of {name}", *dtypes, invalid=others)))


def sequence_labels(d: Draw, used: Values, classes: int, blank: int) -> Input:
    others = np.array([label for label in range(max(classes, 2)) if label != blank])
    mixed = d.rng("labels").choice(others, used.shape)
    first = np.arange(used.shape[1]) == 0
    labels = d.pick(
        "labels",
        np.resize(others, used.shape),
        mixed,
        np.full(used.shape, others[-1]),
        np.where(used, mixed, blank),
        np.where(used, mixed, -1),
        invalid=[
            *(np.where(first, stray, mixed) for stray in (blank, classes, -1, 2**30)),
            mixed[1:],
            mixed.ravel(),
        ],
    )
    return Input(cast(labels, d.pick("dtype of labels", DType.int32, invalid=[DType.int64])))
