"""How the reference's outputs and gradients change along a direction, by finite differences in double precision.

A Hessian is symmetric, so the change of the gradients along a direction is what a second backward pass gives when
that direction is sent into them. The change of the outputs is its derivative for the upstream gradients.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

import conformance.reference
from conformance.generate.inputs import Values
from conformance.generate.second_order import NARROW_DTYPE
from conformance.judge.answer import largest_finite, widened
from conformance.judge.noise import relative_error
from conformance.reference import contract
from conformance.reference.backend import NumPy, using
from conformance.reference.dtypes import DType
from conformance.worker.modes import execute, plainest
from conformance.worker.protocol import Job, Packed, pack
from conformance.worker.upstream import upstream

_AT_THE_EDGE = "second derivative at the edge of the valid input"
_ROUNDING = relative_error(DType.float64)
_LOST_SHARE = 2.0**-10  # A step is of no use if the rounding of an input takes more of it.
_SLOPE_SHARE = 2.0**-20


class Slope(NamedTuple):
    """How fast the elements of one tensor change, and how far off that may be."""

    values: Values
    uncertainty: Values  # At a kink or a jump, it is as large as the difference between the two sides.


class Slopes(NamedTuple):
    """Those of the tensors that the reference gives for a job."""

    outputs: dict[int, Slope]  # by position, for those that pass a gradient back
    grads: dict[str, Slope]  # by input, for those that get one


class NoSlopes(Exception):
    """Differences say nothing about this job. The message is the reason."""


class _Point(NamedTuple):
    outputs: dict[int, Packed]
    grads: dict[str, Packed]
    unspecified: str | None  # An op that documents only float32 has a reason at every point.


def slopes_along(job: Job, directions: Mapping[str, Values], step: float) -> Slopes:
    """Runs the job at five points, `step` times the `directions` of some inputs apart."""
    points = [
        _run_at(job, {name: count * step * way for name, way in directions.items()}) for count in range(-2, 3)
    ]
    if any(point.unspecified != points[2].unspecified for point in points):
        raise NoSlopes(_AT_THE_EDGE)
    if any(_shapes(point) != _shapes(points[2]) for point in points):
        raise NoSlopes("second derivative where the shape of the result changes")
    slopes = Slopes(
        {key: _slope([point.outputs[key] for point in points], step) for key in points[2].outputs},
        {key: _slope([point.grads[key] for point in points], step) for key in points[2].grads},
    )
    if not _gradient_is_slope(job, directions, points[2], slopes):
        raise NoSlopes("second derivative of a gradient that is not the slope")
    return slopes


def _run_at(job: Job, moves: Mapping[str, Values]) -> _Point:
    feeds = []
    for feed in job.feeds:
        if feed.values.is_inexact:
            values, move = widened(feed.values), moves.get(feed.name, 0)
            moved = values + move
            if np.any(np.abs(moved - values - move) > _LOST_SHARE * np.abs(move)):
                raise NoSlopes("second derivative at values too far apart for one step")
            feed = feed._replace(values=pack(moved))
        feeds.append(feed)
    code = NARROW_DTYPE.sub(lambda found: "float64" if "float" in found[0] else "complex128", job.code)
    in_double = job._replace(code=f'paddle.set_default_dtype("float64")\n{code}', feeds=tuple(feeds))
    with using(NumPy()), contract.interpretation() as interpretation:
        try:
            *_, report = execute(conformance.reference, plainest(in_double))
        except contract.InvalidArgument:
            report = None
    if not (report and report.outputs and report.grads):
        raise NoSlopes(_AT_THE_EDGE)
    names = [feed.name for feed in feeds if feed.grad]
    return _Point(
        {position: report.outputs[position] for position in report.targets},
        {name: grad for name, grad in zip(names, report.grads, strict=True) if grad},
        interpretation.unspecified,
    )


def _shapes(point: _Point) -> list[object]:
    return [
        {key: packed.shape for key, packed in tensors.items()} for tensors in (point.outputs, point.grads)
    ]


def _slope(tensors: Sequence[Packed], step: float) -> Slope:
    """Two central differences, of which the better is extrapolated."""
    far_behind, behind, here, ahead, far_ahead = map(widened, tensors)
    near = (ahead - behind) / (2 * step)
    far = (far_ahead - far_behind) / (4 * step)
    # Central differences agree at a kink. The slopes on its two sides do not, however short the step.
    near_bend = (ahead + behind - 2 * here) / step
    far_bend = (far_ahead + far_behind - 2 * here) / (2 * step)
    rounding = _ROUNDING * largest_finite(here) / step
    uncertainty = np.abs(near - far) + np.abs(2 * near_bend - far_bend) + rounding
    return Slope(np.asarray(near + (near - far) / 3), np.asarray(uncertainty))


def _gradient_is_slope(job: Job, directions: Mapping[str, Values], here: _Point, slopes: Slopes) -> bool:
    """One that is not, as after `detach`, has no symmetric derivative."""
    by_outputs, uncertainty = 0.0, 0.0
    for position, slope in slopes.outputs.items():
        weights = 1 if job.is_summed else upstream(here.outputs[position], position)
        by_outputs += np.sum(np.conj(weights) * slope.values).real
        uncertainty += np.sum(np.abs(weights) * (slope.uncertainty + _SLOPE_SHARE * np.abs(slope.values)))
    by_grads = sum(
        np.sum(np.conj(directions.get(name, 0)) * widened(grad)).real for name, grad in here.grads.items()
    )
    return not abs(by_outputs - by_grads) > uncertainty  # A NaN spoils only its own elements.
