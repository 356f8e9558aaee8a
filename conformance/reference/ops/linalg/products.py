"""Products of vectors, matrices and tensors."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import zip_longest
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import (
    NEGATIVE_AXIS,
    NO_BROADCASTING,
    axis_of,
    broadcast_shape,
    integer,
    integers,
    may_refuse_high_rank,
)
from conformance.reference.backend import Array, xp
from conformance.reference.builders import apply, move, reshaped
from conformance.reference.contract import (
    FORMULA,
    add_trait,
    either,
    may_refuse,
    require,
    require_room,
    require_specified,
    unspecified,
)
from conformance.reference.dtypes import (
    FLOATS,
    FLOATS_BUT_BFLOAT,
    FULL_FLOATS,
    FULL_INEXACT,
    INEXACT,
    WIDE_INTS,
    WIDE_NUMBERS,
    WIDE_REALS,
    DType,
)
from conformance.reference.helpers.elements import numbers
from conformance.reference.helpers.matrices import (
    adjoint,
    conjugated,
    moderate_floats,
    same_dtype,
    transposed,
)
from conformance.reference.ops.math.reduction import sum
from conformance.reference.registry import linalg, op
from conformance.reference.tensor import Tensor, result

_FIRST_OF_LENGTH_3 = 9  # Paddle's default for the axis of `cross`
Labels = Sequence[int]  # one for each axis
Term = tuple[Tensor, Labels]
_TERM = r"[a-z]*(\.\.\.)?[a-z]*"
_LETTERS = 26  # the axes under an ellipsis have the labels from here on


@op(WIDE_NUMBERS | {DType.int8}, also=["paddle.linalg.matmul"], operator="matmul", keywords="out")
def matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    if x.dtype is DType.int8:
        unspecified("int8, whose product the docstring gives no dtype")
    return _product(x, y, transpose_x, transpose_y)


@op(WIDE_NUMBERS | {DType.int8}, operands=["input", "mat2"])
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    if min(input.ndim, mat2.ndim) > 2 and input.shape[:-2] != mat2.shape[:-2]:
        may_refuse(NO_BROADCASTING)
    if max(input.ndim, mat2.ndim) > 3 and input.ndim != mat2.ndim:
        may_refuse("ranks that differ, which the docstring allows only up to three")
    return _product(input, mat2)


@op(INEXACT, keywords="out")
def bmm(x: Tensor, y: Tensor) -> Tensor:
    require(x.ndim == y.ndim == 3, "operand that is not a batch of matrices")
    require(x.shape[0] == y.shape[0], "batches of different sizes")
    return matmul(x, y)


@op(FULL_FLOATS, operands=["x", "vec"])
def mv(x: Tensor, vec: Tensor) -> Tensor:
    require(x.ndim == 2 and vec.ndim == 1, "operands that are not a matrix and a vector")
    return matmul(x, vec)


@op(FLOATS, in_place=True)
def addmm(input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0) -> Tensor:
    input, x, y = same_dtype(input, x, y)
    if not x.ndim == y.ndim == 2:
        unspecified("factor that is not a matrix")
    return _added_to_product(input, x, y, beta, alpha)


@op(FLOATS, in_place=True)
def baddbmm(input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0) -> Tensor:
    require(x.ndim == y.ndim == 3, "operand that is not a batch of matrices")
    require(x.shape[0] == y.shape[0], "batches of different sizes")
    input, x, y = same_dtype(input, x, y)
    return _added_to_product(input, x, y, beta, alpha)


@linalg(FULL_FLOATS)
def multi_dot(x: Sequence[Tensor]) -> Tensor:
    require_specified(len(x) > 1, "fewer than two factors")
    ranks = [factor.ndim for factor in x]
    require({ranks[0], ranks[-1]} <= {1, 2} and set(ranks[1:-1]) <= {2}, "factor that is not a matrix")
    return reduce(matmul, map(moderate_floats, x) if len(x) > 2 else x)


@op(FULL_INEXACT | WIDE_INTS, keywords="input other out")
def dot(x: Tensor, y: Tensor) -> Tensor:
    x, y = same_dtype(x, y)
    require(x.ndim in (1, 2) and y.ndim in (1, 2), "operand of a rank other than 1 or 2")
    require(x.shape == y.shape, "shapes that differ")
    return sum(_times(x, y), -1, x.dtype)


@op(FULL_INEXACT | WIDE_INTS, method=False, also=["paddle.linalg.vecdot"])
def vecdot(x: Tensor, y: Tensor, axis: int = -1) -> Tensor:
    x, y = same_dtype(x, y)
    return sum(conjugated(x) * y, integer(axis), x.dtype)


@op(FLOATS_BUT_BFLOAT)
def inner(x: Tensor, y: Tensor) -> Tensor:
    if not (x.ndim and y.ndim):
        return reshaped(outer(x, y), x.shape + y.shape)
    if x.shape[-1] != y.shape[-1] and 1 in (x.size, y.size):
        unspecified("one element, which may count as a scalar")
    require(x.shape[-1] == y.shape[-1], "inner lengths that differ")
    return tensordot(x, y, [[x.ndim - 1], [y.ndim - 1]])


@op(WIDE_NUMBERS, also=["paddle.ger"], keywords="input vec2 out")
def outer(x: Tensor, y: Tensor) -> Tensor:
    x, y = same_dtype(x, y)
    require_room(x.size, y.size)
    return matmul(reshaped(x, [x.size, 1]), reshaped(y, [1, y.size]))


@op(WIDE_NUMBERS - {DType.bfloat16}, also=["paddle.linalg.cross"])
def cross(x: Tensor, y: Tensor, axis: int | None = _FIRST_OF_LENGTH_3) -> Tensor:
    x, y = same_dtype(x, y)
    require(x.shape == y.shape, "shapes that differ")
    require(3 in x.shape, "axis whose length is not 3")
    along = x.shape.index(3) if axis in (None, _FIRST_OF_LENGTH_3) else axis_of(axis, x.ndim)
    require(x.shape[along] == 3, "axis whose length is not 3")

    def product(u: Array, v: Array) -> Array:
        return xp.roll(u * xp.roll(v, -1, axis=along) - xp.roll(u, -1, axis=along) * v, -1, axis=along)

    a, b = numbers(x), numbers(y)
    rules = (x, lambda g: product(xp.conj(b), g)), (y, lambda g: product(g, xp.conj(a)))
    return result(product(a, b), x.dtype, *rules)


@op(WIDE_REALS)
def kron(x: Tensor, y: Tensor) -> Tensor:
    x, y = same_dtype(x, y)
    pairs = list(zip_longest(x.shape[::-1], y.shape[::-1], fillvalue=1))[::-1]
    blocks = reshaped(x, [length for outer, _ in pairs for length in (outer, 1)])
    within = reshaped(y, [length for _, inner in pairs for length in (1, inner)])
    return reshaped(_times(blocks, within), [outer * inner for outer, inner in pairs])


@op(FLOATS_BUT_BFLOAT)
def tensordot(x: Tensor, y: Tensor, axes: Any = 2) -> Tensor:
    """A length of 1 broadcasts, and the shorter list of axes ends as the longer one does."""
    x, y = same_dtype(x, y)
    pairs = [(axis_of(a, x.ndim), axis_of(b, y.ndim)) for a, b in _paired_axes(axes, x.ndim)]
    require(not pairs or (x.ndim and y.ndim), "axis out of range")
    partner = {b: a for a, b in pairs}
    require(len(set(partner.values())) == len(pairs), "repeated axis")
    left, right = list(range(x.ndim)), [partner.get(axis, x.ndim + axis) for axis in range(y.ndim)]
    return _contracted(
        [(x, left), (y, right)], [label for label in left + right if label not in partner.values()]
    )


@op(FULL_INEXACT, method=False, operands=["operands"])
def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Letters have no case."""
    given, arrow, wanted = equation.lower().replace(" ", "").partition("->")
    if len(set(equation)) > len(set(equation.lower())):
        unspecified("a letter in both cases")
    written = given.split(",")
    require(all(re.fullmatch(_TERM, term) for term in [*written, wanted]), "malformed equation")
    require(len(written) == len(operands), "not one term for each operand")
    terms = [(x, _labels(term, x.ndim)) for x, term in zip(same_dtype(*operands), written, strict=True)]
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


def _product(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    x, y = same_dtype(x, y)
    require(x.ndim and y.ndim, "0-dim operand")
    left = reshaped(x, [1, *x.shape]) if x.ndim == 1 else transposed(x) if transpose_x else x
    right = reshaped(y, [*y.shape, 1]) if y.ndim == 1 else transposed(y) if transpose_y else y
    require(left.shape[-1] == right.shape[-2], "inner lengths that differ")
    batch = broadcast_shape(left.shape[:-2], right.shape[:-2])
    a, b = numbers(left), numbers(right)
    # torch has no matrix product of integers on a GPU.
    out = a @ b if x.dtype in INEXACT else xp.sum(a[..., None] * b[..., None, :, :], axis=-2)
    product = result(out, x.dtype, (left, lambda g: g @ adjoint(b)), (right, lambda g: adjoint(a) @ g))
    rows = left.shape[-2:-1] if x.ndim > 1 else []
    columns = right.shape[-1:] if y.ndim > 1 else []
    return reshaped(product, [*batch, *rows, *columns])


def _added_to_product(input: Tensor, x: Tensor, y: Tensor, beta: float, alpha: float) -> Tensor:
    # Where the factor is applied decides what overflows.
    orders = _scaled(matmul(x, y), alpha), matmul(_scaled(x, alpha), y), matmul(x, _scaled(y, alpha))
    product = either(*orders, reason=FORMULA)
    if input.shape != product.shape:
        may_refuse(NO_BROADCASTING)
    if list(broadcast_shape(input.shape, product.shape)) != product.shape:
        unspecified("term larger than the product")
    return apply(xp.add, [_scaled(input, beta), product], x.dtype, [lambda g, *_: g] * 2)


def _times(x: Tensor, y: Tensor) -> Tensor:
    return apply(xp.multiply, [x, y], x.dtype, (lambda g, out, a, b: g * b, lambda g, out, a, b: g * a))


def _paired_axes(axes: Any, ndim: int) -> list[tuple[int, int]]:
    if isinstance(axes, Tensor):
        if not axes.ndim:
            unspecified("0-dim tensor, which is not among the documented forms")
        axes = axes.tolist()
    if not isinstance(axes, list | tuple):
        require(0 <= integer(axes) <= ndim, "axis out of range")
        return [(ndim - axes + dim, dim) for dim in range(axes)]
    nested = axes and not isinstance(axes[0], int)
    of_x, of_y = [*map(integers, axes if nested else [axes]), []][:2]
    if min([0, *of_x, *of_y]) < 0:
        may_refuse(NEGATIVE_AXIS)
    return list(zip(of_x + of_y[len(of_x) :], of_y + of_x[len(of_y) :], strict=True))


def _contracted(terms: Sequence[Term], output: Labels) -> Tensor:
    """The product of the terms, summed over the labels that `output` lacks. Each step is a matrix product."""
    may_refuse_high_rank(max(len(output), *(x.ndim for x, _ in terms)))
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
        terms = [(moderate_floats(x), labels) for x, labels in terms]  # a kernel may sum before it multiplies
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


def _labels(term: str, ndim: int) -> list[int]:
    before, dots, after = term.partition("...")
    spread = ndim - len(before + after)
    require(spread >= 0 if dots else not spread, "not one label for each axis")
    letters = [ord(letter) - ord("a") for letter in before + after]
    return [*letters[: len(before)], *range(_LETTERS, _LETTERS + spread)[::-1], *letters[len(before) :]]


def _scaled(x: Tensor, factor: float) -> Tensor:
    """BLAS does not read a term whose factor is zero, so a NaN in it may be lost."""
    out = factor * x.array
    if not factor:
        out = either(out, xp.zeros_like(out), reason="infinity or NaN in a term whose factor is zero")
    return result(out, x.dtype, (x, lambda g: factor * g))


def _grouped(term: Term, groups: Sequence[Labels], lengths: Mapping[int, int]) -> Tensor:
    """With one axis for each group of labels, and broadcast along those that the term lacks."""
    x, labels = term
    order, own = [label for group in groups for label in group], dict(zip(labels, x.shape, strict=True))

    def arrange(positions: NDArray[Any]) -> NDArray[Any]:
        positions = np.einsum(positions, labels, [label for label in order if label in own]).reshape(
            [own.get(label, 1) for label in order]
        )
        whole = np.broadcast_to(positions, [lengths[label] for label in order])
        return whole.reshape([prod(lengths[label] for label in group) for group in groups])

    return move(arrange, x)
