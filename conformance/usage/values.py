"""What source code tells about a value without being run."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Opaque(Enum):
    """A value of which little is known."""

    UNKNOWN = auto()
    PLAIN = auto()  # It is no tensor and holds none, like a NumPy array or a path.
    CONTAINER = auto()  # It is no tensor, but may hold some.


@dataclass(frozen=True)
class Constant:
    """A number, a text, None or the ellipsis."""

    value: object
    type: type  # This keeps 1, 1.0 and True apart.


@dataclass(frozen=True)
class Items:
    """A list or a tuple that is written out."""

    items: tuple["Value", ...]
    is_mutable: bool = False


@dataclass(frozen=True)
class Slice:
    start: "Value"
    stop: "Value"
    step: "Value"


@dataclass(frozen=True)
class Tensor:
    """A tensor, with its shape and its dtype where the code gives them."""

    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    oddities: frozenset[str] = frozenset()  # traits of its elements or its layout, such as `nan`


@dataclass(frozen=True)
class Api:
    """A module, a class or a function of Paddle."""

    name: str


@dataclass(frozen=True)
class Instance:
    """An object of one of Paddle's classes."""

    api: str


Value = Opaque | Constant | Items | Slice | Tensor | Api | Instance


class Arguments(NamedTuple):
    """Those of one call. A tensor's method has the tensor as its first."""

    positional: tuple[Value, ...] = ()
    keywords: tuple[tuple[str, Value], ...] = ()
    more_positional: bool = False  # whether `*args` follows them
    more_keywords: bool = False  # whether there is `**kwargs`


UNSEEN_ARGUMENTS = Arguments(more_positional=True, more_keywords=True)


def constant(value: object) -> Constant:
    return Constant(value, type(value))


def is_no_tensor(value: Value) -> bool:
    return value is not Opaque.UNKNOWN and not isinstance(value, Tensor)


def widened(value: Value) -> Value:
    """What still holds of a variable that may be assigned to again, if it stays the same sort of thing."""
    match value:
        case Tensor():
            return Tensor()
        case Constant(None) | Api():
            return Opaque.UNKNOWN
        case Constant() | Slice():
            return Opaque.PLAIN
        case Items():
            return Opaque.CONTAINER
    return value


def either(first: Value, second: Value) -> Value:
    """What holds of a variable that has one of two values."""
    if first == second:
        return first
    return widened(first) if widened(first) == widened(second) else Opaque.UNKNOWN
