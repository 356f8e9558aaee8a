"""The inputs of the ops in `reference/ops/attribute.py`."""

from conformance.generate.draw import Arguments, Draw, domain


@domain("is_tensor")
def is_tensor(d: Draw) -> Arguments:
    x = any_dtype_and_shape(d)["x"]
    return {"x": d.pick("object", x, [x], x.as_sent, "text", None)}


@domain("is_complex", "is_floating_point", "is_integer", "shape")
def any_dtype_and_shape(d: Draw) -> Arguments:
    (name,) = d.op.signature.parameters
    dtype = d.dtype(pair_with=[])
    return {name: d.plain("x", d.shape(pair_with=[]), dtype)}


@domain("rank", "numel", "is_empty")
def any_named_tensor(d: Draw) -> Arguments:
    name = next(iter(d.op.signature.parameters))
    return {name: d.plain(name, dtype=d.dtype(), shape=d.shape())}


@domain("broadcast_shape")
def broadcast_shape(d: Draw) -> Arguments:
    container = d.pick("form", list, pair_with=[tuple])
    return dict(zip(("x_shape", "y_shape"), map(container, d.shapes()), strict=True))


@domain("broadcast_shapes")
def broadcast_shapes(d: Draw) -> Arguments:
    left, right = map(list, d.shapes())
    more = ([1], left, [3, *[1] * max(len(left), len(right))], right)
    return {"shapes": d.pick("count", (left, right), (left,), pair_with=[more])}
