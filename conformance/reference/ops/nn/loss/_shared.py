"""What the losses share."""

from conformance.reference.contract import require
from conformance.reference.ops.math.reduction import sum
from conformance.reference.ops.stat.moments import mean
from conformance.reference.tensor import Tensor


def reduced(losses: Tensor, reduction: str) -> Tensor:
    require(reduction in ("none", "mean", "sum"), "unknown reduction")
    return losses if reduction == "none" else mean(losses) if reduction == "mean" else sum(losses)
