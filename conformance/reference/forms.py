"""The forms of a call that Paddle shares with torch: other keywords, loose lengths and a device."""

from collections.abc import Collection
from typing import Any

from conformance.reference.contract import require
from conformance.reference.places import CUDAPinnedPlace, Place, as_place

Keywords = dict[str, Any]

_ALIASES = {
    "input": "x",
    "tensors": "x",
    "other": "y",
    "exponent": "y",
    "dim": "axis",
    "start_dim": "start_axis",
    "end_dim": "stop_axis",
    "size": "shape",
    "dims": "axis",
    "device": "place",
}
_LOOSE_LENGTHS_FROM = {"ones": 0, "zeros": 0, "reshape": 1, "tile": 1}


def in_own_form(
    op: str, parameters: Collection[str], args: tuple[Any, ...], kwargs: Keywords
) -> tuple[tuple[Any, ...], Keywords]:
    """The same call, as the op's definition takes it."""
    aliases = _ALIASES | {"dims": "repeat_times"} if op == "tile" else _ALIASES
    kwargs = {key if key in parameters else aliases.get(key, key): value for key, value in kwargs.items()}
    start = _LOOSE_LENGTHS_FROM.get(op, len(args))
    if len(args) > start + 1 and all(isinstance(it, int) for it in args[start:]):
        return (*args[:start], list(args[start:])), kwargs
    if op == "transpose" and (len(args) == 3 or "dim1" in kwargs):
        x = args[0] if args else kwargs.pop("x")
        axes = [*args[1:], *(kwargs.pop(key) for key in ("dim0", "dim1") if key in kwargs)]
        return (x, _swapping(x.ndim, *axes)), kwargs
    if op == "index_select" and len(args) > 1 and isinstance(args[1], int):
        return (args[0], *args[2:]), kwargs | {"axis": args[1]}
    return args, kwargs


def take_place(parameters: Collection[str], kwargs: Keywords) -> Place | None:
    """Where a new tensor is asked to lie. The ops that can be asked are those that take `requires_grad`."""
    if "requires_grad" not in parameters:
        return None
    place = kwargs.pop("place", None)
    return CUDAPinnedPlace() if kwargs.pop("pin_memory", False) else as_place(place)


def _swapping(ndim: int, first: int, second: int) -> list[int]:
    require(all(-ndim <= axis < ndim for axis in (first, second)), "axis out of range")
    axes = list(range(ndim))
    axes[first], axes[second] = axes[second], axes[first]
    return axes
