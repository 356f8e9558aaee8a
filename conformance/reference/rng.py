"""The one source of random numbers. Its stream is not Paddle's, so only their distribution can be compared."""

import numpy as np

_generator = np.random.default_rng(0)


def generator() -> np.random.Generator:
    return _generator


def seed(seed: int) -> np.random.Generator:
    _generator.bit_generator.state = np.random.default_rng(int(seed) % 2**64).bit_generator.state
    return _generator
