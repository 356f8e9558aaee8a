"""An in-place variant shares most code with its plain op, so it gets only a few of that op's cases."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from conformance.generate.case import Call, Input
from conformance.generate.traits import traits_of
from conformance.reference.in_place import is_in_place
from conformance.reference.registry import Op
from conformance.worker.modes import Mode

# What may lead to another kernel, or to a result that does not fit. So may each optional argument.
_TELLING = {"float64", "integer", "bool", "half", "complex", "mixed-dtypes", "right-scalar", "nan", "zero"}
_TELLING |= {"0-dim", "zero-size", "long-axis", "left-lower-rank", "right-lower-rank", "partial-gradient"}


def in_place_spellings(op: Op, call: Call) -> list[str]:
    """Those in which the call can be written."""
    is_method = isinstance(next(iter(call.arguments.values()), None), Input)
    return [
        api
        for api in op.apis[1:]
        if is_in_place(api) and replace(call, api=api).written and (is_method or ".Tensor." not in api)
    ]


def in_place_cases(op: Op, plain: Iterator[Call]) -> Iterator[Call]:
    """The first of `plain` in each in-place spelling, and for each telling trait the plainest call that has it."""
    if not any(map(is_in_place, op.apis[1:])):
        return
    ordinary = next(plain)
    twins = [replace(ordinary, api=api) for api in in_place_spellings(op, ordinary)]
    yield from twins
    if twins and any(x.grad for x in ordinary.inputs.values()):
        yield twins[0].with_inputs(lambda x: replace(x, grad=False))
    usable = {
        call: spellings[0]
        for call in plain
        if call.api == op.name and call.mode is Mode.DYNAMIC and (spellings := in_place_spellings(op, call))
    }
    yield from (replace(call, api=usable[call]) for call in telling(ordinary, usable))


def telling(ordinary: Call, departures: Iterable[Call]) -> Iterator[Call]:
    """Yields the plainest departure for each trait that may lead to other code."""
    traits = {call: traits_of(call) for call in departures}
    seen = traits_of(ordinary)
    for call in sorted(traits, key=lambda call: len(traits[call] & _TELLING)):
        if any(trait in _TELLING or trait.startswith("with-") for trait in traits[call] - seen):
            seen |= traits[call]
            yield call
