"""Writes the repro of a difference that the reference cannot judge. One release stands in for it."""

from dataclasses import replace

from conformance.check.recorded.between_releases import compare_reports
from conformance.check.recorded.excerpts import Focus
from conformance.check.recorded.explain import MOST_WRITTEN, starts, written_elements
from conformance.check.recorded.trial import Trial
from conformance.generate.case import Case
from conformance.generate.literals import literal
from conformance.judge.answer import dtype_of, widened
from conformance.judge.expected import Expected
from conformance.judge.model_outputs import Agreement
from conformance.judge.refusals import normalize_message
from conformance.judge.verdicts import Facet
from conformance.record.schema import Environment
from conformance.repro import preamble
from conformance.repro.layout import comment, wrapped
from conformance.repro.program import Program
from conformance.run.client import Worker
from conformance.worker.protocol import Report


def plain_repro(trial: Trial, works: Worker, differs: Worker) -> str:
    """A script that passes on the first release and fails on the second. It is empty if no short one does."""
    environment = Environment(**works.fingerprint._asdict())
    for start in starts(trial):
        case = replace(start, is_summed=True)
        if written_elements(case) > MOST_WRITTEN:
            continue
        first, other = works.run_isolated(case.job), differs.run_isolated(case.job)
        if not (first.error or first.death) and (check := _check(case, first, other, differs.name)):
            program = Program(Expected(case), [environment])
            lines = preamble.with_imports([*program.inputs(), *program.code, *check])
            return "".join(f"{part}\n" for line in lines for part in wrapped(line))
    return ""


def _check(case: Case, first: Report, other: Report, release: str) -> list[str]:
    """The lines after the call. There are none if the releases end alike."""
    outputs = [
        f"out[{position}]" if first.is_sequence else "out" for position in range(len(first.outputs or ()))
    ]
    total = " + ".join(f"{outputs[position]}.sum()" for position in first.targets)
    if other.error or other.death:
        what = f"raises {normalize_message(other.error)}" if other.error else "crashes"
        backward = [f"({total}).backward()"] if other.outputs is not None and total else []
        return [*backward, *comment(f"Paddle {release} {what}")]
    agreement, focus = compare_reports(first, other)
    if agreement is not Agreement.DIFFERS:
        return []
    note = comment(f"Paddle {release} gives {focus.of_report(other)}")
    if focus.position is None:
        return [*note, f"assert len(out) == {len(outputs)}"]
    if focus.facet is Facet.RESULT:
        return [*note, *_assertions(outputs[focus.position], first, focus)]
    name = [name for name, x in case.inputs.items() if x.grad][focus.position]
    return [f"({total}).backward()", *note, *_assertions(f"{name}.grad", first, focus)]


def _assertions(tensor: str, report: Report, focus: Focus) -> list[str]:
    assert focus.position is not None
    packed = ((report.grads if focus.facet is Facet.GRAD else report.outputs) or ())[focus.position]
    if packed is None:
        return [f"assert {tensor} is None"]
    lines = [f"got = np.array({tensor})", f'assert got.dtype == "{dtype_of(packed)}", got.dtype']
    if len(packed.shape) > 1 or packed.shape > (1,):
        lines.append(f"assert got.shape == {packed.shape}, got.shape")
    if packed.data:
        expected = literal(widened(packed).flat[focus.element])
        lines.append(f"np.testing.assert_allclose(got.flat[{focus.element}], {expected}, rtol=1e-4)")
    return lines
