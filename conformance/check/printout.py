"""Compares what scripts print, and overlooks how releases differ in writing the same thing."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from conformance.judge.answer import distance
from conformance.judge.noise import relative_error
from conformance.judge.verdicts import Verdict
from conformance.reference.dtypes import ALL, DType

_DTYPE_NAMES = {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32", "fp64": "float64"}
_TRIVIAL = re.compile(
    r"(place=)?\b\w*Place\b(\([^)]*\))?|stop_gradient=\w+|\b0x[0-9a-f]+|(?<![\w.])(/[\w.+-]+){2,}"
    r"|\b(generated_tensor|eager_tmp|tmp)_\d+|\bnp\.\w+(?=\()|\bpaddle\.Size|\bnp\.|(?<=True)_|(?<=False)_"
    r"|\b\d+\.\d+\.\d[\w.+-]*"  # a version
    r"|\b[0-9a-f]{40}\b|\b\d{4}-\d\d-\d\d|\d+:\d\d:\d\d([.,]\d+)?"  # a commit, a date, a time of day
)
_DTYPE = re.compile(r"\b(?:paddle|VarType|DataType)\.(\w+)")
_NUMBER = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|(?:nan|inf)(?![a-ik-z_]))"
_TOKEN = re.compile(rf"({_NUMBER})j?|([^\W\d]\w*|[][])")
_LINE_BREAK = re.compile(r"\n(?![\s)\]])")  # An indented line continues the one before it.
_DESCRIPTION = re.compile(r"<\w|\w\(\s*[\w(]+[=)]|Error|Warning")  # a repr or a message
_VALUES = {*ALL, "True", "False"}
_MEANINGFUL = {*_VALUES, "None", "[", "]"}
_SAME_NUMBER = 1e-5  # Threads may change the last digits from run to run.
_PRINTED_DIGITS = 1e-8  # Paddle and NumPy show eight decimals
_MARGIN = 3  # on the widest departure among the samples


Position = tuple[int, int]  # of a line, and of a token in it


class Token(NamedTuple):
    """One of the two is empty."""

    number: str
    word: str

    @property
    def value(self) -> int | float:
        is_integer = self.number.lstrip("+-").isdigit() and len(self.number) < 30
        return int(self.number) if is_integer else float(self.number)

    @property
    def decimals(self) -> int:
        fraction = self.number.partition(".")[2]
        return len(fraction) if fraction.isdigit() else 0


class Line(NamedTuple):
    text: str
    tokens: tuple[Token, ...]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(token.word for token in self.tokens)


@dataclass(frozen=True)
class Printout:
    text: str
    system: tuple[str, ...] = ()  # how the Python that printed it describes itself
    gaps: frozenset[Position] = frozenset()  # the tokens that are not compared

    @cached_property
    def lines(self) -> list[Line]:
        text = self.text
        for description in self.system:
            text = text.replace(description, "")
        text = _DTYPE.sub(
            lambda name: _DTYPE_NAMES.get(name[1].lower(), name[1].lower()), _TRIVIAL.sub("", text)
        )
        lines = (
            Line(line, tuple(map(Token._make, _TOKEN.findall(line)))) for line in _LINE_BREAK.split(text)
        )
        return [line for line in lines if line.tokens]

    @cached_property
    def _kept(self) -> dict[Position, Token]:
        return {
            (row, column): token
            for row, line in enumerate(self.lines)
            for column, token in enumerate(line.tokens)
            if (row, column) not in self.gaps
        }

    @cached_property
    def words(self) -> tuple[str, ...]:
        """With an empty one where a number stands."""
        return tuple(token.word for token in self._kept.values())

    @cached_property
    def numbers(self) -> list[int | float]:
        return [token.value for token in self._kept.values() if token.number]

    @property
    def has_results(self) -> bool:
        """The labels of numbers that were left out are no results."""
        if self.gaps:
            return bool(self.numbers) or not _VALUES.isdisjoint(self.words)
        return bool(self.words)

    def without(self, gaps: Iterable[Position]) -> Self:
        more = frozenset(gaps) - self.gaps
        return replace(self, gaps=self.gaps | more) if more else self

    def without_dtypes(self) -> Self:
        return self.without(position for position, token in self._kept.items() if token.word in ALL)

    def first_difference(self, other: "Printout", precision: DType) -> tuple[str, str] | None:
        """The first tokens that differ by more than the rounding of a long computation explains."""
        largest: dict[int, float] = {}
        for (row, _), token in self._kept.items():
            if token.number and type(token.value) is float and math.isfinite(token.value):
                largest[row] = max(largest.get(row, 1), abs(token.value))
        for ((row, _), mine), theirs in zip(self._kept.items(), other._kept.values(), strict=False):
            if not _is_near(mine, theirs, precision, largest.get(row, 1)):
                return "".join(mine), "".join(theirs)
        if len(self.words) == len(other.words):
            return None
        return ("more", "less") if len(self.words) > len(other.words) else ("less", "more")

    def is_like(self, other: "Printout", precision: DType, samples: Sequence["Printout"] = ()) -> bool:
        """To within rounding, and within what `samples`, which are right too, differ by from this one."""
        if self.words != other.words:
            return False
        mine, theirs = np.array(self.numbers, float), np.array(other.numbers, float)
        exact = np.array(
            [type(a) is type(b) is int for a, b in zip(self.numbers, other.numbers, strict=True)]
        )
        with np.errstate(all="ignore"):
            size = np.nan_to_num(np.abs(mine), posinf=0)
            slack = np.where(exact, -1, size * relative_error(precision) + _PRINTED_DIGITS)
            for sample in samples:
                gap = distance(mine, np.array(sample.numbers, float))
                slack = np.where(gap > 0, np.maximum(slack, np.where(exact, np.inf, _MARGIN * gap)), slack)
            same = np.array([a == b for a, b in zip(self.numbers, other.numbers, strict=True)], bool)
            return bool((same | (distance(mine, theirs) <= slack)).all())

    def symptom(self, other: "Printout", source: str) -> Verdict:
        """Of a printout unlike this one. Words that are not the script's own describe an object, in any form."""
        meaningful = {*_MEANINGFUL, *re.findall(r"\w+", source), ""}
        mine, theirs = ([word for word in each.words if word not in meaningful] for each in (self, other))
        if mine != theirs:
            return Verdict.UNSPECIFIED
        if (self.words.count("["), len(self.numbers)) != (other.words.count("["), len(other.numbers)):
            return Verdict.WRONG_SHAPE
        dtypes = [[word for word in each.words if word in ALL] for each in (self, other)]
        return Verdict.WRONG_VALUE if dtypes[0] == dtypes[1] else Verdict.WRONG_DTYPE


def steady_parts(mine: Sequence[Printout], theirs: Sequence[Printout]) -> tuple[Printout, Printout]:
    """The first printout of each side, without what varies among the runs of either."""
    first, second = mine[0], theirs[0]
    my_gaps, their_gaps = _varying(mine), _varying(theirs)
    my_rows, their_rows = {row for row, _ in my_gaps}, {row for row, _ in their_gaps}
    pairs = _aligned(first, second)
    for row, other in pairs.items():
        if row not in my_rows and other not in their_rows:
            continue
        length = len(first.lines[row].tokens)
        if length == len(second.lines[other].tokens):
            columns = [
                column
                for column in range(length)
                if (row, column) in my_gaps or (other, column) in their_gaps
            ]
            my_gaps.update((row, column) for column in columns)
            their_gaps.update((other, column) for column in columns)
        else:
            my_gaps.update(_whole(first, [row]))
            their_gaps.update(_whole(second, [other]))
    my_rest, their_rest = _unaligned(first, second, pairs)
    lengths_vary = any(len(run.lines) != len(runs[0].lines) for runs in (mine, theirs) for run in runs)
    if lengths_vary or my_rest & my_rows or their_rest & their_rows:
        my_gaps.update(_whole(first, my_rest))
        their_gaps.update(_whole(second, their_rest))
    return first.without(my_gaps), second.without(their_gaps)


def without_paddles_words(first: Printout, second: Printout, source: str) -> tuple[Printout, Printout]:
    """Leaves out the reprs and messages that releases word differently, and notices that only one prints."""
    own = {*_MEANINGFUL, *re.findall(r"\w+", source), "Tensor", ""}

    def wording(line: Line) -> list[str]:
        return [word for word in line.words if word not in _VALUES and word not in ("", "[", "]")]

    def is_reworded(mine: Line, theirs: Line) -> bool:
        one_fails = ("Error" in mine.text) != ("Error" in theirs.text)
        both_describe = all(_DESCRIPTION.search(line.text) for line in (mine, theirs))
        return both_describe and not one_fails and wording(mine) != wording(theirs)

    def notices(printout: Printout, rows: set[int]) -> list[int]:
        return [row for row in rows if printout.lines[row].words[0] not in own]

    pairs = _aligned(first, second)
    reworded = {
        row: other for row, other in pairs.items() if is_reworded(first.lines[row], second.lines[other])
    }
    my_rest, their_rest = _unaligned(first, second, pairs)
    return (
        first.without(_whole(first, [*reworded, *notices(first, my_rest)])),
        second.without(_whole(second, [*reworded.values(), *notices(second, their_rest)])),
    )


def _is_near(mine: Token, theirs: Token, precision: DType, scale: float) -> bool:
    """Half the digits must agree, or else the gap must be a rounding error of `scale`, as after cancellation."""
    if not (mine.number and theirs.number):
        return mine == theirs
    a, b = mine.value, theirs.value
    if type(a) is type(b) is int:
        return a == b
    # Either may have been rounded the other way for printing.
    last_digit = 10.0**-mine.decimals if mine.decimals == theirs.decimals >= 3 else 0
    slack = scale * relative_error(precision) + last_digit
    both_nan = math.isnan(a) and math.isnan(b)
    return both_nan or math.isclose(a, b, rel_tol=math.sqrt(precision.limits.eps), abs_tol=slack)


def _varying(runs: Sequence[Printout]) -> set[Position]:
    """The tokens of the first run that another run does not repeat."""
    first, *reruns = runs
    gaps: set[Position] = set()
    for rerun in reruns:
        pairs = _aligned(first, rerun)
        for row, line in enumerate(first.lines):
            again = rerun.lines[pairs[row]].tokens if row in pairs else ()
            if len(again) != len(line.tokens):
                gaps.update(_whole(first, [row]))
            elif again != line.tokens:
                # An element of a random array may repeat by luck, so the array goes as a whole.
                for field in _fields(line):
                    if not all(_repeats(line.tokens[column], again[column]) for column in field):
                        gaps.update((row, column) for column in field)
    return gaps


def _repeats(token: Token, again: Token) -> bool:
    if token.number and again.number and type(token.value) is float:
        return token == again or math.isclose(token.value, again.value, rel_tol=_SAME_NUMBER)
    return token == again


def _fields(line: Line) -> Iterator[range]:
    """The columns of each array in brackets, and of each token outside them."""
    start = depth = 0
    for column, word in enumerate(line.words):
        depth += (word == "[") - (word == "]")
        if depth <= 0 or column == len(line.tokens) - 1:
            yield range(start, column + 1)
            start, depth = column + 1, 0


def _aligned(first: Printout, second: Printout) -> dict[int, int]:
    """Pairs up lines. Where one side has more, only those at either end that have the same words are paired."""
    mine, theirs = len(first.lines), len(second.lines)
    if mine == theirs:
        return {row: row for row in range(mine)}
    shorter, head, tail = min(mine, theirs), 0, 0
    while head < shorter and first.lines[head].words == second.lines[head].words:
        head += 1
    while head + tail < shorter and first.lines[-1 - tail].words == second.lines[-1 - tail].words:
        tail += 1
    return {row: row for row in range(head)} | {row: row + theirs - mine for row in range(mine - tail, mine)}


def _unaligned(first: Printout, second: Printout, pairs: dict[int, int]) -> tuple[set[int], set[int]]:
    return set(range(len(first.lines))) - set(pairs), set(range(len(second.lines))) - set(pairs.values())


def _whole(printout: Printout, rows: Iterable[int]) -> list[Position]:
    return [(row, column) for row in rows for column in range(len(printout.lines[row].tokens))]
