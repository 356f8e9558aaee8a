"""The training that every optimizer's case does: a few steps on a matrix `w` and a vector `b`.

The loss is linear, so each step's gradients are given and rounding errors do not feed back into them.
"""

from dataclasses import dataclass, field, replace
from textwrap import indent
from typing import Any

import numpy as np

from conformance.generate.draw import Arguments, Draw
from conformance.generate.inputs import Input
from conformance.generate.literals import literal
from conformance.generate.objects import AGAIN, New, ObjectCase, Source, new
from conformance.generate.shapes import Shape
from conformance.generate.values import cast
from conformance.reference.dtypes import DType

W, B = Source("w"), Source("b")
BY_GLOBAL_NORM = new("nn.ClipGradByGlobalNorm", clip_norm=2.0)
BY_NORM, BY_VALUE = new("nn.ClipGradByNorm", clip_norm=2.0), new("nn.ClipGradByValue", max=1.0)
L1, L2 = new("regularizer.L1Decay", coeff=0.25), new("regularizer.L2Decay", coeff=0.5)

_SCHEDULER = new("optimizer.lr.ExponentialDecay", learning_rate=0.25, gamma=0.75)
_LOSS, _LOSS_WITHOUT_B = "(w + b) * g[t]", "w * g[t]"


@dataclass(frozen=True)
class Training:
    """How the parameters are made and trained, and the arguments that all optimizers have."""

    arguments: Arguments = field(default_factory=dict)
    attr: Arguments = field(default_factory=dict)  # the `ParamAttr` of `b`
    group: Arguments | None = None  # With these options `w` is in one group, and `b` is in another.
    dtype: DType = DType.float32
    shape: Shape = (2, 3)
    steps: int = 4
    size_of_weights: float = 1
    size_of_gradients: float = 1
    has_zero_gradients: bool = False
    losses: tuple[str, str] = (_LOSS, _LOSS)  # of the first two steps, and of the others
    step: str = "optimizer.step()"
    clear: str = "optimizer.clear_grad()"
    halfway: str = ""
    is_scheduled: bool = False
    is_resumed: bool = False

    def case(self, d: Draw, variable: str, constructor: New, then: str = "") -> ObjectCase:
        """`then` makes the optimizer, where the case is about another object."""
        attr = ", ".join(f"{name}={literal(value)}" for name, value in self.attr.items())
        scheduler = [f"scheduler = {_SCHEDULER!r}"] if self.is_scheduled else []
        setup = (
            "w = paddle.create_parameter(w0.shape, w0.dtype)",
            f"b = paddle.create_parameter(b0.shape, b0.dtype{attr and f', attr=paddle.ParamAttr({attr})'})",
            "w.set_value(w0)",
            "b.set_value(b0)",
            *scheduler,
        )
        later = self._loop(f"2, {self.steps}", self.losses[1])
        if self.is_resumed:
            # Paddle numbers its accumulators, and finds them in a state only if it counts from 0 again.
            resuming = ["state = optimizer.state_dict()", *scheduler, f"optimizer = {AGAIN}"]
            lines = "\n".join([*resuming, "optimizer.set_state_dict(state)", later])
            later = f"with paddle.utils.unique_name.guard():\n{indent(lines, '    ')}"
        steps = filter(None, [then, self._loop("2", self.losses[0]), self.halfway, later])
        return ObjectCase(variable, constructor, tuple(steps), "[w, b]", self._tensors(d), setup)

    def _loop(self, span: str, loss: str) -> str:
        body = [f"loss = ({loss}).sum()", "loss.backward()", self.step, self.clear]
        if self.is_scheduled:
            body.append("scheduler.step()")
        return f"for t in range({span}):\n" + indent("\n".join(filter(None, body)), "    ")

    def _tensors(self, d: Draw) -> dict[str, Input]:
        weights = d.plain("w0", self.shape, self.dtype).wide * self.size_of_weights + 0.0
        grads = d.plain("g", (self.steps, *self.shape), self.dtype).wide * self.size_of_gradients
        if self.has_zero_gradients:
            grads = np.maximum(grads, 0)
        bias = d.plain("b0", self.shape[-1:], self.dtype)
        return {"w0": Input(cast(weights, self.dtype)), "b0": bias, "g": Input(cast(grads, self.dtype))}


OF_TENSORS = [
    Training(dtype=DType.float64),
    Training(shape=(2, 19)),
    Training(size_of_weights=0),
    Training(size_of_gradients=1e-4),
    Training(size_of_gradients=300),
    Training(has_zero_gradients=True),
]
# These reach code that each optimizer has for itself.
_FOR_ALL = [
    *OF_TENSORS,
    Training({"learning_rate": Source("scheduler")}, is_scheduled=True),
    Training({"learning_rate": Source("paddle.to_tensor([0.25])")}),
    Training({"weight_decay": 0.25}),
    Training({"grad_clip": BY_GLOBAL_NORM}),
    Training(attr={"learning_rate": 0.5}),
    Training(group={"learning_rate": 0.25}),
    Training(losses=(_LOSS_WITHOUT_B, _LOSS)),
    Training(losses=(_LOSS, f"{_LOSS} * 0")),  # The moments go on moving the weights.
]
# Paddle has one piece of code for these, but for the optimizers that take their steps in their own way.
_SHARED = [
    *(Training({"weight_decay": decay}) for decay in (1, L1, L2)),
    *(Training({"grad_clip": clip, "weight_decay": 0.25}) for clip in (BY_NORM, BY_VALUE)),
    *(Training({"weight_decay": 0.25}, attr={"regularizer": own}) for own in (L1, L2)),
    Training({"grad_clip": BY_GLOBAL_NORM}, attr={"need_clip": False}),
    Training({"weight_decay": 0.25}, attr={"trainable": False}),
    Training({"weight_decay": 0.25}, group={"weight_decay": 0.5}),
    Training({"weight_decay": 0.25}, group={"weight_decay": 0.0}),
    Training({"learning_rate": Source("scheduler")}, group={"learning_rate": 0.25}, is_scheduled=True),
    Training({"grad_clip": BY_NORM}, group={"grad_clip": BY_VALUE}),
    Training({"grad_clip": BY_GLOBAL_NORM}, group={}),
    Training(attr={"learning_rate": 0.5}, group={}),
    Training(attr={"regularizer": L2}, group={}),
    Training(losses=(_LOSS, _LOSS_WITHOUT_B)),
    Training(losses=(_LOSS, _LOSS_WITHOUT_B), clear="optimizer.clear_grad(set_to_zero=False)"),
    Training(clear=""),
    Training(halfway="optimizer.set_lr(0.125)"),
    Training(step="optimizer.minimize(loss)"),
    Training(step="optimizer.minimize(loss)", group={}),
]


def optimizer_case(
    d: Draw,
    options: dict[str, list[Any]],
    of_group: Arguments | None = None,
    *,
    in_full: bool = False,
    steps: int = 4,
) -> ObjectCase:
    """Combines the optimizer's own options with one way to train, which may be resumed halfway.

    Args:
        options: The values to try for each argument of its own, beside the default.
        of_group: Options that a group of parameters may have for itself.
        in_full: Whether to try what all optimizers share, too.
        steps: How many to take.
    """
    parameters = d.op.signature.parameters
    trainings = [*_FOR_ALL, *_SHARED] if in_full else [*_FOR_ALL]
    if of_group:
        trainings.append(Training(group=of_group))
    if isinstance(default_rate := parameters["learning_rate"].default, float):
        trainings.append(Training({"learning_rate": default_rate}))
    possible = [training for training in trainings if training.arguments.keys() <= parameters.keys()]
    training = d.pick("training", Training(), *possible)
    own = {name: d.pick(name, parameters[name].default, *values) for name, values in options.items()}
    groups = [W, B] if training.group is None else [{"params": [W], **training.group}, {"params": [B]}]
    arguments = {"learning_rate": 0.25, "parameters": groups} | own | training.arguments
    training = replace(training, steps=steps, is_resumed=d.pick("resumed", False, True))
    return training.case(d, "optimizer", new(d.op.name, **arguments))
