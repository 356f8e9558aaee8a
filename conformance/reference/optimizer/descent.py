"""The optimizers that step along the gradient or an average of it, at one rate for all elements."""

import numpy as np

from conformance.reference.backend import Array, xp
from conformance.reference.contract import require
from conformance.reference.optimizer.base import Clip, Decay, Optimizer, Parameters, Rate, Step, optimizer


@optimizer
class SGD(Optimizer):
    def __init__(
        self,
        learning_rate: Rate = 0.001,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate, parameters, weight_decay, grad_clip, name, multi_precision=multi_precision
        )

    def _updated(self, step: Step) -> Array:
        return step.value - step.rate * step.decayed_grad()


@optimizer
class Momentum(Optimizer):
    _takes_tensor_rate = True

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        momentum: float = 0.9,
        parameters: Parameters = None,
        use_nesterov: bool = False,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        rescale_grad: float = 1.0,
        use_multi_tensor: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            momentum=momentum,
            use_nesterov=use_nesterov,
            multi_precision=multi_precision,
            rescale_grad=rescale_grad,
        )

    def _updated(self, step: Step) -> Array:
        grad, momentum = step.with_decay(step.grad * step.option("rescale_grad")), step.option("momentum")
        velocity = step.keep("velocity", momentum * step.recall("velocity") + grad)
        return step.value - step.rate * (
            grad + momentum * velocity if step.group["use_nesterov"] else velocity
        )


@optimizer
class ASGD(Optimizer):
    """Steps along the mean of the last `batch_num` gradients."""

    _takes_tensor_rate = True

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        batch_num: int = 1,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        require(batch_num > 0, "count that is not positive")
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            batch_num=batch_num,
            multi_precision=multi_precision,
        )

    def _updated(self, step: Step) -> Array:
        batches, number = step.group["batch_num"], step.count("m")
        turn = (number - 1) % batches
        recent = step.recall("y", shape=[batches, *step.param.shape])
        total = step.keep("d", step.recall("d") - recent[turn] + step.grad)
        is_its_turn = np.arange(batches).reshape([-1] + [1] * step.param.ndim) == turn
        step.keep("y", xp.where(xp.from_host(is_its_turn), step.grad, recent))
        return step.value - step.rate * step.with_decay(total / min(number, batches))
