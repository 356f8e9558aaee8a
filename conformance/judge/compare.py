"""The verdict on one case: what a release reported, against what the reference expects."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from conformance.generate.case import Call, Input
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
from conformance.judge.expected import Comparison, Expected
from conformance.judge.verdicts import NO_BACKWARD, NO_PROCESSOR_SUPPORT, Facet, Failure, Judgement, Verdict
from conformance.reference.dtypes import DType
from conformance.worker.execute import Packed, Report

_FORWARD = frozenset({Facet.RESULT, Facet.SHAPE, Facet.DTYPE})
_EVERY_FACET = frozenset(Facet)
# All that comes through of oneDNN's exception when it has no kernel for the processor.
_NO_ONEDNN_KERNEL = re.compile(r"std::exception|could not create a primitive descriptor")


class Capabilities(NamedTuple):
    """What a release can do where it runs."""

    dtypes: Collection[str] = tuple(DType)  # those that it can take in and give back
    processor: Collection[str] | None = None  # its features, if they are known


def judge(expected: Expected, report: Report, capabilities: Capabilities | None = None) -> Judgement:
    capabilities = capabilities or Capabilities()
    stage = report.get("stage", "inputs")
    if expected.error or stage == "worker":
        return Judgement(Verdict.ERROR, note=expected.error or report["error"])
    if any(x.dtype not in capabilities.dtypes for x in expected.case.inputs.values()):
        return Judgement(Verdict.UNSUPPORTED, note="the release has no such dtype")
    if "death" in report and stage != "backward":
        return _only(_death(Facet.RESULT, report), returned="outputs" in report)
    if stage == "inputs":  # the op under test was not reached
        return Judgement(Verdict.UNSUPPORTED, note="the release cannot make these inputs")
    if "outputs" not in report:
        return _of_lack(expected, report["error"], capabilities) or _of_refusal(expected, report["error"])
    gradient = _has_gradient(expected, report)
    if expected.reading.unspecified and "death" in report:
        return _only(_death(Facet.GRAD, report), returned=True)
    if reason := expected.reading.unspecified:
        return Judgement(
            Verdict.UNSPECIFIED, judged=_EVERY_FACET, returned=True, gradient=gradient, reason=reason
        )
    if expected.fault:
        accepted = Failure(Facet.RESULT, Verdict.ACCEPTS_INVALID, "returns " + _described(report["outputs"]))
        return _only(accepted, returned=True)
    if len(report["outputs"]) != len(expected.outputs):
        miscounted = Failure(Facet.RESULT, Verdict.WRONG_SHAPE, f"{len(report['outputs'])} results")
        return _only(miscounted, returned=True)
    return _Inspection(expected, report, capabilities).judgement(gradient)


@dataclass
class _Inspection:
    """Goes through a result and its gradients, for a case that has a right answer."""

    expected: Expected
    report: Report
    capabilities: Capabilities
    failures: dict[Facet, Failure] = field(default_factory=dict)
    judged: set[Facet] = field(default_factory=lambda: set(_FORWARD))
    # What the verdict is unless something fails, and why. The weakest one counts.
    shortfalls: list[Judgement] = field(default_factory=list)

    def judgement(self, gradient: bool) -> Judgement:
        self._inspect_outputs()
        if Facet.RESULT in self.failures:
            self.judged.add(Facet.RESULT)
        elif Facet.RESULT in self.judged:
            self._inspect_backward()
        options = [Judgement(failure.symptom) for failure in self.failures.values()] + self.shortfalls
        weakest = min(options, key=lambda option: option.verdict.rank, default=Judgement(Verdict.PASS))
        failures, judged = tuple(self.failures.values()), frozenset(self.judged)
        return replace(weakest, failures=failures, judged=judged, returned=True, gradient=gradient)

    def _inspect_outputs(self) -> None:
        for name in self.report.get("changed", ()):
            if name not in self.expected.changed:
                self._fail(Failure(Facet.RESULT, Verdict.WRONG_VALUE, f"the input {name} is changed"))
        for answer, observed in zip(self.expected.outputs, self.report["outputs"], strict=True):
            if observed != answer.packed or self.expected.has_validator(answer):
                self._inspect_output(answer, observed)
        for failure in _of_inference(self.expected, self.report.get("inferred", [])):
            self._fail(failure)

    def _inspect_output(self, answer: Answer, observed: Packed) -> None:
        shape = f"shape {list(observed[1])}"
        if observed == NONE or not same_elements(answer.packed, observed):
            self._fail(Failure(Facet.RESULT, Verdict.WRONG_SHAPE, "None" if observed == NONE else shape))
            self.judged.discard(
                Facet.SHAPE
            )  # beside other elements, a length of 1 more or less cannot be told
            return
        if observed[1] != answer.packed[1]:
            self._fail(Failure(Facet.SHAPE, Verdict.WRONG_SHAPE, shape))
        if dtype_of(observed) is not dtype_of(answer.packed):
            self._fail(Failure(Facet.DTYPE, Verdict.WRONG_DTYPE, str(dtype_of(observed) or shown(observed))))
        if not same_kind(answer.packed, observed):
            self.judged.discard(Facet.RESULT)  # an integer quotient, say, is not a wrong float one
            return
        comparison = compare_output(self.expected, answer, observed, self.report["outputs"])
        self._weigh(comparison, answer, observed, Facet.RESULT, shown(observed, comparison.wrong))

    def _inspect_backward(self) -> None:
        if "death" in self.report:
            self._fail(_death(Facet.GRAD, self.report))
        elif not self.expected.grads:
            return
        elif "error" in self.report:
            self._inspect_backward_refusal(self.report["error"])
        elif not self.expected.all_finite:
            if "grads" in self.report:  # mathematics has no gradient here, so all but a crash is right
                self.judged.add(Facet.GRAD)
        else:
            self._inspect_gradients()

    def _inspect_backward_refusal(self, message: str) -> None:
        if self.report["stage"] != "backward":
            return
        if _misinferred(self.expected, self.report.get("inferred", [])):
            # We declare the upstream gradient with the inferred shape, which may be the trouble.
            self.shortfalls.append(
                Judgement(Verdict.UNSPECIFIED, reason="gradient of a wrongly inferred shape")
            )
            return
        if lack := _of_lack(self.expected, message, self.capabilities):
            verdict = Verdict.ERROR if lack.verdict is Verdict.ERROR else Verdict.UNSUPPORTED
            note = f"{NO_BACKWARD}: {lack.note}"
            self.shortfalls.append(Judgement(verdict, note=note, reason=lack.reason or NO_BACKWARD))
        elif reason := self.expected.reading.may_refuse:
            self.judged.add(Facet.GRAD)
            self.shortfalls.append(Judgement(Verdict.UNSPECIFIED, note=refusals.gist(message), reason=reason))
        else:
            self._fail(Failure(Facet.GRAD, Verdict.REJECTS_VALID, refusals.gist(message)))

    def _inspect_gradients(self) -> None:
        names = [name for name, x in self.expected.case.inputs.items() if x.grad]
        targets, grads = set(self.report.get("targets", ())), self.report.get("grads", [])
        if not targets.issuperset(self.expected.targets):
            lost = sorted(set(self.expected.promised.targets) - targets)
            which = f"result {lost[0]}" if lost and len(self.expected.outputs) > 1 else "the result"
            self._miss(f"{which} has stop_gradient set" if lost else "")
        elif len(grads) != len(names):  # old static graphs leave out those that they lack
            is_short = len(grads) < sum(self.expected.promised.inputs)
            self._miss(f"only {len(grads)} of {len(names)} gradients" if is_short else "")
        else:
            self.judged.add(Facet.GRAD)
            for position, (answer, observed) in enumerate(zip(self.expected.grads, grads, strict=True)):
                if answer and observed is None:
                    self._miss(
                        f"d{names[position]} is None" if self.expected.promised.inputs[position] else ""
                    )
                elif answer and observed != answer.packed:
                    self._inspect_gradient(f"d{names[position]}", answer, observed)

    def _inspect_gradient(self, name: str, answer: Answer, observed: Packed) -> None:
        if observed == NONE:
            self._fail(Failure(Facet.GRAD, Verdict.WRONG_GRAD, f"{name} is fetched as None"))
        elif not same_elements(answer.packed, observed):
            self._fail(Failure(Facet.GRAD, Verdict.WRONG_GRAD, f"{name} has shape {list(observed[1])}"))
        else:
            comparison = self.expected.compare_gradient(answer, in_shape_of(answer, observed))
            self._weigh(
                comparison, answer, observed, Facet.GRAD, f"{name} = {shown(observed, comparison.wrong)}"
            )
            if dtype_of(observed) is not dtype_of(answer.packed):
                self._fail(Failure(Facet.GRAD, Verdict.WRONG_DTYPE, f"{name} is {dtype_of(observed)}"))

    def _miss(self, promised_gradient: str) -> None:
        """Notes a gradient that is missing. The text is empty for one that the contract does not promise."""
        if promised_gradient:
            self._fail(Failure(Facet.GRAD, Verdict.WRONG_GRAD, promised_gradient))
        elif reason := self.expected.reading.optional_gradient:
            self.shortfalls.append(Judgement(Verdict.PASS, reason=reason))

    def _weigh(
        self, comparison: Comparison, answer: Answer, observed: Packed, facet: Facet, text: str
    ) -> None:
        if comparison.wrong.any():
            symptom = Verdict.WRONG_GRAD if facet is Facet.GRAD else Verdict.WRONG_VALUE
            self._fail(
                Failure(facet, symptom, text, errors_of(self.expected, answer, observed, comparison.wrong))
            )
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
            both = sorted([*first.errors.items(), *failure.errors.items()])  # the larger error comes last
            self.failures[failure.facet] = replace(first, errors=dict(both))


def _only(failure: Failure, returned: bool = False) -> Judgement:
    return Judgement(failure.symptom, (failure,), frozenset({failure.facet}), returned=returned)


def _death(facet: Facet, report: Report) -> Failure:
    when = "" if "stage" in report else " while the inputs were made"
    if report["death"] == "hang":
        return Failure(facet, Verdict.HANG, f"no answer within the time limit{when}")
    return Failure(facet, Verdict.CRASH, f"killed: {report['death']}{when}")


def _described(outputs: list[Packed]) -> str:
    texts = [
        "None" if output == NONE else f"{dtype_of(output) or 'text'} of shape {list(output[1])}"
        for output in outputs[:4]
    ]
    return ", ".join(texts) or "nothing"


def _has_gradient(expected: Expected, report: Report) -> bool:
    grads = report.get("grads", ())
    pairs = zip(expected.grads, grads, strict=False)
    return any(grads) and all(observed or not (answer and answer.values.any()) for answer, observed in pairs)


def _of_lack(expected: Expected, message: str, capabilities: Capabilities) -> Judgement | None:
    """None unless the exception says that the release or the processor lacks something."""
    job, note = expected.case.job, refusals.gist(message)
    lacks_bfloat16 = capabilities.processor is not None and "avx512f" not in capabilities.processor
    if lacks_bfloat16 and _involves_bfloat16(expected) and _NO_ONEDNN_KERNEL.search(message):
        return Judgement(Verdict.UNSUPPORTED, note=NO_PROCESSOR_SUPPORT, reason=NO_PROCESSOR_SUPPORT)
    lack = refusals.lacking(
        message,
        valid_input=not expected.fault,
        in_place=bool(job.copied),
        unknown_dims=job.unknown_dims,
        code=job.code,
    )
    return Judgement(lack, note=note) if lack else None


def _involves_bfloat16(expected: Expected) -> bool:
    dtypes = [x.dtype for x in expected.case.inputs.values()]
    return DType.bfloat16 in dtypes or "bfloat16" in expected.case.job.code


def _of_refusal(expected: Expected, message: str) -> Judgement:
    if reason := expected.reading.unspecified or (None if expected.fault else expected.reading.may_refuse):
        return Judgement(Verdict.UNSPECIFIED, judged=_EVERY_FACET, reason=reason)
    if expected.fault:
        return Judgement(Verdict.PASS, judged=_EVERY_FACET)
    return _only(Failure(Facet.RESULT, Verdict.REJECTS_VALID, refusals.gist(message)))


def _of_inference(expected: Expected, shapes: list[list[int]]) -> Iterator[Failure]:
    for inferred in _misinferred(expected, shapes):
        if not _hinges_on_a_hidden_one(expected):
            yield Failure(Facet.SHAPE, Verdict.WRONG_SHAPE, f"inferred shape {inferred}")


def _misinferred(expected: Expected, shapes: list[list[int]]) -> list[list[int]]:
    return [
        inferred
        for inferred, answer in zip(shapes, expected.outputs, strict=False)
        if len(inferred) != len(answer.packed[1])
        or any(length not in (-1, true) for length, true in zip(inferred, answer.packed[1], strict=True))
    ]


def _hinges_on_a_hidden_one(expected: Expected) -> bool:
    """Whether the answer's rank may depend on an unknown length being 1, which no inference can know."""
    call = expected.case
    if not (isinstance(call, Call) and call.unknown_dims):
        return False
    if any(1 in x.shape[:2] for x in call.inputs.values()):
        return True
    cut = Expected(call.with_inputs(lambda x: Input(x.values[:1, :1]) if x.ndim > 1 else x))
    return any(
        len(a.packed[1]) != len(b.packed[1]) for a, b in zip(cut.outputs, expected.outputs, strict=False)
    )
