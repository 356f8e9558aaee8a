"""Joins the suspects of all ops and releases into findings, one for each cause."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from conformance.generate.case import Case
from conformance.generate.draw import DOMAINS, Draw
from conformance.generate.simplify import size
from conformance.generate.traits import OF_SMALL_CASES, most_specific, phrase, traits_of
from conformance.judge.causes import Suspect
from conformance.judge.known import explaining
from conformance.judge.verdicts import Facet, Judgement, Verdict
from conformance.reference.registry import OPS

Trials = Mapping[tuple[str, str], Judgement]  # by a case's key and a release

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


@dataclass(frozen=True)
class Group:
    """One cause, the releases that have it, and a witness that fails on each of them."""

    id: str
    witness: Suspect
    suspects: Mapping[str, Sequence[Suspect]]  # by affected release
    is_first: bool = True

    @property
    def case(self) -> Case:
        return self.witness.case

    @property
    def facet(self) -> Facet:
        return self.witness.failure.facet

    def title(self, symptom: Verdict) -> str:
        if self.witness.known:
            further = "" if self.is_first else f" (a further case, in {_short(self.case.op)})"
            return self.witness.known.title + further
        subject = _short(self.case.op)
        if self.facet is Facet.GRAD and symptom is not Verdict.WRONG_GRAD:
            subject = f"the backward pass of {subject}"
        conditions = " and ".join(map(phrase, _named(self.witness)))
        return (
            f"{subject} {_PREDICATES[symptom]} {f'when {conditions}' if conditions else 'on ordinary input'}"
        )


def cause_id(suspect: Suspect) -> str:
    if suspect.known:
        return suspect.known.id
    facet = [] if suspect.failure.facet is Facet.RESULT else [suspect.failure.facet]
    words = re.sub(
        r"[^\w.]+", "-", "-".join([_short(suspect.case.op), *facet, *(_named(suspect) or ["ordinary"])])
    )
    digest = hashlib.blake2b(words.encode(), digest_size=3).hexdigest()
    return words if len(words) <= _MAX_ID else f"{words[: _MAX_ID - 7]}-{digest}"


def group(
    suspects: Mapping[str, Sequence[Suspect]], trials: Trials, witnessed: Collection[str]
) -> list[Group]:
    """`suspects` are by release, in order. `witnessed` are the ops whose known witnesses were run."""
    by_cause: dict[str, dict[str, list[Suspect]]] = defaultdict(lambda: defaultdict(list))
    for release, own in suspects.items():
        for suspect in own:
            by_cause[cause_id(suspect)][release].append(suspect)
    return [
        it for name, holders in sorted(by_cause.items()) for it in _covered(name, holders, trials, witnessed)
    ]


def _covered(
    name: str, holders: dict[str, list[Suspect]], trials: Trials, witnessed: Collection[str]
) -> Iterator[Group]:
    """One group, unless the first witness leaves out a release that has the cause.

    A known cause's title speaks of its own witness, so the candidate most like that one goes first, even if
    another fails on more releases.
    """
    candidates = [suspect for own in holders.values() for suspect in own]
    # If its own witness ran and failed nowhere, the cause that the title speaks of is on none of these releases.
    model = candidates[0].known and candidates[0].known.call
    is_first = not (model and model.op in witnessed) or any(_unlike_the_known(it) == 0 for it in candidates)

    def fails_on(suspect: Suspect) -> list[str]:
        return [it for it in holders if _shows(suspect, trials[suspect.case.key, it])]

    def merit(suspect: Suspect) -> tuple[object, ...]:
        shown = [trials[suspect.case.key, it] for it in fails_on(suspect)]
        flaky = sum(it.intermittent for it in shown)
        unlike = _unlike_the_known(suspect) if is_first else 0
        return (
            not shown,
            unlike,
            -len(shown),
            flaky,
            len(suspect.trigger),
            size(suspect.case),
            suspect.case.key,
        )

    while holders and (affected := fails_on(witness := min(candidates, key=merit))):
        suspects = {release: holders.pop(release) for release in affected}
        yield Group(name if is_first else f"{name}.{witness.case.key[:4]}", witness, suspects, is_first)
        is_first = False


def _unlike_the_known(suspect: Suspect) -> int:
    model = suspect.known and suspect.known.call
    if not model or model.key == suspect.case.key:
        return 0
    return 1 + len((traits_of(model) ^ suspect.trigger) - _INCIDENTAL) + 2 * (model.op != suspect.case.op)


def _shows(suspect: Suspect, judgement: Judgement) -> bool:
    """The witness of a known cause must fail in a way that the cause explains."""
    failure = judgement.failure(suspect.failure.facet)
    if failure and suspect.known:
        return explaining([suspect.known], suspect.case.op, failure, suspect.trigger) is not None
    return failure is not None


def _named(suspect: Suspect) -> list[str]:
    implied = {"gradient"} if suspect.failure.facet is Facet.GRAD else set()
    return most_specific(suspect.trigger - implied - _always(suspect.case.op))


@cache
def _always(op: str) -> set[str]:
    """What the ordinary call's arguments are, such as an index being a tensor, goes without saying."""
    return {it for it in traits_of(Draw(OPS[op]).call()) if ":" in it} if op in DOMAINS else set()


def _short(op: str) -> str:
    return op.rpartition(".")[2].strip("_")
