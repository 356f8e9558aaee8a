"""The one table of what some releases spell differently."""

from __future__ import annotations

from typing import Any

# An API, and the source of what stands in for it where it is missing. Repros carry the same source.
SPELLINGS = {
    "paddle.to_tensor": "lambda data: paddle.fluid.dygraph.to_variable(data, zero_copy=False)",
    "paddle.grad": "paddle.fluid.dygraph.grad",
    "paddle.enable_static": "paddle.fluid.disable_dygraph",
    "paddle.disable_static": "paddle.fluid.enable_dygraph",
    "paddle.static": "paddle.fluid",
    "paddle.CPUPlace": "paddle.fluid.CPUPlace",
    "paddle.CUDAPlace": "paddle.fluid.CUDAPlace",
}


def respell(paddle: Any) -> list[str]:
    """Gives the release each API that it has under another name, and says which those were."""
    added = []
    for api, source in SPELLINGS.items():
        owner, _, name = api.rpartition(".")
        try:
            if not hasattr(eval(owner, {"paddle": paddle}), name):
                exec(f"{api} = {source}", {"paddle": paddle})
                added.append(api)
        except AttributeError:  # the release has it under neither name
            continue
    return added
