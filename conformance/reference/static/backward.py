"""Gradients in a program: one step, which differentiates what the run has computed so far."""

from collections.abc import Sequence

from conformance.reference.backend import xp
from conformance.reference.contract import require, unspecified
from conformance.reference.static.program import default_main_program
from conformance.reference.static.variable import RecordedCall, Variable
from conformance.reference.tensor import Tensor, grad

_SUFFIX = "@GRAD"


def gradients(
    targets: Variable | Sequence[Variable],
    inputs: Variable | Sequence[Variable],
    target_gradients: Variable | Sequence[Variable | None] | None = None,
) -> list[Variable | None]:
    """None for an input that does not affect the targets."""
    targets = [targets] if isinstance(targets, Variable) else list(targets)
    inputs = [inputs] if isinstance(inputs, Variable) else list(inputs)
    reached = _differentiable_sources(targets)
    found = {id(x): _gradient_of(x) for x in inputs if id(x) in reached}
    call = RecordedCall(_differentiate, (targets, [reached[key] for key in found], target_gradients), {})
    default_main_program().append(call, list(found.values()))
    return [found.get(id(x)) for x in inputs]


def append_backward(loss: Variable) -> list[tuple[Variable, Variable]]:
    """Returns each parameter with its gradient, and the reference has no parameters."""
    require(isinstance(loss, Variable), "loss that is not a variable")
    if any(length != 1 for length in loss.shape):
        unspecified("loss of several elements")
    gradients(loss, list(default_main_program().feeds.values()))
    return []


def _gradient_of(x: Variable) -> Variable:
    gradient = Variable(x.shape, x.dtype, stop_gradient=False)
    gradient.name = x.name + _SUFFIX
    return gradient


def _differentiable_sources(targets: Sequence[Variable]) -> dict[int, Variable]:
    reached: dict[int, Variable] = {}
    pending = list(targets)
    while pending:
        x = pending.pop()
        if id(x) not in reached and not x.stop_gradient:
            if x.name.endswith(_SUFFIX):
                unspecified("gradient of a gradient, which the reference does not compute")
            reached[id(x)] = x
            pending += x.operands
    return reached


def _differentiate(
    targets: Sequence[Tensor], inputs: Sequence[Tensor], upstream: Tensor | Sequence[Tensor | None] | None
) -> list[Tensor]:
    found = grad(targets, inputs, upstream, retain_graph=True, allow_unused=True)
    return [
        Tensor(xp.zeros_like(x.array), x.dtype) if gradient is None else gradient
        for x, gradient in zip(inputs, found, strict=True)
    ]
