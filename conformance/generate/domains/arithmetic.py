from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.values import POSITIVE


@domain("multiply", "mod")
def binary(d: Draw) -> Arguments:
    return d.operands()


@domain("add", "subtract")
def with_alpha(d: Draw) -> Arguments:
    return d.operands() | {"alpha": d.pick("alpha", 1, 2, -0.5, 0)}


@domain("divide")
def quotient(d: Draw) -> Arguments:
    return d.operands() | {"rounding_mode": d.pick("rounding", None, "floor", "trunc", invalid=["ceil"])}


@domain("floor_divide")
def floored(d: Draw) -> Arguments:
    return d.operands(scalar_y=True)


@domain("pow")
def power(d: Draw) -> Arguments:
    return d.operands(POSITIVE, scalar_y=True)
