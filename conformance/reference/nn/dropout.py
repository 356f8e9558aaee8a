"""The layers that are random in training."""

from collections.abc import Sequence
from typing import Any

from conformance.reference.classes import layer
from conformance.reference.nn._shared import Name, OpLayer
from conformance.reference.ops.nn import dropout


class _RandomLayer(OpLayer):
    def forward(self, *inputs: Any, **keywords: Any) -> Any:
        return super().forward(*inputs, *keywords.values(), training=self.training)


@layer(is_random=True)
class Dropout(_RandomLayer):
    op = staticmethod(dropout.dropout)

    def __init__(
        self,
        p: float = 0.5,
        inplace: bool = False,
        axis: int | Sequence[int] | None = None,
        mode: str = "upscale_in_train",
        name: Name = None,
    ) -> None:
        super().__init__(p=p, inplace=inplace, axis=axis, mode=mode)


@layer(is_random=True)
class Dropout2D(_RandomLayer):
    op = staticmethod(dropout.dropout2d)

    def __init__(self, p: float = 0.5, data_format: str = "NCHW", name: Name = None) -> None:
        super().__init__(p=p, data_format=data_format)


@layer(is_random=True)
class Dropout3D(_RandomLayer):
    op = staticmethod(dropout.dropout3d)

    def __init__(self, p: float = 0.5, data_format: str = "NCDHW", name: Name = None) -> None:
        super().__init__(p=p, data_format=data_format)


@layer(is_random=True)
class AlphaDropout(_RandomLayer):
    op = staticmethod(dropout.alpha_dropout)

    def __init__(self, p: float = 0.5, name: Name = None) -> None:
        super().__init__(p=p)


@layer(is_random=True)
class FeatureAlphaDropout(_RandomLayer):
    op = staticmethod(dropout.feature_alpha_dropout)

    def __init__(self, p: float = 0.5, name: Name = None) -> None:
        super().__init__(p=p)


@layer(is_random=True)
class RReLU(_RandomLayer):
    op = staticmethod(dropout.rrelu)

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, name: Name = None) -> None:
        super().__init__(lower=lower, upper=upper)
