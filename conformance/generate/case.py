"""A case is a short program with named input tensors and a mode. One call is the simplest program."""

import hashlib
import keyword
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import Parameter
from typing import Any, ClassVar, Self

from conformance.generate.inputs import Input
from conformance.generate.literals import OPERATORS, literal, subscript
from conformance.generate.random_result import RandomTests
from conformance.nested import instances_in, map_instances
from conformance.reference.in_place import is_in_place
from conformance.reference.registry import OP_OF_API
from conformance.worker.modes import Mode
from conformance.worker.protocol import Feed, Job

_MOST_QUICK_ELEMENTS = 500_000  # A call on more gets the time of a script.
_COPYING = re.compile(r" *\w+ = \[?(\w+\.clone\(\)(, )?)+\]?")
# What reads values, takes gradients or changes the state of Paddle has no place inside a model.
_EAGER_ONLY = re.compile(
    r"\.(numpy|item|tolist|backward|grad|gradient|register_\w*hook|set_value|train|eval|seed|save|load|static)\b"
    r"|_grad\b|set_default_dtype|enable_static|PyLayer|printed\("
)
_SETITEM = "paddle.Tensor.__setitem__"
# Baselines hold keys in which these two modes are a flag. Any other mode goes into a key by its name.
_MODE_IN_KEY = {Mode.DYNAMIC: False, Mode.STATIC: True}


@dataclass(frozen=True, eq=False)
class Case(ABC):
    """A short program, its named input tensors, and the mode in which it is executed.

    This is all that running, judging and repros know of a case. The program is written as one `Call`, as an `ObjectCase`, as
    the script of a `Scenario` or as a generated `Program`, and only the modules of this package look at which.
    """

    # The contract's word on ties and on the sign of zero is about one op's result, so it holds only for a call.
    is_single_call: ClassVar[bool] = False
    # In a chain, later steps change what an error looks like, so failures are told apart less by their elements.
    is_chain: ClassVar[bool] = False

    mode: Mode = field(default=Mode.DYNAMIC, kw_only=True)
    # Uneven weights find more bugs, so the plain sum is only for a witness that fails with it too.
    is_summed: bool = field(default=False, kw_only=True)
    # Whether its model also gets other arguments before the judged call, and between that and the backward pass.
    is_called_again: bool = field(default=False, kw_only=True)

    @property
    @abstractmethod
    def op(self) -> str:
        """The op under which the case's results are filed."""

    @property
    @abstractmethod
    def apis(self) -> tuple[str, ...]:
        """The APIs that the program exercises."""

    @property
    @abstractmethod
    def inputs(self) -> Mapping[str, Input]:
        """Each input tensor, under the name of its variable in `code`."""

    @property
    @abstractmethod
    def code(self) -> str:
        """The program as Python source. It has `paddle` and `np` in scope, and leaves its result in `out`."""

    @abstractmethod
    def with_inputs(self, change: Callable[[Input], Input]) -> Self:
        """The same program, with each tensor that it reads changed."""

    @property
    def written_input(self) -> str:
        """The input that the program writes to, if any. A leaf may not be written to, so `out` starts as its copy."""
        return ""

    @property
    def writes_in_place(self) -> bool:
        return bool(self.written_input)

    @property
    def is_sound(self) -> bool:
        """Whether the reference may run it at all. A shrunk program may loop for ever, or branch on a last digit."""
        return True

    @property
    def buffers(self) -> list[Input]:
        """The inputs that only take a result, as those of `out=` do."""
        return []

    @property
    def floats(self) -> list[float]:
        """The Python floats that the program is known to compute with."""
        return []

    @property
    def has_unknown_dims(self) -> bool:
        """Whether some input is declared with unknown lengths, which only matters where a program is built."""
        return self.mode.executor.traces and any(x.unknown_dims for x in self.inputs.values())

    @property
    def parameters(self) -> list[str]:
        """The inputs that become parameters, which only happens where a model is made."""
        converts = self.mode.executor.converts
        return [name for name, x in self.inputs.items() if converts and x.is_parameter]

    @property
    def second_only(self) -> list[str]:
        """The inputs whose gradients are not differentiated again, in the mode that differentiates the others."""
        is_twice = self.mode is Mode.SECOND_ORDER
        return [name for name, x in self.inputs.items() if is_twice and x.grad and x.second_only]

    @property
    def eager_lines(self) -> int:
        """How many of the first lines of `code` only prepare a model, as the making of a layer does."""
        return 0

    @property
    def is_convertible(self) -> bool:
        """Whether the rest of the code can be the body of a function or a `Layer` that `paddle.jit` converts."""
        body = self.code.split("\n")[self.eager_lines :]
        return not (self.is_random or any(map(_EAGER_ONLY.search, body)))

    @cached_property
    def other_arguments(self) -> Mapping[str, Input]:
        """Those of the call before the judged one, if there is one."""
        if not (self.is_called_again and self.mode.executor.converts):
            return {}
        from conformance.generate.other_calls import other_arguments  # It imports this module.

        return other_arguments(self)

    @property
    def random_tests(self) -> RandomTests | None:
        """What the code does to test a random result. It reads the values to do so, which takes dynamic mode."""
        return None

    @property
    def is_random(self) -> bool:
        return self.random_tests is not None

    @property
    def loaded(self) -> Collection[str]:
        """The inputs that the program only loads into the state of an object."""
        return ()

    @property
    def elements(self) -> int:
        """How many its inputs have in all."""
        return sum(x.values.size for x in self.inputs.values())

    @cached_property
    def job(self) -> Job:
        """The case as it is sent to a worker."""
        is_slow = not (self.is_single_call and self.inputs) or self.elements > _MOST_QUICK_ELEMENTS
        return Job(
            self.code,
            self._feeds,
            self.mode,
            self.written_input,
            is_slow,
            self.is_summed,
            self._own_lines,
            eager_lines=self.eager_lines if self.mode.executor.converts else 0,
            other_feeds=tuple(x.feed(name) for name, x in self.other_arguments.items()),
            halved_feeds=self._halved_arguments,
        )

    @property
    def _halved_arguments(self) -> tuple[str, ...]:
        if not self.other_arguments:
            return ()
        from conformance.generate.other_calls import halved_arguments  # It imports this module.

        return halved_arguments(self)

    @property
    def _own_lines(self) -> tuple[int, ...]:
        """Those that copy an input, or that hand a random result back to Paddle."""
        steps = self.random_tests.steps if self.random_tests else ()
        return tuple(
            number
            for number, line in enumerate(self.code.split("\n"), 1)
            if (_COPYING.fullmatch(line) and not self.op.endswith(".clone"))
            or (line in steps and re.search(r'paddle\.|detach|"float32"', line))
        )

    @property
    def _feeds(self) -> tuple[Feed, ...]:
        feeds = {name: x.feed(name) for name, x in self.inputs.items()}
        for name in self.parameters:
            feeds[name] = feeds[name]._replace(is_parameter=True)
        for name in self.second_only:
            feeds[name] = feeds[name]._replace(second_only=True)
        # A model that is called with two shapes is told just those lengths that they share.
        if any(other.shape != self.inputs[name].shape for name, other in self.other_arguments.items()):
            for name, other in self.other_arguments.items():
                pairs = zip(self.inputs[name].shape, other.shape, strict=True)
                shared = tuple(length if length == other_length else -1 for length, other_length in pairs)
                feeds[name] = feeds[name]._replace(declared_shape=shared)
        return tuple(feeds.values())

    def _tests_of(self, program: str) -> RandomTests | None:
        from conformance.generate.random_tests import tests_of  # It is slow to import.

        return tests_of(Job(program, self._feeds, Mode.DYNAMIC, self.written_input), self.inputs)

    @cached_property
    def key(self) -> str:
        """A digest that is the same on every machine, for the same case."""
        digest = hashlib.blake2b(digest_size=8)
        mode = _MODE_IN_KEY.get(self.mode, self.mode.value)
        digest.update(repr((self.code, mode, self.has_unknown_dims)).encode())
        for feed in self.job.feeds:
            heading = feed.name, feed.values.dtype, feed.values.shape, feed.grad, feed.strided
            digest.update(repr(heading).encode() + feed.values.data)
        if self.has_unknown_dims:
            digest.update(" ".join(name for name, x in self.inputs.items() if not x.unknown_dims).encode())
        if batched := [name for name, x in self.inputs.items() if x.unknown_dims and x.batch_only]:
            digest.update(f"batches {batched}".encode())
        if parameters := self.parameters:
            digest.update(f"parameters {parameters}".encode())
        if self.other_arguments:
            digest.update(b"called again")
        if second_only := self.second_only:
            digest.update(f"second only {second_only}".encode())
        if self.is_summed:
            digest.update(b"summed")
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Call(Case):
    """A case whose program is one call. It keeps the arguments apart, for notation, traits and shrinking."""

    is_single_call = True

    api: str  # the spelling: paddle.pow, paddle.Tensor.pow or paddle.Tensor.__pow__
    arguments: Mapping[str, Any]  # in the order of the signature, and without those left at their default
    aliases: Mapping[str, str] = field(default_factory=dict)  # the keyword that is written for a parameter
    extras: Mapping[str, Any] = field(default_factory=dict)  # keywords such as `name` and `out`

    @property
    def op(self) -> str:
        return OP_OF_API[self.api].name

    @property
    def apis(self) -> tuple[str, ...]:
        return (self.api,)

    @cached_property
    def inputs(self) -> dict[str, Input]:
        named = {}
        for parameter, value in [*self.arguments.items(), ("buffer", self.extras.get("out"))]:
            name = parameter + "_" if keyword.iskeyword(parameter) else parameter
            for index, tensor in enumerate(instances_in(value, Input)):
                named[name if value is tensor else f"{name}{index}"] = tensor
        return named

    @cached_property
    def code(self) -> str:
        return self.random_tests.code if self.random_tests else self.program

    @cached_property
    def random_tests(self) -> RandomTests | None:
        return self._tests_of(self.program) if OP_OF_API[self.api].is_random else None

    @property
    def program(self) -> str:
        """The code without the tests of a random result."""
        variables = {tensor: name for name, tensor in self.inputs.items()}
        if self.written_input:
            variables[self.inputs[self.written_input]] = "out"
        else:
            variables |= {buffer: f"out[{index}]" for index, buffer in enumerate(self.buffers)}
        return self._code(variables.__getitem__)

    def with_inputs(self, change: Callable[[Input], Input]) -> Self:
        arguments = {name: map_instances(value, Input, change) for name, value in self.arguments.items()}
        return replace(self, arguments=arguments)

    @cached_property
    def written_input(self) -> str:
        names = {tensor: name for name, tensor in self.inputs.items()}
        target = self.written or self.extras.get("out")
        return names[target] if isinstance(target, Input) else ""

    @property
    def buffers(self) -> list[Input]:
        return instances_in(self.extras.get("out"), Input)

    @property
    def floats(self) -> list[float]:
        return [value for value in self.arguments.values() if isinstance(value, float)]

    @property
    def in_place(self) -> bool:
        """Whether the call is spelled as an in-place variant, such as `abs_`."""
        return is_in_place(self.api)

    @property
    def writes_to_its_input(self) -> bool:
        return self.in_place or OP_OF_API[self.api].mutates

    @property
    def written(self) -> Input | None:
        """The argument that the call writes to."""
        if not self.writes_to_its_input:
            return None
        target = self.arguments.get(OP_OF_API[self.api].target)
        return target if isinstance(target, Input) else None

    def expression(self, write: Callable[[Input], str]) -> str:
        """The call as Python source, in which `write` gives the source for each tensor."""
        values = list(self.arguments.values())
        if self.api.endswith("__getitem__"):
            return f"{literal(values[0], write)}[{subscript(values[1], write)}]"
        if self.api in OPERATORS:
            operands = [literal(value, write) for value in values]
            return OPERATORS[self.api].format(*(f"({text})" if text[0] == "-" else text for text in operands))
        arguments = list(self._argument_sources(write))
        if self.api.startswith("paddle.Tensor."):
            return f"{arguments[0]}.{self.api.rpartition('.')[2]}({', '.join(arguments[1:])})"
        return f"{self.api}({', '.join(arguments)})"

    def _argument_sources(self, write: Callable[[Input], str]) -> Iterator[str]:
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
        if self.in_place and self.written:  # What counts is the tensor written to, not the one returned.
            return self.expression(write)
        if self.api == _SETITEM:
            _, index, value = self.arguments.values()
            return f"out[{subscript(index, write)}] = {literal(value, write)}"
        return "\n".join([*self._statements(write), *OP_OF_API[self.api].invariants(self.arguments)])

    def _statements(self, write: Callable[[Input], str]) -> list[str]:
        """They leave in `out` what the call returns, or with `out=` what it writes."""
        if not self.buffers:
            return [f"out = {self.expression(write)}"]
        if isinstance(self.extras["out"], Input):
            return [self.expression(write)]
        copies = ", ".join(f"buffer{index}.clone()" for index in range(len(self.buffers)))
        return [f"out = [{copies}]", self.expression(write)]


@dataclass(frozen=True, eq=False)
class Scenario(Case):
    """A case whose program is a script, for what has state or takes several calls."""

    covers: tuple[str, ...]  # the APIs that it is about; it belongs to the op of the first
    script: str
    tensors: Mapping[str, Input] = field(default_factory=dict)  # its inputs, by name
    labels: frozenset[str] = frozenset()  # the traits of the script itself, such as its name
    steps: tuple[str, ...] = ()  # lines of the script that shrinking may try to leave out
    caption: str = ""  # what it does, on one line, where its labels do not tell

    @property
    def op(self) -> str:
        api = self.covers[0]
        return OP_OF_API[api].name if api in OP_OF_API else api

    @property
    def apis(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self.op, *self.covers]))

    @property
    def inputs(self) -> Mapping[str, Input]:
        return self.tensors

    @property
    def code(self) -> str:
        return self.script

    def with_inputs(self, change: Callable[[Input], Input]) -> Self:
        return replace(self, tensors={name: change(x) for name, x in self.tensors.items()})
