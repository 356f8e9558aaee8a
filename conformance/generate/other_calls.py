"""The arguments for the calls of a model that come before and after the judged one, which they must not affect."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from conformance.generate.case import Case
from conformance.generate.dry_run import dry_run
from conformance.generate.inputs import Input
from conformance.reference.dtypes import INEXACT
from conformance.worker.model_source import ModelSource, model_source
from conformance.worker.protocol import Job, Packed


class _Axis(NamedTuple):
    argument: str
    position: int
    length: int


def other_arguments(case: Case) -> dict[str, Input]:
    """Those of the earlier call have as many other lengths as leave it valid, or else other values.

    There are none if the call is invalid, if the model has no arguments, or if a call changes its state.
    """
    single = replace(case, is_called_again=False)
    outputs = _outputs(single, {})
    if not outputs:
        return {}
    source = model_source(single.job)
    arguments = {name: case.inputs[name] for name in source.arguments}
    if source.is_layer and _result(_between_other_calls(single, source)) != outputs:
        return {}
    grown: set[_Axis] = set()
    for group in _groups_of_axes(arguments):
        longer = _outputs(single, _longer(arguments, grown | group)) if group - grown else None
        if longer and _ranks(longer) == _ranks(outputs):
            grown |= group
    if grown:
        return _longer(arguments, grown)
    halved = {name: _halved(x) for name, x in arguments.items()}
    return halved if _outputs(single, halved) else {}


def halved_arguments(case: Case) -> tuple[str, ...]:
    """Those that the later call halves. It keeps their shapes, so that it could reuse the judged call's memory."""
    return _may_be_halved(replace(case, is_called_again=False), case.other_arguments)


def _may_be_halved(case: Case, arguments: Collection[str]) -> tuple[str, ...]:
    """The floats among these, or none if the call is then invalid."""
    halved = {name: _halved(case.inputs[name]) for name in arguments if case.inputs[name].dtype in INEXACT}
    return tuple(halved) if _outputs(case, halved) else ()


def _outputs(case: Case, others: Mapping[str, Input]) -> Sequence[Packed] | None:
    """The reference's result with these inputs in place of the case's, if it has one."""
    swapped = {case.inputs[name]: x for name, x in others.items()}
    may_not_end = "while " in case.code
    if may_not_end and not case.with_inputs(lambda x: swapped.get(x, x)).is_sound:
        return None
    job = case.job
    feeds = tuple(others[feed.name].feed(feed.name) if feed.name in others else feed for feed in job.feeds)
    return _result(job._replace(feeds=feeds))


def _result(job: Job) -> Sequence[Packed] | None:
    report = dry_run(job, fully_specified=True)
    return report.outputs if report else None


def _between_other_calls(case: Case, source: ModelSource) -> Job:
    """The earlier call may change the layer's state, and the later one may overwrite a member that was returned."""
    halved = _may_be_halved(case, source.arguments)
    others = [f"{name} / 2" if name in halved else name for name in source.arguments]
    other_call, judged_call = (f"model({', '.join(arguments)})" for arguments in (others, source.arguments))
    lines = [source.preparation, source.definition, other_call, f"out = {judged_call}", other_call]
    return Job("\n".join(lines), case.job.feeds, case.mode)


def _ranks(outputs: Sequence[Packed]) -> list[int]:
    return [len(output.shape) for output in outputs]


def _groups_of_axes(arguments: Mapping[str, Input]) -> Iterator[set[_Axis]]:
    """Equal lengths mostly belong together. Where they do not, those at the same position may."""
    axes = list(_open_axes(arguments))
    leaders = [axis for axis in axes if arguments[axis.argument].ndim > 1]
    for length in dict.fromkeys(axis.length for axis in leaders):
        yield {axis for axis in axes if axis.length == length}
    for place in dict.fromkeys((axis.position, axis.length) for axis in leaders):
        yield {axis for axis in axes if (axis.position, axis.length) == place}


def _open_axes(arguments: Mapping[str, Input]) -> Iterator[_Axis]:
    """Beyond the first two, only the lengths of the data are open, as those of an image are and a kernel's are not."""
    for name, x in arguments.items():
        is_data = x.shape[2:] == next(iter(arguments.values())).shape[2:] and x.declared_shape[:2] == (-1, -1)
        for position, (length, declared) in enumerate(zip(x.shape, x.declared_shape, strict=True)):
            # A length of 1 may be there to broadcast, or to be squeezed.
            if x.unknown_dims and length > 1 and (declared == -1 or is_data or x.ndim == 1):
                yield _Axis(name, position, length)


def _longer(arguments: Mapping[str, Input], axes: Collection[_Axis]) -> dict[str, Input]:
    """Puts a copy of the last slice in front, which also moves each value to another place."""
    longer = dict(arguments)
    for name, position, length in axes:
        longer[name] = replace(longer[name], values=np.take(longer[name].values, range(-1, length), position))
    return longer


def _halved(x: Input) -> Input:
    return replace(x, values=np.asarray(x.wide / 2).astype(x.values.dtype)) if x.dtype in INEXACT else x
