"""The inputs of the ops in `reference/ops/math/trigonometry.py`."""

from conformance.generate.domains._shared import any_values
from conformance.generate.domains.math._shared import real_operands, within_one
from conformance.generate.draw import Arguments, Draw, domain

domain("atan2", "hypot")(real_operands)
domain("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "asinh", "sinc", "rad2deg", "deg2rad")(any_values)
domain("asin", "acos", "atanh")(within_one)


@domain("stanh")
def stanh(d: Draw) -> Arguments:
    a, b = d.pick(
        "scales", (0.67, 1.7159), (-2.0, 0.5), (0.0, 1.0), (1.0, 0.0), (0.1, -3.0), pair_with=[(0.5, 2.0)]
    )
    return any_values(d) | {"scale_a": a, "scale_b": b}


@domain("acosh")
def acosh(d: Draw) -> Arguments:
    return {"x": d.tensor(span=(1.0, 4.0))}
