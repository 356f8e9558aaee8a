"""Walks arguments and results that nest in lists, tuples and slices. Workers use it too, on Python 3.8."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_NESTED = (list, tuple, slice)


def leaves(value: Any) -> list[Any]:
    """All that is in `value` and is no list, tuple or slice itself, from left to right."""
    if not isinstance(value, _NESTED):
        return [value]
    found = []
    for item in (value.start, value.stop, value.step) if isinstance(value, slice) else value:
        if isinstance(item, _NESTED):
            found += leaves(item)
        else:
            found.append(item)
    return found


def instances_in(value: Any, kind: type[T]) -> list[T]:
    """The leaves of one type."""
    return [leaf for leaf in leaves(value) if isinstance(leaf, kind)]


def map_instances(value: Any, kind: type[T], change: Callable[[T], Any]) -> Any:
    """A copy of `value` in which each leaf of one type is changed."""
    if isinstance(value, slice):
        return slice(*map_instances([value.start, value.stop, value.step], kind, change))
    if isinstance(value, (list, tuple)):
        items = [map_instances(item, kind, change) for item in value]
        return getattr(value, "_make", type(value))(items)  # A named tuple is made in its own way.
    return change(value) if isinstance(value, kind) else value


def map_alike(combine: Callable[..., Any], *values: Any) -> Any:
    """Combines the leaves at the same place of values that nest alike, and nests the results as the first does."""
    first = values[0]
    if isinstance(first, (list, tuple)):
        items = [map_alike(combine, *(value[index] for value in values)) for index in range(len(first))]
        return getattr(first, "_make", type(first))(items)
    return combine(*values)
