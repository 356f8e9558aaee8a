"""Compares what scripts print, and overlooks how releases differ in writing the same thing."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from conformance.judge.noise import relative_error
from conformance.judge.verdicts import Verdict
from conformance.reference.dtypes import ALL, DType

_DTYPE_NAMES = {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32", "fp64": "float64"}
_IGNORED = re.compile(
    r"(place=)?\b\w*Place\b(\([^)]*\))?|stop_gradient=\w+"
    r"|\b0x[0-9a-f]+|(?<![\w.])(/[\w.+-]+){2,}"  # an address, a path
    r"|\b(generated_tensor|eager_tmp|tmp)_\d+"  # the name of a tensor
    r"|\bnp\.\w+(?=\()|\bpaddle\.Size|\bnp\.|(?<=True)_|(?<=False)_"  # a type around a plain value
    r"|\b\d+\.\d+\.\d[\w.+-]*"  # a version
    r"|\b[0-9a-f]{40}\b|\b\d{4}-\d\d-\d\d|\d+:\d\d:\d\d([.,]\d+)?"  # a commit, a date, a time of day
)
_DTYPE = re.compile(r"\b(?:paddle|VarType|DataType)\.(\w+)")
_NUMBER = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|(?:nan|inf)(?![a-ik-z_]))"
_TOKEN = re.compile(rf"({_NUMBER})j?|([^\W\d]\w*|[][])")
_LINE_BREAK = re.compile(r"\n(?![\s)\]])")  # An indented line continues the one before it.
_DESCRIPTION = re.compile(r"<\w|\w\(\s*[\w(]+[=)]|Error|Warning")  # a repr or a message
_VALUE_WORDS = {*ALL, "True", "False"}
_RESULT_WORDS = {*_VALUE_WORDS, "None", "[", "]"}
_RERUN_TOLERANCE = 1e-5  # Threads may change the last digits from run to run.
_ARRAY_DECIMALS = 8  # Paddle and NumPy show so many of an array's elements.


Position = tuple[int, int]  # of a line, and of a token in it


class Token(NamedTuple):
    """A number or a word, as it was printed. The other field is empty."""

    number: str
    word: str

    @property
    def is_integer(self) -> bool:
        return self.number.lstrip("+-").isdigit() and len(self.number) < 30

    @property
    def is_float(self) -> bool:
        return bool(self.number) and not self.is_integer

    @property
    def value(self) -> int | float:
        return int(self.number) if self.is_integer else float(self.number)

    @property
    def decimals(self) -> int:
        """The number of digits after the point, or 0 for a number with an exponent."""
        fraction = self.number.partition(".")[2]
        return len(fraction) if fraction.isdigit() else 0

    @property
    def size(self) -> float:
        """The absolute value of a finite float, and 0 for anything else."""
        return abs(self.value) if self.is_float and math.isfinite(self.value) else 0


class Line(NamedTuple):
    """A printed line, together with the indented lines that continue it."""

    text: str
    tokens: tuple[Token, ...]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(token.word for token in self.tokens)


@dataclass(frozen=True)
class Stdout:
    """What one run of a script printed, as lines of numbers and words.

    Places, paths, dates and the like are dropped, and dtypes get one spelling. Further tokens can be left out of
    a comparison as `gaps`, such as those that vary from run to run.
    """

    text: str
    system: tuple[str, ...] = ()  # how the Python that printed it describes itself
    gaps: frozenset[Position] = frozenset()  # the tokens that are not compared

    @cached_property
    def lines(self) -> list[Line]:
        text = self.text
        for description in self.system:
            text = text.replace(description, "")
        text = _DTYPE.sub(_plain_dtype, _IGNORED.sub("", text))
        lines = (
            Line(line, tuple(map(Token._make, _TOKEN.findall(line)))) for line in _LINE_BREAK.split(text)
        )
        return [line for line in lines if line.tokens]

    @cached_property
    def _compared(self) -> dict[Position, Token]:
        return {
            (row, column): token
            for row, line in enumerate(self.lines)
            for column, token in enumerate(line.tokens)
            if (row, column) not in self.gaps
        }

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The words that are compared, with an empty one where a number stands."""
        return tuple(token.word for token in self._compared.values())

    @cached_property
    def numbers(self) -> list[Token]:
        return [token for token in self._compared.values() if token.number]

    @cached_property
    def scales(self) -> list[float]:
        """For each of `numbers`, the size of the largest float in the array that it was printed in."""
        scales = []
        for row, line in enumerate(self.lines):
            for field in _fields(line):
                kept = [line.tokens[column] for column in field if (row, column) not in self.gaps]
                sizes = [token.size for token in kept if token.number]
                scales += [max(sizes, default=0)] * len(sizes)
        return scales

    @property
    def has_results(self) -> bool:
        """Whether anything is left to compare. The labels of numbers that were left out do not count."""
        if self.gaps:
            return bool(self.numbers) or not _VALUE_WORDS.isdisjoint(self.words)
        return bool(self.words)

    def without(self, gaps: Iterable[Position]) -> Self:
        more = frozenset(gaps) - self.gaps
        return replace(self, gaps=self.gaps | more) if more else self

    def up_to(self, size: int) -> Self:
        """What had been printed when the output had so many bytes."""
        return replace(self, text=self.text.encode()[:size].decode(errors="replace"), gaps=frozenset())

    def without_dtypes(self) -> Self:
        return self.without(position for position, token in self._compared.items() if token.word in ALL)

    def first_difference(self, other: "Stdout", precision: DType) -> tuple[str, str] | None:
        """Compares two releases. Returns the first tokens that a long computation's rounding does not explain."""
        largest: dict[int, float] = {}
        for (row, _), token in self._compared.items():
            largest[row] = max(largest.get(row, 1), token.size)
        for ((row, _), mine), theirs in zip(self._compared.items(), other._compared.values(), strict=False):
            if not _is_near(mine, theirs, precision, largest[row]):
                return "".join(mine), "".join(theirs)
        if len(self.words) == len(other.words):
            return None
        return ("more", "less") if len(self.words) > len(other.words) else ("less", "more")

    def symptom(self, other: "Stdout", source: str) -> Verdict:
        """Names how the other output differs. Words that the script lacks are a repr, which may take any form."""
        meaningful = {*_RESULT_WORDS, *re.findall(r"\w+", source), ""}
        mine, theirs = ([word for word in stdout.words if word not in meaningful] for stdout in (self, other))
        if mine != theirs:
            return Verdict.UNSPECIFIED
        if (self.words.count("["), len(self.numbers)) != (other.words.count("["), len(other.numbers)):
            return Verdict.WRONG_SHAPE
        dtypes = [[word for word in stdout.words if word in ALL] for stdout in (self, other)]
        return Verdict.WRONG_VALUE if dtypes[0] == dtypes[1] else Verdict.WRONG_DTYPE


def printing_error(one: Token, other: Token) -> float:
    """Returns how far apart two equal floats may be printed, since the elements of arrays are cut short."""
    fractions = (token.number.partition("e")[0].partition(".")[2] for token in (one, other))
    if any(len(fraction) > _ARRAY_DECIMALS for fraction in fractions):
        return 0
    return 10.0**-_ARRAY_DECIMALS * max(1, one.size)  # A large number may be printed with an exponent.


def steady_parts(mine: Sequence[Stdout], theirs: Sequence[Stdout]) -> tuple[Stdout, Stdout]:
    """Returns the first output of each of two lists of runs, without what varies among the runs of either."""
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
            my_gaps.update(_positions(first, [row]))
            their_gaps.update(_positions(second, [other]))
    my_unpaired, their_unpaired = _unaligned(first, second, pairs)
    lengths_vary = any(len(run.lines) != len(runs[0].lines) for runs in (mine, theirs) for run in runs)
    if lengths_vary or my_unpaired & my_rows or their_unpaired & their_rows:
        my_gaps.update(_positions(first, my_unpaired))
        their_gaps.update(_positions(second, their_unpaired))
    return first.without(my_gaps), second.without(their_gaps)


def without_paddles_wording(first: Stdout, second: Stdout, source: str) -> tuple[Stdout, Stdout]:
    """Leaves out the reprs and messages that releases word differently, and notices that only one prints."""
    own_words = {*_RESULT_WORDS, *re.findall(r"\w+", source), "Tensor", ""}

    def wording(line: Line) -> list[str]:
        return [word for word in line.words if word not in _VALUE_WORDS and word not in ("", "[", "]")]

    def is_reworded(mine: Line, theirs: Line) -> bool:
        one_fails = ("Error" in mine.text) != ("Error" in theirs.text)
        both_describe = all(_DESCRIPTION.search(line.text) for line in (mine, theirs))
        return both_describe and not one_fails and wording(mine) != wording(theirs)

    def notices(stdout: Stdout, rows: set[int]) -> list[int]:
        return [row for row in rows if stdout.lines[row].words[0] not in own_words]

    pairs = _aligned(first, second)
    reworded = {
        row: other for row, other in pairs.items() if is_reworded(first.lines[row], second.lines[other])
    }
    my_unpaired, their_unpaired = _unaligned(first, second, pairs)
    return (
        first.without(_positions(first, [*reworded, *notices(first, my_unpaired)])),
        second.without(_positions(second, [*reworded.values(), *notices(second, their_unpaired)])),
    )


def _plain_dtype(match: re.Match[str]) -> str:
    name = match[1].lower()
    return _DTYPE_NAMES.get(name, name)


def _is_near(mine: Token, theirs: Token, precision: DType, scale: float) -> bool:
    """Half the digits must agree, or else the gap must be a rounding error of `scale`, as after cancellation."""
    if not (mine.number and theirs.number):
        return mine == theirs
    a, b = mine.value, theirs.value
    if mine.is_integer and theirs.is_integer:
        return a == b
    # Either may have been rounded the other way for printing.
    last_digit = 10.0**-mine.decimals if mine.decimals == theirs.decimals >= 3 else 0
    tolerance = max(scale * relative_error(precision), printing_error(mine, theirs)) + last_digit
    both_nan = math.isnan(a) and math.isnan(b)
    return both_nan or math.isclose(a, b, rel_tol=math.sqrt(precision.limits.eps), abs_tol=tolerance)


def _varying(runs: Sequence[Stdout]) -> set[Position]:
    """Returns the tokens of the first run that another run does not repeat."""
    first, *reruns = runs
    gaps: set[Position] = set()
    for rerun in reruns:
        pairs = _aligned(first, rerun)
        for row, line in enumerate(first.lines):
            again = rerun.lines[pairs[row]].tokens if row in pairs else ()
            if len(again) != len(line.tokens):
                gaps.update(_positions(first, [row]))
            elif again != line.tokens:
                # An element of a random array may repeat by luck, so the array goes as a whole.
                for field in _fields(line):
                    if not all(_repeats(line.tokens[column], again[column]) for column in field):
                        gaps.update((row, column) for column in field)
    return gaps


def _repeats(token: Token, again: Token) -> bool:
    if token.is_float and again.number:
        return token == again or math.isclose(token.value, again.value, rel_tol=_RERUN_TOLERANCE)
    return token == again


def _fields(line: Line) -> Iterator[range]:
    """Yields the columns of each array in brackets, and of each token outside them."""
    start = depth = 0
    for column, word in enumerate(line.words):
        if word == "[":
            depth += 1
        elif word == "]":
            depth -= 1
        if depth <= 0 or column == len(line.tokens) - 1:
            yield range(start, column + 1)
            start, depth = column + 1, 0


def _aligned(first: Stdout, second: Stdout) -> dict[int, int]:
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


def _unaligned(first: Stdout, second: Stdout, pairs: dict[int, int]) -> tuple[set[int], set[int]]:
    """Returns the rows of each output that have no partner."""
    return set(range(len(first.lines))) - set(pairs), set(range(len(second.lines))) - set(pairs.values())


def _positions(stdout: Stdout, rows: Iterable[int]) -> list[Position]:
    return [(row, column) for row in rows for column in range(len(stdout.lines[row].tokens))]
