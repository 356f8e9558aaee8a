"""The oracles of the optimizers, with their clips and regularizers.

Torch has no Lamb, and its ASGD is another algorithm. Its Adamax and RMSprop put epsilon in another place, and so
answer only where that is 0.
"""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import optim

from conformance.selfcheck.adapters import Oracle


class _Optimizer:
    """Has one of torch's optimizers for each parameter, and clips and decays their gradients before a step."""

    def __init__(self, make: Oracle, learning_rate: Any, parameters: list[Any], **options: Any) -> None:
        self.rate = learning_rate
        self.members: list[tuple[Any, ...]] = []
        for group in parameters if isinstance(parameters[0], dict) else [{"params": parameters}]:
            for param in group["params"]:
                own = options | {name: value for name, value in group.items() if name != "params"}
                scale = own.pop("learning_rate", 1.0) * param.attr.get("learning_rate", 1.0)
                clip, decay = own.pop("grad_clip", None), own.pop("weight_decay", None)
                optimizer = make([param], lr=self._rate() * scale, **own)
                self.members.append((param, optimizer, scale, clip, param.attr.get("regularizer", decay)))

    def step(self, loss: Any = None) -> None:
        live = [member for member in self.members if member[0].grad is not None]
        given = [param.grad.clone() for param, *_ in live]
        for clip in {own for _, _, _, own, _ in live if own}:
            clip([param for param, _, _, own, _ in live if own is clip and param.attr.get("need_clip", True)])
        for (param, optimizer, scale, _, decay), grad in zip(live, given, strict=True):
            if decay:
                penalty = decay if callable(decay) else _l2(decay)
                param.grad += torch.autograd.grad(penalty(param), param)[0]
            optimizer.param_groups[0]["lr"] = self._rate() * scale
            optimizer.step()
            param.grad = grad

    minimize = step

    def clear_grad(self, set_to_zero: bool = True) -> None:
        for _, optimizer, *_ in self.members:
            optimizer.zero_grad(set_to_none=not set_to_zero)

    def set_lr(self, rate: float) -> None:
        self.rate = rate

    def state_dict(self) -> "_Optimizer":
        return self

    def set_state_dict(self, saved: "_Optimizer") -> None:
        """Goes on as if there had been no break."""
        self.members = saved.members
        if callable(self.rate):
            self.rate.set_state_dict(saved.rate.state_dict())

    def _rate(self) -> float:
        return float(self.rate() if callable(self.rate) else self.rate)


def _optimizer(make: Oracle, default_rate: float = 0.001) -> Oracle:
    def oracle(learning_rate: Any = default_rate, **options: Any) -> _Optimizer:
        for hint in ("lazy_mode", "multi_precision", "use_multi_tensor"):
            options.pop(hint, None)
        return _Optimizer(make, learning_rate, **options)

    return oracle


def _with_betas(make: Oracle, **fixed: Any) -> Oracle:
    return lambda params, beta1=0.9, beta2=0.999, epsilon=1e-8, **options: make(
        params, betas=(float(beta1), beta2), eps=epsilon, **fixed | options
    )


def _adamw(parameters: list[Any], weight_decay: float = 0.01, **options: Any) -> Any:
    """Its decay goes by another name here, so that it reaches torch and not the gradient."""

    def renamed(group: Any) -> Any:
        return {"decay" if key == "weight_decay" else key: value for key, value in group.items()}

    groups = [renamed(group) if isinstance(group, dict) else group for group in parameters]
    make = _with_betas(lambda params, decay, **rest: optim.AdamW(params, weight_decay=decay, **rest))
    return _optimizer(make)(parameters=groups, decay=weight_decay, **options)


def _without_epsilon(epsilon: float) -> float:
    if epsilon:
        raise ValueError("torch has epsilon in another place")
    return 0.0


def _rmsprop(params: Any, rho: float = 0.95, epsilon: float = 1e-6, **options: Any) -> Any:
    return optim.RMSprop(params, alpha=rho, eps=_without_epsilon(epsilon), **options)


def _lbfgs(parameters: list[Any], learning_rate: float = 1.0, **options: Any) -> Any:
    optimizer: Any = optim.LBFGS(parameters, learning_rate, **options)
    optimizer.clear_grad = optimizer.zero_grad
    return optimizer


def _parameter(shape: Any, dtype: Any, attr: Any = None, default_initializer: Any = None) -> Any:
    param: Any = torch.zeros(list(shape))
    if initializer := (attr or {}).get("initializer", default_initializer):
        initializer(param)
    param.attr, param.set_value = attr or {}, param.data.copy_
    return param.requires_grad_(param.attr.get("trainable", True))


def _l2(coeff: float = 0.0) -> Callable[[Any], Any]:
    return lambda param: coeff * param.square().sum() / 2


def _by_value(max: float, min: float | None = None) -> Oracle:
    return lambda params: [param.grad.clamp_(-max if min is None else min, max) for param in params]


def _by_global_norm(clip_norm: float, auto_skip_clip: bool = False) -> Oracle:
    """Torch's own adds 1e-6 to the norm."""

    def clip(params: list[Any]) -> None:
        norm = torch.nn.utils.get_total_norm([param.grad for param in params])
        for param in params:
            param.grad *= clip_norm / norm.clamp(min=clip_norm)

    return clip


ORACLES: dict[str, Oracle] = {
    "SGD": _optimizer(optim.SGD),
    "Momentum": _optimizer(
        lambda params, lr, momentum=0.9, use_nesterov=False: optim.SGD(
            params, lr, momentum, nesterov=use_nesterov
        )
    ),
    "Adagrad": _optimizer(
        lambda params, epsilon=1e-6, **options: optim.Adagrad(params, eps=epsilon, **options)
    ),
    "Adadelta": _optimizer(
        lambda params, lr, epsilon=1e-6, rho=0.95: optim.Adadelta(params, lr, rho, epsilon)
    ),
    "RMSProp": _optimizer(_rmsprop),
    "Rprop": _optimizer(
        lambda params, lr, learning_rate_range=(1e-5, 50), etas=(0.5, 1.2): optim.Rprop(
            params, lr, etas, learning_rate_range
        )
    ),
    "Adam": _optimizer(_with_betas(optim.Adam)),
    "AdamW": _adamw,
    "Adamax": _optimizer(
        _with_betas(lambda params, eps, **options: optim.Adamax(params, eps=_without_epsilon(eps), **options))
    ),
    "NAdam": _optimizer(_with_betas(optim.NAdam), default_rate=0.002),
    "RAdam": _optimizer(_with_betas(optim.RAdam)),
    "LBFGS": _lbfgs,
    "ClipGradByValue": _by_value,
    "ClipGradByNorm": lambda clip_norm: (
        lambda params: [_by_global_norm(clip_norm)([param]) for param in params]
    ),
    "ClipGradByGlobalNorm": _by_global_norm,
    "L1Decay": lambda coeff=0.0: lambda param: coeff * param.abs().sum(),
    "L2Decay": _l2,
    "create_parameter": _parameter,
    "ParamAttr": dict,
    "paddle.utils.unique_name.guard": nullcontext,
}
