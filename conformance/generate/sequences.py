"""Short sequences of the calls that have state: backward, hooks, clearing gradients and setting values.

A sequence holds only what the documentation gives a meaning, and keeps to that when shrinking drops steps: no name
is bound twice, and no graph is used after it was freed or after a leaf was changed.
"""

from dataclasses import dataclass, replace
from itertools import count
from typing import TypeVar

import hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from hypothesis.strategies._internal.featureflags import FeatureFlags

from conformance.generate.case import Scenario
from conformance.generate.explore import SETTINGS

T = TypeVar("T")

_OP = "paddle.Tensor.backward"
_STEPS = 14
_LEAVES = ("x", "y")
_OPENING = """\
def tensor(values):
    return paddle.to_tensor(np.array(values, "float32"))
def grad(leaf):  # no gradient yet counts as zeros
    return np.zeros(3, "float32") if leaf.grad is None else np.array(leaf.grad)
x, y = tensor([0.5, -1.5, 2]), tensor([1.25, 0.75, -0.5])
x.stop_gradient = y.stop_gradient = False
out, seen = [], {}
"""
# The order of hooks on different tensors is free, so each keeps its own record.
_CLOSING = "out += [grad(x), grad(y)] + [sum(seen[hook], np.zeros(3, 'float32')) for hook in sorted(seen)]"
_TRAITS = {
    "grad_tensor": "a-gradient-is-passed",
    "retain_graph": "the-graph-is-retained",
    "register_hook": "a-hook-is-set",
    ".remove()": "a-hook-is-removed",
    ".clear_grad": "a-gradient-is-cleared",
    ".set_value": "a-value-is-set",
    ".stop_gradient = True": "a-leaf-is-frozen",
    ".clone()": "a-tensor-is-cloned",
    ".detach()": "a-tensor-is-detached",
    "no_grad": "recording-is-off",
}

_choices = st.sampled_from(range(60))  # divisible by most numbers of options
_vectors = st.sampled_from([[1.5, -0.5, 0.25], [-2, 1, 0.75], [0.5, 3, -1.25]])


@dataclass(frozen=True, eq=False)
class StepSequence(Scenario):
    """A generated scenario. Its labels follow its steps, so that shrinking sheds them."""

    def __post_init__(self) -> None:
        labels = {trait for sign, trait in _TRAITS.items() for step in self.steps if sign in step}
        object.__setattr__(self, "labels", frozenset(labels))


@dataclass(frozen=True)
class _Value:
    """A variable of the script that later steps may use."""

    name: str
    flows: bool  # whether a gradient can pass through it
    graph: frozenset[str] = frozenset()  # the results that its backward pass frees


class _Machine(RuleBasedStateMachine):
    """Each rule adds a step to a script, and each run adds its steps to `finished`.

    Hypothesis goes by the names of the rules and of their parameters, so another name gives other cases.
    """

    def __init__(self, finished: list[tuple[str, ...]]) -> None:
        super().__init__()
        # Hypothesis switches rules off by a number up to 254, which a seed does not fix: see `explore`.
        self._rules_strategy.enabled_rules_strategy = st.just(FeatureFlags())
        self.finished = finished
        self.steps: list[str] = []
        self.values = [_Value(leaf, True) for leaf in _LEAVES]
        self.hooks: list[str] = []
        self.numbers = count(1)

    @property
    def roots(self) -> list[_Value]:
        return [value for value in self.values if value.graph]

    @property
    def after_backward(self) -> bool:
        """A change to a leaf ends every graph, so it waits until one was used."""
        return any(".backward(" in step for step in self.steps[-1:])

    @initialize(a=_choices, b=_choices, form=_choices)
    def begin(self, a: int, b: int, form: int) -> None:
        self.combine(a, b, form)

    @rule(a=_choices, b=_choices, form=_choices)
    def combine(self, a: int, b: int, form: int) -> None:
        forms = ["{} * {}", "{} + {}", "{} - {}", "{} * {}.detach()", "{}.clone() * {}"]
        left, right, template = _among(self.values, a), _among(self.values, b), _among(forms, form)
        name = f"t{next(self.numbers)}"
        self._add(f"{name} = {template.format(left.name, right.name)}")
        operands = [left] if "detach" in template else [left, right]
        sources = [operand for operand in operands if operand.flows]
        graph = frozenset({name} if sources else ()).union(*(source.graph for source in sources))
        self.values.append(_Value(name, bool(sources), graph))

    @rule(a=_choices, b=_choices)
    def combine_unrecorded(self, a: int, b: int) -> None:
        left, right, name = _among(self.values, a), _among(self.values, b), f"t{next(self.numbers)}"
        self._add(f"with paddle.no_grad(): {name} = {left.name} * {right.name}")
        self.values.append(_Value(name, False))

    @precondition(lambda self: self.roots)
    @rule(choice=_choices, sent=st.none() | _vectors, retain=st.booleans())
    def backward(self, choice: int, sent: list[float] | None, retain: bool) -> None:
        root = _among(self.roots, choice)
        arguments = [f"grad_tensor=tensor({sent})"] if sent else []
        if retain:
            arguments.append("retain_graph=True")
        self._add(f"{root.name}.backward({', '.join(arguments)})")
        if not retain:
            self.values = [value for value in self.values if not value.graph & root.graph]

    @rule(a=_choices, b=_choices, form=_choices, sent=st.none() | _vectors, retain=st.booleans())
    def train(self, a: int, b: int, form: int, sent: list[float] | None, retain: bool) -> None:
        """Without it, most sequences would compute no gradient."""
        self.combine(a, b, form)
        if self.values[-1].flows:
            self.backward(-1, sent, retain)

    @precondition(lambda self: any(value.flows for value in self.values))
    @rule(choice=_choices, form=_choices)
    def hook(self, choice: int, form: int) -> None:
        target, name = (
            _among([value for value in self.values if value.flows], choice),
            f"h{next(self.numbers)}",
        )
        body = _among(["g * 2", "g + 1", f'seen["{name}"].append(g.numpy())'], form)
        record = f'seen["{name}"] = []; ' if "seen" in body else ""
        self._add(f"{record}{name} = {target.name}.register_hook(lambda g: {body})")
        self.hooks.append(name)

    @precondition(lambda self: self.hooks and self.values[1].flows)  # a frozen y need not give up its hooks
    @rule(choice=_choices)
    def unhook(self, choice: int) -> None:
        self._add(f"{self.hooks.pop(choice % len(self.hooks))}.remove()")

    @rule(leaf=st.sampled_from(_LEAVES), method=st.sampled_from(["clear_grad", "clear_gradient"]))
    def clear(self, leaf: str, method: str) -> None:
        self._add(f"out.append(grad({leaf})); {leaf}.{method}()")

    @precondition(lambda self: self.after_backward)
    @rule(leaf=st.sampled_from(_LEAVES), values=_vectors, as_array=st.booleans())
    def set_value(self, leaf: str, values: list[float], as_array: bool) -> None:
        source = f"tensor({values}).numpy()" if as_array else f"tensor({values})"
        self._add(f"{leaf}.set_value({source})")
        self.values = self.values[: len(_LEAVES)]

    @precondition(lambda self: self.after_backward)
    @rule()
    def freeze_or_thaw(self) -> None:
        x, y = self.values[: len(_LEAVES)]
        self._add(f"y.stop_gradient = {y.flows}")
        self.values = [x, replace(y, flows=not y.flows)]

    def teardown(self) -> None:
        self.finished.append(tuple(self.steps))

    def _add(self, step: str) -> None:
        # Shrinking tells steps apart by their text.
        self.steps.append(f"{step}  # step {len(self.steps) + 1}" if step in self.steps else step)


def sequences(seed: int, examples: int) -> list[StepSequence]:
    finished: list[tuple[str, ...]] = []
    if examples:
        settings = hypothesis.settings(SETTINGS, max_examples=examples, stateful_step_count=_STEPS)
        machine = hypothesis.seed(f"{seed} {_OP}")(lambda: _Machine(finished))
        run_state_machine_as_test(machine, settings=settings)  # type: ignore[arg-type]  # a factory will do
    return [StepSequence((_OP,), _OPENING + "\n".join([*steps, _CLOSING]), steps=steps) for steps in finished]


def _among(options: list[T], choice: int) -> T:
    return options[choice % len(options)]
