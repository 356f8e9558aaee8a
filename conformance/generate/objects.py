"""The case that covers a class: it makes an object, loads state into it, and uses it for some steps."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import Parameter
from itertools import takewhile
from typing import Any, Self

from conformance.generate.case import Case
from conformance.generate.inputs import Input
from conformance.generate.literals import is_same, literal
from conformance.generate.random_result import RandomTests
from conformance.reference.classes import CLASS_OF_API
from conformance.reference.dtypes import FLOATS, DType

AGAIN = "{new}"  # In a step, this stands for a second call of the constructor, as resuming needs.


@dataclass(frozen=True)
class Source:
    """An argument that is given as Python source: a variable of the case, or a lambda."""

    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class New:
    """A call of a registered class. Its arguments are literals, `Source` and other `New`. Make it with `new`."""

    api: str
    arguments: Mapping[str, Any]  # in the order of the signature, and without those left at their default
    positional: int  # how many of the first parameters are written without their keywords

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return CLASS_OF_API[self.api].signature.parameters

    @property
    def required(self) -> int:
        return sum(parameter.default is Parameter.empty for parameter in self._by_position)

    def by_position(self, limit: int | None = None) -> Self:
        """Writes the arguments without keywords, with the defaults that lie between them."""
        parameters = self._by_position[:limit]
        given = [count for count, parameter in enumerate(parameters, 1) if parameter.name in self.arguments]
        return replace(self, positional=max(given, default=0))

    def by_keyword(self) -> Self:
        is_starred = any(parameter.kind is Parameter.VAR_POSITIONAL for parameter in self._by_position)
        return self if is_starred else replace(self, positional=0)

    def with_arguments(self, arguments: Mapping[str, Any]) -> "New":
        return new(self.api, **arguments).by_position(self.positional)

    def __repr__(self) -> str:
        return f"{self.api}({', '.join(self._argument_sources())})"

    @property
    def _by_position(self) -> list[Parameter]:
        named_only = (Parameter.KEYWORD_ONLY, Parameter.VAR_KEYWORD)
        return [parameter for parameter in self.parameters.values() if parameter.kind not in named_only]

    def _argument_sources(self) -> Iterator[str]:
        rest = dict(self.arguments)
        for parameter in self._by_position[: self.positional]:
            if parameter.kind is Parameter.VAR_POSITIONAL:
                yield from map(literal, rest.pop(parameter.name, ()))
            else:
                yield literal(rest.pop(parameter.name, parameter.default))
        yield from (f"{name}={literal(value)}" for name, value in rest.items())


def new(api: str, /, **arguments: Any) -> New:
    """The call as people write it, with keywords for the optional arguments. `api` may leave out `paddle.`."""
    api = api if api.startswith("paddle.") else f"paddle.{api}"
    parameters = CLASS_OF_API[api].signature.parameters
    ordered = {name: arguments[name] for name in parameters if name in arguments}
    defaults = [name for name, value in ordered.items() if is_same(value, parameters[name].default)]
    call = New(api, {name: value for name, value in (ordered | arguments).items() if name not in defaults}, 0)
    return call.by_position(call.required)


@dataclass(frozen=True, eq=False)
class ObjectCase(Case):
    """A case about one object: a layer, an optimizer, a scheduler or an initializer.

    Its program is the `setup`, the constructor, the loading of the `state`, the `steps` and the `result`, in that
    order. Shrinking may leave out any step, so one that others need belongs in the setup or with them in one step.
    """

    variable: str  # the name that the object gets
    constructor: New
    steps: tuple[str, ...] = ()  # each is one or more statements
    result: str = ""  # the expression for `out`; without one, `out` starts as a list that the steps append to
    tensors: Mapping[str, Input] = field(
        default_factory=dict
    )  # by variable; those that no line names are ignored
    setup: tuple[str, ...] = ()
    # For each member of the object, by its key in `state_dict`, the variable of the tensor that is loaded into it.
    # Where that tensor asks for a gradient, the member's is judged.
    state: Mapping[str, str] = field(default_factory=dict)
    sets_default_dtype: bool = False  # to that of the float inputs, since a layer makes its parameters in it

    @property
    def op(self) -> str:
        return CLASS_OF_API[self.constructor.api].name

    @property
    def apis(self) -> tuple[str, ...]:
        return (self.constructor.api,)

    @cached_property
    def inputs(self) -> dict[str, Input]:
        lines = [*self.setup, repr(self.constructor), *self.steps, self.result]
        named = {*re.findall(r"(?<![.\w\"])\w+\b(?!=[^=])", "\n".join(lines)), *self.state.values()}
        return {name: x for name, x in self.tensors.items() if name in named}

    @cached_property
    def code(self) -> str:
        return self.random_tests.code if self.random_tests else self.program

    @cached_property
    def random_tests(self) -> RandomTests | None:
        return self._tests_of(self.program) if CLASS_OF_API[self.constructor.api].is_random else None

    @property
    def loaded(self) -> Collection[str]:
        return self.state.values()

    @property
    def program(self) -> str:
        """The code without the tests of a random result."""
        return "\n".join([*self._making, *self.use])

    @property
    def eager_lines(self) -> int:
        """A layer is made, loaded and put into evaluation before it is converted."""
        switches = takewhile(f"{self.variable}.eval()".__eq__, self.use)
        return len("\n".join([*self._making, *switches]).split("\n"))

    @property
    def is_convertible(self) -> bool:
        """Only the calls of a layer are converted."""
        is_called = any(re.search(rf"(?<![\w.]){self.variable}\(", line) for line in self.use)
        is_layer = ".nn." in self.op and ".initializer." not in self.op
        return is_layer and bool(self.result) and is_called and super().is_convertible

    @property
    def use(self) -> list[str]:
        """The statements that follow once the object is ready."""
        steps = [step.replace(AGAIN, repr(self.constructor)) for step in self.steps]
        return [*steps, f"out = {self.result}"] if self.result else ["out = []", *steps]

    @property
    def trains(self) -> bool:
        """Whether an optimizer takes steps. Its few elements then say little, and each try of others costs much."""
        return any("optimizer.step(" in step or "optimizer.minimize(" in step for step in self.steps)

    @property
    def floats(self) -> list[float]:
        return [value for value in self.constructor.arguments.values() if isinstance(value, float)]

    def with_inputs(self, change: Callable[[Input], Input]) -> Self:
        return replace(self, tensors={name: change(x) for name, x in self.inputs.items()})

    def member(self, key: str) -> str:
        """The source for a key of the object's `state_dict`."""
        return self.variable + re.sub(r"\.(\d+)\b", r"[\1]", f".{key}")

    @property
    def _making(self) -> list[str]:
        return [
            *self._default_dtype(),
            *self.setup,
            f"{self.variable} = {self.constructor!r}",
            *self._loading(),
        ]

    def _default_dtype(self) -> Iterator[str]:
        dtype = next((x.dtype for x in self.inputs.values() if x.dtype in FLOATS), DType.float32)
        if self.sets_default_dtype and dtype is not DType.float32:
            yield f'paddle.set_default_dtype("{dtype}")'

    def _loading(self) -> Iterator[str]:
        for key, name in self.state.items():
            yield f"{self.member(key)}.set_value({name})"
        for key, name in self.state.items():
            if self.tensors[name].grad:
                yield f"{name} = {self.member(key)}"
