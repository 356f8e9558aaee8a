"""A case is plain data, and the line of Python that it stands for."""

import hashlib
import keyword
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import Parameter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from conformance.reference.dtypes import DType
from conformance.reference.in_place import is_in_place
from conformance.reference.places import Place
from conformance.reference.registry import OP_OF_API
from conformance.worker.execute import Feed, Job, pack
from conformance.worker.modes import Mode

Values = NDArray[Any]

PERIOD = 37  # of the values in a very long tensor

_SYMBOLS = (
    "add + sub - mul * truediv / floordiv // mod % pow ** matmul @ and & or | xor ^ lshift << rshift >>"
)
_COMPARISONS = "eq == ne != lt < le <= gt > ge >="
_WORDS = f"{_SYMBOLS} {_COMPARISONS}".split()
OPERATORS = {
    f"paddle.Tensor.__{name}__": template
    for name, template in {
        **{name: f"{{}} {symbol} {{}}" for name, symbol in zip(_WORDS[::2], _WORDS[1::2], strict=True)},
        "neg": "-{}",
        "pos": "+{}",
        "invert": "~{}",
        "abs": "abs({})",
        "getitem": "{}[{}]",
    }.items()
}
_SETITEM = "paddle.Tensor.__setitem__"
_PLACES = {"cpu": "CPUPlace", "gpu": "CUDAPlace", "gpu_pinned": "CUDAPinnedPlace"}


@dataclass(frozen=True, eq=False)
class Input:
    """A tensor among the arguments."""

    values: Values
    grad: bool = False
    strided: bool = False
    device: str = ""  # cpu or cuda, if the text of the call asks for one

    @property
    def dtype(self) -> DType:
        return _DTYPES[self.values.dtype]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def ndim(self) -> int:
        return self.values.ndim

    @property
    def as_sent(self) -> Values:
        return self.values.view(np.uint16) if self.dtype is DType.bfloat16 else self.values

    @cached_property
    def wide(self) -> Values:
        return self.values.astype(self.dtype.wide)


_DTYPES = {dtype.storage: dtype for dtype in DType}


class _Runnable:
    job: Job

    @property
    def mode(self) -> Mode:
        return Mode.STATIC if self.job.static else Mode.DYNAMIC

    @cached_property
    def key(self) -> str:
        """The same on every machine, for the same case."""
        digest = hashlib.blake2b(digest_size=8)
        digest.update(repr((self.job.code, self.job.static, self.job.unknown_dims)).encode())
        for name, (dtype, shape, elements), grad, strided in self.job.feeds:
            digest.update(repr((name, dtype, shape, grad, strided)).encode() + elements)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Call(_Runnable):
    api: str  # the spelling: paddle.pow, paddle.Tensor.pow or paddle.Tensor.__pow__
    arguments: Mapping[str, Any]  # in the order of the signature, and without those left at their default
    static: bool = False
    unknown_dims: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)  # the keyword that is written for a parameter
    extras: Mapping[str, Any] = field(default_factory=dict)  # keywords such as `name` and `out`

    @property
    def op(self) -> str:
        return OP_OF_API[self.api].name

    @property
    def in_place(self) -> bool:
        return is_in_place(self.api)

    @property
    def writes_to_its_input(self) -> bool:
        return self.in_place or OP_OF_API[self.api].mutates

    @property
    def written(self) -> Input | None:
        """The tensor that the call writes to."""
        if not self.writes_to_its_input:
            return None
        target = self.arguments.get(OP_OF_API[self.api].target)
        return target if isinstance(target, Input) else None

    @property
    def buffers(self) -> list[Input]:
        """The tensors of `out=`."""
        return list(inputs_in(self.extras.get("out")))

    @cached_property
    def inputs(self) -> dict[str, Input]:
        """Each tensor, under the name of its variable in the code."""
        named = {}
        for parameter, value in [*self.arguments.items(), ("buffer", self.extras.get("out"))]:
            name = parameter + "_" if keyword.iskeyword(parameter) else parameter
            for at, tensor in enumerate(inputs_in(value)):
                named[name if value is tensor else f"{name}{at}"] = tensor
        return named

    @cached_property
    def job(self) -> Job:  # type: ignore[override]
        names = {id(tensor): name for name, tensor in self.inputs.items()}
        feeds = tuple(Feed(name, pack(x.as_sent), x.grad, x.strided) for name, x in self.inputs.items())
        copied = ""
        target = self.written or self.extras.get("out")
        if isinstance(target, Input):  # a leaf that needs a gradient may not be written to
            copied, names[id(target)] = names[id(target)], "out"
        else:
            names |= {id(buffer): f"out[{at}]" for at, buffer in enumerate(self.buffers)}
        return Job(
            self._code(lambda tensor: names[id(tensor)]), feeds, self.static, self.unknown_dims, copied
        )

    def expression(self, write: Callable[[Input], str]) -> str:
        values = list(self.arguments.values())
        if self.api.endswith("__getitem__"):
            return f"{literal(values[0], write)}[{_subscript(values[1], write)}]"
        if self.api in OPERATORS:
            operands = [literal(value, write) for value in values]
            return OPERATORS[self.api].format(*(f"({text})" if text[0] == "-" else text for text in operands))
        written = list(self._written_arguments(write))
        if self.api.startswith("paddle.Tensor."):
            return f"{written[0]}.{self.api.rpartition('.')[2]}({', '.join(written[1:])})"
        return f"{self.api}({', '.join(written)})"

    def with_inputs(self, change: Callable[[Input], Input]) -> Self:
        """Changes the tensors that the op reads, and so not those of `out=`."""
        arguments = {name: mapped(value, change) for name, value in self.arguments.items()}
        return replace(self, arguments=arguments)

    def _written_arguments(self, write: Callable[[Input], str]) -> Iterator[str]:
        parameters = OP_OF_API[self.api].signature.parameters
        by_keyword = False
        for name, value in self.arguments.items():
            by_keyword |= name in self.aliases or parameters[name].default is not Parameter.empty
            if parameters[name].kind is Parameter.VAR_POSITIONAL:
                yield from (literal(item, write) for item in value)
            elif by_keyword:
                yield f"{self.aliases.get(name, name)}={literal(value, write)}"
            else:
                yield literal(value, write)
        yield from (f"{name}={literal(value, write)}" for name, value in self.extras.items())

    def _code(self, write: Callable[[Input], str]) -> str:
        if self.in_place and self.written:  # what counts is the tensor written to, not the one returned
            return self.expression(write)
        if self.api != _SETITEM:
            return "\n".join([*self._statements(write), *OP_OF_API[self.api].invariants(self.arguments)])
        _, index, value = self.arguments.values()
        return f"out[{_subscript(index, write)}] = {literal(value, write)}"

    def _statements(self, write: Callable[[Input], str]) -> list[str]:
        """They leave in `out` what the call returns, or with `out=` what it writes."""
        if not self.buffers:
            return [f"out = {self.expression(write)}"]
        if isinstance(self.extras["out"], Input):
            return [self.expression(write)]
        copies = ", ".join(f"buffer{at}.clone()" for at in range(len(self.buffers)))
        return [f"out = [{copies}]", self.expression(write)]


@dataclass(frozen=True, eq=False)
class Scenario(_Runnable):
    """A short script, for what has state. It leaves what it observed in `out`."""

    op: str
    code: str
    traits: frozenset[str] = frozenset()
    steps: tuple[str, ...] = ()  # lines of `code` that shrinking may try to leave out
    covers: tuple[str, ...] = ()  # the APIs that it exercises

    @property
    def api(self) -> str:
        return self.op

    @property
    def inputs(self) -> dict[str, Input]:
        return {}

    @cached_property
    def job(self) -> Job:  # type: ignore[override]
        return Job(self.code, ())


Case = Call | Scenario


def inputs_in(value: object) -> Iterator[Input]:
    if isinstance(value, Input):
        yield value
    elif isinstance(value, list | tuple | slice):
        for item in (value.start, value.stop, value.step) if isinstance(value, slice) else value:
            yield from inputs_in(item)


def mapped(value: Any, change: Callable[[Input], Input]) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(mapped(item, change) for item in value)
    if isinstance(value, slice):
        return slice(*mapped([value.start, value.stop, value.step], change))
    return change(value) if isinstance(value, Input) else value


def literal(value: Any, write: Callable[[Input], str] = repr) -> str:
    """Python source for an argument, given `np`, `nan` and `inf`."""
    match value:
        case Input():
            return write(value)
        case np.ndarray():
            return array_literal(value)
        case list():
            return f"[{', '.join(literal(item, write) for item in value)}]"
        case tuple():
            items = ", ".join(literal(item, write) for item in value)
            return f"({items},)" if len(value) == 1 else f"({items})"
        case slice():
            return "slice" + literal((value.start, value.stop, value.step), write)
        case Place():
            kind, _, number = value.device.partition(":")
            return f"paddle.{_PLACES[kind]}({number})"
        case np.generic():
            return literal(value.item())
        case complex():
            return f"complex({value.real!r}, {value.imag!r})"
        case str():
            return f'"{value}"' if value.isidentifier() else repr(str(value))
    return "..." if value is Ellipsis else repr(value)


def array_literal(values: Values) -> str:
    if repeats(values):
        return f"np.resize({array_literal(values.reshape(-1)[:PERIOD])}, {list(values.shape)})"
    if not values.size:
        return f'np.zeros({list(values.shape)}, "{values.dtype.name}")'
    return f'np.array({elements_literal(values)}, "{values.dtype.name}")'


def repeats(values: Values) -> bool:
    """Whether a long array is its first `PERIOD` elements over and over."""
    flat = values.reshape(-1)
    return flat.size > 2 * PERIOD and flat[PERIOD:].tobytes() == flat[:-PERIOD].tobytes()


def elements_literal(values: Values) -> str:
    """Nested lists of the shortest decimals that give these values back in their dtype."""
    if values.dtype in (np.float16, np.float32, np.complex64):
        wide = complex if values.dtype.kind == "c" else float
        values = np.array([wide(str(value)) for value in values.flat]).reshape(values.shape)
    return literal(values.tolist())


def _subscript(index: Any, write: Callable[[Input], str]) -> str:
    if isinstance(index, tuple) and index:
        items = ", ".join(_subscript(item, write) for item in index)
        return f"{items}," if len(index) == 1 else items
    if isinstance(index, slice):
        bounds = (index.start, index.stop, index.step)
        return ":".join("" if bound is None else literal(bound, write) for bound in bounds).removesuffix(":")
    return literal(index, write)
