"""The one source of random numbers. Its stream is not Paddle's, so only their distribution can be compared."""

from typing import Any

import numpy as np

_generator = np.random.default_rng(0)


def generator() -> np.random.Generator:
    return _generator


def seed(seed: int) -> np.random.Generator:
    _generator.bit_generator.state = np.random.default_rng(int(seed) % 2**64).bit_generator.state
    return _generator


def get_state(device: object = None) -> list[Any]:
    return [_generator.bit_generator.state]


def set_state(state_list: list[Any], device: object = None) -> None:
    [_generator.bit_generator.state] = state_list
