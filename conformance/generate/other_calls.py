"""The arguments for the calls of a model that come before and after the judged one, which they must not affect."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from conformance.generate.case import Case, Input
from conformance.generate.dry_run import dry_run
from conformance.reference.dtypes import INEXACT
from conformance.worker.model_source import model_source
from conformance.worker.protocol import Job, Packed


def other_arguments(case: Case) -> dict[str, Input]:
    """Those of the earlier call have other lengths where that is allowed and valid, and otherwise other values.

    There are none if the call is invalid, if the model has no arguments, or if a call changes its state.
    """
    single = replace(case, is_called_again=False)
    report = dry_run(single.job)
    if not report:
        return {}
    source = model_source(single.job)
    if source.is_layer and _second_result(single.job) != report.outputs:
        return {}
    for others in _candidates({name: case.inputs[name] for name in source.arguments}):
        if _is_valid(single.job, others):
            return others
    return {}


def halved_arguments(case: Case) -> tuple[str, ...]:
    """Those that the later call halves. It keeps their shapes, so that it could reuse the judged call's memory."""
    names = [name for name, x in case.other_arguments.items() if x.dtype in INEXACT]
    halved = {name: _halved(case.inputs[name]) for name in names}
    return tuple(names) if _is_valid(replace(case, is_called_again=False).job, halved) else ()


def _is_valid(job: Job, others: dict[str, Input]) -> bool:
    feeds = tuple(others[feed.name].feed(feed.name) if feed.name in others else feed for feed in job.feeds)
    return dry_run(job._replace(feeds=feeds), fully_specified=True) is not None


def _second_result(job: Job) -> Sequence[Packed] | None:
    body = job.code.split("\n")[job.eager_lines :]
    report = dry_run(job._replace(code="\n".join([job.code, *body])))
    return report.outputs if report else None


def _candidates(arguments: dict[str, Input]) -> Iterator[dict[str, Input]]:
    """Equal lengths mostly belong together, so they grow together."""
    unknown = {
        length: None
        for x in arguments.values()
        for length, declared in zip(x.shape, x.declared_shape, strict=True)
        if declared == -1 and length
    }
    groups = [list(unknown)] if len(unknown) > 1 else []
    changes = [partial(_longer, lengths) for lengths in [*groups, *([length] for length in unknown)]]
    for change in [*changes, _halved]:
        yield {name: change(x) for name, x in arguments.items()}


def _longer(lengths: Collection[int], x: Input) -> Input:
    """Puts a copy of the last slice in front, which also moves each value to another place."""
    values = x.values
    for axis, declared in enumerate(x.declared_shape):
        if declared == -1 and x.shape[axis] in lengths:
            values = np.take(values, range(-1, x.shape[axis]), axis)
    return replace(x, values=values)


def _halved(x: Input) -> Input:
    return replace(x, values=np.asarray(x.wide / 2).astype(x.values.dtype)) if x.dtype in INEXACT else x
