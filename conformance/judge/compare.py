"""The verdict on one case: what a release reported, against what the reference expects."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod
from typing import NamedTuple

from conformance.generate.inputs import Input, Values
from conformance.judge import refusals
from conformance.judge.answer import Answer, dtype_of
from conformance.judge.elements import (
    NONE,
    compare_output,
    errors_of,
    in_shape_of,
    same_elements,
    same_kind,
    shown,
)
from conformance.judge.exceptions import judge_lack, judge_refusal, symptom_of_death
from conformance.judge.expected import Comparison, Expected
from conformance.judge.second_derivatives import SecondDerivatives
from conformance.judge.verdicts import (
    FIRST_ORDER_FAILS,
    IN_SECOND_ORDER,
    NO_BACKWARD,
    Facet,
    Failure,
    Judgement,
    Verdict,
)
from conformance.reference.dtypes import DType
from conformance.worker.devices import is_cuda_error, lacks_gpu_memory
from conformance.worker.executors.predictor import NO_PREDICTOR_DTYPE
from conformance.worker.modes import Mode
from conformance.worker.protocol import HANG, Packed, Report, Stage

TOO_SLOW = "out of time, at a size where that need not be a hang"
NOTHING_TO_DIFFERENTIATE = "no finite gradient to differentiate again"

# On more elements, an honest kernel that takes quadratic time outlasts any limit that a run can afford.
_MOST_THAT_HANG = 30_000
_FORWARD = frozenset({Facet.RESULT, Facet.SHAPE, Facet.DTYPE})
_EVERY_FACET = frozenset(Facet)


class Capabilities(NamedTuple):
    """What a release can do where it runs."""

    dtypes: Collection[str] = tuple(DType)  # those that it can take in and give back
    processor: Collection[str] | None = None  # its features, if they are known


def judge(expected: Expected, report: Report, capabilities: Capabilities | None = None) -> Judgement:
    """The same case, report and capabilities always give the same judgement."""
    judgement = _judge(expected, report, capabilities or Capabilities())
    return _of_second_order(judgement) if expected.case.mode is Mode.SECOND_ORDER else judgement


def _of_second_order(judgement: Judgement) -> Judgement:
    """What fails before the second pass is a matter for dynamic mode."""
    if all(failure.is_second_order for failure in judgement.failures):
        return judgement
    note = f"{FIRST_ORDER_FAILS}: {judgement.failures[0].observed}"
    return Judgement(
        Verdict.UNSUPPORTED,
        note=note,
        returned=judgement.returned,
        gradient=judgement.gradient,
        reason=FIRST_ORDER_FAILS,
    )


def _judge(expected: Expected, report: Report, capabilities: Capabilities) -> Judgement:
    if expected.reference_error or report.stage is Stage.WORKER:
        return Judgement(Verdict.ERROR, note=expected.reference_error or report.error)
    if _is_fault_of_the_gpu(expected, report):
        return Judgement(Verdict.ERROR, note=report.error)
    if any(x.dtype not in capabilities.dtypes for x in expected.case.inputs.values()):
        return Judgement(Verdict.UNSUPPORTED, note="the release has no such dtype")
    if expected.case.mode.executor.deploys and not _suits_predictor(expected):
        return Judgement(Verdict.UNSUPPORTED, note=NO_PREDICTOR_DTYPE, reason=NO_PREDICTOR_DTYPE)
    if report.death == HANG and count_elements(expected) > _MOST_THAT_HANG:
        return Judgement(Verdict.UNSPECIFIED, note=TOO_SLOW, reason=TOO_SLOW)
    if report.death and report.stage is not Stage.BACKWARD and not report.reached_second_order:
        return _only(_death(Facet.RESULT, report), returned=report.outputs is not None)
    if report.stage is Stage.INPUTS:  # The op under test was not reached.
        return Judgement(Verdict.UNSUPPORTED, note="the release cannot make these inputs")
    if report.outputs is None and report.fallback:
        return Judgement(Verdict.UNSUPPORTED, note=report.fallback, reason=report.fallback)
    if report.outputs is None:
        if report.is_reading and expected.invalid_reason and not expected.interpretation.unspecified:
            # The exception is no refusal, since the call itself has returned.
            return _only(
                Failure(Facet.RESULT, Verdict.ACCEPTS_INVALID, "returns a tensor that cannot be read")
            )
        return _judge_lack(expected, report.error, capabilities) or _judge_refusal(expected, report.error)
    gradient = _has_gradient(expected, report)
    if expected.interpretation.unspecified and report.death:
        death = _death(Facet.GRAD, report)
        return _only(_in_second_order(death) if report.reached_second_order else death, returned=True)
    if reason := expected.interpretation.unspecified:
        return Judgement(
            Verdict.UNSPECIFIED, judged=_EVERY_FACET, returned=True, gradient=gradient, reason=reason
        )
    if expected.invalid_reason:
        accepted = Failure(Facet.RESULT, Verdict.ACCEPTS_INVALID, "returns " + _described(report.outputs))
        return _only(accepted, returned=True)
    if len(report.outputs) != len(expected.outputs):
        miscounted = Failure(Facet.RESULT, Verdict.WRONG_SHAPE, f"{len(report.outputs)} results")
        return _only(miscounted, returned=True)
    return _Inspection(expected, report, report.outputs, capabilities).judgement(gradient)


def count_elements(expected: Expected) -> int:
    """Counts those of the inputs and of the results."""
    return expected.case.elements + sum(prod(answer.packed.shape) for answer in expected.outputs)


@dataclass
class _Inspection:
    """Goes through a result and its gradients, for a case that has a right answer."""

    expected: Expected
    report: Report
    outputs: Sequence[Packed]
    capabilities: Capabilities
    failures: dict[Facet, Failure] = field(default_factory=dict)
    judged: set[Facet] = field(default_factory=lambda: set(_FORWARD))
    # What the verdict is unless something fails, and why. The weakest one counts.
    shortfalls: list[Judgement] = field(default_factory=list)

    def judgement(self, gradient: bool) -> Judgement:
        if fallback := self.report.fallback:
            self.shortfalls.append(Judgement(Verdict.UNSUPPORTED, note=fallback, reason=fallback))
        self._inspect_outputs()
        if Facet.RESULT in self.failures:
            self.judged.add(Facet.RESULT)
        elif Facet.RESULT in self.judged:
            self._inspect_backward()
            if self.expected.case.mode is Mode.SECOND_ORDER and Facet.GRAD not in self.failures:
                self._inspect_second_order()
        options = [Judgement(failure.symptom) for failure in self.failures.values()] + self.shortfalls
        weakest = min(options, key=lambda option: option.verdict.rank, default=Judgement(Verdict.PASS))
        failures, judged = tuple(self.failures.values()), frozenset(self.judged)
        reshaped = any(
            answer and packed and packed.shape != answer.packed.shape and same_elements(answer.packed, packed)
            for answer, packed in zip(self.expected.grads, self.report.grads or (), strict=False)
        )
        return replace(
            weakest,
            failures=failures,
            judged=judged,
            returned=True,
            gradient=gradient,
            reshaped_gradient=reshaped,
        )

    def _inspect_outputs(self) -> None:
        for name in self.report.changed:
            if name not in self.expected.changed:
                self._fail(Failure(Facet.RESULT, Verdict.WRONG_VALUE, f"the input {name} is changed"))
        for answer, observed in zip(self.expected.outputs, self.outputs, strict=True):
            if observed != answer.packed or self.expected.has_validator(answer):
                self._inspect_output(answer, observed)
        for failure in _inference_failures(self.expected, self.report):
            self._fail(failure)

    def _inspect_output(self, answer: Answer, observed: Packed) -> None:
        shape = f"shape {list(observed.shape)}"
        if observed == NONE or not same_elements(answer.packed, observed):
            self._fail(Failure(Facet.RESULT, Verdict.WRONG_SHAPE, "None" if observed == NONE else shape))
            self.judged.discard(Facet.SHAPE)  # With other elements, a unit axis more or less cannot be told.
            return
        if observed.shape != answer.packed.shape:
            self._fail(Failure(Facet.SHAPE, Verdict.WRONG_SHAPE, shape))
        if dtype_of(observed) is not dtype_of(answer.packed):
            self._fail(Failure(Facet.DTYPE, Verdict.WRONG_DTYPE, str(dtype_of(observed) or shown(observed))))
        if not same_kind(answer.packed, observed):
            self.judged.discard(Facet.RESULT)  # An integer quotient, say, is not a wrong float one.
            return
        comparison = compare_output(self.expected, answer, observed, self.outputs)
        self._record_comparison(comparison, answer, observed, Facet.RESULT)

    def _inspect_backward(self) -> None:
        is_through = self.report.reached_second_order
        if self.report.death and not is_through:
            self._fail(_death(Facet.GRAD, self.report))
        elif not self.expected.grads or self.expected.case.mode.executor.deploys:
            return
        elif self.report.error and not is_through:
            self._inspect_backward_refusal(self.report.error)
        elif not self.expected.all_finite:
            if self.report.grads is not None:  # Mathematics has no gradient here, so only a crash is wrong.
                self.judged.add(Facet.GRAD)
        else:
            self._inspect_gradients()

    def _inspect_backward_refusal(self, message: str) -> None:
        if self.report.stage not in (Stage.BACKWARD, Stage.SECOND_ORDER):
            return
        if _misinferred_shapes(self.expected, self.report):
            # The upstream gradient is declared with the inferred shape, which may be the trouble.
            self.shortfalls.append(
                Judgement(Verdict.UNSPECIFIED, reason="gradient of a wrongly inferred shape")
            )
            return
        if lack := _judge_lack(self.expected, message, self.capabilities):
            verdict = Verdict.ERROR if lack.verdict is Verdict.ERROR else Verdict.UNSUPPORTED
            note = f"{NO_BACKWARD}: {lack.note}"
            self.shortfalls.append(Judgement(verdict, note=note, reason=lack.reason or NO_BACKWARD))
        elif reason := self.expected.interpretation.may_refuse:
            self.judged.add(Facet.GRAD)
            self.shortfalls.append(
                Judgement(Verdict.UNSPECIFIED, note=refusals.normalize_message(message), reason=reason)
            )
        else:
            self._fail(Failure(Facet.GRAD, Verdict.REJECTS_VALID, refusals.normalize_message(message)))

    def _inspect_gradients(self) -> None:
        names = [name for name, x in self.expected.case.inputs.items() if x.grad]
        targets, grads = set(self.report.targets), self.report.grads or ()
        if not targets.issuperset(self.expected.targets):
            lost = sorted(set(self.expected.promised.targets) - targets)
            which = f"result {lost[0]}" if lost and len(self.expected.outputs) > 1 else "the result"
            self._record_missing(f"{which} has stop_gradient set" if lost else "")
        elif len(grads) != len(names):  # Old static graphs leave out those that they lack.
            is_short = len(grads) < sum(self.expected.promised.inputs)
            self._record_missing(f"only {len(grads)} of {len(names)} gradients" if is_short else "")
        else:
            self.judged.add(Facet.GRAD)
            for position, (answer, observed) in enumerate(zip(self.expected.grads, grads, strict=True)):
                if answer and self._is_left_out(position, observed):
                    self._record_missing(
                        f"d{names[position]} is None" if self.expected.promised.inputs[position] else ""
                    )
                elif answer and observed and observed != answer.packed:
                    compare = partial(self.expected.compare_gradient, answer)
                    self._inspect_gradient(f"d{names[position]}", answer, observed, compare)

    def _is_left_out(self, position: int, observed: Packed | None) -> bool:
        """A converted function gives zeros for a gradient that its ops do not compute."""
        if observed is None:
            return True
        expected = self.expected
        may_be = expected.case.mode.executor.converts and expected.interpretation.optional_gradient
        return bool(may_be) and not any(observed.data) and not expected.promised.inputs[position]

    def _inspect_second_order(self) -> None:
        """The first order is right, so the facet is judged only as far as the second is."""
        report = self.report
        self.judged -= {Facet.GRAD, *self.failures}
        self.failures.clear()  # Unit axes or the dtype of the result do not stand in the way.
        if report.death:
            self._fail(_death(Facet.GRAD, report))
        elif report.error and report.reached_second_order:
            self._inspect_backward_refusal(report.error)
        elif report.second_grads is None or not (self.expected.grads and self.expected.all_finite):
            self.shortfalls.append(Judgement(Verdict.UNSPECIFIED, reason=NOTHING_TO_DIFFERENTIATE))
        else:
            self._inspect_second_derivatives(SecondDerivatives(self.expected, report))
        if failure := self.failures.get(Facet.GRAD):
            self.failures[Facet.GRAD] = _in_second_order(failure)

    def _inspect_second_derivatives(self, second: SecondDerivatives) -> None:
        self.judged.add(Facet.GRAD)
        if second.unspecified:
            self.shortfalls.append(Judgement(Verdict.UNSPECIFIED, reason=second.unspecified))
        # One that is missing comes first, since others may lack its term.
        for derivative in sorted(second.derivatives, key=lambda derivative: derivative.observed is not None):
            answer, observed = derivative.answer, derivative.observed
            if observed is not None:
                self._inspect_gradient(
                    derivative.label, answer, observed, partial(second.compare, derivative)
                )
            elif (comparison := second.compare_with_zeros(derivative)).wrong.any():
                self._fail(Failure(Facet.GRAD, Verdict.WRONG_GRAD, f"{derivative.label} is None"))
            else:
                self._record_comparison(comparison, answer, NONE, Facet.GRAD)

    def _inspect_gradient(
        self, name: str, answer: Answer, observed: Packed, compare: Callable[[Values], Comparison]
    ) -> None:
        if observed == NONE:
            self._fail(Failure(Facet.GRAD, Verdict.WRONG_GRAD, f"{name} is fetched as None"))
        elif not same_elements(answer.packed, observed):
            self._fail(Failure(Facet.GRAD, Verdict.WRONG_GRAD, f"{name} has shape {list(observed.shape)}"))
        else:
            comparison = compare(in_shape_of(answer, observed))
            self._record_comparison(comparison, answer, observed, Facet.GRAD, f"{name} = ")
            if dtype_of(observed) is not dtype_of(answer.packed):
                self._fail(Failure(Facet.GRAD, Verdict.WRONG_DTYPE, f"{name} is {dtype_of(observed)}"))

    def _record_missing(self, promised_gradient: str) -> None:
        """Notes a gradient that is missing. The text is empty for one that the contract does not promise."""
        if promised_gradient:
            self._fail(Failure(Facet.GRAD, Verdict.WRONG_GRAD, promised_gradient))
        elif reason := self.expected.interpretation.optional_gradient:
            self.shortfalls.append(Judgement(Verdict.PASS, reason=reason))

    def _record_comparison(
        self, comparison: Comparison, answer: Answer, observed: Packed, facet: Facet, label: str = ""
    ) -> None:
        if comparison.wrong.any():
            symptom = Verdict.WRONG_GRAD if facet is Facet.GRAD else Verdict.WRONG_VALUE
            first_wrong = int(comparison.wrong.argmax())
            errors = errors_of(self.expected, answer, observed, comparison.wrong)
            text = label + shown(observed, first_wrong)
            self._fail(Failure(facet, symptom, text, errors, first_wrong, self.expected.case.is_chain))
        elif comparison.excuse:
            verdict = Verdict.PASS if comparison.proven else Verdict.UNSPECIFIED
            self.shortfalls.append(Judgement(verdict, reason=comparison.excuse))

    def _fail(self, failure: Failure) -> None:
        """A facet keeps its first failure, unless that is only a dtype. The errors of all its tensors count."""
        self.judged.add(failure.facet)
        first = self.failures.get(failure.facet)
        if first is None or (first.symptom is Verdict.WRONG_DTYPE and failure.symptom is not first.symptom):
            self.failures[failure.facet] = failure
        elif first.errors:
            both = sorted([*first.errors.items(), *failure.errors.items()])  # The larger error comes last.
            self.failures[failure.facet] = replace(first, errors=dict(both))


def _only(failure: Failure, returned: bool = False) -> Judgement:
    return Judgement(failure.symptom, (failure,), frozenset({failure.facet}), returned=returned)


def _is_fault_of_the_gpu(expected: Expected, report: Report) -> bool:
    """A lost context or a full card says nothing about the op. Invalid input may ask for any amount of memory."""
    if report.stage is Stage.INPUTS:
        return is_cuda_error(report.error)
    return lacks_gpu_memory(report.error) and expected.is_specified


def _in_second_order(failure: Failure) -> Failure:
    return replace(failure, observed=failure.observed + IN_SECOND_ORDER)


def _death(facet: Facet, report: Report) -> Failure:
    when = " while the inputs were made" if report.stage is Stage.INPUTS else ""
    if symptom_of_death(report.death) is Verdict.HANG:
        return Failure(facet, Verdict.HANG, f"no answer within the time limit{when}")
    return Failure(facet, Verdict.CRASH, f"killed: {report.death}{when}")


def _described(outputs: Sequence[Packed]) -> str:
    texts = [
        "None" if output == NONE else f"{dtype_of(output) or 'text'} of shape {list(output.shape)}"
        for output in outputs[:4]
    ]
    return ", ".join(texts) or "nothing"


def _has_gradient(expected: Expected, report: Report) -> bool:
    """Whether the backward pass gave every gradient that is not all zero, and a second one came through."""
    grads = () if report.stage is Stage.SECOND_ORDER else report.grads or ()
    pairs = zip(expected.grads, grads, strict=False)
    return any(grads) and all(observed or not (answer and answer.values.any()) for answer, observed in pairs)


def _judge_lack(expected: Expected, message: str, capabilities: Capabilities) -> Judgement | None:
    case = expected.case
    return judge_lack(
        message,
        valid_input=not expected.invalid_reason,
        uses_bfloat16=_involves_bfloat16(expected),
        processor=capabilities.processor,
        in_place=case.writes_in_place,
        unknown_dims=case.has_unknown_dims,
        code=case.code,
    )


def _suits_predictor(expected: Expected) -> bool:
    tensors = [*(feed.values for feed in expected.case.job.feeds), *(out.packed for out in expected.outputs)]
    return all(packed.suits_predictor for packed in tensors)


def _involves_bfloat16(expected: Expected) -> bool:
    dtypes = [x.dtype for x in expected.case.inputs.values()]
    return DType.bfloat16 in dtypes or "bfloat16" in expected.case.code


def _judge_refusal(expected: Expected, message: str) -> Judgement:
    return judge_refusal(
        message,
        valid_input=not expected.invalid_reason,
        unspecified=expected.interpretation.unspecified,
        may_refuse=expected.interpretation.may_refuse,
    )


def _inference_failures(expected: Expected, report: Report) -> Iterator[Failure]:
    for inferred in _misinferred_shapes(expected, report):
        if not _rank_depends_on_unknown_length(expected):
            yield Failure(Facet.SHAPE, Verdict.WRONG_SHAPE, f"inferred shape {inferred}")


def _misinferred_shapes(expected: Expected, report: Report) -> list[Sequence[int]]:
    return [
        inferred
        for inferred, answer in zip(report.inferred, expected.outputs, strict=False)
        if len(inferred) != len(answer.packed.shape)
        or any(told not in (-1, length) for told, length in zip(inferred, answer.packed.shape, strict=True))
    ]


def _rank_depends_on_unknown_length(expected: Expected) -> bool:
    """Whether the answer's rank may depend on an unknown length being 1, which no inference can know."""
    case = expected.case
    if not case.has_unknown_dims:
        return False
    if any(x.unknown_dims and 1 in x.shape[:2] for x in case.inputs.values()):
        return True
    cut = Expected(case.with_inputs(lambda x: Input(x.values[:1, :1]) if -1 in x.declared_shape else x))
    pairs = zip(cut.outputs, expected.outputs, strict=False)
    return any(len(small.packed.shape) != len(answer.packed.shape) for small, answer in pairs)
