"""The few cases of an op or a layer that run in the costly modes. Each of them varies many options at once.

Most edges are left to the grid: these modes share their kernels with the plain ones, and differ in how options
reach them.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, islice
from math import inf, nan
from typing import NamedTuple

import numpy as np

from conformance.generate.case import Call, Case
from conformance.generate.deployment import for_inference, is_worth_exporting
from conformance.generate.draw import Choice, Draw
from conformance.generate.dry_run import dry_run
from conformance.generate.grid import ValidGridDraw
from conformance.generate.in_modes import in_mode, runs_in
from conformance.generate.in_place import in_place_spellings
from conformance.generate.inputs import Input
from conformance.generate.layer_uses import after_other_lengths
from conformance.generate.second_order import explored_second_order, in_float64, second_order_samples
from conformance.generate.traits import traits_of
from conformance.reference.dtypes import DType
from conformance.reference.registry import Api, Op
from conformance.worker.modes import Mode
from conformance.worker.protocol import Packed, unpack

# A failure is looked for in the simpler modes, so each of those has all the samples of one that builds on it.
_MODES = (Mode.STATIC, Mode.TO_STATIC, Mode.SOT, Mode.PREDICTOR, Mode.ONEDNN)
_MOST_MIXTURES = 6
_MOST_FOR_SOT = 3
_TRAINING = (Mode.TO_STATIC, Mode.SOT)
_IN_PLACE_SHARE = 1 / 8  # The in-place variants share their way into a program, so some stand for all.
_EXAMPLES_PER_SAMPLE = 50
_OF_EXECUTION = ("strided", "gradients", "values of ")  # These choices are not the op's own.
_RETYPING = ("dtype", "mixed", "scalar", "spelling")
_EVERYDAY = {
    *("rank-3", "shapes-differ", "left-lower-rank", "right-lower-rank", "negative"),
    *("left-scalar", "right-scalar", "float-scalar", "method", "operator", "several-steps", "zero", "ties"),
}
_EXPLORED = _EVERYDAY | {"vector", "unit-dim", "float64", "integer", "int64"}


def mode_samples(record: Api) -> Iterator[Case]:
    """Yields the ordinary case and mixtures that try as many options as they can, in each mode."""
    mixtures = list(islice(_covering(record), _MOST_MIXTURES))
    samples = [*mixtures, *_harsh(record)] if mixtures else []
    deployed = list(filter(is_worth_exporting, map(for_inference, samples)))
    for mode in _MODES:
        chosen = deployed if mode.executor.deploys else samples
        if mode is Mode.SOT:
            chosen = mixtures[-_MOST_FOR_SOT:]
        yield from (_as_used(in_mode(sample, mode)) for sample in chosen if runs_in(sample, mode))
        if mode in _TRAINING and samples:
            yield from _in_place(record, in_mode(samples[0], mode), seed=0)
    yield from second_order_samples(record, mixtures)
    for mixture in mixtures:
        yield from after_other_lengths(mixture)


def explored_mode_samples(record: Api, seed: int, examples: int) -> Iterator[Case]:
    """Yields mixtures that come from the seed, each in one of the modes."""
    rng = Draw(record, seed).rng(f"modes of {record.name}")
    modes = [mode for mode in _MODES if mode is not Mode.STATIC]

    def options(choice: Choice) -> list[int]:
        return list(map(int, rng.permutation(range(1, choice.valid))[:2])) if rng.random() < 2 / 3 else []

    for _ in range(examples // _EXAMPLES_PER_SAMPLE):
        case = _Mixer(record, _EXPLORED, seed).mixture(options)
        mode = modes[rng.integers(len(modes))]
        case = _with_unknown_dims(case) if rng.random() < 1 / 2 else case
        if mode.executor.deploys:
            if runs_in(deployed := for_inference(case), mode) and is_worth_exporting(deployed):
                yield _as_used(in_mode(deployed, mode))
        elif runs_in(case, mode) and dry_run(case.job):
            yield _as_used(in_mode(case, mode))
            if mode in _TRAINING:
                yield from _in_place(record, in_mode(case, mode), seed)
        yield from explored_second_order(case, rng)


def _in_place(record: Api, case: Case, seed: int) -> Iterator[Case]:
    """A converted function has to write in place as eager code does, though a program cannot."""
    is_chosen = Draw(record, seed).rng(f"{record.name} in place").random() < _IN_PLACE_SHARE
    if is_chosen and isinstance(record, Op) and isinstance(case, Call) and case.is_convertible:
        yield from (replace(case, api=api) for api in in_place_spellings(record, case)[:1])


def _as_used(case: Case) -> Case:
    """A converted model with unknown lengths is used as in training: for many batches, which need no gradient."""
    if not case.mode.executor.converts or not case.has_unknown_dims:
        return case
    trained = [case.inputs[name] for name in case.loaded if case.inputs[name].grad]
    if trained:
        case = case.with_inputs(lambda x: replace(x, grad=x in trained))
    return replace(case, is_called_again=True)


def _covering(record: Api) -> Iterator[Case]:
    """After the first, a mixture is worth its cost only if it has a telling trait that no earlier one has."""
    mixer = _Mixer(record, _EVERYDAY)
    if not dry_run(mixer.ordinary.job):
        return
    yield mixer.ordinary
    for number in count():
        seen = set(mixer.seen)
        case = mixer.mixture(mixer.untried)
        if number and not any(map(_is_telling, mixer.seen - seen)):
            return
        yield case if number % 2 else _with_unknown_dims(case)


def _harsh(record: Api) -> Iterator[Case]:
    """Yields a call of an op in float64, with its paired options and as many values that are not finite as it bears.

    A pass that rewrites an op may lose digits or NaN, and the everyday samples would show neither.
    """
    if not isinstance(record, Op) or record.is_random:
        return
    mixer = _Mixer(record, _EXPLORED | {"long-axis"})
    call = in_float64(
        mixer.mixture(lambda choice: [1] if choice.paired and choice.name not in _RETYPING else [])
    )
    first = next((x for x in call.inputs.values() if x.dtype is DType.float64), None)
    if first is None or DType.float64 not in record.dtypes:
        return
    for specials in ([nan, inf, -inf], [nan], []):
        case = _starting_with(specials, first, call)
        report = dry_run(case.job, fully_specified=True)
        if report and all(_is_mostly_finite(output) for output in report.outputs or ()):
            yield case
            return


def _starting_with(elements: list[float], target: Input, case: Case) -> Case:
    values = target.values.copy()
    values.flat[: len(elements)] = elements
    return case.with_inputs(lambda x: replace(x, values=values) if x is target else x)


def _is_mostly_finite(packed: Packed) -> bool:
    values = unpack(packed)
    return bool(2 * np.isfinite(values).sum() > values.size)


def _with_unknown_dims(case: Case) -> Case:
    state = [case.inputs[name] for name in case.loaded]
    return case.with_inputs(lambda x: replace(x, unknown_dims=x not in state))


class _Drawn(NamedTuple):
    case: Case
    traits: set[str]
    later_choices: list[Choice]


class _Mixer:
    """Makes valid cases that vary one choice after the other, and gain no traits but options and the `allowed`."""

    def __init__(self, record: Api, allowed: set[str], seed: int = 0) -> None:
        self.record = record
        self.seed = seed
        self.ordinary = self._draw({}).case
        self.allowed = allowed | traits_of(self.ordinary)
        self.tried: set[tuple[str, int]] = set()
        self.seen = traits_of(self.ordinary)
        self.rng = Draw(record, seed).rng("tried options")

    def untried(self, choice: Choice) -> list[int]:
        """Once all have been tried, one of them mostly comes again, so that it meets the options of other choices."""
        options = [option for option in range(1, choice.valid) if (choice.name, option) not in self.tried]
        if not options and choice.valid > 1 and self.rng.random() < 2 / 3:
            return [int(self.rng.integers(1, choice.valid))]
        return options

    def mixture(self, options: Callable[[Choice], list[int]]) -> Case:
        """At each choice it takes, of the `options` that will do, the plainest that has a trait not yet seen."""
        variations: dict[str, int] = {}
        current = self._draw(variations)
        choices = current.later_choices
        while choices:
            choice, *choices = choices
            offered = [] if choice.name.startswith(_OF_EXECUTION) else options(choice)
            varied = {option: self._draw(variations | {choice.name: option}) for option in offered}
            for option in sorted(varied, key=lambda option: self._rank(varied[option])):
                self.tried.add((choice.name, option))
                if self._is_worthwhile(varied[option], current, choices) and self._will_do(varied[option]):
                    variations[choice.name] = option
                    current = varied[option]
                    choices = current.later_choices
                    break
        self.seen |= current.traits
        return current.case

    def _draw(self, variations: dict[str, int]) -> _Drawn:
        draw = ValidGridDraw(self.record, variations)
        draw.seed = self.seed
        case = draw.call() if isinstance(self.record, Op) else draw.object_case()
        return _Drawn(case, traits_of(case), draw.later_choices)

    def _rank(self, drawn: _Drawn) -> tuple[bool, bool, float]:
        """An argument that no sample has given goes before a further form of one that has been."""
        unseen = drawn.traits - self.seen
        has_new_argument = any(trait.startswith("with-") for trait in unseen)
        return not has_new_argument, not any(map(_is_telling, unseen)), len(unseen) or inf

    def _is_worthwhile(self, drawn: _Drawn, current: _Drawn, choices: list[Choice]) -> bool:
        """An option that shows nothing new must not keep the later `choices` from coming up, as a scalar does."""
        hidden = {choice.name for choice in choices} - {choice.name for choice in drawn.later_choices}
        return not hidden or any(map(_is_telling, drawn.traits - self.seen - current.traits))

    def _will_do(self, drawn: _Drawn) -> bool:
        is_usual = all(map(_is_of_option, drawn.traits - self.allowed))
        return is_usual and dry_run(drawn.case.job, fully_specified=True) is not None


def _is_telling(trait: str) -> bool:
    return _is_of_option(trait) or trait.endswith(("-scalar", "-lower-rank"))


def _is_of_option(trait: str) -> bool:
    return ":" in trait or trait.startswith("with-")
