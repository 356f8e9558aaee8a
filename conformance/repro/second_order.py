"""The lines of a repro that differentiate the gradients of a case again, and check what comes of it."""

from dataclasses import dataclass
from functools import cached_property, partial

from conformance.judge.second_derivatives import SecondDerivatives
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
    """Writes what follows the code of a case, for one release that fails in the second order."""

    program: Program
    report: Report

    @cached_property
    def derivatives(self) -> SecondDerivatives:
        return SecondDerivatives(self.program.expected, self.report)

    @cached_property
    def steps(self) -> list[str]:
        """They leave the first gradients in `grads`."""
        program, case = self.program, self.program.case
        outputs, feeds = program.outputs(self.report), penalized(case.job, self.report)
        targets = {position: outputs[position].source for position in self.report.targets}
        first = (
            f"grads = paddle.grad({listed(list(targets.values()))}, {listed([feed.name for feed in feeds])}"
        )
        if case.is_summed:
            total = "grads[0].sum()" if len(feeds) == 1 else "sum(grad.sum() for grad in grads)"
            return [f"{first}, create_graph=True)", f"{total}.backward()"]
        packed = self.report.outputs or ()
        lines, sent = [], []
        for position, target in targets.items():
            sent.append("dout" if len(targets) == 1 else f"dout{position}")
            weights = weights_source(upstream(packed[position], position), target)
            lines.append(f"{sent[-1]} = paddle.to_tensor({weights}, stop_gradient=False)")
        lines.append(f"{first}, {listed(sent)}, create_graph=True)")
        for position, feed in enumerate(feeds):
            weights = weights_source(direction(case.job, feed), f"grads[{position}]")
            lines.append(f"dd{feed.name} = paddle.to_tensor({weights})")
        sources, sent_again = [*program.differentiated, *sent], [f"dd{feed.name}" for feed in feeds]
        return [
            *lines,
            f"second = paddle.grad(grads, {listed(sources)}, {listed(sent_again)}, allow_unused=True)",
        ]

    def reading(self) -> list[str]:
        """Some passes return a broken tensor, and fail only when it is read."""
        if not self.report.is_reading:
            return []
        count = len(self.program.differentiated) + (
            0 if self.program.case.is_summed else len(self.report.targets)
        )
        return [f"print(np.array({self._source(position)}))" for position in range(count)]

    def check(self, release: str, failure: Failure, shapes_vary: bool) -> list[str]:
        """Holds the tensor that the failure names to the right answer."""
        second = self.derivatives
        [wrong] = [each for each in second.derivatives if failure.observed.startswith(f"{each.label} ")]
        source = self._source(wrong.position) if wrong.first_order else f"grads[{wrong.position}]"
        check = Assertions(self.program.expected, release, source, ignore_unit_axes=shapes_vary)
        if wrong.observed is None:
            return [*comment(_LOST), *check.is_not_none(wrong.answer)]
        lines = check.gradient(wrong.answer, wrong.observed, failure.symptom, partial(second.compare, wrong))
        if wrong.first_order and not second.compare_with_zeros(wrong).wrong.any():
            return [f"if {source} is not None:  # No derivative would do as well.", *indented(lines)]
        return lines

    def _source(self, position: int) -> str:
        return self.program.gradient(position) if self.program.case.is_summed else f"second[{position}]"
