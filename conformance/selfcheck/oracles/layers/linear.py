"""The oracles of the classes in `reference/nn/linear.py`."""

import torch.nn.functional as F

from conformance.selfcheck.adapters import Oracle, TorchLayer

ORACLES: dict[str, Oracle] = {
    "Linear": lambda *features, **_: TorchLayer(
        lambda layer, x: F.linear(x, layer.weight.T, layer.state.get("bias"))
    ),
}
