"""A domain is a function that makes the arguments of one call, asking a `Draw` for every choice.

The first option of a choice is the ordinary one, and any other is a *variation*. The grid tries each variation
alone, and together with each option that a choice lists under `pair_with`. Each dtype and each Python scalar also
meets the options under `edges`. Exploration makes all the choices at random. The large cases stretch
the lengths that come from `length`, `shape` and `shapes`.
"""

import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from conformance.generate import shapes, values
from conformance.generate.case import Call
from conformance.generate.in_place import in_place_spellings
from conformance.generate.inputs import Input, Values
from conformance.generate.literals import OPERATORS
from conformance.generate.long_sums import LongSum
from conformance.generate.notation import call_with
from conformance.generate.objects import ObjectCase
from conformance.generate.shapes import Shape
from conformance.generate.values import SIGNED, Span
from conformance.reference.dtypes import INEXACT, DType
from conformance.reference.in_place import is_in_place
from conformance.reference.registry import OPS, Api, importing_module
from conformance.worker.modes import Mode

T = TypeVar("T")
Arguments = dict[str, Any]
DrawArguments = Callable[["Draw"], Arguments]
DrawCase = Callable[["Draw"], ObjectCase]


@dataclass(frozen=True)
class Domain:
    """The inputs of one op: how to draw the arguments of a call, and which calls add up very many terms."""

    arguments: DrawArguments
    long_sums: Sequence[LongSum] = ()
    source_module: str = ""  # The module that declares it. An edit there makes the op's stored results stale.


class ClassDomain(NamedTuple):
    """The cases of one class."""

    case: DrawCase
    source_module: str


DOMAINS: dict[str, Domain] = {}
CLASS_DOMAINS: dict[str, ClassDomain] = {}

_BY_ORDINARINESS = [DType.float32, DType.int64, DType.bool, DType.complex64, *DType]
_PAIRED_DTYPES = (DType.int64, DType.float64, DType.complex64)
_MIXED = [
    (DType.float32, DType.int64),
    (DType.float32, DType.float64),
    (DType.float64, DType.float32),
    (DType.float16, DType.float32),
    (DType.float16, DType.bfloat16),
    (DType.int32, DType.int64),
    (DType.bool, DType.float32),
    (DType.float64, DType.complex64),
    (DType.complex64, DType.int64),
]
_RIGHT_SCALARS = [2.5, 0, 0.0, 1, -1, -2, 0.5, 3, 0.1, 35, 2**24 + 1, 1e-9, np.inf, np.nan, True, 1.3 + 0.7j]
_LEFT_SCALARS = [2, 2.5, 0, -3, 0.1, np.inf]


def domain(*ops: str, long_sums: Sequence[LongSum] = ()) -> Callable[[DrawArguments], DrawArguments]:
    def register(function: DrawArguments) -> DrawArguments:
        DOMAINS.update({f"paddle.{op}": Domain(function, long_sums, importing_module()) for op in ops})
        return function

    return register


def class_domain(*classes: str) -> Callable[[DrawCase], DrawCase]:
    def register(function: DrawCase) -> DrawCase:
        CLASS_DOMAINS.update(
            {f"paddle.{name}": ClassDomain(function, importing_module()) for name in classes}
        )
        return function

    return register


@dataclass(frozen=True)
class Choice:
    """One choice that a domain asks for, with the counts of its options.

    The options are numbered: the ordinary one, those of `pair_with`, the edges, the others, and last the invalid.
    """

    name: str
    paired: int
    valid: int
    total: int
    edges: int = 0


class _Operand(NamedTuple):
    tensor: Input
    boundary: str  # the kind of its values, as `values.boundaries` names it


def _rng(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(f"{seed} {name}".encode()))


@lru_cache(maxsize=256)  # Most cases of a grid have the same few operands.
def _ordinary(seed: int, name: str, shape: Shape, dtype: DType, span: Span) -> Values:
    return values.ordinary(_rng(seed, name), shape, dtype, span)


class Draw:
    """Answers the choices of a domain. This class makes the ordinary call, and its subclasses vary it."""

    def __init__(self, op: Api, seed: int = 0) -> None:
        self.op = op
        self.seed = seed
        self.contiguous_only = False  # for an op that reads memory, whose layout the reference does not have
        self._first: _Operand | None = None
        self.operator_only = False  # for a Python number that the function does not take

    def choose(self, choice: Choice) -> int:
        """The number of the option to take."""
        return 0

    def vary(self, ordinary: int, low: int, high: int) -> int:
        """A number that the grid keeps ordinary, and exploration draws from `low` to `high`."""
        return ordinary

    def length(self, ordinary: int, *bounds: int) -> int:
        """A length that may be any number. Exploration draws it between the two `bounds`, if there are any."""
        return self.stretch(self.vary(ordinary, *bounds) if bounds else ordinary)

    def stretch(self, length: int) -> int:
        """The length as it is, except in a large case."""
        return length

    def at_most(self, length: int, limit: int) -> int:
        """Keeps a length short where the result is far larger. A large case minds the result by itself."""
        return min(length, limit)

    def elements(self, name: str, shape: Shape, dtype: DType, span: Span) -> Values:
        """The ordinary values of a tensor."""
        return _ordinary(self.seed, name, shape, dtype, span).copy()

    def pick(
        self,
        name: str,
        ordinary: T,
        *others: T,
        pair_with: Sequence[T] = (),
        edges: Sequence[T] = (),
        invalid: Sequence[Any] = (),
    ) -> T:
        """One of the options. The grid pairs the `invalid` ones, which may be merely undocumented, with nothing."""
        options: list[T] = [ordinary, *pair_with, *edges, *others, *invalid]
        valid = len(options) - len(invalid)
        return options[self.choose(Choice(name, len(pair_with), valid, len(options), len(edges)))]

    def flag(self, name: str, ordinary: bool = False) -> bool:
        return self.pick(name, ordinary, pair_with=[not ordinary])

    def rng(self, name: str) -> np.random.Generator:
        return _rng(self.seed, name)

    def dtype(
        self,
        name: str = "dtype",
        among: Collection[DType] | None = None,
        pair_with: Collection[DType] = _PAIRED_DTYPES,
    ) -> DType:
        """Any dtype at all. Those outside `among`, which defaults to the op's own, are only tried for crashes."""
        among = self.op.dtypes if among is None else among
        ordinary, *rest = [dtype for dtype in dict.fromkeys(_BY_ORDINARINESS) if dtype in among]
        return self.pick(
            name,
            ordinary,
            *(dtype for dtype in rest if dtype not in pair_with),
            pair_with=[dtype for dtype in rest if dtype in pair_with],
            invalid=[dtype for dtype in DType if dtype not in among],
        )

    def shape(
        self,
        name: str = "shape",
        min_rank: int = 0,
        max_rank: int = 6,
        pair_with: Sequence[Shape] = shapes.PAIRED_SHAPES,
    ) -> Shape:
        if self.vary(0, 0, 1):
            return shapes.random_shape(self.vary, min_rank, max_rank)
        ordinary, *rest = [shape for shape in shapes.SINGLE if min_rank <= len(shape) <= max_rank]
        pair_with = [shape for shape in rest if shape in pair_with]
        invalid = [(2,) * rank for rank in (min_rank - 1, max_rank + 1) if 0 <= rank <= 6]
        others = [other for other in rest if other not in pair_with]
        return tuple(
            map(self.stretch, self.pick(name, ordinary, *others, pair_with=pair_with, invalid=invalid))
        )

    def shapes(
        self, name: str = "shapes", pair_with: Sequence[tuple[Shape, Shape]] = shapes.PAIRED_SHAPE_PAIRS
    ) -> tuple[Shape, Shape]:
        """Two shapes that broadcast, or just fail to."""
        if self.vary(0, 0, 1):
            return shapes.random_pair(self.vary)
        left, right = self.pick(name, *shapes.PAIRS, pair_with=pair_with, invalid=shapes.INVALID_PAIRS)
        stretched = {length: self.stretch(length) for length in dict.fromkeys(left + right) if length != 1}
        return tuple(stretched.get(n, n) for n in left), tuple(stretched.get(n, n) for n in right)

    def tensor(
        self,
        name: str = "x",
        shape: Sequence[int] | None = None,
        dtype: DType | None = None,
        span: Span = SIGNED,
    ) -> Input:
        """An operand with each kind of boundary value. Any after the first may also resemble the first."""
        dtype = dtype or self.dtype()
        shape = self.shape() if shape is None else tuple(shape)
        edges = [kind for kind in values.boundaries(dtype) if kind in values.EDGES]
        kinds = [kind for kind in values.boundaries(dtype) if kind not in ("zeros", *edges)]
        pair_with = ["zeros"] if self._first is None else ["as the first", "near the first"]
        if self._first is not None:
            kinds.append("zeros")
        kind = self.pick(f"values of {name}", "ordinary", *kinds, pair_with=pair_with, edges=edges)
        elements = self.elements(name, shape, dtype, span)
        if self._first and kind == "near the first" and self._first.tensor.values.size:
            return Input(values.near(self._first.tensor.values, shape, dtype))
        if self._first and kind == "as the first":
            kind = self._first.boundary
        tensor = Input(values.at_boundary(kind, elements, dtype))
        self._first = self._first or _Operand(tensor, kind)
        return tensor

    def plain(self, name: str, shape: Sequence[int], dtype: DType, span: Span = SIGNED) -> Input:
        """A tensor with ordinary values only."""
        return Input(self.elements(name, tuple(shape), dtype, span))

    def operands(self, span: Span = SIGNED, scalar_y: bool = False) -> Arguments:
        """`x` and `y` for an elementwise op. With `scalar_y`, the function takes a number as the operator does."""
        x_dtype = y_dtype = self.dtype()
        if x_dtype is DType.float32:
            x_dtype, y_dtype = self.pick("mixed", (x_dtype, y_dtype), *_MIXED, pair_with=[_MIXED[0][::-1]])
        has_operator = self.op.apis[-1] in OPERATORS
        scalars = [("y", scalar) for scalar in _RIGHT_SCALARS] if scalar_y or has_operator else []
        scalars += [("x", scalar) for scalar in _LEFT_SCALARS] if has_operator else []
        pair_with = [("y", 2)] if scalars else []
        side, scalar = (
            self.pick("scalar", ("", 0), *scalars, pair_with=pair_with) if x_dtype is y_dtype else ("", 0)
        )
        if side:
            self.operator_only = side == "x" or not scalar_y
            tensor = self.tensor("x", None, x_dtype, span if side == "y" else SIGNED)
            return {"x": tensor, "y": tensor} | {side: scalar}
        x_shape, y_shape = self.shapes()
        return {"x": self.tensor("x", x_shape, x_dtype, span), "y": self.tensor("y", y_shape, y_dtype)}

    def axis(self, ndim: int, ordinary: Any = -1, name: str = "axis") -> Any:
        """Every axis from either end, and the first past each end. `ordinary` may be the op's default."""
        rank = max(ndim, 1)
        others = [axis for axis in range(-rank, rank) if axis not in (ordinary, 0)]
        return self.pick(
            name, ordinary, *others, pair_with=[] if ordinary == 0 else [0], invalid=[rank, -rank - 1, 0.5]
        )

    def axes(self, ndim: int, name: str = "axis") -> Any:
        """None, one axis or several, as a number, a list or a tensor."""
        rank = max(ndim, 1)
        several = [
            [0],
            [],
            list(range(rank)),
            tuple(range(-1, -rank - 1, -1)),
            [0, -1][:rank],
            [*range(1, rank)],
        ]
        others = [*range(1, rank), *range(-rank, -1), *several, self.integers([0, -1][:rank])]
        invalid = [rank, -rank - 1, [0, rank], [0, 0], [0, -rank], 0.5]
        return self.pick(name, None, *others, pair_with=[0, -1], invalid=invalid)

    def index(self, name: str, length: int, shape: Sequence[int], negative: bool = False) -> Input:
        """Positions along an axis of `length`. With `negative`, they may count from the end."""
        size = int(np.prod(shape))
        spread = np.resize(self.rng(name).permutation(max(length, 1)), size)
        first = np.arange(size) == 0
        from_the_end = [spread - length, np.where(first, -length, spread)]
        positions = self.pick(
            name,
            spread,
            np.full(size, length - 1),
            np.zeros(size),
            *(from_the_end if negative else []),
            pair_with=[np.resize(spread[: max(size // 2, 1)], size)],
            invalid=[np.where(first, past, spread) for past in (length, -length - 1, 2**30)]
            + ([] if negative else from_the_end),
        )
        dtype = self.pick(f"dtype of {name}", DType.int64, DType.int32, invalid=[DType.float32])
        return Input(values.cast(positions, dtype).reshape(tuple(shape)))

    def integers(self, numbers: Any, dtype: DType = DType.int64) -> Input:
        """A tensor where an axis, a count or a shape belongs."""
        return Input(np.array(numbers, dtype.storage))

    def object_case(self) -> ObjectCase:
        """What the domain of a class makes. It is to a class what `call` is to an op."""
        return CLASS_DOMAINS[self.op.name].case(self)

    def call(self) -> Call:
        """The domain's arguments, and the choices that every op has: spelling, gradients, layout and mode."""
        call = call_with(self.op.name, DOMAINS[self.op.name].arguments(self))
        call = replace(call, api=self._spelling(call)).with_inputs(replace)  # No tensor appears twice.
        floats = [x for x in call.inputs.values() if x.dtype in INEXACT]
        subsets = [[x] for x in floats[:3]] if len(floats) > 1 else []
        wanted = self.pick("gradients", floats, [], *subsets)
        matrices = [x for x in call.inputs.values() if x.ndim > 1 and x.values.size > 1]
        layouts = [[x] for x in matrices[:3]]
        if len(matrices) > 1:
            layouts.append(matrices)
        strided = [] if self.contiguous_only else self.pick("strided", [], *layouts)
        mode, unknown_dims = Mode.DYNAMIC, False
        if call.inputs and not strided and not call.in_place and not call.is_random:
            mode, unknown_dims = self.pick(
                "mode", (mode, False), (Mode.STATIC, False), (Mode.STATIC, bool(matrices))
            )
        return replace(call, mode=mode).with_inputs(
            lambda x: replace(x, grad=x in wanted, strided=x in strided, unknown_dims=unknown_dims)
        )

    def _spelling(self, call: Call) -> str:
        first = next(iter(call.arguments.values()), None)
        operators = [api for api in self.op.apis if api in OPERATORS and api != self.op.name]
        if self.operator_only and len(call.arguments) == 2:
            return operators[0]
        in_place = in_place_spellings(OPS[self.op.name], call)
        if in_place and self.vary(0, 0, 7) == 7:  # The grid has its own few cases for these.
            return in_place[self.vary(0, 0, len(in_place) - 1)]
        operators = [api for api in operators if OPERATORS[api].count("{}") == len(call.arguments)]
        named = [
            api
            for api in self.op.apis[1:]
            if api not in OPERATORS and not is_in_place(api)
            if isinstance(first, Input) or ".Tensor." not in api
        ]
        return self.pick("spelling", self.op.name, *named, pair_with=operators)
