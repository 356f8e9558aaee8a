"""The oracles of the classes in `reference/nn/conv.py`."""

from functools import partial
from typing import Any

from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle, TorchLayer
from conformance.selfcheck.oracles.nn._shared import in_any_format
from conformance.selfcheck.oracles.nn.conv import ORACLES as OF_OPS

_OF_THE_PARAMETERS = ("bias", "bias_attr", "dtype")


def _convolution(op: str, *sizes: Any, padding_mode: str = "zeros", **arguments: Any) -> TorchLayer:
    options = {name: value for name, value in arguments.items() if name not in _OF_THE_PARAMETERS}
    width = 0 if padding_mode == "zeros" else options.pop("padding", 0)

    def forward(layer: TorchLayer, x: Any, **keywords: Any) -> Any:
        if width:
            sides = [width] * 2 * (x.ndim - 2)
            x = in_any_format(F.pad)(x, sides, padding_mode, data_format=options.get("data_format"))
        return OF_OPS[op](x, layer.weight, bias=layer.state.get("bias"), **options, **keywords)

    return TorchLayer(forward)


ORACLES: dict[str, Oracle] = {
    **{f"Conv{rank}D": partial(_convolution, f"conv{rank}d") for rank in (1, 2, 3)},
    **{f"Conv{rank}DTranspose": partial(_convolution, f"conv{rank}d_transpose") for rank in (1, 2, 3)},
}
