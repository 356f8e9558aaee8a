"""The boundary grid: the same cases in every run, so that the classic bugs never depend on luck."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations
from typing import NamedTuple

from conformance.generate.case import Call
from conformance.generate.draw import Choice, Draw
from conformance.generate.in_place import in_place_cases
from conformance.generate.keywords import keyword_cases
from conformance.generate.traits import traits_of
from conformance.reference.dtypes import DType
from conformance.reference.registry import Api, Op
from conformance.worker.modes import Mode

_STATIC_ONE_IN = 16  # A static case costs as much as twenty dynamic ones.
_MIXTURES = 48
_FEW_OPTIONS = 3
_EVERYDAY = {"large", "ties", "zero"}
_OWN_KERNEL = ({"dtype"}, {"scalar"})  # These variations lead to other code, which has edges of its own.


class Variation(NamedTuple):
    choice: str  # its name
    option: int


class GridDraw(Draw):
    """Takes the given option at some choices, and the ordinary one at all others."""

    def __init__(self, op: Api, variations: dict[str, int]) -> None:
        super().__init__(op)
        self.variations = variations
        # The grid goes on to vary only the choices after the last variation, so that no pair comes twice.
        self.later_choices: list[Choice] = []

    def choose(self, choice: Choice) -> int:
        if choice.name in self.variations:
            self.later_choices.clear()
        else:
            self.later_choices.append(choice)
        return self.variations.get(choice.name, 0)


class ValidGridDraw(GridDraw):
    """Falls back on the ordinary option where an earlier variation has left fewer valid ones."""

    def choose(self, choice: Choice) -> int:
        option = super().choose(choice)
        return option if option < choice.valid else 0


class PreferringDraw(ValidGridDraw):
    """Takes the first of `dtypes` that the op has, wherever the domain asks for a dtype."""

    def __init__(self, op: Op, variations: dict[str, int], dtypes: Sequence[DType]) -> None:
        super().__init__(op, variations)
        self.dtypes = dtypes

    def dtype(
        self, name: str = "dtype", among: Collection[DType] | None = None, pair_with: Collection[DType] = ()
    ) -> DType:
        valid = self.op.dtypes if among is None else among
        return next((dtype for dtype in self.dtypes if dtype in valid), None) or super().dtype(
            name, among, ()
        )


def grid(op: Op) -> Iterator[Call]:
    """Yields each variation alone, with each paired option and, if it is one itself, with two of them."""
    singles = single_variations(op)
    nested = (GridDraw(op, variations).call() for variations in nested_variations(op, GridDraw.call))
    for call in chain(_extend(op, {}, depth=0, unpaired=0), _mixtures(op, singles), nested):
        yield call
        if call.inputs and not (call.in_place or call.is_random) and int(call.key, 16) % _STATIC_ONE_IN == 0:
            yield replace(call, mode=Mode.STATIC).with_inputs(lambda x: replace(x, strided=False))
    yield from in_place_cases(op, Draw(op).call(), singles.values())
    yield from keyword_cases(op, Draw(op).call(), singles.values())


def single_variations(op: Op) -> dict[Variation, Call]:
    """The call for each valid variation alone."""
    ordinary = GridDraw(op, {})
    ordinary.call()
    return {
        Variation(choice.name, option): GridDraw(op, {choice.name: option}).call()
        for choice in ordinary.later_choices
        for option in range(1, choice.valid)
    }


def nested_variations(record: Api, make: Callable[[GridDraw], object]) -> Iterator[dict[str, int]]:
    """Some choices come up only under a variation. Yields their options under each such variation.

    A choice of many options, such as the shape beside a scalar, is varied under the first alone.
    """

    def choices_after(variations: dict[str, int]) -> list[Choice]:
        draw = GridDraw(record, variations)
        make(draw)
        return draw.later_choices

    choices = choices_after({})
    done = {choice.name for choice in choices}
    for outer in choices:
        for option in range(1, outer.valid):
            for inner in choices_after({outer.name: option}):
                if inner.name not in done:
                    yield from ({outer.name: option, inner.name: nested} for nested in range(1, inner.valid))
                    if inner.valid > _FEW_OPTIONS:
                        done.add(inner.name)


def _mixtures(op: Op, singles: dict[Variation, Call]) -> Iterator[Call]:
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
        yield ValidGridDraw(op, chosen).call()


def _extend(op: Op, variations: dict[str, int], depth: int, unpaired: int) -> Iterator[Call]:
    """Yields the call with these variations, and those that add more.

    `depth` counts the variations, and `unpaired` those among them that no `pair_with` lists.
    """
    draw = GridDraw(op, variations)
    yield draw.call()
    for choice in draw.later_choices:
        for option in range(1, choice.total):
            extended = variations | {choice.name: option}
            now_unpaired = unpaired + 1 if option > choice.paired else unpaired
            is_edge = choice.paired < option <= choice.paired + choice.edges
            if option >= choice.valid:
                if not variations:  # An invalid option is tried only alone.
                    yield GridDraw(op, extended).call()
            elif is_edge and set(variations) in _OWN_KERNEL:
                yield from _extend(op, extended, depth=1, unpaired=1)  # The two count as one.
            elif now_unpaired <= 1 and depth + now_unpaired < 3:
                yield from _extend(op, extended, depth + 1, now_unpaired)
