"""Cases at the sizes of real models, where kernels switch to blocks, other algorithms or narrow counters."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from conformance.generate.case import Call
from conformance.generate.draw import Choice
from conformance.generate.stretching import Growth, Plan, StretchedDraw
from conformance.generate.values import Span
from conformance.reference.dtypes import DType
from conformance.reference.registry import Op

# These are the numbers of elements in the largest tensor of a case. The first two lie just past a power of two.
_USUAL = 16_500
_LARGEST = 132_000
_MILLION = 1_000_000

# These ops are common, and cheap enough for a million elements.
_AT_A_MILLION = {"add", "arange", "argmax", "cast", "concat", "cumsum", "linspace", "mean", "transpose"}
# The work of these grows much faster than their tensors, so they keep to the usual size, with no very long axis.
_COSTLY = {"cdist", "pdist", "linalg.householder_product", "linalg.ormqr", "linalg.eig", "linalg.eigvals"}
_COSTLY |= {"linalg.lu", "linalg.lu_solve", "linalg.lu_unpack", "nn.functional.ctc_loss"}
_COSTLY |= {"nn.functional.multi_label_margin_loss", "nn.functional.npair_loss"}
# A long product of any other numbers leaves the range of its dtype.
_SPANS: dict[str, Span] = dict.fromkeys(["prod", "cumprod", "vander"], (0.99, 1.01))

# The grid pairs these choices well enough.
_NOT_VARIED = {"gradients", "strided", "mode", "spelling", "mixed", "scalar", "dtype"}


def large_cases(op: Op) -> Iterator[Call]:
    """Yields the ordinary call with all lengths long and with the last very long, and a few with other options."""
    name = op.name.removeprefix("paddle.")
    draw = StretchedDraw(op, Plan())
    has_inputs = bool(draw.call().inputs)
    choices = [choice for choice in draw.later_choices if _is_varied(choice)]
    singles = [{choice.name: option} for choice in choices for option in range(1, choice.valid)]
    plans = (Plan(options=options, span=_SPANS.get(name)) for options in [{}, *singles] if draw.lengths)
    even = next(filter(None, (Growth.of(op, plan) for plan in plans)), None)
    if not even:
        return

    def with_long(number: int) -> Plan:
        return even.plan if name in _COSTLY else replace(even.plan, long=number)

    long_last = Growth.of(op, with_long(draw.lengths - 1))
    largest = _USUAL if name in _COSTLY else _MILLION if name in _AT_A_MILLION else _LARGEST
    calls = [even.call(largest) or (long_last and long_last.call(largest))]
    if has_inputs:
        paired = [choice for choice in choices if choice.paired and not choice.name.startswith("shape")]
        rng = draw.rng("large")
        wide = Growth.of(op, replace(even.plan, dtypes=[DType.int64, DType.float64], aligned=True))
        wide = wide or Growth.of(op, replace(even.plan, dtypes=[DType.float64], aligned=True))
        mixed = Growth.of(op, with_long(int(rng.integers(draw.lengths)))) if draw.lengths > 2 else even
        others = [
            _with_options(
                Growth.of(op, replace(with_long(0), aligned=True)), {each.name: 1 for each in paired}
            ),
            _with_options(wide, {choice.name: choice.paired for choice in paired}),
            _with_options(mixed, {choice.name: int(rng.integers(choice.valid)) for choice in choices}),
        ]
    else:  # There are no values to vary and none to send, so each option gets a case.
        others = [Growth.of(op, Plan(options=options)) for options in singles]
    calls += [growth.call(_USUAL) for growth in [long_last, *others] if growth]
    yield from {call.key: call for call in calls if call}.values()


def _with_options(growth: Growth | None, options: Mapping[str, int]) -> Growth | None:
    """Adds each option with which the result stays specified, and the tensors grow as they did."""
    for name, option in options.items():
        if growth and option:
            other = Growth.of(growth.op, replace(growth.plan, options={**growth.plan.options, name: option}))
            if other and max(other.degrees) >= max(growth.degrees):
                growth = other
    return growth


def _is_varied(choice: Choice) -> bool:
    """A seed would not keep a boundary value."""
    return choice.name not in _NOT_VARIED and not choice.name.startswith("values of")
