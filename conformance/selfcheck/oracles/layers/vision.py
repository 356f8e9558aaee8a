"""The oracles of the classes in `reference/nn/vision.py`."""

from conformance.selfcheck.adapters import Oracle
from conformance.selfcheck.oracles.layers._shared import layer_over
from conformance.selfcheck.oracles.nn import conv, vision

ORACLES: dict[str, Oracle] = {
    "UpsamplingNearest2D": layer_over(vision.ORACLES["interpolate"], mode="nearest"),
    "UpsamplingBilinear2D": layer_over(vision.ORACLES["interpolate"], mode="bilinear", align_corners=True),
    "Upsample": layer_over(vision.ORACLES["interpolate"]),
    "PixelShuffle": layer_over(vision.ORACLES["pixel_shuffle"]),
    "PixelUnshuffle": layer_over(vision.ORACLES["pixel_unshuffle"]),
    "ChannelShuffle": layer_over(vision.ORACLES["channel_shuffle"]),
    "Unfold": layer_over(conv.ORACLES["paddle.nn.functional.unfold"]),
    "Fold": layer_over(conv.ORACLES["fold"]),
}
