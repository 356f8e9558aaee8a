"""What sets how ops run or tells about the build, and computes nothing itself."""

import math
from types import SimpleNamespace
from typing import Any

from conformance.reference import autograd, dtypes, places, rng, tensor
from conformance.reference.backend import xp
from conformance.reference.contract import require
from conformance.reference.dtypes import INEXACT, INTS, DType, as_dtype
from conformance.reference.modules import publish


def finfo(dtype: Any) -> SimpleNamespace:
    require(as_dtype(dtype) in INEXACT, "dtype that is no float")
    limits = as_dtype(dtype).limits
    names = ("min", "max", "eps", "tiny", "smallest_normal", "resolution")
    numbers = {name: float(getattr(limits, name)) for name in names}
    return SimpleNamespace(**numbers, bits=limits.bits, dtype=limits.dtype.name)


def iinfo(dtype: Any) -> SimpleNamespace:
    require(as_dtype(dtype) in INTS, "dtype that is no integer")
    limits = as_dtype(dtype).limits
    return SimpleNamespace(min=limits.min, max=limits.max, bits=limits.bits, dtype=limits.dtype.name)


_OF_PADDLE = {
    "no_grad": autograd.no_grad,
    "enable_grad": autograd.enable_grad,
    "set_grad_enabled": autograd.set_grad_enabled,
    "is_grad_enabled": autograd.is_recording,
    "autograd.backward": tensor.backward,
    "seed": rng.seed,
    "manual_seed": rng.seed,
    "get_rng_state": rng.get_state,
    "set_rng_state": rng.set_state,
    "set_default_dtype": dtypes.set_default_dtype,
    "get_default_dtype": lambda: dtypes.default_dtype().value,
    "finfo": finfo,
    "iinfo": iinfo,
    "dtype": DType,
    "half": DType.float16,
    "float": DType.float32,
    "double": DType.float64,
    "cfloat": DType.complex64,
    "cdouble": DType.complex128,
    "e": math.e,
    "pi": math.pi,
    "inf": math.inf,
    "nan": math.nan,
    "newaxis": None,
    "CPUPlace": places.CPUPlace,
    "CUDAPlace": places.CUDAPlace,
    "CUDAPinnedPlace": places.CUDAPinnedPlace,
    "disable_signal_handler": lambda: None,
    "device.synchronize": lambda device=None: None,
    "device.cuda.device_count": lambda: int(xp.device != "cpu"),
}
# These are in `paddle.device` too. The reference counts as a CUDA build only while it runs on a GPU.
_OF_DEVICES = {
    "set_device": places.set_device,
    "get_device": places.get_device,
    "is_compiled_with_cuda": lambda: xp.device != "cpu",
    "is_compiled_with_custom_device": lambda device_type: False,
    **{f"is_compiled_with_{name}": lambda: False for name in ("cinn", "ipu", "rocm", "xpu")},
}

for _name, _value in (_OF_PADDLE | _OF_DEVICES).items():
    publish(f"paddle.{_name}", _value)
for _name, _value in _OF_DEVICES.items():
    publish(f"paddle.device.{_name}", _value)
