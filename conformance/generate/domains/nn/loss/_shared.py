"""Choices that several domains of `nn.loss` share."""

from collections.abc import Sequence

import numpy as np

from conformance.generate.case import Input
from conformance.generate.draw import Arguments, Draw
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
