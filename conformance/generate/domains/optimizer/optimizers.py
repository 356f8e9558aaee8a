"""The cases of the optimizers. An epsilon is also tried so large that its place in the formula shows."""

from dataclasses import replace

from conformance.generate.domains.optimizer._shared import (
    BY_GLOBAL_NORM,
    L1,
    OF_TENSORS,
    B,
    Training,
    W,
    optimizer_case,
)
from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.objects import ObjectCase, Source, new

_BETAS = {"beta1": [0.5, 0.0], "beta2": [0.75], "epsilon": [0.25]}
_TENSOR_BETAS = _BETAS | {"beta1": [0.5, 0.0, Source("paddle.to_tensor(0.5)")]}
_OF_GROUP = {"beta1": 0.5, "epsilon": 0.25}


@class_domain("optimizer.SGD")
def sgd(d: Draw) -> ObjectCase:
    return optimizer_case(d, {"multi_precision": [True]}, in_full=True)


@class_domain("optimizer.Momentum")
def momentum(d: Draw) -> ObjectCase:
    options: Arguments = {
        "momentum": [0.5, 0.0],
        "use_nesterov": [True],
        "rescale_grad": [0.25],
        "use_multi_tensor": [True],
    }
    return optimizer_case(d, options, {"momentum": 0.5, "use_nesterov": True}, in_full=True)


@class_domain("optimizer.ASGD")
def asgd(d: Draw) -> ObjectCase:
    return optimizer_case(d, {"batch_num": [2, 3], "weight_decay": [0.5]})


@class_domain("optimizer.Adagrad")
def adagrad(d: Draw) -> ObjectCase:
    options: Arguments = {"epsilon": [0.25], "initial_accumulator_value": [2.0]}
    return optimizer_case(d, options, {"epsilon": 0.25, "initial_accumulator_value": 2.0})


@class_domain("optimizer.Adadelta")
def adadelta(d: Draw) -> ObjectCase:
    return optimizer_case(d, {"epsilon": [0.25], "rho": [0.5]}, {"epsilon": 0.25, "rho": 0.5})


@class_domain("optimizer.RMSProp")
def rmsprop(d: Draw) -> ObjectCase:
    options: Arguments = {"rho": [0.5], "epsilon": [0.25, 0.0], "momentum": [0.5], "centered": [True]}
    return optimizer_case(d, options, {"rho": 0.5, "centered": True})


@class_domain("optimizer.Rprop")
def rprop(d: Draw) -> ObjectCase:
    return optimizer_case(d, {"learning_rate_range": [(0.0005, 0.28), (0.2, 5.0)], "etas": [(0.25, 2.0)]})


@class_domain("optimizer.Adam")
def adam(d: Draw) -> ObjectCase:
    flags = {name: [True] for name in ("lazy_mode", "use_multi_tensor", "amsgrad")}
    return optimizer_case(d, _TENSOR_BETAS | flags, _OF_GROUP, in_full=True)


@class_domain("optimizer.AdamW")
def adamw(d: Draw) -> ObjectCase:
    options: Arguments = {
        "weight_decay": [0.5, 0.0],
        "apply_decay_param_fun": [Source("lambda name: name == w.name")],
        "lr_ratio": [Source("lambda param: 0.5")],
        "amsgrad": [True],
    }
    return optimizer_case(d, _TENSOR_BETAS | options, _OF_GROUP, in_full=True)


@class_domain("optimizer.Adamax")
def adamax(d: Draw) -> ObjectCase:
    return optimizer_case(d, _TENSOR_BETAS | {"epsilon": [0.25, 0.0]}, _OF_GROUP)


@class_domain("optimizer.RAdam")
def radam(d: Draw) -> ObjectCase:
    """It changes its rule at the sixth step."""
    return optimizer_case(d, _TENSOR_BETAS, _OF_GROUP, steps=7)


@class_domain("optimizer.NAdam")
def nadam(d: Draw) -> ObjectCase:
    return optimizer_case(d, _TENSOR_BETAS | {"momentum_decay": [2.0]}, _OF_GROUP)


@class_domain("optimizer.Lamb")
def lamb(d: Draw) -> ObjectCase:
    options: Arguments = {
        "lamb_weight_decay": [0.5],
        "exclude_from_weight_decay_fn": [Source("lambda param: param.ndim == 1")],
        "always_adapt": [True],
    }
    return optimizer_case(d, _BETAS | options, {"beta1": 0.5, "lamb_weight_decay": 0.5})


@class_domain("optimizer.LBFGS")
def lbfgs(d: Draw) -> ObjectCase:
    """The loss is a bowl. The steps end before its bottom, where rounding would decide when to stop."""
    training = d.pick("training", Training(), *OF_TENSORS[:3])
    arguments = {
        "learning_rate": d.pick("rate", 0.25, 1.0),
        "max_iter": d.pick("max_iter", 3, 1, 2),
        "max_eval": d.pick("max_eval", None, 2),
        "tolerance_grad": d.pick("tolerance_grad", 1e-7, 100.0),
        "tolerance_change": d.pick("tolerance_change", 1e-9, 0.5),
        "history_size": d.pick("history_size", 100, 1),
        "line_search_fn": d.pick("line_search", None, "strong_wolfe", invalid=["armijo"]),
        "parameters": d.pick("groups", [W, B], [{"params": [W, B]}], [{"params": [W]}, {"params": [B]}]),
        "weight_decay": d.pick("weight_decay", None, 0.5),
        "grad_clip": d.pick("clip", None, BY_GLOBAL_NORM),
    }
    # A witness may define no function, so the closure is an expression.
    loss = "(((w + b) * (w + b)).sum() + ((w - 1) * (w - 1)).sum() * 2)"
    closure = f"lambda: [optimizer.clear_grad(), {loss}.backward(), {loss}][2]"
    case = training.case(d, "optimizer", new(d.op.name, **arguments))
    steps = (f"loss = optimizer.step({closure})", f"optimizer.step({closure})")
    return replace(case, steps=steps, result="[w, b, loss.reshape([1])]")


@class_domain("nn.ClipGradByValue")
def clip_by_value(d: Draw) -> ObjectCase:
    return _serving(
        d, "grad_clip", {"max": d.pick("max", 1.0, 2, 0.0, 1e9), "min": d.pick("min", None, -0.25, -3)}
    )


@class_domain("nn.ClipGradByNorm")
def clip_by_norm(d: Draw) -> ObjectCase:
    return _serving(d, "grad_clip", {"clip_norm": d.pick("norm", 2.0, 4, 1e-5, 1e9)})


@class_domain("nn.ClipGradByGlobalNorm")
def clip_by_global_norm(d: Draw) -> ObjectCase:
    arguments = {
        "clip_norm": d.pick("norm", 2.0, 6, 1e-5, 1e9),
        "auto_skip_clip": d.pick("skip", False, True),
    }
    return _serving(d, "grad_clip", arguments)


@class_domain("regularizer.L1Decay", "regularizer.L2Decay")
def regularizer(d: Draw) -> ObjectCase:
    return _serving(d, "weight_decay", {"coeff": d.pick("coeff", 0.25, 0.0, 1e-4)})


def _serving(d: Draw, keyword: str, arguments: Arguments) -> ObjectCase:
    """The object is an argument of plain gradient descent."""
    is_clip = keyword == "grad_clip"
    exempt = Training(attr={"need_clip": False} if is_clip else {"regularizer": L1})
    training = replace(d.pick("training", Training(), exempt, *OF_TENSORS), steps=3)
    variable = "clip" if is_clip else "decay"
    optimizer = new("optimizer.SGD", learning_rate=0.25, parameters=[W, B], **{keyword: Source(variable)})
    return training.case(d, variable, new(d.op.name, **arguments), then=f"optimizer = {optimizer!r}")
