"""The training that every optimizer's case does: seven steps on a matrix `w` and a vector `b`.

The loss is linear, so each step's gradients are given and rounding errors do not feed back into them.
"""

from dataclasses import dataclass, field
from textwrap import indent
from typing import Any

from conformance.generate.case import Input, literal
from conformance.generate.draw import Arguments, Draw
from conformance.generate.layer_cases import layer_dtype
from conformance.generate.objects import AGAIN, New, ObjectCase, Source, new
from conformance.generate.values import cast

W, B = Source("w"), Source("b")
CLIPS = [
    new("nn.ClipGradByGlobalNorm", clip_norm=2.0),
    new("nn.ClipGradByNorm", clip_norm=2.0),
    new("nn.ClipGradByValue", max=1.0),
]
L1, L2 = new("regularizer.L1Decay", coeff=0.25), new("regularizer.L2Decay", coeff=0.5)

_SCHEDULER = new("optimizer.lr.ExponentialDecay", learning_rate=0.25, gamma=0.75)
_STEPS = 7  # RAdam changes its rule at the sixth.


@dataclass
class Training:
    """How the parameters are made and trained, apart from the optimizer's own arguments."""

    tensors: dict[str, Input]
    attr: Arguments = field(default_factory=dict)  # the `ParamAttr` of `b`
    setup: list[str] = field(default_factory=list)
    first_loss: str = "(w + b) * g[t]"
    later_loss: str = "(w + b) * g[t]"
    update: list[str] = field(default_factory=lambda: ["optimizer.step()", "optimizer.clear_grad()"])
    between: list[str] = field(default_factory=list)  # what happens after the first steps
    is_resumed: bool = False

    def case(self, variable: str, constructor: New, then: str = "") -> ObjectCase:
        """`then` makes the optimizer, where the case is about another object."""
        attr = ", ".join(f"{name}={literal(value)}" for name, value in self.attr.items())
        setup = [
            "w = paddle.create_parameter(w0.shape, w0.dtype)",
            f"b = paddle.create_parameter(b0.shape, b0.dtype{f', attr=paddle.ParamAttr({attr})' if attr else ''})",
            "w.set_value(w0)",
            "b.set_value(b0)",
            *self.setup,
        ]
        later = self._loop(f"2, {_STEPS}", self.later_loss)
        if self.is_resumed:
            # Paddle numbers its accumulators, and finds them in a state only if it counts from 0 again.
            again = [line for line in self.setup if line.startswith("scheduler")]
            resuming = ["state = optimizer.state_dict()", *again, f"optimizer = {AGAIN}"]
            lines = "\n".join([*resuming, "optimizer.set_state_dict(state)", later])
            later = f"with paddle.utils.unique_name.guard():\n{indent(lines, '    ')}"
        steps = [then, self._loop("2", self.first_loss), *self.between, later]
        return ObjectCase(
            variable, constructor, tuple(filter(None, steps)), "[w, b]", self.tensors, tuple(setup)
        )

    def _loop(self, span: str, loss: str) -> str:
        body = [f"loss = ({loss}).sum()", "loss.backward()", *self.update]
        return f"for t in range({span}):\n" + indent("\n".join(body), "    ")


def training(d: Draw) -> Training:
    dtype = layer_dtype(d)
    matrix, vector = d.pick("shapes", ((2, 3), (3,)), ((3, 37), (37,)), ((1,), (1,)))
    start, grads = d.plain("w0", matrix, dtype), d.plain("g", (_STEPS, *matrix), dtype)
    size = d.pick("values", 1.0, 1e-4, 300.0, "zero weights", "zero gradients")
    if size == "zero weights":
        start = Input(cast(start.wide * 0 + 0.0, dtype))
    elif size == "zero gradients":
        grads = Input(cast(grads.wide * (grads.wide > 0) + 0.0, dtype))
    else:
        grads = Input(cast(grads.wide * size, dtype))
    return Training({"w0": start, "b0": d.plain("b0", vector, dtype), "g": grads})


def optimizer_case(d: Draw, options: dict[str, list[Any]], of_group: Arguments | None = None) -> ObjectCase:
    """Makes the choices that all optimizers have.

    Args:
        options: The values to try for each argument of its own, beside the default.
        of_group: Options that a group of parameters may have for itself.
    """
    plan, parameters = training(d), d.op.signature.parameters
    arguments = {"learning_rate": _rate(d, plan)}
    for name, values in options.items():
        arguments[name] = d.pick(name, parameters[name].default, *values)
    if "weight_decay" in parameters and "weight_decay" not in options:
        arguments["weight_decay"] = d.pick("weight_decay", None, 0.25, 1, L1, L2)
    arguments["grad_clip"] = d.pick("clip", None, *CLIPS)
    own: list[Arguments] = [{"learning_rate": 0.5}, {"need_clip": False}, {"trainable": False}]
    if "weight_decay" in parameters and "weight_decay" not in options:
        own += [{"regularizer": L1}, {"regularizer": L2}]
    plan.attr = d.pick("attr", {}, *own)
    groups: list[Arguments] = [
        {"learning_rate": 0.25},
        *({name: value} for name, value in (of_group or {}).items()),
    ]
    if "weight_decay" in parameters:
        groups.append({"weight_decay": 0.5})
    group = d.pick("groups", None, *groups, {"grad_clip": CLIPS[2]}, pair_with=[{}])
    arguments["parameters"] = [W, B] if group is None else [{"params": [W], **group}, {"params": [B]}]
    _vary_use(d, plan)
    return plan.case("optimizer", new(d.op.name, **arguments))


def _rate(d: Draw, plan: Training) -> Any:
    default = d.op.signature.parameters["learning_rate"].default
    rates = [
        Source("scheduler"),
        Source("paddle.to_tensor([0.25])"),
        *([default] if isinstance(default, float) else []),
    ]
    rate = d.pick("rate", 0.25, *rates, invalid=[None])
    if rate == rates[0]:
        plan.setup.append(f"scheduler = {_SCHEDULER!r}")
        plan.update.append("scheduler.step()")
    return rate


def _vary_use(d: Draw, plan: Training) -> None:
    others = ["late gradient", "zeroed gradient", "dropped gradient", "minimize", "set_lr", "accumulated"]
    match d.pick("use", "plain", *others, pair_with=["resumed"]):
        case "resumed":
            plan.is_resumed = True
        case "late gradient":
            plan.first_loss = "w * g[t]"
        case "zeroed gradient":
            plan.later_loss = "w * g[t]"
        case "dropped gradient":
            plan.later_loss, plan.update[1] = "w * g[t]", "optimizer.clear_grad(set_to_zero=False)"
        case "minimize":
            plan.update[0] = "optimizer.minimize(loss)"
        case "set_lr" if not plan.setup:
            plan.between.append("optimizer.set_lr(0.125)")
        case "accumulated":
            del plan.update[1]
