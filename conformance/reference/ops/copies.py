from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result


@op(signed_zeros=True, complex_specials=True)
def clone(x: Tensor) -> Tensor:
    copy = result(x.array, x.dtype, (x, lambda g: g))
    copy.place = x.place
    return copy


@op(module=None, signed_zeros=True, complex_specials=True)
def detach(x: Tensor) -> Tensor:
    alias = Tensor(x.array, x.dtype)
    alias.storage, alias.place = x.storage, x.place
    return alias
