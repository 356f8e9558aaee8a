"""The values that a model is fed: the user's where they are given, and otherwise guesses."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conformance.check.model.exported import UNKNOWN, ExportedModel, Input
from conformance.errors import ConformanceError, suggestion
from conformance.generate.inputs import Values
from conformance.reference.dtypes import INEXACT, INTS, DType

MAX_ELEMENTS = 100_000_000  # in one input

Shape = tuple[int, ...]
Sample = dict[str, Values]  # an array for each input


class _Lengths(NamedTuple):
    """What stands for an unknown length."""

    batch: int  # of the first axis
    other: int


class _Ranges(NamedTuple):
    """Where generated values lie."""

    is_positive: bool  # whether floats are, as a logarithm or a scale needs
    integers: tuple[int, int]  # the least and the greatest


# Each guess has two sets of lengths, since a Predictor keeps what it has prepared for the first.
_LENGTHS = ((_Lengths(1, 32), _Lengths(3, 64)), (_Lengths(1, 224), _Lengths(2, 256)))
# An integer may be an id, a type of token, a mask or a length, and few values are valid as all of those.
_RANGES = (_Ranges(False, (1, 3)), _Ranges(False, (0, 1)), _Ranges(True, (1, 3)), _Ranges(True, (1, 1)))


class Guess(NamedTuple):
    """Samples that one Predictor is fed in turn."""

    samples: list[Sample]
    origins: dict[str, str]  # by input: where its values come from, in words

    def shapes(self, name: str) -> list[Shape]:
        return list(dict.fromkeys(sample[name].shape for sample in self.samples))


@dataclass(frozen=True)
class Feeder:
    """Makes the samples for a model. It checks what the user gave with --shape and --feed."""

    model: ExportedModel
    shapes: Mapping[str, Shape]  # including those of the arrays
    arrays: Mapping[str, Values]
    files: Mapping[str, Path]

    @classmethod
    def of(cls, model: ExportedModel, shapes: Mapping[str, Shape], files: Mapping[str, Path]) -> "Feeder":
        inputs = {declared.name: declared for declared in model.inputs}
        for name in [*shapes, *files]:
            if name not in inputs:
                raise ConformanceError(
                    f"{model.path} has no input {name}.{suggestion(name, inputs)}"
                    f" Its inputs are: {', '.join(inputs) or 'none'}."
                )
            if name in shapes and name in files:
                raise ConformanceError(f"Give --shape or --feed for {name}, and not both.")
        arrays = {name: _read_array(path, inputs[name]) for name, path in files.items()}
        shapes = {**shapes, **{name: array.shape for name, array in arrays.items()}}
        for name, shape in shapes.items():
            if len(shape) != len(inputs[name].shape):
                raise ConformanceError(
                    f"{model.path} declares {name} as {list(inputs[name].shape)},"
                    f" and {list(shape)} has another number of axes."
                )
        return cls(model, shapes, arrays, files)

    def guesses(self) -> Iterator[Guess]:
        """Yields each different guess, the likeliest first."""
        seen = []
        for lengths, ranges in product(_LENGTHS, _RANGES):
            shapes = [
                {each.name: self._shape(each, unknown) for each in self.model.inputs} for unknown in lengths
            ]
            origins = {each.name: self._origin(each, ranges) for each in self.model.inputs}
            if (shapes, origins) in seen:
                continue
            seen.append((shapes, origins))
            if len(self.arrays) == len(self.model.inputs):
                shapes = shapes[:1]
            random = np.random.default_rng(0)
            yield Guess([self._sample(by_name, ranges, random) for by_name in shapes], origins)

    def caveats(self) -> list[str]:
        """A length that contradicts the model is allowed, since older exports fix lengths that may vary."""
        return [
            f"The model declares {each.name} as {list(each.shape)}, so a release may refuse the shape that was given."
            for each in self.model.inputs
            if any(
                declared not in (UNKNOWN, given)
                for declared, given in zip(each.shape, self.shapes.get(each.name, ()), strict=False)
            )
        ]

    def _shape(self, declared: Input, lengths: _Lengths) -> Shape:
        """An unknown length follows that of the same axis in a given shape, as a mask follows its tokens."""
        if declared.name in self.shapes:
            return self.shapes[declared.name]
        unknown = {0: lengths.batch}
        for other in self.model.inputs:
            for axis, length in enumerate(self.shapes.get(other.name, ())):
                if other.shape[axis] == UNKNOWN:
                    unknown[axis] = length
        return tuple(
            unknown.get(axis, lengths.other) if length < 0 else length
            for axis, length in enumerate(declared.shape)
        )

    def _origin(self, declared: Input, ranges: _Ranges) -> str:
        if declared.name in self.files:
            return f"from {self.files[declared.name]}"
        if declared.dtype in INEXACT:
            return "uniform in 0.5–1.5" if ranges.is_positive else "standard normal"
        if declared.dtype in INTS:
            least, greatest = ranges.integers
            return f"all {least}" if least == greatest else f"from {least} to {greatest}"
        return "true or false"

    def _sample(self, shapes: Mapping[str, Shape], ranges: _Ranges, random: np.random.Generator) -> Sample:
        sample = dict(self.arrays)
        for declared in self.model.inputs:
            if declared.name not in sample:
                sample[declared.name] = _generated(declared, shapes[declared.name], ranges, random)
        return sample


def nudged(sample: Sample, precision: DType) -> list[Sample]:
    """Two samples whose floats are off by a few roundings, in opposite directions, so that a near tie flips in one."""
    random = np.random.default_rng(0)
    step = float(precision.limits.eps) ** (2 / 3)
    steps = {
        name: step * random.uniform(-1, 1, array.shape)
        for name, array in sample.items()
        if array.dtype.kind in "fc"
    }
    return [
        sample
        | {name: np.asarray(sample[name] * (1 + sign * steps[name]), sample[name].dtype) for name in steps}
        for sign in (1, -1)
    ]


def _generated(declared: Input, shape: Shape, ranges: _Ranges, random: np.random.Generator) -> Values:
    if prod(shape) > MAX_ELEMENTS:
        raise ConformanceError(
            f"{declared.name} would be {list(shape)}, and an input may have {MAX_ELEMENTS:,} elements."
            " Give a smaller --shape."
        )
    values: Values
    if declared.dtype in INEXACT:
        values = random.uniform(0.5, 1.5, shape) if ranges.is_positive else random.standard_normal(shape)
    else:
        least, greatest = ranges.integers if declared.dtype in INTS else (0, 1)
        values = random.integers(least, greatest, shape, endpoint=True)
    return np.asarray(values, _numpy_dtype(declared))


def _read_array(path: Path, declared: Input) -> Values:
    with path.open("rb") as file:
        try:
            array = np.lib.format.read_array(file)
        except ValueError:
            raise ConformanceError(f"{path} is no array of numbers that numpy.save wrote.") from None
    dtype = _numpy_dtype(declared)
    if np.can_cast(array.dtype, dtype, "same_kind"):
        converted: Values = array.astype(dtype)
        if declared.dtype in INEXACT or np.array_equal(converted, array):
            return converted
    raise ConformanceError(
        f"{path} holds {array.dtype}, which does not fit {declared.name} of {declared.dtype}."
    )


def _numpy_dtype(declared: Input) -> str:
    if declared.dtype is DType.bfloat16:
        raise ConformanceError(f"{declared.name} is bfloat16, which NumPy cannot hand to a Predictor.")
    return declared.dtype.value
