"""Executes a case as it is deployed: saved by `paddle.jit.save`, and run by `paddle.inference`."""

from __future__ import annotations

import re
from functools import partial
from itertools import islice
from typing import Any, Iterator, Sequence

from conformance.worker.executors.base import Executor, ModeAbsent
from conformance.worker.executors.dynamic import DYNAMIC
from conformance.worker.executors.export import Export, NotExportable, export, input_name
from conformance.worker.executors.to_static import keep_errors_plain, warm_up_conversion
from conformance.worker.inference import Predictor, has_dtype
from conformance.worker.onednn import does_work, logged_primitives
from conformance.worker.protocol import Job, Packed, Report, Stage, pack, unpack

NO_ONEDNN_KERNEL = "no kernel of oneDNN ran"
NO_PREDICTOR_DTYPE = "paddle.inference has no such dtype"
_MISREAD = re.compile(r"Tensor holds the wrong type|The type of data we are trying to retrieve")
_CPU_ONLY = "saved models are tested on the CPU only"


def _run(paddle: Any, job: Job, device: str, onednn: bool) -> Iterator[Report]:
    yield Report(Stage.CALL)
    try:
        files = _export(paddle, [job], device).files
        outputs, used_onednn = _predict(paddle, Predictor(paddle, files, onednn), [job])
    except NotExportable as limit:
        yield Report(Stage.CALL, fallback=str(limit))
        return
    fallback = NO_ONEDNN_KERNEL if onednn and not used_onednn else ""
    yield Report(Stage.CLEANUP, outputs, is_sequence=True, fallback=fallback)


def _run_in_one_model(paddle: Any, jobs: Sequence[Job], device: str, onednn: bool) -> Iterator[list[Report]]:
    """Setting oneDNN up costs more than three cases do, and most ops have no kernel in it."""
    yield [Report(Stage.CALL)] * len(jobs)
    try:
        files, output_counts = _export(paddle, jobs, device)
        outputs, used_onednn = _predict(paddle, Predictor(paddle, files, onednn), jobs)
    except NotExportable:
        return
    if used_onednn or len(output_counts) != len(jobs) or len(outputs) != sum(output_counts):
        return  # Nothing tells which job a kernel or a missing output belongs to.
    remaining = iter(outputs)
    report = Report(Stage.CLEANUP, is_sequence=True, fallback=NO_ONEDNN_KERNEL if onednn else "")
    yield [report._replace(outputs=list(islice(remaining, count))) for count in output_counts]


def _export(paddle: Any, jobs: Sequence[Job], device: str) -> Export:
    if not hasattr(getattr(paddle, "jit", None), "save"):
        raise ModeAbsent("the release has no paddle.jit.save")
    if device != "cpu":
        raise NotExportable(_CPU_ONLY)
    keep_errors_plain()
    return export(paddle, jobs)


def _predict(paddle: Any, predictor: Predictor, jobs: Sequence[Job]) -> tuple[list[Packed], bool]:
    """Returns the outputs, and whether oneDNN had a part in them. A run on other arrays may come first."""
    arrays, other_arrays = {}, {}
    for position, job in enumerate(jobs):
        arrays.update({input_name(feed.name, position, jobs): unpack(feed.values) for feed in job.feeds})
        for feed in job.other_feeds:
            other_arrays[input_name(feed.name, position, jobs)] = unpack(feed.values)
    if not all(has_dtype(paddle, arrays[name].dtype.name) for name in predictor.input_names):
        raise NotExportable(NO_PREDICTOR_DTYPE)
    if other_arrays:
        predictor.compute({**arrays, **other_arrays})
    with logged_primitives(paddle) as primitives:
        predictor.compute(arrays)
        outputs = _read(paddle, predictor)
    return [pack(output) for output in outputs], does_work(primitives)


def _read(paddle: Any, predictor: Predictor) -> list[Any]:
    """A release that lacks float64 or bool tries to read such an output as float32."""
    try:
        return predictor.outputs()
    except ValueError as error:
        if _MISREAD.search(str(error)) and not all(has_dtype(paddle, dtype) for dtype in ("float64", "bool")):
            raise NotExportable(NO_PREDICTOR_DTYPE) from error
        raise


def _executor(phrase: str, onednn: bool) -> Executor:
    return Executor(
        run=partial(_run, onednn=onednn),
        run_together=partial(_run_in_one_model, onednn=onednn),
        phrase=phrase,
        builds_program=False,
        converts=True,
        deploys=True,
        errors_linger=True,
        warm_up=warm_up_conversion,
        repro=DYNAMIC.repro._replace(as_layer=True),
    )


PREDICTOR = _executor("run by a Predictor", onednn=False)
ONEDNN = _executor("run by a Predictor with oneDNN", onednn=True)
