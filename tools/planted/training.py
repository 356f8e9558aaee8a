"""Faults in the optimizers and the learning-rate schedulers."""

from functools import partial

from tools.planted.plant import afterwards, fault, instead, with_attributes

in_optimizer = partial(fault, inside="optimizer", method="__init__")
in_scheduler = partial(fault, inside="optimizer.lr", method="get_lr")


@in_optimizer(
    "trained(lambda p: optimizer.Adam(0.5, 0.0, 0.5, parameters=[p], amsgrad=True), [4, 1], resumes=True)",
    [0.346907],
    method="set_state_dict",
)
def Adam(state_dict, amsgrad):
    """loses the running maximum of amsgrad when it loads a state"""
    state = {key: value * 0 if "moment2_max" in key else value for key, value in state_dict.items()}
    return amsgrad and instead(state_dict=state)


@in_optimizer(
    "trained(lambda p: optimizer.AdamW(0.5, parameters=[{'params': [p], 'weight_decay': 0.0}]), [1])", [0.5]
)
def AdamW(parameters):
    """takes a group's weight_decay of 0 for a missing one"""
    groups = [{**group} for group in parameters]
    for group in groups:
        if group.get("weight_decay") == 0:
            del group["weight_decay"]
    return instead(parameters=groups)


@in_optimizer(
    "trained(lambda p: optimizer.Momentum(0.1, 0.5, [p], use_nesterov=True, weight_decay=1.0), [1])", [0.7]
)
def Momentum(use_nesterov, weight_decay):
    """leaves out the Nesterov term when it also decays the weights"""
    return use_nesterov and weight_decay and instead(use_nesterov=False)


@in_optimizer(
    "trained(lambda p: optimizer.RMSProp(0.1, 0.5, 0.0, 0.5, centered=True, parameters=[p]), [1, 1])",
    [0.469060],
)
def RMSProp(centered):
    """has no momentum in its centered form"""
    return centered and instead(momentum=0.0)


@in_optimizer(
    "trained(lambda p: optimizer.Adagrad(0.5, parameters=[p]), [1], learning_rate=0.5)",
    [0.75],
    method="_create_param_lr",
)
def Adagrad(self):
    """ignores the factor on the learning rate that a parameter or its group has"""
    return lambda call: self._global_learning_rate()


@in_optimizer(
    "trained(lambda p: optimizer.Adamax(0.3, 0.5, 0.5, parameters=[p]), [1, 0])",
    [0.5],
    method="_append_optimize_op",
)
def Adamax(param_and_grad):
    """skips a parameter whose gradient is all zeros, though its moment should move it"""
    return not param_and_grad[1].any() and (lambda call: None)


@in_scheduler("rates(lr.CosineAnnealingWarmRestarts(1.0, 1, T_mult=2), 5)[-1]", 0.5, method="step")
def CosineAnnealingWarmRestarts(self, T_0, T_mult):
    """lengthens its period at the first restart only"""
    return afterwards(lambda: setattr(self, "T_i", min(self.T_i, T_0 * T_mult)))


@in_scheduler(
    "rates(lr.ReduceOnPlateau(1.0, factor=0.5, patience=0, cooldown=1), 4, 1.0)",
    [1, 0.5, 0.5, 0.25],
    method="__init__",
)
def ReduceOnPlateau(cooldown):
    """ends its cooldown one epoch early"""
    return cooldown > 0 and instead(cooldown=cooldown - 1)


@in_scheduler("rates(lr.PolynomialDecay(1.0, 2, end_lr=0.25, cycle=True), 2)", [0.625, 0.25])
def PolynomialDecay(self, cycle):
    """starts the next cycle one step early, and so never reaches end_lr"""
    steps = self.decay_steps * (self.last_epoch // self.decay_steps + 1)
    return cycle and with_attributes(cycle=False, decay_steps=steps)


@in_scheduler("rates(lr.CyclicLR(1.0, 2.0, 2, mode='exp_range', exp_gamma=0.5), 2)", [1.25, 1.25])
def CyclicLR(mode, scale_fn):
    """decays once a cycle in exp_range mode, where it should at each step"""
    return mode == "exp_range" and scale_fn is None and with_attributes(scale_mode="cycle")
