"""Follows which recorded call made each tensor that carries a gradient."""

from __future__ import annotations

import weakref
from typing import Any, Sequence, Tuple

# The form of a call, and the nodes of its inputs. A plain tuple is freed without recursion, however long the chain.
_Node = Tuple[int, Tuple[Any, ...]]
_UNKNOWN: _Node = (-1, ())


class Origins:
    """Tells the gaps of a recording, and which calls a backward pass goes through.

    A gap is a tensor that is no leaf, though no recorded call has made it.
    """

    def __init__(self) -> None:
        self._nodes: dict[int, tuple[Any, _Node]] = {}  # by the id of a living tensor
        self._with_gradients: set[int] = set()  # the forms that have made such a tensor

    def gaps_among(self, tensors: Sequence[Any]) -> int:
        """Counts each gap only the first time."""
        gaps = 0
        for tensor in tensors:
            if not (tensor.stop_gradient or tensor.is_leaf or id(tensor) in self._nodes):
                self._tag(tensor, _UNKNOWN)
                gaps += 1
        return gaps

    def note(self, form: int, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        node = form, tuple(self._nodes_of(inputs))
        for tensor in outputs:
            if not (tensor.stop_gradient or tensor.is_leaf):
                self._tag(tensor, node)
                self._with_gradients.add(form)

    def forms_before(self, tensors: Sequence[Any]) -> set[int]:
        """Any call may have led to a gap."""
        forms, seen = set(), set()
        waiting = self._nodes_of(tensors)
        while waiting:
            node = waiting.pop()
            if node is _UNKNOWN:
                return set(self._with_gradients)
            if id(node) not in seen:
                seen.add(id(node))
                forms.add(node[0])
                waiting += node[1]
        return forms

    def _nodes_of(self, tensors: Sequence[Any]) -> list[_Node]:
        return [self._nodes[id(tensor)][1] for tensor in tensors if id(tensor) in self._nodes]

    def _tag(self, tensor: Any, node: _Node) -> None:
        key = id(tensor)
        self._nodes[key] = weakref.ref(tensor, lambda _: self._nodes.pop(key, None)), node
