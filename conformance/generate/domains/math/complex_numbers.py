"""The inputs of the ops in `reference/ops/math/complex_numbers.py`."""

from conformance.generate.domains._shared import any_values
from conformance.generate.domains.math._shared import dtype_and_shapes
from conformance.generate.draw import Arguments, Draw, domain
from conformance.reference.dtypes import DType

domain("conj", "real", "imag", "angle", "isreal", "as_real")(any_values)


@domain("complex", "polar")
def two_parts(d: Draw) -> Arguments:
    dtype, left, right = dtype_and_shapes(d)
    other = d.pick("second dtype", dtype, invalid=[DType.float64, DType.int64])
    first, second = d.op.signature.parameters
    return {first: d.tensor(first, left, dtype), second: d.tensor(second, right, other)}


@domain("as_complex")
def as_complex(d: Draw) -> Arguments:
    dtype, shape = d.dtype(), d.shape(max_rank=5)
    invalid = [(), (3,), (2, 1), (2, 0), (2, 4)]
    return {"x": d.tensor("x", d.pick("last axis", (*shape, 2), invalid=invalid), dtype)}
