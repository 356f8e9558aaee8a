"""Runs a user's script as `python script.py` would, and writes down how it ended.

It is started by its source, so it needs nothing around it. Arguments: the script, the file for the ending, and
folders of further packages.
"""

from __future__ import annotations

import ctypes
import json
import os
import random
import resource
import runpy
import signal
import sys
import traceback
from typing import Any


def run(script: str, packages: list[str]) -> dict[str, Any]:
    """Empty if the script ended well."""
    sys.argv = [script]
    sys.path[:] = [os.path.dirname(script), *filter(None, sys.path), *packages]  # the release's own go first
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # to end with the host
    _seed()
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        return {"kind": "SystemExit", "message": str(stop.code)} if stop.code else {}
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        return {
            "kind": type(error).__name__,
            "message": str(error),
            "line": next((it.lineno for it in frames if it.filename == script), 0),
            "module": error.name if isinstance(error, ImportError) else None,
            "own": frames[-1].filename == script,
            "in_paddle": any(
                f"{os.sep}paddle{os.sep}" in it.filename for it in frames if it.filename != script
            ),
        }
    return {}


def _seed() -> None:
    """So that a script that forgot to gives every release the same input."""
    import numpy

    random.seed(0)
    numpy.random.seed(0)


def leave(ending: dict[str, Any], path: str) -> None:
    with open(path, "w", encoding="utf-8") as file:
        json.dump(ending, file)


if __name__ == "__main__":
    _script, _path, *_packages = sys.argv[1:]
    leave(run(_script, _packages), _path)
