"""Loads a release and proves that tensors survive the way in and out of it."""

from __future__ import annotations

import importlib
import platform
import signal
from typing import Any

import numpy as np

from conformance.worker.execute import pack
from conformance.worker.processor import features
from conformance.worker.spellings import respell

_REQUIRED = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
_OPTIONAL = {"bfloat16": "uint16", "complex64": "complex64", "complex128": "complex128"}
_FATAL = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGBUS, signal.SIGTERM)


def load(device: str) -> tuple[Any, list[str]]:
    """The release in dynamic mode on `device`, and the APIs that it spells differently."""
    paddle = importlib.import_module("paddle")
    respelled = respell(paddle)
    if device == "cuda" and not getattr(paddle, "is_compiled_with_cuda", bool)():
        raise RuntimeError("this is a CPU build of Paddle, and --device cuda needs a CUDA build")
    paddle.disable_static(paddle.CUDAPlace(0) if device == "cuda" else paddle.CPUPlace())
    # The first op of a process is slow, so it runs before any fork.
    warm = paddle.to_tensor(np.ones(2, "float32"))
    (warm + warm).numpy()
    for number in _FATAL:  # Paddle's own crash handler is slow, and can hang
        signal.signal(number, signal.SIG_DFL)
    return paddle, respelled


def fingerprint(paddle: Any, respelled: list[str], device: str) -> dict[str, Any]:
    lost = [dtype for dtype in _REQUIRED if not _survives(paddle, dtype, dtype)]
    if lost:
        raise RuntimeError(f"tensors of {', '.join(lost)} do not come back as they went in")
    return {
        "paddle": paddle.__version__,
        "commit": getattr(getattr(paddle, "version", None), "commit", ""),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "device": device,
        "build": "gpu" if _is_built_for_gpus(paddle) else "cpu",
        "processor": features(),
        "dtypes": _REQUIRED + [name for name, held in _OPTIONAL.items() if _survives(paddle, name, held)],
        "respelled": respelled,
    }


def _is_built_for_gpus(paddle: Any) -> bool:
    owner = paddle if hasattr(paddle, "is_compiled_with_cuda") else paddle.fluid
    return bool(owner.is_compiled_with_cuda())


def _survives(paddle: Any, dtype: str, held: str) -> bool:
    for shape in [(2, 3), (), (0, 3)]:
        values = (np.arange(int(np.prod(shape))) % 3 + 1).astype(held).reshape(shape)
        try:
            tensor = paddle.to_tensor(values)
            named = str(tensor.dtype).lower()
            if pack(tensor) != pack(values) or (dtype == "bfloat16" and not named.endswith(("bf16", dtype))):
                return False
        except Exception:
            return False
    return True
