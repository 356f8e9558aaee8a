"""The oracles of the classes in `reference/nn/loss.py`."""

from typing import Any

import torch

from conformance.selfcheck.adapters import Oracle, TorchLayer
from conformance.selfcheck.oracles.layers._shared import layer_over
from conformance.selfcheck.oracles.nn.loss import ORACLES as OF_OPS


def _hierarchical_sigmoid(features: int, classes: int, **_: Any) -> TorchLayer:
    def forward(layer: TorchLayer, x: Any, label: Any, **paths: Any) -> Any:
        return OF_OPS["hsigmoid_loss"](x, label, classes, layer.weight, layer.state.get("bias"), **paths)

    return TorchLayer(forward)


def _adaptive_softmax(features: int, classes: int, cutoffs: list[int], **_: Any) -> TorchLayer:
    def forward(layer: TorchLayer, x: Any, label: Any) -> Any:
        tails = [
            [layer.state[f"tail_weights.{cluster}.{stage}"] for stage in (0, 1)]
            for cluster in range(len(cutoffs))
        ]
        return OF_OPS["adaptive_log_softmax_with_loss"](
            x, label, layer.head_weight, tails, [*cutoffs, classes], layer.state.get("head_bias")
        )

    return TorchLayer(forward)


ORACLES: dict[str, Oracle] = {
    "L1Loss": torch.nn.L1Loss,
    "MSELoss": torch.nn.MSELoss,
    "KLDivLoss": torch.nn.KLDivLoss,
    "NLLLoss": torch.nn.NLLLoss,
    "MultiLabelSoftMarginLoss": torch.nn.MultiLabelSoftMarginLoss,
    "MultiLabelMarginLoss": torch.nn.MultiLabelMarginLoss,
    "MarginRankingLoss": torch.nn.MarginRankingLoss,
    "HingeEmbeddingLoss": torch.nn.HingeEmbeddingLoss,
    "SmoothL1Loss": layer_over(OF_OPS["smooth_l1_loss"]),
    "BCELoss": layer_over(OF_OPS["binary_cross_entropy"]),
    "BCEWithLogitsLoss": layer_over(OF_OPS["binary_cross_entropy_with_logits"]),
    "PoissonNLLLoss": layer_over(OF_OPS["poisson_nll_loss"]),
    "GaussianNLLLoss": layer_over(OF_OPS["gaussian_nll_loss"]),
    "CrossEntropyLoss": layer_over(OF_OPS["cross_entropy"]),
    "SoftMarginLoss": layer_over(OF_OPS["soft_margin_loss"]),
    "CosineEmbeddingLoss": layer_over(OF_OPS["cosine_embedding_loss"]),
    "MultiMarginLoss": layer_over(OF_OPS["multi_margin_loss"]),
    "TripletMarginLoss": layer_over(OF_OPS["triplet_margin_loss"]),
    "TripletMarginWithDistanceLoss": layer_over(OF_OPS["triplet_margin_with_distance_loss"]),
    "CTCLoss": layer_over(OF_OPS["ctc_loss"]),
    "RNNTLoss": layer_over(OF_OPS["rnnt_loss"]),
    "HSigmoidLoss": _hierarchical_sigmoid,
    "AdaptiveLogSoftmaxWithLoss": _adaptive_softmax,
}
