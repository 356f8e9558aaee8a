"""The losses that rank classes or partners."""

from functools import partial
from typing import Any

from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle


def _multi_margin(x: Any, label: Any, weight: Any = None, reduction: str = "mean", **options: Any) -> Any:
    """torch's own weight has no gradient, and is not raised to the power."""
    losses = F.multi_margin_loss(x, label, reduction="none", **options)
    losses = losses if weight is None else losses * weight[label] ** options.get("p", 1)
    return losses if reduction == "none" else getattr(losses, reduction)()


def _npair(anchor: Any, positive: Any, labels: Any, l2_reg: float = 0.002) -> Any:
    """torch has none, so this is put together from its cross entropy."""
    targets = F.normalize((labels[:, None] == labels).double(), p=1)
    penalty = (anchor.square().sum() + positive.square().sum()) / (4 * len(anchor))
    return F.cross_entropy(anchor @ positive.T, targets) + l2_reg * penalty


def _triplet(*inputs: Any, distance_function: Any = None, **options: Any) -> Any:
    """torch's default distance adds an epsilon."""
    distance = distance_function or partial(F.pairwise_distance, eps=0.0)
    return F.triplet_margin_with_distance_loss(*inputs, distance_function=distance, **options)


ORACLES: dict[str, Oracle] = {
    "multi_margin_loss": _multi_margin,
    "multi_label_margin_loss": F.multilabel_margin_loss,
    "triplet_margin_with_distance_loss": _triplet,
    "npair_loss": _npair,
}
