"""The tensor. Its ops are attached as methods by `registry`."""

from collections.abc import Callable, Sequence
from copy import copy
from itertools import count
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.autograd import Hook, Node, Rule, Storage, is_recording, propagate
from conformance.reference.backend import Array, xp
from conformance.reference.contract import InvalidArgument, note_random_result, require, unspecified
from conformance.reference.dtypes import INEXACT, DType, as_dtype, rounded
from conformance.reference.places import CPUPlace, CUDAPinnedPlace, CUDAPlace, Place, as_place

SPARSE = "gradient that is not a dense tensor"

_serial = count()


class Tensor:
    """A tensor with Paddle's attributes and methods.

    Its array is of the widest dtype of its kind, and holds only values that `dtype` can hold once an op has returned.
    Its node is its place in the graph of gradients.
    """

    __array_ufunc__ = None  # so that `ndarray + tensor` reaches the tensor's reflected operator

    def __init__(self, array: Array, dtype: DType, edges: Sequence[tuple[Node, Rule]] = ()) -> None:
        self.storage = Storage(array)
        self.dtype = dtype
        self.node = Node(tuple(array.shape), dtype, edges)
        self.stop_gradient = not edges
        self.place = as_place(None)
        self.persistable = False
        self.name = f"generated_tensor_{next(_serial)}"

    @property
    def array(self) -> Array:
        return self.storage.array

    @array.setter
    def array(self, array: Array) -> None:
        self.storage.array = array

    @property
    def is_leaf(self) -> bool:
        return self.stop_gradient or not self.node.edges

    @property
    def shape(self) -> list[int]:
        return list(self.array.shape)

    @property
    def ndim(self) -> int:
        return len(self.array.shape)

    @property
    def size(self) -> int:
        return prod(self.array.shape)

    @property
    def grad(self) -> "Tensor | None":
        if self.node.is_sparse:
            unspecified(SPARSE)
        return None if self.node.grad is None else Tensor(self.node.grad, self.dtype)

    @grad.setter
    def grad(self, gradient: "Tensor | None") -> None:
        self.node.grad = None if gradient is None else _seed(self, gradient)[1]

    def numpy(self) -> NDArray[Any]:
        values: NDArray[Any] = self._elements().astype(self.dtype.storage)
        return values.view(np.uint16) if self.dtype is DType.bfloat16 else values

    def _elements(self) -> NDArray[Any]:
        elements: NDArray[Any] = xp.to_host(self.array)
        if self.storage.is_drawn:
            note_random_result()
        return elements

    def tolist(self) -> Any:
        return self._elements().tolist()

    def item(self, *position: int) -> Any:
        """The only element, or the one at a flat position or at an index for each axis."""
        require(position or self.size == 1, "tensor of several elements as a number")
        try:
            return self._elements().item(*position)
        except (IndexError, ValueError):
            raise InvalidArgument("index out of range") from None

    def backward(self, grad_tensor: "Tensor | None" = None, retain_graph: bool = False) -> None:
        backward([self], [grad_tensor], retain_graph)

    def gradient(self) -> NDArray[Any] | None:
        return None if self.grad is None else self.grad.numpy()

    def clear_gradient(self, set_to_zero: bool = True) -> None:
        if self.node.grad is not None:
            self.node.grad = xp.zeros_like(self.node.grad) if set_to_zero else None

    def clear_grad(self) -> None:
        self.clear_gradient()

    def retain_grads(self) -> None:
        self.node.retains_grad = True

    def register_hook(self, hook: Callable[["Tensor"], "Tensor | None"]) -> Hook:
        require(not self.stop_gradient, "hook on a tensor that stops gradients")

        def rule(gradient: Array) -> Array:
            if self.node.is_sparse:
                unspecified(SPARSE)
            replacement = hook(Tensor(rounded(gradient, self.dtype), self.dtype))
            return gradient if replacement is None else replacement.array

        self.node.hooks.append(Hook(rule, self.node))
        return self.node.hooks[-1]

    def set_value(self, value: "Tensor | NDArray[Any]") -> None:
        require(isinstance(value, Tensor | np.ndarray), "value that is neither a tensor nor an array")
        values = value.numpy() if isinstance(value, Tensor) else value
        require(list(values.shape) == self.shape, "value of another shape")
        require(as_dtype(values.dtype) is self.dtype, "value of another dtype")
        self.array = xp.from_host(values.view(self.dtype.storage).astype(self.dtype.wide))
        self.storage.version += 1
        self.storage.is_drawn = isinstance(value, Tensor) and value.storage.is_drawn

    def become(self, other: "Tensor") -> "Tensor":
        """Takes over the value of `other`, for an op that stores its result in a tensor of the caller's."""
        if other.size != self.size:  # its views keep the old elements
            self.storage = Storage(other.array)
        self.array, self.dtype = other.array, other.dtype
        self.take_history(other)
        return self

    def take_history(self, other: "Tensor") -> None:
        """Lets its gradient go where that of `other` goes, whose elements have been written to it."""
        self.node, self.stop_gradient = other.node, other.stop_gradient

    def cpu(self) -> "Tensor":
        return self.moved_to(CPUPlace())

    def cuda(self, device_id: int | None = None, blocking: bool = True) -> "Tensor":
        return self.moved_to(CUDAPlace(device_id or 0))

    def pin_memory(self, blocking: bool = True) -> "Tensor":
        return self.moved_to(CUDAPinnedPlace())

    def moved_to(self, place: Place) -> "Tensor":
        if place == self.place:
            return self
        if not self.stop_gradient:
            unspecified("gradient between places")
        moved = result(self.array, self.dtype, (self, lambda g: g))
        moved.place, moved.persistable = place, self.persistable
        return moved

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Tensor":
        twin = copy(self)
        twin.storage, twin.node = copy(self.storage), Node(tuple(self.shape), self.dtype)
        twin.name = f"{self.name}_deepcopy_{next(_serial)}"
        return twin

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __len__(self) -> int:
        require(self.ndim, "length of a 0-dim tensor")
        return self.shape[0]

    def __repr__(self) -> str:
        values = np.array2string(self._elements(), separator=", ")
        return f"Tensor(shape={self.shape}, dtype={self.dtype}, stop_gradient={self.stop_gradient}, {values})"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

        def __getitem__(self, index: Any) -> "Tensor": ...
        def __neg__(self) -> "Tensor": ...
        def __add__(self, other: "Tensor | float") -> "Tensor": ...

        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __pow__ = __add__


class View(Tensor):
    """A tensor of another shape that shares its elements with `base`, so a write to either shows in both."""

    def __init__(self, base: Tensor, reshaped: Tensor) -> None:
        vars(self).update(vars(reshaped), storage=base.storage)
        self._base = base
        self.node.is_outdated = lambda: False  # The gradient of a reshape reads no elements.

    def take_history(self, other: Tensor) -> None:
        super().take_history(other)
        base, shape = self._base, tuple(other.shape)
        is_shared = base.storage is self.storage and base.dtype is self.dtype
        if is_shared and (base.stop_gradient or not base.is_leaf):
            base.take_history(result(base.array, base.dtype, (other, lambda g: xp.reshape(g, shape))))

    @property
    def array(self) -> Array:
        return xp.reshape(self.storage.array, self.node.shape)

    @array.setter
    def array(self, array: Array) -> None:
        self.storage.array = xp.reshape(array, tuple(self.storage.array.shape))


def result(array: Array, dtype: DType, *rules: tuple[Tensor, Rule]) -> Tensor:
    """An op's result, with the gradient rule for each input that it is differentiable in."""
    edges = [(x.node, rule) for x, rule in rules if not x.stop_gradient and {x.dtype, dtype} <= INEXACT]
    out = Tensor(array, dtype, edges if is_recording() else ())
    if out.node.edges:
        out.node.is_outdated = _watching([x for x, _ in rules])
    return out


def _watching(inputs: list[Tensor]) -> Callable[[], bool]:
    """Tells whether one of them has since been given a new value, or has come to stop gradients."""
    versions = [x.storage.version for x in inputs]
    passing = [x for x in inputs if not x.stop_gradient]
    return lambda: versions != [x.storage.version for x in inputs] or any(x.stop_gradient for x in passing)


def backward(
    tensors: Tensor | Sequence[Tensor],
    grad_tensors: Tensor | Sequence[Tensor | None] | None = None,
    retain_graph: bool = False,
) -> None:
    tensors = _listed(tensors)
    upstream = [None] * len(tensors) if grad_tensors is None else _listed(grad_tensors)
    require(len(upstream) == len(tensors), "not one gradient for each output")
    require(len(set(map(id, tensors))) == len(tensors), "tensor that is listed twice")
    seeds = list(map(_seed, tensors, upstream))
    if any(x.stop_gradient for x in tensors):
        unspecified("backward from a tensor that stops gradients")
        return
    with xp.settings():
        for node, gradient in propagate(seeds, retain_graph):
            if node.retains_grad or not node.edges:
                node.accumulate(gradient)


def grad(
    outputs: Tensor | Sequence[Tensor],
    inputs: Tensor | Sequence[Tensor],
    grad_outputs: Tensor | Sequence[Tensor | None] | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    allow_unused: bool = False,
) -> list[Tensor | None]:
    outputs, inputs = _listed(outputs), _listed(inputs)
    upstream = [None] * len(outputs) if grad_outputs is None else _listed(grad_outputs)
    require(len(upstream) == len(outputs), "not one gradient for each output")
    if create_graph:
        unspecified("gradient of a gradient")
    if any(x.node.is_sparse for x in inputs):
        unspecified(SPARSE)
    if any(x.node.hooks for x in inputs):
        unspecified("hook on an input of grad")
    with xp.settings():
        seeds = list(map(_seed, outputs, upstream))
        found = dict(
            propagate(seeds, create_graph if retain_graph is None else retain_graph, {x.node for x in inputs})
        )
    require(allow_unused or all(x.node in found for x in inputs), "input that no output depends on")
    return [Tensor(rounded(found[x.node], x.dtype), x.dtype) if x.node in found else None for x in inputs]


def _seed(output: Tensor, gradient: Tensor | None) -> tuple[Node, Array]:
    require(gradient is None or gradient.shape == output.shape, "gradient of another shape")
    return output.node, xp.ones_like(output.array) if gradient is None else gradient.array


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, Tensor) else list(value)
