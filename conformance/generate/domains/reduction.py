from conformance.generate.draw import Arguments, Draw, domain


@domain("max")
def reduction(d: Draw) -> Arguments:
    x = d.tensor()
    return {"x": x, "axis": d.axes(x.ndim), "keepdim": d.flag("keepdim")}


@domain("sum")
def with_dtype(d: Draw) -> Arguments:
    return reduction(d) | {"dtype": d.pick("result dtype", None, "float32", "float64", "int32", "int64")}
