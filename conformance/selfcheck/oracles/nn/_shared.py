"""Adapters for torch's layers, which have the channels first and pad both sides alike."""

from typing import Any

import torch
from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle, listed


def in_any_format(function: Oracle) -> Oracle:
    def oracle(x: Any, *args: Any, data_format: str | None = None, **options: Any) -> Any:
        if not (data_format or "").endswith("C"):
            return function(x, *args, **options)
        if isinstance(listed(options.get("padding"))[0], list):
            options["padding"] = [[0, 0], [0, 0], *options["padding"][1:-1]]
        return function(x.movedim(-1, 1), *args, **options).movedim(1, -1)

    return oracle


def as_numbers(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [as_numbers(item) for item in value]
    return value.tolist() if torch.is_tensor(value) else value


def padding_sides(x: Any, padding: Any, kernel: Any = (), stride: Any = 1) -> list[tuple[int, int]]:
    rank = x.ndim - 2
    if str(padding).upper() == "SAME":  # as TensorFlow defines it
        axes = zip(x.shape[2:], listed(kernel) * rank, listed(stride) * rank, strict=False)
        totals = [max((-(-n // step) - 1) * step + size - n, 0) for n, size, step in axes]
        return [(total // 2, total - total // 2) for total in totals]
    given: list[Any] = [0] if isinstance(padding, str) else listed(padding)
    if isinstance(given[0], list):
        return [(before, after) for before, after in given[2:]]
    if len(given) == 2 * rank:
        return list(zip(given[::2], given[1::2], strict=True))
    return [(side, side) for side in (given * rank)[:rank]]


def padded(x: Any, sides: list[tuple[int, int]], value: float = 0) -> Any:
    return F.pad(x, [side for both in sides[::-1] for side in both], value=value)


def even_padding(sides: list[tuple[int, int]]) -> list[int]:
    if any(before != after for before, after in sides):
        raise ValueError("torch has no such padding")
    return [before for before, _ in sides]


def channels_second(function: Oracle) -> Oracle:
    def oracle(x: Any, *args: Any, data_format: str = "NCHW", **options: Any) -> Any:
        if data_format[1] == "C":
            return function(x, *args, **options)
        return function(x.movedim(-1, 1), *args, **options).movedim(1, -1)

    return oracle


def renamed(function: Oracle, **names: str) -> Oracle:
    return lambda *args, **options: function(
        *args, **{names.get(key, key): value for key, value in options.items()}
    )
