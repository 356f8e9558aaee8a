"""The ops that follow paths through time."""

from typing import Any

import torch
from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle, with_gradient_of


def _ctc(x: Any, labels: Any, steps: Any, lengths: Any, norm_by_times: bool = False, **options: Any) -> Any:
    if norm_by_times:
        x = torch.where(x.isfinite(), with_gradient_of(x / steps.clamp(min=1)[:, None], x), x)
    return F.ctc_loss(x.log_softmax(-1), labels, steps, lengths, **options)


def _gather_tree(ids: Any, parents: Any) -> Any:
    """torch has none, so this grows whole sequences from the first step on, as a beam search does."""
    grown = ids[:1]
    for step in range(1, len(ids)):
        grown = torch.cat([grown.gather(2, parents[step].expand_as(grown)), ids[step : step + 1]])
    return grown


ORACLES: dict[str, Oracle] = {"ctc_loss": _ctc, "gather_tree": _gather_tree}
