"""The programs of each topic, and the modes in which they run."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from conformance.generate.in_modes import in_mode
from conformance.generate.programs import chains, control_flow, fusion, writes
from conformance.generate.programs.builder import Builder
from conformance.generate.programs.chains import MOST_STEPS, Recipe
from conformance.generate.programs.program import (
    CHAINS,
    CONTROL_FLOW,
    CONV_FUSION,
    MATMUL_FUSION,
    WRITES,
    Program,
)
from conformance.generate.programs.shrinking import renumbered
from conformance.generate.programs.trial import Unsound
from conformance.worker.modes import Mode

_ATTEMPTS = 12
_VARIETY = 0.2


class _Fixed(NamedTuple):
    """Programs that are the same for every seed. Each runs in all of the modes."""

    recipes: Callable[[], Iterable[tuple[str, Recipe]]]
    modes: str


class _Explored(NamedTuple):
    """Programs that come from the seed. They take the modes in turn."""

    recipe: Recipe
    modes: str
    share: float  # how many there are for each example


FIXED = {
    CHAINS: [
        _Fixed(chains.fixed_recipes, "dynamic static to_static onednn second_order"),
        _Fixed(chains.recipes_with_views, "dynamic"),
    ],
    CONV_FUSION: [
        _Fixed(fusion.conv_recipes, "predictor onednn"),
        _Fixed(partial(fusion.activation_recipes, "biased-conv"), "onednn"),
    ],
    MATMUL_FUSION: [
        _Fixed(fusion.matmul_recipes, "predictor onednn"),
        _Fixed(partial(fusion.activation_recipes, "batched-matmul", "linear"), "onednn"),
    ],
    WRITES: [_Fixed(writes.fixed_recipes, "dynamic to_static"), _Fixed(writes.recipes_with_views, "dynamic")],
    CONTROL_FLOW: [
        _Fixed(control_flow.fixed_recipes, "to_static"),
        _Fixed(control_flow.recipes_with_breaks, "sot"),
    ],
}
EXPLORED = {
    CHAINS: [
        _Explored(chains.random_chain, "dynamic static second_order", 0.6),
        _Explored(chains.random_chain, "to_static onednn to_static predictor sot", 0.6),
    ],
    CONV_FUSION: [_Explored(fusion.random_conv_model, "onednn onednn predictor", 0.3)],
    MATMUL_FUSION: [_Explored(fusion.random_matmul_model, "onednn onednn predictor", 0.3)],
    WRITES: [
        _Explored(partial(writes.random_writes, has_views=True), "dynamic", 0.6),
        _Explored(partial(writes.random_writes, has_views=False), "to_static sot to_static", 0.3),
    ],
    CONTROL_FLOW: [_Explored(control_flow.random_control_flow, "to_static sot to_static", 0.4)],
}


def fixed_programs(topic: str) -> Iterator[Program]:
    """Each has a seed of its own name, so that a new one changes no other."""
    for recipes, modes in FIXED[topic]:
        for name, recipe in recipes():
            for mode in _modes(modes):
                if program := build(topic, recipe, mode, name):
                    yield program


def explored_programs(topic: str, seed: int, examples: int) -> Iterator[Program]:
    for index, (recipe, modes, share) in enumerate(EXPLORED[topic]):
        for number, mode in enumerate(islice(cycle(_modes(modes)), round(examples * share))):
            if program := build(topic, recipe, mode, f"{seed} {index} {number}", _VARIETY):
                yield program


def _modes(names: str) -> Sequence[Mode]:
    return list(map(Mode, names.split()))


def build(topic: str, recipe: Recipe, mode: Mode, name: str, variety: float = 0) -> Program | None:
    """Follows a recipe until it gives a sound program. `name` seeds its choices."""
    chance = np.random.default_rng(zlib.crc32(f"{topic} {name}".encode()))
    has_unknown_batch = chance.random() < 1 / 2
    for _ in range(_ATTEMPTS):
        with suppress(Unsound):
            program = _prepared(renumbered(recipe(Builder(topic, chance, variety))), mode, has_unknown_batch)
            if 2 <= len(program.steps) <= MOST_STEPS and program.is_sound and _suits(program):
                return program
    return None


def _suits(program: Program) -> bool:
    return program.mode is not Mode.SECOND_ORDER or any(x.grad for x in program.inputs.values())


def _prepared(program: Program, mode: Mode, has_unknown_batch: bool) -> Program:
    """A shape decides nothing at run time unless its length is unknown when the program is built."""
    reads_shapes = ".shape" in program.script
    unknown_dims = mode.executor.converts and (reads_shapes or has_unknown_batch)
    moved = in_mode(replace(program, is_called_again=mode.executor.converts), mode)
    return moved.with_inputs(
        lambda x: (
            replace(x, unknown_dims=True, batch_only=not reads_shapes)
            if unknown_dims and not x.is_parameter
            else x
        )
    )
