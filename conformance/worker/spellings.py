"""The one table of what some releases spell differently."""

from __future__ import annotations

import re
from typing import Any, Collection

# An API, and the source of what stands in for it where it is missing. Repros carry the same source.
SPELLINGS = {
    "paddle.to_tensor": "lambda data: paddle.fluid.dygraph.to_variable(data, zero_copy=False)",
    "paddle.grad": "paddle.fluid.dygraph.grad",
    "paddle.enable_static": "paddle.fluid.disable_dygraph",
    "paddle.disable_static": "paddle.fluid.enable_dygraph",
    "paddle.in_dynamic_mode": "paddle.fluid.in_dygraph_mode",
    "paddle.base": "paddle.fluid",  # for create_lod_tensor
    "paddle.static": "paddle.fluid",  # for data, gradients, Program and Executor
    "paddle.static.append_backward": "paddle.fluid.backward.append_backward",
    "paddle.static.Print": "paddle.fluid.layers.Print",
    "paddle.static.nn": "paddle.fluid.layers",
    "paddle.static.nn.sequence_expand": "paddle.fluid.layers.sequence_expand",
    "paddle.pow": "lambda x, y: paddle.fluid.layers.elementwise_pow(x, y) if hasattr(y, 'shape') else paddle.fluid.layers.pow(x, float(y))",
    "paddle.sums": "paddle.fluid.layers.sums",
    "paddle.unique_with_counts": "paddle.fluid.layers.unique_with_counts",
    "paddle.logsigmoid": "paddle.fluid.layers.logsigmoid",
    "paddle.CPUPlace": "paddle.fluid.CPUPlace",
    "paddle.CUDAPlace": "paddle.fluid.CUDAPlace",
}


def used_spellings(code: str, respelled: Collection[str]) -> list[str]:
    """Those of the `respelled` APIs that the code uses."""
    return [api for api in SPELLINGS if api in respelled and re.search(rf"{re.escape(api)}\b", code)]


def respell(paddle: Any) -> list[str]:
    """Gives the release each API that it has under another name, and says which those were."""
    added = []
    for api, source in SPELLINGS.items():
        owner, _, name = api.rpartition(".")
        try:
            if not hasattr(eval(owner, {"paddle": paddle}), name):
                exec(f"{api} = {source}", {"paddle": paddle})
                added.append(api)
        except AttributeError:  # The release has it under neither name.
            continue
    return added
