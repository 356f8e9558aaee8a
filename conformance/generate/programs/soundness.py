"""Which programs may be judged. Generation, shrinking and case files all keep to these."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from conformance.generate.case import Call
from conformance.generate.inputs import Input, Values
from conformance.generate.programs.aliasing import has_specified_writes
from conformance.generate.programs.program import Program
from conformance.generate.programs.shrinking import without_dead_steps
from conformance.generate.programs.trial import Trial, Unsound
from conformance.nested import instances_in, leaves
from conformance.reference.dtypes import FLOATS
from conformance.worker.modes import Mode

_NUDGE = 1e-5  # This is about as far as a few float32 kernels move a value.
_MOST_DRIFT = 2e-3  # as a share of a result's scale; the judge takes no bound above 1e-2 for a pass
_OPEN_AXES = (0, 1)  # Only these lengths are ever declared unknown.
_CONTROL_FLOW = (ast.If, ast.IfExp, ast.For, ast.While)


def is_sound(program: Program) -> bool:
    try:
        check(program)
    except Unsound:
        return False
    return True


def check(program: Program) -> None:
    """Raises `Unsound` unless the program is valid in its mode, and its results are steady."""
    tree, steps = program.tree, program.steps
    if not steps:
        raise Unsound("it calls no op")
    stored = [
        node for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    if any(node.id in program.inputs for node in stored):
        raise Unsound("it assigns to an input")
    has_control_flow = any(isinstance(node, _CONTROL_FLOW) for node in ast.walk(tree))
    if program.mode is Mode.STATIC and (has_control_flow or program.writes_in_place):
        raise Unsound("static mode has neither Python's control flow nor writes in place")
    if program.mode.executor.deploys:
        unused = program.inputs.keys() - without_dead_steps(program).inputs.keys()
        if unused - set(program.parameters):
            raise Unsound("jit.save asks that each input reach an output")
    has_gradients = any(x.grad for x in program.inputs.values())
    if not has_specified_writes(tree, program.mode is Mode.DYNAMIC, has_gradients):
        raise Unsound("what a write does depends on which tensors share memory, or are kept for backward")
    trial = Trial(program.inputs)
    results = trial.run(program.script, backward=True)
    outputs = results[: len(leaves(trial.scope.get("out")))]
    if has_gradients and has_twins(outputs):
        raise Unsound("two outputs may be one tensor, which paddle.grad refuses")
    if not results:
        raise Unsound("`out` holds no tensor")
    if _has_branches(program):
        contrary = Trial(program.inputs, is_contrary=True).run(program.script)
        if [result.shape for result in contrary] != [output.shape for output in outputs]:
            raise Unsound("the branches give different shapes")
    if program.has_unknown_dims and any(_rank_depends_on(axis, program, trial) for axis in _OPEN_AXES):
        raise Unsound("no inference can know whether an unknown length is 1")
    # A tie, a kink or a step close by would move the results, and so would ill conditioning.
    nudged = {name: _nudged(x) for name, x in program.inputs.items()}
    others = Trial(nudged, interpretation=1).run(program.script, backward=True)
    if len(others) != len(results) or not all(map(_is_close, results, others)):
        raise Unsound("rounding may change a result by too much")


def has_twins(outputs: Sequence[Values]) -> bool:
    """An op that changes nothing may return its very operand."""
    return any(np.array_equal(first, second) for first, second in combinations(outputs, 2))


def calls_of(program: Program, is_eager: bool = True) -> list[Call]:
    """Each step as a case of its own, with the values that it gets. A branch that is not taken counts too."""
    trials = [Trial(program.inputs)]
    if _has_branches(program):
        trials.append(Trial(program.inputs, is_contrary=True))
    for trial in trials:
        trial.run(program.script)
    return [step.call(is_eager) for trial in trials for step in trial.steps]


def _rank_depends_on(axis: int, program: Program, trial: Trial) -> bool:
    """Whether a step would get an operand of another rank if this unknown length were 1, as after `squeeze`."""

    def cut(x: Input) -> Input:
        is_unknown = x.ndim > axis and x.declared_shape[axis] == -1
        return replace(x, values=np.take(x.values, [0], axis)) if is_unknown else x

    single = Trial(program.with_inputs(cut).inputs)
    with suppress(Unsound):  # The steps up to that point still tell.
        single.run(program.script)
    ranks, others = _ranks(trial), _ranks(single)
    return any(ranks[line] != others[line] for line in ranks.keys() & others.keys())


def _ranks(trial: Trial) -> dict[int, set[int]]:
    """Those of the operands when each line was first reached. Other lengths may take other branches, or fill longer lists."""
    return {step.line: {x.ndim for x in instances_in(step.operands, Input)} for step in reversed(trial.steps)}


def _has_branches(program: Program) -> bool:
    return any(isinstance(node, ast.If | ast.IfExp) for node in ast.walk(program.tree))


def _nudged(x: Input) -> Input:
    if x.dtype not in FLOATS:
        return x
    factors = 1 + _NUDGE * np.resize([1, -1, -0.5, 1, 0.5, -1, 0.25], x.shape)
    return replace(x, values=(x.values * factors).astype(x.values.dtype))


def _is_close(result: Values, other: Values) -> bool:
    if result.shape != other.shape:
        return False
    return bool(np.abs(result - other).max() <= _MOST_DRIFT * max(np.abs(result).max(), 0.1))
