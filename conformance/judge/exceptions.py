"""The verdict where a release raised an exception or died, in a call or in a script."""

import re
from collections.abc import Collection

from conformance.judge import refusals
from conformance.judge.verdicts import NO_PROCESSOR_SUPPORT, Facet, Failure, Judgement, Verdict
from conformance.worker.protocol import HANG

# All that comes through of oneDNN's exception when it has no kernel for the processor.
_NO_ONEDNN_KERNEL = re.compile(r"std::exception|could not create a primitive descriptor")


def symptom_of_death(cause: str) -> Verdict:
    """`cause` is `HANG`, the name of a signal, or an exit status."""
    return Verdict.HANG if cause == HANG else Verdict.CRASH


def judge_lack(
    message: str,
    *,
    valid_input: bool,
    uses_bfloat16: bool,
    processor: Collection[str] | None,
    in_place: bool = False,
    unknown_dims: bool = False,
    code: str | None = None,
) -> Judgement | None:
    """Returns None unless the exception says that the release or the processor lacks something."""
    lacks_bfloat16 = processor is not None and "avx512f" not in processor
    if lacks_bfloat16 and uses_bfloat16 and _NO_ONEDNN_KERNEL.search(message):
        return Judgement(Verdict.UNSUPPORTED, note=NO_PROCESSOR_SUPPORT, reason=NO_PROCESSOR_SUPPORT)
    lack = refusals.classify_exception(message, valid_input, in_place, unknown_dims, code)
    return Judgement(lack, note=refusals.normalize_message(message)) if lack else None


def judge_refusal(
    message: str, *, valid_input: bool, unspecified: str | None = None, may_refuse: str | None = None
) -> Judgement:
    """Judges an exception that no lack explains. The last two are the contract's reasons to allow one."""
    if reason := unspecified or (may_refuse if valid_input else None):
        return Judgement(Verdict.UNSPECIFIED, judged=frozenset(Facet), reason=reason)
    if not valid_input:
        return Judgement(Verdict.PASS, judged=frozenset(Facet))
    failure = Failure(Facet.RESULT, Verdict.REJECTS_VALID, refusals.normalize_message(message))
    return Judgement(failure.symptom, (failure,), frozenset({failure.facet}))
