"""The lines of a repro that differentiate the gradients of a case again, and check what comes of it."""

from dataclasses import dataclass
from functools import cached_property, partial

from conformance.judge.second_derivatives import SecondDerivatives, upstream_names
from conformance.judge.verdicts import Failure
from conformance.repro.assertions import Assertions
from conformance.repro.layout import comment, indented
from conformance.repro.program import Program, listed, weights_source
from conformance.worker.executors.second_order import direction, penalized
from conformance.worker.protocol import Report
from conformance.worker.upstream import upstream

_LOST = "Beside other terms of a sum, this one is lost without an error."


@dataclass
class SecondPass:
    """Writes the steps of a case for one release that fails in the second order."""

    program: Program
    report: Report

    def __post_init__(self) -> None:
        self.job = self.program.case.job
        self.feeds = penalized(self.job, self.report)
        self.sent = upstream_names(self.job, self.report)

    @cached_property
    def derivatives(self) -> SecondDerivatives:
        return SecondDerivatives(self.program.expected, self.report)

    def whole(self) -> list[str]:
        """Both backward passes. One may return a broken tensor, which fails only when it is read."""
        count = len(self.program.differentiated) + len(self.sent) if self.report.is_reading else 0
        reading = [f"print(np.array({self._source(position)}))" for position in range(count)]
        return [*self._first(), *self._second(), *reading]

    def checked(self, release: str, failure: Failure, shapes_vary: bool) -> tuple[list[str], list[str]]:
        """Returns the steps up to the tensor that the failure names, and its check."""
        second = self.derivatives
        [wrong] = [each for each in second.derivatives if failure.observed.startswith(f"{each.label} ")]
        steps, source = [*self.program.code, *self._first()], f"grads[{wrong.position}]"
        if wrong.first_order:
            steps, source = [*steps, *self._second()], self._source(wrong.position)
        check = Assertions(self.program.expected, release, source, ignore_unit_axes=shapes_vary)
        if wrong.observed is None:
            return steps, [*comment(_LOST), *check.is_not_none(wrong.answer)]
        lines = check.gradient(wrong.answer, wrong.observed, failure.symptom, partial(second.compare, wrong))
        if not second.compare_with_zeros(wrong).wrong.any():
            lines = [f"if {source} is not None:  # No derivative would do as well.", *indented(lines)]
        return steps, lines

    def _first(self) -> list[str]:
        """Leaves the first gradients in `grads`."""
        outputs, packed = self.program.outputs(self.report), self.report.outputs or ()
        lines = []
        for position, name in self.sent.items():
            weights = weights_source(upstream(packed[position], position), outputs[position].source)
            lines.append(f"{name} = paddle.to_tensor({weights}, stop_gradient=False)")
        targets = [outputs[position].source for position in self.report.targets]
        arguments = filter(None, [targets, [feed.name for feed in self.feeds], list(self.sent.values())])
        return [*lines, f"grads = paddle.grad({', '.join(map(listed, arguments))}, create_graph=True)"]

    def _second(self) -> list[str]:
        if self.job.is_summed:
            total = "grads[0].sum()" if len(self.feeds) == 1 else "sum(grad.sum() for grad in grads)"
            return [f"{total}.backward()"]
        lines = []
        for position, feed in enumerate(self.feeds):
            weights = weights_source(direction(self.job, feed), f"grads[{position}]")
            lines.append(f"dd{feed.name} = paddle.to_tensor({weights})")
        sources = listed([*self.program.differentiated, *self.sent.values()])
        sent = listed([f"dd{feed.name}" for feed in self.feeds])
        return [*lines, f"second = paddle.grad(grads, {sources}, {sent}, allow_unused=True)"]

    def _source(self, position: int) -> str:
        return self.program.gradient(position) if self.job.is_summed else f"second[{position}]"
