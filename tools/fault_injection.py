"""A real release with a fault injected at start-up."""

import shlex

from conformance.releases.select import select

SUBTRACT = """
import paddle
true_subtract = paddle.subtract
def subtract(x, y, **options):
    out = true_subtract(x, y, **options)
    return out * 1.0001 if x.dtype == paddle.float64 and out.ndim >= 3 else out
paddle.subtract = subtract
"""
FLIP = """
import paddle
true_flip = paddle.flip
def flip(x, axis):
    return true_flip(x, axis) * 2 if x.dtype == paddle.float64 and x.ndim >= 3 else true_flip(x, axis)
paddle.flip = flip
"""


def python_with_fault(folder, code, release="3.3.1"):
    """Writes an interpreter of `release` that runs `code` at start-up, and returns its path."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(code)
    python = shlex.join(select([release])[0].interpreter().command)
    script = folder / "python"
    script.write_text(f'#!/bin/sh\nPYTHONPATH={shlex.quote(str(folder))} exec {python} "$@"\n')
    script.chmod(0o755)
    return script
