"""The boundary grid: the same cases in every run, so that the classic bugs never depend on luck."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.generate.case import Call
from conformance.generate.draw import Choice, Draw
from conformance.generate.in_place import in_place_cases
from conformance.reference.registry import Op

_STATIC_ONE_IN = 16  # a static case costs as much as twenty dynamic ones
_OWN_KERNEL = ({"dtype"}, {"scalar"})  # the departures that lead to other code, which has edges of its own


class Departing(Draw):
    def __init__(self, op: Op, departures: dict[str, int]) -> None:
        super().__init__(op)
        self.departures = departures
        self.still_open: list[Choice] = []  # those after the last departure, so that none is combined twice

    def choose(self, choice: Choice) -> int:
        if choice.name in self.departures:
            self.still_open.clear()
        else:
            self.still_open.append(choice)
        return self.departures.get(choice.name, 0)


def grid(op: Op) -> Iterator[Call]:
    """Each departure from the ordinary call: alone, with each pivot and, if it is a pivot, with two."""
    for call in _extend(op, {}, 0, 0):
        yield call
        if call.inputs and not call.in_place and int(call.key, 16) % _STATIC_ONE_IN == 0:
            yield replace(call, static=True).with_inputs(lambda x: replace(x, strided=False))
    yield from in_place_cases(op, _singles(op))


def _singles(op: Op) -> Iterator[Call]:
    """The ordinary call, and each valid departure from it alone."""
    ordinary = Departing(op, {})
    yield ordinary.call()
    for choice in ordinary.still_open:
        for option in range(1, choice.valid):
            yield Departing(op, {choice.name: option}).call()


def _extend(op: Op, departures: dict[str, int], depth: int, non_pivots: int) -> Iterator[Call]:
    draw = Departing(op, departures)
    yield draw.call()
    for choice in draw.still_open:
        for option in range(1, choice.total):
            more = non_pivots + (option > choice.pivots)
            if option >= choice.valid:
                if not depth:
                    yield Departing(op, {choice.name: option}).call()
            elif set(departures) in _OWN_KERNEL and 0 < option - choice.pivots <= choice.edges:
                yield from _extend(op, departures | {choice.name: option}, 1, 1)  # the two count as one
            elif more <= 1 and depth + more < 3:
                yield from _extend(op, departures | {choice.name: option}, depth + 1, more)
