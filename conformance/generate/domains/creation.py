from conformance.generate.draw import Arguments, Draw, domain
from conformance.reference.dtypes import ALL, DType


@domain("to_tensor")
def data(d: Draw) -> Arguments:
    source = d.tensor("data", dtype=d.dtype(among=ALL - {DType.bfloat16}))
    values = source.as_sent
    forms = [values.tolist(), source] if values.size else [source]
    scalars = [2.0, 3, True, 1.5j, 0.1, 2**40 + 1, (1, 2.5), [True, 2], [], [[], []]]
    return {
        "data": d.pick("form", values, *scalars, pivots=forms, invalid=[[[1, 2], [3]], "text", None]),
        "dtype": d.pick("result dtype", None, *map(str, DType), invalid=["no_such_dtype"]),
    }
