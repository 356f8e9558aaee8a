"""The comparisons of all pairs of a run's releases, without making each one.

31 releases have 930 pairs, but the cases of an op move between outcomes in few ways. So each move is judged once
for all the pairs that know the same of its causes, by the `Comparison` of one of them. What is left to do for one
pair is to count the cases that make each move, and to merge the parts.

A set of pairs is an integer, with a bit for each pair's `number`.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import permutations, product
from typing import NamedTuple

from conformance.compare.classify import OTHER_VALUES
from conformance.compare.diff import Comparison, Fact
from conformance.compare.sides import NOT_SHARED, NOT_TRIED, CaseGroup, RunSide, may_matter
from conformance.compare.tally import CauseTally
from conformance.judge.verdicts import Verdict
from conformance.record.input_class import class_of_call
from conformance.record.results import ResultMatrix
from conformance.record.schema import Change, Run


class History(NamedTuple):
    """The cases of an op that ended alike on every release."""

    marks: str  # one for each release
    cases: int
    position: int  # of their example, or -1
    kind: int  # Examples of one kind give a change the same title and class of input.


class Move(NamedTuple):
    """The `parts` of the cases that go from one mark to another, in these `pairs` and with this `kind` of example."""

    old_mark: str
    new_mark: str
    kind: int
    pairs: int
    parts: list[Change]


class AllPairs:
    """Judges the moves of each op. It knows nothing of a gate's replays."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.releases = run.release_names
        self.histories = {op: _histories(matrix, self.releases) for op, matrix in run.coverage.items()}
        sides = list(enumerate(RunSide(run, release) for release in self.releases))
        self._comparisons = {
            self.number(old, new): Comparison(old_side, new_side, ops=())
            for (old, old_side), (new, new_side) in permutations(sides, 2)
        }
        for op in run.coverage:
            self._add_tallies(op)

    def number(self, old: int, new: int) -> int:
        """The number of the pair of the releases at these positions."""
        return old * len(self.releases) + new

    def moves(self, op: str) -> Iterator[Move]:
        matrix = self.run.coverage[op]
        classes_by_causes: dict[frozenset[str], list[int]] = {}
        for (old_mark, new_mark, kind), (position, pairs) in self._occurrences(op).items():
            old, new = matrix.outcome(old_mark), matrix.outcome(new_mark)
            if not may_matter(old, new):
                continue
            example, message = matrix.examples.get(position, ""), matrix.whole_message(position, new)
            group = CaseGroup(op, old_mark, new_mark, old, new, 1, example, message)
            causes = frozenset(blame.cause for blame in old.blames + new.blames)
            if causes not in classes_by_causes:
                classes_by_causes[causes] = self._classes_of_pairs(op, causes)
            for alike in classes_by_causes[causes]:
                if both := alike & pairs:
                    comparison = self._comparisons[both.bit_length() - 1]
                    if parts := comparison.parts_of(group):
                        yield Move(old_mark, new_mark, kind, alike, parts)

    def _occurrences(self, op: str) -> dict[tuple[str, str, int], tuple[int, int]]:
        """By two marks and a kind of example: the position of one such example, and the pairs that have the move."""
        found: dict[tuple[str, str, int], tuple[int, int]] = {}
        seen: defaultdict[tuple[str, str], int] = defaultdict(int)
        for history in self.histories[op]:
            as_old: defaultdict[str, int] = defaultdict(int)
            as_new: defaultdict[str, int] = defaultdict(int)
            for mark, (with_old, with_new) in zip(history.marks, self._pairs_by_release, strict=True):
                if mark != NOT_SHARED:
                    as_old[mark] |= with_old
                    as_new[mark] |= with_new
            for old, new in permutations(as_old, 2):
                # The first history that makes a move gives its example.
                if pairs := as_old[old] & as_new[new] & ~seen[old, new]:
                    seen[old, new] |= pairs
                    position, earlier = found.get((old, new, history.kind), (history.position, 0))
                    found[old, new, history.kind] = position, earlier | pairs
        return found

    @cached_property
    def _pairs_by_release(self) -> list[tuple[int, int]]:
        """For each release, the pairs in which it is the old one, and those in which it is the new one."""
        positions = range(len(self.releases))
        return [
            (
                sum(1 << self.number(own, other) for other in positions),
                sum(1 << self.number(other, own) for other in positions),
            )
            for own in positions
        ]

    def _add_tallies(self, op: str) -> None:
        """A tally looks only at failures, in which most releases are like another."""
        matrix = self.run.coverage[op]
        first_alike: dict[Hashable, str] = {}
        same_failures = {}
        for mark in sorted(set().union(*(history.marks for history in self.histories[op])) - {NOT_SHARED}):
            outcome = matrix.outcome(mark)
            same_failures[mark] = first_alike.setdefault(
                (outcome.blames, outcome.verdict is Verdict.CRASH), mark
            )
        outcomes = {mark: matrix.outcome(mark) for mark in first_alike.values()}
        cases: Counter[str] = Counter()
        table = str.maketrans(same_failures)
        for history in self.histories[op]:
            cases[history.marks.translate(table)] += history.cases
        releases_by_marks = defaultdict(list)
        for release, marks in enumerate(zip(*cases, strict=True)):
            releases_by_marks[marks].append(release)

        for (old_marks, olds), (new_marks, news) in product(releases_by_marks.items(), repeat=2):
            groups = [
                CaseGroup(op, old, new, outcomes[old], outcomes[new], count, "", "")
                for old, new, count in zip(old_marks, new_marks, cases.values(), strict=True)
                if NOT_SHARED not in (old, new) and (outcomes[old].blames or outcomes[new].blames)
            ]
            if groups:
                tally = CauseTally.of(groups)
                for old, new in product(olds, news):
                    if old != new:
                        self._comparisons[self.number(old, new)].tallies[op] = tally

    @cached_property
    def _pairs_by_fact(self) -> dict[str, dict[Fact, int]]:
        """By cause, and then by something that a comparison may know of it: the pairs that do."""
        pairs: defaultdict[str, dict[Fact, int]] = defaultdict(lambda: defaultdict(int))
        for number, comparison in self._comparisons.items():
            bit = 1 << number
            for fact, causes in comparison.facts():
                for cause in causes:
                    pairs[cause][fact] |= bit
        return pairs

    def _classes_of_pairs(self, op: str, causes: frozenset[str]) -> list[int]:
        """Splits the pairs into those that know the same of these causes in this op."""
        classes = [(1 << len(self.releases) ** 2) - 1]
        for cause in (*sorted(causes), OTHER_VALUES):
            for fact, pairs in self._pairs_by_fact[cause].items():
                if fact.op in ("", op):
                    classes = [part for whole in classes for part in (whole & pairs, whole & ~pairs) if part]
        return classes


def _histories(matrix: ResultMatrix, releases: Sequence[str]) -> list[History]:
    """Those with the best examples come first."""
    rows = "".join(matrix.results.get(release, NOT_SHARED * matrix.size) for release in releases)
    rows = rows.translate(
        {
            ord(mark): NOT_SHARED
            for mark in set(rows) - {NOT_SHARED}
            if matrix.outcome(mark).verdict in NOT_TRIED
        }
    )
    by_case = [rows[position :: matrix.size] for position in range(matrix.size)]
    cases = Counter(by_case)
    kinds: dict[Hashable, int] = {None: 0}
    histories = {}
    for position in sorted(matrix.examples, key=matrix.example_order):
        if (marks := by_case[position]) not in histories:
            traits = class_of_call(matrix.examples[position]), *matrix.messages.get(position, ())
            histories[marks] = History(marks, cases[marks], position, kinds.setdefault(traits, len(kinds)))
    without_example = [
        History(marks, count, -1, 0) for marks, count in cases.items() if marks not in histories
    ]
    return [*histories.values(), *without_example]
