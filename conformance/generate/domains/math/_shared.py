"""Choices that several domains of `math` share."""

from collections.abc import Collection

from conformance.generate.draw import Arguments, Draw
from conformance.generate.shapes import LONG, Shape
from conformance.generate.values import POSITIVE
from conformance.reference.dtypes import DType


def dtype_and_shapes(d: Draw, pair_with: Collection[DType] = ()) -> tuple[DType, Shape, Shape]:
    """A dtype and two shapes. One paired option stands for both broadcasting and a long axis, to keep the grid small."""
    return d.dtype(pair_with=pair_with), *d.shapes(pair_with=[((LONG,), (2, LONG))])


def real_operands(d: Draw) -> Arguments:
    dtype, x_shape, y_shape = dtype_and_shapes(d)
    other = DType.float64 if dtype is DType.float32 else DType.int32
    y_dtype = d.pick("dtype of y", dtype, invalid=[other, DType.complex64])
    return {"x": d.tensor("x", x_shape, dtype), "y": d.tensor("y", y_shape, y_dtype)}


def positive_values(d: Draw) -> Arguments:
    return {"x": d.tensor(span=POSITIVE)}


def within_one(d: Draw) -> Arguments:
    return {"x": d.tensor(span=(-1.0, 1.0))}
