"""Adam and its kin, which divide a moving average of the gradient by one of its size."""

from collections.abc import Callable
from math import sqrt
from typing import Any

from conformance.reference.backend import Array, xp
from conformance.reference.contract import either, require
from conformance.reference.optimizer.base import (
    Clip,
    Decay,
    Group,
    Optimizer,
    Parameters,
    Rate,
    Step,
    optimizer,
)
from conformance.reference.tensor import Tensor

Number = float | Tensor


@optimizer
class Adam(Optimizer):
    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: Number = 0.9,
        beta2: Number = 0.999,
        epsilon: Number = 1e-8,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        use_multi_tensor: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        _check_options(beta1, beta2, epsilon)
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            multi_precision=multi_precision,
            amsgrad=amsgrad,
        )
        self._lazy_mode = lazy_mode

    def _gradient(self, param: Tensor, group: Group) -> Any:
        """Unless it is lazy, plain Adam is documented to take a sparse gradient as it takes the dense one."""
        extras = [
            self._lazy_mode,
            group["grad_clip"],
            group["weight_decay"],
            getattr(param, "regularizer", None),
        ]
        return param.grad if any(extras) else Tensor(param.node.grad, param.dtype)

    def _updated(self, step: Step) -> Array:
        return step.value - step.rate * _adam_direction(step, step.decayed_grad())


@optimizer
class AdamW(Optimizer):
    """Its weight decay does not pass through the averages, though a parameter's own regularizer does."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: Number = 0.9,
        beta2: Number = 0.999,
        epsilon: Number = 1e-8,
        parameters: Parameters = None,
        weight_decay: Number = 0.01,
        use_lowprecision_moment: bool = False,
        lr_ratio: Callable[[Tensor], float] | None = None,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: Clip = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        _check_options(beta1, beta2, epsilon)
        require(isinstance(weight_decay, int | Number), "weight decay that is no number")
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            multi_precision=multi_precision,
            amsgrad=amsgrad,
        )
        self._lr_ratio = lr_ratio or (lambda param: 1.0)
        self._decays = apply_decay_param_fun or (lambda name: True)

    def _updated(self, step: Step) -> Array:
        grad = step.decayed_grad() if getattr(step.param, "regularizer", None) else step.grad
        direction = _adam_direction(step, grad)
        if self._decays(step.param.name):
            direction = direction + step.option("weight_decay") * step.value
        return step.value - step.rate * self._lr_ratio(step.param) * direction


@optimizer
class Adamax(Optimizer):
    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: Number = 0.9,
        beta2: Number = 0.999,
        epsilon: Number = 1e-8,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        _check_options(beta1, beta2, epsilon)
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
        )

    def _updated(self, step: Step) -> Array:
        grad = step.decayed_grad()
        mean = step.average("moment", grad, "beta1")
        faded = step.option("beta2") * step.recall("inf_norm") + step.option("epsilon")
        peak = step.keep("inf_norm", xp.maximum(faded, xp.abs(grad)))
        return step.value - step.rate / (1 - step.power("beta1")) * mean / peak


@optimizer
class NAdam(Optimizer):
    def __init__(
        self,
        learning_rate: Rate = 0.002,
        beta1: Number = 0.9,
        beta2: Number = 0.999,
        epsilon: Number = 1e-8,
        momentum_decay: float = 0.004,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        _check_options(beta1, beta2, epsilon)
        require(momentum_decay >= 0, "negative option")
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            momentum_decay=momentum_decay,
        )

    def _updated(self, step: Step) -> Array:
        grad, number = step.decayed_grad(), step.count("step")
        mean, mean_square = _moments(step, grad)
        mu, next_mu = (
            step.option("beta1") * (1 - 0.96 ** (t * step.group["momentum_decay"]) / 2)
            for t in (number, number + 1)
        )
        product = step.keep("mu_product", step.recall("mu_product", 1.0, shape=[1]) * mu)[0]
        ahead = next_mu * mean / (1 - product * next_mu) + (1 - mu) * grad / (1 - product)
        size = xp.sqrt(mean_square / (1 - step.power("beta2")))
        return step.value - step.rate * ahead / (size + step.option("epsilon"))


@optimizer
class RAdam(Optimizer):
    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: Number = 0.9,
        beta2: Number = 0.999,
        epsilon: Number = 1e-8,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        _check_options(beta1, beta2, epsilon)
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
        )

    def _updated(self, step: Step) -> Array:
        mean, mean_square = _moments(step, step.decayed_grad())
        direction = mean / (1 - step.power("beta1"))
        correction = xp.sqrt(1 - step.power("beta2"))
        # The length of the plain average that the moving one resembles, now and in the end.
        beta2, number = step.option("beta2"), step.count("step")
        final = 2 / (1 - beta2) - 1
        length = final - 2 * number * beta2**number / (1 - beta2**number)
        if length > 5:
            rectifier = sqrt((length - 4) * (length - 2) * final / ((final - 4) * (final - 2) * length))
            direction = direction * rectifier * correction / (xp.sqrt(mean_square) + step.option("epsilon"))
        return step.value - step.rate * direction


@optimizer
class Lamb(Optimizer):
    """Corrects the bias of the averages as its paper does. The docstring's formula has lost the `1 -` there."""

    _takes_tensor_rate = True

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        lamb_weight_decay: float = 0.01,
        beta1: Number = 0.9,
        beta2: Number = 0.999,
        epsilon: Number = 1e-6,
        parameters: Parameters = None,
        grad_clip: Clip = None,
        exclude_from_weight_decay_fn: Callable[[Tensor], bool] | None = None,
        multi_precision: bool = False,
        always_adapt: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            None,
            grad_clip,
            name,
            lamb_weight_decay=lamb_weight_decay,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            exclude_from_weight_decay_fn=exclude_from_weight_decay_fn,
            multi_precision=multi_precision,
            always_adapt=always_adapt,
        )

    def _updated(self, step: Step) -> Array:
        mean, mean_square = _moments(step, step.decayed_grad())
        mean, mean_square = mean / (1 - step.power("beta1")), mean_square / (1 - step.power("beta2"))
        direction = mean / (xp.sqrt(mean_square) + step.option("epsilon"))
        excludes = step.group["exclude_from_weight_decay_fn"]
        decays = step.group["lamb_weight_decay"] > 0 and not (excludes and excludes(step.param))
        if decays:
            direction = direction + step.option("lamb_weight_decay") * step.value
        norm, length = (xp.sqrt(xp.sum(array * array)) for array in (step.value, direction))
        if (decays or step.group["always_adapt"]) and norm > 0 and length > 0:
            direction = direction * (norm / length)
        return step.value - step.rate * direction


def _check_options(beta1: Number, beta2: Number, epsilon: Number) -> None:
    require(0 <= float(beta1) < 1 and 0 <= float(beta2) < 1, "beta out of range")
    require(float(epsilon) >= 0, "negative option")


def _moments(step: Step, grad: Array) -> tuple[Array, Array]:
    return step.average("moment1", grad, "beta1"), step.average("moment2", grad * grad, "beta2")


def _adam_direction(step: Step, grad: Array) -> Array:
    """The paper that the docstring follows has two places for epsilon: in its algorithm, and in its text."""
    mean, mean_square = _moments(step, grad)
    if step.group["amsgrad"]:
        mean_square = step.keep("moment2_max", xp.maximum(step.recall("moment2_max"), mean_square))
    mean, correction = mean / (1 - step.power("beta1")), xp.sqrt(1 - step.power("beta2"))
    epsilon = step.option("epsilon")
    epsilon = either(epsilon * correction, epsilon, reason="epsilon after the bias correction or before it")
    return mean * correction / (xp.sqrt(mean_square) + epsilon)
