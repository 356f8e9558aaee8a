"""Programs, and the mode in which ops are recorded in them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from conformance.nested import map_instances
from conformance.reference.contract import require
from conformance.reference.dtypes import DType, as_dtype
from conformance.reference.places import Place, set_device
from conformance.reference.registry import recorders, tensors_in
from conformance.reference.static.inference import infer
from conformance.reference.static.variable import UNKNOWN, RecordedCall, Variable


class Program:
    """A static graph: its variables by name, and the recorded calls with the variables that each computes."""

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self.feeds: dict[str, Variable] = {}
        self.steps: list[tuple[RecordedCall, Sequence[Variable]]] = []

    def append(self, call: RecordedCall, outputs: Sequence[Variable]) -> None:
        require(not in_dynamic_mode(), "static API in dynamic mode")
        for x in outputs:
            x.name = x.name or f"tmp_{len(self.variables)}"
            x.operands = call.operands
            self.variables[x.name] = x
        self.steps.append((call, outputs))


_defaults = [(Program(), Program())]  # main and startup


def default_main_program() -> Program:
    return _defaults[-1][0]


def default_startup_program() -> Program:
    return _defaults[-1][1]


@contextmanager
def program_guard(main_program: Program, startup_program: Program | None = None) -> Iterator[None]:
    _defaults.append((main_program, startup_program or default_startup_program()))
    try:
        yield
    finally:
        _defaults.pop()


def enable_static() -> None:
    recorders[:] = [_record]


def disable_static(place: Place | str | None = None) -> None:
    """Also drops the default programs, so that one script leaves nothing to the next."""
    recorders.clear()
    _defaults[0] = Program(), Program()
    if place is not None:
        set_device(place)


def in_dynamic_mode() -> bool:
    return not recorders


@contextmanager
def computing() -> Iterator[None]:
    """Ops run at once inside, whatever the mode."""
    suspended = recorders.copy()
    recorders.clear()
    try:
        yield
    finally:
        recorders[:] = suspended


def data(name: str, shape: Sequence[int | None], dtype: Any = None, lod_level: int = 0) -> Variable:
    require(not in_dynamic_mode(), "static API in dynamic mode")
    lengths = [UNKNOWN if length is None else length for length in shape]
    require(all(length >= UNKNOWN for length in lengths), "negative length")
    x = Variable(lengths, DType.float32 if dtype is None else as_dtype(dtype))
    x.name = name
    program = default_main_program()
    program.variables[name] = program.feeds[name] = x
    return x


def _record(function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    # Copies, because the script may change its lists before the program runs.
    kept = {name: map_instances(argument, Variable, lambda x: x) for name, argument in kwargs.items()}
    call = RecordedCall(function, map_instances(args, Variable, lambda x: x), kept)
    with computing():
        out = infer(call)
    default_main_program().append(call, [x for x in tensors_in(out) if isinstance(x, Variable)])
    return out
