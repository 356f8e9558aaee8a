"""Has a worker load and run a saved model, and reads how that ended."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from conformance.judge.model_verdicts import ModelResult, ModelVerdict
from conformance.judge.refusals import normalize_message
from conformance.run.client import Worker
from conformance.worker.protocol import HANG, Call, Packed, Report, Stage

_NO_PREDICTOR = "No module named 'paddle.inference'"
_CHANCES_TO_REPEAT = 2


class Attempt(NamedTuple):
    """What a model did with some samples, in one fresh child."""

    outputs: list[Sequence[Packed]]  # for each sample that it finished
    failure: ModelResult | None = None
    fails_to_load: bool = False

    @classmethod
    def of(cls, worker: Worker, call: Call) -> Self:
        outputs: list[Sequence[Packed]] = []
        for report in worker.call(call):
            if report.error or report.death:
                when = "running again" if outputs else "running"
                fails_to_load = report.stage is Stage.INPUTS and not outputs
                return cls(
                    outputs, _failure(report, "loading" if fails_to_load else when, call), fails_to_load
                )
            outputs.append(report.outputs or [])
        return cls(outputs)


def confirmed(run: Callable[[], ModelResult]) -> ModelResult:
    """A crash or a difference counts only if it shows again."""
    result = run()
    if result.verdict not in (ModelVerdict.CRASH, ModelVerdict.DIFFERS):
        return result
    if any(run().verdict is result.verdict for _ in range(_CHANCES_TO_REPEAT)):
        return result
    return ModelResult(ModelVerdict.UNSPECIFIED, f"this did not repeat: {result.detail}")


def _failure(report: Report, when: str, call: Call) -> ModelResult:
    if _NO_PREDICTOR in report.error:
        return ModelResult(ModelVerdict.SKIPPED, "paddle.inference came with 2.0")
    if report.stage is Stage.WORKER:
        return ModelResult(ModelVerdict.ERROR, report.error)
    if report.death == HANG:
        return ModelResult(ModelVerdict.HANG, f"{when}: no end within {call.limits.cpu_seconds:g} s")
    if report.death:
        return ModelResult(ModelVerdict.CRASH, f"{when}: {report.death}")
    return ModelResult(ModelVerdict.REFUSED, f"{when}: {normalize_message(report.error)}")
