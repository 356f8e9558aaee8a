"""How a release is set up for the CPU or for CUDA, and how a CUDA context is known to be lost."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

OWN_INTERPRETER = "CUDA takes your own interpreter, with a CUDA build of Paddle: give --paddle NAME=PYTHON."
ENVIRONMENTS = {
    "cpu": {"CUDA_VISIBLE_DEVICES": ""},
    "cuda": {
        # TF32 keeps 10 bits of a float32, so the error bound would accuse honest products and convolutions.
        "NVIDIA_TF32_OVERRIDE": "0",
        # Another strategy reserves most of the card for the first process.
        "FLAGS_allocator_strategy": "auto_growth",
    },
}

_CUDA_ERROR = re.compile(r"\b(CUDA|CU(BLAS|DNN|FFT|RAND|SOLVER|SPARSE)) error\b", re.IGNORECASE)
_NO_MEMORY = re.compile(r"Out of memory error on GPU|CUDA error\(2\)|CU\w+_ALLOC_FAILED")


def is_cuda_error(message: str) -> bool:
    """Whether CUDA itself failed, and not one of Paddle's checks."""
    return bool(_CUDA_ERROR.search(message)) or lacks_gpu_memory(message)


def lacks_gpu_memory(message: str) -> bool:
    return bool(_NO_MEMORY.search(message))


def check_context(paddle: Any) -> None:
    """Raises if the context is lost. Kernels run asynchronously, so a device assert may not have shown yet."""
    one = paddle.to_tensor(np.ones(1, "float32"))
    (one + one).numpy()
