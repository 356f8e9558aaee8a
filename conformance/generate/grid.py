"""The boundary grid: the same cases in every run, so that the classic bugs never depend on luck."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations

from conformance.generate.case import Call
from conformance.generate.draw import Choice, Draw
from conformance.generate.in_place import in_place_cases
from conformance.generate.keywords import keyword_cases
from conformance.generate.traits import traits_of
from conformance.reference.registry import Op
from conformance.worker.modes import Mode

_STATIC_ONE_IN = 16  # a static case costs as much as twenty dynamic ones
_MIXTURES = 48
_EVERYDAY = {"large", "ties", "zero"}
_OWN_KERNEL = ({"dtype"}, {"scalar"})  # the departures that lead to other code, which has edges of its own


class GridDraw(Draw):
    def __init__(self, op: Op, departures: dict[str, int]) -> None:
        super().__init__(op)
        self.departures = departures
        self.later_choices: list[
            Choice
        ] = []  # those after the last departure, so that none is combined twice

    def choose(self, choice: Choice) -> int:
        if choice.name in self.departures:
            self.later_choices.clear()
        else:
            self.later_choices.append(choice)
        return self.departures.get(choice.name, 0)


class _Mixing(GridDraw):
    def choose(self, choice: Choice) -> int:
        option = super().choose(choice)
        return option if option < choice.valid else 0  # an earlier departure may have left fewer options


def grid(op: Op) -> Iterator[Call]:
    """Each departure from the ordinary call: alone, with each pivot and, if it is a pivot, with two."""
    singles = _singles(op)
    for call in chain(_extend(op, {}, 0, 0), _mixtures(op, singles)):
        yield call
        if call.inputs and not call.in_place and int(call.key, 16) % _STATIC_ONE_IN == 0:
            yield replace(call, mode=Mode.STATIC).with_inputs(lambda x: replace(x, strided=False))
    yield from in_place_cases(op, iter([Draw(op).call(), *singles.values()]))
    yield from keyword_cases(op, Draw(op).call(), singles.values())


def _singles(op: Op) -> dict[tuple[str, int], Call]:
    """Each valid departure alone."""
    ordinary = GridDraw(op, {})
    ordinary.call()
    departures = [
        (choice.name, option) for choice in ordinary.later_choices for option in range(1, choice.valid)
    ]
    return {departure: GridDraw(op, dict([departure])).call() for departure in departures}


def _mixtures(op: Op, singles: dict[tuple[str, int], Call]) -> Iterator[Call]:
    """Options in many combinations, on everyday tensors: code for one option often forgets another."""
    ordinary = traits_of(Draw(op).call())
    options = defaultdict(list)
    has_arguments = False
    for (name, option), call in singles.items():
        added = traits_of(call) - ordinary
        of_arguments = {trait for trait in added if ":" in trait or trait.startswith("with-")}
        if added and added - of_arguments <= _EVERYDAY and call.api == op.name:
            options[name].append(option)
            has_arguments |= bool(of_arguments)
    pairs = sum(len(a) * len(b) for a, b in combinations(options.values(), 2)) if has_arguments else 0
    rng = Draw(op).rng("mixtures")
    for _ in range(min(2 * pairs, _MIXTURES)):
        chosen = {name: int(rng.choice(among)) for name, among in options.items() if rng.random() < 2 / 3}
        yield _Mixing(op, chosen).call()


def _extend(op: Op, departures: dict[str, int], depth: int, non_pivots: int) -> Iterator[Call]:
    draw = GridDraw(op, departures)
    yield draw.call()
    for choice in draw.later_choices:
        for option in range(1, choice.total):
            more = non_pivots + (option > choice.pivots)
            if option >= choice.valid:
                if not depth:
                    yield GridDraw(op, {choice.name: option}).call()
            elif set(departures) in _OWN_KERNEL and 0 < option - choice.pivots <= choice.edges:
                yield from _extend(op, departures | {choice.name: option}, 1, 1)  # the two count as one
            elif more <= 1 and depth + more < 3:
                yield from _extend(op, departures | {choice.name: option}, depth + 1, more)
