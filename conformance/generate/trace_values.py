"""Values for the tensors of a traced call, which has only their shapes and dtypes.

Nothing here knows an op. Each parameter has a few guesses, chosen by its name, its dtype and what the op's domain
takes as ordinary, and it is for the reference to say which guess is valid.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice, product
from math import prod
from typing import Any

import numpy as np

from conformance.generate.case import Call, Input, Values, inputs_in
from conformance.generate.draw import DOMAINS, Draw
from conformance.generate.keywords import unwritten
from conformance.generate.trace import TensorSpec, specs_in
from conformance.generate.values import POSITIVE, SIGNED, Span, held, magnitude, ordinary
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


@dataclass(frozen=True)
class ValueGuesser:
    """Of a call whose tensors are blank."""

    call: Call

    def candidates(self) -> Iterator[Call]:
        """The likeliest first. They depend on the call alone, so a line gives the same case anywhere."""
        seed = zlib.crc32(repr((self.call.api, self.call.arguments)).encode())
        for attempt, *choices in self._turns():
            rng = np.random.default_rng(seed)
            chosen = {
                name: guesses[at]
                for (name, guesses), at in zip(self.index_arguments.items(), choices, strict=True)
            }
            filled = {
                name: _filled(value, rng, attempt, _usual(self.call.op).get(name), name, chosen.get(name))
                for name, value in self.call.arguments.items()
            }
            extras = {name: _with_buffers(value) for name, value in self.call.extras.items()}
            yield replace(self.call, arguments=filled, extras=extras)

    @cached_property
    def index_arguments(self) -> dict[str, list[Guess]]:
        """The guesses for each parameter whose elements say what to do, such as an index, an axis or a shape."""
        found = {}
        for name, value in self.call.arguments.items():
            dtypes = {blank.dtype for blank in specs_in(value) if prod(blank.shape)}
            if dtypes & INTS and _steers(name, _usual(self.call.op).get(name)):
                found[name] = self._integers(name, value)
            elif DType.bool in dtypes and _MASKS.fullmatch(name):
                found[name] = [_below(2), *map(_true_times, self._lengths)]
        return found

    def _turns(self) -> Iterator[tuple[int, ...]]:
        ranges = [
            range(len(_RETRIES) + 1),
            *(range(len(guesses)) for guesses in self.index_arguments.values()),
        ]
        yield (0,) * len(ranges)
        few = islice(product(*ranges), 1, 100 * _MAX_CANDIDATES)
        yield from sorted(few, key=lambda turn: (turn[0], sum(turn)))[: _MAX_CANDIDATES - 1]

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
            tensors += [*specs_in(value), *inputs_in(value)]
        return tensors[0].shape

    @cached_property
    def _lengths(self) -> list[int]:
        """What an index may run over, the longest first: an axis of some tensor, or a count such as of classes."""
        given = list(self.call.arguments.values())
        found = {length for blank in specs_in(given) for length in blank.shape}
        for value in given:
            found.update(
                _whole_numbers(value) if isinstance(value, list | tuple) else _whole_numbers([value])
            )
            found.update([len(value)] if isinstance(value, list | tuple) else [])
        ranked = sorted((length for length in found if 0 < length < 2**31), reverse=True)
        return ranked[:3] + ranked[3:][-2:]

    def _argument(self, name: str) -> Any:
        parameter = OP_OF_API[self.call.api].signature.parameters.get(name)
        return self.call.arguments.get(name, parameter and parameter.default)


def _filled(
    value: Any, rng: np.random.Generator, attempt: int, usual: Input | None, name: str, steer: Guess | None
) -> Any:
    def fill(item: Any) -> Any:
        if isinstance(item, list | tuple):
            return type(item)(map(fill, item))
        if isinstance(item, slice):
            return slice(*fill([item.start, item.stop, item.step]))
        if not isinstance(item, TensorSpec):
            return item
        dtype = DType(item.dtype)
        if not prod(item.shape):
            return Input(np.zeros(item.shape, dtype.storage), dtype in INEXACT)
        if steer and dtype not in INEXACT:
            return Input(held(steer(rng, item), dtype).reshape(item.shape))
        values = (_RETRIES[attempt - 1] if attempt else _like(usual, name))(rng, item)
        return Input(np.sort(values) if "sorted" in name and item.shape else values, dtype in INEXACT)

    return fill(value)


def _with_buffers(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_with_buffers, value))
    return unwritten(value.shape, DType(value.dtype)) if isinstance(value, TensorSpec) else value


@cache
def _usual(op: str) -> Mapping[str, Input]:
    """The tensors of the op's ordinary call."""
    arguments = Draw(OPS[op]).call().arguments if op in DOMAINS else {}
    return {
        name: value for name, value in arguments.items() if isinstance(value, Input) and value.values.size
    }


def _steers(name: str, usual: Input | None) -> bool:
    """Ordinary integers are neither 0 nor 1, so where the domain has those and nothing less, they are positions."""
    if usual and usual.dtype in INTS and usual.values.min() in (0, 1):
        return True
    return not _DATA.fullmatch(name)


@cache
def _like(usual: Input | None, name: str) -> Guess:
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
        return lambda rng, blank: held(rng.choice(values.ravel(), blank.shape), DType(blank.dtype))
    spans = (_UNIT, _ABOVE_ONE, POSITIVE, (-1.0, 1.0))
    return _within(
        next((span for span in spans if span[0] <= values.min() and values.max() <= span[1]), SIGNED)
    )


def _within(span: Span) -> Guess:
    return lambda rng, blank: ordinary(rng, blank.shape, DType(blank.dtype), span)


def _small(rng: np.random.Generator, blank: TensorSpec) -> Values:
    if blank.dtype in INTS:
        return held(_below(3)(rng, blank).reshape(blank.shape) + 1, DType(blank.dtype))
    return _within(_UNIT)(rng, blank)


def _well_conditioned(rng: np.random.Generator, blank: TensorSpec, hermitian: bool = False) -> Values:
    """By a diagonal that outweighs the rest of each row."""
    dtype = DType(blank.dtype)
    values = ordinary(rng, blank.shape, dtype, (-1.0, 1.0))
    if len(blank.shape) < 2 or dtype not in INEXACT:
        return values
    values, (rows, columns) = values.astype(dtype.wide), blank.shape[-2:]
    if hermitian and rows == columns:
        values = (values + values.mT.conj()) / 2
    return held(values + np.eye(rows, columns) * (magnitude(values).sum(-1, keepdims=True) + 1), dtype)


def _positive_definite(rng: np.random.Generator, blank: TensorSpec) -> Values:
    return _well_conditioned(rng, blank, hermitian=True)


_RETRIES: Sequence[Guess] = (_small, _within(_ABOVE_ONE), _positive_definite)


def _all(number: int) -> Guess:
    return lambda rng, blank: np.full(blank.shape, number)


def _below(bound: int) -> Guess:
    """Distinct, as far as there are enough."""

    def guess(rng: np.random.Generator, blank: TensorSpec) -> Values:
        size = prod(blank.shape)
        return np.resize(rng.choice(bound, min(size, bound), replace=False), size)

    return guess


def _coordinates(shape: Sequence[int]) -> Guess:
    """The last axis holds a position along each of the leading axes of `shape`."""

    def guess(rng: np.random.Generator, blank: TensorSpec) -> Values:
        bounds = np.resize(np.maximum([*shape, 1], 1), blank.shape[-1:])
        return np.asarray(rng.integers(bounds, size=blank.shape))

    return guess


def _true_times(count: int) -> Guess:
    return lambda rng, blank: rng.permutation(prod(blank.shape)) < count


def _slots(value: Any) -> list[int | None]:
    """A list of integers as far as the line gives it, with None for each element of a tensor."""
    slots: list[int | None] = []
    for item in value if isinstance(value, list | tuple) else [value]:
        slots += [None] * prod(item.shape) if isinstance(item, TensorSpec) else _whole_numbers([item])
    return slots


def _completing(value: Any, numbers: Sequence[int]) -> Guess:
    """Gives each tensor of a list the numbers that stand at its place."""
    places: dict[int, int] = {}
    at = 0
    for item in value if isinstance(value, list | tuple) else [value]:
        places[id(item)] = at
        at += len(_slots(item))
    return lambda rng, blank: np.take(
        numbers, np.arange(prod(blank.shape)) + places.get(id(blank), 0), mode="wrap"
    )


def _shapes(value: Any, subject: tuple[int, ...], along: list[int]) -> list[Sequence[int]]:
    """Lengths that the subject broadcasts to, that hold as many elements, or that add up to one of its axes."""
    slots = _slots(value) or [None]
    given = [slot for slot in slots if slot is not None and slot > 0]
    first, others = slots.index(None) if None in slots else 0, slots.count(None) - 1
    rests = [prod(subject) // prod(given), *(length - sum(given) - others for length in along)]
    return [
        ([2] * len(slots) + list(subject))[-len(slots) :],
        *([rest if at == first else 1 for at in range(len(slots))] for rest in rests),
        [2],
        [1],
    ]


def _whole_numbers(items: Sequence[Any]) -> list[int]:
    return [item for item in items if type(item) is int]
