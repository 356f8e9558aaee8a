from conformance.reference.registry import moving
from conformance.reference.tensor import Tensor, result


@moving()
def clone(x: Tensor) -> Tensor:
    copy = result(x.array, x.dtype, (x, lambda g: g))
    copy.place = x.place
    return copy


@moving(module=None)
def detach(x: Tensor) -> Tensor:
    alias = Tensor(x.array, x.dtype)
    alias.storage, alias.place = x.storage, x.place
    return alias
