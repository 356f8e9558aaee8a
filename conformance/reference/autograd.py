"""Reverse-mode differentiation over a graph of nodes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from conformance.reference.backend import Array, xp
from conformance.reference.contract import require
from conformance.reference.dtypes import COMPLEX, DType

Rule = Callable[[Array], Array]  # from the gradient of a result to that of one input, up to broadcasting


@dataclass(eq=False)
class Node:
    """One value's place in the graph. An in-place op gives its tensor a new one."""

    shape: tuple[int, ...]
    dtype: DType
    edges: Sequence[tuple["Node", Rule]] = ()
    hooks: list[Rule] = field(default_factory=list)
    grad: Array | None = None
    spent: bool = False


def propagate(seeds: Sequence[tuple[Node, Array]], retain_graph: bool) -> Iterator[tuple[Node, Array]]:
    """Each node that the seeds depend on, results first, with its gradient after its hooks."""
    pending: dict[Node, Array] = {}

    def receive(node: Node, gradient: Array) -> None:
        gradient = _fit(gradient, node)
        pending[node] = pending[node] + gradient if node in pending else gradient

    for node, gradient in seeds:
        receive(node, gradient)
    for node in _results_first([node for node, _ in seeds]):
        gradient = pending.pop(node)
        for hook in list(node.hooks):
            gradient = hook(gradient)
        yield node, gradient
        require(not node.spent, "second backward without retain_graph")
        node.spent = bool(node.edges) and not retain_graph
        for parent, rule in node.edges:
            receive(parent, rule(gradient))


def _results_first(roots: list[Node]) -> list[Node]:
    parents: dict[Node, list[Node]] = {}
    while roots:
        node = roots.pop()
        if node not in parents:
            parents[node] = [parent for parent, _ in node.edges]
            roots += parents[node]
    return list(TopologicalSorter(parents).static_order())[::-1]


def _fit(gradient: Array, node: Node) -> Array:
    """Undoes broadcasting, and the step from real to complex."""
    if node.dtype not in COMPLEX and xp.isdtype(gradient.dtype, "complex floating"):
        gradient = xp.real(gradient)
    if tuple(gradient.shape) == node.shape:
        return gradient
    extra = gradient.ndim - len(node.shape)
    padded = (1,) * extra + node.shape
    spread = tuple(axis for axis in range(-gradient.ndim, 0) if padded[axis] == 1)
    gradient = xp.sum(gradient, axis=spread, keepdims=True) if spread else gradient
    return xp.reshape(xp.broadcast_to(gradient, padded), node.shape)
