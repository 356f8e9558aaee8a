from conformance.generate.draw import Arguments, Draw, domain
from conformance.reference.dtypes import ALL, DType


@domain("from_numpy")
def array(d: Draw) -> Arguments:
    """That the memory is shared is left to the scenarios."""
    source = d.tensor("ndarray", dtype=d.dtype(among=ALL - {DType.bfloat16}))
    return {"ndarray": d.pick("form", source.as_sent, invalid=[[1.0, 2.0], 2.0, None, source])}
