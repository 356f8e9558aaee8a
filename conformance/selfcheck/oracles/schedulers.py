"""The oracles of `paddle.optimizer.lr`. Torch has none for NoamDecay, PiecewiseDecay and InverseTimeDecay."""

from collections.abc import Callable
from math import exp
from typing import Any

import torch
from torch.optim import lr_scheduler

from conformance.selfcheck.adapters import Oracle


def _optimizer(rate: float) -> Any:
    return torch.optim.SGD([torch.zeros(1)], lr=rate)


class _Replayed:
    """Finds each rate by running torch's schedule from the start, so that nothing hangs on how torch resumes."""

    def __init__(self, make: Callable[[], Any], last_epoch: int, offset: float) -> None:
        self.schedule, self.rates = make(), list[float]()
        self.epoch, self.offset = last_epoch + 1, offset

    def __call__(self) -> float:
        while len(self.rates) <= self.epoch:
            if self.rates:
                self.schedule.step()
            self.rates += self.schedule.get_last_lr()
        return self.rates[self.epoch] + self.offset

    def step(self, epoch: int | None = None) -> None:
        self.epoch = self.epoch + 1 if epoch is None else epoch

    def state_dict(self) -> int:
        return self.epoch

    set_state_dict = step


def _replayed(make: Oracle) -> Oracle:
    """`make` takes an optimizer in the place of the first argument, which is the rate."""
    return lambda rate, *arguments, last_epoch=-1, **options: _Replayed(
        lambda: make(_optimizer(rate), *arguments, **options), last_epoch, 0
    )


def _polynomial(
    rate: float, steps: int, end_lr: float = 0.0001, power: float = 1.0, last_epoch: int = -1
) -> Any:
    return _Replayed(
        lambda: lr_scheduler.PolynomialLR(_optimizer(rate - end_lr), steps, power), last_epoch, end_lr
    )


def _one_cycle(
    optimizer: Any,
    total_steps: int,
    divide_factor: float = 25.0,
    end_learning_rate: float = 0.0001,
    phase_pct: float = 0.3,
    **options: Any,
) -> Any:
    peak = optimizer.defaults["lr"]
    factors = {"div_factor": divide_factor, "final_div_factor": peak / divide_factor / end_learning_rate}
    return lr_scheduler.OneCycleLR(
        optimizer, peak, total_steps, pct_start=phase_pct, cycle_momentum=False, **factors, **options
    )


def _cyclic(optimizer: Any, peak: float, step_size_up: int, exp_gamma: float = 1.0, **options: Any) -> Any:
    base = optimizer.defaults["lr"]
    return lr_scheduler.CyclicLR(
        optimizer, base, peak, step_size_up, gamma=exp_gamma, cycle_momentum=False, **options
    )


def _warmup(optimizer: Any, steps: int, start_lr: float, end_lr: float) -> Any:
    """Torch's ramp ends in the optimizer's own rate."""
    if end_lr != optimizer.defaults["lr"]:
        raise ValueError("the rate jumps after the warm-up")
    return lr_scheduler.LinearLR(optimizer, start_lr / end_lr, 1.0, steps)


class _Plateau:
    """It has no `cooldown`, during which torch goes on looking for the best metric and Paddle documents a pause."""

    def __init__(self, rate: float, epsilon: float = 1e-8, **options: Any) -> None:
        if "cooldown" in options:
            raise ValueError("torch has another cooldown")
        self.optimizer = _optimizer(rate)
        self.step = lr_scheduler.ReduceLROnPlateau(self.optimizer, eps=epsilon, **options).step

    def __call__(self) -> float:
        return float(self.optimizer.param_groups[0]["lr"])


ORACLES: dict[str, Oracle] = {
    "NaturalExpDecay": _replayed(lambda optimizer, gamma: lr_scheduler.ExponentialLR(optimizer, exp(-gamma))),
    "ExponentialDecay": _replayed(lr_scheduler.ExponentialLR),
    "PolynomialDecay": _polynomial,
    "LinearWarmup": _replayed(_warmup),
    "MultiStepDecay": _replayed(lr_scheduler.MultiStepLR),
    "StepDecay": _replayed(lr_scheduler.StepLR),
    "LambdaDecay": _replayed(lr_scheduler.LambdaLR),
    "MultiplicativeDecay": _replayed(lr_scheduler.MultiplicativeLR),
    "CosineAnnealingDecay": _replayed(lr_scheduler.CosineAnnealingLR),
    "CosineAnnealingWarmRestarts": _replayed(lr_scheduler.CosineAnnealingWarmRestarts),
    "OneCycleLR": _replayed(_one_cycle),
    "CyclicLR": _replayed(_cyclic),
    "LinearLR": _replayed(
        lambda optimizer, steps, **factors: lr_scheduler.LinearLR(optimizer, total_iters=steps, **factors)
    ),
    "ReduceOnPlateau": _Plateau,
}
