"""The traits of a call that is known only from its source, in the vocabulary of `generate/traits.py`."""

import re
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Self

from conformance.api.changes import Apis, default_value
from conformance.api.signature import Signature
from conformance.record.input_class import is_edge
from conformance.usage.binding import TENSOR, bind, without_receiver
from conformance.usage.fit import IN_A_LAYER, NO, RARE, UNSEEN, YES, Fit, any_of, maybe
from conformance.usage.values import (
    Arguments,
    Constant,
    Instance,
    Items,
    Opaque,
    Slice,
    Tensor,
    Value,
    constant,
)

# The data of any model has these sooner or later.
OF_VALUES = {"zero", "negative", "ties", "half-way", "large"}
OF_ORDINARY_DATA = {
    *OF_VALUES,
    "gradient",
    "long-axis",
    "many-elements",
    "random",
    "reseeded",
    "several-steps",
}
OF_ORDINARY_DATA |= {"calls:backward", "calls:step"}
OF_RANKS = {"vector", "unit-dim", "rank-3"}
_OF_SHAPES = {
    *OF_RANKS,
    "0-dim",
    "zero-size",
    "rank-5",
    "shapes-differ",
    "left-lower-rank",
    "right-lower-rank",
}
_DTYPE_TRAITS = {
    "float32": [],
    "float64": ["float64"],
    "float16": ["half"],
    "bfloat16": ["half", "bfloat16"],
    "complex64": ["complex"],
    "complex128": ["complex", "complex128"],
    "bool": ["bool"],
    "int64": ["integer"],
    "int32": ["integer", "narrow"],
    **{dtype: ["integer", "narrow", dtype] for dtype in ("int16", "int8", "uint8")},
}
_OF_DTYPES = {"mixed-dtypes", *(trait for traits in _DTYPE_TRAITS.values() for trait in traits)}
_OF_SPELLING = re.compile(r"method|operator|in-place|by-position|by-keyword|(as|alias):.*")

_OPERANDS = ("x", "y", "input", "other", "value", "data")
# These say how to compute, and are tensors in every call that gives them.
TENSOR_PARAMETERS = {"label", "target", "weight", "bias", "pos_weight", "running_mean", "running_var", "grid"}
TENSOR_PARAMETERS |= {"indices", "mask", "condition", "updates", "attn_mask"}
_OPEN_IN_A_TENSOR = {"negative", "repeated"}
_OPEN_IN_A_SLICE = {"past-the-axis", "an-empty-slice"}
_ANY = "*"
_ANY_BUT_A_TENSOR = "**"


class CallTraits:
    """What is sure to hold of a call, and what may.

    Args:
        given: The arguments, by parameter.
        defaults: The defaults of the other parameters that are known, as text.
        has_unseen: Whether more arguments may be given than these.
        is_layer: Whether these are the arguments of a constructor, which tell nothing of other parameters.
    """

    def __init__(
        self,
        api: str,
        given: Mapping[str, Value],
        defaults: Mapping[str, str | None],
        has_unseen: bool,
        is_layer: bool = False,
    ) -> None:
        self.literals = {name: value for name, value in given.items() if _is_literal(value)}
        self._tensor_parameters = TENSOR_PARAMETERS | (set() if api.endswith("item__") else {"index"})
        self._parameters = {*given, *defaults}
        self._required = {name for name, default in defaults.items() if default is None}
        self._has_unseen, self._is_layer = has_unseen, is_layer
        self._open: dict[str, set[str]] = {}  # by parameter: the details that it may have
        self.written = set(_of_spelling(api))
        self._operands = {name: value for name, value in given.items() if name in _OPERANDS}
        self._of_defaults: set[str] = set()
        for name, value in given.items():
            if name not in self._operands or isinstance(value, Items):
                self._add_argument(name, value, defaults.get(name))
            elif defaults.get(name) is not None and value != constant(None):
                self.written.add(f"with-{name}")
        for name, default in defaults.items():
            if default is not None and name not in given and not has_unseen:
                self._of_defaults |= {f"{name}:{detail}" for detail in _of_constant(default_value(default))}
        self._tensors = [value for value in self._operands.values() if isinstance(value, Tensor)]
        self.written |= {*self._of_scalars(), *self._of_tensors()}

    @classmethod
    def of(cls, api: str, arguments: Arguments, apis: Apis | None) -> Self:
        """The call was written for the old one of the `apis`."""
        name = api.rpartition(".")[2]
        has_unseen = arguments.more_positional or arguments.more_keywords
        if api.startswith(TENSOR) and name.startswith("__"):
            names = ("x", "index", "value") if name.endswith("item__") else ("x", "y")
            is_reflected = name.startswith("__r") and name != "__rshift__"
            operands = arguments.positional[::-1] if is_reflected else arguments.positional
            return cls(api, dict(zip(names, operands, strict=False)), dict.fromkeys(names), has_unseen)
        signature = Signature.of(apis.old.callable(api)) if apis else None
        if not (apis and signature):
            given = {**dict(zip("x", arguments.positional, strict=False)), **dict(arguments.keywords)}
            return cls(api, given, {}, has_unseen or len(arguments.positional) > 1)
        given = bind(signature, without_receiver(api, arguments))
        if api.startswith(TENSOR) and arguments.positional:
            given["condition" if "x" in signature.defaults else "x"] = arguments.positional[0]
        later = Signature.of(apis.new.callable(api)) or signature
        # An argument that equals a default is as good as left out only if the default stays.
        defaults = {
            name: default if default is None or later.defaults.get(name, default) == default else "None"
            for name, default in signature.defaults.items()
        }
        traits = cls(api, given, defaults, has_unseen, is_layer=name[:1].isupper())
        required = sum(defaults[name] is None for name in signature.positional)
        if name[:1].isupper() and len(arguments.positional) != required:
            traits.written.add("by-position" if len(arguments.positional) > required else "by-keyword")
        return traits

    def surely_has(self, pattern: str) -> bool:
        """`a|b` is either, and `*` works as in a glob."""
        traits = self.written | self._of_defaults
        return any(fnmatchcase(trait, option) for option in pattern.split("|") for trait in traits)

    def has(self, pattern: str, modes: Mapping[str, Fit]) -> Fit:
        """`modes` tells, for each trait that is a mode, whether the project runs anything in it."""
        if self.surely_has(pattern):
            return YES
        return any_of(
            modes[option] if option in modes else self._may_have(option) for option in pattern.split("|")
        )

    def _may_have(self, trait: str) -> Fit:
        if trait in OF_ORDINARY_DATA:
            return NO if trait in OF_VALUES and "zero-size" in self.written else YES
        if _OF_SPELLING.fullmatch(trait):
            return NO
        if trait.startswith("invalid:"):
            return RARE
        fit = self._may_have_argument(trait) if parameter_of(trait) else self._may_have_input(trait)
        return RARE if fit != NO and is_edge(trait) else fit

    def _may_have_argument(self, trait: str) -> Fit:
        name, detail = parameter_of(trait), trait.partition(":")[2].replace("an-array", "a-tensor")
        if name in self._open:
            details = self._open[name]
            is_open = _ANY in details or detail in details
            is_open |= _ANY_BUT_A_TENSOR in details and detail not in ("a-tensor", "a-mask")
            return maybe(f"the argument {name}") if is_open and detail else NO
        if name == "calls":
            return maybe(f"whether {detail} is called")
        if self._is_layer and name not in self._parameters:
            return YES if name in TENSOR_PARAMETERS and detail == "a-tensor" else IN_A_LAYER
        return UNSEEN if self._has_unseen else NO

    def _may_have_input(self, trait: str) -> Fit:
        is_hidden = self._is_layer or self._has_unseen or not self._operands
        is_hidden |= any(not isinstance(value, Tensor | Constant) for value in self._operands.values())
        if trait.endswith("-scalar"):
            is_open = any(isinstance(value, Opaque) for value in self._operands.values()) or self._has_unseen
            return maybe("whether an operand is a Python number") if is_open else NO
        if trait in _OF_DTYPES:
            is_open = is_hidden or any(tensor.dtype is None for tensor in self._tensors)
            return maybe("the dtypes") if is_open else NO
        if trait in _OF_SHAPES:
            is_open = is_hidden or any(tensor.shape is None for tensor in self._tensors)
            return maybe("the shapes") if is_open else NO
        return maybe("whether an input is contiguous" if trait == "strided" else "the input")

    def _add_argument(self, name: str, value: Value, default: str | None) -> None:
        if name in self._tensor_parameters and value is Opaque.UNKNOWN:
            value = Tensor()
        self._open[name] = set()
        details = {f"{name}:{detail}" for detail in _details(value, self._open[name])}
        if isinstance(value, Constant) and default is not None and default_value(default) == value.value:
            self._of_defaults |= details
            return
        self.written |= details
        if name == "index" and _holds_an_array(value):
            self.written.add("index:an-array")
        if name not in self._required:
            self.written.add(f"with-{name}")

    def _of_scalars(self) -> Iterator[str]:
        for name, value in self._operands.items():
            if isinstance(value, Constant) and isinstance(value.value, int | float | complex):
                yield "left-scalar" if name in ("x", "data") else "right-scalar"
                if value.type is not int:
                    yield f"{value.type.__name__}-scalar"

    def _of_tensors(self) -> Iterator[str]:
        dtypes = {tensor.dtype for tensor in self._tensors if tensor.dtype}
        shapes = [tensor.shape for tensor in self._tensors if tensor.shape is not None]
        ranks = list(map(len, shapes))
        yield from (trait for dtype in dtypes for trait in _DTYPE_TRAITS.get(dtype, ()))
        yield from (trait for tensor in self._tensors for trait in tensor.oddities)
        tests = {
            "mixed-dtypes": len(dtypes) > 1,
            "0-dim": 0 in ranks,
            "vector": max(ranks, default=0) == 1,
            "rank-3": max(ranks, default=0) >= 3,
            "rank-5": max(ranks, default=0) >= 5,
            "zero-size": any(0 in shape for shape in shapes),
            "unit-dim": any(1 in shape for shape in shapes),
            "shapes-differ": len(set(shapes)) > 1,
            "left-lower-rank": len(ranks) > 1 and ranks[0] < ranks[1],
            "right-lower-rank": len(ranks) > 1 and ranks[0] > ranks[1],
        }
        yield from (trait for trait, holds in tests.items() if holds)


def parameter_of(trait: str) -> str:
    """The parameter that a trait speaks of, if any."""
    name, colon, _ = trait.partition(":")
    return name if colon else trait.removeprefix("with-") if trait.startswith("with-") else ""


def _holds_an_array(index: Value) -> bool:
    """Whether a subscript has a tensor or a list, as against only numbers, slices, None and the ellipsis."""
    items = index.items if isinstance(index, Items) and not index.is_mutable else [index]
    return any(isinstance(item, Tensor | Items) for item in items)


def _is_literal(value: Value) -> bool:
    return all(map(_is_literal, value.items)) if isinstance(value, Items) else isinstance(value, Constant)


def _of_spelling(api: str) -> Iterator[str]:
    name = api.rpartition(".")[2]
    if name.endswith("item__"):
        return
    if name.startswith("__"):
        yield "operator"
    elif name.endswith("_"):
        yield "in-place"
    elif api.startswith(TENSOR):
        yield "method"
    yield f"as:{name}"


def _details(value: Value, open_details: set[str]) -> Iterator[str]:
    """Yields what an argument is sure to be, and adds what it may be to `open_details`."""
    match value:
        case Constant(literal):
            yield from _of_constant(literal)
        case Items(items):
            yield {0: "empty", 1: "single"}.get(len(items), "several")
            literals = [item for item in items if isinstance(item, Constant)]
            if len(set(literals)) < len(literals):
                yield "repeated"
            for item in items:
                inner: set[str] = set()
                yield from _details(item, inner)
                open_details |= _in_a_list(inner)
        case Slice(start, stop, step):
            yield "a-slice"
            yield from _of_slice([start, stop], step, open_details)
        case Tensor(shape, dtype):
            yield "a-mask" if dtype == "bool" else "a-tensor"
            tests = {"0-dim": shape == (), "empty": 0 in (shape or ()), "int32": dtype == "int32"}
            tests["one-element"] = shape == (1,)
            yield from (detail for detail, holds in tests.items() if holds)
            open_details |= _OPEN_IN_A_TENSOR
            open_details |= {"a-mask", "int32"} if dtype is None else set()
            open_details |= {"0-dim", "empty", "one-element"} if shape is None else set()
        case Instance(api):
            yield api.rpartition(".")[2]
        case _:
            open_details.add(_ANY_BUT_A_TENSOR if value is Opaque.PLAIN else _ANY)


def _in_a_list(open_details: Collection[str]) -> set[str]:
    """An item that is not known is taken for a number or a tensor."""
    if _ANY in open_details:
        return {"a-tensor", "a-mask", "int32", "0-dim", "zero", "negative"}
    return {"zero", "negative"} if _ANY_BUT_A_TENSOR in open_details else set(open_details)


def _of_slice(bounds: list[Value], step: Value, open_details: set[str]) -> Iterator[str]:
    if any(bound != constant(None) for bound in bounds):
        open_details |= _OPEN_IN_A_SLICE
    for bound in bounds:
        if not isinstance(bound, Constant):
            open_details.add("negative")
        elif isinstance(bound.value, int) and bound.value < 0:
            yield "negative"
    if not isinstance(step, Constant):
        open_details |= {"reversed", "stepped"}
    elif isinstance(step.value, int):
        tests = {"reversed": step.value < 0, "stepped": abs(step.value) > 1}
        yield from (detail for detail, holds in tests.items() if holds)


def _of_constant(literal: object) -> Iterator[str]:
    if isinstance(literal, bool | str):
        yield re.sub(r"\W+", "-", str(literal))
    elif isinstance(literal, int | float):
        tests = {"negative": literal < 0, "zero": literal == 0, "fractional": literal % 1 > 0}
        tests["not-finite"] = not abs(literal) < float("inf")
        yield from (detail for detail, holds in tests.items() if holds)
    elif literal is None or literal is Ellipsis:
        yield "None" if literal is None else "an-ellipsis"
