"""The id and the title of an untriaged cause. Both come from the op and the trigger, never from a release."""

import hashlib
import re
from functools import cache

from conformance.generate.draw import CLASS_DOMAINS, DOMAINS, Draw
from conformance.generate.programs.program import TOPICS
from conformance.generate.traits import most_specific, phrase, traits_of
from conformance.judge.verdicts import Facet, Verdict
from conformance.reference.classes import CLASSES
from conformance.reference.registry import OPS, short_name

_MAX_ID = 80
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


def cause_id(op: str, facet: Facet, trigger: frozenset[str]) -> str:
    words = ["program" if op in TOPICS else short_name(op)]
    if facet is not Facet.RESULT:
        words.append(facet)
    words += _traits_to_name(op, facet, trigger) or ["ordinary"]
    name = re.sub(r"[^\w.]+", "-", "-".join(words))
    if len(name) <= _MAX_ID:
        return name
    digest = hashlib.blake2b(name.encode(), digest_size=3).hexdigest()
    return f"{name[: _MAX_ID - 7]}-{digest}"


def title(op: str, facet: Facet, symptom: Verdict, trigger: frozenset[str]) -> str:
    subject = "a program" if op in TOPICS else short_name(op)
    if facet is Facet.GRAD and symptom is not Verdict.WRONG_GRAD:
        subject = f"the backward pass of {subject}"
    conditions = " and ".join(map(phrase, _traits_to_name(op, facet, trigger)))
    circumstance = f"when {conditions}" if conditions else "on ordinary input"
    return f"{subject} {_PREDICATES[symptom]} {circumstance}"


def _traits_to_name(op: str, facet: Facet, trigger: frozenset[str]) -> list[str]:
    implied = {"random", "gradient"} if facet is Facet.GRAD else {"random"}
    return most_specific(trigger - implied - _ordinary_traits(op))


@cache
def _ordinary_traits(op: str) -> set[str]:
    """What the ordinary call's arguments are, such as an index being a tensor, goes without saying.

    So does all that the ordinary use of a class has, such as the steps of an optimizer.
    """
    if op in CLASS_DOMAINS:
        return traits_of(Draw(CLASSES[op]).object_case()) - {"gradient"}
    if op not in DOMAINS:
        return set()
    return {trait for trait in traits_of(Draw(OPS[op]).call()) if ":" in trait}
