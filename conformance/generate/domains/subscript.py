from itertools import product
from typing import Any

import numpy as np

from conformance.generate.case import Input, mapped
from conformance.generate.domains.indexing import few_dtypes, mask, spans, step
from conformance.generate.domains.joining import length_of
from conformance.generate.domains.shape import cargo
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import DType

_ALL = slice(None)


def _slice(d: Draw, shape: Shape) -> Any:
    """The direction comes with the bounds, so that the grid pairs each bound, either way, with each pivot."""
    stride, length = step(d), length_of(shape, 0)
    start, end, stride = d.pick("bounds", *spans(d, length, stride), *spans(d, length, -stride))
    own = None if stride == 1 else stride
    others = [slice(None, end, own), slice(start, None, own), slice(None, None, own)]
    tensors = slice(d.integers(start), d.integers(end), own)
    return d.pick("ends", slice(start, end, own), *others, tensors, invalid=[slice(0.5, None)])


def _number(d: Draw, shape: Shape) -> Any:
    length = length_of(shape, 0)
    others = [0, -1, -length, d.integers(length - 1), d.integers(-1, DType.int32), length, -length - 1]
    return d.pick("number", length - 1, *others, d.integers(length), 0.5)


def _positions(d: Draw, shape: Shape) -> Any:
    length = length_of(shape, 0)
    size = d.pick("shape of index", (d.vary(2, 1, 6),), (1,), (0,), (2, 2))
    index = d.index("index", length, size, negative=True)
    outside = [d.integers([0, past]) for past in (length, -length - 1)]
    return d.pick("form of index", index, index.values.tolist(), index.values, *outside, [length])


def _mask(d: Draw, shape: Shape) -> Any:
    longer = (length_of(shape, 0) + 1,)
    chosen = mask(d, d.pick("shape of mask", shape[:1], shape, shape[:2], (), longer, (1,)))
    return d.pick("form of mask", chosen, chosen.values.tolist())


def _index(d: Draw, shape: Shape) -> Any:
    """One item with its boundaries, in each place and each company."""
    ordinary, *pivots = product((_slice, _number, _positions, _mask), (False, len(shape) > 1))
    kind, last = d.pick("kind", ordinary, pivots=pivots)
    item = kind(d, shape[-1:] if last else shape)
    own = (..., item) if last else (item,)
    others = [(None, *own), (*own, None), (*own, ...), (0, *own), (slice(None, None, -1), *own), ([0], *own)]
    others += [(*own, -1), (*own, slice(1, None)), (*own, [0]), (*own, _ALL, [0]), (*own, None, [0])]
    alone = [(), ..., None, True, False, (0,) * len(shape), (0,) * (len(shape) + 1), (..., None)]
    index = d.pick("company", own, *others, invalid=[*alone, (..., 0, ...), ([0, 1], [0, 1, 0])])
    return index[0] if isinstance(index, tuple) and len(index) == 1 else index


@domain("Tensor.__getitem__")
def reading(d: Draw) -> Arguments:
    x = cargo(d, dtype=few_dtypes(d), shape=_shape(d))
    return {"x": x, "index": _index(d, x.shape)}


@domain("Tensor.__setitem__")
def writing(d: Draw) -> Arguments:
    x = d.plain("x", dtype=few_dtypes(d), shape=_shape(d))
    index = _index(d, x.shape)
    return {"x": x, "index": index, "value": _value(d, _selected(x, index), x.dtype)}


def _shape(d: Draw) -> Shape:
    """Rows enough for a step to matter."""
    return d.shape() if d.pick("any shape", False, pivots=[True]) else (4, 3)


def _selected(x: Input, index: Any) -> Shape:
    try:
        return np.shape(x.values[mapped(index, lambda tensor: tensor.values)])  # type: ignore[arg-type,return-value]
    except (IndexError, TypeError, ValueError):
        return ()


def _value(d: Draw, shape: Shape, dtype: DType) -> Any:
    whole = d.plain("value", shape, dtype)
    shapes = [(), (1,), shape[-1:], (*shape[:-1], 1), (1, *shape), (2, *shape), tuple(n + 1 for n in shape)]
    others: list[Any] = [d.plain("value", other, dtype) for other in shapes]
    others += [d.plain("value", shape, other) for other in (DType.float64, DType.int32)]
    others += [whole.as_sent, 0.1, -0.0, True, np.inf, np.nan, 2**53 + 1, 1.5j]
    return d.pick("value", whole, *others, pivots=[7])
