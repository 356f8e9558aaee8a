"""The oracles of the classes in `reference/nn/activation.py`."""

import torch

from conformance.selfcheck.adapters import Oracle, TorchLayer
from conformance.selfcheck.oracles.layers._shared import layer_over
from conformance.selfcheck.oracles.nn.activation import ORACLES as OF_OPS


def _prelu(num_parameters: int = 1, init: float = 0.25, data_format: str = "NCHW") -> TorchLayer:
    return TorchLayer(
        lambda layer, x: OF_OPS["prelu"](x, layer._weight, data_format=data_format),
        _weight=torch.full([num_parameters], init, dtype=torch.float64),
    )


ORACLES: dict[str, Oracle] = {
    "ReLU": torch.nn.ReLU,
    "ReLU6": torch.nn.ReLU6,
    "LeakyReLU": torch.nn.LeakyReLU,
    "ELU": torch.nn.ELU,
    "CELU": layer_over(OF_OPS["celu"]),
    "Sigmoid": torch.nn.Sigmoid,
    "LogSigmoid": torch.nn.LogSigmoid,
    "Tanh": torch.nn.Tanh,
    "Softplus": torch.nn.Softplus,
    "Softsign": torch.nn.Softsign,
    "Mish": torch.nn.Mish,
    "Hardswish": torch.nn.Hardswish,
    "Tanhshrink": torch.nn.Tanhshrink,
    "Swish": torch.nn.SiLU,
    "Silu": torch.nn.SiLU,
    "Softmax2D": torch.nn.Softmax2d,
    "SELU": layer_over(OF_OPS["selu"]),
    "GELU": layer_over(OF_OPS["gelu"]),
    "GLU": layer_over(OF_OPS["glu"]),
    "Hardsigmoid": layer_over(OF_OPS["hardsigmoid"]),
    "Hardtanh": layer_over(OF_OPS["hardtanh"]),
    "Hardshrink": layer_over(OF_OPS["hardshrink"]),
    "Softshrink": layer_over(OF_OPS["softshrink"]),
    "ThresholdedReLU": layer_over(OF_OPS["thresholded_relu"]),
    "Maxout": layer_over(OF_OPS["maxout"]),
    "Softmax": layer_over(OF_OPS["softmax"]),
    "LogSoftmax": layer_over(OF_OPS["log_softmax"]),
    "PReLU": _prelu,
}
