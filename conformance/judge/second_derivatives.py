"""The second derivatives of a case, and how far from them a valid answer may lie."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from conformance.generate.inputs import Input, Values
from conformance.judge.answer import Answer, distance, dtype_of, largest_finite, widened
from conformance.judge.differences import NoSlopes, Slope, Slopes, slopes_along
from conformance.judge.elements import shown
from conformance.judge.expected import Comparison, Expected
from conformance.judge.noise import absolute_error, relative_error
from conformance.judge.tolerance import NO_USEFUL_BOUND, check_bound
from conformance.reference import contract
from conformance.worker.executors.second_order import direction, penalized
from conformance.worker.protocol import Job, Packed, Report, pack

AT_A_KINK = "second derivative at a kink or a pole"
_NO_GRAPH = "second derivative of a gradient that is None"

# As shares of the scale of the inputs. The second serves where the first reaches past a kink that is only near.
_STEPS = (2.0**-16, 2.0**-24)
_SETTLED_SHARE = 2.0**-12  # An element whose estimates disagree by more is not known.
_MARGIN = 8  # A second derivative has several terms for each one of the first.


class Derivative(NamedTuple):
    """One tensor of the second backward pass, or a first gradient that `create_graph` has changed."""

    label: str
    position: int  # among the report's `second_grads`, or else its `graph_grads`
    observed: Packed | None
    answer: Answer  # It is NaN where it is not known.
    first_order: Answer | None = None  # the gradient or the output that it is the slope of


class SecondDerivatives:
    """What the second backward pass must give, for a release whose first gave the gradients of `report`.

    `unspecified` tells why the second derivatives are not among the `derivatives`, if differences cannot find them.
    """

    def __init__(self, expected: Expected, report: Report) -> None:
        self.expected = expected
        self.report = report
        job = expected.case.job
        self.directions = {feed.name: _as_wide(direction(job, feed)) for feed in penalized(job, report)}
        sizes = [largest_finite(expected.case.inputs[name].wide) or 1 for name in self.directions]
        self.scale = 2.0 ** np.floor(np.log2(min([1, *sizes])))
        self.derivatives = list(self._changed_gradients())
        self.unspecified = ""
        if not all(report.graph_grads):  # There was no second pass then.
            self.unspecified = _NO_GRAPH
            return
        with np.errstate(all="ignore"):
            try:
                self.derivatives += self._estimates()
            except NoSlopes as reason:
                self.unspecified = str(reason)

    def compare(self, derivative: Derivative, observed: Values) -> Comparison:
        answer, precision = derivative.answer, self.expected.precision
        if not derivative.first_order:
            return self.expected.compare_gradient(answer, observed)
        is_known = np.isfinite(answer.values)
        with np.errstate(all="ignore"):
            observed = np.where(is_known, observed, answer.values)
            wrong, proven = check_bound(
                answer, observed, precision, partial(self._sample, answer, derivative.first_order)
            )
        # Between ops, the chain rule may pass through a kink that the whole lacks, as in abs(x) ** 2.
        has_kinks = contract.KINK in self.expected.bounds.choices and not self.expected.case.is_single_call
        if has_kinks and not proven:
            return Comparison(np.zeros_like(wrong), AT_A_KINK, proven=False)
        if not proven:
            return Comparison(wrong, NO_USEFUL_BOUND, proven=False)
        return Comparison(wrong) if is_known.all() else Comparison(wrong, AT_A_KINK, proven=False)

    def compare_with_zeros(self, derivative: Derivative) -> Comparison:
        """None stands for zeros."""
        return self.compare(derivative, np.zeros_like(derivative.answer.values))

    def described(self, around: int = 0) -> str:
        """The right answers as text. A long tensor is shown `around` this position."""
        texts = [f"{each.label} = {shown(each.answer.packed, around)}" for each in self.derivatives]
        return "; ".join(texts) or "a second derivative"

    def _gradients(self) -> Iterator[tuple[str, Answer | None, Packed | None]]:
        names = [name for name, x in self.expected.case.inputs.items() if x.grad]
        return zip(names, self.expected.grads, self.report.grads or (), strict=False)

    def _changed_gradients(self) -> Iterator[Derivative]:
        """With `create_graph`, a release may compute a gradient by another formula."""
        plain = {name: (answer, given) for name, answer, given in self._gradients()}
        for position, (name, observed) in enumerate(
            zip(self.directions, self.report.graph_grads, strict=False)
        ):
            answer, given = plain[name]
            if answer and observed != given:
                yield Derivative(f"d{name} with create_graph", position, observed, answer)

    def _estimates(self) -> list[Derivative]:
        estimates = []
        for step in _STEPS:
            slopes = slopes_along(self.expected.case.job, self.directions, step * self.scale)
            estimates.append(list(self._derivatives(slopes)))
            if not _unknown(estimates[-1]):
                break
        return min(estimates, key=_unknown)

    def _derivatives(self, slopes: Slopes) -> Iterator[Derivative]:
        """A gradient that is optional, and that the release does not give, has no derivative either."""
        gradients, sent = list(self._gradients()), upstream_names(self.expected.case.job, self.report)
        for position, (name, gradient, given) in enumerate(gradients):
            if gradient and given:
                yield self._derivative(name, position, slopes.grads[name], gradient)
        # The derivative for an upstream gradient adds up the first gradients, so a pole in one of them spoils it.
        has_pole = any(gradient and not np.isfinite(gradient.values).all() for _, gradient, _ in gradients)
        for position, (target, name) in enumerate(sent.items(), len(gradients)):
            if target in slopes.outputs and not has_pole:
                yield self._derivative(name, position, slopes.outputs[target], self.expected.outputs[target])

    def _derivative(self, name: str, position: int, slope: Slope, first: Answer) -> Derivative:
        dtype, precision = dtype_of(first.packed), self.expected.precision
        assert dtype, "only numbers have a slope"
        is_settled = slope.uncertainty <= _SETTLED_SHARE * np.maximum(np.abs(slope.values), self.scale)
        is_known = is_settled & (np.abs(slope.values) <= float(precision.limits.max))
        # What is too small to tell from 0 is written as 0.
        values = np.where(np.abs(slope.values) <= slope.uncertainty, 0, slope.values)
        held = np.where(is_known, values, np.nan).astype(dtype.storage)
        answer = Answer(Input(held).packed)
        rounding = relative_error(precision) * answer.largest + absolute_error(precision)
        answer.allow(np.where(is_known, slope.uncertainty + np.abs(slope.values - values), 0) + rounding)
        observed = self.report.second_grads[position] if self.report.second_grads else None
        return Derivative(f"d(grads)/d({name})", position, observed, answer, first)

    def _sample(self, answer: Answer, first: Answer) -> bool:
        """What is free or lost in the first order is so in the second, times the rate at which things change."""
        if answer.samples >= first.samples and not self.expected.sample(first):
            return False
        answer.samples = first.samples
        bound = first.bound(self.expected.precision)
        spread = np.maximum(bound, largest_finite(bound)) + distance(first.lowest, first.highest)
        longest = max(map(largest_finite, self.directions.values()))
        rate = max(longest / self.scale, answer.largest / first.largest if first.largest else 0)
        answer.widen(_MARGIN * rate * spread, self.expected.useful_tolerance(answer))
        return True


def upstream_names(job: Job, report: Report) -> dict[int, str]:
    """The name of the gradient that is sent into each output. A plain sum has none to differentiate for."""
    targets = () if job.is_summed else report.targets
    return {position: "dout" if len(targets) == 1 else f"dout{position}" for position in targets}


def _as_wide(weights: Values) -> Values:
    return widened(pack(weights))


def _unknown(derivatives: list[Derivative]) -> int:
    return sum(int(np.isnan(derivative.answer.values).sum()) for derivative in derivatives)
