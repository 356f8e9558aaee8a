"""The cases of the classes in `reference/nn/pooling.py`."""

from conformance.generate.domains.layers._shared import constructor_arguments, op_arguments, over_its_op
from conformance.generate.draw import Draw, class_domain
from conformance.generate.layer_cases import layer_case
from conformance.generate.objects import ObjectCase

class_domain(
    *(f"nn.{kind}Pool{rank}D" for kind in ("Avg", "Max", "AdaptiveAvg", "AdaptiveMax") for rank in (1, 2, 3)),
    *("nn.LPPool1D", "nn.LPPool2D", "nn.FractionalMaxPool2D", "nn.FractionalMaxPool3D"),
)(over_its_op)


@class_domain("nn.MaxUnPool1D", "nn.MaxUnPool2D", "nn.MaxUnPool3D")
def unpooling(d: Draw) -> ObjectCase:
    """The constructor takes an output size, and so does `forward`."""
    given = op_arguments(d)
    arguments = constructor_arguments(d, given)
    options = {"output_size": arguments.pop("output_size")} if d.pick("size at the call", False, True) else {}
    return layer_case(d, arguments, {"x": given["x"], "indices": given["indices"]}, options)
