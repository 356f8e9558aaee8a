"""The inputs of the ops in `reference/ops/creation/from_data.py`."""

from conformance.generate.domains._shared import any_values
from conformance.generate.draw import Arguments, Draw, domain
from conformance.reference.dtypes import ALL, DType

_IN_NUMPY = [dtype for dtype in DType if dtype not in (DType.float32, DType.bfloat16)]
domain("clone", "Tensor.detach")(any_values)


@domain("to_tensor")
def to_tensor(d: Draw) -> Arguments:
    kinds = [(dtype, shape) for dtype in DType for shape in ((), (1, 2))]
    if kind := d.pick("list of tensors", None, *kinds):
        dtype, shape = kind
        return {"data": [d.plain(name, shape, dtype) for name in ("first", "second")]}
    source = d.tensor("data", dtype=d.dtype(among=ALL - {DType.bfloat16}))
    values = source.as_sent
    forms = [values.tolist(), source] if values.size else [source]
    scalars = [2.0, 3, True, 1.5j, 0.1, 2**40 + 1, (1, 2.5), [True, 2], [], [[], []]]
    return {
        "data": d.pick("form", values, *scalars, pair_with=forms, invalid=[[[1, 2], [3]], "text", None]),
        "dtype": d.pick("result dtype", None, *map(str, DType), invalid=["no_such_dtype"]),
    }


@domain("as_tensor")
def as_tensor(d: Draw) -> Arguments:
    """It is another front for to_tensor, whose domain has the boundary values."""
    source = d.plain("data", d.shape(pair_with=[]), d.pick("dtype", DType.float32, *_IN_NUMPY))
    return {
        "data": d.pick("form", source.as_sent, 0.1, 3, True, pair_with=[source.as_sent.tolist(), source]),
        "dtype": d.pick("result dtype", None, *map(str, DType), invalid=["no_such_dtype"]),
    }


@domain("from_numpy")
def from_numpy(d: Draw) -> Arguments:
    """That the memory is shared is left to the scenarios."""
    source = d.tensor("ndarray", dtype=d.dtype(among=ALL - {DType.bfloat16}))
    return {"ndarray": d.pick("form", source.as_sent, invalid=[[1.0, 2.0], 2.0, None, source])}


@domain("assign")
def assign(d: Draw) -> Arguments:
    x = d.tensor()
    return {
        "x": d.pick("form", x, x.as_sent.tolist(), 3, 2**40 + 1, True, 2.5, (1, 2), pair_with=[x.as_sent])
    }
