"""The oracles of the ops in `reference/ops/nn/vision`."""

from functools import partial
from typing import Any

import torch
from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle
from conformance.selfcheck.oracles.nn._shared import as_numbers, in_any_format


def _interpolation(
    x: Any,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_mode: int = 0,
    **options: Any,
) -> Any:
    if "linear" in mode and align_mode and not options.get("align_corners"):
        raise ValueError("torch has no such alignment")
    return F.interpolate(
        x, as_numbers(size), None if size is not None else as_numbers(scale_factor), mode, **options
    )


def _unshuffled(x: Any, factor: int) -> Any:
    if not x.numel():
        raise ValueError("torch keeps the shape of an empty tensor")
    return F.pixel_unshuffle(x, factor)


def _shifted(x: Any, frames: int, shift_ratio: float = 0.25) -> Any:
    """torch has none, so these are the steps of the docstring."""
    padded = F.pad(x.unflatten(0, (-1, frames)), [0, 0, 0, 0, 0, 0, 1, 1])
    parts = padded.tensor_split([int(x.shape[1] * shift_ratio * multiple) for multiple in (1, 2)], 2)
    return torch.cat([parts[0][:, :-2], parts[1][:, 2:], parts[2][:, 1:-1]], 2).flatten(0, 1)


ORACLES: dict[str, Oracle] = {
    "interpolate": in_any_format(_interpolation),
    "upsample": in_any_format(_interpolation),
    "affine_grid": lambda theta, shape, align_corners=True: F.affine_grid(
        theta, as_numbers(shape), align_corners
    ),
    "grid_sample": partial(F.grid_sample, align_corners=True),
    "pixel_shuffle": in_any_format(F.pixel_shuffle),
    "pixel_unshuffle": in_any_format(_unshuffled),
    "channel_shuffle": in_any_format(F.channel_shuffle),
    "temporal_shift": in_any_format(_shifted),
}
