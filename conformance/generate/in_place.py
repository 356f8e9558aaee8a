"""An in-place variant shares most code with its plain op, so it gets only a few of that op's cases."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from conformance.generate.case import Call
from conformance.generate.inputs import Input
from conformance.generate.traits import traits_of
from conformance.reference.in_place import is_in_place
from conformance.reference.registry import Op
from conformance.worker.modes import Mode

# These may lead to another kernel, or to a result that does not fit. So may each optional argument.
_KERNEL_TRAITS = {
    *("float64", "integer", "bool", "half", "complex", "mixed-dtypes", "right-scalar", "nan", "zero"),
    *("0-dim", "zero-size", "long-axis", "left-lower-rank", "right-lower-rank", "partial-gradient"),
}


def in_place_spellings(op: Op, call: Call) -> list[str]:
    """The in-place APIs in which the call can be written."""
    is_method = isinstance(next(iter(call.arguments.values()), None), Input)
    return [
        api
        for api in op.apis[1:]
        if is_in_place(api) and replace(call, api=api).written and (is_method or ".Tensor." not in api)
    ]


def in_place_cases(op: Op, ordinary: Call, variations: Iterable[Call]) -> Iterator[Call]:
    """Yields the ordinary call in each in-place spelling, and its representative variations in the first."""
    if not any(map(is_in_place, op.apis[1:])):
        return
    in_place = [replace(ordinary, api=api) for api in in_place_spellings(op, ordinary)]
    yield from in_place
    if in_place and any(x.grad for x in ordinary.inputs.values()):
        yield in_place[0].with_inputs(lambda x: replace(x, grad=False))
    usable = {
        call: spellings[0]
        for call in variations
        if call.api == op.name and call.mode is Mode.DYNAMIC and (spellings := in_place_spellings(op, call))
    }
    yield from (replace(call, api=usable[call]) for call in representative(ordinary, usable))


def representative(ordinary: Call, variations: Iterable[Call]) -> Iterator[Call]:
    """Yields the plainest variation for each trait that may lead to other code."""
    traits = {call: traits_of(call) for call in variations}
    seen = traits_of(ordinary)
    for call in sorted(traits, key=lambda call: len(traits[call] & _KERNEL_TRAITS)):
        if any(trait in _KERNEL_TRAITS or trait.startswith("with-") for trait in traits[call] - seen):
            seen |= traits[call]
            yield call
