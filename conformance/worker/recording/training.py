"""Keeps what an optimizer's first steps need to be taken again: some parameters, their gradients and the rates."""

from __future__ import annotations

from dataclasses import replace
from math import prod
from typing import Any, Iterator, Mapping, Sequence

import numpy as np

from conformance.worker.protocol import pack
from conformance.worker.recording.calls import Invocation, OptimizerSteps, TensorValue, Trained
from conformance.worker.recording.capture import Capture, dtype_name, elements

_STEPS = 3  # The second is the first to read the state, and the third shows that it is carried on.
_MOST_PARAMETERS = 12
_MOST_ELEMENTS = 1000  # of each. A rule of update treats them all alike, so a corner stands for the whole.
_TAKEN_APART = ("learning_rate", "parameters", "apply_decay_param_fun")


class Training:
    """One optimizer's steps. Its state cannot be carried to another release, so a case starts at the first."""

    def __init__(self, capture: Capture, api: str, arguments: Mapping[str, Any]) -> None:
        """`arguments` are those of the constructor, by name. Paddle has not yet added its defaults to the groups."""
        self._capture = capture.with_values()
        rest = {name: value for name, value in arguments.items() if name not in _TAKEN_APART}
        self._decays = arguments.get("apply_decay_param_fun") or (lambda name: True)
        given = arguments.get("parameters")
        groups = [group for group in _listed(given) if isinstance(group, dict)]
        self._groups = [
            {key: self._capture.value(value) for key, value in group.items() if key != "params"}
            for group in groups
        ]
        # Paddle writes the options of a group into its parameters, so their own are read before that.
        self._own_attributes = {
            id(parameter): self._attributes(parameter)
            for group in groups
            for parameter in _listed(group["params"])
        }
        self._parameters: list[Any] = []
        self.steps = OptimizerSteps(self._capture.invocation(api, (), rest), (), ())

    @property
    def constructor(self) -> Invocation:
        return self.steps.invocation

    def note_step(self, optimizer: Any, minimizes: bool) -> None:
        if len(self.steps.rates) == _STEPS:
            return
        trained: Sequence[Trained] = self.steps.parameters or self._choose(optimizer)
        self.steps = OptimizerSteps(
            self.constructor,
            [
                replace(known, gradients=[*known.gradients, _corner(parameter, _gradient(parameter))])
                for known, parameter in zip(trained, self._parameters)
            ],
            [*self.steps.rates, float(optimizer.get_lr())] if trained else (),
            minimizes,
        )

    def _choose(self, optimizer: Any) -> list[Trained]:
        """Takes a parameter for each way to be trained and each rank, and then one for each further shape."""
        by_kind: dict[str, tuple[Any, Trained]] = {}
        by_shape: dict[str, tuple[Any, Trained]] = {}
        for parameter, group in self._parameters_of(optimizer):
            trained = Trained(
                TensorValue(dtype_name(parameter.dtype), ()),
                (),
                self._attributes(parameter) if group is None else self._own_attributes.get(id(parameter), {}),
                group,
                bool(self._decays(parameter.name)),
            )
            kind = f"{trained!r} {len(parameter.shape)}"
            if _has_dense_gradient(parameter):
                chosen = by_shape if kind in by_kind else by_kind
                chosen.setdefault(kind if chosen is by_kind else str(parameter.shape), (parameter, trained))
        pairs = [*by_kind.values(), *by_shape.values()][:_MOST_PARAMETERS]
        self._parameters = [parameter for parameter, _ in pairs]
        return [
            replace(trained, initial=_corner(parameter, elements(parameter))) for parameter, trained in pairs
        ]

    def _parameters_of(self, optimizer: Any) -> Iterator[tuple[Any, Mapping[str, Any] | None]]:
        if not self._groups:
            yield from ((parameter, None) for parameter in optimizer._parameter_list or ())
        for options, group in zip(self._groups, getattr(optimizer, "_param_groups", ())):
            yield from ((parameter, options) for parameter in group["params"])

    def _attributes(self, parameter: Any) -> dict[str, Any]:
        found = {
            "learning_rate": (getattr(parameter, "optimize_attr", None) or {}).get("learning_rate", 1.0),
            "regularizer": getattr(parameter, "regularizer", None),
            "need_clip": getattr(parameter, "need_clip", True),
        }
        usual = {"learning_rate": 1.0, "regularizer": None, "need_clip": True}
        return {name: self._capture.value(value) for name, value in found.items() if value != usual[name]}


def _listed(items: Any) -> Sequence[Any]:
    """Reading a generator would use it up."""
    return items if isinstance(items, (list, tuple)) else ()


def _has_dense_gradient(parameter: Any) -> bool:
    if parameter.stop_gradient or parameter.grad is None:
        return False
    gradient = parameter.grad
    is_sparse = isinstance(gradient, tuple) or getattr(gradient, "is_selected_rows", lambda: False)()
    return not is_sparse and list(gradient.shape) == list(parameter.shape)


def _gradient(parameter: Any) -> Any:
    return elements(parameter.grad) if _has_dense_gradient(parameter) else np.zeros_like(elements(parameter))


def _corner(parameter: Any, array: Any) -> TensorValue:
    shape = list(array.shape)
    while prod(shape) > _MOST_ELEMENTS:
        longest = shape.index(max(shape))
        shape[longest] = (shape[longest] + 1) // 2
    return TensorValue(
        dtype_name(parameter.dtype), tuple(shape), values=pack(array[tuple(map(slice, shape))])
    )
