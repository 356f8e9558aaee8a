"""The features of the processor by which Paddle's libraries choose their kernels."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Mapping

# In the order in which processors gained them, under the names that Linux uses.
_FEATURES = ("avx", "avx2", "fma", "avx512f", "avx512_vnni", "avx512_bf16", "avx512_fp16", "amx_bf16")
# The last feature that oneDNN uses under each value of its limit.
_ONEDNN_LIMITS = {
    "SSE41": None,
    "AVX": "avx",
    "AVX2": "fma",
    "AVX2_VNNI": "fma",
    "AVX2_VNNI_2": "fma",
    "AVX512_CORE": "avx512f",
    "AVX512_CORE_VNNI": "avx512_vnni",
    "AVX512_CORE_BF16": "avx512_bf16",
    "AVX512_CORE_FP16": "avx512_fp16",
}


def features(environment: Mapping[str, str] = os.environ) -> list[str] | None:
    """The features, without those that oneDNN is told to leave unused. It is None if the system does not tell."""
    cpuinfo = Path("/proc/cpuinfo")
    flags = re.search(r"(?m)^flags\s*:(.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    if not flags:
        return None
    limit = environment.get("ONEDNN_MAX_CPU_ISA", environment.get("DNNL_MAX_CPU_ISA", ""))
    last = _ONEDNN_LIMITS.get(limit.upper(), _FEATURES[-1])
    allowed = _FEATURES[: _FEATURES.index(last) + 1] if last else ()
    return [feature for feature in allowed if feature in flags[1].split()]
