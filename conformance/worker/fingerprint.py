"""Loads a release and checks that tensors survive the way in and out of it."""

from __future__ import annotations

import importlib
import platform
import signal
from typing import Any, NamedTuple

import numpy as np

from conformance.worker.devices import OWN_INTERPRETER
from conformance.worker.processor import features
from conformance.worker.protocol import Fingerprint, pack
from conformance.worker.spellings import respell

_REQUIRED = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
_OPTIONAL = {"bfloat16": "uint16", "complex64": "complex64", "complex128": "complex128"}
_FATAL_SIGNALS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGBUS, signal.SIGTERM)


class LoadedRelease(NamedTuple):
    paddle: Any
    respelled: list[str]  # the APIs that it has only under another name


def load(device: str) -> LoadedRelease:
    """Imports the release, and leaves it in dynamic mode on `device`."""
    paddle = importlib.import_module("paddle")
    respelled = respell(paddle)
    if device == "cuda" and not getattr(paddle, "is_compiled_with_cuda", bool)():
        raise RuntimeError(f"this is a CPU build of Paddle. {OWN_INTERPRETER}")
    paddle.disable_static(paddle.CUDAPlace(0) if device == "cuda" else paddle.CPUPlace())
    # The first op and the first backward pass of a process are slow, so they run before any fork.
    warm = paddle.to_tensor(np.ones(2, "float32"))
    warm.stop_gradient = False
    paddle.grad([warm + warm], [warm])[0].numpy()
    for number in _FATAL_SIGNALS:  # Paddle's own crash handler is slow, and can hang.
        signal.signal(number, signal.SIG_DFL)
    return LoadedRelease(paddle, respelled)


def fingerprint(release: LoadedRelease, device: str) -> Fingerprint:
    paddle = release.paddle
    lost = [dtype for dtype in _REQUIRED if not _survives(paddle, dtype, dtype)]
    if lost:
        raise RuntimeError(f"tensors of {', '.join(lost)} do not come back as they went in")
    optional = [dtype for dtype, sent_as in _OPTIONAL.items() if _survives(paddle, dtype, sent_as)]
    return Fingerprint(
        paddle=paddle.__version__,
        commit=getattr(getattr(paddle, "version", None), "commit", ""),
        python=platform.python_version(),
        numpy=np.__version__,
        device=device,
        build="gpu" if _is_built_for_gpus(paddle) else "cpu",
        processor=features(),
        dtypes=_REQUIRED + optional,
        respelled=release.respelled,
    )


def _is_built_for_gpus(paddle: Any) -> bool:
    owner = paddle if hasattr(paddle, "is_compiled_with_cuda") else paddle.fluid
    return bool(owner.is_compiled_with_cuda())


def _survives(paddle: Any, dtype: str, sent_as: str) -> bool:
    """Whether tensors of this dtype come back as they went in. NumPy holds them as `sent_as`."""
    for shape in [(2, 3), (), (0, 3)]:
        values = (np.arange(int(np.prod(shape))) % 3 + 1).astype(sent_as).reshape(shape)
        try:
            tensor = paddle.to_tensor(values)
            named = str(tensor.dtype).lower()
            if pack(tensor) != pack(values) or (dtype == "bfloat16" and not named.endswith(("bf16", dtype))):
                return False
        except Exception:
            return False
    return True
