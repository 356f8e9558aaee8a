"""The inputs of the ops in `reference/ops/nn/loss/elementwise.py`."""

from conformance.generate.domains.nn._shared import UNIT, functional
from conformance.generate.domains.nn.loss._shared import (
    cycled_tensor,
    label_shape,
    loss_reduction,
    predictions,
    regression_targets,
)
from conformance.generate.draw import Arguments, Draw
from conformance.generate.inputs import Input
from conformance.generate.long_sums import OF_TWO_VECTORS
from conformance.generate.shapes import LONG
from conformance.generate.values import POSITIVE, SIGNED


@functional("square_error_cost")
def square_error_cost(d: Draw) -> Arguments:
    x = d.tensor("input", d.shape(pair_with=[(2, LONG), (2, 3, 4), (5,)]))
    return {"input": x, "label": regression_targets(d, x)}


@functional("mse_loss", "l1_loss", long_sums=OF_TWO_VECTORS)
def reduced_regression(d: Draw) -> Arguments:
    x = predictions(d)
    return {"input": x, "label": regression_targets(d, x)} | loss_reduction(d)


@functional("smooth_l1_loss")
def smooth_l1_loss(d: Draw) -> Arguments:
    others = [{"delta": 2.5}, {"delta": 0.1}, {"delta": 0.5, "is_huber": False}]
    return reduced_regression(d) | d.pick("delta", {}, *others, invalid=[{"delta": 0.0}])


@functional("binary_cross_entropy")
def binary_cross_entropy(d: Draw) -> Arguments:
    x = predictions(d, UNIT)
    return {
        "input": x,
        "label": _probability_labels(d, x),
        "weight": _weight(d, "weight", x),
    } | loss_reduction(d)


@functional("binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(d: Draw) -> Arguments:
    given = multi_label_soft_margin_loss(d)
    x = given.pop("input")
    return given | {"logit": x, "pos_weight": _weight(d, "pos_weight", x)}


@functional("sigmoid_focal_loss")
def sigmoid_focal_loss(d: Draw) -> Arguments:
    x = predictions(d)
    shape = d.pick("normalizer", None, (), (1,), invalid=[(1, 1)])
    alpha, gamma = d.pick("focus", (0.25, 2.0), (0, 1), (1, 0.5), (0.1, 1.3), pair_with=[(0.5, 0.0)])
    return loss_reduction(d) | {
        "logit": x,
        "label": _probability_labels(d, x),
        "normalizer": None if shape is None else d.plain("normalizer", shape, x.dtype, POSITIVE),
        "alpha": alpha,
        "gamma": gamma,
    }


@functional("multi_label_soft_margin_loss")
def multi_label_soft_margin_loss(d: Draw) -> Arguments:
    x = predictions(d)
    return {
        "input": x,
        "label": _probability_labels(d, x),
        "weight": _weight(d, "weight", x),
    } | loss_reduction(d)


@functional("log_loss")
def log_loss(d: Draw) -> Arguments:
    dtype = d.dtype()
    others = [(0, 1), (2, 1), (1031, 1)]
    shape = d.pick(
        "shape", (d.length(5, 1, 9), 1), *others, pair_with=[(LONG, 1), (1, 1)], invalid=[(), (5,), (2, 3)]
    )
    x = d.tensor("input", shape, dtype, UNIT)
    return {
        "input": x,
        "label": _probability_labels(d, x),
        "epsilon": d.pick("epsilon", 1e-4, 1e-7, pair_with=[0.25, 0.0]),
    }


@functional("kl_div")
def kl_div(d: Draw) -> Arguments:
    x = predictions(d)
    given = {"input": x, "label": _probability_labels(d, x), "log_target": d.pick("log_target", False, True)}
    return given | loss_reduction(d, "batchmean")


@functional("poisson_nll_loss")
def poisson_nll_loss(d: Draw) -> Arguments:
    log_input = d.flag("log_input", True)
    x = predictions(d, SIGNED if log_input else POSITIVE)
    return loss_reduction(d) | {
        "input": x,
        "label": cycled_tensor([2, 0, 1, 7, 1.5], label_shape(d, x), x.dtype),
        "log_input": log_input,
        "full": d.pick("full", False, True),
        "epsilon": d.pick("epsilon", 1e-8, 0.25, invalid=[0.0]),
    }


@functional("gaussian_nll_loss")
def gaussian_nll_loss(d: Draw) -> Arguments:
    given = reduced_regression(d)
    x = given["input"]
    shape = d.pick("shape of variance", x.shape, x.shape[:-1], (*x.shape[:-1], 1), invalid=[(7,)])
    span = d.pick("variance", POSITIVE, (0.0, 2e-6), invalid=[SIGNED])
    options: Arguments = d.pick("options", {}, {"full": True}, {"epsilon": 1.0})
    return given | {"variance": d.plain("variance", shape, x.dtype, span)} | options


def _probability_labels(d: Draw, x: Input) -> Input:
    """Draws labels that are 0 or 1, or lie between."""
    shape = label_shape(d, x)
    return d.pick(
        "label",
        cycled_tensor([1, 0, 0, 1, 1], shape, x.dtype),
        pair_with=[d.plain("label", shape, x.dtype, UNIT)],
    )


def _weight(d: Draw, name: str, x: Input) -> Input | None:
    shape = d.pick(f"shape of {name}", None, x.shape, x.shape[-1:], x.shape[:1], invalid=[(7,)])
    return None if shape is None else d.plain(name, shape, x.dtype, POSITIVE)
