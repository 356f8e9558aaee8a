import numpy as np

from conformance.generate.draw import Arguments, Draw, domain
from conformance.reference.dtypes import DType


@domain("broadcast_to")
def target_shape(d: Draw) -> Arguments:
    dtype = d.dtype()
    own, other = d.shapes()
    try:
        target = [2, *np.broadcast_shapes(own, other)] if own == other else [*np.broadcast_shapes(own, other)]
    except ValueError:
        target = list(other)
    new = len(target) - len(own)
    kept = [-1 if at >= new and own[at - new] == length else length for at, length in enumerate(target)]
    forms = [tuple(target), kept, list(own), d.integers(target, DType.int32)]
    forms += [[d.integers([length], DType.int32) for length in target]]
    invalid = [[-1, *target], [-2, *target], target[-1:]]
    return {"x": d.tensor("x", own, dtype), "shape": d.pick("form", target, *forms, invalid=invalid)}


@domain("broadcast_tensors")
def tensor_list(d: Draw) -> Arguments:
    dtype = d.dtype()
    a, b = d.shapes()
    x, y = d.tensor("x", a, dtype), d.plain("y", b, dtype)
    three = [x, y, d.plain("z", (2, *[1] * min(len(a), 4)), dtype)]
    invalid = [[], [x, d.plain("y", b, DType.int32)]]
    return {"input": d.pick("list", [x, y], (x, y), [x], pivots=[three], invalid=invalid)}
