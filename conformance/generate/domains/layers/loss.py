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
from conformance.generate.objects import ObjectCase, Source, new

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
    tensors = {name: given[name] for name in ("input", "label")}
    state = {name: name for name in ("head_weight", "head_bias") if given[name] is not None}
    tensors |= {name: given[name] for name in state}
    for cluster, pair in enumerate(given["tail_weights"]):
        for stage, name in enumerate((f"narrowing{cluster}", f"widening{cluster}")):
            state[f"tail_weights.{cluster}.{stage}"] = name
            tensors[name] = pair[stage]
    result = d.pick("use", "list(layer(input, label))", "layer.log_prob(input)", "layer.predict(input)")
    if result.startswith("list"):
        tensors = {name: replace(x, grad=name != "label") for name, x in tensors.items()}
    constructor = new(d.op.name, **arguments)
    return ObjectCase(
        "layer", constructor, result=result, tensors=tensors, state=state, sets_default_dtype=True
    )
