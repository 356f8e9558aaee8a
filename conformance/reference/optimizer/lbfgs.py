"""L-BFGS, as in algorithms 7.4 and 7.5 of Nocedal and Wright's Numerical Optimization."""

from collections import deque
from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

import numpy as np

from conformance.reference.backend import Array, xp
from conformance.reference.contract import anything_where, require
from conformance.reference.optimizer.base import Clip, Decay, Optimizer, Parameters, optimizer
from conformance.reference.tensor import Tensor

Closure = Callable[[], Tensor]

_LEAST_CURVATURE = 1e-10
_DECREASE, _FLATTENING = 1e-4, 0.9  # The constants of the Wolfe conditions.
_MOST_TRIALS = 25


class _Point(NamedTuple):
    """The parameters as one vector, with the loss and its gradient there."""

    position: Array
    loss: Tensor
    grad: Array


@optimizer
class LBFGS(Optimizer):
    def __init__(
        self,
        learning_rate: float = 1.0,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        name: str | None = None,
    ) -> None:
        require(line_search_fn in (None, "strong_wolfe"), "unknown line search")
        super().__init__(float(learning_rate), parameters, weight_decay, grad_clip, name)
        self.max_iter, self.max_eval = max_iter, max_iter * 5 // 4 if max_eval is None else max_eval
        self.tolerance_grad, self.tolerance_change = tolerance_grad, tolerance_change
        self.line_search_fn = line_search_fn
        self._history: deque[tuple[Array, Array]] = deque(
            maxlen=history_size
        )  # moves, and how the gradient changed
        self._last: tuple[Array, Array] | None = None  # the last move, and the gradient before it
        self._iterations = self._evaluations = 0

    def step(self, closure: Closure) -> Tensor:  # type: ignore[override]
        """Iterates until a limit or a tolerance is reached, and returns the loss at the start."""
        budget = self._evaluations + self.max_eval
        with xp.settings():
            point = first = self._evaluate(closure)
            for iteration in range(1, self.max_iter + 1):
                if _largest(point.grad) <= self.tolerance_grad:
                    break
                move = self._next_move(closure, point)
                if move is None:
                    break
                self._last = move, point.grad
                self._place(point.position + move)
                if iteration == self.max_iter:
                    break
                before, point = point, self._evaluate(closure)
                change = min(_largest(move), abs(float(point.loss) - float(before.loss)))
                if change < self.tolerance_change or self._evaluations >= budget:
                    break
            if self.line_search_fn:
                position = self._position()
                everywhere = xp.ones_like(position, dtype=xp.bool)
                self._place(anything_where(everywhere, position, "step lengths that a line search chooses"))
        return first.loss

    def state_dict(self) -> dict[str, Any]:
        return {"state": {"func_evals": self._evaluations, "n_iter": self._iterations}}

    def _next_move(self, closure: Closure, point: _Point) -> Array | None:
        """Returns None where no direction leads downhill."""
        self._iterations += 1
        length = self.get_lr()
        if self._last is None:  # Without any curvature to go by, the first move is kept short.
            length = length * xp.clip(1 / xp.sum(xp.abs(point.grad)), None, 1.0)
        else:
            move, grad = self._last
            if _dot(move, point.grad - grad) > _LEAST_CURVATURE:
                self._history.append((move, point.grad - grad))
        direction = -self._times_inverse_hessian(point.grad)
        if _dot(point.grad, direction) > -self.tolerance_change:
            return None
        move = length * direction
        return self._search_line(closure, point, move) if self.line_search_fn else move

    def _times_inverse_hessian(self, vector: Array) -> Array:
        weights = []
        for move, change in reversed(self._history):
            weights.append(_dot(move, vector) / _dot(move, change))
            vector = vector - weights[-1] * change
        if self._history:
            move, change = self._history[-1]
            vector = vector * (_dot(move, change) / _dot(change, change))
        for move, change in self._history:
            vector = vector + (weights.pop() - _dot(change, vector) / _dot(move, change)) * move
        return vector

    def _search_line(self, closure: Closure, start: _Point, move: Array) -> Array:
        """Doubles and bisects the move until it meets the strong Wolfe conditions."""
        slope = float(_dot(start.grad, move))
        too_short, scale, too_long = 0.0, 1.0, inf
        for _ in range(_MOST_TRIALS):
            self._place(start.position + scale * move)
            trial = self._evaluate(closure)
            new_slope = float(_dot(trial.grad, move))
            has_decreased = float(trial.loss) <= float(start.loss) + _DECREASE * scale * slope
            if has_decreased and abs(new_slope) <= -_FLATTENING * slope:
                self._evaluations -= 1  # The caller evaluates this point again.
                break
            if has_decreased and new_slope < 0:
                too_short = scale
            else:
                too_long = scale
            scale = min(2 * scale, (too_short + too_long) / 2)
        return scale * move

    def _evaluate(self, closure: Closure) -> _Point:
        loss = closure()
        self._evaluations += 1
        grads = {id(step.param): step.decayed_grad() for step in self._steps(self._parameter_list)}
        arrays = [grads.get(id(param), xp.zeros_like(param.array)) for param in self._parameter_list]
        return _Point(self._position(), loss, _joined(arrays))

    def _position(self) -> Array:
        return _joined([param.array for param in self._parameter_list])

    def _place(self, position: Array) -> None:
        ends = np.cumsum([param.size for param in self._parameter_list]).tolist()
        for param, end in zip(self._parameter_list, ends, strict=True):
            self._store(param, xp.reshape(position[end - param.size : end], tuple(param.shape)))


def _joined(arrays: list[Array]) -> Array:
    return xp.concat([xp.reshape(array, (-1,)) for array in arrays])


def _dot(a: Array, b: Array) -> Array:
    return xp.sum(a * b)


def _largest(vector: Array) -> float:
    return float(xp.max(xp.abs(vector)))
