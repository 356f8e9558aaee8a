"""Runs a user's script as `python script.py` would, and writes down how it ended."""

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
from typing import Any, Callable, NamedTuple, Sequence

# The variants of a run.
PLAIN = "plain"
RECORDED = "recorded"  # Its calls of Paddle are written down.
CLOCK = "clock"  # Time runs otherwise and Paddle gets another seed, which shows what depends on those.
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


class Launch(NamedTuple):
    """One run of a script."""

    script: str
    arguments: Sequence[str]
    variant: str
    result: str  # the file for `write_result`
    packages: str  # a folder of further packages
    recording: str = ""  # for the variant `RECORDED`, a file that has the recorder's `Settings` as JSON


def main() -> None:
    launch = Launch(*json.loads(sys.argv[-1]))
    write_result(run_script(launch), launch.result)


def run_script(launch: Launch) -> dict[str, Any]:
    """Returns the fields of a `ScriptResult`, for `write_result`. There is no `error` if the script finished."""
    script, variant, result_path = launch.script, launch.variant, launch.result
    sys.argv = [script, *launch.arguments]
    # The release's own packages go first.
    sys.path[:] = [os.path.dirname(script), *filter(None, sys.path), launch.packages]
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # The script ends with the host.
    facts = _seed_and_describe()
    if variant == CLOCK:
        _distort_clocks()
        _OnImport(_shift_seeds).start()
    elif variant == ARRAYS:
        _OnImport(_ArrayLog(facts).watch).start()
    elif variant == RECORDED:
        _OnImport(_recording(launch.recording)).start()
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


def _shift_seeds(paddle: Any) -> None:
    """Releases may draw other numbers from one seed, so what follows from it must not pass for steady."""
    seed: Any = getattr(paddle, "seed", None)
    shift = 1 + int.from_bytes(os.urandom(2), "little")

    def shifted(*args: int, **kwargs: int) -> Any:
        [number] = [*args, *kwargs.values()]
        return seed(int(number) + shift)

    if seed:
        paddle.seed = shifted


def _recording(settings_path: str) -> Callable[[Any], None]:
    from conformance.worker.recording.hooks import Hooks
    from conformance.worker.recording.recorder import Settings

    with open(settings_path, encoding="utf-8") as file:
        settings = Settings(**json.load(file))._replace(started=time.monotonic())

    def install(paddle: Any) -> None:
        if hasattr(paddle, "to_tensor"):  # Releases before 2.0 have none of the API that is recorded.
            Hooks(paddle, settings).install()

    return install


class _OnImport:
    """Calls a function with Paddle once that is imported. The script may set flags before it imports it."""

    def __init__(self, prepare: Callable[[Any], None]) -> None:
        self._prepare = prepare

    def start(self) -> None:
        if "paddle" in sys.modules:
            self._prepare(sys.modules["paddle"])
        else:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "paddle":
            return None
        sys.meta_path.remove(self)
        try:  # The script may only be asking whether there is a Paddle, and import it later.
            spec: Any = importlib.util.find_spec(name)
        finally:
            sys.meta_path.insert(0, self)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            sys.meta_path.remove(self)
            execute(module)
            self._prepare(module)

        spec.loader.exec_module = exec_module
        return spec


class _ArrayLog:
    """Adds two facts about the NumPy arrays that go into Paddle and come out of it.

    `array_dtypes` has the dtype of the first on each line, by "in FILE:LINE" or "out FILE:LINE", in the order of
    events. `input_checksum` covers the values of all that go in.
    """

    def __init__(self, facts: dict[str, Any]) -> None:
        self._facts = facts
        facts.update(array_dtypes={}, input_checksum=0)

    def watch(self, paddle: Any) -> None:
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
