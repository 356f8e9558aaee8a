"""How every case of one op ended on every release, at one character for each."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, model_validator

from conformance.errors import ConformanceError
from conformance.judge.verdicts import Facet, Verdict

KEY_LENGTH = 8
_FIRST_MARK = ord("0")

Status = Literal["affected", "unaffected", "absent", "masked"]


class Blame(NamedTuple):
    facet: Facet
    symptom: Verdict
    cause: str


class Outcome(BaseModel):
    """One way in which cases ended."""

    model_config = ConfigDict(frozen=True)

    verdict: Verdict
    returned: bool = False  # whether the call gave a result, right or wrong
    # The gist of a refusal; or the dtype of an unspecified result, and a digest if it is unusual.
    said: str = ""
    # Whether the backward pass gave every gradient that the reference has. Version 0.1.0 did not record it.
    gradient: bool | None = None
    reason: str = ""  # the excuse that the verdict rests on, if any
    judged: tuple[Facet, ...] = ()
    blames: tuple[Blame, ...] = ()

    def blame(self, facet: Facet) -> Blame | None:
        return next((it for it in self.blames if it.facet is facet), None)

    def showing(self, facet: Facet, cause: str) -> Blame | None:
        """A corrupted heap kills at any stage, so a crash shows its cause in every facet."""
        own = (it for it in self.blames if it.cause == cause)
        return next((it for it in own if it.facet is facet or it.symptom is Verdict.CRASH), None)

    def status(self, facet: Facet, cause: str) -> Status:
        """What this outcome of a cause's witness says about the cause."""
        if self.showing(facet, cause):
            return "affected"
        if self.blame(facet):
            return "masked"
        if facet in self.judged:
            return "unaffected"
        no_gradient = facet is Facet.GRAD and self.returned and not self.verdict.is_symptom
        return "absent" if no_gradient or self.verdict in (Verdict.ABSENT, Verdict.UNSUPPORTED) else "masked"


NOT_RUN = Outcome(verdict=Verdict.ERROR)


class ResultMatrix(BaseModel):
    keys: str  # KEY_LENGTH hexadecimal digits for each case
    fixed: int  # how many cases, at the front, are the same for every seed and every set of case files
    outcomes: list[Outcome] = []
    # By release: for each case, "0" for the first outcome, "1" for the next, ...
    results: dict[str, str] = {}
    examples: dict[int, str] = {}  # the text of some cases, by position
    exercised: dict[str, list[str]] = {}  # by spelling: the releases on which it returned a judged result

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        marks = dict.fromkeys(range(_FIRST_MARK, _FIRST_MARK + len(self.outcomes)))
        if any(len(it) != self.size or it.translate(marks) for it in self.results.values()):
            raise ValueError("a release does not have one outcome for each case")
        return self

    @property
    def size(self) -> int:
        return len(self.keys) // KEY_LENGTH

    def case_keys(self) -> list[str]:
        return [self.keys[at : at + KEY_LENGTH] for at in range(0, len(self.keys), KEY_LENGTH)]

    def outcome(self, mark: str) -> Outcome:
        return self.outcomes[ord(mark) - _FIRST_MARK]

    def at(self, release: str, position: int) -> Outcome:
        return self.outcome(self.results[release][position]) if release in self.results else NOT_RUN

    def of(self, release: str) -> list[Outcome]:
        """Case by case."""
        return (
            [*map(self.outcome, self.results[release])] if release in self.results else [NOT_RUN] * self.size
        )

    def tally(self, release: str) -> list[tuple[Outcome, int]]:
        if release not in self.results:
            return [(NOT_RUN, self.size)]
        return [(self.outcome(mark), count) for mark, count in Counter(self.results[release]).items()]

    def verdicts(self, release: str) -> Counter[Verdict]:
        counts: Counter[Verdict] = Counter()
        for outcome, count in self.tally(release):
            counts[outcome.verdict] += count
        return counts

    def excuses(self, release: str) -> Counter[str]:
        counts: Counter[str] = Counter()
        for outcome, count in self.tally(release):
            if outcome.reason:
                counts[outcome.reason] += count
        return counts

    def marks(self, outcomes: Sequence[Outcome]) -> str:
        """Their characters. Those that are new join the table."""
        table = {outcome: at for at, outcome in enumerate(self.outcomes)}
        distinct = {id(it): it for it in outcomes}  # few objects, each slow to hash
        marks = {key: chr(_FIRST_MARK + table.setdefault(it, len(table))) for key, it in distinct.items()}
        self.outcomes = list(table)
        return "".join(marks[id(it)] for it in outcomes)

    def absorb(self, other: "ResultMatrix") -> None:
        """Takes in the same cases on other releases."""
        if other.keys != self.keys:
            raise ConformanceError("they hold different cases, so their case files or their NumPy differ")
        renamed = dict(enumerate(self.marks(other.outcomes), _FIRST_MARK))
        self.results |= {release: it.translate(renamed) for release, it in other.results.items()}
        self.examples = other.examples | self.examples
        for api, releases in other.exercised.items():
            self.exercised[api] = [*self.exercised.get(api, []), *releases]
