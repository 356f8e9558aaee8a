"""How every case of one op ended on every release, at one character for each."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, model_validator

from conformance.errors import ConformanceError
from conformance.judge.verdicts import Facet, Judgement, Signature, Verdict

KEY_LENGTH = 8
_FIRST_MARK = ord("0")

Status = Literal["affected", "unaffected", "absent", "masked"]


class Blame(NamedTuple):
    """A failure in one facet, and the cause that triage puts it down to."""

    facet: Facet
    symptom: Verdict
    cause: str  # empty in raw results


class Outcome(BaseModel, defer_build=True):
    """One way in which cases ended."""

    model_config = ConfigDict(frozen=True)

    verdict: Verdict
    returned: bool = False  # whether the call gave a result, right or wrong
    # The normalised message of a refusal; or the dtype of an unspecified result, and a digest if it is unusual.
    said: str = ""
    # Whether the backward pass gave every gradient that the reference has. Version 0.1.0 did not record it.
    gradient: bool | None = None
    reason: str = ""  # the excuse that the verdict rests on, if any
    judged: tuple[Facet, ...] = ()
    blames: tuple[Blame, ...] = ()

    def blame(self, facet: Facet) -> Blame | None:
        return next((blame for blame in self.blames if blame.facet is facet), None)

    def showing(self, facet: Facet, cause: str) -> Blame | None:
        """A corrupted heap kills at any stage, so a crash shows its cause in every facet."""
        of_cause = (blame for blame in self.blames if blame.cause == cause)
        return next(
            (blame for blame in of_cause if blame.facet is facet or blame.symptom is Verdict.CRASH), None
        )

    def status(self, facet: Facet, cause: str) -> Status:
        """Returns what this outcome of a cause's witness says about the cause."""
        if self.showing(facet, cause):
            return "affected"
        if self.blame(facet):
            return "masked"
        if facet in self.judged:
            return "unaffected"
        no_gradient = facet is Facet.GRAD and self.returned and not self.verdict.is_symptom
        return "absent" if no_gradient or self.verdict in (Verdict.ABSENT, Verdict.UNSUPPORTED) else "masked"

    def with_causes(self, causes: Mapping[Facet, str]) -> Self:
        blames = tuple(blame._replace(cause=causes.get(blame.facet, blame.cause)) for blame in self.blames)
        return self.model_copy(update={"blames": blames})


NOT_RUN = Outcome(verdict=Verdict.ERROR)


class ResultMatrix(BaseModel, defer_build=True):
    """The outcome of each case of one op on each release.

    An op has hundreds of cases and few distinct outcomes. So the outcomes are listed once, and a release's
    results are a string with one character, called a mark, for each case.
    """

    keys: str  # KEY_LENGTH hexadecimal digits for each case
    fixed: int  # how many cases, at the front, are the same for every seed and every set of case files
    fixed_by_mode: dict[str, int] = {}  # how many of those each mode has, in their order; not in format 1
    outcomes: list[Outcome] = []
    # By release: for each case, "0" for the first outcome, "1" for the next, ...
    results: dict[str, str] = {}
    examples: dict[int, str] = {}  # the text of some cases, by position
    # For the examples: the messages of their refusals, where an outcome's `said` lacks their numbers or their end.
    messages: dict[int, list[str]] = {}
    exercised: dict[str, list[str]] = {}  # by spelling: the releases on which it returned a judged result

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        without_valid_marks = dict.fromkeys(range(_FIRST_MARK, _FIRST_MARK + len(self.outcomes)))
        for marks in self.results.values():
            if len(marks) != self.size or marks.translate(without_valid_marks):
                raise ValueError("a release does not have one outcome for each case")
        return self

    @property
    def size(self) -> int:
        return len(self.keys) // KEY_LENGTH

    def case_key(self, position: int) -> str:
        return self.keys[position * KEY_LENGTH : (position + 1) * KEY_LENGTH]

    def case_keys(self) -> list[str]:
        return [self.case_key(position) for position in range(self.size)]

    def outcome(self, mark: str) -> Outcome:
        return self.outcomes[ord(mark) - _FIRST_MARK]

    def add_messages(self, position: int, judgements: Iterable[Judgement]) -> None:
        """A refusal that is a symptom needs none, since its finding has the message."""
        whole = {
            judgement.message
            for judgement in judgements
            if judgement.message not in ("", judgement.signature) and not judgement.failures
        }
        if whole:
            self.messages[position] = sorted(whole)

    def example_order(self, position: int) -> tuple[bool, int]:
        """An example that has its message goes before the others."""
        return position not in self.messages, position

    def whole_message(self, position: int, outcome: Outcome) -> str:
        """The message of a case's refusal, with its numbers if the run kept them."""
        messages = self.messages.get(position, ())
        return next(
            (text for text in messages if str(Signature.of_refusal(text)) == outcome.said), outcome.said
        )

    def facets_blamed_on(self, cause: str) -> dict[str, Facet]:
        """By the mark of each outcome that shows the cause: the facet in which it does."""
        return {
            chr(mark): blame.facet
            for mark, outcome in enumerate(self.outcomes, _FIRST_MARK)
            for blame in outcome.blames
            if blame.cause == cause
        }

    def at(self, release: str, position: int) -> Outcome:
        return self.outcome(self.results[release][position]) if release in self.results else NOT_RUN

    def of(self, release: str) -> list[Outcome]:
        """Returns the outcome of each case."""
        if release not in self.results:
            return [NOT_RUN] * self.size
        return [self.outcomes[ord(mark) - _FIRST_MARK] for mark in self.results[release]]

    def tally(self, release: str) -> list[tuple[Outcome, int]]:
        """Returns each outcome with the number of its cases."""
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
        """Returns the marks of these outcomes, and adds the new ones to the list."""
        indices = {outcome: index for index, outcome in enumerate(self.outcomes)}
        # The same few objects recur, and each is slow to hash.
        by_identity = {id(outcome): outcome for outcome in outcomes}
        marks = {
            identity: chr(_FIRST_MARK + indices.setdefault(outcome, len(indices)))
            for identity, outcome in by_identity.items()
        }
        self.outcomes = list(indices)
        return "".join(marks[id(outcome)] for outcome in outcomes)

    def merge(self, other: "ResultMatrix") -> None:
        """Takes in the results of the same cases on other releases."""
        if other.keys != self.keys:
            raise ConformanceError("they hold different cases, so their case files or their NumPy differ")
        new_marks = dict(enumerate(self.marks(other.outcomes), _FIRST_MARK))
        self.results |= {release: marks.translate(new_marks) for release, marks in other.results.items()}
        self.examples = other.examples | self.examples
        for position, messages in other.messages.items():
            self.messages[position] = sorted({*self.messages.get(position, ()), *messages})
        for api, releases in other.exercised.items():
            self.exercised[api] = [*self.exercised.get(api, []), *releases]

    def only(self, releases: Collection[str]) -> Self:
        """Returns a copy that says nothing of other releases."""
        results = {name: marks for name, marks in self.results.items() if name in releases}
        exercised = {
            api: [name for name in names if name in releases] for api, names in self.exercised.items()
        }
        return self.model_copy(update={"results": results, "exercised": exercised})


def index_of(mark: str) -> int:
    """The position of a mark's outcome in its list."""
    return ord(mark) - _FIRST_MARK


def example_rank(traits: Collection[str], is_fixed: bool) -> tuple[bool, int]:
    """Orders cases with the best example first."""
    oddity = len(traits)
    # An empty tensor has no values, and so few traits, but it makes a poor example.
    if "zero-size" in traits:
        oddity += 3
    return not is_fixed, oddity
