"""The cases of the classes in `reference/nn/vision.py`."""

from functools import partial

from conformance.generate.domains.layers._shared import (
    over_its_op,
)
from conformance.generate.draw import class_domain

class_domain(
    "nn.Upsample", "nn.PixelShuffle", "nn.PixelUnshuffle", "nn.ChannelShuffle", "nn.Unfold", "nn.Fold"
)(over_its_op)
class_domain("nn.UpsamplingNearest2D", "nn.UpsamplingBilinear2D")(
    partial(over_its_op, kept=["mode of resizing", "alignment"])
)
