"""The lines with which a case tests a random result. They turn `out` into what every right result shares.

The reference runs the call once to tell what it draws. The lines then run on the reference and on each release
alike, so the judge compares shapes, dtypes, gradients and counts of misfits as it does any other result.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import exp, prod

import numpy as np
from scipy.special import expit, softmax

import conformance.reference
from conformance.generate.chance import Count, cuts_of_law, statistics
from conformance.generate.inputs import Input, Values
from conformance.generate.random_result import SHAPE, Fixed, RandomTests, Statistic
from conformance.reference import contract, draws
from conformance.reference.backend import NumPy, using
from conformance.reference.dtypes import COMPLEX, FLOATS, HALVES, DType, as_dtype
from conformance.worker.modes import execute
from conformance.worker.protocol import Job

_MOST_SHOWN = 64  # A result of more elements gives its shape as numbers, and not as that many zeros.
_MOST_GROUPS = 3
_RESTORED = Fixed("restored")

_Parts = Iterator[str | Fixed | Statistic]  # A string is a step.


def tests_of(job: Job, inputs: Mapping[str, Input]) -> RandomTests | None:
    """Returns None if the job's result is not random."""
    plain = job._replace(feeds=tuple(feed._replace(strided=False) for feed in job.feeds))
    with using(NumPy()), contract.interpretation() as interpretation:
        try:
            report = next(report for report in execute(conformance.reference, plain) if report.outputs)
        except Exception:  # It will fail again when it is judged.
            return None
    if not (interpretation.last_draw and report.outputs) or interpretation.unspecified or report.is_sequence:
        return None
    [out] = report.outputs
    name, x = next(iter(inputs.items()), ("", None))
    before = [f"original = {name}.clone()"] if name in report.changed else []
    result = _Result(out.shape, as_dtype(np.dtype(out.dtype).name), "original" if before else name, x)
    parts = list(_tests(interpretation.last_draw, result) if result.size else result.outline)
    return RandomTests(
        f"random {result.dtype} of shape {list(result.shape)}",
        tuple(before),
        job.code,
        steps=tuple(part for part in parts if isinstance(part, str)),
        fixed=tuple(part for part in parts if isinstance(part, Fixed)),
        statistics=tuple(part for part in parts if isinstance(part, Statistic)),
    )


@dataclass(frozen=True)
class _Result:
    """What is known of `out`, and of the first input, which the case has in the variable `x`."""

    shape: tuple[int, ...]
    dtype: DType
    x: str
    first_input: Input | None

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def epsilon(self) -> float:
        return float(self.dtype.limits.eps)

    @property
    def outline(self) -> list[Fixed]:
        """The shape and the dtype of `out`, without its values."""
        if self.size <= _MOST_SHOWN:
            return [Fixed("np.zeros(out.shape, out.numpy().dtype)", "out")]
        return [SHAPE, Fixed("np.zeros(1, out.numpy().dtype)", "out")]

    def array(self, tensor: str) -> str:
        """The source for a tensor's elements. NumPy has no bfloat16, and would round a cut to a narrow dtype."""
        widened = f'{tensor}.astype("float32")' if self.dtype in HALVES else tensor
        wide = "complex128" if self.dtype in COMPLEX else "float64"
        return f'{widened}.numpy().astype("{wide}")'


def _tests(drawn: draws.Drawn, result: _Result) -> _Parts:
    yield f"sample = {result.array('out')}"
    match drawn:
        case draws.Independent():
            yield from _of_independent(drawn, result)
        case draws.Mask():
            yield from _of_mask(drawn, result)
        case draws.Slopes():
            yield from _of_slopes(drawn, result)
        case draws.Permutation():
            yield from _of_permutation(result)
        case draws.Categories():
            yield from _of_categories(drawn, result)
        case draws.GumbelSoftmax():
            yield from _of_gumbel_softmax(drawn, result)
        case draws.Orthogonal():
            yield from _of_orthogonal(drawn, result)


def _of_independent(drawn: draws.Independent, result: _Result) -> _Parts:
    """Tests the range and the quantiles, and where the first input has a few values, for each of them apart."""
    shape = result.shape
    if result.dtype in COMPLEX:
        shape = (*shape, 2)
        yield "sample = np.stack([sample.real, sample.imag], -1)"
    groups = {("sample", "draws"): np.ones(shape, bool)}
    x = result.first_input
    if (
        x
        and x.shape == shape
        and x.dtype is not DType.bfloat16
        and any(map(np.ndim, drawn.parameters.values()))
    ):
        distinct = np.unique(x.values)
        if 1 < len(distinct) <= _MOST_GROUPS:
            yield f"groups = [sample[{result.x}.numpy() == value] for value in np.unique({result.x}.numpy())]"
            groups = {
                (f"groups[{number}]", f"draws for the input {value!s}"): x.values == value
                for number, value in enumerate(distinct)
            }
    for (sample, meaning), members in groups.items():
        parameters = {name: _of_members(value, members) for name, value in drawn.parameters.items()}
        cuts = cuts_of_law(drawn.law, parameters, int(members.sum()), result.dtype, drawn.excludes_top)
        yield from statistics(cuts, sample, meaning)
    if drawn.is_discrete and result.dtype in FLOATS:
        yield Statistic("draws with a fraction", "(sample % 1 != 0).sum()")
    yield from result.outline


def _of_members(parameter: Values, members: Values) -> Values:
    """Returns the parameter of each member, or just one if they all share it."""
    values = np.broadcast_to(parameter, members.shape)[members]
    return values[:1] if (values == values[0]).all() else values


def _of_mask(drawn: draws.Mask, result: _Result) -> _Parts:
    """Fills in what was dropped. The result and its gradient are then right only if both went by the same mask."""
    offset = drawn.shift - drawn.blank
    lost = f"{result.x} * {drawn.scale!r}" + (f" + {offset!r}" if offset else "")
    near = float(f"{8 * max(result.epsilon, 2.0**-23) * (abs(drawn.blank) + abs(drawn.shift)):.1g}")
    yield f"dropped = abs(sample - {drawn.blank!r}) <= {near}" if drawn.blank else "dropped = sample == 0"
    if not result.shape:  # Old releases cannot compute with such a tensor, which is not the fault of this op.
        if np.isinf(drawn.x):  # It may be dropped by a multiplication by zero, as in torch.
            yield "dropped = dropped | np.isnan(sample)"
        kept = f"{result.array(result.x)} * {drawn.scale!r} + {drawn.shift!r}"
        yield f"is_kept = np.isclose(sample, {kept}, {16 * result.epsilon:.1g}, {near}, equal_nan=True)"
        yield Statistic("elements that are neither dropped nor kept", "(~(dropped | is_kept)).sum()")
        yield from result.outline
        return
    restored = f"out + paddle.where(paddle.to_tensor(dropped), {lost}, paddle.zeros_like(out))"
    # An element that would be the same if it were dropped, or that overflows, does not show its mask.
    least, most = 2 * near + 100 * float(result.dtype.limits.tiny), float(result.dtype.limits.max) / 4
    with np.errstate(all="ignore"):
        gaps = np.abs(drawn.x * drawn.scale + offset)
    shows_mask = ((gaps > least) & (gaps < most)).all()
    if not shows_mask:
        yield f"gaps = abs({result.array(f'({lost})')})"
        restored = _only_where(f"(gaps > {least:.2g}) & (gaps < {most:.2g})", restored)
    yield "# With the dropped elements filled in, nothing is left to chance."
    yield f"restored = {restored}"
    yield _RESTORED
    if shows_mask and drawn.shape == result.shape:
        yield from statistics(_counts_of_mask("dropped", drawn))
    elif shows_mask:
        yield f"mask = dropped[{', '.join(':1' if length == 1 else ':' for length in drawn.shape)}]"
        yield from statistics(_counts_of_mask("mask", drawn))
        yield Statistic("elements that do not go with their slice", "(dropped != mask).sum()")


def _counts_of_mask(mask: str, drawn: draws.Mask) -> list[Count]:
    """Counts the dropped cells, and along each axis the pairs of neighbours that differ."""
    cells, rate = prod(drawn.shape), drawn.drop_rate
    counts, unlike = [Count(mask, cells, rate, rate, f"of {cells} dropped")], 2 * rate * (1 - rate)
    for axis, length in enumerate(drawn.shape):
        if length > 1:
            before = ":, " * axis
            pairs = cells // length * (length // 2)
            differ = f"{mask}[{before}:-1:2] != {mask}[{before}1::2]"
            meaning = f"of {pairs} pairs along axis {axis} with just one dropped"
            counts.append(Count(differ, pairs, unlike, unlike, meaning))
    return counts


def _of_slopes(drawn: draws.Slopes, result: _Result) -> _Parts:
    """Makes each slope up to 1. The gradient is then right only if it went by the same slopes."""
    least = float(f"{float(result.dtype.limits.tiny) ** 0.5:.1g}")
    is_telling = np.isfinite(drawn.x) & (np.abs(drawn.x) > least)
    yield f"given = {result.array(result.x)}"
    yield f"is_negative = (given < {-least}) & (given > -inf)"
    yield "slopes = np.where(is_negative, sample / np.where(is_negative, given, 1), 1)"
    law = {"loc": np.array(drawn.lower), "scale": np.array(drawn.upper - drawn.lower)}
    negatives = int((is_telling & (drawn.x < 0)).sum())
    cuts = cuts_of_law("uniform", law, negatives, result.dtype)
    yield from statistics(cuts, "slopes[is_negative]", "slopes")
    if not result.shape:
        yield Statistic("positive elements that are changed", "((given >= 0) & (sample != given)).sum()")
        yield from result.outline
        return
    restored = f"out + {result.x} * paddle.to_tensor(1 - slopes).astype(out.dtype)"
    if not is_telling.all():
        restored = _only_where(f"np.isfinite(given) & (abs(given) > {least})", restored)
    yield "# With each slope made up to 1, nothing is left to chance."
    yield f"restored = {restored}"
    yield _RESTORED


def _only_where(condition: str, tensor: str) -> str:
    return f"paddle.where(paddle.to_tensor({condition}), {tensor}, paddle.zeros_like(out))"


def _of_permutation(result: _Result) -> _Parts:
    """Any pair is as likely to rise as to fall, be it of neighbours or from the two halves."""
    half = result.size // 2
    rising = ["sample[:-1:2] < sample[1::2]", f"sample[:{half}] < sample[{half}:{2 * half}]"]
    yield from statistics([Count(pairs, half, 0.5, 0.5, f"of {half} pairs that rise") for pairs in rising])
    yield Statistic(
        "numbers out of place once sorted", f"(np.sort(sample) != np.arange({result.size})).sum()"
    )
    yield from result.outline


def _of_categories(drawn: draws.Categories, result: _Result) -> _Parts:
    """Without replacement only the first draw of each row is by the given probabilities, so only that is counted."""
    categories = drawn.probabilities.shape[-1]
    shares = np.cumsum(drawn.probabilities.reshape(-1, categories), -1)
    yield f"sample = sample.reshape([{len(shares)}, -1]).astype('int64')"
    yield f"weights = {result.x}.numpy().reshape([-1, {categories}])"
    yield f"impossible = np.take_along_axis(weights, sample.clip(0, {categories - 1}), -1) == 0"
    yield Statistic("draws of a category without weight", "impossible.sum()")
    if not drawn.replacement:
        yield Statistic("repeated draws", "(np.diff(np.sort(sample)) == 0).sum()")
        groups = {"sample[:, 0]": (shares, len(shares))}
    elif len(shares) <= _MOST_GROUPS:
        groups = {f"sample[{row}]": (shares[row : row + 1], result.shape[-1]) for row in range(len(shares))}
    else:
        groups = {"sample": (shares, result.size)}
    for sample, (rows, size) in groups.items():
        yield from statistics(_cuts_of_categories(rows, size), sample)
    yield from result.outline


def _cuts_of_categories(shares: Values, size: int) -> list[Count]:
    """`shares` has a row of cumulative probabilities for each draw, or for equally many draws."""
    below = [0.0, *np.mean(shares[:, :-1], 0), 1.0]
    cuts = np.unique(np.linspace(0, len(below) - 1, 9).round().astype(int)).tolist()
    return [Count(cut, size, below[cut], below[cut]) for cut in cuts]


def _of_gumbel_softmax(drawn: draws.GumbelSoftmax, result: _Result) -> _Parts:
    """The largest element is drawn by the softmax of `x`. The noise of two elements differs by a logistic law."""
    length, temperature = result.shape[drawn.axis], drawn.temperature
    logits = np.moveaxis(drawn.x, drawn.axis, -1).reshape(-1, length)
    near = float(f"{(16 + length) * result.epsilon:.1g}")
    yield f"rows = np.moveaxis(sample, {drawn.axis}, -1).reshape([-1, {length}])"
    strays = f"np.minimum(abs(rows), abs(rows - 1)) > {near}" if drawn.hard else "rows < 0"
    yield Statistic("rows whose sum is not 1", f"(~(abs(rows.sum(-1) - 1) <= {near})).sum()")
    yield Statistic(
        "elements that are neither 0 nor 1" if drawn.hard else "negative elements", f"({strays}).sum()"
    )
    # Rounding must neither hide the noise, nor let an element vanish beside the largest.
    if result.epsilon * (np.abs(logits).max() + temperature) < 1e-4:
        shares = np.cumsum(softmax(logits, -1), -1)
        yield from statistics(
            _cuts_of_categories(shares, len(logits)), "rows.argmax(-1)", "indices of maxima"
        )
        if length > 1 and not drawn.hard and np.ptp(logits) + 20 < 64 * temperature:
            counts = []
            for ratio in (float(f"{exp(gap / temperature):.3g}") for gap in (-3, -1, 1, 3)):
                share = float(np.mean(expit(temperature * np.log(ratio) - logits[:, 0] + logits[:, 1])))
                meaning = f"of {len(logits)} rows with a first ratio below {ratio}"
                counts.append(Count(f"rows[:, 0] < {ratio} * rows[:, 1]", len(logits), share, share, meaning))
            yield from statistics(counts)
    if drawn.hard or not (result.first_input and result.first_input.grad):
        yield from result.outline
        return
    x = result.x
    yield "# This has the gradient that the softmax should have, so their difference should have none."
    yield f"model = out.detach() * ({x} - (out.detach() * {x}).sum({drawn.axis}, keepdim=True)) / {temperature!r}"
    yield f"restored = {x} + ((out - model) - (out - model).detach())"
    yield _RESTORED


def _of_orthogonal(drawn: draws.Orthogonal, result: _Result) -> _Parts:
    rows = result.shape[0]
    fewer, more = sorted([rows, result.size // rows])
    near = float(f"{(16 + more) * max(result.epsilon, 2.0**-23) * drawn.gain**2:.1g}")
    yield f"vectors = sample.reshape([{rows}, -1]){'' if rows == fewer else '.T'}"
    yield f"errors = abs(vectors @ vectors.T - {drawn.gain**2!r} * np.eye({fewer}))"
    yield Statistic("inner products that are off", f"(~(errors <= {near})).sum()")
    yield from result.outline
