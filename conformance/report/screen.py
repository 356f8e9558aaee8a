"""Lists with headings, cut so that together they fit on one screen."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple


class Block(NamedTuple):
    """A heading, and the lines of each entry under it. An entry is made only when its turn comes."""

    heading: str
    entries: Iterator[list[str]]


def shared_screen(blocks: Sequence[Block], room: int, at_least_one: bool = True) -> tuple[list[str], int]:
    """Returns the lines, and how many entries they show. The blocks take turns at the room, the first first."""
    room -= 2 * len(blocks)
    shown: list[list[list[str]]] = [[] for _ in blocks]
    waiting = deque(range(len(blocks)))
    while waiting:
        position = waiting.popleft()
        entry = next(blocks[position].entries, None)
        if entry is not None and (len(entry) <= room or (at_least_one and not any(shown))):
            room -= len(entry)
            shown[position].append(entry)
            waiting.append(position)
    lines = []
    for block, entries in zip(blocks, shown, strict=True):
        lines += ["", block.heading, *chain.from_iterable(entries)]
    return lines, sum(map(len, shown))
