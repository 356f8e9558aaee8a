"""Tells whether oneDNN computes anything, by the line that it can print for each primitive that it runs."""

from __future__ import annotations

import ctypes
import os
import re
import sys
import tempfile
from contextlib import contextmanager
from typing import Any, Iterator, Sequence

_PRIMITIVE = re.compile(r"^\w+_verbose,.*\bexec,cpu,(.*)", re.MULTILINE)
_IDENTITY = "alg:eltwise_linear alpha:1 beta:0,"


@contextmanager
def logged_primitives(paddle: Any) -> Iterator[list[str]]:
    """Once the block has ended, the list describes each primitive that ran in it."""
    primitives: list[str] = []
    # A symbol is also looked for in the libraries that Paddle's extension module is linked to.
    extension = ctypes.CDLL(sys.modules[paddle.inference.Config.__module__].__file__)
    if not hasattr(extension, "dnnl_set_verbose"):  # The build has no oneDNN.
        yield primitives
        return
    with tempfile.TemporaryFile() as log:
        with _stdout_to(log.fileno()):
            extension.dnnl_set_verbose(1)
            try:
                yield primitives
            finally:
                extension.dnnl_set_verbose(0)
        log.seek(0)
        primitives += _PRIMITIVE.findall(log.read().decode(errors="replace"))


def does_work(primitives: Sequence[str]) -> bool:
    """A `.pdmodel` multiplies each output by 1, and oneDNN then copies that back. Neither is the model's own work.

    Any further copy counts, since that is how oneDNN transposes, slices and casts.
    """
    identities = sum(_IDENTITY in primitive for primitive in primitives)
    copies = sum(primitive.startswith("reorder,") for primitive in primitives)
    return len(primitives) > identities + min(copies, identities)


@contextmanager
def _stdout_to(descriptor: int) -> Iterator[None]:
    ctypes.CDLL(None).fflush(None)
    stdout = os.dup(1)
    os.dup2(descriptor, 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(stdout, 1)
        os.close(stdout)
