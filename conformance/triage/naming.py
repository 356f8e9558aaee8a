"""The id and the title of a cause. Both come from the op and the trigger, never from a release or its output."""

import hashlib
import re
from functools import cache

from conformance.generate.draw import DOMAINS, Draw
from conformance.generate.traits import OF_SMALL_CASES, most_specific, phrase, traits_of
from conformance.judge.verdicts import Facet, Verdict
from conformance.reference.registry import OPS
from conformance.run.cluster import Suspect

_MAX_ID = 80
_INCIDENTAL = OF_SMALL_CASES | {"gradient", "negative", "ties", "0-dim-result"}
_PREDICATES = {
    Verdict.CRASH: "crashes",
    Verdict.HANG: "hangs",
    Verdict.WRONG_VALUE: "returns wrong values",
    Verdict.WRONG_GRAD: "gives a wrong gradient",
    Verdict.WRONG_SHAPE: "returns a wrong shape",
    Verdict.WRONG_DTYPE: "returns a wrong dtype",
    Verdict.ACCEPTS_INVALID: "raises no error",
    Verdict.REJECTS_VALID: "refuses valid input",
}


def cause_id(suspect: Suspect) -> str:
    if suspect.known:
        return suspect.known.id
    facet = [] if suspect.failure.facet is Facet.RESULT else [suspect.failure.facet]
    words = "-".join([short(suspect.origin.case.op), *facet, *(_named(suspect) or ["ordinary"])])
    words = re.sub(r"[^\w.]+", "-", words)
    digest = hashlib.blake2b(words.encode(), digest_size=3).hexdigest()
    return words if len(words) <= _MAX_ID else f"{words[: _MAX_ID - 7]}-{digest}"


def title(suspect: Suspect) -> str:
    if suspect.known:
        return suspect.known.title
    subject, symptom = short(suspect.origin.case.op), suspect.failure.symptom
    if suspect.failure.facet is Facet.GRAD and symptom is not Verdict.WRONG_GRAD:
        subject = f"the backward pass of {subject}"
    conditions = " and ".join(map(phrase, _named(suspect)))
    return f"{subject} {_PREDICATES[symptom]} {f'when {conditions}' if conditions else 'on ordinary input'}"


def unlike_the_known(suspect: Suspect) -> int:
    """0 for the witness of its known cause, and for a cause that has none."""
    model, case = suspect.known and suspect.known.call, suspect.origin.case
    if not model or model.key == case.key:
        return 0
    return 1 + len((traits_of(model) ^ suspect.trigger) - _INCIDENTAL) + 2 * (model.op != case.op)


def short(op: str) -> str:
    """Its last name, and before that its module if `paddle` itself has another op of that name."""
    *_, module, name = op.split(".")
    return f"{module}.{name}" if module != "paddle" and f"paddle.{name}" in OPS else name.strip("_")


def _named(suspect: Suspect) -> list[str]:
    implied = {"gradient"} if suspect.failure.facet is Facet.GRAD else set()
    return most_specific(suspect.trigger - implied - _always(suspect.origin.case.op))


@cache
def _always(op: str) -> set[str]:
    """What the ordinary call's arguments are, such as an index being a tensor, goes without saying."""
    return {it for it in traits_of(Draw(OPS[op]).call()) if ":" in it} if op in DOMAINS else set()
