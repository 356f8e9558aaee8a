"""`paddle.optimizer.lr`: schedules of the learning rate.

Each rate but that of `ReduceOnPlateau` is a function of the epoch alone. So a schedule that is resumed, by
`last_epoch` or from its state, goes on as if it had never stopped.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from math import ceil, floor, pi
from typing import Any

import numpy as np

from conformance.reference.backend import Array, xp
from conformance.reference.classes import api_class
from conformance.reference.contract import add_trait, may_refuse, require, require_specified
from conformance.reference.tensor import Tensor

_scheduler = api_class(module="paddle.optimizer.lr")


@_scheduler
class LRScheduler:
    """The base of all schedules. A subclass defines `get_lr`, which may read `base_lr` and `last_epoch`."""

    def __init__(self, learning_rate: float = 0.1, last_epoch: int = -1, verbose: bool = False) -> None:
        self._start(learning_rate, last_epoch, verbose)
        self.step()

    def __call__(self) -> float:
        return self.last_lr

    def get_lr(self) -> float:
        with xp.settings():
            return float(self._rate(self.last_epoch))

    def step(self, epoch: int | None = None) -> None:
        add_trait("given-epoch", epoch is not None)
        self.last_epoch: int = self.last_epoch + 1 if epoch is None else epoch
        self._set_rate(self.get_lr())

    def state_keys(self) -> None:
        self.keys = ["last_epoch", "last_lr"]

    def state_dict(self) -> dict[str, Any]:
        self.state_keys()
        return {key: vars(self)[key] for key in self.keys if key in vars(self)}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        self.state_keys()
        require(all(key in state_dict for key in self.keys), "state of another scheduler")
        vars(self).update({key: state_dict[key] for key in self.keys})

    def set_dict(self, state_dict: Mapping[str, Any]) -> None:
        self.set_state_dict(state_dict)

    def _start(self, learning_rate: float, last_epoch: int, verbose: bool) -> None:
        require(isinstance(learning_rate, int | float), "learning rate that is no number")
        if learning_rate < 0:
            may_refuse("negative learning rate")
        self.base_lr = self.last_lr = float(learning_rate)
        self.last_epoch, self.verbose = last_epoch, verbose

    def _set_rate(self, rate: float) -> None:
        self.last_lr = rate
        if self.verbose:
            print(f"Epoch {self.last_epoch}: {type(self).__name__} set learning rate to {rate}.")

    def _rate(self, epoch: int) -> Array:
        raise NotImplementedError


@_scheduler
class NoamDecay(LRScheduler):
    def __init__(
        self,
        d_model: int,
        warmup_steps: int,
        learning_rate: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        require(d_model > 0 and warmup_steps > 0, "count that is not positive")
        self.d_model, self.warmup_steps = d_model, warmup_steps
        super().__init__(learning_rate, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        share = xp.minimum(_number(epoch) ** -0.5, _number(epoch) * self.warmup_steps**-1.5)
        return self.base_lr * share * self.d_model**-0.5


@_scheduler
class PiecewiseDecay(LRScheduler):
    def __init__(
        self, boundaries: Sequence[int], values: Sequence[float], last_epoch: int = -1, verbose: bool = False
    ) -> None:
        require(len(values) > len(boundaries), "fewer values than pieces")
        require_specified(len(values) == len(boundaries) + 1, "more values than pieces")
        if not boundaries:
            may_refuse("no boundaries")
        self.boundaries, self.values = boundaries, values
        super().__init__(last_epoch=last_epoch, verbose=verbose)

    def _rate(self, epoch: int) -> Array:
        pieces = zip(self.boundaries, self.values, strict=False)
        return next((value for end, value in pieces if epoch < end), self.values[-1])


@_scheduler
class NaturalExpDecay(LRScheduler):
    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        require(gamma > 0, "gamma out of range")
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        return self.base_lr * xp.exp(-self.gamma * _number(epoch))


@_scheduler
class InverseTimeDecay(LRScheduler):
    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        return self.base_lr / (1 + self.gamma * _number(epoch))


@_scheduler
class PolynomialDecay(LRScheduler):
    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        end_lr: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _require_count(decay_steps)
        require(power > 0, "power that is not positive")
        self.decay_steps, self.end_lr, self.power, self.cycle = decay_steps, end_lr, power, cycle
        super().__init__(learning_rate, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        span = self.decay_steps * max(ceil(epoch / self.decay_steps), 1) if self.cycle else self.decay_steps
        left = 1 - _number(min(epoch, span)) / span
        return (self.base_lr - self.end_lr) * left**self.power + self.end_lr


@_scheduler
class LinearWarmup(LRScheduler):
    def __init__(
        self,
        learning_rate: float | LRScheduler,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        require(isinstance(learning_rate, int | float | LRScheduler), "learning rate that is no number")
        _require_count(warmup_steps)
        if end_lr <= start_lr:
            may_refuse("warm-up that does not rise")
        self.learning_rate, self.warmup_steps = learning_rate, warmup_steps
        self.start_lr, self.end_lr = start_lr, end_lr
        super().__init__(start_lr, last_epoch, verbose)

    def state_dict(self) -> dict[str, Any]:
        state = super().state_dict()
        if isinstance(self.learning_rate, LRScheduler):
            state["LinearWarmup_LR"] = self.learning_rate.state_dict()
        return state

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        super().set_state_dict(state_dict)
        if isinstance(self.learning_rate, LRScheduler):
            require("LinearWarmup_LR" in state_dict, "state of another scheduler")
            self.learning_rate.set_state_dict(state_dict["LinearWarmup_LR"])

    def _rate(self, epoch: int) -> Array:
        if epoch < self.warmup_steps:
            return _along_line(self.start_lr, self.end_lr, epoch / self.warmup_steps)
        if not isinstance(self.learning_rate, LRScheduler):
            return self.learning_rate
        self.learning_rate.step(epoch - self.warmup_steps)
        return self.learning_rate()


@_scheduler
class ExponentialDecay(LRScheduler):
    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        require(0 < gamma < 1, "gamma out of range")
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        return self.base_lr * _number(self.gamma) ** epoch


@_scheduler
class MultiStepDecay(LRScheduler):
    def __init__(
        self,
        learning_rate: float,
        milestones: Sequence[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        require(isinstance(milestones, list | tuple), "milestones that are no list")
        require(all(early < late for early, late in pairwise(milestones)), "milestones that do not increase")
        require(gamma < 1, "gamma out of range")
        self.milestones, self.gamma = milestones, gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        return self.base_lr * _number(self.gamma) ** bisect_right(self.milestones, epoch)


@_scheduler
class StepDecay(LRScheduler):
    def __init__(
        self,
        learning_rate: float,
        step_size: int,
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _require_count(step_size)
        require(gamma < 1, "gamma out of range")
        self.step_size, self.gamma = step_size, gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        return self.base_lr * _number(self.gamma) ** (epoch // self.step_size)


class _ByFunction(LRScheduler):
    def __init__(
        self,
        learning_rate: float,
        lr_lambda: Callable[[int], float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        require(callable(lr_lambda), "factor that is no function")
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)


@_scheduler
class LambdaDecay(_ByFunction):
    def _rate(self, epoch: int) -> Array:
        return _number(self.base_lr) * self.lr_lambda(epoch)


@_scheduler
class MultiplicativeDecay(_ByFunction):
    def _rate(self, epoch: int) -> Array:
        factors = [self.base_lr, *map(self.lr_lambda, range(1, epoch + 1))]
        return xp.prod(xp.from_host(np.array(factors, np.float64)))


@_scheduler
class ReduceOnPlateau(LRScheduler):
    """Lowers the rate once more than `patience` metrics in a row are no better than the best so far."""

    def __init__(
        self,
        learning_rate: float,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0,
        epsilon: float = 1e-8,
        verbose: bool = False,
    ) -> None:
        self.mode, self.threshold_mode = mode.lower(), threshold_mode.lower()
        require(self.mode in ("min", "max") and self.threshold_mode in ("rel", "abs"), "unknown mode")
        require(factor < 1, "factor out of range")
        self.factor, self.patience, self.threshold = factor, patience, threshold
        self.cooldown, self.min_lr, self.epsilon = cooldown, min_lr, epsilon
        self.cooldown_counter = self.num_bad_epochs = 0
        self.best: float | None = None
        self._start(learning_rate, 0, verbose)

    def state_keys(self) -> None:
        self.keys = ["cooldown_counter", "best", "num_bad_epochs", "last_epoch", "last_lr"]

    def step(self, metrics: Any, epoch: int | None = None) -> None:  # type: ignore[override]
        require(isinstance(metrics, int | float | np.number | np.ndarray | Tensor), "metric of another type")
        require(getattr(metrics, "size", 1) == 1, "metric of several elements")
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        if self.cooldown_counter:
            self.cooldown_counter -= 1
            return
        metric = metrics if isinstance(metrics, int | float) else metrics.item()
        if self._is_best(metric):
            self.best, self.num_bad_epochs = metric, 0
        else:
            self.num_bad_epochs += 1
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            lowered = max(self.last_lr * self.factor, self.min_lr)
            if self.last_lr - lowered > self.epsilon:
                self._set_rate(float(lowered))

    def _is_best(self, metric: float) -> bool:
        if self.best is None:
            return True
        margin = self.threshold * self.best if self.threshold_mode == "rel" else self.threshold
        return metric < self.best - margin if self.mode == "min" else metric > self.best + margin


@_scheduler
class CosineAnnealingDecay(LRScheduler):
    def __init__(
        self,
        learning_rate: float,
        T_max: int,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _require_count(T_max)
        self.T_max, self.eta_min = T_max, float(eta_min)
        super().__init__(learning_rate, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        return _along_cosine(self.base_lr, self.eta_min, epoch / self.T_max)


@_scheduler
class CosineAnnealingWarmRestarts(LRScheduler):
    def __init__(
        self,
        learning_rate: float,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _require_count(T_0)
        _require_count(T_mult)
        self.T_0, self.T_mult, self.eta_min = T_0, T_mult, eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def step(self, epoch: int | None = None) -> None:
        """A fraction of an epoch counts for this rate, but not for the next."""
        require(epoch is None or epoch >= 0, "negative epoch")
        super().step(epoch)
        self.last_epoch = floor(self.last_epoch)

    def _rate(self, epoch: int) -> Array:
        period = self.T_0
        while epoch >= period and self.T_mult > 1:
            epoch, period = epoch - period, period * self.T_mult
        return _along_cosine(self.base_lr, self.eta_min, epoch % period / period)


@_scheduler
class OneCycleLR(LRScheduler):
    def __init__(
        self,
        max_learning_rate: float,
        total_steps: int,
        divide_factor: float = 25.0,
        end_learning_rate: float = 0.0001,
        phase_pct: float = 0.3,
        anneal_strategy: str = "cos",
        three_phase: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        require(isinstance(max_learning_rate, int | float), "learning rate that is no number")
        _require_count(total_steps)
        require(0 <= phase_pct < 0.5 if three_phase else 0 <= phase_pct <= 1, "phase_pct out of range")
        require(anneal_strategy in ("cos", "linear"), "unknown strategy")
        self.total_steps = total_steps
        self._interpolate = _along_cosine if anneal_strategy == "cos" else _along_line
        initial, rising = max_learning_rate / divide_factor, phase_pct * total_steps - 1
        # Each corner of the schedule is a step and its rate.
        self._corners = [(0.0, initial), (rising, max_learning_rate), (total_steps - 1, end_learning_rate)]
        if three_phase:
            self._corners.insert(2, (2 * rising, initial))
        super().__init__(initial, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        require_specified(epoch <= self.total_steps, "step past the end of the cycle")
        phases = list(pairwise(self._corners))
        (start, first), (end, last) = next((phase for phase in phases if epoch <= phase[1][0]), phases[-1])
        require_specified(start != end, "phase of no steps")
        return self._interpolate(first, last, (epoch - start) / (end - start))


@_scheduler
class CyclicLR(LRScheduler):
    def __init__(
        self,
        base_learning_rate: float,
        max_learning_rate: float,
        step_size_up: int,
        step_size_down: int | None = None,
        mode: str = "triangular",
        exp_gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        require(isinstance(max_learning_rate, int | float), "learning rate that is no number")
        self._up, self._down = step_size_up, step_size_up if step_size_down is None else step_size_down
        _require_count(self._up)
        _require_count(self._down)
        built_in: dict[str, tuple[Callable[[float], float], str]] = {
            "triangular": (lambda cycle: 1.0, "cycle"),
            "triangular2": (lambda cycle: 0.5 ** (cycle - 1), "cycle"),
            "exp_range": (lambda iterations: exp_gamma**iterations, "iterations"),
        }
        require((scale_fn or mode in built_in) and scale_mode in ("cycle", "iterations"), "unknown mode")
        self.max_lr, self.mode = float(max_learning_rate), mode
        self.scale_fn, self.scale_mode = (scale_fn, scale_mode) if scale_fn else built_in[mode]
        super().__init__(base_learning_rate, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        cycles = _number(epoch) / (self._up + self._down)
        finished = epoch // (self._up + self._down)
        position = (cycles - finished) * (self._up + self._down)
        height = xp.minimum(position / self._up, (self._up + self._down - position) / self._down)
        scale = self.scale_fn(finished + 1 if self.scale_mode == "cycle" else epoch)
        return self.base_lr + (self.max_lr - self.base_lr) * height * scale


@_scheduler
class LinearLR(LRScheduler):
    def __init__(
        self,
        learning_rate: float,
        total_steps: int,
        start_factor: float = 1.0 / 3,
        end_factor: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        require(total_steps > 0, "count that is not positive")
        if not (0 < start_factor <= 1 and 0 <= end_factor <= 1):
            may_refuse("factor that is not between 0 and 1")
        self.total_steps, self.start_factor, self.end_factor = total_steps, start_factor, end_factor
        super().__init__(learning_rate, last_epoch, verbose)

    def _rate(self, epoch: int) -> Array:
        share = min(epoch / self.total_steps, 1)
        return self.base_lr * _along_line(self.start_factor, self.end_factor, share)


def _require_count(count: object) -> None:
    require(isinstance(count, int) and count > 0, "count that is no positive integer")


def _number(value: float) -> Array:
    """Puts a number on the backend, where the judge can tell how far rounding moves what is computed from it."""
    return xp.from_host(np.asarray(value, np.float64))


def _along_line(start: float, end: float, share: float) -> Array:
    return start + (end - start) * _number(share)


def _along_cosine(start: float, end: float, share: float) -> Array:
    return end + (start - end) * (1 + xp.cos(pi * _number(share))) / 2
