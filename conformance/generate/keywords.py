"""Cases for `out=` and for the other keywords of a parameter, such as `dim=` for `axis=`.

They share most code with the plain call, so each op gets only a few.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from inspect import Parameter

import numpy as np

from conformance.generate.case import Call
from conformance.generate.dry_run import dry_run
from conformance.generate.in_place import representative
from conformance.generate.inputs import Input
from conformance.reference.dtypes import DType, as_dtype
from conformance.reference.registry import Op
from conformance.worker.modes import Mode
from conformance.worker.protocol import Job

# Each of these names only one of the forms that its parameter takes.
_FORMS = {"dtype": str, "size": list | tuple | Input, "sections": int, "indices": list | tuple}


def keyword_cases(op: Op, ordinary: Call, variations: Iterable[Call]) -> Iterator[Call]:
    plain = [call for call in variations if call.api == op.name and call.mode is Mode.DYNAMIC]
    for api in op.apis:
        documented = op.keywords.get(api, ())
        if aliases := _documented_aliases(op, api):
            yield from _alias_cases(op, api, aliases, [ordinary, *plain])
        if "device" in documented:
            yield replace(ordinary, api=api, extras={"device": "cpu"})
        if "dim0" in documented:
            swap = Call(api, {"x": ordinary.arguments["x"]}, extras={"dim0": 0, "dim1": -1})
            yield from (swap, replace(swap, aliases={"x": "input"}))
        if "out" in documented:
            calls = [replace(ordinary, api=api)]
            if api == op.name:
                calls += [
                    ordinary.with_inputs(lambda x: replace(x, grad=False)),
                    *representative(ordinary, plain),
                ]
            yield from filter(None, map(with_out, calls))


def with_out(call: Call) -> Call | None:
    """Gives the call an `out=` that fits its result. Returns None if it has no result that could be judged."""
    plain = replace(call, extras={name: value for name, value in call.extras.items() if name != "out"})
    if plain.writes_to_its_input:
        return None
    names = {x: name for name, x in plain.inputs.items()}
    report = dry_run(Job(f"out = {plain.expression(names.__getitem__)}", plain.job.feeds, Mode.DYNAMIC))
    if not report:
        return None
    buffers = tuple(
        replace(unwritten(output.shape, _dtype(output.dtype)), unknown_dims=plain.has_unknown_dims)
        for output in report.outputs or ()
    )
    return replace(plain, extras={**plain.extras, "out": buffers if report.is_sequence else buffers[0]})


def unwritten(shape: Sequence[int], dtype: DType) -> Input:
    """A tensor for `out=`, with values that would show if it were left as it is or added to."""
    return Input(np.resize([7, 0], shape).astype(dtype.storage))


def _dtype(code: str) -> DType:
    name = np.dtype(code).name
    return DType.bfloat16 if name == "uint16" else as_dtype(name)


def _documented_aliases(op: Op, api: str) -> dict[str, str]:
    aliases = dict(op.forms.aliases)
    aliases.pop("device", None)  # No domain names a place, so this has a case of its own.
    return {alias: name for alias, name in aliases.items() if alias in op.keywords.get(api, ())}


def _alias_cases(op: Op, api: str, aliases: dict[str, str], calls: Sequence[Call]) -> Iterator[Call]:
    """Yields all the aliases in one call, and then each alone in the first call that has its parameter."""
    # What a `*parameter` takes has no keyword, and so cannot follow one.
    parameters = op.signature.parameters
    starred = {name for name in parameters if parameters[name].kind is Parameter.VAR_POSITIONAL}
    calls = [replace(call, api=api) for call in calls if starred.isdisjoint(call.arguments)]
    if not calls:
        return
    fullest = max(calls, key=lambda call: len(call.arguments.keys() & aliases.values()))
    together = {name: alias for alias, name in aliases.items() if _can_spell(alias, name, fullest)}
    yield replace(fullest, aliases=together)
    # Under another name, such as true_divide, the aliases may be the only keywords that there are.
    if api == op.name and len(aliases) > 1:
        for alias, name in aliases.items():
            if call := next((call for call in calls if _can_spell(alias, name, call)), None):
                yield replace(call, aliases={name: alias})


def _can_spell(alias: str, name: str, call: Call) -> bool:
    return name in call.arguments and isinstance(call.arguments[name], _FORMS.get(alias, object))
