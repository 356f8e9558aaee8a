"""Cases at the sizes of real models, where kernels switch to blocks, other algorithms or narrow counters."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from conformance.generate.case import Call
from conformance.generate.draw import Choice
from conformance.generate.stretching import Growth, Plan, StretchedDraw
from conformance.generate.traits import traits_of
from conformance.generate.values import Span
from conformance.reference.dtypes import DType
from conformance.reference.registry import Op

# These are the numbers of elements in the largest tensor of a case.
_LEAST = 12_000
_USUAL = 16_500  # just past 2**14
_LARGEST = 132_000  # just past 2**17
_MILLION = 1_000_000

# These ops are common, and cheap enough for a million elements.
_AT_A_MILLION = {"add", "arange", "argmax", "cast", "concat", "cumsum", "linspace", "mean", "transpose"}
# These take far longer than their size suggests: in Paddle, or in the runs of the reference that an error bound needs.
# They get two cases of the least size, with no very long axis.
_COSTLY = {
    *("cdist", "cumprod", "gammainc", "gammaincc", "logcumsumexp", "pdist", "unique", "vander"),
    *("linalg.cholesky_inverse", "linalg.corrcoef", "linalg.cov", "linalg.lstsq", "linalg.pinv"),
    *("linalg.eig", "linalg.eigh", "linalg.eigvals", "linalg.svd"),
    *("linalg.householder_product", "linalg.ormqr", "linalg.lu", "linalg.lu_solve", "linalg.lu_unpack"),
    *("nn.functional.ctc_loss", "nn.functional.multi_label_margin_loss", "nn.functional.npair_loss"),
    *("nn.functional.scaled_dot_product_attention", "compat.nn.functional.scaled_dot_product_attention"),
}
# Where these reduce all the elements, Paddle's gradient takes time that grows with the square of their number.
_SLOW_GRADIENT = {"max", "min", "amax", "amin", "compat.max", "compat.min"}
# A long product of any other numbers leaves the range of its dtype.
_SPANS: dict[str, Span] = dict.fromkeys(["prod", "cumprod", "vander"], (0.99, 1.01))

_WIDE_DTYPES = [(DType.int64, DType.float64), (DType.float64,)]
# The grid pairs these choices well enough.
_NOT_VARIED = {"gradients", "strided", "mode", "spelling", "mixed", "scalar", "dtype"}


def large_cases(op: Op) -> list[Call]:
    """One case has all its lengths long. A few smaller ones have one very long axis, or other options."""
    even = even_growth(op)
    if not even:
        return []
    draw = StretchedDraw(op, Plan())
    has_inputs = bool(draw.call().inputs)
    choices = _varied(draw)
    paired = {
        choice.name: choice.paired
        for choice in choices
        if choice.paired and not choice.name.startswith("shape")
    }
    if _short_name(op) in _COSTLY:
        return _calls([even, _with_options(_in_64_bits(even), paired)], _LEAST)

    long_last = _with_one_long(even, draw.lengths - 1)
    if has_inputs:
        rng = draw.rng("large")
        any_long = _with_one_long(even, int(rng.integers(draw.lengths))) if draw.lengths > 2 else even
        others = [
            _with_options(_with_one_long(even, 0, aligned=True), dict.fromkeys(paired, 1)),
            _with_options(_in_64_bits(even), paired),
            _with_options(any_long, {choice.name: int(rng.integers(choice.valid)) for choice in choices}),
        ]
    else:  # There are no values to vary and none to send, so each option gets a case.
        others = [Growth.of(op, Plan(options=options)) for options in _without_inputs(op, choices)]
    size = _MILLION if _short_name(op) in _AT_A_MILLION else _LARGEST
    largest = _calls([even], size) or _calls([long_last], size)
    calls = largest + _calls([long_last, *others], _USUAL)
    if _short_name(op) in _SLOW_GRADIENT:
        calls = [
            call if {"axis", "dim"} & set(call.arguments) else _without_gradients(call) for call in calls
        ]
    return list({call.key: call for call in calls}.values())


def even_growth(op: Op) -> Growth | None:
    """That of the ordinary call, or else of the first variation that can be large, with all lengths stretched."""
    draw = StretchedDraw(op, Plan())
    draw.call()
    if op.is_random or not draw.lengths:  # The cases of a random op are large samples already.
        return None
    span = _SPANS.get(_short_name(op))
    growths = (
        Growth.of(op, Plan(options=options, span=span)) for options in [{}, *_each_alone(_varied(draw))]
    )
    return next(filter(None, growths), None)


def _calls(growths: Iterable[Growth | None], elements: int) -> list[Call]:
    return [call for growth in growths if growth and (call := growth.call(elements))]


def _with_one_long(growth: Growth, number: int, aligned: bool = False) -> Growth | None:
    return Growth.of(growth.op, replace(growth.plan, long=number, aligned=aligned))


def _in_64_bits(growth: Growth) -> Growth | None:
    """Integers come first, since they have ties."""
    plans = [replace(growth.plan, dtypes=dtypes, aligned=True) for dtypes in _WIDE_DTYPES]
    return Growth.of(growth.op, plans[0]) or Growth.of(growth.op, plans[1])


def _with_options(growth: Growth | None, options: Mapping[str, int]) -> Growth | None:
    """Adds each option with which the result stays specified, and the tensors grow as they did."""
    for name, option in options.items():
        if growth and option:
            other = Growth.of(growth.op, replace(growth.plan, options={**growth.plan.options, name: option}))
            if other and max(other.degrees) >= max(growth.degrees):
                growth = other
    return growth


def _varied(draw: StretchedDraw) -> list[Choice]:
    """A seed would not keep a boundary value, so those are left out."""
    return [
        choice
        for choice in draw.later_choices
        if choice.name not in _NOT_VARIED and not choice.name.startswith("values of")
    ]


def _each_alone(choices: Iterable[Choice]) -> list[dict[str, int]]:
    return [{choice.name: option} for choice in choices for option in range(1, choice.valid)]


def _without_inputs(op: Op, choices: list[Choice]) -> Iterator[dict[str, int]]:
    """Yields each option alone. One that brings a fraction, whose error may add up, also meets each paired one."""
    paired = [{choice.name: option} for choice in choices for option in range(1, choice.paired + 1)]
    for options in _each_alone(choices):
        yield options
        if any(
            trait.endswith(":fractional")
            for trait in traits_of(StretchedDraw(op, Plan(options=options)).call())
        ):
            yield from (other | options for other in paired if other.keys() != options.keys())


def _without_gradients(call: Call) -> Call:
    return call.with_inputs(lambda x: replace(x, grad=False))


def _short_name(op: Op) -> str:
    return op.name.removeprefix("paddle.")
