from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.long_sums import IN_THE_GRADIENT_OF_Y
from conformance.generate.values import POSITIVE


@domain("multiply", long_sums=IN_THE_GRADIENT_OF_Y)
@domain("mod")
def binary(d: Draw) -> Arguments:
    return d.operands()


@domain("add", long_sums=IN_THE_GRADIENT_OF_Y)
@domain("subtract")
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
