"""A small Paddle of our own: `import conformance.reference as paddle`.

It states one contract, the documentation of Paddle 3.3.1. Where that is silent, mathematics, IEEE 754 and the
Array API standard decide.
"""

import importlib
import pkgutil

from conformance.reference import nn, ops, optimizer, static
from conformance.reference.contract import InvalidArgument
from conformance.reference.dtypes import DType
from conformance.reference.modules import public_module, publish
from conformance.reference.tensor import Tensor, grad

__all__ = ["CONTRACT", "InvalidArgument", "Tensor", "grad", "static"]

CONTRACT = "3.3.1"

for _dtype in DType:
    publish(f"paddle.{_dtype}", _dtype)
for _package in (ops, nn, optimizer):
    for _module in pkgutil.walk_packages(_package.__path__, f"{_package.__name__}."):
        importlib.import_module(_module.name)
for _name in ("py_layer", "serialization", "tensor_shorthands"):
    importlib.import_module(f"{__name__}.{_name}")
for _name in (
    "autograd",
    "compat",
    "nn.initializer",
    "nn.utils",
    "optimizer.lr",
    "regularizer",
    "signal",
    "static",
):
    public_module(f"paddle.{_name}")
