"""`PyLayer`: a function whose gradient the user writes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from conformance.nested import leaves, map_instances
from conformance.reference.autograd import Node, is_recording, no_grad
from conformance.reference.backend import Array, xp
from conformance.reference.contract import raise_unspecified, require, unspecified
from conformance.reference.dtypes import COMPLEX, INEXACT, DType, rounded
from conformance.reference.modules import publish
from conformance.reference.registry import tensors_in
from conformance.reference.tensor import Tensor


class PyLayerContext:
    """What `forward` hands on to `backward`. It also takes any attribute."""

    def __init__(self) -> None:
        self._saved: tuple[Tensor, ...] = ()
        self._frozen: tuple[Tensor, ...] = ()
        self._not_in_place: tuple[Tensor, ...] = ()
        self._materializes = True

    def save_for_backward(self, *tensors: Tensor) -> None:
        self._saved = tensors

    def saved_tensor(self) -> tuple[Tensor, ...]:
        return self._saved

    def mark_non_differentiable(self, *outputs: Tensor) -> None:
        self._frozen = outputs

    def mark_not_inplace(self, *inputs: Tensor) -> None:
        self._not_in_place = inputs

    def set_materialize_grads(self, value: bool) -> None:
        self._materializes = value


class PyLayer:
    """A subclass defines the static methods `forward` and `backward`, and is used through `apply`."""

    forward: Callable[..., Any]
    backward: Callable[..., Any]

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        context, inputs = PyLayerContext(), tensors_in([*args, *kwargs.values()])
        with no_grad():
            returned = cls.forward(context, *args, **kwargs)
        outputs = tensors_in(returned)
        if any(_is_among(x, inputs) and not _is_among(x, context._not_in_place) for x in outputs):
            unspecified("input that a PyLayer returns as it is")
        results = iter(_Application(cls.backward, context, inputs, outputs).results())
        return map_instances(returned, Tensor, lambda _: next(results))


class _Application:
    """One call of a PyLayer in the graph.

    A node has one gradient, and `backward` needs those of all outputs at once. So they meet in one node, as one
    vector, in which each is followed by a 1 that tells that it has arrived.
    """

    def __init__(
        self,
        backward: Callable[..., Any],
        context: PyLayerContext,
        inputs: list[Tensor],
        outputs: list[Tensor],
    ) -> None:
        self.backward, self.context, self.inputs, self.outputs = backward, context, inputs, outputs
        self.bounds = list(pairwise(accumulate((x.size + 1 for x in outputs), initial=0)))
        self.dtype = DType.complex128 if any(x.dtype in COMPLEX for x in outputs) else DType.float64
        self.last: tuple[Array, Sequence[Tensor | None]] = (None, ())

    def results(self) -> list[Tensor]:
        require(self.outputs, "PyLayer that returns no tensor")
        edges = [
            (x.node, partial(self._of_input, index))
            for index, x in enumerate(self.inputs)
            if not x.stop_gradient
        ]
        meeting = Node((self.bounds[-1][1],), self.dtype, edges)
        results = []
        for index, x in enumerate(self.outputs):
            flows = edges and is_recording() and x.dtype in INEXACT and not _is_among(x, self.context._frozen)
            results.append(
                Tensor(x.array, x.dtype, [(meeting, partial(self._joined, index))] if flows else ())
            )
        return results

    def _joined(self, index: int, gradient: Array) -> Array:
        start, end = self.bounds[index]
        before = np.zeros(start, self.dtype.wide)
        after = np.eye(1, self.bounds[-1][1] - end + 1, dtype=self.dtype.wide)[0]
        return xp.concat([xp.from_host(before), xp.reshape(gradient, (-1,)), xp.from_host(after)])

    def _of_input(self, index: int, joined: Array) -> Array:
        if joined is not self.last[0]:  # The user's function runs once for all inputs.
            with no_grad():
                returned = self.backward(self.context, *self._split(joined))
            self.last = joined, leaves(returned)
            require(
                len(self.last[1]) == len(self.inputs), "not one gradient for each tensor that forward takes"
            )
        gradient = self.last[1][index]
        if not isinstance(gradient, Tensor) or gradient.shape != self.inputs[index].shape:
            raise_unspecified("gradient from a PyLayer that is None, or of another shape than its input")
        return gradient.array

    def _split(self, joined: Array) -> Iterator[Tensor | None]:
        for x, (start, end) in zip(self.outputs, self.bounds, strict=True):
            if joined[end - 1] != 0 or self.context._materializes:
                yield Tensor(rounded(xp.reshape(joined[start : end - 1], tuple(x.shape)), x.dtype), x.dtype)
            else:
                yield None


def _is_among(x: Tensor, tensors: Sequence[Tensor]) -> bool:
    return any(x is other for other in tensors)


publish("paddle.autograd.PyLayer", PyLayer)
publish("paddle.autograd.Function", PyLayer)
publish("paddle.autograd.PyLayerContext", PyLayerContext)
