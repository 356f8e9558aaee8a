"""The forms of a call that Paddle shares with torch: other keywords, loose lengths, a device and `out=`."""

from collections.abc import Collection, Sequence
from typing import Any

from conformance.reference.contract import give_up, may_refuse, require, unspecified
from conformance.reference.keywords import is_documented
from conformance.reference.places import CUDAPinnedPlace, Place, as_place
from conformance.reference.tensor import Tensor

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
    "fold": {name: f"{name}s" for name in ("output_size", "kernel_size", "stride", "padding", "dilation")},
    "index_add": {"source": "value"},
    "is_tensor": {"obj": "x"},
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
_SWAPPING = ("transpose", "swapaxes")
# Under torch's keywords these are torch's ops of the same name, which their docstrings do not define.
_ANOTHER_OP_BY_ALIAS = ("gather", "scatter", "nanmedian")
# Their docstrings let `out` be any tensor at all.
_TAKE_ANY_OUT = ("logical_and", "logical_or", "logical_xor", "logical_not")


def aliases(op: str, parameters: Collection[str]) -> dict[str, str]:
    """Maps each of the op's other keywords to the parameter that it stands for."""
    known = _ALIASES | ({"dim": "axes"} if "axes" in parameters else {}) | _OWN_ALIASES.get(op, {})
    return {alias: name for alias, name in known.items() if name in parameters and alias not in parameters}


def extra_keywords(op: str, parameters: Collection[str]) -> set[str]:
    """The keywords that a call may have, and that stand for no parameter of the op's definition."""
    extras = {"name", "out"}
    if op in _SWAPPING:
        extras |= {"dim0", "dim1"}
    if "requires_grad" in parameters:
        extras |= {"device", "place", "pin_memory"}
    if "place" in parameters:
        extras.add("device")
    return extras - set(parameters)


def in_own_form(
    op: str, parameters: Collection[str], args: tuple[Any, ...], kwargs: Keywords
) -> tuple[tuple[Any, ...], Keywords]:
    """The same call, as the op's definition takes it."""
    meanings = aliases(op, parameters) if kwargs else {}
    by_alias = any(key in meanings for key in kwargs)
    if any(key in meanings and not is_documented(op, key) for key in kwargs):
        may_refuse("torch's keyword, which the docstring does not mention")
    if by_alias and op in _ANOTHER_OP_BY_ALIAS:
        give_up("torch's keywords, which ask for another op")
    kwargs = {meanings.get(key, key): value for key, value in kwargs.items()}
    start = _LOOSE_LENGTHS_FROM.get(op, len(args))
    if len(args) > start + 1 and all(isinstance(length, int) for length in args[start:]):
        return (*args[:start], list(args[start:])), kwargs
    if op in _SWAPPING and (len(args) == 3 or "dim1" in kwargs):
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
    place = kwargs.pop("device", kwargs.pop("place", None))
    return CUDAPinnedPlace() if kwargs.pop("pin_memory", False) else as_place(place)


def store(op: str, results: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    """Leaves the results in the tensors of `out=`."""
    if not is_documented(op, "out"):
        may_refuse("out=, which neither the docstring nor the signature has")
    if len(targets) != len(results):
        give_up("out= without one tensor for each result")
    if op in ("nonzero", "where") and len(results) > 1:
        unspecified("several results, where out= is documented as one tensor")
    if op == "median" and len(results) == 1:
        may_refuse("one result, where out= is declared as a pair")
    for target, result in zip(targets, results, strict=True):
        if op not in _TAKE_ANY_OUT:
            if target.shape != result.shape:
                may_refuse("out= of another shape than the result")
            if target.dtype is not result.dtype:
                unspecified("out= of another dtype than the result")
        target.become(result)


def _swapping(ndim: int, first: int, second: int) -> list[int]:
    if not (isinstance(first, int) and isinstance(second, int)):
        give_up("arguments that may be a permutation and a name")
    if not ndim:
        give_up("axes of a 0-dim tensor, which torch takes")
    require(all(-ndim <= axis < ndim for axis in (first, second)), "axis out of range")
    axes = list(range(ndim))
    axes[first], axes[second] = axes[second], axes[first]
    return axes
