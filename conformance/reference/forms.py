"""The forms of a call that Paddle shares with torch: other keywords, loose lengths and a device."""

from collections.abc import Collection
from typing import Any

from conformance.reference.contract import give_up, require
from conformance.reference.places import CUDAPinnedPlace, Place, as_place

Keywords = dict[str, Any]

_ALIASES = {
    "input": "x",
    "tensors": "x",
    "other": "y",
    "exponent": "y",
    "vec2": "y",
    "A": "x",
    "B": "y",
    "ord": "p",
    "dim": "axis",
    "start_dim": "start_axis",
    "end_dim": "stop_axis",
    "size": "shape",
    "dims": "axis",
    "device": "place",
    "eps": "epsilon",
    "lambd": "threshold",
    "target": "label",
    "x1": "x",
    "x2": "y",
    "return_indices": "return_mask",
}
_OWN_ALIASES = {
    "bucketize": {"boundaries": "sorted_sequence"},
    "diagonal": {"dim1": "axis1", "dim2": "axis2"},
    "eye": {"n": "num_rows", "m": "num_columns"},
    "fold": {it: f"{it}s" for it in ("output_size", "kernel_size", "stride", "padding", "dilation")},
    "index_add": {"source": "value"},
    "isin": {"elements": "x", "test_elements": "test_x"},
    "linspace": {"end": "stop", "steps": "num"},
    "searchsorted": {"input": "values"},
    "take_along_axis": {"input": "arr"},
    "tensor_split": dict.fromkeys(["indices_or_sections", "indices", "sections"], "num_or_indices"),
    "tile": {"dims": "repeat_times"},
    "unflatten": {"sizes": "shape"},
    "unfold": {"dimension": "axis"},
    "view": dict.fromkeys(["size", "dtype"], "shape_or_dtype"),
}
_LOOSE_LENGTHS_FROM = {"ones": 0, "zeros": 0, "empty": 0, "reshape": 1, "view": 1, "tile": 1, "permute": 1}


def in_own_form(
    op: str, parameters: Collection[str], args: tuple[Any, ...], kwargs: Keywords
) -> tuple[tuple[Any, ...], Keywords]:
    """The same call, as the op's definition takes it."""
    aliases = _ALIASES | ({"dim": "axes"} if "axes" in parameters else {}) | _OWN_ALIASES.get(op, {})
    by_alias = any(key not in parameters for key in kwargs)
    kwargs = {key if key in parameters else aliases.get(key, key): value for key, value in kwargs.items()}
    start = _LOOSE_LENGTHS_FROM.get(op, len(args))
    if len(args) > start + 1 and all(isinstance(it, int) for it in args[start:]):
        return (*args[:start], list(args[start:])), kwargs
    if op in ("transpose", "swapaxes") and (len(args) == 3 or "dim1" in kwargs):
        x = args[0] if args else kwargs.pop("x")
        axes = [*args[1:], *(kwargs.pop(key) for key in ("dim0", "dim1") if key in kwargs)]
        return (x, _swapping(x.ndim, *axes)), kwargs
    if op == "index_select" and len(args) > 1 and isinstance(args[1], int):
        return (args[0], *args[2:]), kwargs | {"axis": args[1]}
    if op == "index_add" and len(args) > 2 and isinstance(args[1], int):
        return (args[0], args[2], args[1], *args[3:]), kwargs
    if op == "median" and by_alias:
        return args, {"mode": "min"} | kwargs
    return args, kwargs


def take_place(parameters: Collection[str], kwargs: Keywords) -> Place | None:
    """Where a new tensor is asked to lie. The ops that can be asked are those that take `requires_grad`."""
    if "requires_grad" not in parameters:
        return None
    place = kwargs.pop("place", None)
    return CUDAPinnedPlace() if kwargs.pop("pin_memory", False) else as_place(place)


def _swapping(ndim: int, first: int, second: int) -> list[int]:
    if not (isinstance(first, int) and isinstance(second, int)):
        give_up("arguments that may be a permutation and a name")
    if not ndim:
        give_up("axes of a 0-dim tensor, which torch takes")
    require(all(-ndim <= axis < ndim for axis in (first, second)), "axis out of range")
    axes = list(range(ndim))
    axes[first], axes[second] = axes[second], axes[first]
    return axes
