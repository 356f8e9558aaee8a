"""A small Paddle of our own: `import conformance.reference as paddle`.

It states one contract, the documentation of Paddle 3.3.1. Where that is silent, mathematics, IEEE 754 and the
Array API standard decide.
"""

import importlib
import pkgutil

from conformance.reference import ops, static
from conformance.reference.contract import InvalidArgument
from conformance.reference.dtypes import DType
from conformance.reference.registry import publish
from conformance.reference.tensor import Tensor, grad

__all__ = ["CONTRACT", "InvalidArgument", "Tensor", "grad", "static"]

CONTRACT = "3.3.1"

for _dtype in DType:
    publish(f"paddle.{_dtype}", _dtype)
for _module in pkgutil.walk_packages(ops.__path__, f"{ops.__name__}."):
    importlib.import_module(_module.name)
