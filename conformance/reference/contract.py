"""What the contract forbids, and what it leaves free.

The reference has one usual answer to each call. Where other answers are valid too, an op says so here, and the
judge finds them by running the op again under other readings of the contract.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import prod
from typing import NoReturn, TypeVar

import numpy as np

from conformance.reference.backend import Array, xp

T = TypeVar("T")

_MOST_ELEMENTS = 10**7


class InvalidArgument(ValueError):
    """The contract forbids this input. The message names the kind of fault and holds no values."""


@dataclass
class Reading:
    """One way to use the contract's freedom, and the record of how much of it a call has."""

    number: int = 0  # 0 is the usual reading
    unspecified: str | None = None
    may_refuse: bool = False
    signed_zeros: bool = True
    traits: set[str] = field(default_factory=set)


_readings = [Reading()]


@contextmanager
def reading(number: int = 0) -> Iterator[Reading]:
    _readings.append(Reading(number))
    try:
        yield _readings[-1]
    finally:
        _readings.pop()


def require(condition: object, fault: str) -> None:
    if not condition:
        raise InvalidArgument(fault)


def unspecified(reason: str) -> None:
    """Any result, or a refusal, is valid. The op may go on, or stop at a `require`."""
    _readings[-1].unspecified = reason


def give_up(reason: str) -> NoReturn:
    """`unspecified`, where the op cannot go on."""
    unspecified(reason)
    raise InvalidArgument(reason)


def require_room(*lengths: int) -> None:
    """Before making an array whose size the arguments choose."""
    if prod(lengths) > _MOST_ELEMENTS:
        give_up("result that may not fit in memory")


def may_refuse() -> None:
    """A refusal is valid, but a result must be right."""
    _readings[-1].may_refuse = True


def remark(trait: str, holds: object) -> None:
    """Gives the case a trait that only the op can tell. It names findings, and changes no verdict."""
    if holds:
        _readings[-1].traits.add(trait)


def zero_sign_is_free() -> None:
    _readings[-1].signed_zeros = False


def either(usual: T, *others: T) -> T:
    """Each of these is valid, and so is a number between them: subgradients at a kink, say."""
    return (usual, *others)[_readings[-1].number % (1 + len(others))]


def tie_order(length: int) -> Array:
    """A permutation in which equal elements may be taken: first to last, usually."""
    number = _readings[-1].number
    order = np.random.default_rng(number).permutation(length) if number > 1 else np.arange(length)
    return xp.from_host(order[::-1] if number == 1 else order)


def open_where(mask: Array, values: Array) -> Array:
    """`values`, of which those under `mask` may be anything."""
    if not xp.any(mask):
        return values
    may_refuse()
    if xp.isdtype(values.dtype, "bool"):
        other = ~values
    elif xp.isdtype(values.dtype, "integral"):
        other = values ^ 1
    else:
        other = xp.where(xp.isnan(values), xp.zeros_like(values), xp.nan)
    return xp.where(mask, either(values, other), values)
