from conformance.generate.draw import Arguments, Draw, domain


@domain("is_complex", "is_floating_point", "is_integer", "shape")
def any_dtype_and_shape(d: Draw) -> Arguments:
    (name,) = d.op.signature.parameters
    dtype = d.dtype(pivots=[])
    return {name: d.plain("x", d.shape(pivots=[]), dtype)}


@domain("is_tensor")
def any_object(d: Draw) -> Arguments:
    x = any_dtype_and_shape(d)["x"]
    return {"x": d.pick("object", x, [x], x.as_sent, "text", None)}


@domain("tolist")
def elements(d: Draw) -> Arguments:
    dtype = d.dtype()
    return {"x": d.tensor("x", d.pick("shape", (2, 3), (), (1,), (5,), (2, 1, 3), (0,), (2, 0)), dtype)}


@domain("broadcast_shape")
def two_shapes(d: Draw) -> Arguments:
    form = d.pick("form", list, pivots=[tuple])
    return dict(zip(("x_shape", "y_shape"), map(form, d.shapes()), strict=True))


@domain("broadcast_shapes")
def many_shapes(d: Draw) -> Arguments:
    left, right = map(list, d.shapes())
    more = ([1], left, [3, *[1] * max(len(left), len(right))], right)
    return {"shapes": d.pick("count", (left, right), (left,), pivots=[more])}
