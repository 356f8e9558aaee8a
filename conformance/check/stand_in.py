"""Runs a user's script with the reference in the place of `paddle`. This is a process of its own."""

import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import conformance.reference
from conformance.files import read_source
from conformance.judge.noise import Noisy
from conformance.reference import contract
from conformance.reference.backend import NumPy, using
from conformance.reference.dtypes import DType
from conformance.worker.script import leave, run

_ROUTINE = (StopIteration, GeneratorExit, SystemExit)


def precision(source: str) -> DType:
    """The coarsest float dtype that a script may involve. float32 needs no naming, since it is the default."""
    return next((dtype for dtype in (DType.bfloat16, DType.float16) if dtype in source), DType.float32)


def main(sample: str, script: str, path: str, variant: str, *packages: str) -> None:
    """Sample 0 is the usual answer. The others show what else a right Paddle might print."""
    doubts: list[str] = []
    raised: dict[int, BaseException] = {}

    def lacks(name: str) -> Any:  # the script may go on by another way than it takes on Paddle
        if not name.startswith("_"):
            doubts.append(f"it has no paddle.{name}")
        raise AttributeError(f"module 'paddle' has no attribute {name!r}")

    def watch(frame: Any, event: str, argument: Any) -> Any:
        if event == "exception" and not isinstance(argument[1], _ROUTINE):
            raised[id(argument[1])] = argument[1]
        frame.f_trace_lines = False
        return watch if frame.f_code.co_filename == script else None

    _install("paddle", conformance.reference)
    vars(conformance.reference).update(__getattr__=lacks, __version__=conformance.reference.CONTRACT)
    source = read_source(Path(script))
    backend = Noisy(precision(source), int(sample)) if int(sample) else NumPy()
    with using(backend), contract.reading(int(sample)) as reading:
        sys.settrace(watch)
        ending = run(script, path, variant, list(packages))
        sys.settrace(None)
    if len(raised) > ("line" in ending):
        doubts.append("the script catches an exception")
    if reading.unspecified:
        doubts.append(f"the contract leaves a result open ({reading.unspecified})")
    leave(ending | {"doubt": next(iter(doubts), ""), "may_refuse": bool(reading.may_refuse)}, path)


def _install(name: str, module: object) -> None:
    """For `import paddle.nn.functional as F`."""
    sys.modules[name] = module  # type: ignore[assignment]
    for part, member in list(vars(module).items()):
        is_ours = isinstance(member, ModuleType) and member.__name__ == "conformance.reference.static"
        if is_ours or isinstance(member, SimpleNamespace):
            vars(member).setdefault("__spec__", None)
            _install(f"{name}.{part}", member)


if __name__ == "__main__":
    main(*sys.argv[1:])
