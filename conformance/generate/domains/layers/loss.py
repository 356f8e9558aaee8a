"""The cases of the classes in `reference/nn/loss.py`."""

from dataclasses import replace
from functools import partial

from conformance.generate.domains.layers._shared import (
    attr_for,
    constructor_arguments,
    op_arguments,
    over_its_op,
)
from conformance.generate.draw import Draw, class_domain
from conformance.generate.layer_cases import layer_case
from conformance.generate.objects import ObjectCase, Source

class_domain(
    *("nn.L1Loss", "nn.MSELoss", "nn.SmoothL1Loss", "nn.BCELoss", "nn.BCEWithLogitsLoss", "nn.KLDivLoss"),
    *(
        "nn.MultiLabelSoftMarginLoss",
        "nn.PoissonNLLLoss",
        "nn.GaussianNLLLoss",
        "nn.NLLLoss",
        "nn.CrossEntropyLoss",
    ),
    *("nn.SoftMarginLoss", "nn.MarginRankingLoss", "nn.HingeEmbeddingLoss", "nn.CosineEmbeddingLoss"),
    *("nn.MultiMarginLoss", "nn.MultiLabelMarginLoss", "nn.TripletMarginLoss"),
)(over_its_op)

_METHODS_OF_ADAPTIVE_SOFTMAX = ["layer.log_prob(input)", "layer.predict(input)", "len(layer.parameters())"]
_OF_SEQUENCES = ["width of labels", "labels", "input_lengths", "label_lengths"]
class_domain("nn.CTCLoss")(partial(over_its_op, kept=_OF_SEQUENCES, of_forward=["norm_by_times"]))
class_domain("nn.RNNTLoss")(partial(over_its_op, kept=_OF_SEQUENCES))


@class_domain("nn.TripletMarginWithDistanceLoss")
def triplet_margin_with_distance_loss(d: Draw) -> ObjectCase:
    given = op_arguments(d)
    distance = d.pick("distance", None, Source("lambda a, b: (a - b).abs().sum(-1)"))
    arguments = constructor_arguments(d, given) | {"distance_function": distance}
    return layer_case(d, arguments, {name: given[name] for name in ("input", "positive", "negative")})


@class_domain("nn.HSigmoidLoss")
def hsigmoid_loss(d: Draw) -> ObjectCase:
    given = op_arguments(d)
    nodes, features = given["weight"].shape
    is_custom = "path_table" in given
    arguments = {
        "feature_size": features,
        "num_classes": max(nodes, 2) if is_custom else given["num_classes"],
        "bias_attr": attr_for(given),
        "is_custom": is_custom,
    }
    paths = {name: given.get(name) for name in ("path_table", "path_code")}
    return layer_case(d, arguments, {"input": given["input"], "label": given["label"]}, paths)


@class_domain("nn.AdaptiveLogSoftmaxWithLoss")
def adaptive_log_softmax_with_loss(d: Draw) -> ObjectCase:
    given = op_arguments(d)
    *cutoffs, classes = given["cutoffs"]
    arguments = {
        "in_features": given["input"].shape[-1],
        "n_classes": classes,
        "cutoffs": cutoffs,
        "div_value": 2.0,
        "head_bias": given["head_bias"] is not None,
    }
    case = layer_case(d, arguments, {"input": given["input"], "label": given["label"]})
    if given["label"].ndim and (use := d.pick("method", "", *_METHODS_OF_ADAPTIVE_SOFTMAX)):
        return replace(case, steps=(), result=use)
    return case
