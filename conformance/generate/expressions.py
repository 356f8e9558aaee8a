"""Writes arrays as a person would: a short one as a list, and a long one as an expression where it has a pattern."""

import re
from itertools import groupby

import numpy as np

from conformance.generate.inputs import Values
from conformance.generate.literals import elements_literal

LONGEST_LITERAL = 12  # elements
_LONGEST_PERIOD = 120
_MOST_RUNS = 4
_COMPLEX = re.compile(r"complex\((-?[\d.e+-]+), (-?[\d.e+-]+)\)")


def elements_source(values: Values) -> str:
    """Nested lists of the elements, given `nan` and `inf`."""
    return _COMPLEX.sub(_complex_source, elements_literal(values))


def data_source(values: Values, longest: int = LONGEST_LITERAL) -> str:
    """Source for a list or an array that has these elements, once it is converted to their dtype."""
    if not values.size:
        return f"np.zeros({list(values.shape)})"
    return (values.size > longest and _pattern_source(values)) or elements_source(values)


def array_source(values: Values, longest: int = LONGEST_LITERAL) -> str:
    """Source for an array with these elements and this dtype."""
    data, dtype = data_source(values, longest), values.dtype.name
    if re.match(r"np\.(zeros|ones|full)\(", data):
        return f'{data.removesuffix(")")}, dtype="{dtype}")'
    return f'{data}.astype("{dtype}")' if data.startswith("np.") else f'np.array({data}, dtype="{dtype}")'


def _complex_source(call: re.Match[str]) -> str:
    """A sum with `j` would lose the sign of a zero."""
    real, imaginary = (part.removesuffix(".0") for part in call.groups())
    if "-0" in (real, imaginary):
        return call[0]
    return f"{real} - {imaginary[1:]}j" if imaginary.startswith("-") else f"{real} + {imaginary}j"


def _pattern_source(values: Values) -> str | None:
    flat, shape = values.reshape(-1), list(values.shape)
    period = _period(flat)
    if period == 1:
        element = elements_source(flat[:1])[1:-1]
        maker = {"0": "zeros", "1": "ones"}.get(element.removesuffix(".0"))
        return f"np.{maker}({shape})" if maker else f"np.full({shape}, {element})"
    if flat.size <= LONGEST_LITERAL:
        return None
    if period:
        return f"np.resize({elements_source(flat[:period])}, {shape})"
    vector = _range_source(flat) or _runs_source(flat)
    return f"np.reshape({vector}, {shape})" if vector and values.ndim > 1 else vector


def _period(flat: Values) -> int | None:
    """The length of the shortest stretch that, repeated at least twice, makes up the vector bit for bit."""
    data, width = memoryview(flat.tobytes()), flat.itemsize
    periods = range(1, min(flat.size // 2, _LONGEST_PERIOD) + 1)
    return next((period for period in periods if data[period * width :] == data[: -period * width]), None)


def _range_source(flat: Values) -> str | None:
    for start in (0, 1):
        if np.arange(start, start + flat.size).tolist() == flat.tolist() and not np.signbit(flat[0].real):
            return f"np.arange({flat.size})" if start == 0 else f"np.arange(1, {flat.size + 1})"
    return None


def _runs_source(flat: Values) -> str | None:
    terms: list[str] = []
    for _, run in groupby(flat, key=lambda element: element.tobytes()):
        if len(terms) == _MOST_RUNS:
            return None
        elements = list(run)
        single = elements_source(np.array(elements[:1]))
        terms.append(single if len(elements) == 1 else f"{single} * {len(elements)}")
    return " + ".join(terms)
