"""Saves jobs as one model with `paddle.jit.save`."""

from __future__ import annotations

import os
import re
import tempfile
from functools import lru_cache
from typing import Any, NamedTuple, Sequence

from conformance.nested import leaves
from conformance.worker.executors.dynamic import tensors_of
from conformance.worker.executors.model import Model, build_model
from conformance.worker.inference import SavedModel, needs_parameter
from conformance.worker.protocol import Job

_TRAINING_OPTION = re.compile(r"\b(training=True|use_global_stats=False)")
_NO_INPUT = "a saved model needs an input"
_TRAINS = "a saved model is in evaluation, and the case trains"
_NO_TENSORS = "a saved model returns only tensors, and each only once"


class NotExportable(Exception):
    """A saved model would mean something else than the case does."""


class Export(NamedTuple):
    """A model on disk. Its inputs are named by `input_name`."""

    files: SavedModel
    output_counts: list[int]  # for each job, as its code was traced


def export(paddle: Any, jobs: Sequence[Job]) -> Export:
    """Jobs that differ only in their mode share the files, which last as long as the child."""
    return _export(paddle, tuple(job._replace(mode=None) for job in jobs))  # type: ignore[arg-type]


def input_name(name: str, position: int, jobs: Sequence[Job]) -> str:
    """The model's name for a feed of the job at `position`."""
    return name if len(jobs) == 1 else f"{name}_{position}"


@lru_cache(maxsize=64)
def _export(paddle: Any, jobs: Sequence[Job]) -> Export:
    traced: list[list[Any]] = [[] for _ in jobs]
    parts = [_layer(paddle, job, results) for job, results in zip(jobs, traced)]
    model = parts[0] if len(jobs) == 1 else _side_by_side(paddle, jobs, parts)
    if needs_parameter(paddle.__version__):
        model.callable.unused = paddle.create_parameter([1], "float32")
    stem = os.path.join(tempfile.mkdtemp(), "model")
    try:
        paddle.jit.save(model.callable, stem, model.input_specs(paddle))
    finally:  # If there is nothing to save, that says more than Paddle's error does.
        outputs = [_checked(leaves(results[-1])) for results in traced if results]
    return Export(SavedModel.at(stem), [len(own) for own in outputs])


def _layer(paddle: Any, job: Job, traced: list[Any]) -> Model:
    """The layer adds its result to `traced`, since the saved files do not show what has been left out of it."""
    noting = job._replace(code=f"{job.code}\nnote_result(out)")
    variables = {**tensors_of(paddle, job), "note_result": traced.append}
    model = build_model(paddle, noting, variables, as_layer=True)
    if not model.feeds:
        raise NotExportable(_NO_INPUT)
    body = job.code.split("\n")[job.eager_lines :]
    if any(map(_TRAINING_OPTION.search, body)) or any(layer.training for layer in model.callable.children()):
        raise NotExportable(_TRAINS)
    return model


def _side_by_side(paddle: Any, jobs: Sequence[Job], parts: Sequence[Model]) -> Model:
    """A layer that calls each part on inputs of its own."""
    variables, members, calls, feeds = {}, [], [], []
    for position, part in enumerate(parts):
        own = [feed._replace(name=input_name(feed.name, position, jobs)) for feed in part.feeds]
        variables[f"part{position}"] = part.callable
        members.append(f"layer{position} = part{position}")
        calls.append(f"layer{position}({', '.join(feed.name for feed in own)})")
        feeds += own
    code = "\n".join([*members, f"out = [{', '.join(calls)}]"])
    return build_model(paddle, Job(code, tuple(feeds), jobs[0].mode, eager_lines=len(members)), variables)


def _checked(outputs: list[Any]) -> list[Any]:
    # Only their classes may be looked at, since their program has been freed.
    are_tensors = all(hasattr(type(output), "stop_gradient") for output in outputs)
    if not outputs or not are_tensors or len(set(map(id, outputs))) < len(outputs):
        raise NotExportable(_NO_TENSORS)
    return outputs
