"""What is special about a case, in a fixed vocabulary. The traits that a failure needs are its trigger.

The plainest case has none: a float32 matrix of distinct positive numbers, passed to the function in dynamic mode.
"""

import re
from collections.abc import Iterator, Sequence, Set
from inspect import Parameter
from itertools import takewhile
from math import prod
from typing import Any

import numpy as np

from conformance.generate.case import Call, Case, Scenario
from conformance.generate.inputs import Input, Values
from conformance.generate.literals import OPERATORS
from conformance.generate.objects import New, ObjectCase, Source
from conformance.generate.programs import traits as of_programs
from conformance.generate.programs.program import Program
from conformance.nested import instances_in
from conformance.reference.dtypes import COMPLEX, HALVES, INEXACT, DType, Scalar, as_dtype
from conformance.reference.registry import OP_OF_API
from conformance.worker.modes import Mode

MANY_ELEMENTS = 5000  # Only the large cases and the long sums have so many in one tensor.

PHRASES = {
    "0-dim": "an input is 0-dim",
    "0-dim-result": "the result is 0-dim",
    "zero-size": "an input has a zero-length dimension",
    "zero-size-result": "the result is empty",
    "vector": "the inputs are vectors",
    "unit-dim": "a dimension has length 1",
    "rank-3": "an input has rank 3 or more",
    "rank-5": "an input has rank 5 or more",
    "long-axis": "an axis is long",
    "many-elements": "a tensor has thousands of elements",
    "shapes-differ": "the operands differ in shape",
    "left-lower-rank": "the left operand has the lower rank",
    "right-lower-rank": "the right operand has the lower rank",
    "left-scalar": "the left operand is a Python number",
    "right-scalar": "the right operand is a Python number",
    "float-scalar": "the number is a float",
    "complex-scalar": "the number is complex",
    "bool-scalar": "the number is a bool",
    "mixed-dtypes": "the operands differ in dtype",
    "integer": "the input is of integers",
    "narrow": "the integers have 32 bits or fewer",
    "half": "the floats have 16 bits",
    "complex": "the input is complex",
    **{str(dtype): f"the input is {dtype}" for dtype in DType},
    "nan": "a value is NaN",
    "inf": "a value is infinite",
    "zero": "a value is zero",
    "negative-zero": "the zero is negative",
    "negative": "a value is negative",
    "half-way": "a value lies half-way between two integers",
    "large": "a value is large",
    "huge": "a value is huge",
    "tiny": "a value is tiny",
    "ties": "values are equal",
    "near-equal": "values are nearly equal",
    "uneven-padding": "the two sides of an axis are padded differently",
    "partial-window": "a window reaches past the image",
    "window-past-the-image": "rounding up would start a window past the image",
    "dilated-same-padding": "SAME padding is for a dilated kernel",
    "wraps-twice": "the padding is longer than the axis",
    "minus-infinity-sought": "-inf is looked up",
    "no-freedom": "no degrees of freedom are left",
    "single-pixel": "an axis is resized to length 1",
    "outside-the-image": "a point lies beyond the outermost pixels",
    "on-the-edge": "a point lies on an outermost pixel",
    "list-of-tensors": "the data is a list of tensors",
    "write-through-view": "a view is written to",
    "uneven-windows": "the windows differ in size",
    "large-score": "a score is beyond 40 in size",
    "short-path": "a path through the tree is shorter than the longest",
    "distant-scores": "the scores of a sample lie far apart",
    "no-labels": "no sample has a label",
    "empty-sample": "a sample has no time steps and no label",
    "label-does-not-fit": "a label needs more time steps than its sample has",
    "vanishing-probability": "a probability is too small for the dtype",
    "odd-length": "the length of the transform is odd",
    "past-the-signal": "more samples are asked for than the frames hold",
    "overlapping": "an element appears in the view several times",
    "strided": "an input is not contiguous",
    "gradient": "an input needs a gradient",
    "partial-gradient": "only some inputs need a gradient",
    "second-only": "only some of the gradients are differentiated again",
    "method": "called as a method",
    "in-place": "called in place",
    "operator": "written as an operator",
    "by-position": "optional arguments are given by position",
    "by-keyword": "required arguments are given by keyword",
    "several-steps": "it is used several times",
    "random": "the result is random",
    "reseeded": "it is repeated under one seed",
    "given-epoch": "the epoch is given",
    "scheduled-rate": "a scheduler gives the rate",
    "tensor-option": "a number is given as a tensor",
    "parameters:grouped": "the parameters are in groups",
    "several-groups": "the parameters are in several groups",
    "own-rate": "a parameter has a learning rate of its own",
    "own-regularizer": "a parameter has a regularizer of its own",
    **of_programs.PHRASES,
    **{mode.value: mode.executor.phrase for mode in Mode if mode is not Mode.DYNAMIC},
    "called-again": "the model is also called with other arguments",
    "parameter": "an input is a parameter",
    "unknown-dims": "lengths are unknown until the program runs",
}
# A trait that says more than another is named instead of it.
IMPLIES = {
    "rank-5": "rank-3",
    "left-lower-rank": "shapes-differ",
    "right-lower-rank": "shapes-differ",
    "narrow": "integer",
    **dict.fromkeys(["uint8", "int8", "int16"], "narrow"),
    "bfloat16": "half",
    "complex128": "complex",
    "negative-zero": "zero",
    "huge": "large",
    "partial-gradient": "gradient",
    "second-only": "second_order",
    "early-return": "function",
    "result-dropped": "in-place",
    "output-is-read": "several-outputs",
    "left-operand-grows": "broadcast",
    "parameter-operand": "parameter",
    "unknown-dims": "static",
}
# A small witness gains these, so they are part of a trigger only if the case had them before it was shrunk.
OF_SMALL_CASES = frozenset({"vector", "unit-dim"})

# A sample is long, and drawn for repeated inputs, only so that it tells.
_OF_SAMPLES = {"long-axis", "many-elements", "ties"}
_TELLING = 64
_DTYPE_TRAITS = {"int64": "integer", "int32": "narrow", "float16": "half", "complex64": "complex"}


def traits_of(case: Case) -> set[str]:
    """The traits that the case itself shows, without its result."""
    operands = [] if isinstance(case, Program) else operands_of(case)
    scalars = _scalar_operands(case) if isinstance(case, Call) else {}
    found = {
        *_of_layout_and_gradients(case),
        *_of_shapes(operands),
        *_of_dtypes(operands, scalars),
        *_of_values(
            [_telling_values(x) for x in operands if x.dtype is not DType.bool], list(scalars.values())
        ),
    }
    if any(x.values.size >= MANY_ELEMENTS for x in case.inputs.values()):
        found.add("many-elements")
    if isinstance(case, Call):
        found.update(_of_spelling(case), _of_arguments(case, operands))
    elif isinstance(case, Scenario):
        found.update(case.labels)
    elif isinstance(case, ObjectCase):
        found.update(_of_constructor(case.constructor), _of_use(case))
    elif isinstance(case, Program):
        found.update(of_programs.traits_of_script(case), _of_dtypes(_floats(case), {}))
    if case.is_random:
        found = (found - _OF_SAMPLES) | {"random"}
    found = with_implied(found)
    # These come last, since unknown lengths imply static mode only among cases that are static.
    if case.mode is not Mode.DYNAMIC:
        found.add(case.mode.value)
    if case.has_unknown_dims:
        found.add("unknown-dims")
    if case.other_arguments:
        found.add("called-again")
    if case.parameters:
        found.add("parameter")
    return found


def traits_with_result(
    case: Case, from_reference: Set[str], shapes: Sequence[tuple[int, ...]], invalid_reason: str | None
) -> frozenset[str]:
    """All the traits of a case, given those that the reference noted and the shapes of its outputs."""
    if isinstance(case, Scenario) and not case.inputs:  # Its script decides the result, so that adds nothing.
        return frozenset(traits_of(case))
    if isinstance(case, Program):
        return frozenset(traits_of(case) | of_programs.traits_of_run(case))
    found = traits_of(case) | set(from_reference)
    if () in shapes:
        found.add("0-dim-result")
    if not case.is_random and any(prod(shape) >= MANY_ELEMENTS for shape in shapes):
        found.add("many-elements")
    if "zero-size" not in found and any(0 in shape for shape in shapes):
        found.add("zero-size-result")
    if invalid_reason:
        found.add("invalid:" + re.sub(r"\W+", "-", invalid_reason))
    return frozenset(found)


def operands_of(case: Case) -> list[Input]:
    """The tensors that the program computes on, as against those such as an index, which say what to do."""
    if isinstance(case, ObjectCase):  # Integers beside floats are labels or lengths.
        given = [x for name, x in case.inputs.items() if name not in case.state.values()]
        return [x for x in given if x.dtype in INEXACT] or given
    if not isinstance(case, Call):
        return list(case.inputs.values())
    named = [value for name, value in case.arguments.items() if _is_operand(case, name)]
    return [x for value in named for x in _tensors_in(value)]


def _floats(case: Case) -> list[Input]:
    return [x for x in case.inputs.values() if x.dtype in INEXACT]


def _is_operand(call: Call, name: str) -> bool:
    return name in OP_OF_API[call.api].operands


def with_implied(traits: set[str]) -> set[str]:
    """Adds the traits that follow from these."""
    while implied := {IMPLIES[trait] for trait in traits if trait in IMPLIES} - traits:
        traits = traits | implied
    return traits


def most_specific(traits: frozenset[str]) -> list[str]:
    """The traits in the order of `PHRASES`, without those that another of them implies."""
    implied = {IMPLIES.get(trait) for trait in traits} | {
        f"with-{trait.partition(':')[0]}" for trait in traits
    }
    order = list(PHRASES)
    return sorted(
        traits - implied, key=lambda trait: (order.index(trait) if trait in PHRASES else len(order), trait)
    )


def phrase(trait: str) -> str:
    """The trait in words, as the title of a finding has it."""
    subject, _, detail = trait.partition(":")
    detail = detail.replace("-", " ")
    if subject == "invalid":
        return f"the input is invalid ({detail})"
    if subject == "as":
        return f"called as {detail}"
    if subject == "calls":
        return f"{detail} is called"
    if subject == "alias":
        return f"the keyword {detail} is used"
    if detail.startswith("with "):
        return f"{detail.removeprefix('with ')} is given in {subject}"
    if subject.startswith("with-"):
        return f"{subject.removeprefix('with-')} is given"
    return PHRASES.get(trait) or (f"{subject} is {detail}" if detail else trait.replace("-", " "))


def _scalar_operands(call: Call) -> dict[str, Scalar]:
    return {
        name: value
        for name, value in call.arguments.items()
        # The weight of lerp is neither the left operand nor the right one.
        if _is_operand(call, name) and name != "weight" and isinstance(value, Scalar)
    }


def _tensors_in(value: Any) -> list[Input]:
    if isinstance(value, np.ndarray):
        return [Input(value.view(as_dtype(value.dtype).storage))]
    return instances_in(value, Input)


def _of_spelling(call: Call) -> Iterator[str]:
    if call.api != call.op:
        name = call.api.rpartition(".")[2]
        if call.api in OPERATORS:
            yield "operator"
        elif call.in_place:
            yield "in-place"
        else:
            if ".Tensor." in call.api:
                yield "method"
            if not call.op.endswith(f".{name}"):
                yield f"as:{name}"
    yield from (f"alias:{alias}" for name, alias in call.aliases.items() if name in call.arguments)
    yield from (f"with-{keyword}" for keyword in call.extras)


def _of_arguments(call: Call, operands: list[Input]) -> Iterator[str]:
    for name, value in call.arguments.items():
        if name == "equation":  # Each would be a trigger of its own, so einsum tells its traits itself.
            continue
        if not _is_operand(call, name):
            if OP_OF_API[call.api].signature.parameters[name].default is not Parameter.empty:
                yield f"with-{name}"
            yield from (f"{name}:{detail}" for detail in _of_argument(value))
        elif isinstance(value, list | tuple) and len(value) != 2:
            count = {0: "empty", 1: "single"}.get(len(value), "several")
            yield f"{name}:{count}"
    if operands and "index" in call.arguments:
        yield from (f"index:{detail}" for detail in _of_slices(call.arguments["index"], operands[0].shape))


def _of_constructor(constructor: New) -> Iterator[str]:
    if constructor.positional != constructor.required:
        yield "by-position" if constructor.positional > constructor.required else "by-keyword"
    for name, value in constructor.arguments.items():
        if name not in constructor.parameters or constructor.parameters[name].default is not Parameter.empty:
            yield f"with-{name}"
        yield from (f"{name}:{detail}" for detail in _of_argument(value))
        for inner in instances_in(value, New):
            yield from _of_constructor(inner)


def _of_use(case: ObjectCase) -> Iterator[str]:
    """The methods of the object that the steps call, and the keywords that they give it."""
    source = "\n".join(case.use)
    calls = re.findall(rf"\b{case.variable}(?:\.(\w+))?\((.*)", source)
    yield from (f"calls:{method}" for method, _ in calls if method)
    yield from (f"with-{keyword}" for _, rest in calls for keyword in re.findall(r"(\w+)=(?!=)", rest))
    if ".backward(" in source:
        yield "calls:backward"
    if re.search(rf"\bdel {case.variable}\[", source):
        yield "calls:del"
    if re.search(rf"^{case.variable}\[[^]]*\] = ", source, re.MULTILINE):
        yield "calls:setitem"
    methods = [method for method, _ in calls]
    if len(set(methods)) < len(methods) or re.search(r"^for ", source, re.MULTILINE):
        yield "several-steps"
    if case.constructor.api != case.op:
        yield f"as:{case.constructor.api.rpartition('.')[2]}"


def _of_layout_and_gradients(case: Case) -> Iterator[str]:
    if any(x.strided for x in case.inputs.values()):
        yield "strided"
    if case.second_only:
        yield "second-only"
    needs_gradient = [x.grad for x in case.inputs.values() if x.dtype in INEXACT and x not in case.buffers]
    if any(needs_gradient):
        yield "gradient" if all(needs_gradient) else "partial-gradient"


def _of_shapes(operands: list[Input]) -> Iterator[str]:
    ranks = [x.ndim for x in operands]
    lengths = {length for x in operands for length in x.shape}
    highest_rank = max(ranks, default=2)
    tests = {
        "0-dim": 0 in ranks,
        "vector": highest_rank == 1,
        "rank-3": highest_rank >= 3,
        "rank-5": highest_rank >= 5,
        "zero-size": 0 in lengths,
        "unit-dim": 1 in lengths,
        "long-axis": any(length >= 8 for length in lengths),
        "shapes-differ": len({x.shape for x in operands}) > 1,
        "left-lower-rank": len(ranks) > 1 and ranks[0] < ranks[1],
        "right-lower-rank": len(ranks) > 1 and ranks[0] > ranks[1],
    }
    return (trait for trait, holds in tests.items() if holds)


def _of_dtypes(operands: list[Input], scalars: dict[str, Scalar]) -> Iterator[str]:
    dtypes = {x.dtype for x in operands}
    yield from (_DTYPE_TRAITS.get(dtype, str(dtype)) for dtype in dtypes - {DType.float32})
    if len(dtypes) > 1:
        yield "mixed-dtypes"
    for name, scalar in scalars.items():
        yield "left-scalar" if name in ("x", "data") else "right-scalar"
        if type(scalar) is not int:
            yield f"{type(scalar).__name__}-scalar"


def _telling_values(x: Input) -> Values:
    """Among all the elements of a seeded tensor, some would be tiny or nearly equal by chance."""
    if not x.seeded:
        return x.wide
    # The corner of a matrix shows its form, such as the ties of a symmetric one.
    some = x.values[..., :8, :8] if x.seeded.form and x.ndim > 1 else x.values
    return np.asarray(some.flat[:_TELLING], x.dtype.wide)


def _of_values(arrays: list[Values], scalars: list[Scalar]) -> Iterator[str]:
    numbers = [scalar for scalar in scalars if not isinstance(scalar, bool)]
    parts = [np.zeros(0), *map(np.ravel, arrays), *map(np.ravel, numbers)]
    parts = [
        part.view(np.float64) if part.dtype.kind == "c" else part for part in map(np.ascontiguousarray, parts)
    ]
    values = np.concatenate(parts, dtype=np.float64)
    finite = np.sort(values[np.isfinite(values)])
    sizes = np.abs(finite)
    with np.errstate(over="ignore"):
        gaps = np.diff(finite)
    tests = {
        "nan": np.isnan(values),
        "inf": np.isinf(values),
        "zero": finite == 0,
        "negative-zero": (values == 0) & np.signbit(values),  # A vectorised sort may lose that sign.
        "negative": values < 0,
        "half-way": sizes % 1 == 0.5,
        "large": sizes >= 16,
        "huge": sizes >= 2**24,
        "tiny": (sizes > 0) & (sizes < 1e-6),
        "ties": gaps == 0,
        "near-equal": (gaps > 0) & (gaps < 1e-6 * sizes[1:]),
    }
    return (trait for trait, holds in tests.items() if holds.any())


def _of_argument(value: Any) -> Iterator[str]:
    match value:
        case bool() | str():
            yield re.sub(r"\W+", "-", str(value))
        case int() | float():
            if value <= 0:
                yield "negative" if value else "zero"
            if not np.isfinite(float(value)):
                yield "not-finite"
            elif value % 1:
                yield "fractional"
            elif abs(value) >= 2**31:
                yield "huge"
        case Input():
            yield "a-mask" if value.dtype is DType.bool else "a-tensor"
            tests = {
                "0-dim": not value.ndim,
                "empty": not value.values.size,
                "int32": value.dtype is DType.int32,
            }
            if value.dtype not in COMPLEX | HALVES | {DType.bool}:
                tests["negative"] = bool((value.values < 0).any())
                tests["repeated"] = len(np.unique(value.values)) < value.values.size
            yield from (trait for trait, holds in tests.items() if holds)
        case list() | tuple():
            if len(value) != 1:
                yield "several" if value else "empty"
            for item in value:
                yield from _of_argument(item)
        case dict():
            yield from ("grouped" if key == "params" else f"with-{key}" for key in value)
        case New():
            yield value.api.rpartition(".")[2]
        case Source():
            return
        case slice():
            yield "a-slice"
            if any(isinstance(bound, int) and bound < 0 for bound in (value.start, value.stop)):
                yield "negative"
            if isinstance(value.step, int):
                if value.step < 0:
                    yield "reversed"
                if abs(value.step) > 1:
                    yield "stepped"
        case _:
            yield "an-ellipsis" if value is Ellipsis else "None" if value is None else type(value).__name__


def _of_slices(index: Any, shape: tuple[int, ...]) -> Iterator[str]:
    """How each slice of a subscript lies on its axis."""
    items = [item for item in (index if isinstance(index, tuple) else [index]) if item is not None]
    before = list(takewhile(lambda item: item is not Ellipsis, items))
    after = items[len(before) + 1 :]
    for item, length in [*zip(before, shape, strict=False), *zip(after[::-1], shape[::-1], strict=False)]:
        if isinstance(item, slice) and all(
            isinstance(bound, int | None) for bound in (item.start, item.stop)
        ):
            if any(abs(bound or 0) > length for bound in (item.start, item.stop)):
                yield "past-the-axis"
            if length and item.step != 0 and not range(length)[item]:
                yield "an-empty-slice"
