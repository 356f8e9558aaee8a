"""A script that shows one failure of one release, and needs only paddle and numpy.

It fails as that release does, and exits 0 wherever the judge finds nothing wrong in the same facet.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from conformance.judge.answer import Answer, dtype_of
from conformance.judge.elements import NONE, compare_output, same_elements, same_kind, shown
from conformance.judge.expected import Expected
from conformance.judge.verdicts import IN_SECOND_ORDER, Facet, Failure, Judgement, Verdict
from conformance.record.schema import Environment
from conformance.repro import preamble
from conformance.repro.assertions import Assertions
from conformance.repro.layout import comment, indented, wrapped
from conformance.repro.program import Output, Program, input_source, listed
from conformance.repro.second_order import SecondPass
from conformance.repro.statistics import wrong_statistic
from conformance.worker.protocol import Packed, Report, Stage

_WITHOUT_RESULT = (Verdict.CRASH, Verdict.HANG, Verdict.REJECTS_VALID)


def repros(
    expected: Expected,
    facet: Facet,
    judgements: Mapping[str, Judgement],
    environments: Mapping[str, Environment],
) -> dict[str, str]:
    """Returns a script for each release that fails. Which of them a finding shows is for triage to say."""
    program = Program(expected, list(environments.values()))
    shapes_vary = any(_has_other_unit_axes(facet, judgement) for judgement in judgements.values())
    scripts = {}
    for release, judgement in judgements.items():
        if failure := judgement.showing(facet):
            writer = _Writer(program, release, failure, judgement.report or Report(), shapes_vary)
            scripts[release] = writer.script(environments[release])
    return scripts


def _has_other_unit_axes(facet: Facet, judgement: Judgement) -> bool:
    """The judge lets those pass in a gradient, and takes them for another facet in a result."""
    return judgement.reshaped_gradient if facet is Facet.GRAD else bool(judgement.failure(Facet.SHAPE))


@dataclass
class _Writer:
    """Writes the script for what one release reported."""

    program: Program
    release: str
    failure: Failure
    report: Report
    shapes_vary: bool  # whether some release gives the tensor with other axes of length 1

    def __post_init__(self) -> None:
        self.expected = self.program.expected
        self.second_pass = SecondPass(self.program, self.report)

    def script(self, environment: Environment) -> str:
        respelled = environment.respelled
        inputs = self.program.inputs(arrays_only="paddle.to_tensor" in respelled)
        body = [
            *preamble.for_device(environment.device),
            *self._setup(environment, respelled),
            *inputs,
            *self.program.without_unused_steps(self._body()),
        ]
        if preamble.ends_quietly(self.failure):
            body.append("os._exit(0)")
        code = "\n".join(body)
        opening = [*preamble.stand_ins(code, respelled), *preamble.guards(self.failure)]
        lines = [*preamble.helpers(code), *([*opening, ""] if opening else []), *body]
        return "".join(f"{part}\n" for line in preamble.with_imports(lines) for part in wrapped(line))

    def _setup(self, environment: Environment, respelled: Collection[str]) -> list[str]:
        program = self.program
        if program.source.setup:
            return [program.source.setup]
        if not program.case.inputs and re.match(r"(#.*\n)*paddle.enable_static", program.case.code):
            return []
        if "paddle.disable_static" in respelled:  # Such a release starts in static mode.
            return [f"paddle.disable_static({program.place})"]
        return ['paddle.set_device("gpu")'] if environment.device == "cuda" else []

    def _body(self) -> list[str]:
        expected, interpretation = self.expected, self.expected.interpretation
        if reason := interpretation.unspecified:
            note = f"Any result or exception will do ({reason})."
            return [*self._what_happens(), *comment(note), *_allowing_exceptions(self._whole_run())]
        if expected.invalid_reason:
            note = f"Invalid input should raise an exception ({expected.invalid_reason})."
            verdict = 'raise AssertionError("expected an exception, got a result")'
            return [
                *comment(note),
                *self._what_happens(),
                *_allowing_exceptions(self._whole_run(), [verdict]),
            ]
        check: list[str] = []
        if self.failure.symptom in _WITHOUT_RESULT:
            steps = self._until_it_ends()
        elif self.failure.is_second_order:
            steps, check = self.second_pass.checked(self.release, self.failure, self.shapes_vary)
        elif self.failure.facet is Facet.GRAD:
            steps, check = self._of_gradient()
        else:
            steps, check = self._of_result()
        if interpretation.may_refuse:
            note = f"An exception would do as well ({interpretation.may_refuse})."
            return [*comment(note), *_allowing_exceptions(steps, check)]
        return [*steps, *check]

    def _what_happens(self) -> list[str]:
        observed = self.failure.observed.removesuffix(IN_SECOND_ORDER)
        if self.failure.symptom is Verdict.HANG:
            observed = "hangs."
        elif preamble.ends_quietly(self.failure):
            observed = "ends the process."
        elif self.failure.symptom is Verdict.CRASH:
            observed = f"crashes ({observed.removeprefix('killed: ')})."
        elif self.failure.symptom is Verdict.REJECTS_VALID:
            observed = f"raises {observed}"
        return comment(f"Paddle {self.release} {observed}")

    def _right_answer(self) -> list[str]:
        if self.failure.is_second_order:
            return comment(f"Expected: {self.second_pass.derivatives.described()}")
        if self.failure.facet is Facet.GRAD:
            pairs = zip(self.program.differentiated, self.expected.grads, strict=False)
            grads = [
                f"d{name} = {_described(grad)}" for name, grad in pairs if grad and self.expected.all_finite
            ]
            return comment(f"Expected: {'; '.join(grads)}") if grads else []
        if tests := self.expected.case.random_tests:
            return comment(f"Expected: {tests.description}")
        if self.expected.summary.may_refuse and self.expected.is_all_open:
            return comment("Expected: any elements")
        return comment(f"Expected: {'; '.join(map(_described, self.expected.outputs)) or 'an empty list'}")

    def _until_it_ends(self) -> list[str]:
        """The comment goes before the steps of the stage in which the release fails."""
        notes = [*self._what_happens(), *self._right_answer()]
        if self.failure.is_second_order:
            return [*self.program.code, *notes, *self.second_pass.whole()]
        if self.failure.facet is Facet.GRAD and (targets := self._targets()):
            return [*self.program.code, *notes, *self._backward(targets), *self._reading_of_gradients()]
        return self.program.with_notes(notes, self._whole_run())

    def _whole_run(self) -> list[str]:
        """A corrupted heap may kill only in the backward pass or after it, so a crash goes as far as the case did."""
        if self.failure.is_second_order:
            return [*self.program.code, *self.second_pass.whole()]
        if self.failure.symptom in _WITHOUT_RESULT and (targets := self._targets()):
            return [*self.program.code, *self._backward(targets), *self._reading_of_gradients()]
        if not self.report.is_reading or self.failure.symptom is Verdict.ACCEPTS_INVALID:
            return self._forward()
        # Some calls return a broken tensor, and fail only when it is read.
        outputs = self.program.outputs(self.report)
        return [*self._forward(), *(f"print({self._reading(output)})" for output in outputs)]

    def _reading(self, output: Output) -> str:
        is_known_tensor = output.is_tensor and self.expected.outputs
        return f"{output.source}.numpy()" if is_known_tensor else f"np.array({output.source})"

    def _reading_of_gradients(self) -> list[str]:
        positions = range(len(self.program.differentiated)) if self.report.is_reading else ()
        return [f"print(np.array({self.program.gradient(position)}))" for position in positions]

    def _targets(self) -> Sequence[int]:
        """The outputs that the release sent gradients into. It reports them only once it has come through."""
        if self.report.stage is not Stage.BACKWARD:
            return self.report.targets
        inexact = [position for position, packed in enumerate(self.report.outputs or ()) if packed.is_inexact]
        return self.expected.targets or inexact

    def _forward(self) -> list[str]:
        outputs = self.program.outputs(self.report)
        return [*self.program.code, *self.program.run(listed([output.source for output in outputs]))]

    def _backward(self, targets: Sequence[int], fetched: int | None = None) -> list[str]:
        """A program is run for the gradient at `fetched`, or else for all."""
        outputs = self.program.outputs(self.report)
        packed = [answer.packed for answer in self.expected.outputs] or self.report.outputs or ()
        if max(targets) >= len(outputs):
            targets = [0]
        lines, arrays = self.program.backward(
            [(target, outputs[target], packed[target]) for target in targets]
        )
        if fetched is None and len(self.program.differentiated) == 1:
            fetched = 0
        fetch_list = (
            "[grad for grad in grads if grad is not None]" if fetched is None else f"[grads[{fetched}]]"
        )
        return [*lines, *self.program.run(fetch_list, arrays)]

    def _assertions(self, output: Output, ignore_unit_axes: bool = False) -> Assertions:
        return Assertions(
            self.expected, self.release, output.source, output.is_tensor, ignore_unit_axes, output.is_array
        )

    def _of_result(self) -> tuple[list[str], list[str]]:
        """Returns the steps up to the result, and its check."""
        expected, program, failure = self.expected, self.program, self.failure
        outputs, observed = program.outputs(self.report), self.report.outputs or ()
        if len(observed) != len(expected.outputs):
            return program.code, self._assertions(Output("out")).count(
                len(expected.outputs), failure.observed
            )
        if changed := re.fullmatch(r"the input (\w+) is changed", failure.observed):
            before = input_source(expected.case.inputs[changed[1]])
            return program.code, self._assertions(Output(changed[1])).is_unchanged(before)
        for position, inferred in enumerate(self.report.inferred):
            if failure.observed == f"inferred shape {inferred}":
                check = self._assertions(Output(outputs[position].source))
                # A release may use its right to refuse only when the program runs.
                steps = self._forward() if expected.interpretation.may_refuse else program.code
                return steps, check.inferred_shape(expected.outputs[position], inferred)
        if wrong := wrong_statistic(expected, failure, self.report):
            return program.code, wrong.check(self.release)
        for position, (output, answer, packed) in enumerate(
            zip(outputs, expected.outputs, observed, strict=False)
        ):
            fetched = _fetched(position) if program.builds_program else output
            if check_lines := self._check_output(answer, packed, fetched):
                return self._forward(), check_lines
        raise AssertionError(f"no output shows {failure.observed}")

    def _check_output(self, answer: Answer, packed: Packed, output: Output) -> list[str]:
        """Returns nothing if this output does not have the failure."""
        facet, is_shape = self.failure.facet, self.failure.symptom is Verdict.WRONG_SHAPE
        # Before 2.5, most ops give a vector for a 0-dim result.
        is_lenient = self.shapes_vary or (is_shape and not answer.packed.shape)
        check = self._assertions(output, facet is Facet.RESULT and is_lenient)
        if packed == NONE and answer.packed != NONE:
            return check.is_not_none(answer) if facet is Facet.RESULT else []
        if not same_elements(answer.packed, packed):
            return check.shape(answer, packed) if facet is Facet.RESULT else []
        if facet is Facet.SHAPE:
            return check.shape(answer, packed) if packed.shape != answer.packed.shape else []
        if facet is Facet.DTYPE:
            return check.dtype(answer, packed) if dtype_of(packed) is not dtype_of(answer.packed) else []
        if is_shape or not same_kind(answer.packed, packed):
            return []
        wrong = compare_output(self.expected, answer, packed, self.report.outputs or ()).wrong
        return check.elements(answer, packed, wrong) if wrong.any() else []

    def _of_gradient(self) -> tuple[list[str], list[str]]:
        """Returns the steps up to the gradients, and the check of the wrong one."""
        expected, program = self.expected, self.program
        if lost := sorted(set(expected.promised.targets) - set(self.report.targets)):
            return program.code, self._assertions(program.outputs(self.report)[lost[0]]).passes_gradient()
        names, grads = program.differentiated, self.report.grads or ()
        # The statements that run a program come last, and a gradient that is missing cannot be fetched.
        unfetched = [*program.code, *self._backward(expected.targets)[: -len(program.source.run) or None]]
        if len(grads) != len(names):
            return unfetched, self._assertions(Output("grads")).count(len(names), self.failure.observed)
        position = names.index(self.failure.observed.split()[0].removeprefix("d"))
        answer, packed, gradient = expected.grads[position], grads[position], program.gradient(position)
        assert answer, "only a gradient that the reference has can be wrong"
        if packed is None:
            return unfetched, self._assertions(Output(gradient)).is_not_none(answer)
        check = self._assertions(
            _fetched(0) if program.builds_program else Output(gradient), self.shapes_vary
        )
        lines = check.gradient(
            answer, packed, self.failure.symptom, partial(expected.compare_gradient, answer)
        )
        if not expected.promised.inputs[position] and not program.builds_program:
            lines = [f"if {gradient} is not None:  # No gradient would do as well.", *indented(lines)]
        return [*program.code, *self._backward(expected.targets, position)], lines


def _fetched(position: int) -> Output:
    return Output(f"results[{position}]", is_tensor=False, is_array=True)


def _described(answer: Answer) -> str:
    return (
        shown(answer.packed)
        if answer.packed.data
        else f"an empty tensor of shape {list(answer.packed.shape)}"
    )


def _allowing_exceptions(steps: list[str], afterwards: Sequence[str] = ()) -> list[str]:
    lines = ["try:", *indented(steps), "except Exception as error:", '    print("refused:", error)']
    return [*lines, "else:", *indented(list(afterwards))] if afterwards else lines
