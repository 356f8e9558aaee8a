"""The cases of the classes in `reference/optimizer/lr.py`. Each observes the rate over a dozen epochs or more."""

from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.objects import AGAIN, ObjectCase, Source, new

_OBSERVE = "rates.append(scheduler())"
_RESUME = f"state = scheduler.state_dict()\nscheduler = {AGAIN}\nscheduler.set_state_dict(state)"
# They fall, stay, fall by a hair, rise, and fall again.
_METRICS = [
    5.0,
    4.0,
    4.0,
    3.9999,
    4.5,
    3.7,
    3.8,
    3.65,
    6.0,
    6.0,
    6.2,
    6.1,
    5.0,
    5.0,
    5.0,
    5.0,
    5.0,
    5.0,
    5.0,
    3.0,
]


@class_domain("optimizer.lr.NoamDecay")
def noam(d: Draw) -> ObjectCase:
    sizes = {"d_model": d.pick("d_model", 16, 3, invalid=[0]), "warmup_steps": d.pick("warmup", 5, 1)}
    return _case(d, sizes | {"learning_rate": d.pick("rate", 1.0, 0.3)})


@class_domain("optimizer.lr.PiecewiseDecay")
def piecewise(d: Draw) -> ObjectCase:
    boundaries = d.pick("boundaries", [3, 8], (1, 2), [0, 20], invalid=[[1, 2, 3]])
    return _case(d, {"boundaries": boundaries, "values": d.pick("values", [0.5, 0.2, 0.1], (1, 2, 0))})


@class_domain("optimizer.lr.NaturalExpDecay", "optimizer.lr.InverseTimeDecay")
def by_time(d: Draw) -> ObjectCase:
    return _case(d, {"learning_rate": _rate(d), "gamma": d.pick("gamma", 0.3, 0.9)})


@class_domain("optimizer.lr.ExponentialDecay")
def exponential(d: Draw) -> ObjectCase:
    return _case(d, {"learning_rate": _rate(d), "gamma": d.pick("gamma", 0.9, 0.25, invalid=[0.0, 1.5])})


@class_domain("optimizer.lr.PolynomialDecay")
def polynomial(d: Draw) -> ObjectCase:
    shape = {"end_lr": d.pick("end", 0.0001, 0.1, 0), "power": d.pick("power", 1.0, 2, 0.5, invalid=[-1.0])}
    return _case(d, {"learning_rate": _rate(d), "decay_steps": _count(d), **shape, "cycle": d.flag("cycle")})


@class_domain("optimizer.lr.LinearWarmup")
def warmup(d: Draw) -> ObjectCase:
    inner = [
        new("optimizer.lr.CosineAnnealingDecay", learning_rate=0.5, T_max=6),
        new("optimizer.lr.PiecewiseDecay", boundaries=[2, 5], values=[0.5, 0.2, 0.1]),
    ]
    after = d.pick(
        "after", 0.5, *inner, pair_with=[new("optimizer.lr.ExponentialDecay", learning_rate=0.5, gamma=0.8)]
    )
    ramp = {"warmup_steps": _count(d), "start_lr": d.pick("start", 0.1, 0), "end_lr": d.pick("end", 0.5, 0.7)}
    return _case(d, {"learning_rate": after, **ramp})


@class_domain("optimizer.lr.MultiStepDecay")
def multi_step(d: Draw) -> ObjectCase:
    milestones = d.pick("milestones", [3, 8], (1, 2, 9), [0], [], invalid=[[8, 3]])
    return _case(d, {"learning_rate": _rate(d), "milestones": milestones, "gamma": _factor(d)})


@class_domain("optimizer.lr.StepDecay")
def step(d: Draw) -> ObjectCase:
    return _case(d, {"learning_rate": _rate(d), "step_size": _count(d), "gamma": _factor(d)})


@class_domain("optimizer.lr.LambdaDecay", "optimizer.lr.MultiplicativeDecay")
def by_function(d: Draw) -> ObjectCase:
    factor = d.pick(
        "factor", Source("lambda epoch: 3 / (epoch + 2)"), Source("lambda epoch: 0.9"), invalid=[0.9]
    )
    return _case(d, {"learning_rate": _rate(d), "lr_lambda": factor})


@class_domain("optimizer.lr.CosineAnnealingDecay")
def cosine(d: Draw) -> ObjectCase:
    return _case(d, {"learning_rate": _rate(d), "T_max": _count(d), "eta_min": d.pick("eta_min", 0, 0.1)})


@class_domain("optimizer.lr.CosineAnnealingWarmRestarts")
def warm_restarts(d: Draw) -> ObjectCase:
    periods = {"T_0": _count(d), "T_mult": d.pick("T_mult", 1, 3, pair_with=[2], invalid=[0])}
    return _case(d, {"learning_rate": _rate(d), **periods, "eta_min": d.pick("eta_min", 0, 0.1)})


@class_domain("optimizer.lr.OneCycleLR")
def one_cycle(d: Draw) -> ObjectCase:
    arguments = {
        "max_learning_rate": _rate(d),
        "total_steps": d.pick("steps", 20, 23, invalid=[0]),
        "divide_factor": d.pick("divide", 25.0, 4),
        "end_learning_rate": d.pick("end", 0.0001, 0.01),
        "phase_pct": d.pick("phase", 0.3, 0.45, invalid=[1.5]),
        "anneal_strategy": d.pick("strategy", "cos", "linear", invalid=["step"]),
        "three_phase": d.flag("three_phase"),
    }
    return _case(d, arguments)


@class_domain("optimizer.lr.CyclicLR")
def cyclic(d: Draw) -> ObjectCase:
    arguments = {
        "base_learning_rate": 0.1,
        "max_learning_rate": _rate(d),
        "step_size_up": d.pick("up", d.vary(2, 1, 7), 1, invalid=[0]),
        "step_size_down": d.pick("down", None, 3),
        "mode": d.pick("mode", "triangular", "triangular2", pair_with=["exp_range"], invalid=["square"]),
        "exp_gamma": d.pick("gamma", 1.0, 0.9),
        "scale_fn": d.pick("scale_fn", None, pair_with=[Source("lambda x: 1 / (x + 1)")]),
        "scale_mode": d.pick("scale_mode", "cycle", "iterations", invalid=["epoch"]),
    }
    return _case(d, arguments)


@class_domain("optimizer.lr.LinearLR")
def linear(d: Draw) -> ObjectCase:
    factors = {"start_factor": d.pick("start", 1 / 3, 1.0), "end_factor": d.pick("end", 1.0, 0.25, 0.0)}
    return _case(
        d, {"learning_rate": _rate(d), "total_steps": d.pick("steps", d.vary(8, 1, 9), 1), **factors}
    )


@class_domain("optimizer.lr.ReduceOnPlateau")
def plateau(d: Draw) -> ObjectCase:
    arguments = {
        "learning_rate": _rate(d),
        "mode": d.pick("mode", "min", pair_with=["max"], invalid=["low"]),
        "factor": _factor(d),
        "patience": d.pick("patience", 1, 0, 3, 10),
        "threshold": d.pick("threshold", 1e-4, 0.0, pair_with=[0.1]),
        "threshold_mode": d.pick("threshold_mode", "rel", "abs", invalid=["both"]),
        "cooldown": d.pick("cooldown", 0, 2),
        "min_lr": d.pick("min_lr", 0, 0.01),
        "epsilon": d.pick("epsilon", 1e-8, 0.02),
    }
    metric = d.pick("metric", "metric", 'paddle.to_tensor([metric], "float64")', "np.array([metric])")
    first, second = (
        f"for metric in {metrics}:\n    scheduler.step({metric})\n    {_OBSERVE}"
        for metrics in (_METRICS[:7], _METRICS[7:])
    )
    return _observing(
        d, arguments, [first, _RESUME, second] if d.pick("resumed", False, True) else [first, second]
    )


def _rate(d: Draw) -> float:
    return d.pick("rate", 0.5, 2, invalid=["0.5"])


def _count(d: Draw) -> int:
    return d.pick("count", d.vary(4, 1, 9), 1, invalid=[0, 2.5])


def _factor(d: Draw) -> float:
    return d.pick("factor", 0.1, 0.6, invalid=[1.5])


def _case(d: Draw, arguments: Arguments) -> ObjectCase:
    """A schedule runs straight through, or starts late, or is saved and loaded halfway, or is told its epochs."""
    use = d.pick(
        "use", "straight", "last_epoch 0", "last_epoch 9", "told", pair_with=["last_epoch 2", "resumed"]
    )
    if use.startswith("last_epoch"):
        return _observing(d, arguments | {"last_epoch": int(use[-1])}, [_OBSERVE, _epochs(9)])
    if use == "told":
        told = f"for epoch in [5, 2, 12, 0, 7]:\n    scheduler.step(epoch)\n    {_OBSERVE}"
        return _observing(d, arguments, [told, _epochs(3)])
    if use == "resumed":
        return _observing(d, arguments, [_epochs(6), _RESUME, _OBSERVE, _epochs(13)])
    return _observing(d, arguments, [_OBSERVE, _epochs(19)])


def _epochs(count: int) -> str:
    return f"for _ in range({count}):\n    scheduler.step()\n    {_OBSERVE}"


def _observing(d: Draw, arguments: Arguments, steps: list[str]) -> ObjectCase:
    constructor = new(d.op.name, **arguments)
    return ObjectCase(
        "scheduler", constructor, tuple(steps), 'np.array(rates, "float64")', setup=("rates = []",)
    )
