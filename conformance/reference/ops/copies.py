from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result


@op(signed_zeros=True, complex_specials=True)
def clone(x: Tensor) -> Tensor:
    return result(x.array, x.dtype, (x, lambda g: g))


@op(module=None, signed_zeros=True, complex_specials=True)
def detach(x: Tensor) -> Tensor:
    return Tensor(x.array, x.dtype)
