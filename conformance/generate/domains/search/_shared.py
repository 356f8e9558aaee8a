"""Choices that several domains of `search` share."""

from math import prod

import numpy as np

from conformance.generate.draw import Draw
from conformance.generate.inputs import Input


def with_repeats(d: Draw, x: Input) -> Input:
    """Rebuilds x from a few of its elements or from runs of them, or leaves it as it is."""
    size, rng = prod(x.shape), d.rng("repeats")
    few = rng.integers(0, max(min(size // 2, 4), 1), size)
    places = d.pick("repeats", few, np.sort(few), pair_with=[np.arange(size)])
    return Input(x.values.reshape(-1)[places].reshape(x.shape))
