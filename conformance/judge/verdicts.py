"""The words in which results are judged. This module is light, since reports and records need it too."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from conformance.worker.protocol import Report

# The reasons for `unsupported` that the gate and `diff` tell apart.
FIRST_ORDER_FAILS = "the case fails in dynamic mode already"
NO_BACKWARD = "no backward pass"
NO_PROCESSOR_SUPPORT = "oneDNN has no bfloat16 on a processor without AVX-512"
# This ends the text of a failure that the first backward pass does not have.
IN_SECOND_ORDER = " (second order)"

_NUMBERS = re.compile(r"(?<![\w=])-?\d[\d.e+-]*(, ?-?\d+)*")
_MAX_SIGNATURE_LENGTH = 200


class Verdict(StrEnum):
    """How one case ended. The most severe comes first, and those before `error` are symptoms."""

    CRASH = "crash"
    HANG = "hang"
    WRONG_VALUE = "wrong-value"
    WRONG_GRAD = "wrong-grad"
    WRONG_SHAPE = "wrong-shape"
    WRONG_DTYPE = "wrong-dtype"
    ACCEPTS_INVALID = "accepts-invalid"
    REJECTS_VALID = "rejects-valid"
    ERROR = "error"
    ABSENT = "absent"
    UNSUPPORTED = "unsupported"
    UNSPECIFIED = "unspecified"
    SKIPPED = "skipped"
    PASS = "pass"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def is_symptom(self) -> bool:
        return self in SYMPTOMS


_RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}
SYMPTOMS = tuple(Verdict)[: Verdict.ERROR.rank]


class Facet(StrEnum):
    """The parts of an answer that are judged apart, so that a fault in one does not hide another."""

    RESULT = "result"  # whether there is one, and its elements
    SHAPE = "shape"  # the right elements, in a shape that differs by dimensions of length 1 or is wrongly inferred
    DTYPE = "dtype"
    GRAD = "grad"

    def relevant(self, traits: frozenset[str]) -> frozenset[str]:
        """The ordinary reduction is over every axis, so its 0-dim result is special only to a shape."""
        return traits if self is Facet.SHAPE else traits - {"0-dim-result"}


class Aspect(StrEnum):
    """The parts of the environment that a result may go with."""

    PROCESSOR = "processor"
    BUILD = "build"  # the wheel for the CPU, or that for GPUs
    NUMPY = "numpy"

    @property
    def phrase(self) -> str:
        return {"processor": "the processor", "build": "the kind of wheel", "numpy": "NumPy's version"}[self]


class WrongKind(StrEnum):
    """What a wrong element is."""

    NAN = "nan"
    INF = "inf"
    FINITE = "finite"  # any finite value, where NaN or an infinity is right
    ZERO = "zero"
    COPY = "copy"  # the value of an input, or of another element of the right answer
    NUMBER = "number"  # any other finite one


class Signature(NamedTuple):
    """A few words that tell one refusal from another, and one unspecified result from another.

    They pass no judgement. An upgrade is compared by them, since what the contract leaves open can still move.
    Results hold a signature as its `str`.
    """

    refusal: str = ""  # the exception, without its numbers
    dtypes: str = ""  # those of an unspecified result
    digest: str = ""  # one hexadecimal digit for its values, unless they are the reference's own

    def __str__(self) -> str:
        return f"{self.dtypes} #{self.digest}" if self.digest else self.refusal or self.dtypes

    @classmethod
    def of_refusal(cls, message: str) -> Self:
        return cls(refusal=_NUMBERS.sub("N", message)[:_MAX_SIGNATURE_LENGTH])

    @classmethod
    def parse(cls, text: str, returned: bool) -> Self:
        """Reads the stored form. `returned` says whether the call gave a result."""
        if not returned:
            return cls(refusal=text)
        dtypes, _, digest = text.partition(" #")
        return cls(dtypes=dtypes, digest=digest)


@dataclass(frozen=True)
class Failure:
    """What is wrong in one facet of an answer."""

    facet: Facet
    symptom: Verdict
    observed: str
    # For each kind of wrong element, the largest error: absolute up to a right value of 1, and relative above.
    errors: Mapping[WrongKind, float] = field(default_factory=dict)
    first_wrong: int = 0  # the position of that element, around which a long tensor is shown
    is_in_chain: bool = False  # whether further steps may have changed the wrong elements

    @property
    def is_second_order(self) -> bool:
        return self.observed.endswith(IN_SECOND_ORDER)


@dataclass(frozen=True)
class Judgement:
    """The verdict on one case on one release, and what it rests on."""

    verdict: Verdict
    failures: tuple[Failure, ...] = ()
    judged: frozenset[Facet] = frozenset()  # the facets that passed or failed, as against those not reached
    note: str = ""
    intermittent: bool = False
    returned: bool = False  # whether the call gave a result, right or wrong
    signature: str = ""  # a `Signature`, in its stored form
    message: str = ""  # that of a refusal, with its numbers
    gradient: bool = False  # whether the backward pass gave every gradient that the reference has
    reason: str = ""  # the excuse that the verdict rests on, if any
    reshaped_gradient: bool = False  # whether a gradient has other axes of length 1, which passes
    # What the release sent back. It is kept only with a failure, whose repro quotes it.
    report: "Report | None" = field(default=None, compare=False, repr=False)

    def failure(self, facet: Facet) -> Failure | None:
        return next((failure for failure in self.failures if failure.facet is facet), None)

    def showing(self, facet: Facet) -> Failure | None:
        """A corrupted heap kills at any stage, so a crash shows in every facet."""
        crashes = (failure for failure in self.failures if failure.symptom is Verdict.CRASH)
        return self.failure(facet) or next(crashes, None)
