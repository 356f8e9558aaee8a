"""Runs the code of a job, and looks at what it leaves."""

from __future__ import annotations

from functools import lru_cache
from math import inf, nan
from traceback import walk_tb
from typing import Any

import numpy as np

from conformance.worker.model_source import eager_source
from conformance.worker.printed import printed
from conformance.worker.protocol import Job, Packed

_FILE_NAME = "<case>"


def differentiable(outputs: list[Any], packed: list[Packed]) -> list[int]:
    """The positions of the outputs that pass a gradient back."""
    return [
        position
        for position, output in enumerate(outputs)
        if packed[position].is_inexact and not getattr(output, "stop_gradient", True)
    ]


def scope_of(paddle: Any) -> dict[str, Any]:
    """The names that the code of every job may use."""
    return {"paddle": paddle, "np": np, "nan": nan, "inf": inf, "printed": printed}


def evaluate(paddle: Any, job: Job, variables: dict[str, Any]) -> Any:
    scope = {**scope_of(paddle), **variables}
    exec(_compiled(eager_source(job)), scope)
    # The code may bind an input's name to the parameter that it loaded the input into.
    variables.update({name: scope[name] for name in variables})
    return scope["out"]


def line_of(error: Exception) -> int:
    """The line of the job's code at which the error was raised."""
    frames = walk_tb(error.__traceback__)
    return next((line for frame, line in frames if frame.f_code.co_filename == _FILE_NAME), 0)


@lru_cache(maxsize=4096)
def _compiled(code: str) -> Any:
    return compile(code, _FILE_NAME, "exec")
