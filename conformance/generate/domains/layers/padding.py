"""The cases of the classes in `reference/nn/padding.py`."""

from conformance.generate import images
from conformance.generate.draw import Draw, class_domain
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import ObjectCase
from conformance.reference.dtypes import DType
from conformance.reference.helpers.windows import formats

_KINDS = ("", "Constant", "Zero", "Reflection", "Replication", "Circular")


@class_domain(*(f"nn.{kind}Pad{rank}D" for kind in _KINDS for rank in (1, 2, 3)))
def padding(d: Draw) -> ObjectCase:
    """The op's domain chooses the rank and the mode, which most of these layers fix."""
    rank, last = images.rank_of(d), d.pick("channels last", False, True)
    lengths = (3, 3, 4)[-rank:]
    x = d.plain("x", (1, *lengths, 2) if last else (1, 2, *lengths), layer_dtype(d))
    sides = [1, 2, 0, 1, 2, 0][: 2 * rank]
    arguments = {
        "padding": d.pick("padding", sides, 1, tuple(sides[::-1]), d.integers(sides, DType.int32)),
        "data_format": formats(rank)[last],
    }
    if "mode" in d.op.signature.parameters:
        arguments["mode"] = d.pick("mode", "constant", "reflect", "replicate", "circular")
    if "value" in d.op.signature.parameters:
        arguments["value"] = d.pick("value", 2.5, 0.0)
    return layer_case(d, arguments, {"x": x})
