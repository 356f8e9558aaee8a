"""The shapes of the boundary grid, and random ones for exploration."""

from collections.abc import Callable

Shape = tuple[int, ...]
Vary = Callable[[int, int, int], int]

LONG = 67  # several AVX-512 vectors of float32, and a tail

SINGLE: list[Shape] = [
    *[(2, 3), (5,), (2, 3, 4), (2, 3, 2, 2), (2, 1, 3, 2, 2), (2, 1, 2, 1, 3, 2)],
    *[(), (1,), (1, 1), (1, 3), (3, 1), (3, 3), (2, 1, 3)],
    *[(0,), (0, 3), (2, 0), (0, 0), (0, 2, 3), (2, 0, 3), (2, 3, 0)],
    *[(LONG,), (2, LONG), (LONG, 2), (1031,)],
]
PAIRED_SHAPES: list[Shape] = [(2, LONG), (2, 3, 4)]


def _either_way(*pairs: tuple[Shape, Shape]) -> list[tuple[Shape, Shape]]:
    return [ordered for pair in pairs for ordered in (pair, pair[::-1])]


PAIRED_SHAPE_PAIRS: list[tuple[Shape, Shape]] = [((3,), (2, 3)), ((LONG,), (LONG,))]
PAIRS = [
    *(
        (shape, shape)
        for shape in [(2, 3), (), (1,), (5,), (2, 3, 4), (2, 3, 2, 2), (2, 1, 3, 2, 2), (1031,)]
    ),
    *((shape, shape) for shape in [(0,), (0, 3), (2, 0)]),
    *_either_way(
        ((2, 3), (3,)), ((2, 3), (1,)), ((2, 3), ()), ((1,), ()), ((2, 3), (2, 1)), ((2, 3), (1, 3))
    ),
    *_either_way(((2, 1), (1, 3)), ((2, 1, 3), (4, 1)), ((2, 3, 4), (3, 1)), ((2, LONG), (LONG,))),
    *_either_way(
        ((0,), (1,)), ((0,), ()), ((0, 3), (1, 3)), ((0, 3), (3,)), ((2, 0), (2, 1)), ((0, 1), (1, 3))
    ),
]
INVALID_PAIRS = _either_way(((2, 3), (2,)), ((2, 3), (3, 3)), ((0,), (2,)), ((0, 3), (2, 3)))


def off_by_one(shape: Shape) -> list[Shape]:
    """Each axis in turn one longer and one shorter."""
    return [
        (*shape[:axis], other, *shape[axis + 1 :])
        for axis, length in enumerate(shape)
        for other in (length + 1, length - 1)
        if other >= 0
    ]


def random_shape(vary: Vary, min_rank: int = 0, max_rank: int = 6) -> Shape:
    rank = vary(min_rank, min_rank, min(max_rank, max(min_rank, 4)))
    shape = [vary(2, 1, 5) for _ in range(rank)]
    if shape and vary(0, 0, 5) == 5:
        shape[vary(0, 0, rank - 1)] = vary(16, 8, 40)
    return tuple(shape)


def random_pair(vary: Vary) -> tuple[Shape, Shape]:
    whole = random_shape(vary)

    def part(start: int) -> Shape:
        return tuple(1 if vary(0, 0, 3) == 3 else length for length in whole[start:])

    full, short = part(0), part(vary(0, 0, len(whole)))
    return (short, full) if vary(0, 0, 1) else (full, short)
