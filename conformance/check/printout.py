"""Compares what scripts print, and overlooks how releases differ in writing the same thing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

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
)
_DTYPE = re.compile(r"\b(?:paddle|VarType|DataType)\.(\w+)")
_NUMBER = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|(?:nan|inf)(?![a-ik-z_]))"
_TOKEN = re.compile(rf"({_NUMBER})j?|([^\W\d]\w*|[][])")
_MEANINGFUL = {*ALL, "True", "False", "None", "[", "]"}
_PRINTED_DIGITS = 1e-8  # Paddle and NumPy show eight decimals
_MARGIN = 3  # on the widest departure among the samples


@dataclass(frozen=True)
class Printout:
    text: str

    @cached_property
    def _tokens(self) -> list[tuple[str, str]]:
        text = _DTYPE.sub(
            lambda it: _DTYPE_NAMES.get(it[1].lower(), it[1].lower()), _TRIVIAL.sub("", self.text)
        )
        return _TOKEN.findall(text)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """With an empty one where a number stands."""
        return tuple(word for _, word in self._tokens)

    @cached_property
    def numbers(self) -> list[int | float]:
        written = (number for number, _ in self._tokens if number)
        return [int(it) if it.lstrip("+-").isdigit() and len(it) < 30 else float(it) for it in written]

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
        mine, theirs = ([it for it in each.words if it not in meaningful] for each in (self, other))
        if mine != theirs:
            return Verdict.UNSPECIFIED
        if (self.words.count("["), len(self.numbers)) != (other.words.count("["), len(other.numbers)):
            return Verdict.WRONG_SHAPE
        dtypes = [[it for it in each.words if it in ALL] for each in (self, other)]
        return Verdict.WRONG_VALUE if dtypes[0] == dtypes[1] else Verdict.WRONG_DTYPE
