"""The oracles of the classes in `reference/nn/common.py`."""

from typing import Any

import torch

from conformance.selfcheck.adapters import Oracle, TorchLayer
from conformance.selfcheck.oracles.nn._shared import as_numbers, renamed
from conformance.selfcheck.oracles.nn.common import ORACLES as OF_OPS


def _bilinear(*features: int, **_: Any) -> TorchLayer:
    return TorchLayer(lambda layer, x1, x2: OF_OPS["bilinear"](x1, x2, layer.weight, layer.state.get("bias")))


def _embedding(*lengths: int, dtype: Any = None, _freeze: bool = False, **options: Any) -> TorchLayer:
    def forward(layer: TorchLayer, x: Any) -> Any:
        out = OF_OPS["embedding"](x, layer.weight, **options)
        if options.get("max_norm"):  # The rows that were shortened stay so in the table.
            layer.weight.data[x] = OF_OPS["embedding"](
                x, layer.weight.data, **{**options, "padding_idx": None}
            )
        return out

    return TorchLayer(forward)


ORACLES: dict[str, Oracle] = {
    "Identity": torch.nn.Identity,
    "Flatten": renamed(torch.nn.Flatten, start_axis="start_dim", stop_axis="end_dim"),
    "Unflatten": lambda axis, shape: torch.nn.Unflatten(axis, as_numbers(shape)),
    "CosineSimilarity": renamed(torch.nn.CosineSimilarity, axis="dim"),
    "PairwiseDistance": renamed(torch.nn.PairwiseDistance, epsilon="eps"),
    "paddle.nn.Bilinear": _bilinear,
    "Embedding": _embedding,
}
