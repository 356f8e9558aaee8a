"""The tensor. Its ops are attached as methods by `registry`."""

from collections.abc import Sequence
from itertools import count
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.autograd import Node, Rule, propagate
from conformance.reference.backend import Array, xp
from conformance.reference.contract import require
from conformance.reference.dtypes import INEXACT, DType, rounded

_serial = count()


class Tensor:
    __array_ufunc__ = None  # so that `ndarray + tensor` reaches the tensor's reflected operator

    def __init__(self, array: Array, dtype: DType, edges: Sequence[tuple[Node, Rule]] = ()) -> None:
        self.array = array
        self.dtype = dtype
        self.node = Node(tuple(array.shape), dtype, edges)
        self.stop_gradient = not edges
        self.persistable = False
        self.name = f"generated_tensor_{next(_serial)}"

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
        return None if self.node.grad is None else Tensor(self.node.grad, self.dtype)

    def numpy(self) -> NDArray[Any]:
        values = xp.to_host(self.array).astype(self.dtype.storage)
        return values.view(np.uint16) if self.dtype is DType.bfloat16 else values

    def tolist(self) -> Any:
        return xp.to_host(self.array).tolist()

    def item(self) -> Any:
        require(self.size == 1, "tensor of several elements as a number")
        return xp.to_host(self.array).item()

    def backward(self, grad_tensor: "Tensor | None" = None, retain_graph: bool = False) -> None:
        with xp.settings():
            for node, gradient in propagate([_seed(self, grad_tensor)], retain_graph):
                if not node.edges and not self.stop_gradient:
                    node.grad = rounded(gradient if node.grad is None else node.grad + gradient, node.dtype)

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
        values = np.array2string(xp.to_host(self.array), separator=", ")
        return f"Tensor(shape={self.shape}, dtype={self.dtype}, stop_gradient={self.stop_gradient}, {values})"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def result(array: Array, dtype: DType, *rules: tuple[Tensor, Rule]) -> Tensor:
    """An op's result, with the gradient rule for each input that it is differentiable in."""
    edges = [(x.node, rule) for x, rule in rules if not x.stop_gradient and {x.dtype, dtype} <= INEXACT]
    return Tensor(array, dtype, edges)


def grad(
    outputs: Tensor | Sequence[Tensor],
    inputs: Tensor | Sequence[Tensor],
    grad_outputs: Tensor | Sequence[Tensor | None] | None = None,
    retain_graph: bool | None = None,
    *,
    allow_unused: bool = False,
) -> list[Tensor | None]:
    outputs, inputs = _listed(outputs), _listed(inputs)
    upstream = [None] * len(outputs) if grad_outputs is None else _listed(grad_outputs)
    require(len(upstream) == len(outputs), "not one gradient for each output")
    with xp.settings():
        found = dict(propagate(list(map(_seed, outputs, upstream)), bool(retain_graph)))
    require(allow_unused or all(x.node in found for x in inputs), "input that no output depends on")
    return [Tensor(rounded(found[x.node], x.dtype), x.dtype) if x.node in found else None for x in inputs]


def _seed(output: Tensor, gradient: Tensor | None) -> tuple[Node, Array]:
    require(gradient is None or gradient.shape == output.shape, "gradient of another shape")
    return output.node, xp.ones_like(output.array) if gradient is None else gradient.array


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, Tensor) else list(value)
