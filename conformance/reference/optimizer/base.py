"""What all optimizers share: groups of parameters, clipping, weight decay, the learning rate and the state."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from conformance.reference.backend import Array, xp
from conformance.reference.classes import api_class
from conformance.reference.contract import FORMULA, InvalidArgument, add_trait, either, may_refuse, require
from conformance.reference.dtypes import HALVES, DType, rounded
from conformance.reference.nn.clip import ClipGradByGlobalNorm, GradientClipBase
from conformance.reference.ops.creation.from_data import to_tensor
from conformance.reference.optimizer.lr import LRScheduler
from conformance.reference.registry import recorders
from conformance.reference.regularizer import L2Decay, WeightDecayRegularizer
from conformance.reference.tensor import Tensor

Rate = float | Tensor | LRScheduler
Parameters = Iterable[Tensor] | Iterable[Mapping[str, Any]] | None
Decay = float | Tensor | WeightDecayRegularizer | None
Clip = GradientClipBase | None
Group = dict[str, Any]  # It has "params", and each option of the optimizer.

optimizer = api_class(module="paddle.optimizer")

_CLIP_IN_PLACE = "gradient that is clipped in place or as a copy"


@dataclass
class Step:
    """One step for one parameter. What it remembers and what it keeps is the optimizer's state."""

    param: Tensor
    value: Array
    grad: Array  # It is clipped, but has no weight decay yet.
    rate: float
    group: Group
    accumulators: dict[str, Tensor]
    dtype: DType  # of the accumulators

    def option(self, name: str) -> float:
        """Returns a number of the parameter's group. A kernel may round it to the dtype, or use it as it is."""
        exact = float(self.group[name])
        return either(float(self.dtype.storage.type(exact)), exact, reason=FORMULA)

    def with_decay(self, grad: Array) -> Array:
        """Adds the slope of the penalty. The parameter's own comes before that of its group."""
        penalty = getattr(self.param, "regularizer", None) or self.group["weight_decay"]
        if isinstance(penalty, int | float | Tensor):
            penalty = L2Decay(float(penalty))
        return grad + penalty.slope(self.value) if penalty else grad

    def decayed_grad(self) -> Array:
        return self.with_decay(self.grad)

    def recall(self, name: str, initial: float = 0.0, shape: Sequence[int] | None = None) -> Array:
        """Returns an accumulator, which usually has the parameter's shape."""
        if name not in self.accumulators:
            self.keep(
                name, xp.from_host(np.full(self.param.shape if shape is None else shape, float(initial)))
            )
        return self.accumulators[name].array

    def keep(self, name: str, array: Array) -> Array:
        self.accumulators[name] = Tensor(rounded(array, self.dtype), self.dtype)
        return array

    def average(self, name: str, sample: Array, memory: str) -> Array:
        """Updates a moving average, of which the option `memory` tells the share that stays."""
        share = self.option(memory)
        return self.keep(name, share * self.recall(name) + (1 - share) * sample)

    def power(self, option: str) -> Array:
        """Returns the option to the power of the step's number, which starts at 1."""
        name = f"{option}_pow_acc"
        power = self.recall(name, float(self.group[option]), shape=[1])
        self.keep(name, power * self.option(option))
        return power[0]

    def count(self, name: str) -> int:
        """Returns the step's number, which starts at 1."""
        number = self.accumulators[name].item() + 1 if name in self.accumulators else 1
        self.accumulators[name] = Tensor(xp.from_host(np.array([number])), DType.int64)
        return int(number)


@optimizer
class Optimizer:
    """The base of all optimizers. A subclass gives its options as keywords, and defines `_updated`."""

    _takes_tensor_rate: ClassVar[bool] = False

    def __init__(
        self,
        learning_rate: Rate,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
        **options: Any,
    ) -> None:
        if recorders:
            raise NotImplementedError("the reference has no optimizers in static mode")
        require(isinstance(learning_rate, int | Rate), "learning rate of another type")
        if isinstance(learning_rate, int) or (
            isinstance(learning_rate, Tensor) and not self._takes_tensor_rate
        ):
            may_refuse("learning rate of an undocumented type")
        require(isinstance(grad_clip, Clip), "grad_clip of another type")
        self._learning_rate, self._name = learning_rate, name
        defaults = {"learning_rate": 1.0, "weight_decay": weight_decay, "grad_clip": grad_clip, **options}
        self._param_groups = [defaults | group for group in _as_groups(parameters)]
        self._parameter_list = [param for group in self._param_groups for param in group["params"]]
        add_trait("several-groups", len(self._param_groups) > 1)
        add_trait("scheduled-rate", isinstance(learning_rate, LRScheduler))
        add_trait(
            "tensor-option", any(isinstance(value, Tensor) for value in [learning_rate, *defaults.values()])
        )
        self._accumulators: dict[str, dict[str, Tensor]] = defaultdict(dict)  # by the parameter's name
        self._master_weights: dict[str, Tensor] = {}

    def step(self) -> None:
        self._update(self._parameter_list)

    def minimize(
        self,
        loss: Tensor,
        startup_program: None = None,
        parameters: Sequence[Tensor] | None = None,
        no_grad_set: Iterable[Tensor | str] | None = None,
    ) -> tuple[list[Any], list[tuple[Tensor, Tensor | None]]]:
        """Takes a step with the gradients that `backward` has left."""
        require(isinstance(loss, Tensor), "loss that is no tensor")
        frozen = {getattr(param, "name", param) for param in no_grad_set or ()}
        chosen = [param for param in parameters or self._parameter_list if param.name not in frozen]
        self._update(chosen)
        return [], [(param, param.grad) for param in chosen if param.grad is not None]

    def clear_grad(self, set_to_zero: bool = True) -> None:
        for param in self._parameter_list:
            if not param.stop_gradient:
                param.clear_gradient(set_to_zero)

    clear_gradients = clear_grad

    def get_lr(self) -> float:
        rate = self._learning_rate
        return rate() if isinstance(rate, LRScheduler) else float(rate)

    def set_lr(self, value: float) -> None:
        require(isinstance(value, int | float), "learning rate of another type")
        require(not isinstance(self._learning_rate, LRScheduler), "learning rate that a scheduler sets")
        self._learning_rate = float(value)

    def set_lr_scheduler(self, scheduler: LRScheduler) -> None:
        require(isinstance(scheduler, LRScheduler), "scheduler of another type")
        self._learning_rate = scheduler

    def state_dict(self) -> dict[str, Any]:
        """Returns each accumulator under the name of its parameter, its own and a 0, as in `w_0_velocity_0`."""
        names = dict.fromkeys(name for own in self._accumulators.values() for name in own)
        state: dict[str, Any] = {
            f"{param}_{name}_0": own[name]
            for name in names
            for param, own in self._accumulators.items()
            if name in own
        }
        if self._master_weights:
            state["master_weights"] = dict(self._master_weights)
        if isinstance(self._learning_rate, LRScheduler):
            state["LR_Scheduler"] = self._learning_rate.state_dict()
        return state

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        state = dict(state_dict)
        schedule = state.pop("LR_Scheduler", None)
        if isinstance(self._learning_rate, LRScheduler):
            if schedule is None:
                may_refuse("state without that of the scheduler")
            else:
                self._learning_rate.set_state_dict(schedule)
        self._master_weights = dict(state.pop("master_weights", {}))
        self._accumulators.clear()
        names = sorted((param.name for param in self._parameter_list), key=len, reverse=True)
        for key, saved in state.items():
            if param := next((name for name in names if key.startswith(f"{name}_")), None):
                name = key.removeprefix(f"{param}_").rpartition("_")[0]
                self._accumulators[param][name] = to_tensor(saved)
        if state and any(name not in self._accumulators for name in names):
            may_refuse("state that lacks a parameter")

    set_dict = load_state_dict = set_state_dict

    def _update(self, chosen: Sequence[Tensor]) -> None:
        with xp.settings():
            for step in self._steps(chosen):
                self._store(step.param, self._updated(step))

    def _updated(self, step: Step) -> Array:
        """Returns the parameter's next value."""
        raise NotImplementedError

    def _steps(self, chosen: Sequence[Tensor]) -> Iterator[Step]:
        """Yields a step for each of these parameters that has a gradient."""
        group_of = {id(param): group for group in self._param_groups for param in group["params"]}
        # A clip takes the gradients of all the groups that share it at once, as a global norm needs.
        by_clip: dict[Clip, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for param in chosen:
            if not param.stop_gradient and param.node.grad is not None:
                group = group_of.setdefault(id(param), self._param_groups[0])
                by_clip[group["grad_clip"]].append((param, self._gradient(param, group)))
        for clip, pairs in by_clip.items():
            overwrites = isinstance(clip, ClipGradByGlobalNorm) and either(False, True, reason=_CLIP_IN_PLACE)
            for param, grad in clip(pairs) if clip else pairs:
                if overwrites:
                    param.grad = grad
                yield self._step_of(param, grad, group_of[id(param)])

    def _gradient(self, param: Tensor, group: Group) -> Any:
        return param.grad

    def _step_of(self, param: Tensor, grad: Tensor, group: Group) -> Step:
        if group.get("multi_precision") and param.dtype in HALVES:
            self._master_weights.setdefault(param.name, Tensor(param.array, DType.float32))
        held = self._master_weights.get(param.name, param)
        own_scale = getattr(param, "optimize_attr", {}).get("learning_rate", 1.0)
        add_trait("own-rate", own_scale != 1)
        add_trait("own-regularizer", getattr(param, "regularizer", None))
        rate = self.get_lr() * group["learning_rate"] * own_scale
        return Step(param, held.array, grad.array, rate, group, self._accumulators[param.name], held.dtype)

    def _store(self, param: Tensor, value: Array) -> None:
        if param.name in self._master_weights:
            self._master_weights[param.name] = Tensor(rounded(value, DType.float32), DType.float32)
        param.array = rounded(value, param.dtype)
        param.storage.version += 1


def _as_groups(parameters: Parameters) -> list[Group]:
    if parameters is None or isinstance(parameters, Tensor | Mapping):
        raise InvalidArgument("parameters that are no list")
    items: list[Any] = list(parameters)
    if not items:
        may_refuse("no parameters")
    if not (items and isinstance(items[0], Mapping)):
        return [{"params": items}]
    require(all("params" in group for group in items), "group without params")
    groups = [{**group, "params": _listed(group["params"])} for group in items]
    members = [id(param) for group in groups for param in group["params"]]
    require(len(set(members)) == len(members), "parameter in several groups")
    return groups


def _listed(params: Tensor | Iterable[Tensor]) -> list[Tensor]:
    require(not isinstance(params, set), "parameters that are no list")
    return [params] if isinstance(params, Tensor) else list(params)
