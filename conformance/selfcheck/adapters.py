"""What the oracles share to put Paddle's arguments to torch."""

from collections.abc import Callable
from typing import Any

import torch

from conformance.reference.dtypes import as_dtype

Oracle = Callable[..., Any]


def cast_to(x: Any, dtype: Any) -> Any:
    """Rounds to `dtype`, and widens again."""
    if dtype is None:
        return x
    held = x.to(getattr(torch, as_dtype(dtype)))
    return held.to(getattr(torch, as_dtype(dtype).wide.name))


def inexact(x: Any) -> Any:
    return x if x.is_complex() else x.double()


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def axes_of(x: Any, axis: Any) -> list[int]:
    return list(range(x.ndim)) if axis is None or not listed(axis) else listed(axis)


def reduction(function: Oracle) -> Oracle:
    return lambda x, axis=None, keepdim=False, dtype=None: function(
        cast_to(x, dtype), axes_of(x, axis), keepdim
    )


def with_gradient_of(model: Any, values: Any) -> Any:
    return torch.as_tensor(values).detach() + torch.where(model.isfinite(), model - model.detach(), 0)


class TorchLayer:
    """What the oracle of a layer with state returns.

    `forward` takes this object and the inputs. `state` starts as given here, and then takes in what the case loads,
    under Paddle's keys and in Paddle's layout. Each member is an attribute too.
    """

    def __init__(self, forward: Oracle, **state: Any) -> None:
        self.forward, self.state, self.training = forward, state, True

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        return self.forward(self, *inputs, **options)

    def __getattr__(self, key: str) -> Any:
        return self.state[key]

    def set_state_dict(self, state: dict[str, Any]) -> None:
        self.state.update(state)

    def state_of(self, sublayer: str) -> dict[str, Any]:
        prefix = f"{sublayer}."
        return {key.removeprefix(prefix): x for key, x in self.state.items() if key.startswith(prefix)}

    def train(self) -> None:
        self.training = True

    def eval(self) -> None:
        self.training = False
