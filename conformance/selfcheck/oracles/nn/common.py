"""The oracles of the ops in `reference/ops/nn/common`."""

from typing import Any

import torch
from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle
from conformance.selfcheck.oracles.nn._shared import as_numbers, in_any_format, padded, renamed


def _embedding(x: Any, weight: Any, padding_idx: int | None = None, **options: Any) -> Any:
    table = weight.clone()
    if limit := options.pop("max_norm", None):  # torch adds 1e-7 to the norm that it divides by
        norms = table.detach().norm(options.pop("norm_type", 2.0), dim=1, keepdim=True)
        table.data *= (limit / norms).clamp(max=1)
    out = F.embedding(x, table, padding_idx, **options)
    return out if padding_idx is None else out.masked_fill((x == padding_idx % len(weight))[..., None], 0)


def _smoothed(label: Any, prior_dist: Any = None, epsilon: float = 0.1) -> Any:
    prior = 1 / label.shape[-1] if prior_dist is None else prior_dist.flatten()
    return (1 - epsilon) * label + epsilon * prior


def _gather_tree(ids: Any, parents: Any) -> Any:
    """torch has none, so this grows whole sequences from the first step on, as a beam search does."""
    grown = ids[:1]
    for step in range(1, len(ids)):
        grown = torch.cat([grown.gather(2, parents[step].expand_as(grown)), ids[step : step + 1]])
    return grown


def _pad(
    x: Any, pad: Any, data_format: str | None = None, pad_from_left_axis: bool = True, **options: Any
) -> Any:
    sides = as_numbers(pad)
    if len(sides) == 2 * x.ndim and pad_from_left_axis:
        return padded(x, list(zip(sides[::2], sides[1::2], strict=True)), **options)
    if len(sides) != 2 * (x.ndim - 2):
        return F.pad(x, sides, **options)
    return in_any_format(F.pad)(x, sides, data_format=data_format, **options)


ORACLES: dict[str, Oracle] = {
    "linear": lambda x, weight, bias=None: F.linear(x, weight.mT, bias),
    "bilinear": lambda x1, x2, weight, bias=None: F.bilinear(
        x1, x2, weight, bias if bias is None else bias[0]
    ),
    "embedding": _embedding,
    "one_hot": lambda x, num_classes=-1: F.one_hot(x, int(num_classes)),
    "label_smooth": _smoothed,
    "sequence_mask": lambda x, maxlen=None, dtype=None: (
        torch.arange(int(x.max() if maxlen is None else maxlen)) < x[..., None]
    ),
    "gather_tree": _gather_tree,
    "pad": _pad,
    "zeropad2d": in_any_format(lambda x, padding: torch.nn.ZeroPad2d(as_numbers(padding))(x)),
    "cosine_similarity": renamed(F.cosine_similarity, axis="dim"),
    "pairwise_distance": renamed(F.pairwise_distance, epsilon="eps"),
}
