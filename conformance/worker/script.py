"""Runs a user's script as `python script.py` would, and writes down how it ended.

It is started by its source, so it needs nothing around it. Arguments: the script, the file for the result, the
variant, and folders of further packages.
"""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import itertools
import json
import os
import platform
import random
import resource
import runpy
import signal
import sys
import time
import traceback
import zlib
from typing import Any, Callable

# The variants of a run.
PLAIN = "plain"
CLOCK = "clock"  # Time runs otherwise, which shows what depends on it.
ARRAYS = "arrays"  # The result tells the dtypes of the NumPy arrays that went into Paddle and came out.

# The error that stays in the result file if native code ends the process.
NATIVE_EXIT = "ended"

_PR_SET_PDEATHSIG = 1
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time")
# These modules wait for deadlines, so they read the true time.
_TRUE_TIME_MODULES = (
    "asyncio",
    "concurrent",
    "multiprocessing",
    "queue",
    "selectors",
    "subprocess",
    "threading",
)


def run_script(script: str, result_path: str, variant: str, packages: list[str]) -> dict[str, Any]:
    """Returns the fields of a `ScriptResult`, for `write_result`. There is no `error` if the script finished."""
    sys.argv = [script]
    sys.path[:] = [os.path.dirname(script), *filter(None, sys.path), *packages]  # the release's own go first
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # The script ends with the host.
    facts = _seed_and_describe()
    if variant == CLOCK:
        _distort_clocks()
    elif variant == ARRAYS:
        _ArrayLog(facts).start()
    _note_own_exits(facts, result_path)
    write_result({**facts, "error": NATIVE_EXIT}, result_path)
    ending = _execute(script)  # This may add to the facts.
    return {**facts, **ending}


def _execute(script: str) -> dict[str, Any]:
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        return {"error": "SystemExit", "message": str(stop.code)} if stop.code else {}
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        return {
            "error": type(error).__name__,
            "message": str(error),
            "line": next((frame.lineno for frame in frames if frame.filename == script), 0),
            "failed_import": error.name if isinstance(error, ImportError) else None,
            "raised_by_script": frames[-1].filename == script,
            "passed_through_paddle": any(
                f"{os.sep}paddle{os.sep}" in frame.filename for frame in frames if frame.filename != script
            ),
        }
    return {}


def _seed_and_describe() -> dict[str, Any]:
    """Gives every release the same input, if the script forgot to. Returns what else tells them apart."""
    import numpy

    random.seed(0)
    numpy.random.seed(0)
    return {
        "numpy_version": numpy.__version__,
        "system": [sys.version, str(sys.version_info), platform.platform()],
    }


def _note_own_exits(facts: dict[str, Any], result_path: str) -> None:
    """These functions skip all clean-up, as Paddle's C code does, but it is the script that calls them."""
    pid = os.getpid()

    def noting(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if os.getpid() == pid:
                write_result(facts, result_path)
            return function(*args, **kwargs)

        return wrapper

    for name in ("_exit", "execv", "execve"):
        setattr(os, name, noting(getattr(os, name)))


def _distort_clocks() -> None:
    """Moves the date by years and each reading by minutes, so that even a rounded duration changes."""
    readings = itertools.count()

    def distorted(clock: Callable[[], float], unit: int) -> Callable[..., float]:
        def read(*_: Any) -> float:  # As an attribute of a class, it is passed the instance.
            if sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] in _TRUE_TIME_MODULES:
                return clock()
            return clock() + unit * (10**8 + 137 * next(readings))

        return read

    for name in _CLOCKS:
        setattr(time, name, distorted(getattr(time, name), 1))
        setattr(time, f"{name}_ns", distorted(getattr(time, f"{name}_ns"), 10**9))
    os.environ["TZ"] = "FAR-23:29:31"  # `datetime.now` reads the clock in C, but it heeds the zone.
    time.tzset()


class _ArrayLog:
    """Adds two facts about the NumPy arrays that go into Paddle and come out of it.

    `array_dtypes` has the dtype of the first on each line, by "in FILE:LINE" or "out FILE:LINE", in the order of
    events. `input_checksum` covers the values of all that go in.
    """

    def __init__(self, facts: dict[str, Any]) -> None:
        self._facts = facts
        facts.update(array_dtypes={}, input_checksum=0)

    def start(self) -> None:
        if "paddle" in sys.modules:
            self._watch(sys.modules["paddle"])
        else:  # The script may set flags before it imports Paddle.
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "paddle":
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            execute(module)
            self._watch(module)

        spec.loader.exec_module = exec_module
        return spec

    def _watch(self, paddle: Any) -> None:
        for owner, names in (
            (paddle, ("to_tensor", "assign")),
            (getattr(paddle, "Tensor", None), ("set_value", "numpy", "__array__")),
        ):
            for name in set(names) & set(dir(owner)):
                setattr(owner, name, self._logging(name, getattr(owner, name)))

    def _logging(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            caller = sys._getframe(1)
            place = f"{os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno}"
            names_dtype = name == "to_tensor" and (len(args) > 1 or kwargs.get("dtype") is not None)
            for array in _arrays_among([*args, *kwargs.values()]):
                self._facts["input_checksum"] = zlib.crc32(array.tobytes(), self._facts["input_checksum"])
                if not names_dtype:
                    self._facts["array_dtypes"].setdefault(f"in {place}", array.dtype.name)
            result = function(*args, **kwargs)
            for array in _arrays_among([result]):
                self._facts["array_dtypes"].setdefault(f"out {place}", array.dtype.name)
            return result

        return wrapper


def _arrays_among(values: list[Any]) -> list[Any]:
    import numpy

    return [value for value in values if isinstance(value, (numpy.ndarray, numpy.generic))]


def write_result(result: dict[str, Any], path: str) -> None:
    with open(path, "w", encoding="utf-8") as file:
        json.dump(result, file)


if __name__ == "__main__":
    _script, _result_path, _variant, *_packages = sys.argv[1:]
    write_result(run_script(_script, _result_path, _variant, _packages), _result_path)
