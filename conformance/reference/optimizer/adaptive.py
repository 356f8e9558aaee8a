"""The optimizers that give each element a rate of its own, from the gradients that it has had."""

from conformance.reference.backend import Array, xp
from conformance.reference.contract import may_refuse, require
from conformance.reference.optimizer.base import Clip, Decay, Optimizer, Parameters, Rate, Step, optimizer


@optimizer
class Adagrad(Optimizer):
    _takes_tensor_rate = True

    def __init__(
        self,
        learning_rate: Rate,
        epsilon: float = 1e-6,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            epsilon=epsilon,
            initial_accumulator_value=initial_accumulator_value,
        )

    def _updated(self, step: Step) -> Array:
        grad = step.decayed_grad()
        squares = step.keep(
            "moment", step.recall("moment", step.group["initial_accumulator_value"]) + grad * grad
        )
        return step.value - step.rate * grad / (xp.sqrt(squares) + step.option("epsilon"))


@optimizer
class Adadelta(Optimizer):
    _takes_tensor_rate = True

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        epsilon: float = 1e-6,
        rho: float = 0.95,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name, epsilon=epsilon, rho=rho)

    def _updated(self, step: Step) -> Array:
        grad, epsilon = step.decayed_grad(), step.option("epsilon")
        mean_square = step.average("_avg_squared_grad", grad * grad, "rho")
        change = grad * xp.sqrt((step.recall("_avg_squared_update") + epsilon) / (mean_square + epsilon))
        step.average("_avg_squared_update", change * change, "rho")
        return step.value - step.rate * change


@optimizer
class RMSProp(Optimizer):
    def __init__(
        self,
        learning_rate: Rate,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        require(min(rho, epsilon, momentum) >= 0, "negative option")
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            rho=rho,
            epsilon=epsilon,
            momentum=momentum,
            centered=centered,
        )

    def _updated(self, step: Step) -> Array:
        grad, velocity = step.decayed_grad(), step.recall("momentum")
        spread, mean = step.average("mean_square", grad * grad, "rho"), step.recall("mean_grad")
        if step.group["centered"]:
            mean = step.average("mean_grad", grad, "rho")
        change = step.rate * grad / xp.sqrt(spread - mean * mean + step.option("epsilon"))
        return step.value - step.keep("momentum", step.option("momentum") * velocity + change)


@optimizer
class Rprop(Optimizer):
    """Steps by the gradient's sign, further while that stays, and not at all when it turns."""

    _takes_tensor_rate = True

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        learning_rate_range: tuple[float, float] = (1e-5, 50),
        parameters: Parameters = None,
        etas: tuple[float, float] = (0.5, 1.2),
        grad_clip: Clip = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        require(0 < etas[0] < 1 < etas[1], "etas that do not shrink and grow")
        super().__init__(
            learning_rate,
            parameters,
            None,
            grad_clip,
            name,
            learning_rate_range=learning_rate_range,
            etas=etas,
            multi_precision=multi_precision,
        )
        if not 0 < learning_rate_range[0] <= self.get_lr() <= learning_rate_range[1]:
            may_refuse("learning rate outside its range")

    def _updated(self, step: Step) -> Array:
        grad, (shrink, grow) = step.decayed_grad(), step.group["etas"]
        agreement = xp.sign(step.recall("prevs")) * xp.sign(grad)
        rates = step.recall("learning_rates", step.rate)
        rates = xp.where(agreement > 0, rates * grow, xp.where(agreement < 0, rates * shrink, rates))
        rates = step.keep("learning_rates", xp.clip(rates, *map(float, step.group["learning_rate_range"])))
        return step.value - rates * xp.sign(step.keep("prevs", xp.where(agreement < 0, 0.0, grad)))
