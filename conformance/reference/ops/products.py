"""Products of tensors other than `matmul`, and distances between their rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from math import inf, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import axis_of, broadcast_shape, converted, integer, integers
from conformance.reference.backend import xp
from conformance.reference.contract import (
    FORMULA,
    KINK,
    add_trait,
    either,
    may_refuse,
    require,
    require_room,
    unspecified,
)
from conformance.reference.dtypes import FLOATS, INEXACT, WIDE_INTS, DType, floating
from conformance.reference.matrices import (
    LAPACK_DTYPES,
    LAPACK_REALS,
    alike,
    common_batch,
    conjugated,
    moderate,
    stop_unless,
    transposed,
)
from conformance.reference.ops.linalg import matmul, p_norm, vector_norm
from conformance.reference.ops.reduction import reshaped, sum
from conformance.reference.ops.shape import note_rank
from conformance.reference.patterns import move
from conformance.reference.registry import moving, op
from conformance.reference.tensor import Tensor, result

Labels = Sequence[int]  # one for each axis
Term = tuple[Tensor, Labels]

_TERM = r"[a-z]*(\.\.\.)?[a-z]*"
_LETTERS = 26  # the axes under an ellipsis have the labels from here on
_BY_PRODUCT = "use_mm_for_euclid_dist"
_AS_NEEDED = "use_mm_for_euclid_dist_if_necessary"
_MANY_ROWS = 25


@moving(also=["paddle.linalg.matrix_transpose"])
def matrix_transpose(x: Tensor) -> Tensor:
    require(x.ndim >= 2, "operand that is not a matrix")
    return transposed(x)


@op(LAPACK_REALS, operands=["x", "vec"])
def mv(x: Tensor, vec: Tensor) -> Tensor:
    require(x.ndim == 2 and vec.ndim == 1, "operands that are not a matrix and a vector")
    return matmul(x, vec)


@op(INEXACT | WIDE_INTS, also=["paddle.ger"], keywords="input vec2 out")
def outer(x: Tensor, y: Tensor) -> Tensor:
    x, y = alike(x, y)
    require_room(x.size, y.size)
    return matmul(reshaped(x, [x.size, 1]), reshaped(y, [1, y.size]))


@op(FLOATS - {DType.bfloat16})
def inner(x: Tensor, y: Tensor) -> Tensor:
    if not (x.ndim and y.ndim):
        return reshaped(outer(x, y), x.shape + y.shape)
    if x.shape[-1] != y.shape[-1] and 1 in (x.size, y.size):
        unspecified("one element, which may count as a scalar")
    require(x.shape[-1] == y.shape[-1], "inner lengths that differ")
    return tensordot(x, y, [[x.ndim - 1], [y.ndim - 1]])


@op(LAPACK_DTYPES | WIDE_INTS, method=False, also=["paddle.linalg.vecdot"])
def vecdot(x: Tensor, y: Tensor, axis: int = -1) -> Tensor:
    x, y = alike(x, y)
    return sum(conjugated(x) * y, integer(axis), x.dtype)


@op(LAPACK_REALS, module="paddle.linalg")
def multi_dot(x: Sequence[Tensor]) -> Tensor:
    stop_unless(len(x) > 1, "fewer than two factors")
    ranks = [factor.ndim for factor in x]
    require({ranks[0], ranks[-1]} <= {1, 2} and set(ranks[1:-1]) <= {2}, "factor that is not a matrix")
    return reduce(matmul, map(moderate, x) if len(x) > 2 else x)


@op(FLOATS - {DType.bfloat16})
def tensordot(x: Tensor, y: Tensor, axes: Any = 2) -> Tensor:
    """A length of 1 broadcasts, and the shorter list of axes ends as the longer one does."""
    x, y = alike(x, y)
    pairs = [(axis_of(a, x.ndim), axis_of(b, y.ndim)) for a, b in _paired_axes(axes, x.ndim)]
    require(not pairs or (x.ndim and y.ndim), "axis out of range")
    partner = {b: a for a, b in pairs}
    require(len(set(partner.values())) == len(pairs), "repeated axis")
    left, right = list(range(x.ndim)), [partner.get(axis, x.ndim + axis) for axis in range(y.ndim)]
    return _contracted(
        [(x, left), (y, right)], [label for label in left + right if label not in partner.values()]
    )


@op(LAPACK_DTYPES, method=False, operands=["operands"])
def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Letters have no case."""
    given, arrow, wanted = equation.lower().replace(" ", "").partition("->")
    if len(set(equation)) > len(set(equation.lower())):
        unspecified("a letter in both cases")
    written = given.split(",")
    require(all(re.fullmatch(_TERM, term) for term in [*written, wanted]), "malformed equation")
    require(len(written) == len(operands), "not one term for each operand")
    terms = [(x, _labels(term, x.ndim)) for x, term in zip(alike(*operands), written, strict=True)]
    counts = Counter(label for _, labels in terms for label in labels)
    spread = len([label for label in counts if label >= _LETTERS])
    if not arrow:
        wanted = "..." + "".join(
            sorted(letter for letter in given if letter.isalpha() and given.count(letter) == 1)
        )
    elif ("..." in given) != ("..." in wanted):
        require(not spread, "ellipsis that the output lacks")
        may_refuse("ellipsis for no axes on one side of the equation only")
    output = _labels(wanted, len(wanted.replace(".", "")) + spread)
    require(
        len(set(output)) == len(output) and set(output) <= set(counts), "output label repeated or unknown"
    )
    has_diagonal = any(len(set(labels)) < len(labels) for _, labels in terms)
    add_trait("diagonal", has_diagonal)
    add_trait("ellipsis", "..." in given)
    if has_diagonal:
        may_refuse("diagonal or trace, which the docstring only plans")
    return _contracted(terms, output)


@op(LAPACK_REALS)
def cdist(x: Tensor, y: Tensor, p: float = 2.0, compute_mode: str = _AS_NEEDED) -> Tensor:
    x, y = (converted(operand, floating(operand.dtype)) for operand in alike(x, y))
    require(x.ndim >= 2 and y.ndim >= 2, "operand that is not a matrix")
    require(x.shape[-1] == y.shape[-1], "rows of different lengths")
    require(compute_mode in (_AS_NEEDED, _BY_PRODUCT, f"donot_{_BY_PRODUCT}"), "unknown mode")
    require(p >= 0, "negative order")
    require_room(*common_batch(x.shape[:-2], y.shape[:-2]), x.shape[-2], *y.shape[-2:])
    distances = vector_norm(x[..., None, :] - y[..., None, :, :], p, -1)
    is_large = max(x.shape[-2], y.shape[-2]) > _MANY_ROWS
    if p == 2 and (compute_mode == _BY_PRODUCT or (compute_mode == _AS_NEEDED and is_large)):
        x, y = moderate(x), moderate(y)
        squares = sum(x * x, -1, keepdim=True) + transposed(sum(y * y, -1, keepdim=True))
        return either(distances, (squares - 2 * matmul(x, transposed(y))).clip(0).sqrt(), reason=FORMULA)
    return distances


@op(LAPACK_REALS, method=False)
def pdist(x: Tensor, p: float = 2.0) -> Tensor:
    require(x.ndim == 2, "operand that is not a matrix")
    if p < 0:
        unspecified("negative order")
    require_room(x.shape[0], *x.shape)
    first, second = np.triu_indices(x.shape[0], 1)
    x = converted(x, floating(x.dtype))
    return vector_norm(move(lambda at: at[first], x) - move(lambda at: at[second], x), p, -1)


@op(LAPACK_REALS, in_place=True)
def renorm(x: Tensor, p: float, axis: int, max_norm: float) -> Tensor:
    stop_unless(x.ndim and 0 < p < inf and max_norm >= 0, "no axis, or no power or limit of a norm")
    x, along = moderate(x), axis_of(axis, x.ndim)
    stop_unless(x.dtype in FLOATS, "complex operand")
    parts = reshaped(x, [*x.shape, 1])  # so that the parts of a vector have an axis too
    norms = p_norm(parts, p, tuple(other for other in range(parts.ndim) if other != along))
    sizes = norms.array
    factors = xp.where(sizes > max_norm, max_norm / sizes, 1)
    slopes = xp.where(sizes > max_norm, -factors / sizes, 0)
    slopes = xp.where(sizes == max_norm, either(0.0, -1.0, reason=KINK) / sizes, slopes)
    return reshaped(parts * result(factors, x.dtype, (norms, lambda g: g * slopes)), x.shape)


def _paired_axes(axes: Any, ndim: int) -> list[tuple[int, int]]:
    if isinstance(axes, Tensor):
        if not axes.ndim:
            unspecified("0-dim tensor, which is not among the documented forms")
        axes = axes.tolist()
    if not isinstance(axes, list | tuple):
        require(0 <= integer(axes) <= ndim, "axis out of range")
        return [(ndim - axes + at, at) for at in range(axes)]
    nested = axes and not isinstance(axes[0], int)
    of_x, of_y = [*map(integers, axes if nested else [axes]), []][:2]
    if min([0, *of_x, *of_y]) < 0:
        may_refuse("negative axis, which the docstring does not mention")
    return list(zip(of_x + of_y[len(of_x) :], of_y + of_x[len(of_y) :], strict=True))


def _labels(term: str, ndim: int) -> list[int]:
    before, dots, after = term.partition("...")
    spread = ndim - len(before + after)
    require(spread >= 0 if dots else not spread, "not one label for each axis")
    letters = [ord(letter) - ord("a") for letter in before + after]
    return [*letters[: len(before)], *range(_LETTERS, _LETTERS + spread)[::-1], *letters[len(before) :]]


def _contracted(terms: Sequence[Term], output: Labels) -> Tensor:
    """The product of the terms, summed over the labels that `output` lacks. Each step is a matrix product."""
    note_rank(max(len(output), *(x.ndim for x, _ in terms)))
    found: dict[int, list[tuple[int]]] = {}
    for x, labels in terms:
        own = set(zip(labels, x.shape, strict=True))
        require(len(own) == len(set(labels)), "diagonal of axes whose lengths differ")
        for label, length in own:
            found.setdefault(label, []).append((length,))
    lengths = {label: broadcast_shape(*shapes)[0] for label, shapes in found.items()}
    if len(terms) > 2 or any(
        found[label] != [(lengths[label],)] * len(terms) for label in found if label not in output
    ):
        terms = [(moderate(x), labels) for x, labels in terms]  # a kernel may sum before it multiplies
    require_room(*(lengths[label] for label in output))
    x, labels = terms[0]
    rest = list(terms[1:]) or [(Tensor(xp.ones((), dtype=x.array.dtype), x.dtype), [])]
    while rest:
        y, others = rest.pop(0)
        needed, left, right = set(output).union(*(later for _, later in rest)), set(labels), set(others)
        batch, rows, columns = (
            sorted(group & needed) for group in (left & right, left - right, right - left)
        )
        summed = sorted((left | right) - needed)
        product = matmul(
            _grouped((x, labels), [batch, rows, summed], lengths),
            _grouped((y, others), [batch, summed, columns], lengths),
        )
        labels = batch + rows + columns
        x = reshaped(product, [lengths[label] for label in labels])
    return _grouped((x, labels), [[label] for label in output], lengths)


def _grouped(term: Term, groups: Sequence[Labels], lengths: Mapping[int, int]) -> Tensor:
    """With one axis for each group of labels, and broadcast along those that the term lacks."""
    x, labels = term
    order, own = [label for group in groups for label in group], dict(zip(labels, x.shape, strict=True))

    def arrange(at: NDArray[Any]) -> NDArray[Any]:
        at = np.einsum(at, labels, [label for label in order if label in own]).reshape(
            [own.get(label, 1) for label in order]
        )
        whole = np.broadcast_to(at, [lengths[label] for label in order])
        return whole.reshape([prod(lengths[label] for label in group) for group in groups])

    return move(arrange, x)
