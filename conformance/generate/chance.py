"""Which counts chance allows in a sample.

Each test counts the draws that have some property. Where the draws are independent, the count is binomial, or by
Hoeffding's theorem of 1956 lies closer still to its mean. So the bounds are exact, and rest on no approximation.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from conformance.generate.inputs import Values
from conformance.generate.random_result import Statistic
from conformance.reference.dtypes import FLOATS, DType, real_part

RISK = 1e-12  # The chance that a right count falls below its bounds, and that it falls above.

_LEVELS = np.array([0.001, 0.02, 0.16, 0.5, 0.84, 0.98, 0.999])  # A sample is cut at these quantiles.
_NEVER = 1e-20  # The quantile that serves as the end of a range that has none.
_ROUNDING = 4  # By so many epsilons a kernel may move a draw.


class Count(NamedTuple):
    """How many of so many draws have a property, of which the chance is known to lie between two numbers."""

    subject: Any  # what is counted: an expression, or a cut
    draws: int
    low: float
    high: float
    meaning: str = ""  # the expression in words

    @property
    def fewest(self) -> int:
        return _lower_bound(self.draws, self.low)

    @property
    def most(self) -> int:
        return self.draws - _lower_bound(self.draws, 1 - self.high)


def statistics(counts: Sequence[Count], sample: str = "", members: str = "draws") -> list[Statistic]:
    """With `sample`, each subject is a cut, and those of its `members` that lie below it are counted."""
    found, telling = [], []
    for count in counts:
        meaning, counted = count.meaning, count.subject
        if sample:
            among = f"of {count.draws} " if count.most else ""
            meaning, counted = f"{among}{members} below {count.subject}", f"{sample} < {count.subject}"
        source = f"{counted}.sum()" if counted.isidentifier() else f"({counted}).sum()"
        statistic = Statistic(meaning, source, count.fewest, count.most)
        if sample and count.low == 1:  # This counts NaN too.
            statistic = Statistic(f"{members} at or above {count.subject}", f"(~({counted})).sum()")
        found.append(statistic)
        if count.fewest > 0 or count.most < count.draws:  # A count that may be anything proves nothing.
            telling.append(statistic)
    return telling or found[:1]


def cuts_of_law(
    name: str, parameters: Mapping[str, Values], draws: int, dtype: DType, excludes_top: bool = False
) -> list[Count]:
    """Cuts the law of `scipy.stats` at its ends and its quantiles. A parameter has one value, or one for each draw."""
    law = getattr(stats, name)
    given = {key: np.ravel(value).astype(np.float64) for key, value in parameters.items()}
    if "scale" in given:  # SciPy has no law of zero width.
        given["scale"] = np.maximum(given["scale"], 1e-300)
    is_discrete = isinstance(law, stats.rv_discrete)
    # Paddle keeps many an argument in float32, and a float64 holds integers of up to 53 bits.
    precision = real_part(dtype) if real_part(dtype) in FLOATS else DType.float64
    epsilon = float(precision.limits.eps if is_discrete else max(precision.limits.eps, 2.0**-23))
    with np.errstate(all="ignore"):
        quantiles = law.ppf(_LEVELS, **{key: value[0] for key, value in given.items()})
        bottom, top = _ends(law, given)
        width = 0.0 if is_discrete else float(quantiles[4] - quantiles[2])

        def slack(cut: float) -> float:
            return _ROUNDING * epsilon * max(abs(cut), width)

        if is_discrete:
            cuts = sorted({float(quantile) + 0.5 for quantile in quantiles if bottom <= quantile < top})
            bottom, top = bottom - 0.5 - slack(bottom) // 1, top + 0.5 + slack(top) // 1
        else:
            step = np.gradient(quantiles)
            cuts = sorted({_short(cut, gap / 20) for cut, gap in zip(quantiles, step, strict=True)})
            if excludes_top:
                bottom, top = min(_roundings(bottom, precision)), max(_roundings(top, precision))
            else:
                bottom = bottom and _short(bottom - 2 * slack(bottom), slack(bottom))
                top = _short(top + 2 * slack(top), slack(top))
        shares = [
            [float(np.mean(law.cdf(cut + sign * slack(cut), **given))) for sign in (-1, 1)] for cut in cuts
        ]
    inner = [Count(cut, draws, low, high) for cut, (low, high) in zip(cuts, shares, strict=True)]
    return [Count(bottom, draws, 0, 0), *inner, Count(top, draws, 1, 1)]


def _ends(law: Any, parameters: Mapping[str, Values]) -> tuple[float, float]:
    bottom, top = np.broadcast_arrays(*law.support(**parameters), *parameters.values())[:2]
    if np.isinf(bottom).any():
        bottom = law.ppf(_NEVER, **parameters)
    if np.isinf(top).any() and isinstance(
        law, stats.rv_discrete
    ):  # SciPy cannot invert these tails so far out.
        top = np.ceil(law.mean(**parameters) + 50 * (law.std(**parameters) + 1))
    elif np.isinf(top).any():
        top = law.isf(_NEVER, **parameters)
    return float(np.min(bottom)), float(np.max(top))


def _lower_bound(draws: int, chance: float) -> int:
    if not 0 < chance < 1:
        return draws if chance >= 1 else 0
    return int(stats.binom.ppf(RISK, draws, chance))


def _roundings(number: float, dtype: DType) -> list[float]:
    return [number, float(np.float32(number)), float(dtype.storage.type(number))]


def _short(number: float, within: float) -> float:
    """Returns the number with as few digits as keep it that near."""
    candidates = (float(f"{number:.{digits}g}") for digits in range(1, 17))
    return next((short for short in candidates if abs(short - number) <= within), float(number))
