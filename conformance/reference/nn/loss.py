"""Losses as layers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from conformance.reference.arguments import integers
from conformance.reference.classes import layer
from conformance.reference.contract import require
from conformance.reference.nn._shared import Name, OpLayer
from conformance.reference.nn.containers import LayerList, ParameterList
from conformance.reference.nn.layer import Layer
from conformance.reference.ops.nn.loss import (
    classification,
    ctc,
    elementwise,
    hierarchical,
    margin,
    transducer,
)
from conformance.reference.tensor import Tensor


@layer()
class L1Loss(OpLayer):
    op = staticmethod(elementwise.l1_loss)

    def __init__(self, reduction: str = "mean", name: Name = None) -> None:
        super().__init__(reduction=reduction)


@layer()
class MSELoss(OpLayer):
    op = staticmethod(elementwise.mse_loss)

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)


@layer(also=["HuberLoss"])
class SmoothL1Loss(OpLayer):
    op = staticmethod(elementwise.smooth_l1_loss)

    def __init__(
        self, reduction: str = "mean", delta: float = 1.0, is_huber: bool = True, name: Name = None
    ) -> None:
        super().__init__(reduction=reduction, delta=delta, is_huber=is_huber)


@layer()
class BCELoss(OpLayer):
    op = staticmethod(elementwise.binary_cross_entropy)

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean", name: Name = None) -> None:
        super().__init__(weight=weight, reduction=reduction)


@layer()
class BCEWithLogitsLoss(OpLayer):
    op = staticmethod(elementwise.binary_cross_entropy_with_logits)

    def __init__(
        self,
        weight: Tensor | None = None,
        reduction: str = "mean",
        pos_weight: Tensor | None = None,
        name: Name = None,
    ) -> None:
        super().__init__(weight=weight, reduction=reduction, pos_weight=pos_weight)


@layer()
class MultiLabelSoftMarginLoss(OpLayer):
    op = staticmethod(elementwise.multi_label_soft_margin_loss)

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean", name: Name = None) -> None:
        super().__init__(weight=weight, reduction=reduction)


@layer()
class KLDivLoss(OpLayer):
    op = staticmethod(elementwise.kl_div)

    def __init__(self, reduction: str = "mean", log_target: bool = False) -> None:
        super().__init__(reduction=reduction, log_target=log_target)


@layer()
class PoissonNLLLoss(OpLayer):
    op = staticmethod(elementwise.poisson_nll_loss)

    def __init__(
        self,
        log_input: bool = True,
        full: bool = False,
        epsilon: float = 1e-8,
        reduction: str = "mean",
        name: Name = None,
    ) -> None:
        super().__init__(log_input=log_input, full=full, epsilon=epsilon, reduction=reduction)


@layer(gradient_is_slope=False)  # The gradient passes the floor of the variance.
class GaussianNLLLoss(OpLayer):
    op = staticmethod(elementwise.gaussian_nll_loss)

    def __init__(
        self, full: bool = False, epsilon: float = 1e-6, reduction: str = "mean", name: Name = None
    ) -> None:
        super().__init__(full=full, epsilon=epsilon, reduction=reduction)


@layer()
class NLLLoss(OpLayer):
    op = staticmethod(classification.nll_loss)

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        name: Name = None,
    ) -> None:
        super().__init__(weight=weight, ignore_index=ignore_index, reduction=reduction)


@layer()
class CrossEntropyLoss(OpLayer):
    op = staticmethod(classification.cross_entropy)

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        soft_label: bool = False,
        axis: int = -1,
        use_softmax: bool = True,
        label_smoothing: float = 0.0,
        name: Name = None,
    ) -> None:
        super().__init__(
            weight=weight,
            ignore_index=ignore_index,
            reduction=reduction,
            soft_label=soft_label,
            axis=axis,
            use_softmax=use_softmax,
            label_smoothing=label_smoothing,
        )


@layer()
class SoftMarginLoss(OpLayer):
    op = staticmethod(margin.soft_margin_loss)

    def __init__(self, reduction: str = "mean", name: Name = None) -> None:
        super().__init__(reduction=reduction)


@layer()
class MarginRankingLoss(OpLayer):
    op = staticmethod(margin.margin_ranking_loss)

    def __init__(self, margin: float = 0.0, reduction: str = "mean", name: Name = None) -> None:
        super().__init__(margin=margin, reduction=reduction)


@layer()
class HingeEmbeddingLoss(OpLayer):
    op = staticmethod(margin.hinge_embedding_loss)

    def __init__(self, margin: float = 1.0, reduction: str = "mean", name: Name = None) -> None:
        super().__init__(margin=margin, reduction=reduction)


@layer()
class CosineEmbeddingLoss(OpLayer):
    op = staticmethod(margin.cosine_embedding_loss)

    def __init__(self, margin: float = 0, reduction: str = "mean", name: Name = None) -> None:
        require(-1 <= margin <= 1, "margin out of range")
        super().__init__(margin=margin, reduction=reduction)


@layer()
class MultiMarginLoss(OpLayer):
    op = staticmethod(margin.multi_margin_loss)

    def __init__(
        self,
        p: int = 1,
        margin: float = 1.0,
        weight: Tensor | None = None,
        reduction: str = "mean",
        name: Name = None,
    ) -> None:
        super().__init__(p=p, margin=margin, weight=weight, reduction=reduction)


@layer()
class MultiLabelMarginLoss(OpLayer):
    op = staticmethod(margin.multi_label_margin_loss)

    def __init__(self, reduction: str = "mean", name: Name = None) -> None:
        super().__init__(reduction=reduction)


@layer()
class TripletMarginLoss(OpLayer):
    op = staticmethod(margin.triplet_margin_loss)

    def __init__(
        self,
        margin: float = 1.0,
        p: float = 2.0,
        epsilon: float = 1e-6,
        swap: bool = False,
        reduction: str = "mean",
        name: Name = None,
    ) -> None:
        super().__init__(margin=margin, p=p, epsilon=epsilon, swap=swap, reduction=reduction)


@layer()
class TripletMarginWithDistanceLoss(OpLayer):
    op = staticmethod(margin.triplet_margin_with_distance_loss)

    def __init__(
        self,
        distance_function: margin.Distance | None = None,
        margin: float = 1.0,
        swap: bool = False,
        reduction: str = "mean",
        name: Name = None,
    ) -> None:
        super().__init__(distance_function=distance_function, margin=margin, swap=swap, reduction=reduction)


@layer()
class CTCLoss(OpLayer):
    op = staticmethod(ctc.ctc_loss)

    def __init__(self, blank: int = 0, reduction: str = "mean", zero_infinity: bool = False) -> None:
        super().__init__(blank=blank, reduction=reduction, zero_infinity=zero_infinity)

    def forward(
        self,
        log_probs: Tensor,
        labels: Tensor,
        input_lengths: Tensor,
        label_lengths: Tensor,
        norm_by_times: bool = False,
    ) -> Any:
        return super().forward(log_probs, labels, input_lengths, label_lengths, norm_by_times=norm_by_times)


@layer()
class RNNTLoss(OpLayer):
    op = staticmethod(transducer.rnnt_loss)

    def __init__(
        self, blank: int = 0, fastemit_lambda: float = 0.001, reduction: str = "mean", name: Name = None
    ) -> None:
        super().__init__(blank=blank, fastemit_lambda=fastemit_lambda, reduction=reduction)


@layer()
class HSigmoidLoss(Layer):
    op = staticmethod(hierarchical.hsigmoid_loss)

    def __init__(
        self,
        feature_size: int,
        num_classes: int,
        weight_attr: Any = None,
        bias_attr: Any = None,
        is_custom: bool = False,
        is_sparse: bool = False,
        name: Name = None,
    ) -> None:
        super().__init__()
        require(is_custom or num_classes >= 2, "fewer than two classes")
        nodes = num_classes if is_custom else num_classes - 1
        self._num_classes, self._is_sparse = num_classes, is_sparse and is_custom
        self.weight = self.create_parameter([nodes, feature_size], weight_attr)
        self.bias = self.create_parameter([nodes, 1], bias_attr, is_bias=True)

    def forward(
        self, input: Tensor, label: Tensor, path_table: Tensor | None = None, path_code: Tensor | None = None
    ) -> Tensor:
        return self.op(
            input, label, self._num_classes, self.weight, self.bias, path_table, path_code, self._is_sparse
        )


@layer()
class AdaptiveLogSoftmaxWithLoss(Layer):
    op = staticmethod(hierarchical.adaptive_log_softmax_with_loss)

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        weight_attr: Any = None,
        bias_attr: Any = None,
        div_value: float = 4.0,
        head_bias: bool = False,
        name: Name = None,
    ) -> None:
        super().__init__()
        self.cutoffs = [*integers(cutoffs), n_classes]
        sizes = [end - start for start, end in pairwise([0, *self.cutoffs])]
        require(
            len(sizes) > 1 and min(sizes) > 0, "cutoffs that do not rise between the first and the last class"
        )
        head_size = sizes[0] + len(sizes) - 1
        self.head_weight = self.create_parameter([in_features, head_size], weight_attr)
        self.head_bias = self.create_parameter([head_size], bias_attr, is_bias=True) if head_bias else None
        self.tail_weights = LayerList()
        for depth, size in enumerate(sizes[1:], 1):
            hidden = int(in_features // div_value**depth)
            shapes = ([in_features, hidden], [hidden, size])
            self.tail_weights.append(
                ParameterList(self.create_parameter(shape, weight_attr) for shape in shapes)
            )

    def forward(self, input: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        return self.op(input, label, self.head_weight, self._tails(), self.cutoffs, self.head_bias)

    def log_prob(self, input: Tensor) -> Tensor:
        return hierarchical.adaptive_log_probabilities(input, self.head_weight, self._tails(), self.head_bias)

    def predict(self, input: Tensor) -> Any:
        """The docstring's example gives the likeliest classes as floats."""
        return self.log_prob(input).argmax(1).astype("float32")

    def _tails(self) -> list[list[Tensor]]:
        return [[*pair.parameters()] for pair in self.tail_weights]
