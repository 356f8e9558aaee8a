"""Values for the tensors of a traced call, which has only their shapes and dtypes.

Nothing here knows an op. Each parameter has a few guesses, chosen by its name, its dtype and what the op's domain
takes as ordinary, and it is for the reference to say which guess is valid.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice, product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from conformance.generate.case import Call
from conformance.generate.draw import DOMAINS, Draw
from conformance.generate.inputs import Input, Values
from conformance.generate.keywords import unwritten
from conformance.generate.seeding import seeded_like
from conformance.generate.trace import TensorSpec
from conformance.generate.traits import MANY_ELEMENTS
from conformance.generate.values import POSITIVE, SIGNED, Span, cast, magnitude, ordinary
from conformance.nested import instances_in, map_instances
from conformance.reference.dtypes import INEXACT, INTS, DType
from conformance.reference.registry import OP_OF_API, OPS

Guess = Callable[[np.random.Generator, TensorSpec], Values]

_MAX_CANDIDATES = 24
_UNIT, _ABOVE_ONE, _BELOW_ZERO = (0.0, 1.0), (1.0, 3.0), (-3.0, 0.0)
_DATA = re.compile(
    r"[xy]|inputs?|arr|args|operands|data|(fill_)?values?|updates|other|mat2|vec|weights?|test_x|(pre|ap)pend"
)
_LOWER_BOUND = re.compile(r"min|low|starts?|offsets")
_UPPER_BOUND = re.compile(r"max|high|ends?|stop")
_AXES = re.compile(r"ax[ie]s\d?|dims?|perm|source|destination")
_LENGTHS = re.compile(r".*(shape|size|sections)")
_COUNTS = re.compile(r"k|n|num.*|repeat.*|strides?|steps?|shifts|pad.*|maxlen|.*lengths?|chunks")
_MASKS = re.compile(r"index|indices|mask")


class _Attempt(NamedTuple):
    """One combination of guesses."""

    retry: int  # 0 for data like the domain's own, and from 1 on the entries of `_RETRIES`
    choices: tuple[int, ...]  # which guess each of the index arguments takes


class _Source(str):
    """Text that is its own `repr`."""

    __repr__ = str.__str__


@dataclass(frozen=True)
class ValueGuesser:
    """Proposes values for a call whose tensors are `TensorSpec`s."""

    call: Call

    def candidates(self) -> Iterator[Call]:
        """Yields the likeliest first. They depend on the call alone, so a line gives the same case anywhere."""
        seed = self._seed()
        for attempt in self._attempts():
            rng = np.random.default_rng(seed)
            index_guesses = {
                name: guesses[choice]
                for (name, guesses), choice in zip(self.index_arguments.items(), attempt.choices, strict=True)
            }
            arguments = {}
            for name, value in self.call.arguments.items():
                fill = partial(self._fill, name, rng, attempt.retry, index_guesses.get(name))
                arguments[name] = map_instances(value, TensorSpec, fill)
            extras = {
                name: map_instances(value, TensorSpec, _buffer) for name, value in self.call.extras.items()
            }
            yield replace(self.call, arguments=arguments, extras=extras)

    @cached_property
    def index_arguments(self) -> dict[str, list[Guess]]:
        """The guesses for each parameter whose elements say what to do, such as an index, an axis or a shape."""
        found = {}
        for name, value in self.call.arguments.items():
            dtypes = {spec.dtype for spec in instances_in(value, TensorSpec) if prod(spec.shape)}
            if dtypes & INTS and _is_index_argument(name, _usual(self.call.op).get(name)):
                found[name] = self._integers(name, value)
            elif DType.bool in dtypes and _MASKS.fullmatch(name):
                found[name] = [_below(2), *map(_true_times, self._lengths)]
        return found

    def _seed(self) -> int:
        """The text behind the seed is spelled out here, so that a change to a class does not change every case."""

        def of_spec(spec: TensorSpec) -> _Source:
            return _Source(f"Blank(shape={spec.shape}, dtype={spec.dtype!r})")

        def of_input(x: Input) -> _Source:
            return _Source(
                f"Input(values={x.values!r}, grad={x.grad}, strided={x.strided}, device={x.device!r})"
            )

        arguments = {
            name: map_instances(map_instances(value, TensorSpec, of_spec), Input, of_input)
            for name, value in self.call.arguments.items()
        }
        return zlib.crc32(repr((self.call.api, arguments)).encode())

    def _attempts(self) -> Iterator[_Attempt]:
        options = [range(len(guesses)) for guesses in self.index_arguments.values()]
        attempts = (
            _Attempt(retry, choices) for retry in range(len(_RETRIES) + 1) for choices in product(*options)
        )
        yield next(attempts)
        few = islice(attempts, 100 * _MAX_CANDIDATES - 1)
        yield from sorted(few, key=lambda attempt: (attempt.retry, sum(attempt.choices)))[
            : _MAX_CANDIDATES - 1
        ]

    def _fill(
        self, name: str, rng: np.random.Generator, retry: int, index_guess: Guess | None, spec: TensorSpec
    ) -> Input:
        dtype = DType(spec.dtype)
        if not prod(spec.shape):
            values = np.zeros(spec.shape, dtype.storage)
        elif index_guess and dtype not in INEXACT:
            values = cast(index_guess(rng, spec), dtype).reshape(spec.shape)
        else:
            guess = _RETRIES[retry - 1] if retry else _like(_usual(self.call.op).get(name), name)
            values = guess(rng, spec)
            if "sorted" in name and spec.shape:
                values = np.sort(values)
        x = Input(values, grad=dtype in INEXACT, unknown_dims=spec.unknown_dims)
        # With a seed, a witness and a repro need not spell the elements out.
        return seeded_like(x) if values.size >= MANY_ELEMENTS and not index_guess else x

    def _integers(self, name: str, value: Any) -> list[Guess]:
        shape, axis = self._subject, self._argument("axis")
        along = [shape[axis]] if isinstance(axis, int) and -len(shape) <= axis < len(shape) else []
        if _AXES.fullmatch(name):
            return [_completing(value, range(first, len(shape) or 1)) for first in range(len(shape) or 1)]
        if _LENGTHS.fullmatch(name):
            return [_completing(value, lengths) for lengths in _shapes(value, shape, along)]
        if _LOWER_BOUND.fullmatch(name):
            return [_all(1), _all(0)]
        if _COUNTS.fullmatch(name) or _UPPER_BOUND.fullmatch(name):
            return [_all(3), _all(2), _all(1), _all(0)]
        coordinates = [_coordinates(shape)] if self.call.op.endswith(("_nd", "_nd_add")) else []
        bounds = dict.fromkeys([*along, *self._lengths, 2, 1])
        return [*coordinates, *(_below(bound) for bound in bounds if bound > 0), _all(1)]

    @cached_property
    def _subject(self) -> tuple[int, ...]:
        """The shape of the tensor that the op works on."""
        tensors: list[TensorSpec | Input] = []
        for value in self.call.arguments.values():
            tensors += [*instances_in(value, TensorSpec), *instances_in(value, Input)]
        return tensors[0].shape

    @cached_property
    def _lengths(self) -> list[int]:
        """What an index may run over, the longest first: an axis of some tensor, or a count such as of classes."""
        given = list(self.call.arguments.values())
        found = {length for spec in instances_in(given, TensorSpec) for length in spec.shape}
        for value in given:
            if isinstance(value, list | tuple):
                found.update([len(value), *_whole_numbers(value)])
            else:
                found.update(_whole_numbers([value]))
        ranked = sorted((length for length in found if 0 < length < 2**31), reverse=True)
        return ranked[:3] + ranked[3:][-2:]

    def _argument(self, name: str) -> Any:
        parameter = OP_OF_API[self.call.api].signature.parameters.get(name)
        return self.call.arguments.get(name, parameter and parameter.default)


def _buffer(spec: TensorSpec) -> Input:
    return replace(unwritten(spec.shape, DType(spec.dtype)), unknown_dims=spec.unknown_dims)


@cache
def _usual(op: str) -> Mapping[str, Input]:
    """The tensors of the op's ordinary call."""
    arguments = Draw(OPS[op]).call().arguments if op in DOMAINS else {}
    return {
        name: value for name, value in arguments.items() if isinstance(value, Input) and value.values.size
    }


def _is_index_argument(name: str, usual: Input | None) -> bool:
    """Ordinary integers are neither 0 nor 1, so where the domain has those and nothing less, they are positions."""
    if usual and usual.dtype in INTS and usual.values.min() in (0, 1):
        return True
    return not _DATA.fullmatch(name)


@cache
def _like(usual: Input | None, name: str) -> Guess:
    """Guesses data with the properties of the tensor that the op's ordinary call has for this parameter."""
    if _LOWER_BOUND.fullmatch(name) or _UPPER_BOUND.fullmatch(name):
        return _within(_BELOW_ZERO if _LOWER_BOUND.fullmatch(name) else _ABOVE_ONE)
    if not usual or usual.dtype is DType.bool:
        return _within(SIGNED)
    values = usual.wide.real
    if values.ndim > 1 and values.shape[-1] == values.shape[-2] > 1:
        if np.allclose(usual.wide, usual.wide.mT.conj()):
            return _positive_definite
        if (magnitude(values).argmax(-1) == np.arange(values.shape[-1])).all():
            return _well_conditioned
    if values.size > 1 and np.isin(values, (-1, 0, 1)).all():
        return lambda rng, spec: cast(rng.choice(values.ravel(), spec.shape), DType(spec.dtype))
    spans = (_UNIT, _ABOVE_ONE, POSITIVE, (-1.0, 1.0))
    return _within(
        next((span for span in spans if span[0] <= values.min() and values.max() <= span[1]), SIGNED)
    )


def _within(span: Span) -> Guess:
    return lambda rng, spec: ordinary(rng, spec.shape, DType(spec.dtype), span)


def _small(rng: np.random.Generator, spec: TensorSpec) -> Values:
    if spec.dtype in INTS:
        return cast(_below(3)(rng, spec).reshape(spec.shape) + 1, DType(spec.dtype))
    return _within(_UNIT)(rng, spec)


def _well_conditioned(rng: np.random.Generator, spec: TensorSpec, hermitian: bool = False) -> Values:
    """Its diagonal outweighs the rest of each row."""
    dtype = DType(spec.dtype)
    values = ordinary(rng, spec.shape, dtype, (-1.0, 1.0))
    if len(spec.shape) < 2 or dtype not in INEXACT:
        return values
    values, (rows, columns) = values.astype(dtype.wide), spec.shape[-2:]
    if hermitian and rows == columns:
        values = (values + values.mT.conj()) / 2
    return cast(values + np.eye(rows, columns) * (magnitude(values).sum(-1, keepdims=True) + 1), dtype)


def _positive_definite(rng: np.random.Generator, spec: TensorSpec) -> Values:
    return _well_conditioned(rng, spec, hermitian=True)


_RETRIES: Sequence[Guess] = (_small, _within(_ABOVE_ONE), _positive_definite)


def _all(number: int) -> Guess:
    return lambda rng, spec: np.full(spec.shape, number)


def _below(bound: int) -> Guess:
    """The numbers are distinct, as far as there are enough."""

    def guess(rng: np.random.Generator, spec: TensorSpec) -> Values:
        size = prod(spec.shape)
        return np.resize(rng.choice(bound, min(size, bound), replace=False), size)

    return guess


def _coordinates(shape: Sequence[int]) -> Guess:
    """The last axis holds a position along each of the leading axes of `shape`."""

    def guess(rng: np.random.Generator, spec: TensorSpec) -> Values:
        bounds = np.resize(np.maximum([*shape, 1], 1), spec.shape[-1:])
        return np.asarray(rng.integers(bounds, size=spec.shape))

    return guess


def _true_times(count: int) -> Guess:
    return lambda rng, spec: rng.permutation(prod(spec.shape)) < count


def _slots(value: Any) -> list[int | None]:
    """A list of integers as far as the line gives it, with None for each element of a tensor."""
    slots: list[int | None] = []
    for item in value if isinstance(value, list | tuple) else [value]:
        slots += [None] * prod(item.shape) if isinstance(item, TensorSpec) else _whole_numbers([item])
    return slots


def _completing(value: Any, numbers: Sequence[int]) -> Guess:
    """Gives each tensor of a list the numbers that stand at its place."""
    places: dict[int, int] = {}
    position = 0
    for item in value if isinstance(value, list | tuple) else [value]:
        places[id(item)] = position
        position += len(_slots(item))
    return lambda rng, spec: np.take(
        numbers, np.arange(prod(spec.shape)) + places.get(id(spec), 0), mode="wrap"
    )


def _shapes(value: Any, subject: tuple[int, ...], along: list[int]) -> list[Sequence[int]]:
    """Lengths that the subject broadcasts to, that hold as many elements, or that add up to one of its axes."""
    slots = _slots(value) or [None]
    given = [slot for slot in slots if slot is not None and slot > 0]
    first, others = slots.index(None) if None in slots else 0, slots.count(None) - 1
    rests = [prod(subject) // prod(given), *(length - sum(given) - others for length in along)]
    return [
        ([2] * len(slots) + list(subject))[-len(slots) :],
        *([rest if index == first else 1 for index in range(len(slots))] for rest in rests),
        [2],
        [1],
    ]


def _whole_numbers(items: Sequence[Any]) -> list[int]:
    return [item for item in items if type(item) is int]
