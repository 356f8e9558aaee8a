"""Reverse-mode differentiation over a graph of nodes."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ContextDecorator
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter
from typing import Any

from conformance.reference.backend import Array, xp
from conformance.reference.contract import require, unspecified
from conformance.reference.dtypes import COMPLEX, DType, rounded

Rule = Callable[[Array], Array]  # from the gradient of a result to that of one input, up to broadcasting


_recording = [True]


@dataclass(eq=False)
class Storage:
    """The elements of a tensor, which those detached from it share."""

    array: Array
    version: int = 0  # counts new values, which a graph built earlier may or may not see
    is_drawn: bool = False  # whether a random initializer gave them, so that no release has the same


@dataclass(eq=False)
class Hook:
    """A function that may replace the gradient of a node. `Tensor.register_hook` returns one."""

    rule: Rule
    node: "Node"

    def remove(self) -> bool:
        """Whether it was still registered."""
        if registered := self in self.node.hooks:
            self.node.hooks.remove(self)
        return registered


@dataclass(eq=False)
class Node:
    """One value's place in the graph. An in-place op gives its tensor a new one."""

    shape: tuple[int, ...]
    dtype: DType
    edges: Sequence[tuple["Node", Rule]] = ()
    is_outdated: Callable[[], bool] = lambda: False
    hooks: list[Hook] = field(default_factory=list)
    grad: Array | None = None
    retains_grad: bool = False
    spent: bool = False
    is_sparse: bool = False  # whether Paddle keeps only some rows of its gradient
    serial: int = field(default_factory=count().__next__)

    def accumulate(self, gradient: Array) -> None:
        if self.edges and (self.hooks or self.grad is not None):
            unspecified("retained gradient that is hooked or computed again")
        self.grad = rounded(gradient if self.grad is None else self.grad + gradient, self.dtype)


class _Recording(ContextDecorator):
    """Turns the recording of gradients on or off, within a block or a function."""

    def __init__(self, mode: bool) -> None:
        self.mode = mode
        self.before: list[bool] = []  # A function may call itself.

    def __enter__(self) -> None:
        self.before.append(_recording[0])
        _recording[0] = self.mode

    def __exit__(self, *exception: object) -> None:
        _recording[0] = self.before.pop()


class set_grad_enabled(_Recording):
    """Takes effect as soon as it is made. Used as a block, it is undone at the end."""

    def __init__(self, mode: bool) -> None:
        super().__init__(mode)
        super().__enter__()

    def __enter__(self) -> None:
        if not self.before:
            super().__enter__()

    def __call__(self, function: Any) -> Any:
        self.__exit__()
        return _Recording(self.mode)(function)


def no_grad(function: Callable[..., Any] | None = None) -> Any:
    return _Recording(False)(function) if function else _Recording(False)


def enable_grad(function: Callable[..., Any] | None = None) -> Any:
    return _Recording(True)(function) if function else _Recording(True)


def is_recording() -> bool:
    return _recording[0]


def propagate(
    seeds: Sequence[tuple[Node, Array]], retain_graph: bool, toward: Collection[Node] | None = None
) -> Iterator[tuple[Node, Array]]:
    """Yields each node that the seeds depend on, results first, with its gradient after its hooks.

    With `toward`, the part of the graph that leads to none of those nodes is left as it is.
    """
    on_the_way: dict[Node, list[tuple[Node, Rule]]] = {}
    for node in _inputs_first([node for node, _ in seeds]):
        edges = [edge for edge in node.edges if edge[0] in on_the_way]
        if edges or toward is None or node in toward:
            on_the_way[node] = edges
    pending: dict[Node, Array] = {}

    def receive(node: Node, gradient: Array) -> None:
        gradient = _fit(gradient, node)
        pending[node] = pending[node] + gradient if node in pending else gradient

    for node, gradient in seeds:
        receive(node, gradient)
    for node, edges in reversed(on_the_way.items()):
        gradient = pending.pop(node)
        for hook in list(node.hooks):
            gradient = hook.rule(gradient)
        yield node, gradient
        if edges:
            _spend(node, retain_graph)
        for parent, rule in edges:
            receive(parent, rule(gradient))


def _spend(node: Node, retain_graph: bool) -> None:
    if node.is_outdated():
        unspecified("tensor changed between forward and backward")
    require(not node.spent, "second backward without retain_graph")
    node.spent = not retain_graph


def _inputs_first(roots: list[Node]) -> list[Node]:
    """A node is made after those that its edges lead to, so the order of making will do."""
    found: set[Node] = set()
    while roots:
        node = roots.pop()
        if node not in found:
            found.add(node)
            roots += [parent for parent, _ in node.edges]
    return sorted(found, key=attrgetter("serial"))


def _fit(gradient: Array, node: Node) -> Array:
    """Undoes broadcasting, and the step from real to complex."""
    if node.dtype not in COMPLEX and xp.is_complex(gradient):
        gradient = xp.real(gradient)
    if tuple(gradient.shape) == node.shape:
        return gradient
    extra = gradient.ndim - len(node.shape)
    padded = (1,) * extra + node.shape
    spread = tuple(axis for axis in range(-gradient.ndim, 0) if padded[axis] == 1)
    gradient = xp.sum(gradient, axis=spread, keepdims=True) if spread else gradient
    return xp.reshape(xp.broadcast_to(gradient, padded), node.shape)
