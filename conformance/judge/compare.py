"""The verdict on one case: what a release reported, against what the reference expects."""

from collections.abc import Collection, Iterator
from math import prod

import numpy as np

from conformance.generate.case import Call, Input, Values, elements_literal
from conformance.judge import refusals
from conformance.judge.expected import Answer, Expected, dtype_of, widened
from conformance.judge.noise import relative_error
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict
from conformance.reference.dtypes import INEXACT, DType
from conformance.worker.execute import Packed, Report, unpack

_FORWARD = frozenset({Facet.RESULT, Facet.SHAPE, Facet.DTYPE})
_EVERY_FACET = frozenset(Facet)
_SHOWN = 24  # elements of a tensor in a message


def judge(expected: Expected, report: Report, dtypes: Collection[str] = tuple(DType)) -> Judgement:
    """`dtypes` are those that the release can take in and give back."""
    stage = report.get("stage", "inputs")
    if expected.error or stage == "worker":
        return Judgement(Verdict.ERROR, note=expected.error or report["error"])
    if any(x.dtype not in dtypes for x in expected.case.inputs.values()):
        return Judgement(Verdict.UNSUPPORTED, note="the release has no such dtype")
    if stage == "inputs":  # whatever went wrong, the op under test was not reached
        return Judgement(Verdict.UNSUPPORTED, note="the release cannot make these inputs")
    if "death" in report and stage != "backward":
        return _failed([_death(Facet.RESULT, report)], {Facet.RESULT})
    if "outputs" not in report:
        return _of_refusal(expected, report["error"])
    if expected.reading.unspecified:
        deaths = [_death(Facet.GRAD, report)] if "death" in report else []
        return (
            _failed(deaths, {Facet.GRAD}) if deaths else Judgement(Verdict.UNSPECIFIED, judged=_EVERY_FACET)
        )
    if expected.fault:
        accepted = Failure(Facet.RESULT, Verdict.ACCEPTS_INVALID, "returns " + _described(report["outputs"]))
        return _failed([accepted], {Facet.RESULT})
    return _of_result(expected, report)


def shown(packed: Packed) -> str:
    values = widened(packed) if dtype_of(packed) is DType.bfloat16 else unpack(packed)
    if values.size > _SHOWN:
        return elements_literal(values.reshape(-1)[:_SHOWN]).removesuffix("]") + ", ...]"
    return elements_literal(values)


def _failed(failures: list[Failure], judged: Collection[Facet]) -> Judgement:
    first = {failure.facet: failure for failure in reversed(failures)}
    verdict = min((failure.symptom for failure in failures), key=lambda it: it.rank, default=Verdict.PASS)
    return Judgement(verdict, tuple(first.values()), frozenset(judged))


def _death(facet: Facet, report: Report) -> Failure:
    if report["death"] == "hang":
        return Failure(facet, Verdict.HANG, "no answer within the time limit")
    return Failure(facet, Verdict.CRASH, f"killed: {report['death']}")


def _described(outputs: list[Packed]) -> str:
    return ", ".join(f"{dtype_of(it) or 'text'} of shape {list(it[1])}" for it in outputs[:4]) or "nothing"


def _of_refusal(expected: Expected, message: str) -> Judgement:
    if lack := refusals.lacking(message, not expected.fault, bool(expected.case.job.copied)):
        return Judgement(lack, note=refusals.gist(message))
    if expected.reading.unspecified or (expected.reading.may_refuse and not expected.fault):
        return Judgement(Verdict.UNSPECIFIED, judged=_EVERY_FACET)
    if expected.fault:
        return Judgement(Verdict.PASS, judged=_EVERY_FACET)
    if isinstance(expected.case, Call) and expected.case.unknown_dims:
        return Judgement(Verdict.UNSUPPORTED, note="the op needs lengths that are known beforehand")
    return _failed([Failure(Facet.RESULT, Verdict.REJECTS_VALID, refusals.gist(message))], {Facet.RESULT})


def _of_result(expected: Expected, report: Report) -> Judgement:
    outputs: list[Packed] = report["outputs"]
    if len(outputs) != len(expected.outputs):
        return _failed(
            [Failure(Facet.RESULT, Verdict.WRONG_SHAPE, f"{len(outputs)} results")], {Facet.RESULT}
        )
    failures = [
        Failure(Facet.RESULT, Verdict.WRONG_VALUE, f"the input {name} is changed")
        for name in report.get("changed", ())
        if name not in expected.changed
    ]
    judged = set(_FORWARD)
    for answer, observed in zip(expected.outputs, outputs, strict=True):
        if not _same_kind(answer.packed, observed) and _same_elements(answer.packed, observed):
            judged.discard(Facet.RESULT)  # an integer quotient, say, is not a wrong float one
        failures += _differences(expected, answer, observed)
    if any((it.facet, it.symptom) == (Facet.RESULT, Verdict.WRONG_SHAPE) for it in failures):
        judged.discard(Facet.SHAPE)  # beside other elements, a length of 1 more or less cannot be told
    failures += _of_inference(expected, report.get("inferred", []))
    if any(failure.facet is Facet.RESULT for failure in failures):
        judged.add(Facet.RESULT)
    elif Facet.RESULT in judged and (of_gradients := _of_gradients(expected, report)) is not None:
        judged.add(Facet.GRAD)
        failures += of_gradients
    return _failed(failures, judged)


def _of_inference(expected: Expected, shapes: list[list[int]]) -> Iterator[Failure]:
    for inferred, answer in zip(shapes, expected.outputs, strict=False):
        true = answer.packed[1]
        fits = len(inferred) == len(true) and all(n in (-1, m) for n, m in zip(inferred, true, strict=True))
        if not fits and not _hinges_on_a_hidden_one(expected):
            yield Failure(Facet.SHAPE, Verdict.WRONG_SHAPE, f"inferred shape {inferred}")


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


def _same_kind(a: Packed, b: Packed) -> bool:
    return a[0] == b[0] or getattr(dtype_of(a), "kind", None) == getattr(dtype_of(b), "kind", None)


def _same_elements(a: Packed, b: Packed) -> bool:
    """Whether the shapes differ at most by dimensions of length 1."""
    return a[1] == b[1] or (prod(a[1]) > 0 and [n for n in a[1] if n != 1] == [n for n in b[1] if n != 1])


def _differences(expected: Expected, answer: Answer, observed: Packed) -> Iterator[Failure]:
    if observed == answer.packed:
        return
    dtype, shape = dtype_of(observed), observed[1]
    if not _same_elements(answer.packed, observed):
        yield Failure(Facet.RESULT, Verdict.WRONG_SHAPE, f"shape {list(shape)}")
        return
    if shape != answer.packed[1]:
        yield Failure(Facet.SHAPE, Verdict.WRONG_SHAPE, f"shape {list(shape)}")
    if dtype is not dtype_of(answer.packed):
        yield Failure(Facet.DTYPE, Verdict.WRONG_DTYPE, str(dtype or shown(observed)))
    if _same_kind(answer.packed, observed):
        values = widened(observed).reshape(answer.packed[1])
        if _wrong_elements(expected, answer, values, dtype).any():
            yield Failure(Facet.RESULT, Verdict.WRONG_VALUE, shown(observed))


def _wrong_elements(expected: Expected, answer: Answer, values: Values, dtype: DType | None) -> Values:
    if dtype and (right := dtype_of(answer.packed)) and dtype is not right:
        # What one of the two dtypes cannot hold is the fault of the dtype, which is judged apart.
        with np.errstate(all="ignore"):
            held = answer.values.astype(dtype.storage).astype(dtype.wide)
            error = max(map(relative_error, (dtype, right))) if dtype in INEXACT else 0
            alike = np.isclose(values, held, error, 0) if error else values == held
            if error:  # the right dtype may overflow where a wider one does not
                alike |= values.astype(right.storage).astype(right.wide) == answer.values
            values = np.where(alike, answer.values, values)
    wrong = expected.mismatches(answer, values)
    if expected.judges_sign(answer):
        return np.asarray(
            wrong | ((values == 0) & (answer.values == 0) & (np.signbit(values) != np.signbit(answer.values)))
        )
    return wrong


def _of_gradients(expected: Expected, report: Report) -> list[Failure] | None:
    """None if they cannot be judged, since the release has none for this op."""
    if "death" in report:
        return [_death(Facet.GRAD, report)]
    if not expected.grads:
        return None
    if "error" in report:
        if expected.case.job.unknown_dims or any(_of_inference(expected, report.get("inferred", []))):
            return None  # the upstream gradient is declared with the inferred shape, which may be the trouble
        lack = refusals.lacking(report["error"], in_place=bool(expected.case.job.copied))
        if lack or report["stage"] != "backward":
            return None
        refusal = Failure(Facet.GRAD, Verdict.REJECTS_VALID, refusals.gist(report["error"]))
        return [] if expected.reading.may_refuse else [refusal]
    if not set(expected.targets) <= set(report.get("targets", ())):
        return None
    if not expected.all_finite:
        return []  # mathematics has no gradient here, so all but a crash is right
    names = [name for name, x in expected.case.inputs.items() if x.grad]
    if len(report["grads"]) != len(names):  # old static graphs leave out those that they lack
        return None
    failures = []
    for name, answer, observed in zip(names, expected.grads, report["grads"], strict=True):
        if answer is None or observed is None or observed == answer.packed:
            continue  # no gradient at all is a missing feature, which the user gets to see
        if not _same_elements(answer.packed, observed):
            failures.append(Failure(Facet.GRAD, Verdict.WRONG_GRAD, f"d{name} has shape {list(observed[1])}"))
            continue
        values = widened(observed).reshape(answer.packed[1])
        if expected.gradient_mismatches(answer, values).any():
            failures.append(Failure(Facet.GRAD, Verdict.WRONG_GRAD, f"d{name} = {shown(observed)}"))
    return failures
