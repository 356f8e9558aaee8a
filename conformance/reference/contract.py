"""What the contract forbids, and what it leaves free.

The reference has one usual answer to each call. Where other answers are valid too, an op says so here, and the
judge finds them by running the op again under other interpretations of the contract. Each such excuse has a reason: a
short phrase without values, which a run stores and counts.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from conformance.reference.backend import Array, xp
from conformance.reference.draws import Drawn

T = TypeVar("T")

KINK = "slope at a kink"
TIE = "order of equal elements"
FORMULA = "formulas that differ only in rounding or overflow"

# It takes 800 MB. The windows of ResNet's first convolution pass it at a batch of 55.
_MOST_ELEMENTS = 10**8
# So many interpretations take the options of every choice in turn. Later ones mix them at random.
_IN_TURN = 6


class InvalidArgument(ValueError):
    """The contract forbids this input. The message names the kind of fault and holds no values."""


class Validator(NamedTuple):
    """Tells the valid answers for one output, where they are too many to try in turn."""

    output: Any  # the tensor that holds the usual answer
    is_valid: Callable[[Sequence[NDArray[Any]]], NDArray[np.bool_]]
    reason: str


@dataclass
class Interpretation:
    """One way to use the contract's freedom, and the record of how much of it a call has."""

    number: int = 0  # 0 is the usual interpretation
    promised_gradients_only: bool = False
    unspecified: str | None = None
    may_refuse: str | None = None
    open_elements: str | None = None
    optional_gradient: str | None = None
    choices: set[str] = field(default_factory=set)  # the reasons of those that took another option
    validators: list[Validator] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)  # the tensors that the last call returned
    signed_zeros: bool = True
    traits: set[str] = field(default_factory=set)
    last_draw: Drawn | None = None
    has_random_results: bool = False  # whether more than an initializer has drawn

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.number)

    def option(self, count: int) -> int:
        """Which of so many options this interpretation takes at its next choice."""
        return self.number % count if self.number <= _IN_TURN else int(self.rng.integers(count))


_interpretations = [Interpretation()]


@contextmanager
def interpretation(number: int = 0, promised_gradients_only: bool = False) -> Iterator[Interpretation]:
    _interpretations.append(Interpretation(number, promised_gradients_only))
    try:
        yield _interpretations[-1]
    finally:
        _interpretations.pop()


def require(condition: object, fault: str) -> None:
    if not condition:
        raise InvalidArgument(fault)


def unspecified(reason: str) -> None:
    """Any result, or a refusal, is valid. The op may go on, or stop at a `require`."""
    _interpretations[-1].unspecified = reason


def raise_unspecified(reason: str) -> NoReturn:
    """Does what `unspecified` does, where the op cannot go on."""
    unspecified(reason)
    raise InvalidArgument(reason)


def require_specified(condition: object, reason: str) -> None:
    """Unless the condition holds, any answer is valid and the reference has none."""
    if not condition:
        raise_unspecified(reason)


def require_room(*lengths: int) -> None:
    """Call this before making an array whose size the arguments choose."""
    if prod(lengths) > _MOST_ELEMENTS:
        raise_unspecified("result that may not fit in memory")


def may_refuse(reason: str) -> None:
    """A refusal is valid, but a result must be right."""
    _interpretations[-1].may_refuse = reason


def omits_gradient(reason: str) -> bool:
    """Whether this interpretation leaves out a gradient that the contract does not promise."""
    _interpretations[-1].optional_gradient = reason
    return _interpretations[-1].promised_gradients_only


def add_trait(trait: str, holds: object) -> None:
    """Gives the case a trait that only the op can tell. It names findings, and changes no verdict."""
    if holds:
        _interpretations[-1].traits.add(trait)


def note_draw(drawn: Drawn, is_initial: bool = False) -> None:
    """The result is random, and any that follows this law is valid. Initial values may never be read."""
    _interpretations[-1].last_draw = drawn
    _interpretations[-1].has_random_results |= not is_initial


def note_random_result() -> None:
    """Initial values that were drawn are read after all."""
    _interpretations[-1].has_random_results = True


def zero_sign_is_free() -> None:
    _interpretations[-1].signed_zeros = False


def either(usual: T, *others: T, reason: str) -> T:
    """Each of these is valid, and so is a result between theirs, but none beyond."""
    current = _interpretations[-1]
    chosen = (usual, *others)[current.option(1 + len(others))]
    if chosen is not usual and not _is_same(chosen, usual):
        current.choices.add(reason)
    return chosen


def tie_order(length: int) -> Array:
    """A permutation in which equal elements may be taken: first to last, usually."""
    current = _interpretations[-1]
    if current.number:
        current.choices.add(TIE)
    order = current.rng.permutation(length) if current.number > 1 else np.arange(length)
    return xp.from_host(order[::-1] if current.number == 1 else order)


def valid_where(
    output: T, is_valid: Callable[[Sequence[NDArray[Any]]], NDArray[np.bool_]], reason: str = TIE
) -> T:
    """Returns `output`, a tensor that the op is about to return, and makes `is_valid` the judge of its elements.

    `is_valid` gets all the outputs of a release, as NumPy arrays of the right shapes that may hold anything. It
    returns a mask in the shape of `output`.
    """
    _interpretations[-1].validators.append(Validator(output, is_valid, reason))
    return output


def note_outputs(outputs: list[Any]) -> None:
    _interpretations[-1].outputs = outputs


def unspecified_where(mask: Array, values: Array, reason: str) -> Array:
    """Returns `values`, of which those under `mask` may be anything. The call may also be refused."""
    if not xp.any(mask):
        return values
    may_refuse(reason)
    return anything_where(mask, values, reason)


def anything_where(mask: Array, values: Array, reason: str) -> Array:
    """Does what `unspecified_where` does, for a call that must succeed."""
    _interpretations[-1].open_elements = reason
    if xp.isdtype(values.dtype, "bool"):
        other = ~values
    elif xp.isdtype(values.dtype, "integral"):
        other = values ^ 1
    else:
        other = xp.where(xp.isnan(values), xp.zeros_like(values), xp.nan)
    return xp.where(mask, either(values, other, reason=reason), values)


def _is_same(first: Any, second: Any) -> bool:
    first, second = (getattr(option, "array", option) for option in (first, second))
    if hasattr(first, "ndim") and hasattr(second, "ndim"):
        return first.shape == second.shape and bool((first == second).all())
    return isinstance(first, int | float) and isinstance(second, int | float) and first == second
